"""The table of a tile's day: one row for each URL or item that the crawl found, whatever became of it.

Columns that start with `_` describe the row. Each field has one column for each part of its result,
named `<field>.<part>`. Values are canonical text, so that a stored day outlives a change of type.
"""

from collections.abc import Collection, Sequence
from itertools import pairwise
from typing import NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.summary import SOUND, RowStatus
from scrapegate.source.url_key import url_key
from scrapegate.table.columnar import MANY_ROWS, is_uniform

ROW_COLUMNS = {
    "_tile": pa.string(),
    "_day": pa.date32(),
    # The key's canonical text, or a JSON array of them for a key of several fields. Null if not found.
    "_key": pa.string(),
    "_fate": pa.string(),
    # For a row that is no record: a short name such as `required_field`, and a sentence.
    "_reason": pa.string(),
    "_detail": pa.string(),
    "_url": pa.string(),
    "_listing_url": pa.string(),
    "_sha256": pa.string(),
    "_fetched_at": pa.timestamp("us"),  # UTC
    "_template": pa.string(),
}

# The parts of a `FieldResult`.
FIELD_PARTS = {
    "status": pa.string(),
    "text": pa.string(),
    "unit": pa.string(),
    "hash": pa.string(),
    "tier": pa.int8(),
    "anchor": pa.string(),
    "element": pa.string(),
    "raw": pa.string(),
    "agreement": pa.string(),
    "other": pa.string(),
    "candidates": pa.list_(pa.string()),
    "note": pa.string(),
}

# The parts of a `FieldInfo`. They are in every row, since a row can be carried into later days.
FIELD_LABELS = {"type": pa.string(), "definition": pa.string()}

# What is needed of a field to deliver or compare it, without the evidence.
VALUE_PARTS = ("status", "text", "unit", "hash", *FIELD_LABELS)

# Each row that is cut out of a table adds a chunk to every column, which slows all later calls a little.
_MOST_CUTS = 8


class RowDecision(NamedTuple):
    """A row's status and, for a row that is no record, a short name and a sentence that say why."""

    status: RowStatus
    reason: str | None = None
    detail: str | None = None


def key_of(texts: Sequence[str | None]) -> str | None:
    """A row's `_key`, from the texts of its key fields."""
    return None if None in texts else texts[0] if len(texts) == 1 else msgspec.json.encode(texts).decode()


def pages_of(rows: pa.Table) -> pa.ChunkedArray:
    """Each row's URL as `url_key` gives it, which is the same from one visit to the next."""
    urls = pc.unique(rows["_url"])
    pages = pa.array([url and url_key(url) for url in urls.to_pylist()], pa.string())
    return pc.take(pages, pc.index_in(rows["_url"], urls))


def with_unit(text: str | None, unit: str | None) -> str | None:
    return f"{text} {unit}" if text and unit else text


def field_names(columns: list[str]) -> list[str]:
    return [column.removesuffix(".status") for column in columns if column.endswith(".status")]


def schema(fields: list[str]) -> pa.Schema:
    kinds = FIELD_PARTS | FIELD_LABELS
    parts = {f"{name}.{part}": kind for name in fields for part, kind in kinds.items()}
    return pa.schema(ROW_COLUMNS | parts)


def where(rows: pa.Table, wanted: pa.ChunkedArray) -> pa.Table:
    """Like `filter`, with no copy if nearly all are wanted, as they mostly are, nor of a column that has one value."""
    count = pc.sum(wanted, min_count=0).as_py()
    if count in (0, len(rows)):
        return rows if count else rows[:0]
    if len(rows) - count <= min(count, _MOST_CUTS):
        cuts = [-1, *pc.indices_nonzero(pc.invert(wanted.fill_null(False))).to_pylist(), len(rows)]
        return pa.concat_tables(rows[cut + 1 : end] for cut, end in pairwise(cuts) if cut + 1 < end)
    if count < MANY_ROWS:
        return rows.filter(wanted)
    columns = [column[:count] if is_uniform(column) else column.filter(wanted) for column in rows.columns]
    return pa.table(columns, rows.schema)


def part_columns(columns: list[str], parts: Collection[str]) -> list[str]:
    """The columns of the row, and these `parts` of each field."""
    return [name for name in columns if "." not in name or name.partition(".")[2] in parts]


def with_parts(rows: pa.Table, parts: Collection[str]) -> pa.Table:
    return rows.select(part_columns(rows.schema.names, parts))


def with_status(rows: pa.Table, *statuses: RowStatus) -> pa.Table:
    return where(rows, pc.is_in(rows["_fate"], pa.array([status.value for status in statuses], pa.string())))


def before_filter(rows: pa.Table) -> pa.Table:
    """The records and the filtered rows, which the checks judge together, so that no fault hides behind `where`.

    Each key comes once. Rows may share a key if `where` lets at most one of them through, and then that one counts.
    """
    sound = with_status(rows, *SOUND)
    is_record = pc.equal(sound["_fate"], RowStatus.RECORD.value)
    if pc.all(is_record, min_count=0).as_py():
        return sound
    keys = sound["_key"].combine_chunks()
    is_first = pc.equal(pc.index_in(keys, keys), pa.arange(0, len(keys)))
    has_record = pc.is_in(sound["_key"], sound["_key"].filter(is_record).combine_chunks())
    return where(sound, pc.if_else(has_record, is_record, is_first))


def stack(tables: list[pa.Table]) -> pa.Table:
    """The rows of all `tables`. A field that one of them lacks is null in its rows."""
    return pa.concat_tables(tables or [schema([]).empty_table()], promote_options="default")
