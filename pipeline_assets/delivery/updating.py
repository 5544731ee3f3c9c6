"""Brings the tables of a published file up to date, at a cost that follows the tiles that have changed."""

from collections.abc import Collection
from typing import Any

from scrapegate.pipeline_assets.delivery.contents import Contents, ledger_digests, settings_digest
from scrapegate.pipeline_assets.delivery.manifest_table import manifest_days, manifest_table
from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.pipeline_assets.health.manifest import days_spanned
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.published.batches import BatchedTable
from scrapegate.resources.published.columns import FieldUses, field_columns, field_uses
from scrapegate.resources.published.current import CurrentRecords
from scrapegate.resources.published.reader import StoreReader
from scrapegate.resources.store.day_entry import DayEntry
from scrapegate.resources.store.ledger import Ledger, ledger_at, ledger_key
from scrapegate.resources.store.objects import Store, digest
from scrapegate.source.definition import Source


def update_tables(
    reader: StoreReader, store: Store, source: Source, old: Contents, ledgers: dict[str, str]
) -> Contents:
    """Updates the tables of a file with the `old` contents. `ledgers` has the digests of the ledgers now."""

    def update(tables: SourceTables, keys: list[str], unread: Collection[str]) -> Contents | None:
        # A ledger that was saved since its digest was taken counts as changed next time, even if it is put back.
        saved = {key: "" for key, now in ledger_digests(store, keys).items() if now != ledgers[key]}
        return _update(reader, tables, old, unread, ledgers | saved)

    if old.settings == settings_digest(source) and old.ledgers.keys() <= ledgers.keys():
        keys = [key for key in ledgers if ledgers[key] != old.ledgers.get(key)]
        tiles = {each.tile: TileStore(store, each) for key in keys if (each := ledger_at(store, key))}
        # It takes all the ledgers to tell which of them a killed move of a tile has left behind.
        moves = {
            ledger_key(source.name, move[0]) for each in tiles.values() if (move := each.ledger.moved_from)
        }
        unread = old.outlines.keys() - tiles.keys()
        if moves.isdisjoint(ledgers) and (new := update(SourceTables(store, source, tiles), keys, unread)):
            return new
    new = update(SourceTables.open(store, source), list(ledgers), ())
    assert new
    return new


def _update(
    reader: StoreReader, tables: SourceTables, old: Contents, unread: Collection[str], ledgers: dict[str, str]
) -> Contents | None:
    """Returns None, with nothing written, if the rows of the `unread` tiles would have to change too."""
    source = tables.source
    outlines = {name: old.outlines[name] for name in unread}
    outlines |= {name: _outline(ledger) for name, ledger in tables.ledgers.items()}
    unlisted = sorted(outlines.keys() - source.tiles, key=lambda name: ledger_key(source.name, name))
    records = _records(reader, tables, old, unread)
    records = {name: records[name] for name in [*source.tiles, *unlisted] if name in records}
    columns = field_columns(source, [uses for batches in records.values() for uses in batches.values()])
    layout = digest([(name, each.field, each.type.name, each.sql_type) for name, each in columns.items()])
    days, old_days = days_spanned(outlines.values()), days_spanned(old.outlines.values())
    if unread and (layout != old.columns or days[: len(old_days)] != old_days):
        return None
    new = Contents(settings_digest(source), ledgers, outlines, records, layout, source.overlap, old.rows)
    _update_records(CurrentRecords(reader, columns, source.overlap), tables, old, new)

    manifest = []
    for name in [*source.tiles, *unlisted]:
        if name in tables.tiles or not unread:
            manifest += manifest_days(source, tables.tile(name), days)
        else:
            # It has not run on the days that are new.
            outline = TileStore(tables.store, outlines[name]) if name in outlines else tables.tile(name)
            manifest += manifest_days(source, outline, days[len(old_days) :])
    batched: dict[str, BatchedTable[Any]] = {
        "quarantine": tables.quarantine(),
        "suspects": tables.suspects(),
        "changes": tables.changes(),
        "manifest": manifest_table(manifest),
    }
    for name, table in batched.items():
        if old.settings:
            table.update(reader, name, tables.tiles if unread else None)
        else:
            table.create(reader, name)
    return new


def _update_records(current: CurrentRecords, tables: SourceTables, old: Contents, new: Contents) -> None:
    before, after = old.records, new.records
    if new.columns != old.columns:
        current.create()
        before, new.rows = {}, 0
    stale = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    if stale or list(before) != list(after):
        added = [each for each in tables.records().tables if each.tables.tile in stale]
        new.rows = current.replace(stale & before.keys(), added, order=list(after))


def _records(
    reader: StoreReader, tables: SourceTables, old: Contents, unread: Collection[str]
) -> dict[str, dict[str, FieldUses]]:
    """Reads only the stored tables that the file lacks."""
    stored = tables.records().tables
    known = {batch: uses for batches in old.records.values() for batch, uses in batches.items()}
    known |= field_uses(reader, [each for each in stored if each.batch not in known], with_digits=True)
    records = {name: old.records[name] for name in unread if name in old.records}
    for each in stored:
        records.setdefault(each.tables.tile, {})[each.batch] = known[each.batch]
    return records


def _outline(ledger: Ledger) -> Ledger:
    ends = (min(ledger.days), max(ledger.days)) if ledger.days else ()
    return Ledger(ledger.source, ledger.tile, dict.fromkeys(ends, DayEntry()), ledger.pruned_until)
