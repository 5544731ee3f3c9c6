"""Rows as JSON objects: read from JSON Lines, a JSON array or Parquet, and written from Python's values."""

import io
import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from datetime import date, time, timedelta
from decimal import Decimal
from enum import Enum
from math import isfinite
from pathlib import PurePath
from typing import Any
from uuid import UUID

import msgspec

from scrapegate.errors import UnreadablePage
from scrapegate.page.markup.jsontext import parse_json, parse_json_at

_SPACE = re.compile(r"\s*")
_AS_IN_JSON = {str, int, bool, type(None)}
_BATCH_ROWS = 2_000
_encode = msgspec.json.Encoder(decimal_format="number").encode


class JsonRow(msgspec.Struct, gc=False):
    # Where it is in its file, such as `line 12`.
    place: str
    cells: dict[str, Any]
    # Why it has no cells, if it cannot be read.
    problem: str = ""
    # Whether the file ends in the middle of it.
    is_cut_off: bool = False

    @property
    def complaint(self) -> str:
        return f"{self.place} cannot be read, since {self.problem}"


def json_lines(body: bytes) -> Iterator[JsonRow]:
    """A row for each line of UTF-8 that is not blank, even a broken one."""
    for number, line in enumerate(io.BytesIO(body), 1):
        try:
            # Files that were joined end to end each bring their byte order mark.
            if text := line.decode().lstrip("\ufeff").strip():
                yield _row(f"line {number}", parse_json(text))
        except UnicodeDecodeError as error:
            why = f"it is not UTF-8, at byte {error.start + 1}. Set `encoding` in the source file"
            yield JsonRow(f"line {number}", {}, why, not line.endswith(b"\n") and error.end == len(line))
        except ValueError as error:
            why = (
                f"{error.msg}: column {error.colno}"
                if isinstance(error, json.JSONDecodeError)
                else str(error)
            )
            yield JsonRow(f"line {number}", {}, f"it is not valid JSON: {why}", not line.endswith(b"\n"))


def json_array(body: bytes) -> Iterator[JsonRow]:
    """The elements of an array, parsed one at a time. Raises `UnreadablePage` where it stops being one."""
    try:
        text = body.decode()
        at, number = _past_space(text, text.index("[") + 1), 0
        while not text.startswith("]", at):
            if number and not text.startswith(",", at):
                raise json.JSONDecodeError("Expecting ',' or ']'", text, at)
            value, end = parse_json_at(text, _past_space(text, at + bool(number)))
            at, number = _past_space(text, end), number + 1
            yield _row(f"row {number}", value)
        if _past_space(text, at + 1) < len(text):
            raise json.JSONDecodeError(
                "More follows the array, as after Scrapy's -o in place of -O", text, at
            )
    except UnicodeDecodeError as error:
        raise UnreadablePage(
            f"it is not UTF-8, at byte {error.start + 1:,}. Set `encoding` in the source file"
        ) from None
    except ValueError as error:
        raise UnreadablePage(f"it is cut off, or is no valid JSON array: {error}") from None


def _past_space(text: str, at: int) -> int:
    return found.end() if (found := _SPACE.match(text, at)) else at


def _row(place: str, value: object) -> JsonRow:
    return JsonRow(place, value) if isinstance(value, dict) else JsonRow(place, {}, "it is no JSON object")


def parquet_rows(body: bytes) -> Iterator[JsonRow]:
    """Raises `UnreadablePage` if the file is damaged."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    def values(column: pa.Array) -> list[object]:
        if pa.types.is_float32(column.type):  # widened as it is, 19.99 would become 19.989999771118164
            column = column.cast(pa.string()).cast(pa.float64())
        if pa.types.is_timestamp(kind := column.type) and kind.tz in (None, "UTC"):
            # NumPy makes a datetime many times faster. For one that Python cannot hold it gives a number.
            with suppress(pa.ArrowInvalid, AttributeError):
                moments = column.cast(pa.timestamp("us")).to_numpy(zero_copy_only=False).tolist()
                return [each and each.isoformat() + ("+00:00" if kind.tz else "") for each in moments]
        found = column.to_pylist(maps_as_pydicts="lossy")
        if isinstance(column.type, pa.JsonType):
            return [each and parse_json(each) for each in found]
        return found if set(map(type, found)) <= _AS_IN_JSON else list(map(as_json, found))

    try:
        file, number = pq.ParquetFile(pa.BufferReader(body), page_checksum_verification=True), 0
        for batch in file.iter_batches(_BATCH_ROWS):
            names = batch.schema.names
            if twice := [name for name in names if names.count(name) > 1]:
                raise UnreadablePage(f"it has two columns called {twice[0]!r}")
            for cells in zip(*map(values, batch.columns), strict=True):
                number += 1
                yield JsonRow(f"row {number}", dict(zip(names, cells, strict=True)))
    except (pa.ArrowException, OSError, ValueError, OverflowError) as error:
        raise UnreadablePage(f"it is cut off, or is no valid Parquet: {error}") from None


def as_json(value: Any) -> object:
    """A value of Python, NumPy or pandas as the same JSON would be read: exact numbers, ISO 8601, and None for a gap.

    A value of any other class becomes an object that names the class, which no field takes for a value.
    """
    if type(value) in _AS_IN_JSON:
        return value
    if isinstance(value, float):
        return Decimal(str(value)) if isfinite(value) else None
    if isinstance(value, Decimal):
        return value if value.is_finite() else None
    if type(value).__name__ in ("NAType", "NaTType"):  # pandas is too slow to import for this
        return None
    if isinstance(value, date | time):
        return value.isoformat()
    if isinstance(value, timedelta):
        return msgspec.to_builtins(timedelta(value.days, value.seconds, value.microseconds))
    if isinstance(value, Enum):
        return as_json(value.value)
    if isinstance(value, str | UUID | PurePath) or type(value).__name__ in ("Period", "Interval"):
        return str(value)
    if isinstance(value, Mapping):
        return {str(key): as_json(each) for key, each in value.items()}
    if isinstance(value, list | tuple | set | frozenset):
        return list(map(as_json, value if isinstance(value, list | tuple) else sorted(value, key=str)))
    if type(value).__module__ == "numpy":
        return _from_numpy(value)
    return {type(value).__name__: None}


def _from_numpy(value: Any) -> object:
    if value.ndim:
        return list(map(as_json, value))
    if value.dtype.kind == "f":
        return as_json(Decimal(str(value)))
    # A time in nanoseconds would become an integer.
    is_fine = value.dtype.kind in "mM" and value.dtype.name.endswith("[ns]")
    return as_json((value.astype(f"{value.dtype.kind}8[us]") if is_fine else value).item())


def json_line(row: Mapping[Any, Any]) -> bytes:
    plain = {str(key): each if type(each) in _AS_IN_JSON else as_json(each) for key, each in row.items()}
    try:
        return _encode(plain) + b"\n"
    except UnicodeEncodeError:  # half of a surrogate pair, which only an escape can write
        return json.dumps(plain, default=str).encode() + b"\n"
