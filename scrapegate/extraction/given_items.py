"""Reads another scraper's file into items, a batch of rows at a time."""

from collections.abc import Iterator
from functools import cached_property
from itertools import islice

from msgspec.structs import replace

from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.anchors.data import JsonAnchor
from scrapegate.extraction.cells import JsonCells, with_units
from scrapegate.extraction.columns import read_column
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.given_fields import GivenFields
from scrapegate.extraction.given_file import GivenFile
from scrapegate.extraction.item_columns import as_footers, read_rows
from scrapegate.extraction.results import FieldColumn, FieldResult, Item, ItemColumns, Status
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import Row, TableDocument
from scrapegate.page.files.table import Table
from scrapegate.page.json_rows import JsonRow
from scrapegate.page.jsonpath import JsonNode
from scrapegate.page.markup.tables import Header
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec

_BATCH_ROWS = 10_000


class _ObjectTable(Table):
    """Some keys of JSON objects as columns, so that each distinct value is decided once."""

    def __init__(self, names: list[str], objects: list[JsonRow]) -> None:
        super().__init__([names], [tuple(map(each.cells.get, names)) for each in objects])
        self.objects = objects

    def row_name(self, index: int) -> str:
        return self.objects[index].place

    def column_name(self, column: int) -> str:
        return ""

    def value(self, index: int, column: int) -> tuple[object, bool | None]:
        cell = self.rows[index][column]
        return cell, None if isinstance(cell, str) else True


def given_items(source: Source, file: GivenFile) -> Iterator[ItemColumns | Item]:
    """Batches of rows, and then each footer. A row's link is its `_url` or `url`. A broken row is malformed."""
    fields = GivenFields(source, file)
    document = TableDocument(file.page, file.tables, source.locale, source.timezone)
    for table in file.tables:
        for start in range(0, len(table.rows), _BATCH_ROWS):
            yield _read(fields, document, table, range(len(table.rows))[start : start + _BATCH_ROWS])
    for table in document.footers():
        yield from as_footers(table, _read(fields, document, table, range(len(table.rows))))
    objects = file.objects()
    while batch := list(islice(objects, _BATCH_ROWS)):
        items = _read(fields, document, _ObjectTable(list(fields.used), batch), range(len(batch)))
        broken = [at for at, row in enumerate(batch) if row.problem]
        for name, spec in fields.specs.items() if broken else ():
            results = [
                FieldResult(Status.MALFORMED, type=spec.type_name, note=batch[at].complaint) for at in broken
            ]
            items.fields[name].put(broken, FieldColumn.of(results))
        yield items


def _read(fields: GivenFields, document: TableDocument, table: Table, rows: range) -> ItemColumns:
    url_columns = table.columns(Header(fields.url_columns, loose=True)) if fields.url_columns else []
    links = [_url(table.rows[row][url_columns[0]]) if url_columns else None for row in rows]
    specs = {name: spec for name, spec in fields.specs.items() if name not in fields.lacking}
    in_cells = {name: spec for name, spec in specs.items() if fields.reads_only_cells(name)}
    document.base_url = ""
    items = read_rows(document, table, rows, in_cells, links)
    columns = dict(items.fields)
    for name, why in fields.lacking.items():
        lacking = FieldResult(Status.MISSING, type=fields.specs[name].type_name, note=why)
        columns[name] = FieldColumn.repeat(lacking, len(rows))
    whole = _WholeRows(document, table, rows, links)
    for name, spec in specs.items():
        column = columns.get(name) or whole.read_column(spec)
        columns[name] = whole.with_links_resolved(spec, column) if spec.element_type.is_link else column
    return replace(items, fields=columns)


class _WholeRows:
    """Rows with all that they hold, for the fields that need more than their own cells."""

    def __init__(self, file: TableDocument, table: Table, rows: range, links: list[str | None]) -> None:
        self._file, self._table, self._rows, self._links = file, table, rows, links
        self._of_json = Document(replace(file.page, body=b"{}"), file.locale, file.timezone)

    @cached_property
    def _nodes(self) -> list[JsonNode]:
        return (
            [JsonNode(each.cells) for each in self._table.objects]
            if isinstance(self._table, _ObjectTable)
            else []
        )

    def read_column(self, spec: FieldSpec) -> FieldColumn:
        if self._nodes and all(
            isinstance(each, JsonAnchor | ColumnAnchor) for each in with_units(spec.anchors)
        ):
            self._of_json.base_url = ""
            return read_column(spec, JsonCells(self._of_json, self._nodes, self._links))
        return FieldColumn.of([self._read(spec, at) for at in range(len(self._rows))])

    def with_links_resolved(self, spec: FieldSpec, column: FieldColumn) -> FieldColumn:
        """A relative link counts from its row's URL, so each row is read again unless its link stands as written."""
        column.forms = [replace(form, element=None) for form in column.forms]
        again = [
            at
            for at, (text, raw, form) in enumerate(
                zip(column.texts, column.raws, column.form_of, strict=True)
            )
            if text != raw or not _url(text) or column.forms[form].note
        ]
        column.put(again, FieldColumn.of([self._read(spec, at) for at in again]))
        return column

    def _read(self, spec: FieldSpec, at: int) -> FieldResult:
        scope = (
            Scope(self._of_json, self._nodes[at])
            if self._nodes
            else Row(self._file, self._table, self._rows[at])
        )
        scope.link, scope.document.base_url = self._links[at], self._links[at] or ""
        return read_field(scope, spec)


def _url(cell: object) -> str | None:
    text = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    if isinstance(text, str) and text.lstrip()[:8].lower().startswith(("http://", "https://")):
        return text.strip().encode(errors="replace").decode()
    return None
