"""The sheets of an Excel or OpenDocument workbook, read by calamine."""

import io
import posixpath
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import cast
from zipfile import ZipFile

from lxml import etree
from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    CellError,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from scrapegate.errors import UnreadablePage
from scrapegate.page.files.sheets import MAX_CELLS, Sheet, too_large
from scrapegate.page.files.table import BadCell
from scrapegate.page.markup.tables import Header, caption_key

_CELLS = f"{MAX_CELLS:,} cells between a sheet's first and its last"
_UNCALCULATED = BadCell("", "the cell has a formula, and its result was not saved in the file")
_FORMULA = re.compile(
    rb"""<c (?=[^>]*\br="([A-Z]{1,3})(\d+)")([^>]*)><f\b(?:[^>]*/>|[^>]*>[^<]*</f>)(?:<v>([^<]*))?"""
)
_BLOCK_BYTES = 2**22


def sheets_of(body: bytes, package: ZipFile | None, chosen: Header | None) -> Iterator[Sheet]:
    """The visible sheets, or those that are `chosen`. `package` is the body as a zip file, if it is one."""
    is_open_document = package is not None and "content.xml" in package.namelist()
    with _as_unreadable(body):
        workbook = CalamineWorkbook.from_filelike(io.BytesIO(body))
        names = [
            each.name
            for each in workbook.sheets_metadata
            if each.typ == SheetTypeEnum.WorkSheet
            and (
                chosen.matches(caption_key(each.name)) if chosen else each.visible == SheetVisibleEnum.Visible
            )
        ]
        if chosen and not names:
            raise UnreadablePage(
                f"the workbook has no sheet {chosen.names[0]!r}. It has: {', '.join(workbook.sheet_names[:20])}"
            )
        for name in names:
            sheet = workbook.get_sheet_by_name(name, load_merged_cells=not is_open_document)
            if sheet.start is None:
                continue
            if (sheet.start[0] + sheet.height) * sheet.width > MAX_CELLS:
                raise too_large(_CELLS)
            merged = [] if is_open_document else sheet.merged_cell_ranges
            rows = _rows(body, sheet, _uncalculated(package, name) if package else {})
            yield Sheet(_with_merges(rows, merged, sheet) if merged else rows, name, sheet.start[1])


@contextmanager
def _as_unreadable(body: bytes) -> Iterator[None]:
    """Turns calamine's errors into `UnreadablePage`. Some damage makes it panic, which is no `Exception`."""
    try:
        yield
    except BaseException as error:
        if not isinstance(error, CalamineError | OverflowError) and type(error).__name__ != "PanicException":
            raise
        if isinstance(error, PasswordError) or "EncryptedPackage".encode("utf-16-le") in body:
            raise UnreadablePage("the workbook is protected by a password. Ask for one without") from None
        if "Cell limit" in str(error):
            raise too_large(_CELLS) from None
        raise UnreadablePage(f"the workbook is damaged or cut off: {error}") from None


def _rows(body: bytes, sheet: CalamineSheet, uncalculated: dict[int, list[int]]) -> Iterator[list[object]]:
    """Every row from the sheet's first, beginning at the first column that is used."""
    assert sheet.start
    with _as_unreadable(body):
        for index, found in enumerate(sheet.iter_rows(preserve_errors=True)):
            row = cast(list[object], found)
            if CellError in map(type, row):
                row = [cell.value if isinstance(cell, CellError) else cell for cell in row]
            for column in uncalculated.get(index, ()):
                if 0 <= column - sheet.start[1] < len(row):
                    row[column - sheet.start[1]] = _UNCALCULATED
            yield row


def _with_merges(
    rows: Iterator[list[object]], ranges: list[tuple[tuple[int, int], tuple[int, int]]], sheet: CalamineSheet
) -> Iterator[list[object]]:
    """As in HTML, a merged cell stands at every place that it covers, and one across the table is a subheading."""
    assert sheet.start
    starting = defaultdict(list)
    for (top, left), (bottom, right) in ranges:
        if columns := range(max(left - sheet.start[1], 0), min(right - sheet.start[1] + 1, sheet.width)):
            starting[top].append((bottom, columns))
    spans: list[tuple[int, range, object]] = []
    covered = 0
    for index, row in enumerate(rows):
        spans = [span for span in spans if span[0] >= index]
        spans += [(bottom, columns, row[columns[0]]) for bottom, columns in starting.get(index, ())]
        for _, columns, cell in spans:
            is_heading = 2 * len(columns) > len(row) > 1 and row.count("") >= len(row) - 1 and not columns[0]
            row[columns.start : columns.stop] = ["" if is_heading and len(columns) > 1 else cell] * len(
                columns
            )
            covered += len(columns)
        if covered > MAX_CELLS:
            raise too_large(_CELLS)
        yield row


def _uncalculated(package: ZipFile, sheet: str) -> dict[int, list[int]]:
    """By row, the columns of an xlsx sheet's formulas that have no result. calamine gives them as empty, or as 0.

    A program that writes formulas cannot calculate them. It leaves each result out, or writes 0 for all.
    """
    if "xl/workbook.xml" not in package.namelist():
        return {}
    parser = etree.XMLParser(resolve_entities=False, recover=True)
    book, links = (
        etree.fromstring(package.read(f"xl/{part}"), parser)
        for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    ids = book.xpath("//*[local-name()='sheet'][@name=$name]/@*[local-name()='id']", name=sheet)
    targets = links.xpath("*[@Id=$id]/@Target", id="".join(ids))
    path = posixpath.normpath(posixpath.join("/xl", "".join(targets))).lstrip("/")
    if path not in package.namelist():
        return {}
    lacking, zeros = [], []
    all_are_zero = bool(book.xpath("//@fullCalcOnLoad[.='1' or .='true']"))
    with package.open(path) as xml:
        rest = b""
        while block := xml.read(_BLOCK_BYTES):
            whole, _, rest = (rest[-_BLOCK_BYTES:] + block).rpartition(b"</row>")
            for letters, number, attributes, result in _FORMULA.findall(whole) if b"<f" in whole else ():
                if not result and b't="str"' not in attributes:
                    lacking.append((letters, number))
                elif all_are_zero := all_are_zero and result == b"0":
                    zeros.append((letters, number))
    found = defaultdict(list)
    for letters, number in lacking + (zeros if all_are_zero else []):
        column = sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters)))
        found[int(number) - 1].append(column - 1)
    return found
