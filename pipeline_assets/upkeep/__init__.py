"""Looking after the store: finding damage, and dropping what is no longer needed."""
