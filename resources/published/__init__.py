"""What consumers get: published rows in their delivered shape, and the DuckDB file made from them."""
