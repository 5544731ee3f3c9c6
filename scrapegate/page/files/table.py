"""A table from a file: its headers, its rows, and what its cells hold."""

import math
import re
from collections.abc import Sequence
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import cache, cached_property

from msgspec import Struct

from scrapegate.page.files.csv_text import FAILED_FORMULA
from scrapegate.page.markup.tables import Header, caption_key
from scrapegate.values.numerals import THOUSANDS_LIKE, ExactNumber

# What Excel writes to a CSV file for a number of twelve digits or more, such as a barcode.
_SHORTENED = re.compile(r"\d(?:[.,]\d{1,5})?E\+(?:1[1-9]|2\d)")
_EXPONENT = re.compile(r"-?\d(?:\.\d+)?[eE][-+]\d\d")
_DOT_DECIMAL = re.compile(r"-?(?:\d+\.(?:\d\d?|\d{4,})|0\.\d+)")

Cells = tuple[object, ...]


class BadCell(Struct, frozen=True):
    """A cell whose value cannot be known."""

    text: str
    problem: str


class Table:
    """`headers` has a list for each header row, and each of `rows` has a cell for each column.

    A cell that is a `str` is text for people, and is read by the locale. Any other is exact: None, a number,
    a boolean, a date or time, a list or dict as in JSON, or a `BadCell`.
    """

    def __init__(
        self,
        headers: list[list[str]],
        rows: Sequence[Sequence[object]],
        numbers: Sequence[int] | None = None,
        sheet: str = "",
        first_column: int = 0,
    ) -> None:
        """`numbers` are the rows' numbers in the file, and `first_column` counts the empty columns before it."""
        self.headers, self.rows, self.sheet = headers, rows, sheet
        # The totals and notes, which are not among `rows`.
        self.footers: Table | None = None
        self._numbers = range(1, len(rows) + 1) if numbers is None else numbers
        self._prefix = f"sheet {sheet}, row " if sheet else "row "
        self._first_column = first_column
        self._columns: dict[Header, list[int]] = {}
        self._traits: dict[tuple[str, int], bool] = {}

    def columns(self, header: Header) -> list[int]:
        """The columns under this header, in the highest header row that has it."""
        if header not in self._columns:
            self._columns[header] = self._find(header)
        return self._columns[header]

    def _find(self, header: Header) -> list[int]:
        stacked = [""] * len(self.headers[0])
        for texts in self.headers:
            keys = [caption_key(text[:500]) for text in texts]
            stacked = [f"{above} {key}".strip() for above, key in zip(stacked, keys, strict=True)]
            if found := [at for at, key in enumerate(keys) if header.matches(key, stacked[at])]:
                return header.closest(found, texts)
        return []

    @cached_property
    def names(self) -> list[str]:
        """Each column's header, after those above it."""
        return [" ".join(dict.fromkeys(filter(None, each))) for each in zip(*self.headers, strict=True)]

    def row_name(self, index: int) -> str:
        return f"{self._prefix}{self._numbers[index]}"

    def column_name(self, column: int) -> str:
        return f"column {_letters(column + self._first_column)}"

    def value(self, index: int, column: int) -> tuple[object, bool | None]:
        """A cell as a text, a JSON value or a `BadCell`, and whether it is written for machines. None for either."""
        cell = self.rows[index][column]
        if isinstance(cell, str):
            return self._text(cell.strip(), column)
        if isinstance(cell, float):
            return _number(cell), True
        if isinstance(cell, Decimal):
            return ExactNumber(cell), True
        if isinstance(cell, timedelta):
            return f"PT{Decimal(str(cell.total_seconds())).normalize():f}S", True
        # A workbook's reader gives a date for a time of midnight.
        if type(cell) is date and self._has_times(column):
            return f"{cell}T00:00:00", True
        return cell.isoformat() if isinstance(cell, date | time) else cell, True

    def values(self, cells: list[object], indexes: list[int], column: int) -> list[object]:
        """What `value` makes of these cells of a column. Most texts stay as they are."""
        return [
            cell
            if type(cell) is str and cell == cell.strip() and "#" not in cell and "E+" not in cell
            else self.value(index, column)[0]
            for cell, index in zip(cells, indexes, strict=True)
        ]

    def _text(self, text: str, column: int) -> tuple[object, bool | None]:
        if text[:1] == "#" and FAILED_FORMULA.fullmatch(text):
            return BadCell(text, f"the cell has {text}, from a formula that failed"), False
        if text[-3:-2] in ("+", "-"):
            if _SHORTENED.fullmatch(text):
                return BadCell(
                    text, f"a spreadsheet has shortened the number to {text}, and lost its digits"
                ), False
            if _EXPONENT.fullmatch(text):
                return text, True
        # Programs write 24.50 in every locale, and beside that 1.299 may well be no thousand.
        if _DOT_DECIMAL.fullmatch(text):
            return text, True
        may_be_thousands = "." in text and THOUSANDS_LIKE.fullmatch(text.lstrip("-"))
        return text, None if may_be_thousands and self._has_dot_decimals(column) else False

    def _has_dot_decimals(self, column: int) -> bool:
        if (trait := ("dots", column)) not in self._traits:
            cells = (row[column] for row in self.rows)
            self._traits[trait] = any(
                isinstance(cell, str) and _DOT_DECIMAL.fullmatch(cell.strip()) for cell in cells
            )
        return self._traits[trait]

    def _has_times(self, column: int) -> bool:
        if (trait := ("times", column)) not in self._traits:
            self._traits[trait] = any(isinstance(row[column], datetime) for row in self.rows)
        return self._traits[trait]


def cell_text(cell: object) -> str:
    """A cell as plain text, such as a header that is a year."""
    if isinstance(cell, BadCell):
        return cell.text or cell.problem
    cell = _number(cell) if isinstance(cell, float) else cell
    return "" if cell is None else str(cell).strip()


def filled(row: Sequence[object]) -> list[str]:
    """The texts of the cells that are not blank."""
    return list(filter(None, map(cell_text, row)))


def _number(number: float) -> int | Decimal | None:
    """The number as a spreadsheet shows it, to 15 digits. The others are the noise of binary arithmetic."""
    if math.isnan(number):
        return None
    return int(number) if number.is_integer() and abs(number) <= 2**53 else ExactNumber(f"{number:.15g}")


@cache
def _letters(column: int) -> str:
    return (_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)
