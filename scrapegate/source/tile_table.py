"""Tiles from a CSV file: a header of value names, and a row for each tile."""

import csv
import io
import re
from collections import Counter
from pathlib import Path

from w3lib.encoding import read_bom

from scrapegate.source.placeholders import Scalar

MAX_BYTES = 10_000_000
_NAME_COLUMNS = ("name", "tile")
# Only what reads back exactly as written is a number, so that postcode 01234 stays text.
_NUMBER = re.compile(r"0|-?[1-9]\d{0,14}|-?(0|[1-9]\d{0,6})\.\d{0,7}[1-9]")

Row = tuple[int, list[str]]


def read_tile_table(path: Path, name_column: str | None) -> list[tuple[str, dict[str, Scalar]]]:
    """Each tile's name and values. `Min Price` in the header gives the value `min_price`."""
    rows = _read_rows(path)
    wanted = (_value_name(name_column),) if name_column else _NAME_COLUMNS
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
                "Put quotes round a value that holds the separator."
            )
        texts = {name: cell for name, cell in zip(header, cells, strict=False) if name and cell}
        if naming not in texts:
            raise ValueError(f"{path.name} line {line} has no `{naming}`. Fill it in, or delete the line.")
        tiles.append((texts[naming], {name: _scalar(text) for name, text in texts.items()}))
    return tiles


def _read_rows(path: Path) -> list[Row]:
    """The rows that hold anything, by the separator that gives the most rows the same several cells."""
    try:
        if path.stat().st_size > MAX_BYTES:
            raise ValueError(f"{path.name} is larger than {MAX_BYTES:,} bytes. Use fewer tiles or columns.")
        data = path.read_bytes()
        text = data.decode(read_bom(data)[0] or "utf-8").lstrip("\ufeff")
        return max((_split(text, separator) for separator in ",;\t|"), key=_evenness)
    except OSError as error:
        raise ValueError(f"cannot read {path}: {error.strerror}. Give a path from the source file.") from None
    except (UnicodeDecodeError, csv.Error) as error:
        raise ValueError(f"{path.name} is not CSV in UTF-8 ({error}). Save it as `CSV UTF-8`.") from None


def _split(text: str, separator: str) -> list[Row]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    rows = ((reader.line_num, [cell.strip() for cell in cells]) for cells in reader)
    return [(line, cells) for line, cells in rows if any(cells)]


def _evenness(rows: list[Row]) -> int:
    return max(Counter(len(cells) for _, cells in rows if len(cells) > 1).values(), default=0)


def _value_name(heading: str) -> str:
    return re.sub(r"\W+", "_", heading.lower()).strip("_")


def _scalar(text: str) -> Scalar:
    if not _NUMBER.fullmatch(text):
        return text
    return float(text) if "." in text else int(text)
