"""How far one tile's day got in a run."""

import traceback
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.health.assessing import tile_health
from scrapegate.pipeline_assets.health.clock import ClockError, clock_is_behind, future_days
from scrapegate.pipeline_assets.health.state import TileState, day_state
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.check import Judged, stored_verdict
from scrapegate.pipeline_assets.stages.extract import DayRows, stored_rows
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.archive import Archive, Attempt
from scrapegate.resources.store.objects import DamagedObject, Store
from scrapegate.source.definition import Source


@dataclass
class DayResult:
    tile: str
    day: date
    # The run did not ask for this day. It was judged again because the days before it changed.
    rejudged: bool = False
    attempt: Attempt | None = None
    fetched: bool = False
    day_rows: DayRows | None = None
    pages_parsed: int = 0
    judged: Judged | None = None
    published: bool = False
    # The tile's newest published day afterwards.
    current_day: date | None = None
    # Why there was nothing to work on.
    gap: str = ""
    error: Exception | None = None

    @property
    def held(self) -> bool:
        return self.judged is not None and not self.judged.passed and self.error is None


def stored_result(tile: TileStore, day: date) -> DayResult:
    """The day as earlier runs have left it, as far as its files can be read."""
    entry, result = tile.ledger.days[day], DayResult(tile.name, day)
    with suppress(DamagedObject):
        if entry.rows_ref:
            result.day_rows = stored_rows(tile, day, entry.rows_ref)
        if entry.verdict_ref:
            result.judged = stored_verdict(tile, day, entry.verdict_ref)
            result.published = day_state(entry).is_published
        result.attempt = next(
            reversed(Archive(tile.store, tile.ledger.source).attempts(tile.name, day)), None
        )
    result.current_day = current[0] if (current := tile.ledger.published_until()) else None
    return result


def describe_error(error: Exception) -> str:
    """The message of one of our own errors, or the type and message of any other."""
    if isinstance(error, ScrapegateError):
        return str(error)
    return "".join(traceback.format_exception_only(error)).strip()


def health_after(store: Store, source: Source, result: DayResult) -> TileHealth:
    """The tile's health as the run has just left it.

    If the run reached no verdict, the store may be down or may show an earlier run's, so it is not read.
    """
    if result.judged and not result.error:
        tile = TileStore.open(store, source.name, result.tile)
        health = tile_health(source, tile, result.day)
        if result.published and result.current_day != result.day:
            # A re-parsed day is not expected in `records`, unless all that keeps it out is a day yet to come.
            future = future_days(source, tile.ledger)
            newest = tile.ledger.published_before(future[0]) if future else None
            if result.fetched or (newest and newest[0] == result.day):
                health.verdict, health.gap = TileState.SUPERSEDED, clock_is_behind(source, tile.ledger)
        return health
    health = TileHealth(
        source.name, result.tile, result.day, TileState.PENDING, published_day=result.current_day
    )
    if result.error:
        health.verdict, health.error = TileState.CRASHED, describe_error(result.error)
        health.wrong_clock = isinstance(result.error, ClockError)
    elif result.gap:
        health.verdict, health.gap = TileState.NEVER_RAN, result.gap
    return health
