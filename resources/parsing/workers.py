"""Reads one source's pages in worker processes, which take the bodies from the archive themselves."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cached_property, lru_cache, partial
from itertools import chain, islice
from math import ceil
from typing import TypeVar

import msgspec

from scrapegate.crawl.captures import Capture, DamagedPage
from scrapegate.extraction.reading import read_detail
from scrapegate.extraction.results import Reading
from scrapegate.resources.archive import Archive
from scrapegate.resources.archive.replay import page_of
from scrapegate.resources.parsing.pool import shared_pool
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source
from scrapegate.source.discovery import TileList
from scrapegate.wording import counted

T = TypeVar("T")

# A function at the top of a module, or a `partial` of one. It and its result must pickle.
Job = Callable[[Source, Archive], T]
# A page's reading as MessagePack, or else a message that says how the archived page is damaged.
ParseResult = bytes | str

# Starting workers takes about half a second, which is as long as parsing this many bytes takes.
_WORTH_WORKERS_BYTES = 40_000_000
# The fixed cost of a page, as the number of bytes that would take as long to parse.
_OVERHEAD_BYTES_PER_PAGE = 60_000
BATCH_PAGES = 32

# What a worker keeps between jobs. An archive holds megabytes of dictionaries and blocks, so it keeps few of those.
_source_of = lru_cache(256)(pickle.loads)
_store_at = lru_cache(4)(Store)
_archive_of = lru_cache(4)(Archive)


def _in_worker(job: Job[T], pickled_source: bytes, location: str) -> T:
    source = _source_of(pickled_source)
    return job(source, _archive_of(_store_at(location), source.name))


def _read(source: Source, archive: Archive, capture: Capture) -> Reading | str:
    try:
        page = page_of(capture, archive.body)
    except DamagedPage as error:
        return str(error)
    return read_detail(source, page)


def _parse(source: Source, archive: Archive, capture: Capture) -> ParseResult:
    reading = _read(source, archive, capture)
    return reading if isinstance(reading, str) else msgspec.msgpack.encode(reading)


def _parse_batch(batch: bytes, source: Source, archive: Archive) -> list[ParseResult]:
    return [_parse(source, archive, each) for each in msgspec.msgpack.decode(batch, type=list[Capture])]


class Workers(ExitStack):
    """One source's share of the pool. Pages are parsed in this process until there are enough to justify workers."""

    def __init__(self, source: Source, store: Store, archive: Archive) -> None:
        super().__init__()
        self._source, self._location, self._archive = source, store.location, archive
        self._pool = self.enter_context(shared_pool())
        self.callback(self._pool.cancel, self)
        self.count = self._pool.size

    @cached_property
    def _pickled_source(self) -> bytes:
        """It goes with every job, so it leaves out the tiles, which may be thousands and change no reading."""
        return pickle.dumps(self._source.with_tiles(TileList()))

    def should_use_workers(self, captures: Sequence[Capture]) -> bool:
        """Adds these pages to the work seen so far, and says whether that now justifies using workers."""
        pool = self._pool
        pool.work_bytes += sum(each.body.size + _OVERHEAD_BYTES_PER_PAGE for each in captures if each.body)
        return pool.size > 1 and pool.work_bytes >= _WORTH_WORKERS_BYTES

    def start(self, job: Job[T], subject: str) -> Future[T]:
        """Runs `job` in a worker. `subject` names the pages that it reads."""
        return self._pool.submit(
            self, partial(_in_worker, job, self._pickled_source, self._location), subject
        )

    def in_order(self, started: Iterable[Future[T]]) -> Iterator[T]:
        """The result of each job. It draws on `started` at once, but only enough to keep the workers busy."""
        started = iter(started)
        pending = deque(islice(started, 8 * self._pool.size))

        def results() -> Iterator[T]:
            while pending:
                pending.extend(islice(started, 1))
                yield pending.popleft().result()

        return results()

    def submit(self, batch: Sequence[Capture]) -> Future[list[ParseResult]]:
        job = partial(_parse_batch, msgspec.msgpack.encode(batch))
        return self.start(job, f"{counted(len(batch), 'page')}, from {batch[0].url} on")

    def read_here(self, capture: Capture) -> Reading | str:
        return _read(self._source, self._archive, capture)

    def read(self, captures: Sequence[Capture]) -> Iterator[ParseResult]:
        """The result for each capture, in order."""
        early = [self._pool.started_early.pop((self._source.definition, each), None) for each in captures]
        results = self._read_now([each for each, started in zip(captures, early, strict=True) if not started])
        return (started[0].result()[started[1]] if started else next(results) for started in early)

    def start_early(self, captures: Sequence[Capture]) -> None:
        """Starts on pages that `read` is likely to be asked for, here or in another `Workers` of the source."""
        for batch in self._batches(captures) if self.should_use_workers(captures) else ():
            job = self.submit(batch)
            for place, capture in enumerate(batch):
                self._pool.started_early[self._source.definition, capture] = job, place

    def _read_now(self, captures: Sequence[Capture]) -> Iterator[ParseResult]:
        if not self.should_use_workers(captures):
            return (_parse(self._source, self._archive, capture) for capture in captures)
        results = self.in_order(map(self.submit, self._batches(captures)))
        return chain.from_iterable(results)

    def _batches(self, captures: Sequence[Capture]) -> Iterator[Sequence[Capture]]:
        """They shrink towards the end, so that the workers finish together."""
        start = 0
        while left := len(captures) - start:
            size = min(BATCH_PAGES, ceil(left / (2 * self._pool.size)))
            yield captures[start : start + size]
            start += size
