"""Converts many plain texts at once, such as numbers, ISO times and simple links.

Nothing is decided here. Texts that the parser must treat alike have one shape, such as `£99.99` for `£24.50`. The
parser reads an example of each shape, and the other texts follow that example.
"""

import re
from collections.abc import Hashable, Iterator, Sequence
from contextlib import suppress
from datetime import UTC, datetime
from functools import lru_cache
from itertools import repeat
from zoneinfo import ZoneInfo

import msgspec

from scrapegate.values.dates import EPOCH_FORMATS, ISO
from scrapegate.values.links import PLAIN_LINK
from scrapegate.values.numerals import normal
from scrapegate.values.spec import ValueSpec
from scrapegate.values.types import Storage
from scrapegate.values.value import hash_of

_MASKED_DIGITS = bytes.maketrans(b"012345678", b"999999999")
_NOT_DIGITS = bytes(set(range(256)) - set(b"0123456789\n"))
# These zeros tell `0.299` and `1.000` from `1.299`, so they stay in a shape, as a byte that no text has.
_LEADING_ZEROS, _ZERO = re.compile(rb"0(?<![0-9]0)0*"), b"\xff"
_ONE_NUMBER = re.compile(r"\D*[0-9]+(?:[.,'’ \xa0\u202f][0-9]+)*\D*")
_DOT_THOUSANDS = re.compile(r"(?<![0-9])[1-9][0-9]{0,2}\.[0-9]{3}(?![0-9])")
# From 1973 to 2128. There a float holds each millisecond, and every zone's offset is in whole minutes.
_EPOCH_SECONDS = range(10**8, 5 * 10**9)
_NUMERIC_FORMAT = re.compile(r"(?:%d[./-]%m[./-]%Y|%m[./-]%d[./-]%Y|%Y[./-]%m[./-]%d)(?:[ T]%H:%M(?::%S)?)?")


class PlainText:
    """A cleaned text is its own value. Each subclass is for a type that has a plain form."""

    def __init__(self, spec: ValueSpec, timezone: str) -> None:
        self._spec, self._timezone = spec, timezone

    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        """Each text's shape. A false one is for a text that is not plain, as an empty one never is."""
        return list(map(bool, texts))

    def convert(
        self, texts: list[str], example: str, value: str, unit: str | None
    ) -> tuple[list[str], list[str]]:
        """The canonical texts and hashes of one shape, whose `example` was parsed as `value` in `unit`.

        A canonical text is empty where the example cannot be followed after all.
        """
        return texts, list(map(hash_of, texts))


class _Numbers(PlainText):
    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        lines = _LEADING_ZEROS.sub(lambda zeros: _ZERO * len(zeros[0]), _lines(texts))
        return list(map(_if_one_number, lines.translate(_MASKED_DIGITS).split(b"\n")))

    def convert(
        self, texts: list[str], example: str, value: str, unit: str | None
    ) -> tuple[list[str], list[str]]:
        if example != value:
            own, *digits = _lines([example, *texts]).translate(None, _NOT_DIGITS).decode().split("\n")
            lead = value.removesuffix(value.lstrip("-0."))
            whole, point, fraction = value.removeprefix(lead).partition(".")
            # The value must have just the example's digits, apart from zeros at its ends, as 12 has from `012.0`.
            if (whole + fraction).ljust(len(own.lstrip("0")), "0") != own.lstrip("0"):
                return [""] * len(texts), [""] * len(texts)
            mark = len(own) - len(own.lstrip("0")) + len(whole)
            before, after = slice(mark - len(whole), mark), slice(mark, mark + len(fraction))
            texts = [f"{lead}{each[before]}{point}{each[after]}" for each in digits]
        kind = self._spec.element_type
        if kind.storage is Storage.INTEGER and len(value) > 18:
            texts = [text if abs(int(text)) < 2**63 else "" for text in texts]
        is_normal = "." not in value or not kind.is_number
        return texts, list(map(hash_of, texts if is_normal else map(normal, texts), repeat(unit)))


class _LimitedNumbers(_Numbers):
    """A text such as `1.500` may be parsed both as a fraction and as thousands, and a limit may rule out either."""

    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        shapes = super().shapes(texts)
        return [not _DOT_THOUSANDS.search(text) and shape for text, shape in zip(texts, shapes, strict=True)]


class _Links(PlainText):
    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        return [link and f"{link[1]}x" for link in map(PLAIN_LINK.fullmatch, texts)]

    def convert(
        self, texts: list[str], example: str, value: str, unit: str | None
    ) -> tuple[list[str], list[str]]:
        if example != value and (link := PLAIN_LINK.fullmatch(example)):
            folder, start = value.removesuffix(link[2]), link.start(2)
            texts = [folder + text[start:] for text in texts]
        return super().convert(texts, example, value, unit)


class _IsoMoments(PlainText):
    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        """The millennium says whether the year is a likely one, and the offset is the value's unit."""
        masks = _lines(texts).translate(_MASKED_DIGITS).split(b"\n")
        offsets = map(_offset_start, masks)
        return [
            at and (mask, text[0], text[at:]) for text, mask, at in zip(texts, masks, offsets, strict=True)
        ]

    def convert(
        self, texts: list[str], example: str, value: str, unit: str | None
    ) -> tuple[list[str], list[str]]:
        moments = self._moments(texts)
        if self._spec.element_type.storage is Storage.DATE:
            return super().convert(_iso([each and each.date() for each in moments]), example, value, unit)
        texts = _iso(moments)
        if unit == "unknown":
            return texts, list(map(hash_of, texts, repeat(unit)))
        in_utc = texts if unit == "+00:00" else _iso([each and each.astimezone(UTC) for each in moments])
        return texts, list(map(hash_of, in_utc))

    def _moments(self, texts: list[str]) -> list[datetime | None]:
        return list(map(_from_iso, texts))


class _EpochMoments(_IsoMoments):
    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        return [moment and (moment.utcoffset(),) for moment in self._moments(texts)]

    def _moments(self, texts: list[str]) -> list[datetime | None]:
        scale, zone = EPOCH_FORMATS[self._spec.date_format or ""], ZoneInfo(self._timezone)
        counts = [int(text) if len(text) < 14 and text.isascii() and text.isdigit() else 0 for text in texts]
        return [
            datetime.fromtimestamp(each / scale, zone) if each // scale in _EPOCH_SECONDS else None
            for each in counts
        ]


class _FormattedMoments(_IsoMoments):
    """For a `date_format` of numbers alone, such as `%d/%m/%Y %H:%M`."""

    def shapes(self, texts: list[str]) -> Sequence[Hashable]:
        return [found and found["Y"][0] for found in self._matches(texts)]

    def _moments(self, texts: list[str]) -> list[datetime | None]:
        moments: list[datetime | None] = [None] * len(texts)
        parts = [part for part in "YmdHMS" if f"%{part}" in (self._spec.date_format or "")]
        for at, found in enumerate(self._matches(texts)):
            with suppress(ValueError):
                moments[at] = found and datetime(*map(int, found.group(*parts)))  # type: ignore[arg-type]  # noqa: DTZ001
        return moments

    def _matches(self, texts: list[str]) -> Iterator[re.Match[str] | None]:
        pattern = re.escape(self._spec.date_format or "").replace("%Y", "(?P<Y>[0-9]{4})")
        return map(re.compile(re.sub("%(.)", r"(?P<\1>[0-9]{1,2})", pattern)).fullmatch, texts)


def plain_form(spec: ValueSpec, timezone: str, *, of_numbers: bool) -> PlainText | None:
    """For a field's texts, or for its JSON numbers. None if it has no plain form, or few values, as an enum has."""
    kind = spec.field_type
    if kind.is_number and not of_numbers and (spec.min or spec.max or spec.shape):
        return _LimitedNumbers(spec, timezone)
    if kind.is_number or (kind.is_prose and of_numbers):
        return _Numbers(spec, timezone)
    if kind.is_temporal and spec.date_format in (None, *EPOCH_FORMATS):
        return (_EpochMoments if spec.date_format else _IsoMoments)(spec, timezone)
    if kind.is_temporal and _NUMERIC_FORMAT.fullmatch(spec.date_format or ""):
        return _FormattedMoments(spec, timezone)
    return (_Links if kind.is_link else PlainText)(spec, timezone) if kind.is_textual else None


@lru_cache(maxsize=4096)
def _if_one_number(shape: bytes) -> bytes:
    return shape if _ONE_NUMBER.fullmatch(shape.replace(_ZERO, b"0").decode(errors="replace")) else b""


@lru_cache(maxsize=256)
def _offset_start(mask: bytes) -> int:
    """The length of an ISO time without its offset, or 0 for any other text."""
    return len(re.sub(rb"(?<=.{13})[-+].*", b"", mask)) if ISO.fullmatch(mask.decode("latin-1")) else 0


def _from_iso(text: str) -> datetime | None:
    try:
        return datetime.fromisoformat(text)
    except ValueError:
        return None


def _iso(moments: Sequence[object]) -> list[str]:
    """As `isoformat` gives them, in a tenth of its time. None gives an empty text."""
    encoded = msgspec.json.encode(moments).decode()
    return encoded[1:-1].replace("null", "").replace('"', "").replace("Z", "+00:00").split(",")


def _lines(texts: list[str]) -> bytes:
    joined = "\n".join(texts)
    if joined.count("\n") >= len(texts):
        joined = "\n".join(text.replace("\n", "\r") for text in texts)
    return joined.encode(errors="surrogatepass")
