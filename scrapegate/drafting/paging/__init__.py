"""A listing's paginator and its total."""
