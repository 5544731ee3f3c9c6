"""`scrapegate new`: drafts a source file from a few of a site's pages."""
