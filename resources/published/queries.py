"""The SQL of the published tables `evidence`, `quarantine`, `changes` and `suspects`.

Each function takes stored tables, and returns a query whose last column is `_batch`.
"""

from collections.abc import Collection, Sequence

from scrapegate.crawl.summary import REJECTED, RowStatus
from scrapegate.resources.published.database import Schema, literal_list, union_all
from scrapegate.resources.published.reader import BATCH, RowScan, StoredTable, StoreReader
from scrapegate.sql.text import literal


def _texts(*names: str) -> dict[str, str]:
    return dict.fromkeys(names, "VARCHAR")


_ROW = {"tile": "VARCHAR", "day": "DATE", **_texts("key", "fate")}
# What is stored of each field. The stored name of `value` is `text`.
_FIELD_PARTS = {
    **_texts("status", "value", "unit", "hash"),
    "tier": "TINYINT",
    **_texts("anchor", "element", "raw", "agreement", "other"),
    "candidates": "VARCHAR[]",
    "note": "VARCHAR",
}

EVIDENCE = {**_ROW, "field": "VARCHAR", **_FIELD_PARTS, **_texts("url", "sha256"), "fetched_at": "TIMESTAMP"}
QUARANTINE = {**_ROW, **_texts("reason", "detail", "url", "sha256", "template"), "fields": "JSON"}
CHANGES = {
    "tile": "VARCHAR",
    "day": "DATE",
    **_texts("key", "event", "cause", "field"),
    **_texts("old_value", "new_value", "old_unit", "new_unit", "old_status", "new_status", "url"),
    "run_at": "TIMESTAMP",
}
SUSPECTS = {
    "tile": "VARCHAR",
    "day": "DATE",
    **_texts("key", "field", "measure", "value", "unit", "trusted_value", "trusted_unit", "url"),
    "since": "DATE",
}


def evidence(
    reader: StoreReader, tables: Sequence[StoredTable], statuses: Collection[RowStatus] = (RowStatus.RECORD,)
) -> str:
    """A row for each field of each stored row that has one of the `statuses`.

    A row that was carried from a day without some field has a null status for it, and no evidence.
    """
    selects = [
        f"""
        SELECT _tile, _day, _key, _fate, {literal(field)},
            {", ".join(_part(scan, field, part) for part in _FIELD_PARTS)}, _url, _sha256, _fetched_at, {BATCH}
        {scan.from_clause}
        WHERE _fate IN {literal_list(statuses)} AND {scan.column(field, "status")} IS NOT NULL
        """
        for scan in reader.scan_rows(tables)
        for field in scan.fields
    ]
    return _batched(EVIDENCE, selects)


def quarantine(reader: StoreReader, tables: Sequence[StoredTable]) -> str:
    """Each rejected row, with what its fields read as JSON."""

    def field_entry(scan: RowScan, field: str) -> str:
        parts = (f"'{part}', {_part(scan, field, part)}" for part in ("status", "value", "raw", "note"))
        return f"{literal(field)}, json_object({', '.join(parts)})"

    selects = [
        f"""
        SELECT _tile, _day, _key, _fate, _reason, _detail, _url, _sha256, _template,
            json_object({", ".join(field_entry(scan, field) for field in scan.fields)}), {BATCH}
        {scan.from_clause}
        WHERE _fate IN {literal_list(REJECTED)}
        """
        for scan in reader.scan_rows(tables)
    ]
    return _batched(QUARANTINE, selects)


def changes(reader: StoreReader, tables: Sequence[StoredTable]) -> str:
    """Change events, which are stored as they are published. Older ones have no `run_at`."""
    if not tables:
        return _batched(CHANGES, [])
    return _batched(CHANGES, [f"SELECT *, {BATCH} FROM {reader.read_parquet(tables, CHANGES)}"])


def suspects(reader: StoreReader, tables: Sequence[StoredTable]) -> str:
    """Values that the checks do not trust, each beside the trusted one. `tables` are tables of trusted values.

    A key that has left the listing has no URL there, and is no longer published.
    """
    if not tables:
        return _batched(SUSPECTS, [])
    tiles = literal_list(each.tables.tile for each in tables)
    days = literal_list(str(each.day) for each in tables)
    select = f"""
        SELECT {tiles}[file_index::BIGINT + 1], {days}[file_index::BIGINT + 1]::DATE,
            _key, field, measure, value, unit, trusted, trusted_unit, url, since, {BATCH}
        FROM {reader.read_parquet(tables)}
        WHERE suspect AND url IS NOT NULL
    """
    return _batched(SUSPECTS, [select])


def _part(scan: RowScan, field: str, part: str) -> str:
    return scan.column(field, "text" if part == "value" else part)


def _batched(schema: Schema, selects: list[str]) -> str:
    return union_all({**schema, "_batch": "VARCHAR"}, selects)
