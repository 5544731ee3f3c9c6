"""Retiring tiles that have left the source file. That is the only way in which a tile leaves `records`."""

from collections.abc import Sequence
from datetime import date

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.delivery.published_file import delete_published_file, refresh
from scrapegate.pipeline_assets.stages.renames import follow_renames
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename
from scrapegate.pipeline_assets.stored.tile import TileStore, all_tiles
from scrapegate.resources import clock
from scrapegate.resources.locks.project_locks import tile_lock
from scrapegate.resources.project import Project
from scrapegate.resources.store.day_entry import Retirement
from scrapegate.resources.store.ledger import ledger_keys, save_ledger
from scrapegate.resources.store.objects import digest
from scrapegate.table.causes import Cause
from scrapegate.table.changes import compare
from scrapegate.table.rows import VALUE_PARTS, stack

_NAMES_SHOWN = 20


def retire_tiles(
    project: Project, name: str, given: Sequence[str], who: str, why: str
) -> dict[str, str | None]:
    """Retires the `given` tiles, or else all that have vanished. It can be repeated.

    Returns each with None, or with its new name if it has only been renamed. A source that has no file cannot be
    built, so its published file is deleted with its last tile.
    """
    store = project.store
    refuse_unfinished_rename(store, name)
    is_gone = name not in project.source_files() and ledger_keys(store, name)
    source = None if is_gone else project.source(name)
    if source:
        follow_renames(project, source)
    tiles = all_tiles(store, name)
    listed = source.tiles if source else {}
    vanished = [tile for tile in tiles if tile not in listed and not tiles[tile].ledger.is_retired()]
    moves = ((each.ledger.moved_from[0], new) for new, each in tiles.items() if each.ledger.moved_from)
    renamed = {old: new for old, new in moves if old not in tiles}
    for tile in given:
        if source and tile in listed:
            raise UsageError(f"Tile {tile} is still in {source.path.name}. Remove it there, then retire it.")
        if tile not in tiles and tile not in renamed:
            others = f"These have vanished: {', '.join(vanished[:_NAMES_SHOWN])}." if vanished else ""
            raise UsageError(f"{name} has no stored tile {tile!r}. {others or 'No tile has vanished.'}")
    chosen = {tile: renamed.get(tile) for tile in given or vanished}
    today = clock.today(source.timezone if source else "UTC")
    for tile in sorted(chosen.keys() - renamed.keys()):
        with tile_lock(project, name, tile):
            _retire(TileStore.open(store, name, tile), today, who, why)
    if source:
        refresh(project, source)
    elif not project.is_gone(name):
        delete_published_file(project, name)
    return chosen


def _retire(tile: TileStore, today: date, who: str, why: str) -> None:
    """Stores a `removed` event for each of the tile's records, and commits."""
    ledger = tile.ledger
    if ledger.is_retired() or not (published := ledger.published_until()):
        return
    (day, publication), last = published, max(ledger.days)
    today, id = max(today, last), ""
    rows = tile.records(day, publication.verdict_ref, VALUE_PARTS)
    if publication.carried:
        rows = stack([rows, tile.tables.read(day, publication.carried, VALUE_PARTS)])
    # A tile that came back and never published again has had its events.
    if len(rows) and not ledger.was_retired(day, last):
        stamp = {"tile": tile.name, "day": today, "cause": Cause.RETIRED.value, "run_at": clock.now()}
        id = digest("retirement", publication.verdict_ref.id, today)
        tile.tables.write(last, id, compare(rows, rows.slice(0, 0), rows, stamp))
    ledger.days[last].retire(Retirement(today, who, why, id))
    save_ledger(tile.store, ledger)
