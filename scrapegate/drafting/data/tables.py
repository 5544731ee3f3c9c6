"""Tables of records, in HTML and in CSV and Excel files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from scrapegate.anchors.columns import grid_of
from scrapegate.page.document import Document
from scrapegate.page.files.csv_text import shape
from scrapegate.page.files.document import TableDocument
from scrapegate.page.markup import Element
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.tables import HtmlTable, caption_key, is_header_row
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.text import clean

_MAX_HEADER_LENGTH = 120
# The first header of a table that describes one thing.
_OF_PROPERTIES = re.compile(
    r"(?:attribute|propert|spec|feature|parameter|characteristic|merkmal|eigenschaft).*"
)


class FoundTable(NamedTuple):
    # What `listing.items` says.
    items: dict[str, Any]
    # Each row's cells.
    rows: list[Sequence[object]]


def find_tables(page: Document) -> list[FoundTable]:
    """The page's tables, with those that have the same headers as one."""
    rows: dict[tuple[str, ...], list[Sequence[object]]] = defaultdict(list)
    sheets: dict[tuple[str, ...], list[str]] = defaultdict(list)
    if isinstance(page, TableDocument):
        for table in page.tables:
            rows[headers := tuple(map(as_header, table.names))] += table.rows
            sheets[headers].append(table.sheet)
    else:
        for headers, texts in _html_tables(page):
            rows[headers] += texts
    uses = Counter(key for headers in rows for key in set(map(caption_key, headers)))
    found = []
    for headers in rows:
        # A header with a figure, such as a date, may be another tomorrow.
        header = min(
            filter(None, headers), key=lambda each: (uses[caption_key(each)], bool(re.search(r"\d", each)))
        )
        is_shared = uses[caption_key(header)] > 1 and any(sheets[headers])
        found.append(
            FoundTable({"table": header} | ({"sheet": sheets[headers]} if is_shared else {}), rows[headers])
        )
    return found


def as_header(text: str) -> str:
    """A header as a `column` anchor names it, without footnote marks and sort arrows."""
    text = re.sub(r"(?<=.)\[(?:note )?\d+\]", "", clean(text))
    return text[: len(caption_key(text))] if len(text) == len(text.casefold()) else text


def header_of(grid: HtmlTable, page: Document) -> tuple[int, list[str]]:
    """The index of the last header row, and each column's header. None of the rows may be marked as a header."""
    titles = next((at for at, row in enumerate(grid.rows) if len(set(grid.grid[row])) > 1), len(grid.rows))
    end = next(
        (at for at, row in enumerate(grid.rows) if at >= titles and not is_header_row(row)), len(grid.rows)
    )
    rows = [cell_texts(grid, row, page) for row in grid.rows[titles : max(end, titles + 1)]]
    stacks = [
        [as_header(row[at]) for row in rows if at < len(row)] for at in range(max(map(len, rows), default=0))
    ]
    lowest = [next(filter(None, reversed(stack)), "") for stack in stacks]
    headers = [
        own if lowest.count(own) == 1 else " ".join(dict.fromkeys(filter(None, stack)))
        for own, stack in zip(lowest, stacks, strict=True)
    ]
    return titles + len(rows) - 1, headers


def cell_texts(grid: HtmlTable, row: Element, page: Document) -> list[str]:
    text_filter = TextFilter(page.styles, hidden=is_header_row(row))
    return ["" if cell is None else clean(text_filter.text(cell)) for cell in grid.grid[row]]


def _html_tables(page: Document) -> Iterator[tuple[tuple[str, ...], list[list[str]]]]:
    for table in page.query("table"):
        is_hidden = page.styles and page.styles.inherited(table) is Visibility.HIDDEN
        if (
            is_hidden
            or table.get("role") in ("presentation", "none")
            or table.xpath("ancestor::nav|ancestor::footer")
        ):
            continue
        grid = grid_of(table, page)
        index, headers = header_of(grid, page)
        named = set(filter(None, headers))
        if len(named) < 2 or max(map(len, named)) > _MAX_HEADER_LENGTH:
            continue
        rows = [cell_texts(grid, row, page) for row in grid.data_rows(index)]
        is_headed = is_header_row(grid.rows[index]) or _looks_like_a_header(grid.rows[index], headers, rows)
        describes_one_thing = len(headers) == 2 and _OF_PROPERTIES.fullmatch(caption_key(headers[0]))
        if len(rows) > 1 and is_headed and not describes_one_thing and not _is_calendar(rows):
            yield tuple(headers), rows


def _looks_like_a_header(row: Element, headers: list[str], rows: list[list[str]]) -> bool:
    """Whether a row of `td` cells is all bold, or has words above a column of figures."""
    if row.xpath("..//table") or len(set(headers)) < len(headers):
        return False
    if len(row.xpath("*[self::th or .//b or .//strong]")) == len(headers):
        return True
    figures = (
        sum(shape(text) in ("digits", "number") for text in column) for column in zip(*rows, strict=False)
    )
    return all(shape(each) in ("words", "") for each in headers) and any(n > 0.8 * len(rows) for n in figures)


def _is_calendar(rows: list[list[str]]) -> bool:
    days = [int(day[0]) for row in rows for text in row[-7:] if (day := re.match(r"[0-9][0-9]?\b", text))]
    return len(rows[0]) in (7, 8) and len(rows) <= 6 and set(range(1, 29)) <= set(days)
