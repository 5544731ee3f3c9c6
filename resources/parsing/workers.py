"""Reads one source's pages in worker processes, which take the bodies from the archive themselves."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import ExitStack
from functools import cached_property, lru_cache, partial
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

    @cached_property
    def _pickled_source(self) -> bytes:
        return pickle.dumps(self._source)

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
        """The result of each job. It draws on `started` only enough to keep the workers busy."""
        pending: deque[Future[T]] = deque()
        for future in started:
            pending.append(future)
            if len(pending) > 8 * self._pool.size:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()

    def submit(self, batch: Sequence[Capture]) -> Future[list[ParseResult]]:
        job = partial(_parse_batch, msgspec.msgpack.encode(batch))
        return self.start(job, f"{len(batch)} pages, from {batch[0].url} on")

    def read_here(self, capture: Capture) -> Reading | str:
        return _read(self._source, self._archive, capture)

    def read(self, captures: Sequence[Capture]) -> Iterator[ParseResult]:
        """The result for each capture, in order."""
        if not self.should_use_workers(captures):
            yield from (_parse(self._source, self._archive, capture) for capture in captures)
            return
        size = max(1, min(BATCH_PAGES, len(captures) // (2 * self._pool.size)))
        batches = (captures[start : start + size] for start in range(0, len(captures), size))
        for results in self.in_order(map(self.submit, batches)):
            yield from results
