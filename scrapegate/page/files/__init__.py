"""CSV files and workbooks, read as tables."""
