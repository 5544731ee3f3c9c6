"""Lists that a source file keeps beside it: URLs as text, and tiles as CSV with a row for each."""

import re
from collections import Counter
from itertools import islice
from pathlib import Path

from w3lib.encoding import read_bom

from scrapegate.config.paths import url_problem
from scrapegate.page.files.csv_text import FAILED_FORMULA, CsvError, find_separator, read_rows
from scrapegate.source.placeholders import Scalar

MAX_BYTES = 50_000_000
MAX_URLS = 1_000_000
# Far more than a source may have tiles. It only keeps a wrong file from being read whole.
MAX_ROWS = 100_000
_NAME_COLUMNS = ("name", "tile")
# Only what reads back exactly as written is a number, so that postcode 01234 stays text.
_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,7}[1-9]")
_DECIMAL_COMMA = re.compile(r"-?\d+,\d+")

CsvRow = tuple[int, list[str]]


def read_list_file(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(
                f"{path.name} is larger than {MAX_BYTES:,} bytes. Share it among several sources."
            )
        data = path.read_bytes()
        return data.decode(read_bom(data)[0] or "utf-8").lstrip("\ufeff")
    except OSError as error:
        if problem := next(filter(None, (url_problem(f"{part}/") for part in path.parts)), ""):
            raise ValueError(problem) from None
        raise ValueError(f"cannot read {path}: {error.strerror}. Give a path from the source file.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise ValueError(f"{path.name} line {line} is not UTF-8. Save the file as UTF-8.") from None


def read_urls(path: Path) -> list[str]:
    """The URLs in a text file, one on each line. Blank lines and `#` comments are skipped."""
    lines = (line[0].rstrip() for line in re.finditer(r"\S[^\r\n]*", read_list_file(path)))
    urls = list(islice((line for line in lines if not line.startswith("#")), MAX_URLS + 1))
    if not urls:
        raise ValueError(f"{path.name} has no URL. Write one on each line.")
    if len(urls) > MAX_URLS:
        raise ValueError(f"{path.name} has more than {MAX_URLS:,} URLs. Share them among several sources.")
    return urls


def read_tile_table(path: Path, name_column: str | None) -> list[tuple[str, dict[str, Scalar]]]:
    """Each tile's name and values. `Min Price` in the header gives the value `min_price`."""
    wanted = (_value_name(name_column),) if name_column else _NAME_COLUMNS
    separator, rows = _read_rows(path, wanted)
    if len(rows) > MAX_ROWS:
        raise ValueError(
            f"{path.name} has more than {MAX_ROWS:,} rows. Use larger tiles, or several sources."
        )
    start = next((n for n, (_, cells) in enumerate(rows) if set(wanted) & set(map(_value_name, cells))), None)
    if start is None:
        raise ValueError(
            f"{path.name} has no header with a `{wanted[0]}` column. "
            f"Add one, or say which column names the tiles: `{{csv: {path.name}, name: COLUMN}}`."
        )
    header = [_value_name(cell) for cell in rows[start][1]]
    if twice := [name for name, count in Counter(header).items() if name and count > 1]:
        raise ValueError(f"{path.name} has two columns called `{twice[0]}`. Rename one.")
    naming = next(name for name in wanted if name in header)
    tiles = []
    for line, cells in rows[start + 1 :]:
        if [_value_name(cell) for cell in cells] == header:
            continue
        if any(cells[len(header) :]):
            raise ValueError(
                f"{path.name} line {line} has more cells than the header's {len(header)}. "
                "Put quotes around a value that holds the separator."
            )
        if separator != "," and (number := next(filter(_DECIMAL_COMMA.fullmatch, cells), None)):
            raise ValueError(
                f"{path.name} line {line} has {number}, which a site would not read as a number. "
                f"Write {number.replace(',', '.')}, or if it is text, save the file comma-separated."
            )
        texts = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
        if failed := next(
            (each for each in texts.values() if each == "#N/A" or FAILED_FORMULA.fullmatch(each)), None
        ):
            raise ValueError(
                f"{path.name} line {line} has {failed}, from a formula that failed. Correct that cell."
            )
        if naming not in texts:
            raise ValueError(f"{path.name} line {line} has no `{naming}`. Fill it in, or delete the line.")
        tiles.append((texts[naming], {name: _scalar(text) for name, text in texts.items()}))
    return tiles


def _read_rows(path: Path, wanted: tuple[str, ...]) -> tuple[str, list[CsvRow]]:
    """The file's separator, and its rows less the blank ones."""
    text = read_list_file(path)

    def fit(rows: list[list[str]]) -> tuple[int] | None:
        return max(
            ((len(cells),) for cells in rows if set(wanted) & set(map(_value_name, cells))), default=None
        )

    separator = find_separator(text, fit) or ","
    rows = enumerate(([cell.strip() for cell in cells] for cells in read_rows(text, separator)), 1)
    try:
        return separator, list(islice(((line, cells) for line, cells in rows if any(cells)), MAX_ROWS + 1))
    except CsvError as error:
        raise ValueError(f"{path.name} is not CSV: {error}. Check its quotes.") from None


def _value_name(heading: str) -> str:
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


def _scalar(text: str) -> Scalar:
    if not _NUMBER.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)
