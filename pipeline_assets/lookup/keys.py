"""From a key as somebody typed it to the ways in which it could be stored."""

from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import msgspec

from scrapegate.errors import UsageError
from scrapegate.source.definition import Source
from scrapegate.source.url_key import URL_KEY, url_key
from scrapegate.values.parsing import parse_value
from scrapegate.values.value import Ambiguous, Malformed, ParseContext

_LONGEST_KEY = 8_000


def key_spellings(source: Source, words: Sequence[str]) -> list[str]:
    """The stored keys that `words` may stand for: first as typed, and last as the key's field types read them.

    A key of several fields can be given as a word for each, as a JSON array or as a list with commas.
    """
    if not "".join(words).strip():
        raise UsageError(f"The key is empty. {describe_key(source)}")
    if sum(map(len, words)) > _LONGEST_KEY:
        raise UsageError(f"A key can have up to {_LONGEST_KEY:,} characters.")
    if len(words) not in (1, len(source.key)):
        raise UsageError(
            f"{len(words)} values were given. {describe_key(source)} Quote a value that has spaces."
        )
    words = [word.encode(errors="replace").decode() for word in words]
    readings = [words]
    if len(words) < len(source.key):
        readings.append(words[0].split(","))
        with suppress(msgspec.DecodeError):
            readings.append([str(part) for part in msgspec.json.decode(words[0], type=list[str | int])])
    for parts in [each for each in readings if len(each) == len(source.key)]:
        readings.append(
            [_canonical(source, name, part) for name, part in zip(source.key, parts, strict=True)]
        )
    return [
        *dict.fromkeys(each[0] if len(each) == 1 else msgspec.json.encode(each).decode() for each in readings)
    ]


def _canonical(source: Source, field: str, text: str) -> str:
    if field == URL_KEY:
        return url_key(text)
    try:
        return parse_value(text, source.fields[field], ParseContext(source.locale, source.timezone)).text
    except (Malformed, Ambiguous):
        return text


def is_url(text: str) -> bool:
    return text.lower().startswith(("http://", "https://"))


def describe_key(source: Source) -> str:
    if len(source.key) == 1:
        return f"The key of {source.name} is {source.key[0]}."
    return f"The key of {source.name} is {' and '.join(source.key)}: give a value for each, in that order."


def describe_place(source: Source, tile: str | None, day: date | None = None) -> str:
    """Where something was looked for, such as `shop, tile boots, 2026-11-01`."""
    return source.name + (f", tile {tile}" if tile else "") + (f", {day}" if day else "")
