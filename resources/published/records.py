"""A source's published records, gathered from its tiles and put into the columns that consumers see."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from resources.ledger import Ledger, Publication
from resources.store import Store
from resources.tables import Tables
from scrapegate.rows import VALUE_PARTS, field_names, schema, stack, with_fate
from scrapegate.source.model import Source
from scrapegate.summary import Fate

_UNIT_SUFFIXES = {"money": "unit", "quantity": "unit", "datetime": "zone"}


def published_rows(
    tables: Tables, day: date, publication: Publication, parts: Collection[str] | None = VALUE_PARTS
) -> pa.Table:
    """One tile's records as of one published day."""
    rows = with_fate(tables.read(day, publication.judgement.table, parts), Fate.RECORD)
    if publication.accumulates and publication.carried:
        return stack([rows, tables.read(day, publication.carried, parts)])
    return rows


def publications_of(
    source: Source, ledgers: Mapping[str, Ledger], day: date | None = None
) -> dict[str, tuple[date, Publication]]:
    """Each tile's newest publication up to `day`. A tile that has left the source file has none now."""
    tiles: Iterable[str] = source.tiles if day is None else ledgers
    found = {tile: ledgers[tile].published_until(day or date.max) for tile in tiles if tile in ledgers}
    return {tile: each for tile, each in found.items() if each}


def source_rows(
    store: Store,
    source: Source,
    publications: Mapping[str, tuple[date, Publication]],
    parts: Collection[str] | None = VALUE_PARTS,
) -> pa.Table:
    """The records of all `publications`. Where tiles overlap, each key comes once, from its newest day."""
    tables = [
        published_rows(Tables(store, source.name, tile), day, publication, parts)
        for tile, (day, publication) in publications.items()
    ]
    rows = stack(tables or [schema(list(source.fields)).empty_table()])
    if not source.overlap:
        return rows
    order = pc.sort_indices(rows, [("_day", "descending"), ("_tile", "ascending")])
    keys = rows["_key"].take(order).combine_chunks()
    first = order.take(pc.index_in(pc.unique(keys), keys))
    return rows.take(first.sort())


@dataclass(frozen=True)
class Delivery:
    """Rows in the columns that consumers see. Values are still canonical text, and `types` says of what."""

    rows: pa.Table
    types: dict[str, str]


def deliver(source: Source, rows: pa.Table) -> Delivery:
    """The columns follow the rows and not today's source file, so that an edit cannot blank last good rows."""
    columns, types = {}, {}
    for name in field_names(rows.column_names):
        stored = set(pc.unique(rows[f"{name}.type"]).drop_null().to_pylist())
        if not stored and name in source.fields:
            stored = {source.field_info[name].type}
        # While some tiles have a field's old type and some its new one, only text holds both.
        types[name] = next(iter(stored)) if len(stored) == 1 else "text"
        columns[name] = rows[f"{name}.text"]
        for kind, suffix in _UNIT_SUFFIXES.items():
            if stored & {kind, f"list[{kind}]"}:
                columns[f"{name}_{suffix}"] = rows[f"{name}.unit"]
        columns[f"{name}_status"] = rows[f"{name}.status"].fill_null("missing")
    return Delivery(pa.table(columns | {name: rows[name] for name in ("_tile", "_day", "_url")}), types)
