"""Converts a column of plain texts at once, such as numbers, ISO times and simple links.

Nothing is decided here. Texts that the parser must treat alike have one shape, such as `£99.99` for `£24.50`. The
parser reads an example of each shape, and the other texts follow that example.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import repeat
from typing import Protocol, TypeVar
from zoneinfo import ZoneInfo

import msgspec

from scrapegate.values.dates import EPOCH_FORMATS, ISO, YEARS
from scrapegate.values.links import PLAIN_LINK
from scrapegate.values.numerals import normal
from scrapegate.values.spec import ValueSpec
from scrapegate.values.types import Storage
from scrapegate.values.value import hash_of

T = TypeVar("T")

_MASKED_DIGITS = bytes.maketrans(b"012345678", b"999999999")
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\n"))
# These zeros tell `0.299` and `1.000` from `1.299`, so they stay in a shape, as a byte that no text has.
_LEADING_ZEROS, _ZERO = re.compile(rb"0(?<![0-9]0)0*"), b"\xff"
# One number that fits 64 bits. After a letter, a digit may be part of a unit, as in `m2`.
_ONE_NUMBER = re.compile(r"\D*(?<![^\W\d])[0-9]{1,18}(?:[.,'’ \xa0\u202f][0-9]+)*\D*")
# From 1973 to 2128, in seconds. There a float holds each millisecond, and every zone's offset is in whole minutes.
_EPOCH_SECONDS = "(?:[1-9]|[1-4][0-9])[0-9]{8}"


class Example(Protocol):
    """What the parser made of one text."""

    @property
    def raw(self) -> str | None: ...
    @property
    def text(self) -> str | None: ...
    @property
    def unit(self) -> str | None: ...


class PlainColumn(Protocol):
    spec: ValueSpec
    timezone: str
    # Each cell as it is written, and as cleaned. Both are empty for a cell that is not plain.
    written: list[str]
    cleaned: list[str]

    def examples(self, shapes: Sequence[Hashable]) -> Sequence[Example | None]:
        """For each cell, an example of its shape. None if its shape is empty, or if none of that shape parses."""


# The canonical texts and their hashes. A text is empty where its cell must go through the parser.
Converted = tuple[list[str], list[str]]


def converter(spec: ValueSpec) -> Callable[[PlainColumn], Converted] | None:
    """None for a field whose values have no plain form, or so few that each can be parsed."""
    kind = spec.field_type
    if kind.is_temporal:
        return _moments if spec.date_format in (None, *EPOCH_FORMATS) else None
    return _numbers if kind.is_number else _links if kind.is_link else _prose if kind.is_prose else None


def _prose(column: PlainColumn) -> Converted:
    column.examples(list(map(bool, column.cleaned)))
    return column.cleaned, list(map(hash_of, column.cleaned))


def _numbers(column: PlainColumn) -> Converted:
    lines = _lines(column.written)
    shapes = (
        _LEADING_ZEROS.sub(lambda zeros: _ZERO * len(zeros[0]), lines).translate(_MASKED_DIGITS).split(b"\n")
    )
    examples = column.examples(_each_distinct(_if_one_number, shapes))
    cuts = [example and _cut(example.raw, example.text) for example in examples]
    digits = lines.translate(None, _NOT_DIGITS).decode().split("\n")
    texts = [
        f"{cut[0]}{own[cut[1]]}{cut[2]}{own[cut[3]]}" if cut else ""
        for own, cut in zip(digits, cuts, strict=True)
    ]
    return texts, list(map(hash_of, map(normal, texts), [example and example.unit for example in examples]))


@lru_cache(maxsize=4096)
def _if_one_number(shape: bytes) -> bytes:
    text = shape.replace(_ZERO, b"0").decode(errors="replace")
    return shape if _ONE_NUMBER.fullmatch(text) else b""


@lru_cache(maxsize=4096)
def _cut(raw: str, number: str) -> tuple[str, slice, str, slice] | None:
    """How `number` is made of the digits of `raw`: what leads, the whole part, what follows, and the rest.

    None unless it has just those digits, in that order.
    """
    digits = re.sub("[^0-9]", "", raw)
    own = digits.lstrip("0")
    if number.replace(".", "").lstrip("-0") != own:
        return None
    lead = number[: len(number) - len(number.lstrip("-0."))]
    whole, point, _ = number.removeprefix(lead).partition(".")
    start = len(digits) - len(own)
    return lead, slice(start, start + len(whole)), point, slice(start + len(whole), None)


def _links(column: PlainColumn) -> Converted:
    links = list(map(PLAIN_LINK.fullmatch, column.written))
    examples = column.examples([link and f"{link[1]}x" for link in links])
    texts = [
        _folder(example.raw, example.text) + link[2] if link and example else ""
        for link, example in zip(links, examples, strict=True)
    ]
    return texts, list(map(hash_of, texts))


@lru_cache(maxsize=256)
def _folder(link: str, url: str) -> str:
    parts = PLAIN_LINK.fullmatch(link)
    assert parts
    return url.removesuffix(parts[2])


def _moments(column: PlainColumn) -> Converted:
    written, spec = column.written, column.spec
    if spec.date_format:
        per_second, zone = EPOCH_FORMATS[spec.date_format], ZoneInfo(column.timezone)
        is_plain = re.compile(_EPOCH_SECONDS + str(per_second)[1:].replace("0", "[0-9]")).fullmatch
        moments = [
            datetime.fromtimestamp(int(each) / per_second, zone) if is_plain(each) else None
            for each in written
        ]
        shapes: Sequence[Hashable] = [True] * len(moments)
    else:
        shapes = _each_distinct(_if_iso, _lines(written).translate(_MASKED_DIGITS).split(b"\n"))
        moments = list(map(_from_iso, written))
    if spec.field_type.storage is Storage.DATE:
        texts = _iso_texts([moment and moment.date() for moment in moments])
        column.examples([text and shape for text, shape in zip(texts, shapes, strict=True)])
        return texts, list(map(hash_of, texts))
    texts = _iso_texts(moments)
    offsets = [moment and moment.utcoffset() for moment in moments]
    column.examples(
        [
            text and shape and (shape, offset)
            for text, shape, offset in zip(texts, shapes, offsets, strict=True)
        ]
    )
    in_utc = (
        _iso_texts([(each and each.tzinfo and each.astimezone(UTC)) or each for each in moments])
        if any(offsets)
        else texts
    )
    return texts, list(map(hash_of, in_utc, ["unknown" if offset is None else None for offset in offsets]))


@lru_cache(maxsize=256)
def _if_iso(shape: bytes) -> bytes:
    return shape if ISO.fullmatch(shape.decode(errors="replace")) else b""


def _from_iso(text: str) -> datetime | None:
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        return None
    return moment if moment.year in YEARS else None


def _iso_texts(moments: Sequence[object]) -> list[str]:
    """As `isoformat` gives them, in a tenth of its time."""
    encoded = msgspec.json.encode(moments).decode()
    return encoded[1:-1].replace("null", "").replace('"', "").replace("Z", "+00:00").split(",")


def _lines(texts: list[str]) -> bytes:
    joined = "\n".join(texts)
    if joined.count("\n") >= len(texts):
        joined = "\n".join(map(str.replace, texts, repeat("\n"), repeat("\r")))
    return joined.encode(errors="surrogatepass")


def _each_distinct(function: Callable[[T], T], values: list[T]) -> list[T]:
    return list(map(function, values))
