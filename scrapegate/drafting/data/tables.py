"""Tables of records, in HTML and in CSV and Excel files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import takewhile, zip_longest
from typing import Any, NamedTuple

from scrapegate.anchors.columns import grid_of
from scrapegate.page.document import Document
from scrapegate.page.files.csv_text import shape
from scrapegate.page.files.document import TableDocument
from scrapegate.page.markup import Element
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.tables import HtmlTable, caption_key, is_header_row
from scrapegate.page.markup.visible import TextFilter
from scrapegate.repair.suggest.type_guesses import type_by_form
from scrapegate.values.text import clean

# Past this many values, a wider record is no likelier to be what the response is about.
FULL_WIDTH = 12

_MAX_HEADER_LENGTH = 120
# The first header of a table that describes one thing.
_OF_PROPERTIES = re.compile(
    r"(?:attribute|propert|spec|feature|parameter|characteristic|merkmal|eigenschaft).*"
)
# Marks that come and go with a table's order or its notes, beyond those that `column` ignores.
_PASSING_MARK = re.compile(r"^[▲▼▴▾△▽↑↓↕⇅⬆⬇] ?| ?[▴▾△▽⇅⬆⬇]$|(?<=[a-z]{3})[+-]$|(?<=\w)\[[a-z]\]$")


class FoundList(NamedTuple):
    # What `listing.items` says, and the comment beside it.
    items: object
    comment: str
    records: Sequence[Any]
    # How likely it is to be what the response is about. It grows with the number of values.
    weight: float


class TableHeader(NamedTuple):
    # The index of the last header row, or -1 if the table has none.
    last_row: int
    # For each column, what to name its field after, and the anchor that reads it.
    labels: list[str]
    anchors: list[dict[str, Any]]


def find_tables(page: Document) -> Iterator[FoundList]:
    """The page's tables, with those that have the same headers as one."""
    rows: dict[tuple[str, ...], list[Sequence[object]]] = defaultdict(list)
    sheets: dict[tuple[str, ...], list[str]] = defaultdict(list)
    if isinstance(page, TableDocument):
        for table in page.tables:
            rows[headers := tuple(map(as_header, table.names))] += table.rows
            sheets[headers].append(table.sheet)
    for header, texts in _html_tables(page):
        rows[tuple(each.get("column", "") for each in header.anchors)] += texts
    uses = Counter(key for headers in rows for key in set(map(caption_key, headers)))
    for headers, records in rows.items():
        weight = len(records) * min(len(headers), FULL_WIDTH)
        if any(headers):
            # A header with a figure, such as a date, may be another tomorrow, and a wildcard may find other tables.
            name = min(
                filter(None, headers),
                key=lambda each: (uses[caption_key(each)], bool(re.search(r"[\d*]", each))),
            )
            is_shared = uses[caption_key(name)] > 1 and any(sheets[headers])
            items = {"table": name} | ({"sheet": sheets[headers]} if is_shared else {})
            yield FoundList(items, "one of its headers", records, weight)
        elif len(page.query(path := f"//tr[count(td)={len(headers)}][not(.//table)]")) == len(records):
            yield FoundList(path, "the table has no headers", records, weight)


def as_header(text: str) -> str:
    """A header as a `column` anchor names it, without footnote marks and sort arrows."""
    text = re.sub(r"(?<=.)\[(?:note )?\d+\]", "", clean(text))
    return text[: len(caption_key(text))] if len(text) == len(text.casefold()) else text


def header_of(grid: HtmlTable, page: Document) -> TableHeader:
    """A price list may have no header. In any other table it is the first row, whether or not that is marked."""
    body = _wide_rows(grid)
    start = grid.rows.index(body[0]) if body else len(grid.rows)
    marked = list(takewhile(is_header_row, grid.rows[start:]))
    is_plain = not marked and not any(row.xpath(".//a[@href]") for row in body)  # or its rows are cards
    if is_plain and (labels := _labels_of_a_price_list([cell_texts(grid, row, page) for row in body])):
        places = range(1, len(labels) + 1)
        return TableHeader(-1, labels, [{"xpath": f"td[{at}]", "brittle": "no header"} for at in places])
    rows = [cell_texts(grid, row, page) for row in marked or body[:1]]
    stacks = [
        list(dict.fromkeys(filter(None, map(as_header, each)))) for each in zip_longest(*rows, fillvalue="")
    ]
    lowest = ["".join(stack[-1:]) for stack in stacks]
    # Under a header that spans columns, `Total` or `2020` may need the one above it.
    labels = [
        own if lowest.count(own) == 1 and not own.isdigit() else " ".join(stack)
        for own, stack in zip(lowest, stacks, strict=True)
    ]
    anchors = [{"column": label} for label in labels]
    for at, label in enumerate(labels):
        bare = _PASSING_MARK.sub("", label)
        if sum(bare in other for other in labels) == 1:  # or the wildcard would find two columns
            labels[at], anchors[at] = bare, {"column": _PASSING_MARK.sub("*", label)}
    return TableHeader(start + len(rows) - 1, labels, anchors)


def cell_texts(grid: HtmlTable, row: Element, page: Document) -> list[str]:
    text_filter = TextFilter(page.styles, hidden=is_header_row(row))
    return ["" if cell is None else clean(text_filter.text(cell)) for cell in grid.grid[row]]


def _wide_rows(grid: HtmlTable) -> list[Element]:
    """Without the titles and subheadings, which have one cell."""
    return [row for row in grid.rows if len(set(grid.grid[row])) > 1]


def _labels_of_a_price_list(rows: list[list[str]]) -> list[str]:
    """Empty unless one column has prices from the first row on. The one with the most text has the names."""
    if len(rows) < 4 or not any(map(_is_price, rows[0])):
        return []
    columns = list(zip(*rows, strict=False))
    priced = [at for at, texts in enumerate(columns) if sum(map(_is_price, texts)) > 0.8 * len(rows)]
    sizes = {at: len("".join(set(texts))) for at, texts in enumerate(columns) if at not in priced}
    if len(priced) != 1 or not sizes:
        return []
    named = {priced[0]: "price", max(sizes, key=sizes.__getitem__): "name"}
    return [named.get(at, str(at + 1)) for at in range(len(columns))]


def _is_price(text: str) -> bool:
    return type_by_form("", text) == "money"


def _html_tables(page: Document) -> Iterator[tuple[TableHeader, list[list[str]]]]:
    for table in page.query("table"):
        is_hidden = page.styles and page.styles.inherited(table) is Visibility.HIDDEN
        if is_hidden or table.xpath("@role[.='presentation' or .='none']|ancestor::nav|ancestor::footer"):
            continue
        grid = grid_of(table, page)
        index, labels, _ = header = header_of(grid, page)
        named = set(filter(None, labels))
        if len(named) < 2 or max(map(len, named)) > _MAX_HEADER_LENGTH:
            continue
        rows = [
            cell_texts(grid, row, page) for row in (_wide_rows(grid) if index < 0 else grid.data_rows(index))
        ]
        is_headed = index < 0 or _looks_like_a_header(grid.rows[index], labels, rows)
        describes_one_thing = len(labels) == 2 and _OF_PROPERTIES.fullmatch(caption_key(labels[0]))
        if (
            len(rows) > 1
            and is_headed
            and not describes_one_thing
            and not _is_calendar_or_size_chart(labels, rows)
        ):
            yield header, rows


def _looks_like_a_header(row: Element, headers: list[str], rows: list[list[str]]) -> bool:
    """Whether a row is marked as one, is all bold, or has words above a column of figures."""
    if is_header_row(row):
        return True
    if row.xpath("..//table") or len(set(headers)) < len(headers):
        return False
    if len(row.xpath("*[self::th or .//b or .//strong]")) == len(headers):
        return True
    figures = (
        sum(shape(text) in ("digits", "number") for text in column) for column in zip(*rows, strict=False)
    )
    return all(shape(each) in ("words", "") for each in headers) and any(n > 0.8 * len(rows) for n in figures)


def _is_calendar_or_size_chart(headers: list[str], rows: list[list[str]]) -> bool:
    if {"S", "M", "L", "XL"} <= set(headers):
        return not any(_is_price(text) for text in rows[0])
    days = [int(day[0]) for row in rows for text in row[-7:] if (day := re.match(r"[0-9][0-9]?\b", text))]
    return len(rows[0]) in (7, 8) and len(rows) <= 6 and set(range(1, 29)) <= set(days)
