"""Keeps the tiles that one process has at work within SCRAPEGATE_MEMORY_MB.

Half of it is for hosts, which each count the same. The other half is for the rows of large tiles, whose size is
estimated from their pages. docs/reference/side-by-side.md has the peaks that result.
"""

import os
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager

from scrapegate.crawl.captures import Capture
from scrapegate.errors import UsageError
from scrapegate.resources.locks.project_locks import allow_open_files
from scrapegate.resources.threads import TICK_SECONDS, check_interrupt
from scrapegate.source.definition import Source
from scrapegate.source.items import TableRows

_MB = 2**20
_DEFAULT_LIMIT_MB = 2048
# A host's connections and buffers, and the rows of a small tile.
_HOST_BYTES = 8 * _MB
_HOSTS_A_BROWSER = 16
# Locks, sockets and event loops, and Dagster's files if the host has a source to itself.
_FILES_A_HOST = 20
_OTHER_FILES = 128
# A crawl holds this much for each page, and a multiple of the size of a page that is all rows.
_BYTES_A_PAGE = 2_000
_TIMES_PAGE_SIZE = 4
_LARGEST_DETAIL_BYTES = 2 * _MB
# Reading and judging take a multiple of what the crawl held, or this much for each row of the tile's last day.
_TIMES_CRAWL = 3
_BYTES_A_ROW = 2_000
# Threads that compute share one core, so more at once would only make each end later.
_TURNS = 2
_TURN_SECONDS = 2.0

_changed = threading.Condition()
_hosts: list[float] = []
_turns: list[float] = []
_shares: set["Share"] = set()


def memory_limit_bytes() -> int:
    given = os.environ.get("SCRAPEGATE_MEMORY_MB", "").strip() or str(_DEFAULT_LIMIT_MB)
    if not given.isdecimal() or int(given) < 1:
        raise UsageError(f"SCRAPEGATE_MEMORY_MB is {given!r}. Set it to a number of megabytes, such as 4096.")
    return int(given) * _MB


def hosts_at_once() -> int:
    """As many as the memory allows, and the limit on open files, which this raises if it can."""
    hosts = memory_limit_bytes() // 2 // _HOST_BYTES
    files = allow_open_files(_OTHER_FILES + hosts * _FILES_A_HOST)
    return max(1, min(hosts, (files - _OTHER_FILES) // _FILES_A_HOST))


def _wait_until(is_ready: Callable[[], bool]) -> None:
    while not _changed.wait_for(is_ready, TICK_SECONDS):
        check_interrupt()


@contextmanager
def _among(holders: list[float], entry: Callable[[], float], has_room: Callable[[], bool]) -> Iterator[None]:
    with _changed:
        _wait_until(has_room)
        holders.append(own := entry())
    try:
        yield
    finally:
        with _changed:
            holders.remove(own)
            _changed.notify_all()


def place_for_host(source: Source) -> AbstractContextManager[None]:
    """Waits until one more host may be crawled."""
    limit, count = hosts_at_once(), _HOSTS_A_BROWSER if source.render == "browser" else 1
    return _among(_hosts, lambda: count, lambda: not _hosts or sum(_hosts) + count <= limit)


def turn_to_compute() -> AbstractContextManager[None]:
    """Lets a few threads compute at a time. A turn soon stops counting, so that long work holds nobody up."""

    def has_room() -> bool:
        return sum(time.monotonic() - began < _TURN_SECONDS for began in _turns) < _TURNS

    return _among(_turns, time.monotonic, has_room)


class Share(AbstractContextManager["Share"]):
    """The memory that one tile's rows need, for as long as its `with` lasts.

    Tiles that each waited for more would wait for ever. So one at a time may go over the limit, until it ends.
    """

    def __init__(self, source: Source) -> None:
        listing, self._room = source.listing, memory_limit_bytes() // 2
        has_details = listing and listing.has_detail_pages and not isinstance(source.detail_items, TableRows)
        self._rows_from_bytes = _LARGEST_DETAIL_BYTES if has_details else 0
        self._crawled = self._granted = 0
        self._is_over = False

    def __exit__(self, *_: object) -> None:
        with _changed:
            _shares.discard(self)
            _changed.notify_all()

    def count(self, capture: Capture) -> None:
        size = capture.body.size if capture.body and capture.body.size > self._rows_from_bytes else 0
        # Most of an HTML page is no row.
        self._crawled += _BYTES_A_PAGE + (
            size // 8 if "html" in capture.content_type else size * _TIMES_PAGE_SIZE
        )

    def may_crawl(self) -> bool:
        """Whether there is room for the pages that have been counted."""
        return self._grow_to(self._crawled)

    def wait_to_judge(self, last_rows: int) -> None:
        needed = max(self._crawled * _TIMES_CRAWL, last_rows * _BYTES_A_ROW)
        with _changed:
            _wait_until(lambda: self._grow_to(needed))

    def _grow_to(self, needed: int) -> bool:
        if self._is_over or needed <= max(self._granted, _HOST_BYTES):
            return True
        with _changed:
            others = _shares - {self}
            if needed + sum(each._granted for each in others if not each._is_over) > self._room:
                if any(each._is_over for each in others):
                    return False
                self._is_over = True
            self._granted = needed
            _shares.add(self)
            return True
