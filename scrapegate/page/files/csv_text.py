"""The one reader of CSV, for downloads and for the files that users keep beside a source."""

import csv
import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from itertools import islice

from w3lib.encoding import http_content_type_encoding, read_bom, resolve_encoding

SEPARATORS = ",;\t|"
# A header is looked for in this many rows.
HEAD_ROWS = 100
FAILED_FORMULA = re.compile(r"#(?:NAME\?|(?:DIV/0|NULL|NUM|REF|VALUE|SPILL|CALC)!)")

_HEAD_CHARACTERS = 1_000_000
_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?[,;\t]*[\r\n]', re.IGNORECASE)
# How a program keeps Excel from taking 00123 for a number.
_TEXT_FORMULA = re.compile(r'="([^"]*)"')
_NUMERIC = re.compile(r"[\W\d]*\d[\W\d]*")

# The default of 128 KiB is less than some product descriptions.
csv.field_size_limit(2**31 - 1)


class CsvError(ValueError):
    """The text cannot be split into rows with any certainty."""


def decode(body: bytes, content_type: str = "", encoding: str | None = None) -> str:
    """A download's text. Servers give every CSV file the same charset, so bytes that are UTF-8 outrank it."""
    marked, mark = read_bom(body)
    if codec := marked or (encoding and resolve_encoding(encoding)):
        return body[len(mark or b"") :].decode(codec, errors="replace")
    if 0 in body[:2]:
        return body.decode("utf-16-le" if body[0] else "utf-16-be", errors="replace")
    with suppress(UnicodeDecodeError):
        return body.decode()
    text = body.decode(errors="replace")
    if len(text) - len(text.encode("ascii", errors="ignore")) > 2 * text.count("\ufffd"):
        return text  # UTF-8 with a few broken bytes, which spoil only their own cells
    declared = http_content_type_encoding(content_type)
    return body.decode(declared if declared and declared != "utf-8" else "cp1252", errors="replace")


def find_separator(text: str, fit: Callable[[list[list[str]]], tuple[int, ...] | None]) -> str | None:
    """The separator under which the first rows `fit` best, as they do if they have the wanted header.

    None if they fit under none. `csv.Sniffer` will not do: it refuses a file with a title above the header,
    with rows of unequal length, or with one column.
    """
    stated = _SEPARATOR_LINE.match(text)
    fits = {each: fit(first_rows(text, each)) for each in (stated[1] if stated else "") + SEPARATORS}
    return max(
        (each for each in fits if fits[each] is not None), key=lambda each: fits[each] or (), default=None
    )


def first_rows(text: str, separator: str) -> list[list[str]]:
    lines = io.StringIO(text[:_HEAD_CHARACTERS], newline=None)
    return list(islice(csv.reader(lines, delimiter=separator, skipinitialspace=True), HEAD_ROWS))


def read_rows(text: str, separator: str) -> Iterator[list[str]]:
    """Each row's cells, blank rows included. Raises `CsvError` where a stray quote would swallow rows."""
    taken: list[str] = []

    def lines() -> Iterator[str]:
        # A StringIO would take four bytes for each character.
        for line in io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline=None):
            taken.append(line)
            yield line
        taken.append("")
        yield ""  # A quote that is still open takes this line too.

    has_formulas = '="' in text
    reader = csv.reader(lines(), delimiter=separator, skipinitialspace=True)
    for cells in reader:
        if len(taken) > 1 and not _is_one_row(taken, separator, len(cells)):
            raise CsvError(
                f"a quote in line {reader.line_num - len(taken) + 1:,} is not closed, "
                "and would swallow what follows, or the file is cut off"
            )
        if taken == [""]:
            return
        taken.clear()
        yield [_without_formula(cell) for cell in cells] if has_formulas else cells


def shape(cell: str) -> str:
    """Roughly what a cell holds. It shows whether the cells of a row have moved to other columns."""
    cell = cell.strip()
    return cell and ("digits" if cell.isdigit() else "number" if _NUMERIC.fullmatch(cell) else "words")


def _is_one_row(lines: list[str], separator: str, width: int) -> bool:
    """Whether these lines are a row with line breaks in its cells, and not rows between two stray quotes."""
    try:
        tidied = (re.sub(rf'" +(?=[{re.escape(separator)}\n])', '"', line) for line in lines)
        next(csv.reader(tidied, delimiter=separator, skipinitialspace=True, strict=True))
    except csv.Error:
        return False
    shapes = {tuple(map(shape, line.split(separator))) for line in lines}
    first = shapes.pop()
    return bool(shapes) or len(first) != width or set(first) <= {"words", ""}


def _without_formula(cell: str) -> str:
    return found[1] if cell[:1] == "=" and (found := _TEXT_FORMULA.fullmatch(cell)) else cell
