"""All input and output: HTTP, crawling, the archive, tables, alerts and the clock."""
