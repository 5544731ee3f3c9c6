"""A downloaded file as a document whose items are rows. Its bytes show its format, whatever its Content-Type."""

import gzip
import io
import re
import zlib
from collections.abc import Iterator
from functools import cached_property
from typing import Any
from zipfile import BadZipFile, ZipFile

from msgspec.structs import replace

from scrapegate.errors import UnreadablePage
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.csv_text import HEAD_ROWS, CsvError, decode, find_separator, read_rows
from scrapegate.page.files.headers import WantedTable, find_header
from scrapegate.page.files.sheets import MAX_CELLS, MAX_ROWS, Sheet, tables_in, too_large
from scrapegate.page.files.table import Table, cell_text
from scrapegate.page.markup import Element
from scrapegate.page.markup.body import BodyFormat
from scrapegate.page.markup.tables import Header
from scrapegate.page.response import Page
from scrapegate.wording import quoted

MAX_FILE_BYTES = 2**30

_GZIP, _ZIP, _OLE = b"\x1f\x8b", b"PK\x03\x04", b"\xd0\xcf\x11\xe0"
_MARKUP_OR_JSON = re.compile(r"""\s*(?:<[!?a-zA-Z]|\{\s*["}]|\[\s*[\[\]{"]|\)\]\}')""")
_HTML = re.compile(r"<(?:!doctype|html|body|table|div|p|h1|br)\b", re.IGNORECASE)
_FILE_NAME = re.compile(r"\.(?:csv|tsv|xls[xmb]?|ods|gz|zip)$", re.IGNORECASE)
_FILE_TYPE = re.compile(r"csv|text/plain|separated-values|excel|spreadsheet|octet-stream", re.IGNORECASE)
_CSV_NAMES = (".csv", ".tsv", ".txt")


class TableDocument(Document):
    """The tables of a file that have the wanted header. It has no tree, so only `column` anchors read it."""

    def __init__(
        self,
        page: Page,
        tables: list[Table],
        locale: str | None = None,
        timezone: str = "UTC",
        problem: str = "",
    ) -> None:
        super().__init__(page, locale, timezone)
        self.tables, self.problem = tables, problem

    def _parse(self) -> tuple[BodyFormat, object]:
        return "table", None

    @cached_property
    def is_misencoded(self) -> bool:
        return True  # A replacement character in a cell stands for a broken byte, whoever replaced it.

    def rows(self) -> list[Scope]:
        return [Row(self, table, index) for table in self.tables for index in range(len(table.rows))]

    def footers(self) -> list[Table]:
        return [table.footers for table in self.tables if table.footers]


class Row(Scope):
    """A row of a file. In place of a selector it takes a header."""

    # There may be a million rows, so each has only what is its own.
    element, data, link, lacks = None, None, None, ()

    def __init__(self, document: TableDocument, table: Table, index: int) -> None:
        self._document, self.table, self.index = document, table, index

    @cached_property
    def _cache(self) -> dict[object, Any]:  # type: ignore[override]
        return {}

    @property
    def node(self) -> dict[str, object]:
        """The cells by header."""
        return dict(zip(self.table.names, self.table.rows[self.index], strict=True))

    def _texts(self, selector: str, links: bool) -> list[tuple[str, Element | None]]:
        cells, columns = self.table.rows[self.index], self.table.columns(Header((selector,), loose=True))
        return [(text, None) for column in columns if (text := cell_text(cells[column]))]


def open_table(
    page: Page, wanted: WantedTable, locale: str | None, timezone: str, encoding: str | None
) -> Document:
    """The page as a CSV file or a workbook, or as any other page if it is markup or JSON."""
    try:
        if page.body.startswith(_GZIP):
            page = replace(page, body=_gunzipped(page.body))
        if len(page.body) > MAX_FILE_BYTES:
            raise too_large("1 GiB unpacked")
        tables = _tables(page, wanted, encoding)
    except UnreadablePage as error:
        return TableDocument(page, [], problem=str(error))
    except CsvError as error:
        return TableDocument(page, [], problem=f"the file is not valid CSV: {error}")
    except (OSError, EOFError, zlib.error, BadZipFile, NotImplementedError, ValueError) as error:
        return TableDocument(page, [], problem=f"the file is damaged or cut off: {error}")
    if tables is None:
        return Document(page, locale, timezone, encoding)
    return TableDocument(page, tables, locale, timezone)


def may_be_a_file(body: bytes) -> bool:
    """False for markup, JSON and a blank page."""
    opening = decode(body[:4096]).lstrip("\ufeff")
    return bool(opening.strip()) and not _MARKUP_OR_JSON.match(opening)


def refuse_in_place_of_a_file(document: Document) -> None:
    """Raises `UnreadablePage` if a page that lacks the table has a file's name or Content-Type."""
    page = document.page
    if _FILE_NAME.search(page.url.partition("?")[0]) or _FILE_TYPE.search(page.content_type):
        says = next(
            iter(document.select("title") or document.select("h1")), document.text or str(document.json)
        )
        raise UnreadablePage(f"the site sent a page that says {quoted(says)} in place of the file")


def _gunzipped(body: bytes) -> bytes:
    return gzip.GzipFile(fileobj=io.BytesIO(body)).read(MAX_FILE_BYTES + 1)


def _tables(page: Page, wanted: WantedTable, encoding: str | None) -> list[Table] | None:
    """None for a page that is no file of tables."""
    names = " or ".join(map(repr, wanted.names))
    if page.body.startswith((_ZIP, _OLE)):
        if tables := _tables_in(_packed_sheets(page.body, wanted, encoding), wanted):
            return tables
        raise UnreadablePage(f"no visible sheet has the header {names} in its first {HEAD_ROWS} rows")
    if not may_be_a_file(page.body):
        return None
    text = decode(page.body, page.content_type, encoding)
    if tables := _tables_in(_csv_sheets(text, wanted), wanted):
        return tables
    if _HTML.search(text, 0, 65536):
        return None  # HTML after a line of text, such as a warning from PHP
    opening = text[:4096].strip().partition("\n")[0]
    raise UnreadablePage(f"the file begins {quoted(opening.strip())}, and lacks the header {names}")


def _tables_in(sheets: Iterator[Sheet], wanted: WantedTable) -> list[Table]:
    tables: list[Table] = []
    for sheet in sheets:
        tables += tables_in(sheet, wanted)
        if sum(len(table.rows) for table in tables) > MAX_ROWS:
            raise too_large(f"{MAX_ROWS:,} rows")
    return tables


def _csv_sheets(text: str, wanted: WantedTable, name: str = "") -> Iterator[Sheet]:
    text = text.lstrip("\ufeff").rstrip("\x1a\0")  # DOS ended a file so
    if separator := find_separator(
        text, lambda rows: found.fit if (found := find_header(rows, wanted)) else None
    ):
        # Blank rows and cells are dropped as they are read, so they have only these looser limits.
        if max(map(text.count, "\r\n")) > 10 * MAX_ROWS:
            raise too_large(f"{10 * MAX_ROWS:,} lines")
        if text.count(separator) > 2 * MAX_CELLS:
            raise too_large(f"{MAX_CELLS:,} cells")
        yield Sheet(read_rows(text, separator), name, is_csv=True, ends_mid_line=text[-1] not in "\r\n")


def _packed_sheets(body: bytes, wanted: WantedTable, encoding: str | None) -> Iterator[Sheet]:
    """The sheets of a workbook, or the CSV files in a zip file."""
    from scrapegate.page.files.workbooks import sheets_of

    package = ZipFile(io.BytesIO(body)) if body.startswith(_ZIP) else None
    members = package.infolist() if package else []
    if sum(each.file_size for each in members) > MAX_FILE_BYTES:
        raise too_large("1 GiB unpacked")
    if any(each.flag_bits & 1 for each in members):
        raise UnreadablePage("the zip file is protected by a password. Ask for one without")
    if not package or not {"[Content_Types].xml", "content.xml"}.isdisjoint(package.namelist()):
        yield from sheets_of(body, package, wanted.sheets)
        return
    for name in package.namelist():
        if name.lower().endswith(_CSV_NAMES) and (
            not wanted.sheets or wanted.sheets.matches(name.casefold())
        ):
            yield from _csv_sheets(decode(package.read(name), encoding=encoding), wanted, name)
