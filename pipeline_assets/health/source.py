"""`SourceHealth`: where a whole source stands, whether its file loads, is broken or is gone."""

from dataclasses import dataclass, field, replace
from datetime import date

from scrapegate.checks.judging.reasons import Reason
from scrapegate.checks.structs.phrases import Advice, call, how_to_verify
from scrapegate.checks.structs.verdict import CheckState
from scrapegate.errors import ScrapegateError, SourceConfigError
from scrapegate.pipeline_assets.health.assessing import (
    delivery_health,
    published_health,
    source_health,
    tile_health,
)
from scrapegate.pipeline_assets.health.reasons import source_is_gone
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stored.renames import unfinished_rename
from scrapegate.pipeline_assets.stored.tile import TileStore, readable_tiles
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import Ledger, ledger_key, ledger_keys
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source


@dataclass
class SourceHealth:
    name: str
    # None if its file does not load, or is gone.
    source: Source | None = None
    tiles: list[TileHealth] = field(default_factory=list)
    # Its file does not load, or its stored data cannot be read. Its tiles then only say what is published.
    error: ScrapegateError | None = None
    # The past day that the tiles are shown as of, if any.
    day: date | None = None

    @property
    def live_tiles(self) -> list[TileHealth]:
        return [tile for tile in self.tiles if not tile.retired]

    @property
    def state(self) -> TileState:
        """That of its gravest tile."""
        states = [TileState.BROKEN] if self.error else [tile.state for tile in self.live_tiles]
        return min(states, key=lambda state: state.rank, default=TileState.NEVER_RAN)

    @property
    def age_days(self) -> int | None:
        """The age of its oldest published rows."""
        return max((tile.age_days for tile in self.live_tiles if tile.age_days is not None), default=None)

    @property
    def published_rows(self) -> int:
        return sum(tile.published_rows or 0 for tile in self.live_tiles)

    @property
    def site_total(self) -> int | None:
        """The sum of the site's own totals, over the tiles that have one."""
        totals = [tile.site_total for tile in self.live_tiles if tile.site_total is not None]
        return sum(totals) if totals else None

    @property
    def rows_of_total(self) -> int | None:
        """The published and the filtered rows of the tiles that `site_total` counts."""
        rows = [
            (tile.published_rows or 0) + tile.filtered_rows
            for tile in self.live_tiles
            if tile.site_total is not None
        ]
        return sum(rows) if rows else None

    @property
    def coverage(self) -> float | None:
        return (self.rows_of_total or 0) / self.site_total if self.site_total else None

    @property
    def reason(self) -> Reason | None:
        """What is wrong with the source itself, as opposed to its tiles."""
        if self.error is None:
            return None
        if isinstance(self.error, SourceConfigError):
            cause, sentence = "source_file.broken", "The source file does not load, so nothing can run."
            step: Advice = "Fix it, then: ", call("run", self.name), "."
        else:
            cause, sentence = "storage.unreadable", "Stored data cannot be read."
            step = how_to_verify(self.name)
        return Reason(cause, CheckState.FAILED, sentence, str(self.error), step)


def project_health(project: Project, name: str | None = None, day: date | None = None) -> list[SourceHealth]:
    """The source called `name`, or else every source, now or as of `day`."""
    sources, broken = project.sources_to_report(name)
    store = project.store
    found = [SourceHealth(each.name, each, source_health(store, each, day), day=day) for each in sources]
    # A source that has never run may be one of the others under a new name.
    is_new = bool(found) and all(tile.day is None for each in found for tile in each.tiles)
    for health, source in zip(found, sources, strict=True):
        health.tiles += [] if day else delivery_health(project, source)
    found += [SourceHealth(each, None, _stored_health(store, each), error) for each, error in broken.items()]
    gone = [each for each in project.gone_sources() if name in (None, each) or is_new]
    return found + [SourceHealth(each, None, gone_source_health(store, each)) for each in gone]


def gone_source_health(store: Store, source: str) -> list[TileHealth]:
    """The tiles of a source that has no file any more. Each has vanished, unless it has been retired."""
    reason = source_is_gone(source, unfinished_rename(store, source))
    return [
        replace(each, verdict=TileState.VANISHED, vanished=reason) for each in _stored_health(store, source)
    ]


def vanished_tiles(store: Store, source: Source) -> list[TileHealth]:
    """Reads no ledger unless some tile has left the source file, or the site's links."""
    unlinked = set(filter(source.tile_list.vanished_on, source.tiles))
    listed = {ledger_key(source.name, tile) for tile in source.tiles}
    if not unlinked and listed.issuperset(ledger_keys(store, source.name)):
        return []
    tiles = {name: TileStore(store, Ledger(source.name, name)) for name in sorted(unlinked)}
    tiles |= readable_tiles(store, source.name)[0]
    found = (
        tile_health(source, tile, brief=True)
        for name, tile in tiles.items()
        if name in unlinked or name not in source.tiles
    )
    return [each for each in found if each.vanished]


def _stored_health(store: Store, source: str) -> list[TileHealth]:
    """The tiles that have rows in `records`."""
    tiles = readable_tiles(store, source)[0].values()
    return [
        published_health(each)
        for each in tiles
        if not each.ledger.is_retired() and each.ledger.published_until()
    ]
