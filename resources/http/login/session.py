"""Keeps a source logged in for a run."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable

from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.response import Page, Request
from scrapegate.resources import clock
from scrapegate.resources.http.downloader import Download, Downloader
from scrapegate.resources.http.hosts import SourceClient
from scrapegate.resources.http.login.exchange import LOGIN_PASS, LoginExchange
from scrapegate.resources.http.login.looks import KnownLooks, Look, Witness
from scrapegate.resources.http.login.refusals import Refusals
from scrapegate.resources.http.login.signs import LoginPages, shows
from scrapegate.resources.http.responses import FetchError
from scrapegate.source.login import Login

# A login that failed without being refused, as when the site is down, is tried again after this long.
RETRY_SECONDS = 60
_LOOKS_LIKE_A_GUESTS = "The page looks like a guest's. If it is not, set http.login.logged_in."

Get = Callable[[Downloader, Request], Awaitable[Download]]


class LoginSession:
    """One login serves every tile. The first request to meet an expired session logs in again, and is repeated.

    Logins cannot loop. Each one settles a request, and once one has not helped, there is another only when the
    witness, a page that was served before, is no longer served.
    """

    def __init__(self, login: Login, client: SourceClient, refusals: Refusals) -> None:
        self._login, self._client, self._refusals = login, client, refusals
        self._pages, self._looks = LoginPages([login.url]), KnownLooks()
        self._state = client.transport.login_state
        self._logins, self._renewal_was_futile = 0, False
        self._error: FetchError | None = None
        self._refusal_unless_served: FetchError | None = None
        self._retry_at = math.inf
        self._lock, self._idle, self._in_flight = asyncio.Lock(), asyncio.Event(), 0
        self._guests_may_get_404 = True
        # The content types, besides HTML, in which `logged_in` has been seen.
        self._marked_types: set[str] = set()

    async def fetch(self, downloader: Downloader, request: Request, get: Get) -> Capture:
        while True:
            async with self._lock:
                if not self._logins or time.monotonic() > self._retry_at:
                    await self._log_in(downloader)
                session = self._logins
            if self._error:
                return self._error.capture(request, request.url, clock.now())
            self._in_flight += 1
            try:
                # A 403 may only mean that the session has expired, so it stops the host only if it is repeated.
                page = await get(downloader.lenient, request)
            finally:
                self._in_flight -= 1
                self._idle.set()
            why, look = self._guest_sign(page)
            if not (why or self._has_changed(page, look) or self._may_be_hidden(page)):
                return self._accepted(page, look or self._archived_look(downloader, page.capture))
            async with self._lock:
                if session == self._logins and not self._error:
                    return await self._settle(downloader, page, get)

    async def _settle(self, downloader: Downloader, page: Download, get: Get) -> Capture:
        """Finds out whether `page` came from an expired session, and if so renews that. Nothing else is under way."""
        # The answer to a request of the old session could overwrite the new one's cookie.
        while self._in_flight:
            self._idle.clear()
            await self._idle.wait()
        request = page.capture.request
        why, look = self._guest_sign(page)
        if why and not self._looks.witness() and (refusal := self._refusal_unless_served):
            self._error = refusal
            self._refusals.note(refusal)
            return refusal.capture(request, request.url, clock.now())
        witness = self._looks.witness(page.capture.url if look else "")
        if self._is_worth_a_login(why, look) or (
            witness and not await self._serves(witness, downloader, get)
        ):
            await self._log_in(downloader)
            if self._error:
                return self._error.capture(request, request.url, clock.now())
            why, look = self._guest_sign(page := await get(downloader, request))
            self._state.settle()
            self._guests_may_get_404 &= page.capture.outcome is not FetchOutcome.GONE
            if self._has_changed(page, look):
                if witness and await self._serves(witness, downloader, get):
                    self._looks.of_members.add(look)
                else:
                    why = _LOOKS_LIKE_A_GUESTS
        elif page.capture.reason == "http_403":
            why, look = self._guest_sign(page := await get(downloader, request))
        if not why:
            return self._accepted(page, look)
        self._renewal_was_futile = True
        self._looks.of_guests.add(look)
        reason = page.capture.reason if page.capture.reason.startswith("http_4") else "login"
        detail = f"{why} The login at {self._client.secrets.mask(self._login.url)} does not open this page."
        return replace(page.capture, outcome=FetchOutcome.BLOCKED, reason=reason, detail=detail)

    def _is_worth_a_login(self, why: str, look: Look | None) -> bool:
        """If not, the witness decides. A page that only lacks the link to log out may be of another template."""
        if why:
            return not self._renewal_was_futile
        invites_login = look and look.invites_login and look not in self._looks.of_members
        return bool(invites_login) or self._state.has_lost_cookie

    async def _log_in(self, downloader: Downloader) -> None:
        exchange = LoginExchange(self._login, downloader)
        with self._refusals.one_run_at_a_time():
            self._error, self._pages = self._refusals.earlier() or await exchange.run(), exchange.pages
            self._logins += 1
            self._retry_at = math.inf
            if not self._error:
                self._looks.after_login = exchange.look
                self._refusal_unless_served = exchange.refusal_unless_served
            elif self._error.reason == "login_refused":
                self._refusals.note(self._error)
            else:
                self._retry_at = time.monotonic() + RETRY_SECONDS

    def _guest_sign(self, page: Download) -> tuple[str, Look | None]:
        """Why this is surely not the logged-in page, if it is not. And its look, if only that can tell."""
        capture, raw = page
        if self._pages.turned_away(capture, raw.body if raw else b""):
            is_refusal = capture.outcome is FetchOutcome.BLOCKED and capture.status
            return capture.detail if is_refusal else "The site redirected to its login page.", None
        if capture.outcome is not FetchOutcome.OK or not raw or raw.status == 304:
            return "", None
        if not self._login.logged_in:
            look = self._pages.look_of(raw.body) if raw.is_html else Look(is_html=False)
            return _LOOKS_LIKE_A_GUESTS if look in self._looks.of_guests else "", look
        text = self._client.secrets.mask(self._login.logged_in)
        if shows(Page(raw.body, capture.url, capture.content_type), text, self._client.encoding):
            self._marked_types.add(capture.content_type)
        elif raw.is_html or capture.content_type in self._marked_types:
            return "The page lacks the text of http.login.logged_in.", None
        return "", None

    def _archived_look(self, downloader: Downloader, capture: Capture) -> Look | None:
        """A day on which nothing has changed must still learn how each kind of page looks."""
        is_unchanged = capture.status == 304 and "html" in capture.content_type and not self._login.logged_in
        if is_unchanged and capture.body and not self._looks.knows(capture.url):
            return self._pages.look_of(downloader.writer.body(capture.body))
        return None

    def _has_changed(self, page: Download, look: Look | None) -> bool:
        """Whether the session may have expired into a guest's pages, which come with status 200."""
        if look is None or look.offers_logout:
            return False
        return self._looks.is_new(page.capture.url, look) or self._state.has_lost_cookie

    def _may_be_hidden(self, page: Download) -> bool:
        """Whether the page may be gone only because the site tells guests so."""
        capture, raw = page
        if capture.outcome is not FetchOutcome.GONE or not (raw and self._guests_may_get_404):
            return False
        return bool(self._looks.witness()) and not self._pages.look_of(raw.body).offers_logout

    async def _serves(self, witness: Witness, downloader: Downloader, get: Get) -> bool:
        page = await get(downloader.lenient, replace(witness.request, pass_number=LOGIN_PASS))
        why, look = self._guest_sign(page)
        if why or page.capture.outcome is FetchOutcome.GONE:
            return False
        return look is None or look.offers_logout or look == witness.look or not witness.look.is_html

    def _accepted(self, page: Download, look: Look | None) -> Capture:
        capture = page.capture
        if capture.outcome is FetchOutcome.OK:
            self._looks.add(capture.request, capture.url, look or Look(is_html=False))
        return capture
