"""Loads a table into a warehouse through dlt. Only `connection` imports dlt."""
