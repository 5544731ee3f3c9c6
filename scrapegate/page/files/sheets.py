"""From the rows of a sheet or a CSV file to its tables: which rows are items, and which cannot be trusted."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, islice
from typing import NamedTuple

from scrapegate.errors import UnreadablePage
from scrapegate.page.files.csv_text import HEAD_ROWS, shape
from scrapegate.page.files.footers import Footers
from scrapegate.page.files.headers import WantedTable, find_header
from scrapegate.page.files.table import BadCell, Cells, Table, cell_text, filled
from scrapegate.page.markup.tables import caption_key

MAX_ROWS = 2_000_000
MAX_CELLS = 50_000_000

# How many rows show what a column usually holds.
_SAMPLE_ROWS = 5_000


class Sheet(NamedTuple):
    """A sheet of a workbook, or a CSV file. An empty cell is an empty string."""

    rows: Iterable[Sequence[object]]
    name: str = ""
    first_column: int = 0
    # Whether a cell's column is known only by counting separators.
    is_csv: bool = False
    ends_mid_line: bool = False


class _Part(NamedTuple):
    headers: list[list[str]]
    rows: list[Cells]
    numbers: list[int]


def tables_in(sheet: Sheet, wanted: WantedTable) -> Iterator[Table]:
    """None if the sheet lacks the header, and several if it repeats the header with the columns in another order."""
    rows = iter(sheet.rows)
    head = list(islice(rows, HEAD_ROWS))
    if not (header := find_header(head, wanted)):
        return
    for part in _parts(header.texts, enumerate(chain(head[header.end :], rows), header.end + 1)):
        named = max(at for texts in part.headers for at, text in enumerate(texts, 1) if text)
        last, footers = part.numbers[-1:], _take_footers(part, named)
        if sheet.is_csv:
            _even_out(part, named, may_be_cut=sheet.ends_mid_line and last == part.numbers[-1:])
        table = Table(part.headers, part.rows, part.numbers, sheet.name, sheet.first_column)
        if footers:
            width = len(part.headers[0])
            padded = [(row + ("",) * width)[:width] for row in footers.values()]
            table.footers = Table(part.headers, padded, list(footers), sheet.name, sheet.first_column)
        yield table


def _parts(headers: list[list[str]], rows: Iterator[tuple[int, Sequence[object]]]) -> list[_Part]:
    """The rows under each header, less blank rows and repeats of the header."""
    header_keys = [_keys(texts) for texts in headers]
    names = set().union(*header_keys) - {""}
    # Only a row that begins with one of these is looked at closely.
    openings = {"", *names, *(text.casefold() for texts in headers for text in texts)}
    parts, count, cell_count = [part := _Part(headers, [], [])], 0, 0
    for number, cells in rows:
        first = cells[0] if cells else ""
        if not isinstance(first, str):
            first = cell_text(first)
        if first.strip().strip('\ufeff"').casefold() in openings:
            if cells.count("") == len(cells) or not any(map(cell_text, cells)):
                continue
            if _is_header(cells, names):
                if len(headers) == 1 and _keys(cells) != _keys(part.headers[0]):
                    parts.append(part := _Part([list(map(cell_text, cells))], [], []))
                continue
        part.rows.append(tuple(cells))
        part.numbers.append(number)
        count, cell_count = count + 1, cell_count + max(len(cells), len(part.headers[0]))
        if count > MAX_ROWS or cell_count > MAX_CELLS:
            raise too_large(f"{MAX_ROWS:,} rows" if count > MAX_ROWS else f"{MAX_CELLS:,} cells")
    return parts


def too_large(limit: str) -> UnreadablePage:
    return UnreadablePage(f"the file is too large: it is over the limit of {limit}. Ask for it in parts")


def _keys(cells: Sequence[object]) -> list[str]:
    # Where files were joined, a byte order mark may stand before the first quote.
    keys = [caption_key(cell_text(cell)[:500]).strip('"') for cell in cells]
    while keys and not keys[-1]:
        keys.pop()
    return keys


def _is_header(cells: Sequence[object], names: set[str]) -> bool:
    keys = (caption_key(text[:500]).strip('"') for text in map(cell_text, cells) if text)
    return all(key in names for key in keys) and 2 * len(set(_keys(cells)) - {""}) > min(len(names), 3)


def _take_footers(part: _Part, named: int) -> dict[int, Cells]:
    """Removes the totals, notes and comment lines from the part, and gives them by their row numbers."""
    rows, numbers = part.rows, part.numbers
    if named == 1 or not rows:
        return {}
    footers, taken = Footers(rows[:_SAMPLE_ROWS], named), {}
    while rows and footers.is_below_items(rows[-1]):
        taken[numbers.pop()] = rows.pop()
    if among := {
        number: row for number, row in zip(numbers, rows, strict=True) if footers.is_among_items(row)
    }:
        rows[:] = [row for number, row in zip(numbers, rows, strict=True) if number not in among]
        numbers[:] = [number for number in numbers if number not in among]
    return dict(sorted((taken | among).items()))


def _even_out(part: _Part, named: int, may_be_cut: bool) -> None:
    """Gives each row of a CSV file the header's width. A row whose cells may have moved has only bad cells.

    Some programs leave out a row's last separators, or add some. Such a row is believed if each of its cells
    looks like others of that column.
    """
    rows, width = part.rows, len(part.headers[0])
    lengths = Counter(map(len, rows))
    usual = max(
        (each for each in lengths if each >= named),
        key=lambda each: (lengths[each], each == width),
        default=0,
    )

    def is_regular(row: Cells) -> bool:
        return len(row) == usual and (usual == named or not filled(row[named:]))

    if set(lengths) == {named} == {width}:
        return
    sample = list(islice(filter(is_regular, rows), _SAMPLE_ROWS))
    shapes = [{"", *(shape(str(cell)) for cell in column)} for column in zip(*sample, strict=True)][:named]
    keeps_last_blanks = any(not row[named - 1] for row in sample)
    if may_be_cut and rows and len(rows[-1]) < named and sum(lengths[n] for n in lengths if n < named) == 1:
        raise UnreadablePage(f"the file is cut off: it ends in the middle of row {part.numbers[-1]:,}")

    def is_believed(row: Cells) -> bool:
        if (len(row) > width and filled(row[named:])) or (
            len(row) < named and (keeps_last_blanks or len(row) == 1 < named - 1)
        ):
            return False
        return all(shape(str(cell)) in known for cell, known in zip(row[1:], shapes[1:], strict=False))

    for index, row in enumerate(rows):
        if is_regular(row) or is_believed(row):
            rows[index] = row[:width] + ("",) * (width - len(row))
        else:
            problem = f"row {part.numbers[index]} has {len(row)} cells and the header has {named}"
            bad = BadCell(" | ".join(map(str, row)), f"{problem}, so its values may be in the wrong columns")
            rows[index] = (bad,) * width
