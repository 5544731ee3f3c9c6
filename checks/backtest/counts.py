"""Reads the text of a CSV file of daily counts, with the columns tile, day and rows."""

import re
import time
import unicodedata
from collections.abc import Collection, Iterator
from contextlib import suppress
from datetime import date

from scrapegate.errors import UsageError
from scrapegate.page.files.csv_text import CsvError, find_separator, read_rows
from scrapegate.values.parsing import parse_value
from scrapegate.values.spec import ValueSpec
from scrapegate.values.value import ParseContext

COLUMNS = ("tile", "day", "rows")
# One date in these formats can be ambiguous, but a whole file's dates usually fit only one.
DAY_FORMATS = ("%d.%m.%Y", "%d/%m/%Y", "%m/%d/%Y")

# No tile's name has one, and it would split a series in two unseen.
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]")
_WHOLE = re.compile(r"(\d{1,15})(?:[.,]00?)?")
# A count has no fraction, so three digits after a mark are thousands. Only 12.000 could also be 12.
_GROUPED = re.compile(r"(?!\d+\.000$)[1-9]\d{0,2}([,.'’ \xa0\u202f])\d{3}(?:\1\d{3}){0,3}")


def read_counts(text: str, name: str) -> dict[str, dict[date, int]]:
    """The counts by tile and day. A blank count is a gap, and not a zero. `name` names the file in errors."""
    lines = [(line, tile, day, rows) for line, (tile, day, rows) in _lines(text, name) if rows]
    days = _days({day for _, _, day, _ in lines})
    counts: dict[str, dict[date, int]] = {}
    spellings: dict[str, str] = {}
    for line, tile, day_text, rows_text in lines:
        place = f"{name}, line {line}"
        if not tile:
            raise UsageError(f"{place}: the tile is blank. Name it on every line.")
        if _CONTROL.search(tile):
            raise UsageError(f"{place}: the tile {tile!r} holds a control character. Remove it.")
        if (day := days.get(day_text)) is None:
            raise UsageError(
                f"{place}: the day {day_text!r} is no date, or could be two. Write it like 2026-11-09."
            )
        if (rows := _count(rows_text)) is None:
            raise UsageError(
                f"{place}: the count {rows_text!r} is not plainly a whole number of rows. Write it like 12000."
            )
        tile = spellings.setdefault(unicodedata.normalize("NFKC", tile).casefold(), tile)
        if (known := counts.setdefault(tile, {}).setdefault(day, rows)) != rows:
            raise UsageError(f"{place}: {tile!r} already has {known} rows on {day}. Keep one count.")
    if not counts:
        raise UsageError(f"{name} has no counts under its header. Add lines like boots,2026-11-09,340.")
    return counts


def _lines(text: str, name: str) -> Iterator[tuple[int, list[str]]]:
    """The number of each line under the header, and its three cells."""
    if not (separator := find_separator(text, lambda rows: () if any(map(_as_header, rows)) else None)):
        raise UsageError(
            f"{name} has no header with the columns {', '.join(COLUMNS)}. Begin it with tile,day,rows."
        )
    header = None
    try:
        for line, row in enumerate(read_rows(text, separator), 1):
            # Files that were joined have a header each, with the columns in any order.
            if again := _as_header(row):
                if any(again.count(column) > 1 for column in COLUMNS):
                    raise _mistake(f"{name}, line {line}: a column is named twice")
                header = again
            elif header:
                if any(cell.strip() for cell in row[len(header) :]):
                    raise _mistake(f"{name}, line {line}: there are more cells than columns")
                cells = dict(zip(header, row, strict=False))
                yield line, [cells.get(column, "").strip() for column in COLUMNS]
    except CsvError as error:
        raise _mistake(f"{name}: {error}") from None


def _as_header(row: list[str]) -> list[str] | None:
    names = [cell.strip().casefold() for cell in row]
    return names if set(COLUMNS) <= set(names) else None


def _mistake(what: str) -> UsageError:
    return UsageError(f"{what}. Write lines like boots,2026-11-09,340.")


def _days(texts: Collection[str]) -> dict[str, date]:
    """The day that each text stands for. A text that is no date, or is ambiguous, is left out."""
    readings = []
    for day_format in DAY_FORMATS:
        with suppress(ValueError):
            readings.append({text: date(*time.strptime(text, day_format)[:3]) for text in texts})
    if readings and all(each == readings[0] for each in readings):
        return readings[0]
    days, spec = {}, ValueSpec(type="date")
    for text in texts:
        with suppress(ValueError):
            days[text] = date.fromisoformat(parse_value(text, spec, ParseContext()).text)
    return days


def _count(text: str) -> int | None:
    if whole := _WHOLE.fullmatch(text):
        return int(whole[1])
    return int(re.sub(r"\D", "", text)) if _GROUPED.fullmatch(text) else None
