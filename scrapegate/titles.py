"""Titles, which sites write in full in one place and with their own name or an ellipsis in another."""

import re

from scrapegate.values import Value
from scrapegate.values.text import folded

_SUFFIX = re.compile(r"\s*[|»•·]\s*\S|\s+(?:-|::?|/|~|@)\s+\S|:\s\S")
_ELLIPSIS = re.compile(r"\s*(?:\.\.\.|…)$")


def same_title(a: Value, b: Value) -> Value | None:
    """The shorter, where the longer only adds a part after a separator: `Kettle | Hob Shop`."""
    shorter, longer = (a, b) if len(a.text) <= len(b.text) else (b, a)
    start, whole = folded(shorter.text), folded(longer.text)
    return shorter if whole.startswith(start) and _SUFFIX.match(whole, len(start)) else None


def is_cut_from(short: str, whole: str) -> bool:
    """Whether `short` is the beginning of `whole` and an ellipsis, as on a listing's card."""
    start, cuts = _ELLIPSIS.subn("", short)
    return bool(cuts and start) and folded(whole).startswith(folded(start))
