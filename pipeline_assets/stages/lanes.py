"""Crawls a source's hosts side by side. A lane is the tiles of one host, which one thread takes in order."""

import asyncio
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from functools import partial
from typing import TypeVar

from scrapegate.crawl.captures import Capture
from scrapegate.crawl.plan import hosts_of_tile
from scrapegate.page.response import Page, Request
from scrapegate.pipeline_assets.stages.context import SourceContext, TileContext
from scrapegate.pipeline_assets.stages.memory import hosts_at_once, place_for_host
from scrapegate.resources.archive import AttemptWriter
from scrapegate.resources.threads import TICK_SECONDS, check_interrupt, side_by_side

T = TypeVar("T")

# After an interrupt, a tile that is being judged gets this long to end.
_GRACE_SECONDS = 1.5


def in_lanes(
    work: SourceContext, tiles: Sequence[str], run_tile: Callable[[str], Iterator[T]]
) -> Iterator[T | None]:
    """Yields what `run_tile` yields for each tile, as it comes, and None while nothing does."""
    lanes: dict[frozenset[str], list[str]] = {}
    for name in tiles:
        lanes.setdefault(hosts_of_tile(work.source, name), []).append(name)

    def run_lane(names: list[str]) -> Generator[T, None, None]:
        with place_for_host(work.source):
            for name in names:
                check_interrupt()
                yield from run_tile(name)

    def run_lanes() -> Generator[T | None, None, None]:
        with work.session_for_threads(several=len(lanes) > 1):
            yield from side_by_side(map(run_lane, lanes.values()), hosts_at_once(), _GRACE_SECONDS)

    # In this order, so that however the caller ends, the lanes stop before what they share does.
    work.start_shared_parts()
    return work.enter_context(closing(run_lanes()))


class TileFetcher:
    """The session's fetcher for one tile. It waits while other tiles have first call on memory or `max_requests`."""

    def __init__(self, tile: TileContext, writer: AttemptWriter, for_probes: bool = False) -> None:
        source, self._tile = tile.source, tile
        hosts = hosts_of_tile(source, tile.name)
        self._fetcher = tile.shared.session.fetcher(source, writer, tile.shared.own_hosts, for_probes, hosts)
        self.concurrency = self._fetcher.concurrency
        self._place, self._due = tile.shared.unfinished.get(tile.name, 0), tile.shared.requests_due

    def expect(self, requests: int) -> None:
        """Keeps this much of `max_requests` from later tiles. If all crawls ran short together, none would publish."""
        self._due[self._place] = requests
        if not requests:
            del self._due[self._place]

    async def fetch(self, request: Request, needs_headers: bool = False) -> Capture:
        tile, fetch = self._tile, partial(self._fetch_in_turn, request, needs_headers)
        capture = await (loop.run(fetch) if (loop := tile.shared.session_loop) else fetch())
        tile.memory.count(capture)
        if not tile.memory.may_crawl():
            progress = tile.progress("Waiting for memory for")
            while not tile.memory.may_crawl():
                # The tile that has the memory may be waiting for these.
                self.expect(0)
                progress(0, 1)
                await asyncio.sleep(TICK_SECONDS)
            progress(1, 1)
        return capture

    async def _fetch_in_turn(self, request: Request, needs_headers: bool) -> Capture:
        while 0 < self._tile.shared.requests_left() <= self._due_to_earlier_tiles():
            await asyncio.sleep(TICK_SECONDS)
        return await self._fetcher.fetch(request, needs_headers)

    def _due_to_earlier_tiles(self) -> int:
        return sum(due for place, due in self._due.copy().items() if place < self._place)

    def page(self, capture: Capture) -> Page:
        return self._fetcher.page(capture)
