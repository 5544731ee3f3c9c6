"""A renamed tile keeps its history and its hold. Tiles are matched by their first request."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.crawl.plan import first_requests, plan_for
from scrapegate.crawl.stored_plan import plan_of
from scrapegate.errors import ScrapegateError
from scrapegate.page.response import Request
from scrapegate.pipeline_assets.stored.decisions import copy_acceptances, delete_acceptances
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive
from scrapegate.resources.locks.project_locks import tile_lock, tile_locks
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import (
    Ledger,
    delete_ledger,
    ledger_at,
    ledger_key,
    ledger_keys,
    readable_ledgers,
    save_ledger,
)
from scrapegate.resources.store.objects import DamagedObject, Store, digest
from scrapegate.source.definition import Source
from scrapegate.wording import command

# Any day will do for a URL with `{day}` in it, so long as both tiles are given the same.
_ANY_DAY = date(2000, 1, 1)


class SourceRenamed(ScrapegateError):
    """A source waits for a person to say whether it takes over another's data."""

    exit_status = 3


def follow_renames(project: Project, source: Source) -> None:
    """Gives each tile that has never run the stored days of the one that had its first request.

    They are moved if that tile has left the source file, and otherwise copied. Raises an error if the source as a
    whole has been renamed, and its data has not followed yet.
    """
    store, archive = project.store, Archive(project.store, source.name)
    refuse_unfinished_rename(store, source.name)
    stored = set(ledger_keys(store, source.name))
    if not stored:
        _refuse_fresh_start(project, source)
    listed = {ledger_key(source.name, tile): tile for tile in source.tiles}
    if not stored or stored == listed.keys() or not source.listing:
        return
    ledgers, lost = readable_ledgers(store, source.name)
    for key in stored.difference(lost, (ledger_key(source.name, tile) for tile in ledgers)):
        # A move was killed before it had deleted the old name.
        if (leftover := ledger_at(store, key)) and leftover.tile not in ledgers:
            with tile_lock(project, source.name, leftover.tile):
                _delete_tile(TileStore(store, leftover), archive)
    new = [tile for key, tile in listed.items() if tile not in ledgers and key not in lost]
    # Tiles that start on the same day with one URL are separate tiles.
    today = clock.today(source.timezone)
    earlier = [
        each
        for name, each in ledgers.items()
        if name not in source.tiles or min(each.days, default=today) < today
    ]
    known = _first_requests(archive, source, earlier) if new else {}
    for tile in new if known else ():
        request = _first_request(source, tile)
        if (old := known.get(request)) is not None:
            with tile_locks(project, source.name, {old, tile}), suppress(DamagedObject):
                _carry_over(store, archive, source, old, tile)
                known[request] = old if old in source.tiles else tile


def _refuse_fresh_start(project: Project, source: Source) -> None:
    """A renamed source file would otherwise begin with no baseline and no hold."""
    store = project.store
    for old in project.gone_sources():
        ledgers, archive = readable_ledgers(store, old)[0].values(), Archive(store, old)
        if source.listing:
            known = _first_requests(archive, source, ledgers)
            is_same = any(_first_request(source, tile) in known for tile in source.tiles)
        else:
            is_same = any(_last_definition(TileStore(store, each)) == source.definition for each in ledgers)
        if is_same:
            raise SourceRenamed(
                f"{source.name} has not run, since it {'crawls' if source.listing else 'reads'} what {old} did, "
                f"whose file is gone. Carry the data over with {command('rename', old, source.name)}, "
                f"or start afresh after {command('retire', old, '--all')}."
            )


def _last_definition(tile: TileStore) -> str | None:
    """A source that is given its rows makes no request, so it is known by its key and fields."""
    with suppress(DamagedObject):
        for day, entry in sorted(tile.ledger.days.items(), reverse=True):
            if entry.rows_ref:
                return tile.extraction(day, entry.rows_ref).definition
    return None


def _first_request(source: Source, tile: str) -> Request:
    return first_requests(plan_for(source, tile, _ANY_DAY), source.path.parent, source.listing)[0]


def _first_requests(archive: Archive, source: Source, ledgers: Iterable[Ledger]) -> dict[Request, str]:
    """Tiles by the first request of their last attempt.

    Of several with the same one, a tile that has left the source file comes first, and then the last to have run.
    """
    found = []
    for ledger in ledgers:
        # A listing that no longer loads, such as one with a deleted hook, is no present tile's.
        with suppress(DamagedObject, ValueError):
            attempts = (
                each
                for day in sorted(ledger.days, reverse=True)
                for each in archive.attempts(ledger.tile, day)[-1:]
            )
            if last := next(attempts, None):
                plan = replace(plan_of(last.plan), day=_ANY_DAY, watermarks={}, earlier_watermarks=())
                rank = ledger.tile not in source.tiles, last.day, ledger.tile
                found.append((rank, first_requests(plan, source.path.parent)[0]))
    return {request: rank[-1] for rank, request in sorted(found, key=lambda each: each[0])}


def _carry_over(store: Store, archive: Archive, source: Source, old: str, new: str) -> None:
    """Copies a tile's stored data to a new name. The new ledger is written last, so a kill loses nothing."""
    old_tile, new_tile = TileStore.open(store, source.name, old), TileStore.open(store, source.name, new)
    ledger, moves = old_tile.ledger, old not in source.tiles
    if not ledger.days or new_tile.ledger.days:
        return
    if not moves and archive.days(new):
        return
    before, after = old_tile.tables, new_tile.tables
    archive.copy_attempts(old, new)
    copy_acceptances(store, source.name, old, new)
    for day, entry in ledger.days.items():
        for key in before.files_of(day, entry):
            id, _, kind = key.rpartition("/")[2].partition(".")
            # What is damaged is made again from the archive, as it would have been.
            with suppress(DamagedObject):
                if kind == "parquet":
                    after.write(day, id, _renamed_rows(before.read(day, id), new))
                else:
                    after.save(day, id, renamed_document(before.load(day, id, dict), tile=new))
    if store.exists(before.pruned_key):
        store.copy(before.pruned_key, after.pruned_key)
    save_ledger(store, replace(ledger, tile=new, moved_from=(old, digest(ledger)) if moves else None))
    if moves:
        _delete_tile(old_tile, archive)


def _renamed_rows(rows: pa.Table, tile: str) -> pa.Table:
    for name in {"_tile", "tile"}.intersection(rows.column_names):
        rows = rows.set_column(rows.column_names.index(name), name, pa.repeat(tile, len(rows)))
    return rows


def renamed_document(document: dict[str, Any], **names: str) -> dict[str, Any]:
    """An extraction names its `source` and `tile`, and so does the place of a manifest's verdict."""
    if named := document if "tile" in document else document.get("verdict", {}).get("place"):
        named.update(names)
    return document


def _delete_tile(tile: TileStore, archive: Archive) -> None:
    """The ledger goes last, so that a kill leaves it to show what is still to be deleted."""
    store, ledger = tile.store, tile.ledger
    delete_acceptances(store, ledger.source, ledger.tile)
    archive.forget_attempts(ledger.tile)
    store.delete_folder(tile.tables.prefix)
    delete_ledger(store, ledger)
