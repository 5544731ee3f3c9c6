"""Reads another scraper's file into items, a batch of rows at a time."""

from collections.abc import Iterator
from itertools import islice

from msgspec.structs import replace

from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import as_footers, read_rows
from scrapegate.extraction.given_fields import GivenFields
from scrapegate.extraction.given_file import GivenFile
from scrapegate.extraction.results import FieldResult, Item, Status
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import Row, TableDocument
from scrapegate.page.files.table import Table
from scrapegate.page.json_rows import JsonRow
from scrapegate.page.jsonpath import JsonNode
from scrapegate.page.markup.tables import Header
from scrapegate.source.definition import Source

_BATCH_ROWS = 10_000


class _ObjectTable(Table):
    """Some keys of JSON objects as columns, so that each distinct value is decided once."""

    def __init__(self, names: list[str], objects: list[JsonRow]) -> None:
        super().__init__([names], [tuple(map(each.cells.get, names)) for each in objects])
        self._objects = objects

    def row_name(self, index: int) -> str:
        return self._objects[index].place

    def column_name(self, column: int) -> str:
        return ""

    def value(self, index: int, column: int) -> tuple[object, bool | None]:
        cell = self.rows[index][column]
        return cell, None if isinstance(cell, str) else True


def given_items(source: Source, file: GivenFile) -> Iterator[Item]:
    """An item for each row, whose link is its `_url` or `url`. Every field of a broken row is malformed."""
    fields = GivenFields(source, file)
    of_json = Document(replace(file.page, body=b"{}"), source.locale, source.timezone)
    document = TableDocument(file.page, file.tables, source.locale, source.timezone)
    for table in file.tables:
        for start in range(0, len(table.rows), _BATCH_ROWS):
            rows = [
                Row(document, table, at) for at in range(start, min(start + _BATCH_ROWS, len(table.rows)))
            ]
            yield from _read(fields, rows, list(rows))
    for row in document.footers():
        yield from as_footers([row], _read(fields, [row], [row]))
    objects = file.objects()
    while batch := list(islice(objects, _BATCH_ROWS)):
        table = _ObjectTable(list(fields.used), batch)
        rows = [Row(document, table, at) for at in range(len(batch))]
        items = _read(fields, rows, [Scope(of_json, JsonNode(each.cells)) for each in batch])
        for each, item in zip(batch, items, strict=True):
            if each.problem:
                item.fields = {
                    name: FieldResult(Status.MALFORMED, type=spec.type_name, note=each.complaint)
                    for name, spec in fields.specs.items()
                }
            yield item


def _read(fields: GivenFields, rows: list[Row], whole_rows: list[Scope]) -> list[Item]:
    """`whole_rows` are the same rows with all that they hold, for the fields that need more than their own cells."""
    lacking = {
        name: FieldResult(Status.MISSING, type=fields.specs[name].type_name, note=why)
        for name, why in fields.lacking.items()
    }
    specs = [(name, spec) for name, spec in fields.specs.items() if name not in lacking]
    by_row = {name: spec for name, spec in specs if fields.needs_its_row(name)}
    items = read_rows(rows, [each for each in specs if each[0] not in by_row])
    url_columns = rows[0].table.columns(Header(fields.url_columns, loose=True)) if fields.url_columns else []
    for item, row, whole in zip(items, rows, whole_rows, strict=True):
        item.link = whole.link = _url(row.table.rows[row.index][url_columns[0]]) if url_columns else None
        whole.document.base_url = item.link or ""
        item.fields |= lacking
        for name, spec in by_row.items():
            item.fields[name] = read_field(whole, spec)
    return items


def _url(cell: object) -> str | None:
    text = cell[0] if isinstance(cell, list) and len(cell) == 1 else cell
    if isinstance(text, str) and text.lstrip()[:8].lower().startswith(("http://", "https://")):
        return text.strip().encode(errors="replace").decode()
    return None
