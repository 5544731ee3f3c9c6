"""`raw_pages`: a tile's crawl, live into a new attempt or replayed from an archived one."""

from collections import deque
from contextlib import suppress
from datetime import date
from functools import partial

import msgspec
from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.crawl.plan import Plan, plan_for
from scrapegate.crawl.stored_plan import plan_of
from scrapegate.crawl.tile import Crawl, crawl_tile, replay_tile, with_probes
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.lanes import TileFetcher
from scrapegate.pipeline_assets.stages.probing import urls_to_probe
from scrapegate.resources.archive import Attempt
from scrapegate.resources.parsing.workers import BATCH_PAGES
from scrapegate.resources.store.objects import DamagedObject


def was_fetched(tile: TileContext, day: date) -> bool:
    """Whether an earlier try of the same run finished an attempt."""
    shared = tile.shared
    return bool(shared.run) and any(
        plan_of(each.plan).run == shared.run for each in shared.archive.attempts(tile.name, day)
    )


def fetch_day(tile: TileContext, day: date, read_ahead: bool) -> Crawl:
    """Crawls the live site into a new attempt, or resumes the day's unfinished attempt.

    With `read_ahead`, worker processes parse the detail pages while the crawl goes on.
    """
    shared, source = tile.shared, tile.source
    latest = tile.ledger.published_until(day)
    plan = plan_for(source, tile.name, day, latest[1].watermarks if latest else None)
    usual_requests = 0
    if latest:
        with suppress(DamagedObject):  # The checks report it.
            last = tile.manifest(latest[0], latest[1].verdict_ref).crawl
            plan, usual_requests = replace(plan, usual_ends=last.usual_ends), last.requests
    _ = shared.session  # It cannot start inside a crawl.
    writer = shared.archive.begin(tile.name, day, msgspec.json.encode(replace(plan, run=shared.run)))

    arrived: deque[Capture] = deque()

    def on_detail(capture: Capture) -> None:
        """Hands pages to the workers in batches. A worker can read a page only once its pack is sealed."""
        if capture.outcome is FetchOutcome.OK:
            arrived.append(capture)
        if len(arrived) >= BATCH_PAGES and (last := arrived[BATCH_PAGES - 1].body) and writer.is_sealed(last):
            batch = [arrived.popleft() for _ in range(BATCH_PAGES)]
            tile.readings.read_ahead([each for each in batch if each.body and writer.is_sealed(each.body)])

    async def fetch() -> tuple[Crawl, Plan]:
        plan, fetcher = plan_of(writer.plan), TileFetcher(tile, writer)
        read, show = partial(tile.readings.listing, fetcher), tile.progress("Fetching")

        def progress(done: int, total: int) -> None:
            fetcher.expect(max(total, usual_requests) - done)
            show(done, total)

        try:
            fetcher.expect(usual_requests)
            crawl = await crawl_tile(source, plan, fetcher, read, progress, on_detail if read_ahead else None)
        finally:
            fetcher.expect(0)
        plan = replace(plan, probes=urls_to_probe(tile, day, crawl))
        return await with_probes(crawl, plan, TileFetcher(tile, writer, for_probes=True)), plan

    try:
        crawl, plan = shared.crawl(fetch())
    except BaseException:
        writer.commit()
        raise
    writer.finish(msgspec.json.encode(plan))
    return crawl


def replay_attempt(tile: TileContext, attempt: Attempt) -> Crawl:
    """Crawls the attempt's archived pages, with no request to the site."""
    fetcher = tile.shared.archive.replay(attempt)
    read = partial(tile.readings.listing, fetcher)
    return tile.shared.crawl(replay_tile(tile.source, plan_of(attempt.plan), fetcher, read))
