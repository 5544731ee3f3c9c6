"""`explain`: finds the tiles that have or had a key, and explains the key in each."""

import shlex
from collections.abc import Collection, Sequence
from datetime import date
from functools import cache

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.lookup.explanation import Explanation, RecordState
from scrapegate.pipeline_assets.lookup.finder import RecordFinder, open_finder
from scrapegate.pipeline_assets.lookup.keys import describe_key
from scrapegate.pipeline_assets.lookup.likely_tiles import LikelyTiles, likely_tiles
from scrapegate.pipeline_assets.lookup.tile_history import TileHistory
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.resources.published.reader import StoredTable
from scrapegate.resources.store.ledger import load_ledger
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source


def explain_key(
    project: Project, source: Source, words: Sequence[str], tile: str | None = None, day: date | None = None
) -> list[Explanation]:
    """An explanation for each tile that has, or had, the key or the page that `words` name.

    The published file only says where to look first. Every answer comes from the store.
    Raises `UsageError` if no tile has the key.
    """
    with open_finder(project.store, source) as finder:
        searches = finder.searches(words)

        @cache
        def history(name: str) -> TileHistory:
            return TileHistory(finder, TileStore.open(project.store, source.name, name), day or date.max)

        def current_tables(names: Sequence[str]) -> list[StoredTable]:
            return [table for name in dict.fromkeys(names) for table in history(name).current_tables]

        def look_in(now: Sequence[str], ever: Collection[str]) -> list[Explanation]:
            """Searches the current rows of the tiles `now`, and also the removed keys of the tiles `ever`."""
            tables = current_tables([name for name in now if name not in ever])
            for search in searches:
                names = {*ever, *(table.tables.tile for table in finder.tables_with(tables, search))}
                if found := [each for name in names for each in history(name).explain(search)]:
                    return found
            return []

        if tile is None:
            likely = likely_tiles(project, source, searches, day)
            everywhere = [*source.tiles, *likely.published, *likely.unindexed]
        else:
            if not TileStore.open(project.store, source.name, tile).ledger.days:
                chosen_tiles(source, [tile])
            likely, everywhere = LikelyTiles([tile], [], []), [tile]
        # Each step costs far more than the one before.
        found = (
            look_in(likely.unpublished + likely.unindexed, ever=likely.published)
            or look_in(everywhere, ever=[])
            or look_in([], ever=likely.unindexed)
        )
        if not found:
            raise _unknown_key(finder, current_tables(everywhere), searches[0].texts[-1], tile, day)
    _mark_hidden(project.store, source, found)
    return sorted(found, key=lambda each: (bool(each.hidden), list(RecordState).index(each.state), each.tile))


def _mark_hidden(store: Store, source: Source, found: list[Explanation]) -> None:
    """Notes the published records that the `records` table leaves out, and why."""
    shown_from: dict[str | None, str] = {}
    published = [
        (each.published.day, each) for each in found if each.published and each.state is RecordState.PUBLISHED
    ]
    for _, each in sorted(published, key=lambda pair: (-pair[0].toordinal(), pair[1].tile)):
        if each.tile not in source.tiles and load_ledger(store, source.name, each.tile).is_retired():
            each.hidden = (
                "The tile has left the source file and is retired, so `records` no longer has its rows."
            )
        elif source.overlap and shown_from.setdefault(each.key, each.tile) != each.tile:
            each.hidden = f"Tiles overlap, and `records` has this key from tile {shown_from[each.key]}."


def _unknown_key(
    finder: RecordFinder, searched: list[StoredTable], key: str, tile: str | None, day: date | None
) -> UsageError:
    source = finder.source
    place = source.name + (f", tile {tile}," if tile else "")
    if (examples := finder.example_keys(searched)) is None:
        hint = f" on or before {day}." if day else f". Start with `scrapegate run {source.name}`."
        return UsageError(f"{place} has no rows{hint}")
    if near := finder.near_matches(searched, key):
        hint = f"Near matches: {', '.join(map(shlex.quote, near))}."
    else:
        hint = f"Its keys look like {', '.join(map(shlex.quote, examples)) or 'nothing yet'}."
    earlier = "" if day else " For a row that only an earlier held or quarantined day has, add --day."
    return UsageError(
        f"{place} has no key or page {key!r}{f' on {day}' if day else ''}. {hint} {describe_key(source)}{earlier}"
    )
