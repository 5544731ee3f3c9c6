"""Rows as tables of Dagster's metadata, in which scraped text stays text."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.summary import REJECTED, RowStatus
from scrapegate.table.rows import field_names, with_status, with_unit
from scrapegate.wording import quoted

_PREVIEW_ROWS = 5
_TABLE_ROWS = 30
_CELL_LENGTH = 300
_REJECTED_ROWS_READ = 1_000
_REJECTED_ROWS_A_CAUSE = 2
_PARTS = ("text", "unit", "status", "candidates")


def table(rows: Sequence[Mapping[str, Any]]) -> dg.TableMetadataValue | None:
    if not rows:
        return None
    cells = [
        {name: "-" if cell is None else str(cell)[:_CELL_LENGTH] for name, cell in row.items()}
        for row in rows
    ]
    schema = dg.TableSchema([dg.TableColumn(name) for name in cells[0]])
    return dg.MetadataValue.table([dg.TableRecord(dict(row)) for row in cells[:_TABLE_ROWS]], schema)


def records(rows: pa.Table, keys: Sequence[str] = ()) -> dg.TableMetadataValue | None:
    """The first few records, or those that have one of `keys`."""
    # Filtering copies the table, and its first rows nearly always have enough.
    start = rows.slice(0, _PREVIEW_ROWS)
    is_enough = not keys and start["_fate"].to_pylist() == [RowStatus.RECORD] * len(start)
    found = _columns(start) if is_enough else with_status(_columns(rows, "_key"), RowStatus.RECORD)
    if keys and len(chosen := found.filter(pc.is_in(found["_key"], pa.array(keys, pa.string())))):
        found = chosen
    return table([_values(row) for row in found.slice(0, _PREVIEW_ROWS).to_pylist()])


def rejected(rows: pa.Table) -> dg.TableMetadataValue | None:
    """A few rejected rows of each cause, with what was read from their pages."""
    found = with_status(_columns(rows, "_reason", "_detail", "_url"), *REJECTED)
    shown, seen = [], Counter[object]()
    for row in found.slice(0, _REJECTED_ROWS_READ).to_pylist():
        cause = row["_reason"], *(row[f"{name}.status"] for name in field_names(list(row)))
        seen[cause] += 1
        if seen[cause] <= _REJECTED_ROWS_A_CAUSE:
            shown.append({"(why)": row["_detail"] or row["_reason"], **_values(row), "(page)": row["_url"]})
    return table(shown)


def _columns(rows: pa.Table, *others: str) -> pa.Table:
    parts = (f"{name}.{part}" for name in field_names(rows.column_names) for part in _PARTS)
    return rows.select(["_fate", *others, *parts])


def _values(row: dict[str, Any]) -> dict[str, str | None]:
    def cell(name: str) -> str | None:
        text, unit, status, candidates = (row[f"{name}.{part}"] for part in _PARTS)
        if text is not None or status is None:
            return with_unit(text, unit)
        return f"({status}: {', '.join(map(quoted, candidates))})" if candidates else f"({status})"

    return {name: cell(name) for name in field_names(list(row))}
