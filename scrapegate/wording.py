"""Phrases that messages of every layer share, and safe ways to show scraped text."""

import re
import shlex
from collections.abc import Sequence

# Control codes other than tab and line feed, marks that reorder the text around them, and lone surrogates.
_CONTROL_CHARACTERS = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def counted(number: int, noun: str) -> str:
    """A count with its noun, such as `1 page` or `1,200 pages`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(names: Sequence[str], most: int) -> str:
    """The first `most` names, and a count of the others."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def command(*words: object) -> str:
    """A call of scrapegate, in backticks and quoted for the shell."""
    return f"`{shlex.join(['scrapegate', *map(str, words)])}`"


def truncated(text: str, length: int) -> str:
    """`text` in at most `length` characters. A text that was cut ends with an ellipsis."""
    return text if len(text) <= length else f"{text[: length - 1]}…"


def quoted(text: str, length: int = 60) -> str:
    """Scraped text in quotes, cut to `length`. Line breaks and control characters are shown as escapes."""
    return repr(truncated(text, length))


def one_line(text: str) -> str:
    """`text` with each run of whitespace as one space, so that a page cannot add lines to a message."""
    return " ".join(text.split())


def printable(text: str, replacement: str = "\ufffd") -> str:
    """`text` with `replacement` for each character that could control a terminal or reorder a line.

    Tabs and line feeds are kept.
    """
    return _CONTROL_CHARACTERS.sub(replacement, text)


def printable_json(text: str) -> str:
    """The same JSON, with an escape for each character that `printable` would replace."""
    return _CONTROL_CHARACTERS.sub(lambda found: f"\\u{ord(found[0]):04x}", text)
