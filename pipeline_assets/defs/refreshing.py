"""When a run that is still crawling refreshes the published file."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager

# Tiles that end within this time of each other share a refresh.
_GATHER_SECONDS = 1.0
# While tiles keep ending, a refresh takes time from them, so it comes less often.
_BUSY_SECONDS = 5.0
_REST_TIMES_DURATION = 2
_BUSY_REST_TIMES_DURATION = 15


class RefreshTimer:
    def __init__(self) -> None:
        self._outdated_since = math.inf
        self._ended = self._duration = 0.0

    def tile_ended(self) -> None:
        self._outdated_since = min(self._outdated_since, time.monotonic())

    def is_due(self, busy: bool) -> bool:
        """`busy` is whether a tile has ended just now."""
        gather, rest = (
            (_BUSY_SECONDS, _BUSY_REST_TIMES_DURATION) if busy else (_GATHER_SECONDS, _REST_TIMES_DURATION)
        )
        return time.monotonic() >= max(self._outdated_since + gather, self._ended + rest * self._duration)

    @contextmanager
    def refreshing(self) -> Iterator[None]:
        began, self._outdated_since = time.monotonic(), math.inf
        try:
            yield
        finally:
            self._ended = time.monotonic()
            self._duration = self._ended - began
