"""When a request is retried, and after how long.

A request is retried after a timeout, a failed connection, a body that was cut off, or one of
`RETRY_STATUSES`, up to `http.retries` times. The wait doubles each time, unless the host says how long to wait.
"""

import time

from scrapegate.resources.http.responses import FetchError, RawResponse, parse_http_date
from scrapegate.resources.http.stalls import Stalls

RETRY_STATUSES = frozenset({408, 425, 429, 500, 502, 503, 504, 520, 521, 522, 523, 524})
FIRST_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 60
_MAX_RETRY_AFTER_SECONDS = 7 * 24 * 3600
# After this many requests in a row have failed every retry, the site is taken to be down.
_MAX_FAILURES_IN_A_ROW = 3


class RetryPolicy:
    """Decides the retries of one tile's crawl. While the site is down, each request is sent only once."""

    def __init__(self, max_retries: int, stalls: Stalls) -> None:
        self._max_retries, self._stalls = max_retries, stalls
        self._failures_in_a_row = 0

    def delay_before_retry(self, result: RawResponse | FetchError, retries_done: int) -> float | None:
        """The seconds to sleep before sending the request again, or None if `result` is final."""
        if not _is_temporary_failure(result):
            self._failures_in_a_row = 0
            return None
        host_is_paused = isinstance(result, RawResponse) and (
            result.status == 429 or retry_after_seconds(result)
        )
        site_is_down = self._failures_in_a_row >= _MAX_FAILURES_IN_A_ROW and not host_is_paused
        if (
            retries_done == self._max_retries
            or site_is_down
            or (self._stalls.exceeded and _timed_out(result))
        ):
            self._failures_in_a_row += 1
            return None
        # The rate limiter does the waiting for a paused host.
        return 0 if host_is_paused else backoff_seconds(retries_done)


def may_have_arrived(result: RawResponse | FetchError) -> bool:
    """Whether the site may have acted on the request. A login that it may have counted is not sent again."""
    return result.reason == "timeout" if isinstance(result, FetchError) else result.status not in (502, 503)


def _timed_out(result: RawResponse | FetchError) -> bool:
    return (result.reason if isinstance(result, FetchError) else result.body_error) == "timeout"


def _is_temporary_failure(result: RawResponse | FetchError) -> bool:
    if isinstance(result, FetchError):
        return result.reason in ("timeout", "unreachable", "proxy")
    return result.status in RETRY_STATUSES or (
        result.status < 300 and result.body_error in ("cut_off", "timeout")
    )


def backoff_seconds(retries_done: int) -> float:
    return min(FIRST_BACKOFF_SECONDS * 2.0**retries_done, _MAX_BACKOFF_SECONDS)


def retry_after_seconds(response: RawResponse) -> float | None:
    """The wait that `Retry-After` asks for. A date counts from the server's `Date`, since clocks differ."""
    text = response.header_map.get("retry-after", "").strip()
    if text.replace(".", "", 1).isdecimal():
        seconds = float(text)
    elif until := parse_http_date(text):
        seconds = until - (parse_http_date(response.header_map.get("date", "")) or time.time())
    else:
        return None
    return min(seconds, _MAX_RETRY_AFTER_SECONDS) if seconds > 0 else None
