"""`raw_pages`: a tile's crawl, live into a new attempt or replayed from an archived one."""

import signal
import threading
from collections import deque
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from datetime import date
from functools import partial

import msgspec
from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.crawl.plan import Plan, own_hosts, plan_for
from scrapegate.crawl.stored_plan import plan_of
from scrapegate.crawl.tile import Crawl, crawl_tile, replay_tile, with_probes
from scrapegate.pipeline_assets.stages.context import TileContext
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
    if latest:
        with suppress(DamagedObject):  # The checks report it.
            plan = replace(plan, usual_ends=tile.manifest(latest[0], latest[1].verdict_ref).crawl.usual_ends)
    session = shared.session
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
        hosts, plan = own_hosts(source), plan_of(writer.plan)
        fetcher = session.fetcher(source, writer, hosts)
        read = partial(tile.readings.listing, fetcher)
        crawl = await crawl_tile(
            source, plan, fetcher, read, tile.progress("Fetching"), on_detail if read_ahead else None
        )
        plan = replace(plan, probes=urls_to_probe(tile, day, crawl))
        return await with_probes(crawl, plan, session.fetcher(source, writer, hosts, for_probes=True)), plan

    try:
        with default_interrupt_handler():
            crawl, plan = shared.loop.run(fetch())
    except BaseException:
        writer.commit()
        raise
    writer.finish(msgspec.json.encode(plan))
    return crawl


@contextmanager
def default_interrupt_handler() -> Iterator[None]:
    """Uses Python's own Ctrl-C handler, with which asyncio cancels the crawl and raises `KeyboardInterrupt`.

    Dagster's handler raises an error in whatever code is running, and a socket's callback would take that
    error for a lost connection.
    """
    with ExitStack() as restore:
        if threading.current_thread() is threading.main_thread() and callable(
            signal.getsignal(signal.SIGINT)
        ):
            previous = signal.signal(signal.SIGINT, signal.default_int_handler)
            restore.callback(signal.signal, signal.SIGINT, previous)
        yield


def replay_attempt(tile: TileContext, attempt: Attempt) -> Crawl:
    """Crawls the attempt's archived pages, with no request to the site."""
    fetcher = tile.shared.archive.replay(attempt)
    read = partial(tile.readings.listing, fetcher)
    return tile.shared.loop.run(replay_tile(tile.source, plan_of(attempt.plan), fetcher, read))
