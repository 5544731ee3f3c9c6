"""A file of rows that another scraper made, whatever its format."""

import gzip
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from io import BytesIO

from msgspec.structs import replace

from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.errors import UnreadablePage
from scrapegate.page.files.document import MAX_FILE_BYTES, TableDocument, open_table
from scrapegate.page.files.headers import WantedTable
from scrapegate.page.files.table import Table, cell_text
from scrapegate.page.json_rows import JsonRow, json_array, json_lines, parquet_rows
from scrapegate.page.markup.body import as_utf8
from scrapegate.page.markup.tables import Header
from scrapegate.page.response import Page
from scrapegate.source.definition import Source

MAX_GIVEN_BYTES = 2 * MAX_FILE_BYTES  # JSON repeats the names in every row
_JSON_NAME = re.compile(r"\.(?:json|jsonl|jl|jsonlines|ndjson)(?:\.gz)?$", re.IGNORECASE)
_ARRAY = re.compile(rb"\s*\[\s*(?:[{\]]|\Z)")
_LINES = re.compile(rb"\s*(?:\{|\Z)")


@dataclass
class GivenFile:
    """A file that has been looked through once. It has either `tables`, if it is CSV or Excel, or `objects`."""

    page: Page
    tables: list[Table] = field(default_factory=list)
    # Reads the file again, so that its rows need never all be in memory.
    objects: Callable[[], Iterator[JsonRow]] = field(default=lambda: iter(()))
    count: int = 0
    # Those that any row has, in the order in which they first come.
    columns: dict[str, object] = field(default_factory=dict)
    # The values of the column `_tile`.
    tiles: set[str] = field(default_factory=set)
    is_cut_off: bool = False

    @property
    def is_export(self) -> bool:
        """Whether `scrapegate export` wrote it."""
        return self.columns.keys() >= {"_tile", "_day", "_url"}


def open_given(source: Source, page: Page) -> GivenFile:
    """Raises `UnreadablePage` for a file that is damaged as a whole, or of which no row can be read.

    The first bytes show the format, since standard input has no name. A name counts only where they show none.
    """
    body = _unpacked(page.body)
    about = replace(page, body=b"", url="")

    def text(part: bytes) -> bytes:
        return as_utf8(Page(part, content_type="application/json; charset=utf-8"), source.encoding)

    if body.startswith(b"PAR1"):
        return _of_objects(about, partial(parquet_rows, body))
    if _ARRAY.match(head := text(body[:4096])):
        return _of_objects(about, partial(json_array, text(body)))
    if _LINES.match(head) or _JSON_NAME.search(page.url):
        return _of_objects(about, partial(json_lines, text(body)))
    return _of_tables(about, _tables(source, replace(page, body=body)))


def _unpacked(body: bytes) -> bytes:
    if body.startswith(b"\x1f\x8b"):
        try:
            body = gzip.GzipFile(fileobj=BytesIO(body)).read(MAX_GIVEN_BYTES + 1)
        except (OSError, EOFError, zlib.error) as error:
            raise UnreadablePage(f"it is cut off, or is no valid gzip: {error}") from None
    if len(body) > MAX_GIVEN_BYTES:
        raise UnreadablePage(f"it is over the limit of {MAX_GIVEN_BYTES // 2**30} GiB. Divide it among tiles")
    return body


def _of_objects(page: Page, objects: Callable[[], Iterator[JsonRow]]) -> GivenFile:
    file, broken = GivenFile(page, objects=objects), None
    for row in objects():
        file.count += 1
        file.columns |= row.cells
        file.is_cut_off = row.is_cut_off
        if tile := row.cells.get("_tile"):
            file.tiles.add(str(tile))
        broken = broken or (row if row.problem else None)
    if broken and not file.columns and not (file.count == 1 and file.is_cut_off):
        raise UnreadablePage(f"none of its rows is a JSON object on a line of its own: {broken.complaint}")
    return file


def _tables(source: Source, page: Page) -> list[Table]:
    anchors = (anchor for spec in source.fields.values() for anchor in spec.anchors)
    named = [anchor.header for anchor in anchors if isinstance(anchor, ColumnAnchor)]
    headers = dict.fromkeys([*named, *(Header((name,), loose=True) for name in source.fields)])
    wanted = WantedTable(None, tuple(headers))
    document = open_table(page, wanted, source.locale, source.timezone, source.encoding)
    if not isinstance(document, TableDocument):
        raise UnreadablePage("it is none of JSON Lines, a JSON array of objects, CSV, Excel and Parquet")
    if document.problem:
        raise UnreadablePage(document.problem)
    return document.tables


def _of_tables(page: Page, tables: list[Table]) -> GivenFile:
    file = GivenFile(page, tables)
    for table in tables:
        file.count += len(table.rows)
        file.columns |= dict.fromkeys(filter(None, table.headers[0]))
        if "_tile" in table.headers[0]:
            column = table.headers[0].index("_tile")
            file.tiles.update(filter(None, (cell_text(row[column]) for row in table.rows)))
    return file
