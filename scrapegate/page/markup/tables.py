"""Tables as grids, so that a cell is found by its header wherever the column stands."""

import re
from functools import lru_cache
from typing import NamedTuple

from scrapegate.page.markup import Element
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.text import clean

MAX_COLUMNS = 1000  # also HTML's own limit on colspan
MAX_SPANNED_PLACES = 500_000
_ROWS_ABOVE_A_HEADER = 5
_GAP = "[-_ ]*"
_FOOTNOTE = re.compile(r"(?<=.)\[(?:note )?\d{1,3}\]")


@lru_cache(maxsize=16384)
def caption_key(text: str) -> str:
    """A header or label without its letter case, footnote marks, sort arrows and closing colon."""
    key = clean(text).casefold()
    return (_FOOTNOTE.sub("", key) if "]" in key else key).rstrip(" :*†‡¹²³⁴⁵⁶⁷⁸⁹▲▼↑↓↕")


class Header(NamedTuple):
    """The names that a source gives for a column. `loose` ignores spaces, hyphens and underscores."""

    names: tuple[str, ...]
    loose: bool = False

    def matches(self, key: str, stacked: str = "") -> bool:
        """Takes a header's `caption_key`, and the same after those of the headers above it."""
        pattern = _header_pattern(self)
        return bool(key and (pattern.fullmatch(key) or (stacked and pattern.fullmatch(stacked))))

    def closest(self, columns: list[int], texts: list[str]) -> list[int]:
        """Of the columns that match, those that are read: an exact name outranks a loose one."""
        return [each for each in columns if self.loose and clean(texts[each]) in self.names] or columns


@lru_cache(maxsize=1024)
def _header_pattern(header: Header) -> re.Pattern[str]:
    keys = [caption_key(name.replace("*", "\ue000")) for name in header.names]
    if header.loose:
        choices = [_GAP.join(map(re.escape, re.sub(_GAP, "", key))) for key in keys]
    else:
        choices = list(map(re.escape, keys))
    return re.compile("|".join(choices).replace("\ue000", ".*"))


def table_of(row: Element) -> Element | None:
    return next(row.iterancestors("table"), None)


class HtmlTable:
    """A table's own rows. A cell that spans rows or columns stands at every place that it covers.

    As in a browser, a hidden cell or row leaves its place to the next. A whole hidden column keeps its place.
    """

    def __init__(self, table: Element, text_filter: TextFilter) -> None:
        self._text_filter = text_filter
        self._columns: dict[Header, tuple[int, list[int]]] = {}
        self._keys: dict[Element | None, str] = {}
        self.problem = ""
        rows = [row for row in table.iter("tr") if table_of(row) is table]
        styles = text_filter.styles
        parts = table.iter("thead", "tr", "td", "th")
        self._hidden = set(filter(styles.takes_no_room, parts)) if styles else set()
        self.grid = self._lay_out(rows, left_out=set())
        if self._hidden and self._hidden_cells_share_a_column():
            self.grid = self._lay_out(rows, left_out=self._hidden)
        self.rows = list(self.grid)
        self._headings = self._heading_rows()

    def _lay_out(self, rows: list[Element], left_out: set[Element]) -> dict[Element, list[Element | None]]:
        grid = {}
        spanning: dict[int, tuple[Element, int]] = {}
        section, spanned = None, 0
        for row in rows:
            if (parent := row.getparent()) is not section:
                section, spanning = parent, {}
            cells = list(row.iterchildren("td", "th"))
            if left_out:  # A row of only hidden cells, such as a header for screen readers, stays as written.
                cells = [cell for cell in cells if cell not in left_out] or ([] if spanning else cells)
            grid[row] = _place(cells, dict(spanning) if row in self._hidden else spanning)
            spanned += len(grid[row]) - len(cells)
            if spanned > MAX_SPANNED_PLACES:
                self.problem = f"a table's spans cover over {MAX_SPANNED_PLACES:,} places, which is the limit"
                return {}
        return grid

    def _hidden_cells_share_a_column(self) -> bool:
        hidden: set[int] = set()
        shown: set[int] = set()
        for cells in self.grid.values():
            for column, cell in enumerate(cells if len(set(cells)) > 1 else ()):
                (hidden if cell in self._hidden else shown).add(column)
        return not hidden.isdisjoint(shown)

    def _heading_rows(self) -> int:
        """How many rows at the top are marked as headers."""
        for count, row in enumerate(self.rows):
            if not _is_marked_header(row):
                return count
        return len(self.rows)

    def _key(self, cell: Element | None) -> str:
        if cell not in self._keys:
            self._keys[cell] = caption_key(self._text(cell))
        return self._keys[cell]

    def _text(self, cell: Element | None) -> str:
        return "" if cell is None else self._text_filter.text(cell)[:500]

    def columns(self, header: Header) -> tuple[int, list[int]]:
        """The last header row's index, and the columns under any of these headers."""
        if header not in self._columns:
            shown = self._find(header, passed_over=self._hidden)
            self._columns[header] = shown if shown[1] or not self._hidden else self._find(header, set())
        return self._columns[header]

    def _find(self, header: Header, passed_over: set[Element]) -> tuple[int, list[int]]:
        stacked: dict[int, str] = {}
        for index, row in enumerate(self.rows[: max(self._headings, _ROWS_ABOVE_A_HEADER)]):
            cells = self.grid[row]
            if self._is_title(row) or row in passed_over or row.getparent() in passed_over:
                continue
            found = []
            for column, cell in enumerate(cells):
                key = self._key(cell)
                # Under a header that spans columns, `2024 Total` names one of them.
                stacked[column] = f"{stacked.get(column, '')} {key}".strip()
                if header.matches(key, stacked[column]):
                    found.append(column)
            if found:
                return max(index, self._headings - 1), header.closest(found, list(map(self._text, cells)))
            if index + 1 >= self._headings and self._is_full(row):
                break  # below the headers, a matching text is data
        return -1, []

    def _is_title(self, row: Element) -> bool:
        cells = self.grid[row]
        if len(cells) == 1 and is_header_row(row):
            return any(len(self.grid[other]) > 1 for other in self.rows[:10])
        return len(cells) > 1 and len(set(cells)) == 1

    def _is_full(self, row: Element) -> bool:
        cells = self.grid[row]
        return len(set(cells)) == len(cells) and sum(bool(self._key(cell)) for cell in cells) > 1

    def headers(self) -> list[str]:
        row = next((row for row in self.rows if not self._is_title(row)), None)
        return [] if row is None else [key for cell in self.grid[row] if (key := self._key(cell))]

    def cells(self, row: Element, columns: list[int]) -> list[Element]:
        cells = self.grid[row]
        return [cell for column in columns if column < len(cells) and (cell := cells[column]) is not None]

    def data_rows(self, header_index: int) -> list[Element]:
        """The rows below the header, less footers, blank rows, subheadings and repeats of the header."""
        header = self.grid[self.rows[header_index]]
        return [
            row
            for row in self.rows[header_index + 1 :]
            if not self._is_title(row)
            and not _lies_in(row, "tfoot")
            and any(map(self._key, self.grid[row]))
            and any(self._key(a) != self._key(b) for a, b in zip(self.grid[row], header, strict=False))
        ]


def is_header_row(row: Element) -> bool:
    return row.tag == "tr" and _is_marked_header(row)


def _is_marked_header(row: Element) -> bool:
    if _lies_in(row, "thead"):
        return True
    return next(row.iterchildren("th"), None) is not None and not any(
        len(cell) or (cell.text or "").strip() for cell in row.iterchildren("td")
    )


def _lies_in(row: Element, section: str) -> bool:
    parent = row.getparent()
    return parent is not None and parent.tag == section


def _place(cells: list[Element], spanning: dict[int, tuple[Element, int]]) -> list[Element | None]:
    placed = {column: cell for column, (cell, _) in spanning.items()}
    for column, (cell, left) in list(spanning.items()):
        if left > 1:
            spanning[column] = cell, left - 1
        else:
            del spanning[column]
    column = 0
    for cell in cells:
        while column in placed:
            column += 1
        height = _span(cell.get("rowspan"))
        for _ in range(min(_span(cell.get("colspan")) or 1, MAX_COLUMNS - column)):
            placed[column] = cell
            if height != 1:
                spanning[column] = cell, (height or 65535) - 1  # zero runs to the section's end
            column += 1
    return [placed.get(column) for column in range(max(placed, default=-1) + 1)]


def _span(written: str | None) -> int:
    digits = written and re.match(r"\s*([0-9]{1,5})", written)
    return int(digits[1]) if digits else 1
