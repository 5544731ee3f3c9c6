"""The main list of an HTML page: its cards, and their links."""
