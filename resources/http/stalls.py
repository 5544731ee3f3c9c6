"""Notices a site that keeps a crawl waiting for pages that never arrive."""

from scrapegate.crawl.endings import TOLERANCE
from scrapegate.source.fetching import Http

MAX_WASTED_TIMEOUTS = 40
_RECOVERED_TIMEOUTS = 36
# While this many bodies have lately timed out, a body gets only a few times as long as the slowest that arrived.
_SUSPECT_BODIES = 2
_PATIENCE = 3
MIN_BODY_SECONDS = 5.0


class Stalls:
    """The time that one source's run has wasted on pages that failed slowly, over the tiles of one host.

    Each other page earns some time back, so a site that stalls on no more pages than a tile may lose never
    exceeds the limit, however large it is.
    """

    def __init__(self, http: Http) -> None:
        self._timeout_seconds, self._tries = http.timeout_seconds, http.retries + 1
        self._wasted_timeouts = self._stalled_bodies = self._slowest_body_seconds = 0.0
        # From reaching the limit until some pages have arrived again.
        self.exceeded = False

    @property
    def body_seconds(self) -> float:
        """How long to wait for a body once its headers have come."""
        if self._stalled_bodies < _SUSPECT_BODIES:
            return self._timeout_seconds
        return min(self._timeout_seconds, max(MIN_BODY_SECONDS, _PATIENCE * self._slowest_body_seconds))

    def count_body(self, timed_out: bool, seconds: float) -> None:
        """Four bodies that arrive make up for one that timed out."""
        if timed_out:
            self._stalled_bodies = min(self._stalled_bodies + 1, 2 * _SUSPECT_BODIES)
        else:
            self._stalled_bodies = max(self._stalled_bodies - 0.25, 0)
            self._slowest_body_seconds = max(self._slowest_body_seconds, seconds)

    def count(self, failed: bool, seconds: float) -> bool:
        """Takes the outcome and duration of a page, with its retries. Returns whether it stalled."""
        timeouts = seconds / self.body_seconds
        stalled = failed and timeouts >= 0.5
        change = min(timeouts, self._tries) if stalled else -self._tries * TOLERANCE / (1 - TOLERANCE)
        self._wasted_timeouts = min(max(self._wasted_timeouts + change, 0), MAX_WASTED_TIMEOUTS)
        self.exceeded = self._wasted_timeouts >= (
            _RECOVERED_TIMEOUTS if self.exceeded else MAX_WASTED_TIMEOUTS
        )
        return stalled
