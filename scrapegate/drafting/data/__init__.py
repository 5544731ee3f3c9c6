"""The records and fields of JSON, feeds, tables and files."""
