"""Retiring tiles that have vanished. That is the only way in which a tile leaves `records`."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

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
from scrapegate.resources.tile_list import load_tile_list, save_tile_list
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY, TileList
from scrapegate.table.causes import Cause
from scrapegate.table.changes import compare
from scrapegate.table.rows import VALUE_PARTS, stack
from scrapegate.wording import command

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
    # No discovery can find a tile again meanwhile.
    with tile_lock(project, name, DISCOVERY):
        chosen = _retire_chosen(project, name, None if is_gone else project.source(name), given, who, why)
    if not is_gone:
        refresh(project, project.source(name))
    elif not project.is_gone(name):
        delete_published_file(project, name)
    return chosen


def _retire_chosen(
    project: Project, name: str, source: Source | None, given: Sequence[str], who: str, why: str
) -> dict[str, str | None]:
    store, found = project.store, TileList()
    if source and source.discover:
        source = source.with_tiles(found := load_tile_list(store, source))
    if source:
        follow_renames(project, source)
    tiles = all_tiles(store, name)
    unlinked = list(filter(found.vanished_on, found.tiles))
    listed = set(source.tiles if source else ()).difference(unlinked)
    if source and source.takes_any_tile:
        listed.update(tiles)
    left = [tile for tile in tiles if tile not in listed and not tiles[tile].ledger.is_retired()]
    vanished = list(dict.fromkeys(left + unlinked))
    moves = ((each.ledger.moved_from[0], new) for new, each in tiles.items() if each.ledger.moved_from)
    renamed = {old: new for old, new in moves if old not in tiles}
    for tile in given:
        if tile in listed and tile in found.tiles:
            raise UsageError(
                f"The site still linked to tile {tile} at the last run. Leave its link out of `tiles.discover.links`, "
                f"as with `:not([href*=...])`, and retire it after {command('run', name)}."
            )
        if source and tile in listed and not source.takes_any_tile:
            raise UsageError(f"Tile {tile} is still in {source.path.name}. Remove it there, then retire it.")
        if tile not in tiles and tile not in renamed and tile not in found.tiles:
            others = f"These have vanished: {', '.join(vanished[:_NAMES_SHOWN])}." if vanished else ""
            raise UsageError(f"{name} has no stored tile {tile!r}. {others or 'No tile has vanished.'}")
    chosen = {tile: renamed.get(tile) for tile in given or vanished}
    today = clock.today(source.timezone if source else "UTC")
    for tile in sorted(chosen.keys() - renamed.keys()):
        with tile_lock(project, name, tile):
            stored = TileStore.open(store, name, tile)
            if source and source.takes_any_tile:
                _retire_unpublished(stored, Retirement(today, who, why, ""))
            _retire(stored, today, who, why)
    if retired := {tile: replace(found.tiles[tile], retired=True) for tile in unlinked if tile in chosen}:
        save_tile_list(store, name, replace(found, tiles=found.tiles | retired))
    return chosen


def _retire_unpublished(tile: TileStore, retirement: Retirement) -> None:
    """Such a tile is otherwise retired by leaving the source file, which a tile that came with its rows cannot do."""
    if (ledger := tile.ledger).days and not ledger.published_until():
        ledger.days[max(ledger.days)].retire(retirement)
        save_ledger(tile.store, ledger)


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
