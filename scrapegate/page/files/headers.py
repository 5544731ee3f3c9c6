"""Finds a table's header among the first rows of a sheet, from the headers that the source names."""

import re
from collections.abc import Iterator, Sequence
from statistics import median_low
from typing import NamedTuple

from scrapegate.page.files.table import Table, cell_text, filled
from scrapegate.page.markup.tables import Header

_MAX_HEADER_ROWS = 4
_HEADER_TEXT = re.compile(r"(?!https?:)[\W\d_]*[^\W\d]|(?:19|20)\d\d\b|\W+$")


class WantedTable(NamedTuple):
    """What a source says about its table."""

    # One of the table's headers. If there is none, any of `columns` will do.
    header: Header | None
    # The columns that the fields read.
    columns: tuple[Header, ...]
    sheets: Header | None = None

    @property
    def names(self) -> list[str]:
        return [name for each in ([self.header] if self.header else self.columns) for name in each.names]


# For a file that no source describes yet.
ANY_TABLE = WantedTable(None, ())


class HeaderRows(NamedTuple):
    # Of several rows that have the header, the one with the greatest fit is it.
    fit: tuple[int, ...]
    # The index of the first row below them.
    end: int
    texts: list[list[str]]


def find_header(first_rows: Sequence[Sequence[object]], wanted: WantedTable) -> HeaderRows | None:
    """A title such as `Date,2026-11-09` may have the header's name too, but has fewer of the fields' columns."""
    rows = [list(map(cell_text, row)) for row in first_rows]
    if wanted is ANY_TABLE:
        return _likeliest_header(rows)
    found = []
    for index, row in enumerate(rows):
        for start, end in _spans(rows, index, wanted):
            table = Table(_stacked(rows[start:end]), [])
            count, width = sum(bool(table.columns(each)) for each in wanted.columns), len(set(row) - {""})
            found.append(HeaderRows((count, width > 1, -index, start - end, width), end, table.headers))
    return max(found, default=None)


def _likeliest_header(rows: list[list[str]]) -> HeaderRows | None:
    """The first row that is as full as those below it usually are, if it has only words and years."""
    # A title that is merged across the table stands in every column.
    counts = [len(filled(row)) if len(set(filled(row))) > 1 else int(any(row)) for row in rows]
    usual = median_low([count for count in counts if count] or [0])
    index = next((at for at, count in enumerate(counts) if count >= max(usual, 2)), len(rows))
    below = [row for row in rows[index + 1 :] if any(row)]
    if usual < 2 or not below or not all(map(_HEADER_TEXT.match, filter(None, rows[index]))):
        return None
    alike = sum(len(row) == len(rows[index]) for row in below)
    return HeaderRows((alike, counts[index]), index + 1, [rows[index]]) if 2 * alike > len(below) else None


def _spans(rows: list[list[str]], index: int, wanted: WantedTable) -> Iterator[tuple[int, int]]:
    """The ranges of rows that could be the header, if this row has its name."""
    alone = Table([rows[index]], [])
    if wanted.header is None:
        if any(map(alone.columns, wanted.columns)):
            yield index, index + 1
        return
    if not (columns := alone.columns(wanted.header)):
        return
    below = ["".join(row[columns[0] : columns[0] + 1]) for row in rows[index + 1 : index + _MAX_HEADER_ROWS]]
    end = index + 1
    while below and below[0] == rows[index][columns[0]]:  # merged down over the header's rows
        end, below = end + 1, below[1:]
    yield index, end
    if index:
        yield index - 1, end
    if below and not below[0]:
        yield index, end + 1


def _stacked(rows: list[list[str]]) -> list[list[str]]:
    """The rows at one width. Saved as CSV, a header over several columns is only in the first of them."""
    width = max(map(len, rows))
    rows = [row + [""] * (width - len(row)) for row in rows]
    for upper in rows[:-1]:
        for column in range(1, width):
            if not upper[column] and rows[-1][column] and rows[-1][column - 1]:
                upper[column] = upper[column - 1]
    return rows
