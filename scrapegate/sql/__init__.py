"""The SQL that a source file may hold. Only a source that has some imports DuckDB."""
