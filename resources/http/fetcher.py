"""The `Fetcher` that a live crawl uses."""

import time
from collections.abc import Awaitable
from functools import partial
from typing import TYPE_CHECKING

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.response import Page, Request
from scrapegate.resources import clock
from scrapegate.resources.archive.replay import page_of
from scrapegate.resources.http.downloader import Download, Downloader
from scrapegate.resources.http.login.session import LoginSession
from scrapegate.resources.http.responses import FetchError

if TYPE_CHECKING:
    from scrapegate.resources.http.browser import Browser

# The crawl gives up after this many pages in a row have ended for one of these reasons.
GIVE_UP_AFTER = 25
_GIVE_UP_REASONS = ("challenge", "timeout", "unreachable", "proxy")
# While the host is over its limit of `Stalls`, a tile gives up once it has had this many of its own.
_STALLS_IN_A_TILE = 3


class LiveFetcher:
    """Fetches from the network. A page that the attempt has already, as after a resume, is not fetched again."""

    def __init__(self, downloader: Downloader, browser: "Browser | None", login: LoginSession | None) -> None:
        self.concurrency = downloader.client.politeness.concurrency
        self._downloader, self._writer, self._browser = downloader, downloader.writer, browser
        self._login = login
        self._failures_in_a_row = self._stalled_pages = 0
        # Once the crawl has given up, this is the outcome of every further request.
        self._gave_up: FetchError | None = None

    async def fetch(self, request: Request, needs_headers: bool = False) -> Capture:
        capture = self._writer.captured(request)
        if capture is None:
            capture = await self._download(request, needs_headers)
            self._writer.add_capture(capture)
        return capture

    async def _download(self, request: Request, needs_headers: bool) -> Capture:
        if self._gave_up:
            return self._gave_up.capture(request, request.url, clock.now())
        started = time.monotonic()
        if self._login:
            capture = await self._login.fetch(self._downloader, request, partial(self._get, needs_headers))
        else:
            capture, _ = await self._get(needs_headers, self._downloader, request)
        if why := self._reason_to_give_up(capture, time.monotonic() - started):
            detail = f"Not requested, after {why} like this: {capture.detail}"
            self._gave_up = self._gave_up or FetchError(capture.outcome, capture.reason, detail)
        return capture

    def _get(self, needs_headers: bool, downloader: Downloader, request: Request) -> Awaitable[Download]:
        if self._browser:
            return self._browser.render(downloader, request)
        return downloader.download(
            request, conditional=downloader.client.http.conditional and not needs_headers
        )

    def _reason_to_give_up(self, capture: Capture, seconds: float) -> str:
        self._failures_in_a_row = self._failures_in_a_row + 1 if capture.reason in _GIVE_UP_REASONS else 0
        stalls = self._downloader.stalls
        if stalls.count(capture.outcome is FetchOutcome.FAILED, seconds):
            self._stalled_pages += 1
            if stalls.exceeded and self._stalled_pages >= _STALLS_IN_A_TILE:
                return f"{self._stalled_pages:,} pages kept the crawl waiting and ended"
        return f"{GIVE_UP_AFTER} pages in a row ended" if self._failures_in_a_row == GIVE_UP_AFTER else ""

    def page(self, capture: Capture) -> Page:
        return page_of(capture, self._writer.body)
