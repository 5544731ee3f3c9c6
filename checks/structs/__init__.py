"""What the checks are given, what they remember, and the verdict that they return."""
