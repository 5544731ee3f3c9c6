"""Text to typed values, by the locale and without guessing."""

from scrapegate.values.parsing import list_of, parse_value, same
from scrapegate.values.text import clean, is_blank
from scrapegate.values.types import to_python
from scrapegate.values.value import Ambiguous, Context, Malformed, Value

__all__ = [
    "Ambiguous",
    "Context",
    "Malformed",
    "Value",
    "clean",
    "is_blank",
    "list_of",
    "parse_value",
    "same",
    "to_python",
]
