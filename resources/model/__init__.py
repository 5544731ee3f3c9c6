"""Asks a language model, and archives its answers."""
