"""Parses detail pages in worker processes, which read the bodies from the archive themselves.

The workers are plain child processes that exchange pickles with their parent over pipes. Neither
`concurrent.futures` nor loky can take their place: both refuse to start inside a Celery worker, let a file in
the user's project shadow a standard module, and leave their workers running when the parent is killed.
"""

import os
import pickle
import queue
import signal
import subprocess
import sys
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress

import msgspec

from scrapegate.crawl.captures import Capture, DamagedPage
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.extraction.reading import read_detail
from scrapegate.extraction.results import Reading
from scrapegate.resources.archive import Archive
from scrapegate.resources.archive.replay import page_of
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source

# A page's reading as MessagePack, or else a message that says how the archived page is damaged.
ParseResult = bytes | str

# Starting workers takes about half a second, which is as long as parsing this many bytes takes.
_WORTH_WORKERS_BYTES = 40_000_000
# The fixed cost of a page, as the number of bytes that would take as long to parse.
_OVERHEAD_BYTES_PER_PAGE = 60_000
BATCH_PAGES = 32
# lxml frees a tree as many small blocks at once. These settings make glibc merge them straight away and keep the
# memory. Without them, large pages take about 6% longer to parse.
_MALLOC_SETTINGS = ("mxfast=0", "trim_threshold=0x4000000", "mmap_threshold=0x1000000")
_MALLOC_ENVIRONMENT = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in _MALLOC_SETTINGS)}


def _read(source: Source, archive: Archive, capture: Capture) -> Reading | str:
    try:
        page = page_of(capture, archive.body)
    except DamagedPage as error:
        return str(error)
    return read_detail(source, page)


def _parse(source: Source, archive: Archive, capture: Capture) -> ParseResult:
    reading = _read(source, archive, capture)
    return reading if isinstance(reading, str) else msgspec.msgpack.encode(reading)


def worker_count() -> int:
    """SCRAPEGATE_WORKERS, or else the number of cores, up to 16."""
    given = os.environ.get("SCRAPEGATE_WORKERS", "").strip()
    if not given:
        return min(16, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    if not given.isdecimal() or int(given) < 1:
        raise UsageError(f"SCRAPEGATE_WORKERS is {given!r}. Set it to a number of processes, from 1.")
    return int(given)


class Workers:
    """A pool of worker processes. Pages are parsed in this process until there are enough to justify it."""

    def __init__(self, source: Source, store: Store, archive: Archive) -> None:
        self._source, self._location, self._archive = source, store.location, archive
        self._count = worker_count()
        self._work_bytes = 0
        self._idle: queue.SimpleQueue[subprocess.Popen[bytes]] = queue.SimpleQueue()
        # Each thread hands one batch at a time to a worker, and waits for the results.
        self._threads = ThreadPoolExecutor(self._count)

    def should_use_workers(self, captures: Sequence[Capture]) -> bool:
        """Adds these pages to the work seen so far, and says whether that now justifies using workers."""
        self._work_bytes += sum(each.body.size + _OVERHEAD_BYTES_PER_PAGE for each in captures if each.body)
        return self._count > 1 and self._work_bytes >= _WORTH_WORKERS_BYTES

    def submit(self, batch: Sequence[Capture]) -> Future[list[ParseResult]]:
        return self._threads.submit(self._parse_in_worker, batch)

    def read_here(self, capture: Capture) -> Reading | str:
        return _read(self._source, self._archive, capture)

    def read(self, captures: Sequence[Capture]) -> Iterator[ParseResult]:
        """The result for each capture, in order."""
        if not self.should_use_workers(captures):
            yield from (_parse(self._source, self._archive, capture) for capture in captures)
            return
        size = max(1, min(BATCH_PAGES, len(captures) // (2 * self._count)))
        pending: deque[Future[list[ParseResult]]] = deque()
        for start in range(0, len(captures), size):
            pending.append(self.submit(captures[start : start + size]))
            if len(pending) > 8 * self._count:
                yield from pending.popleft().result()
        while pending:
            yield from pending.popleft().result()

    def _parse_in_worker(self, batch: Sequence[Capture]) -> list[ParseResult]:
        """Sends a batch to an idle worker, or to a new one, which is first told the source and the store."""
        try:
            worker, setup = self._idle.get_nowait(), b""
        except queue.Empty:
            # -P keeps the current folder, which may be a user's project, off `sys.path`.
            command = [sys.executable, "-P", "-m", __name__]
            environment = _MALLOC_ENVIRONMENT | dict(os.environ)
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
            setup = pickle.dumps((self._source, self._location))
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(setup + pickle.dumps(msgspec.msgpack.encode(batch)))
            worker.stdin.flush()
            results: list[ParseResult] | ScrapegateError = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            raise ScrapegateError(
                f"A worker ended with status {worker.wait()} while it read {len(batch)} pages, "
                f"from {batch[0].url} on. Set SCRAPEGATE_WORKERS=1 to read them in the run's own process."
            ) from None
        self._idle.put(worker)
        if isinstance(results, ScrapegateError):
            raise results
        return results

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        while not self._idle.empty():
            self._idle.get().communicate()


def _serve() -> None:
    """A worker's main loop. It ends when its input closes, which also happens if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a hook prints must not land among the results
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        source, location = pickle.load(sys.stdin.buffer)
        archive = Archive(Store(location), source.name)
        while True:
            batch = msgspec.msgpack.decode(pickle.load(sys.stdin.buffer), type=list[Capture])
            try:
                pickle.dump([_parse(source, archive, capture) for capture in batch], results)
            except ScrapegateError as error:
                pickle.dump(error, results)
            results.flush()
    os._exit(0)  # nothing is left to save, and tearing down the interpreter takes as long as a batch


if __name__ == "__main__":
    _serve()
