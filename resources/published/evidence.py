"""The published file's `evidence`, a view with a row for each field of each record. Two small tables hold it.

`cells` has a row for each record, with the few parts of each field that differ from record to record. The other
parts, such as the status, anchor and note, are a cell's *form*. `forms` has each form once for each stored table.
"""

from collections.abc import Sequence

from scrapegate.resources.published.columns import IS_RECORD
from scrapegate.resources.published.database import INTERNAL
from scrapegate.resources.published.queries import EVIDENCE
from scrapegate.resources.published.reader import BATCH, RowScan, StoreReader, raw_text
from scrapegate.sql.text import literal

CELLS, FORMS = f"{INTERNAL}.cells", f"{INTERNAL}.forms"

_ROW = ("tile", "day", "key", "fate", "url", "sha256", "fetched_at")
_FORM = ("status", "unit", "tier", "anchor", "element", "agreement", "candidates", "note")
# Naming the method spares DuckDB its search for a dictionary, which is half of the cost of writing distinct texts.
_TEXTS = "VARCHAR USING COMPRESSION fsst"
_CELL = {"form": "UBIGINT", "value": _TEXTS, "hash": _TEXTS, "raw": "VARCHAR", "other": "VARCHAR"}


def create_evidence(reader: StoreReader, fields: Sequence[str]) -> None:
    """Makes the view and its tables anew, with no rows."""
    row = ", ".join(f"{name} {EVIDENCE[name]}" for name in _ROW)
    cells = ", ".join(f"{part}{at} {kind}" for at in range(len(fields)) for part, kind in _CELL.items())
    form = ", ".join(f"{part} {EVIDENCE[part]}" for part in _FORM)
    by_field = " UNION ALL ".join(
        f"""SELECT {", ".join(_ROW)}, _batch, {literal(field)} AS field,
        {", ".join(f"{part}{at} AS {part}" for part in _CELL)} FROM {CELLS}"""
        for at, field in enumerate(fields)
    )
    raw = f"{raw_text('raw', 'value', 'tier')} AS raw"
    columns = ", ".join(raw if name == "raw" else name for name in EVIDENCE)
    reader.fetch(f"""
        CREATE OR REPLACE TABLE {CELLS} ({row}, _batch VARCHAR, {cells});
        CREATE OR REPLACE TABLE {FORMS} (tile VARCHAR, _batch VARCHAR, form UBIGINT, {form});
        CREATE OR REPLACE VIEW evidence AS
        SELECT {columns}, _batch FROM ({by_field}) JOIN {FORMS} USING (tile, _batch, form)
    """)


def add_evidence(reader: StoreReader, fields: Sequence[str], scan: RowScan) -> None:
    """A row that was carried from a day without some field has a null status for it, and so no form."""
    records = f"{scan.from_clause} WHERE {IS_RECORD}"
    cells = ", ".join(_cell(scan, field) for field in fields)
    forms = [_form(scan, field) for field in scan.fields]
    # The rows have few sets of forms, so those are found first.
    sets = f"SELECT DISTINCT _tile, {BATCH} AS _batch, {', '.join(map(', '.join, forms))} {records}"
    by_part = (
        f"unnest([{', '.join(columns)}]) AS {part}" for part, *columns in zip(_FORM, *forms, strict=True)
    )
    reader.fetch(f"""
        INSERT INTO {CELLS} SELECT {", ".join(f"_{name}" for name in _ROW)}, {BATCH}, {cells} {records};
        INSERT INTO {FORMS} SELECT DISTINCT _tile, _batch, {_form_id(_FORM)}, {", ".join(_FORM)}
        FROM (SELECT _tile, _batch, {", ".join(by_part)} FROM ({sets})) WHERE status IS NOT NULL
    """)


def _cell(scan: RowScan, field: str) -> str:
    parts = (scan.stored(field, part) for part in ("text", "hash", "raw", "other"))
    return ", ".join([_form_id(_form(scan, field)), *parts])


def _form(scan: RowScan, field: str) -> list[str]:
    return [scan.column(field, part) for part in _FORM]


def _form_id(form: Sequence[str]) -> str:
    # DuckDB gives an empty list the hash of a null.
    return f"hash({', '.join(form)}, {form[_FORM.index('candidates')]} IS NULL)"
