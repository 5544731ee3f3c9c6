"""Reads the fields of a file's rows. Most columns have few distinct cells, and each is decided once."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter

from msgspec.structs import replace

from scrapegate.anchors import Anchor
from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.anchors.elements import UrlAnchor
from scrapegate.anchors.python import PythonAnchor
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.results import FieldResult, Item
from scrapegate.page.document import Document
from scrapegate.page.files.document import Row, open_table
from scrapegate.page.files.headers import WantedTable
from scrapegate.page.files.table import Table, filled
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
        tuple(dict.fromkeys(each.header for spec in source.fields.values() for each in _columns(spec))),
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
        columns = [_results(table, own, spec) for _, spec in specs]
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


def _results(table: Table, rows: list[Row], spec: FieldSpec) -> list[FieldResult]:
    """The field's result in each row. Rows with the same cells in the field's columns share one."""
    places = {
        anchor.name: table.column_name(found[0])
        for anchor in _columns(spec)
        if (found := table.columns(anchor.header))
    }
    columns = sorted({column for anchor in _columns(spec) for column in table.columns(anchor.header)})
    sees_more = any(isinstance(each, PythonAnchor | UrlAnchor) for each in _with_units(spec.anchors))
    known: dict[object, FieldResult] = {}
    results = []
    for row in rows:
        cells = table.rows[row.index]
        key = row.index if sees_more else cells[columns[0]] if len(columns) == 1 else None
        if not (sees_more or isinstance(key, str)):
            key = (
                repr([cells[column] for column in columns]),
            )  # 1, 1.0 and true are equal, but read differently
        if (result := known.get(key)) is None:
            result = read_field(row, spec)
            result = known[key] = replace(result, element=places.get(result.anchor or ""))
        results.append(result)
    return results


def _columns(spec: FieldSpec) -> list[ColumnAnchor]:
    return [each for each in _with_units(spec.anchors) if isinstance(each, ColumnAnchor)]


def _with_units(anchors: Iterable[Anchor]) -> Iterator[Anchor]:
    for anchor in anchors:
        yield anchor
        yield from _with_units((*(anchor.currency_from or ()), *(anchor.unit_from or ())))
