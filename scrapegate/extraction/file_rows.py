"""Reads the fields of a file's rows."""

from collections.abc import Sequence
from itertools import groupby
from operator import attrgetter
from typing import cast

from msgspec.structs import replace

from scrapegate.extraction.cells import FileCells, column_anchors
from scrapegate.extraction.columns import read_column
from scrapegate.extraction.results import Item
from scrapegate.page.document import Document
from scrapegate.page.files.document import Row, TableDocument, open_table
from scrapegate.page.files.headers import WantedTable
from scrapegate.page.files.table import filled
from scrapegate.page.markup.tables import Header
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.source.items import Items, TableRows


def parse_for(source: Source, page: Page, items: Items | None) -> Document:
    """The page, parsed so that these items can be found. Only where they are rows can it be a file."""
    if not isinstance(items, TableRows):
        return source.parse(page)
    wanted = WantedTable(
        Header(items.table) if items.table else None,
        tuple(dict.fromkeys(each.header for spec in source.fields.values() for each in column_anchors(spec))),
        Header(items.sheet) if items.sheet else None,
    )
    return open_table(page, wanted, source.locale, source.timezone, source.encoding)


def parse_either(source: Source, page: Page) -> Document:
    """Like `parse_for`, for a page that may be a listing or a detail page."""
    listed = source.listing.items if source.listing else None
    if not isinstance(source.detail_items, TableRows):
        return parse_for(source, page, listed)
    document = parse_for(source, page, source.detail_items)
    return parse_for(source, page, listed) if document.problem and isinstance(listed, TableRows) else document


def read_rows(rows: Sequence[Row], specs: list[tuple[str, FieldSpec]]) -> list[Item]:
    names = [name for name, _ in specs]
    items = []
    for table, group in groupby(rows, attrgetter("table")):
        own = list(group)
        document = cast(TableDocument, own[0].document)
        cells = FileCells(document, table, [row.index for row in own], [row.link for row in own])
        columns = [read_column(spec, cells).results() for _, spec in specs]
        items += [
            Item(dict(zip(names, results, strict=True)), row.link, table.row_name(row.index))
            for row, *results in zip(own, *columns, strict=True)
        ]
    return items


def as_footers(rows: Sequence[Row], items: list[Item]) -> list[Item]:
    """The items that were read from these rows, marked as totals or notes."""
    return [
        replace(item, footer=" | ".join(filled(row.table.rows[row.index])))
        for row, item in zip(rows, items, strict=True)
    ]
