"""Takes tiles and days through the chosen stages. Whatever is chosen, publishing demands the verdict."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from copy import copy
from datetime import date
from enum import StrEnum

from scrapegate.crawl.plan import nothing_to_crawl
from scrapegate.crawl.tile import Crawl
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.state import day_state
from scrapegate.pipeline_assets.stages.check import judge_day
from scrapegate.pipeline_assets.stages.context import SourceContext, TileContext, reclaim_memory
from scrapegate.pipeline_assets.stages.days_ahead import DaysAhead
from scrapegate.pipeline_assets.stages.extract import current_rows_ref, extract_day, stored_rows
from scrapegate.pipeline_assets.stages.fetch import fetch_day, was_fetched
from scrapegate.pipeline_assets.stages.given_rows import archive_rows
from scrapegate.pipeline_assets.stages.lanes import in_lanes
from scrapegate.pipeline_assets.stages.progress import TILES
from scrapegate.pipeline_assets.stages.publish import publish_day, publish_first_run
from scrapegate.pipeline_assets.stages.renames import follow_renames
from scrapegate.pipeline_assets.stages.renewal import UNREAD
from scrapegate.pipeline_assets.stages.repair import damaged_files, damaged_history, repair_day
from scrapegate.pipeline_assets.stages.result import DayResult, describe_error
from scrapegate.pipeline_assets.stored.tile import readable_tiles
from scrapegate.resources import clock
from scrapegate.resources.store.day_entry import DayEntry
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import DamagedObject, StorageError
from scrapegate.resources.store.working_tables import WorkingTables
from scrapegate.resources.threads import check_interrupt, is_in_job


class Stage(StrEnum):
    """A part of the pipeline that a run can select. Each is one Dagster asset."""

    RAW_PAGES = "raw_pages"
    RECORDS = "records"
    QUARANTINE = "quarantine"
    MANIFEST = "manifest"
    PUBLISHED = "published"


ALL_STAGES = frozenset(Stage)
REPARSE_STAGES = ALL_STAGES - {Stage.RAW_PAGES}
GATE_STAGES = REPARSE_STAGES - {Stage.RECORDS}
NO_RECORDS = "The day has no records yet. Materialise raw_pages and records first."


def run_stages(
    work: SourceContext,
    tiles: Sequence[str],
    days: Iterable[date],
    stages: Collection[Stage] = ALL_STAGES,
    requested_on: date | None = None,
    rereads_held: bool = False,
) -> Iterator[DayResult]:
    """The results of `run_tiles`."""
    return filter(None, run_tiles(work, tiles, days, stages, requested_on, rereads_held))


def run_tiles(
    work: SourceContext,
    tiles: Sequence[str],
    days: Iterable[date],
    stages: Collection[Stage],
    requested_on: date | None,
    rereads_held: bool,
) -> Iterator[DayResult | None]:
    """Yields a result for each tile and day as it ends, and None now and then while all tiles are at work.

    Only the day `requested_on` is fetched. Hosts are then crawled side by side, and one host's tiles in order.

    With `rereads_held`, a held day that is to be published is first read again if the source file has changed.

    An error in one tile's day becomes its result, and the rest go on.
    A `UsageError`, such as a secret that is not set, would be the same for every tile and ends the run.
    """
    asked = set(days)
    fetches = Stage.RAW_PAGES in stages and requested_on in asked

    def run_tile(name: str) -> Iterator[DayResult]:
        try:
            with work.tile(name, renew_lost=set(stages) == REPARSE_STAGES) as tile:
                if fetches:
                    work.check_clock(tile.ledger)
                yield from _run_tile(tile, asked, stages, requested_on, rereads_held)
        except UsageError:
            raise
        except Exception as error:
            yield DayResult(name, max(asked), error=error)
        work.unfinished.pop(name, None)
        work.progress(TILES, len(tiles) - len(work.unfinished), len(tiles))

    follow_renames(work.project, work.source)
    work.unfinished = {name: place for place, name in enumerate(tiles)}
    work.progress(TILES, 0, len(tiles))
    if fetches and work.source.listing and (len(tiles) > 1 or is_in_job()):
        yield from in_lanes(work, tiles, run_tile)
    else:
        for name in tiles:
            yield from run_tile(name)


def repair_source(work: SourceContext) -> Iterator[DayResult]:
    """Repairs every damaged day of every tile. The published file needs them all."""
    for name in readable_tiles(work.store, work.source.name)[0]:
        with work.tile(name) as tile:
            damaged = {day for day in tile.ledger.days if damaged_files(tile, day)}
            if damaged:
                yield from _run_tile(tile, damaged, GATE_STAGES)


def _run_tile(
    tile: TileContext,
    asked: set[date],
    stages: Collection[Stage],
    requested_on: date | None = None,
    rereads_held: bool = False,
) -> Iterator[DayResult]:
    if Stage.RECORDS in stages:
        asked = asked | {day for day, entry in tile.ledger.days.items() if entry.error == UNREAD}
    progress, done = tile.progress("Days of"), 0
    tile.tables = tables = WorkingTables(tile.store, tile.source.name, tile.name)
    ahead = DaysAhead(tile, tables, asked if Stage.RECORDS in stages else set())
    for day in _days_due(tile, asked) if Stage.PUBLISHED in stages else sorted(asked):
        if len(asked) > 1:
            progress(done, len(asked))
            done += day in asked
        if tile.ledger.is_pruned(day):
            yield DayResult(tile.name, day, gap=f"{day} is past its retention period, and has been pruned.")
            continue
        result = DayResult(tile.name, day, rejudged=day not in asked)
        fetch = (
            day == requested_on
            and Stage.RAW_PAGES in stages
            and bool(tile.source.listing or tile.shared.rows)
        )
        try:
            ahead.move_to(day)
            with _writing(tables, tile.ledger, result):
                if Stage.PUBLISHED in stages:
                    _repair(tile, day, fetch)
                if result.rejudged:
                    with tile.computing():
                        _judge_and_publish(tile, result, publish=True)
                else:
                    rereads = rereads_held and Stage.PUBLISHED in stages and _has_outdated_hold(tile, day)
                    _run_day(tile, result, {*stages, Stage.RECORDS} if rereads else stages, fetch)
        except UsageError:
            raise
        except Exception as error:
            # What an interrupted run has closed meanwhile is no fault of the tile's.
            check_interrupt()
            result.error = error
        _commit(tile, result)
        yield result
        reclaim_memory()


@contextmanager
def _writing(tables: WorkingTables, ledger: Ledger, result: DayResult) -> Iterator[None]:
    """Ends once the day's files are written. If one cannot be, the day is put back, so that the ledger names none."""
    before = copy(ledger.days.get(result.day, DayEntry()))
    try:
        yield
    finally:
        try:
            tables.finish_day(result.day)
        except Exception:
            ledger.days[result.day] = before
            result.day_rows, result.judged, result.published = None, None, False
            raise


def _days_due(tile: TileContext, asked: set[date]) -> Iterator[date]:
    """The days to run, in order: the `asked` ones, their damaged history, and later days whose history changed.

    It is lazy, because running one day can change the history of the next.
    """
    ledger, wanted = tile.ledger, asked | damaged_history(tile, asked)
    return (
        day for day in sorted(asked.union(ledger.days)) if day in wanted or ledger.needs_judging_again(day)
    )


def _has_outdated_hold(tile: TileContext, day: date) -> bool:
    entry = tile.ledger.days.get(day)
    if entry is None or entry.rows_ref is None or not day_state(entry).is_failure:
        return False
    return entry.rows_ref != current_rows_ref(tile, day, entry.rows_ref.attempt)


def _repair(tile: TileContext, day: date, fetch: bool) -> None:
    try:
        repair_day(tile, day)
    except DamagedObject:
        # A new attempt does not need the day's last one.
        if not fetch:
            raise


def _run_day(tile: TileContext, result: DayResult, stages: Collection[Stage], fetch: bool) -> None:
    day, crawl = result.day, None
    if fetch and not was_fetched(tile, day):
        if tile.shared.rows:
            archive_rows(tile, day, tile.shared.rows)
        else:
            crawl = fetch_day(tile, day, read_ahead=Stage.RECORDS in stages)
        result.fetched = True
        tile.ledger.come_back(day)
    with tile.computing():
        if Stage.RAW_PAGES in stages or Stage.RECORDS in stages:
            _read_day(tile, result, crawl, extract=Stage.RECORDS in stages)
            # The checks and publishing need the memory that these hold.
            crawl, result.pages_parsed = None, tile.save_readings()
        if not result.gap and not GATE_STAGES.isdisjoint(stages):
            _gate_day(tile, result, publish=Stage.PUBLISHED in stages)


def _read_day(tile: TileContext, result: DayResult, crawl: Crawl | None, extract: bool) -> None:
    day = result.day
    if not (attempts := tile.shared.archive.attempts(tile.name, day)):
        if (entry := tile.ledger.days.get(day)) and entry.newest_attempt:
            raise tile.shared.archive.missing(tile.name, day, entry.newest_attempt)
        result.gap = _no_pages(tile, day)
        return
    result.attempt = attempts[-1]
    if extract:
        result.day_rows = extract_day(tile, day, attempts, crawl)


def _gate_day(tile: TileContext, result: DayResult, publish: bool) -> None:
    day = result.day
    entry = tile.ledger.days.get(day)
    if entry is None or entry.rows_ref is None:
        could_be_read = day == clock.today(tile.source.timezone) or tile.shared.archive.attempts(
            tile.name, day
        )
        result.gap = NO_RECORDS if could_be_read else _no_pages(tile, day)
        return
    if publish:
        entry.offer()
    _judge_and_publish(tile, result, publish)


def _no_pages(tile: TileContext, day: date) -> str:
    if not tile.source.listing:
        return f"No rows were given on {day}. {nothing_to_crawl(tile.source)}"
    return f"Nothing was archived on {day}, and a run fetches only for the day it was requested on."


def _judge_and_publish(tile: TileContext, result: DayResult, publish: bool) -> None:
    entry = tile.ledger.days[result.day]
    if entry.rows_ref is None:
        raise StorageError(f"The rows of {result.day} were lost. `scrapegate verify` says what to do.")
    day_rows = result.day_rows or stored_rows(tile, result.day, entry.rows_ref)
    if publish and entry.offered:
        publish_first_run(tile, result.day)
    result.judged = judge_day(tile, day_rows, entry.verdict_ref)
    entry.set_verdict(result.judged.verdict_ref)
    result.published = publish and publish_day(tile, result.day, result.judged)


def _commit(tile: TileContext, result: DayResult) -> None:
    ledger = tile.ledger
    if result.error:
        ledger.entry(result.day).fail(describe_error(result.error))
        # If the store is what failed, the first error is the one to report.
        with suppress(StorageError):
            tile.commit()
    elif result.fetched or result.day_rows or result.judged:
        ledger.entry(result.day).clear_error()
        tile.commit()
    result.current_day = current[0] if (current := ledger.published_until()) else None
