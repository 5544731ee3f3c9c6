"""Reads the items of a file or of a response in JSON into a column for each field."""

from collections.abc import Iterable, Mapping, Sequence
from typing import cast

from msgspec.structs import replace

from scrapegate.extraction.cells import FileCells, JsonCells
from scrapegate.extraction.columns import read_column
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.item_scopes import find_places
from scrapegate.extraction.results import FieldColumn, Item, ItemColumns, Reading
from scrapegate.page.document import Document
from scrapegate.page.files.document import TableDocument
from scrapegate.page.files.table import Table, filled
from scrapegate.page.jsonpath import JsonNode
from scrapegate.source.fields import FieldSpec
from scrapegate.source.items import Items

Specs = Mapping[str, FieldSpec]


def read_json(document: Document, items: Items, specs: Specs) -> Reading:
    """Raises `UnreadablePage` if the items cannot be found."""
    cells = JsonCells(document, cast(list[JsonNode], find_places(document, items)))
    fields = {
        name: FieldColumn.repeat(read_field(document, spec), len(cells))
        if spec.is_of_page
        else read_column(spec, cells)
        for name, spec in (specs.items() if cells else ())
    }
    return Reading(ItemColumns(len(cells), fields), timed=document.timed)


def read_file(document: TableDocument, specs: Specs, links: Sequence[str | None] = ()) -> Reading:
    """`links` has each row's, if the rows lead to detail pages."""
    parts, start = [], 0
    for table in document.tables:
        rows = range(len(table.rows))
        parts.append(read_rows(document, table, rows, specs, links[start : start + len(rows)]))
        start += len(rows)
    footers: list[Item] = []
    for table in document.footers():
        footers += as_footers(table, read_rows(document, table, range(len(table.rows)), specs))
    return Reading(ItemColumns.stack(parts), problem=document.problem, timed=document.timed, footers=footers)


def read_rows(
    document: TableDocument, table: Table, rows: range, specs: Specs, links: Sequence[str | None] = ()
) -> ItemColumns:
    cells = FileCells(document, table, rows, links)
    fields = {name: read_column(spec, cells) for name, spec in specs.items()}
    return ItemColumns(len(rows), fields, list(links), list(map(table.row_name, rows)))


def as_footers(table: Table, items: Iterable[Item]) -> list[Item]:
    """The items that were read from a table of totals and notes, marked as such."""
    return [
        replace(item, footer=" | ".join(filled(row))) for row, item in zip(table.rows, items, strict=True)
    ]
