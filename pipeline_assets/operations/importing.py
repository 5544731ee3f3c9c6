"""Imports the pages of WARC files into each tile whose first listing page the files hold."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from datetime import date
from pathlib import Path

import msgspec
from msgspec.structs import replace

from scrapegate.crawl.plan import Plan, first_requests, plan_for
from scrapegate.page.response import Request
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.discover import discovery_plan, replay_discovery
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.archive import Archive
from scrapegate.resources.locks.project_locks import tile_lock
from scrapegate.resources.project import Project
from scrapegate.resources.warc import CrawlStart, import_warc
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY


class DayImport(msgspec.Struct):
    """What became of one day's responses."""

    source: str
    day: date
    responses: int
    added: list[str]
    # Tiles that had exactly these responses already.
    known: list[str]
    # Tiles whose crawl the files do not hold, each with a first page that they lack.
    left_out: dict[str, str]
    # How many files of given rows were left out.
    given: int


def import_menus(project: Project, source: Source, paths: Sequence[Path]) -> Source:
    """Discovers tiles on each day on which the files hold the start page. Returns the source with them."""
    if not (discover := source.discover):
        return source

    def choose(day: date, has_response: Callable[[Request], bool], _: object) -> dict[str, bytes]:
        return {DISCOVERY: discovery_plan(source, day)} if has_response(Request(discover.url)) else {}

    with SourceContext(project, source, project.store) as work:
        with tile_lock(project, source.name, DISCOVERY):
            days = import_warc(work.archive, source, paths, choose)
        for each in days:
            if each.added or each.known:
                replay_discovery(work, each.day)
    return work.source


def import_files(
    project: Project, source: Source, tiles: Sequence[str], paths: Sequence[Path]
) -> list[DayImport]:
    left_out: dict[date, dict[str, str]] = {}

    with ExitStack() as locks:

        def choose_tiles(
            day: date, has_response: Callable[[Request], bool], stated: list[CrawlStart]
        ) -> dict[str, bytes]:
            locks.close()  # The previous day has been written, so its tiles can be unlocked.
            plans, left_out[day] = {}, {}
            if source.discover and has_response(Request(source.discover.url)):
                # `import_menus` has stored the day's pages, which the tiles then share.
                plans[DISCOVERY] = discovery_plan(source, day)
            # Tiles are locked in sorted order, so that two imports cannot wait for each other.
            for tile in sorted(tiles):
                candidates = list(_candidate_plans(project, source, tile, day, stated))
                for plan in candidates:
                    if any(map(has_response, first_requests(plan, source.path.parent))):
                        locks.enter_context(tile_lock(project, source.name, tile))
                        plans[tile] = msgspec.json.encode(plan)
                        break
                else:
                    left_out[day][tile] = first_requests(candidates[0], source.path.parent)[0].url
            return plans

        days = import_warc(Archive(project.store, source.name), source, paths, choose_tiles)
    return [
        DayImport(
            source.name,
            each.day,
            each.responses,
            [attempt.tile for attempt in each.added if attempt.tile != DISCOVERY],
            [tile for tile in each.known if tile != DISCOVERY],
            left_out.get(each.day, {}),
            each.given,
        )
        for each in days
    ]


def _candidate_plans(
    project: Project, source: Source, tile: str, day: date, stated: list[CrawlStart]
) -> Iterator[Plan]:
    """The plans that the other crawler may have followed.

    It may have started from the watermarks that the files state, from none, or from those that we have.
    """
    starts = [start for start in stated if start.tile == tile]
    if source.incremental and (runs := [start.watermarks for start in starts]):
        yield replace(plan_for(source, tile, day, runs[-1]), earlier_watermarks=tuple(runs[:-1]))
    yield replace(plan_for(source, tile, day), probes=starts[-1].probes if starts else ())
    if source.incremental:
        ledger = TileStore.open(project.store, source.name, tile).ledger
        if last := ledger.published_before(day):
            yield plan_for(source, tile, day, last[1].watermarks)
