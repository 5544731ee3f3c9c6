"""A tile is known by its first request, so a new name does not give it a clean record."""

from contextlib import ExitStack, suppress
from datetime import date
from typing import Any

import pyarrow as pa
from msgspec.structs import replace

from pipeline_assets.decisions import copy_acceptances, delete_acceptances
from pipeline_assets.stages.fetch import plan_of
from resources import clock
from resources.archive import Archive
from resources.ledger import (
    Ledger,
    delete_ledger,
    ledger_at,
    ledger_key,
    ledger_keys,
    load_ledger,
    save_ledger,
)
from resources.locks import tile_lock
from resources.project import Project
from resources.store import DamagedObject, Store
from resources.tables import Tables
from resources.walking import first_requests, plan_for
from scrapegate.page import Request
from scrapegate.source.model import Source

# Any day will do for a URL with `{day}` in it, so long as both tiles are given the same.
_ANY_DAY = date(2000, 1, 1)


def follow_renames(project: Project, source: Source) -> None:
    """Gives each tile that has never run the stored days of the one that had its first request.

    They are moved if that tile has left the source file, and otherwise copied.
    """
    store, archive = project.store, Archive(project.store, source.name)
    stored = set(ledger_keys(store, source.name))
    keys = {ledger_key(source.name, tile): tile for tile in source.tiles} if stored else {}
    if not (new := [tile for key, tile in keys.items() if key not in stored]):
        return
    known = {_first_request(source, tile): tile for key, tile in keys.items() if key in stored}
    known |= _departed(store, archive, source, stored - keys.keys())
    for tile in new:
        request = _first_request(source, tile)
        if (old := known.get(request)) is not None:
            with ExitStack() as locks, suppress(DamagedObject):
                for name in sorted((old, tile)):
                    locks.enter_context(tile_lock(project, source.name, name))
                _carry_over(store, archive, source, old, tile)
                known[request] = old if old in source.tiles else tile


def _first_request(source: Source, tile: str) -> Request:
    return first_requests(plan_for(source, tile, _ANY_DAY), source.path.parent, source.listing)[0]


def _departed(store: Store, archive: Archive, source: Source, keys: set[str]) -> dict[Request, str]:
    """By the first request of their last attempt. Of several with the same one, the last to have run."""
    found = []
    for key in keys:
        # A listing that no longer loads, such as one with a deleted hook, is no present tile's.
        with suppress(DamagedObject, ValueError):
            if (ledger := ledger_at(store, key)) and (days := archive.days(ledger.tile)):
                plan = plan_of(archive.attempts(ledger.tile, days[-1])[-1].plan)
                plan = replace(plan, day=_ANY_DAY, watermarks={}, earlier_watermarks=())
                found.append((days[-1], ledger.tile, first_requests(plan, source.path.parent)[0]))
    return {request: tile for _, tile, request in sorted(found, key=lambda each: each[:2])}


def _carry_over(store: Store, archive: Archive, source: Source, old: str, new: str) -> None:
    """The new ledger is written when all that it names is there, and the old one is deleted after that."""
    ledger, moves = load_ledger(store, source.name, old), old not in source.tiles
    if not ledger.days or load_ledger(store, source.name, new).days:
        return
    # Tiles that have had one URL from the start each have a life of their own.
    if not moves and (archive.days(new) or min(ledger.days) >= clock.today(source.timezone)):
        return
    before, after = Tables(store, source.name, old), Tables(store, source.name, new)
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
                    after.save(day, id, _renamed_document(before.load(day, id, dict), new))
    save_ledger(store, replace(ledger, tile=new))
    if moves:
        _forget(store, archive, before, ledger)


def _renamed_rows(rows: pa.Table, tile: str) -> pa.Table:
    for name in {"_tile", "tile"}.intersection(rows.column_names):
        rows = rows.set_column(rows.column_names.index(name), name, pa.repeat(tile, len(rows)))
    return rows


def _renamed_document(document: dict[str, Any], tile: str) -> dict[str, Any]:
    """An extraction names its tile, and so does the place of a manifest's verdict."""
    if named := document if "tile" in document else document["verdict"].get("place"):
        named["tile"] = tile
    return document


def _forget(store: Store, archive: Archive, tables: Tables, ledger: Ledger) -> None:
    delete_ledger(store, ledger)
    delete_acceptances(store, ledger.source, ledger.tile)
    archive.forget_attempts(ledger.tile)
    for each in store.objects(tables.prefix):
        store.delete(each.key)
