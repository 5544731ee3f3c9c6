"""The verdicts: pure functions of a tile's figures and its history."""
