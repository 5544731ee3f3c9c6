"""Alert targets, and sending to them through Apprise."""
