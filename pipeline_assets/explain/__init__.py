"""Where a record's values came from, and when they last changed."""
