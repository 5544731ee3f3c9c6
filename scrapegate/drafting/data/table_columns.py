"""The columns of a table's rows, in HTML and in CSV and Excel files."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from scrapegate.anchors.columns import grid_of
from scrapegate.config.patterns import escaped
from scrapegate.drafting.data.columns import DataColumn
from scrapegate.drafting.data.tables import as_header, cell_texts, header_of
from scrapegate.drafting.keys import counts_rows
from scrapegate.drafting.lists.card_links import NO_PAGE
from scrapegate.page.document import Scope
from scrapegate.page.files.document import Row
from scrapegate.page.files.footers import Footers, is_called_total
from scrapegate.page.files.table import Cells
from scrapegate.page.markup import Element
from scrapegate.page.markup.tables import table_of
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.text import clean

_FOOTNOTE = r"\[\w[\w ]*\]"
_CONTROLS = './/button|.//a[starts-with(@href, "#")]'
_ID_ATTRIBUTE = re.compile(r"(?:data-(?:[a-z]+-)*)?(?:id|sku|key)")


def file_columns(rows: Sequence[Row]) -> list[DataColumn]:
    values: dict[str, list[Any]] = defaultdict(lambda: [None] * len(rows))
    for at, row in enumerate(rows):
        for place, name in enumerate(row.table.names):
            values[name][at] = row.table.value(row.index, place)[0]
    return [DataColumn(name, name, {"column": as_header(name)}, values[name]) for name in values if name]


def html_columns(rows: Sequence[Scope]) -> list[DataColumn]:
    """Each header's texts and links, and then the ids in the rows' attributes."""
    cells: dict[str, list[Element | None]] = defaultdict(lambda: [None] * len(rows))
    texts: dict[str, list[str | None]] = defaultdict(lambda: [None] * len(rows))
    anchors: dict[str, dict[str, Any]] = {}
    for at, row in enumerate(rows):
        if (table := table_of(row.node)) is not None:
            grid, page = grid_of(table, row), row.document
            header = page.once((header_of, table), lambda: header_of(grid, page))  # noqa: B023
            anchors |= dict(zip(header.labels, header.anchors, strict=True))
            shown = cell_texts(grid, row.node, page)
            for label, cell, text in zip(header.labels, grid.grid[row.node], shown, strict=False):
                if label or cells[label][at] is None or _link(cell, row):
                    cells[label][at], texts[label][at] = cell, text
    columns = []
    for label in cells:
        columns += [_texts(label, anchors[label], cells[label], texts[label], rows[0])] if label else []
        if any(links := list(map(_link, cells[label], rows))):
            anchor = anchors[label] if label else {"css": 'a:not([href^="#"])::attr(href)'}
            columns.append(DataColumn(f"{label} url", "url", anchor, links, is_link=True))
    linked = sorted((each for each in columns if each.is_link), key=lambda each: "css" in each.anchor)
    for at, column in enumerate(linked):  # a picture and a name may link to the same page
        column.is_wanted = all(column.values != other.values for other in linked[:at])
    if linked:
        max(linked, key=lambda each: len(set(each.values))).label = "url"
    return [*columns, *_ids(rows)]


def total_rows(columns: list[DataColumn]) -> set[int]:
    """The indexes of an HTML table's totals. The reader of files leaves those out by itself."""
    shown = [column.values for column in columns if not (column.is_link or column.is_spare_id)]
    rows: list[Cells] = [tuple(each or "" for each in row) for row in zip(*shown, strict=True)]
    # The label may span several columns.
    called = {
        at: (row[0], *("" if each == row[0] else each for each in row[1:]))
        for at, row in enumerate(rows)
        if is_called_total(row)
    }
    footers = called and Footers([row for row in rows if any(row)], len(shown))
    return {at for at, row in called.items() if footers and footers.is_below_items(row)}


def _texts(
    label: str, anchor: dict[str, Any], cells: list[Element | None], texts: list[str | None], row: Scope
) -> DataColumn:
    """Without footnote marks, and without the caption of a button that most of the cells end with."""
    filled, text_filter = [cell for cell in cells if cell is not None], TextFilter(row.document.styles)
    captions = Counter(clean(text_filter.text(each)) for cell in filled for each in cell.xpath(_CONTROLS))
    endings = [escaped(text) for text, count in captions.items() if text and 2 * count > len(filled)]
    if any(re.search(f".{_FOOTNOTE}$", text or "") for text in texts) and any(
        cell.find(".//sup") is not None for cell in filled
    ):
        endings.append(_FOOTNOTE)
    if not endings:
        return DataColumn(label, label, anchor, texts)
    pattern = f"^(.*?)(?: ?{'| ?'.join(endings)})*$"
    bare = [text and re.sub(pattern, r"\1", text) for text in texts]
    return DataColumn(label, label, anchor | {"match": pattern}, bare)


def _link(cell: Element | None, row: Scope) -> str | None:
    hrefs = set(() if cell is None else cell.xpath(".//a/@href[not(starts-with(., '#'))]"))
    url = row.absolute(hrefs.pop()) if len(hrefs) == 1 else ""
    return url if url.startswith("http") and not NO_PAGE.search(url) else None


def _ids(rows: Sequence[Scope]) -> Iterator[DataColumn]:
    """The first attribute that is named like an id, and has another value in each row without counting the rows."""
    top = rows[0].node
    for element in top.iter("*"):
        for name in filter(_ID_ATTRIBUTE.fullmatch, element.keys()):
            path = f"@{name}" if element is top else f".//{element.tag}/@{name}"
            found = [row.node.xpath(path) for row in rows]
            ids = [str(each[0]) for each in found if len(each) == 1]
            if len(set(ids)) == len(rows) and not counts_rows([re.sub(r"\D", "", each) for each in ids]):
                yield DataColumn("id", "id", {"xpath": path}, ids, is_wanted=False, is_spare_id=True)
                return
