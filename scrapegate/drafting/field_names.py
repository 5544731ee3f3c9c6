"""Names for drafted fields."""

import unicodedata
from collections.abc import Collection
from itertools import chain, count

import regex

from scrapegate.values.types import TYPES

_MAX_LENGTH = 40
_SUFFIXES = {"status", *(kind.unit_suffix for kind in TYPES.values() if kind.unit_suffix)}
_CAMEL_HUMP = regex.compile(r"(?<=\p{Ll}\d*)(?=\p{Lu})|(?<=\p{Lu})(?=\p{Lu}\p{Ll}{2})")
_ACCENTS = regex.compile(r"(?<=\p{Latin})\p{M}+")


def field_name(label: str, taken: Collection[str] = ()) -> str:
    """A header or key in snake case, such that none of its columns is also one of a field in `taken`.

    Latin letters lose their accents. Other scripts stay as they are.
    """
    text = _CAMEL_HUMP.sub(" ", label[:500].replace("%", " percent ").replace("#", " number "))
    text = unicodedata.normalize("NFC", _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold())))
    stem = "_".join(regex.findall(r"[\p{L}\p{M}\p{Nd}]+", text))
    if len(stem) > _MAX_LENGTH:
        stem = stem[: _MAX_LENGTH + 1].rsplit("_", 1)[0]
    if not stem[:1].isalpha():
        stem = f"column_{stem}".rstrip("_")
    used = {column for name in taken for column in _columns(name.casefold())}
    names = chain([stem], [f"{stem}_value"] * (stem not in taken), (f"{stem}_{n}" for n in count(2)))
    return next(name for name in names if used.isdisjoint(_columns(name)))


def _columns(name: str) -> list[str]:
    return [name, *(f"{name}_{suffix}" for suffix in _SUFFIXES)]
