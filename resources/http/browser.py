"""Renders pages in Chromium. The browser has no network access: the downloader makes each request for it."""

import asyncio
import shutil
from contextlib import AsyncExitStack, suppress
from functools import partial
from weakref import WeakKeyDictionary

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.page.markup.body import as_utf8
from scrapegate.page.response import Page, Request
from scrapegate.resources import clock
from scrapegate.resources.archive import Response
from scrapegate.resources.http.downloader import Download, Downloader
from scrapegate.resources.http.login.signs import TURNED_AWAY
from scrapegate.resources.http.responses import (
    FRAMING_HEADERS,
    FetchError,
    RawResponse,
    capture_of,
    fetch_error_of,
)
from scrapegate.resources.http.transport import user_agent
from scrapegate.source.pagination import CURSOR_HEADER

try:
    from playwright import async_api as playwright
except ImportError:
    raise UsageError(
        "`render: browser` needs Playwright. Install scrapegate with its `browser` extra."
    ) from None

_PROGRAMS = ("chromium", "chromium-browser", "google-chrome", "google-chrome-stable")
_NO_NETWORK = [
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--no-proxy-server",
    "--webrtc-ip-handling-policy=disable_non_proxied_udp",
]
_FETCHED_TYPES = ("document", "script", "stylesheet", "xhr", "fetch")
_CACHED_TYPES = ("script", "stylesheet")
# The browser's own headers would describe another client than the one that sends the request.
_DROPPED_HEADERS = (
    "user-agent",
    "sec-",
    "accept-encoding",
    "cookie",
    "host",
    "content-",
    "connection",
    "if-",
)
_HTML = "text/html; charset=utf-8"
_POLL_SECONDS = 0.5
# A page whose markup keeps changing, like a carousel, is ready after this many polls with no new request.
_IDLE_POLLS = 6
_MAX_REQUESTS_PER_PAGE = 200


class Browser:
    """One Chromium for a run, started when the first page needs it."""

    def __init__(self) -> None:
        self._program = next(filter(None, map(shutil.which, _PROGRAMS)), None)
        if not self._program:
            raise UsageError(f"`render: browser` needs one of these on PATH: {', '.join(_PROGRAMS)}.")
        self._exits = AsyncExitStack()
        self._starting = asyncio.Lock()
        self._chromium: playwright.Browser | None = None
        # Scripts and styles are fetched once for each tile.
        self._assets: WeakKeyDictionary[Downloader, dict[Request, asyncio.Task[Download]]] = (
            WeakKeyDictionary()
        )

    async def close(self) -> None:
        await self._exits.aclose()

    async def _started(self) -> playwright.Browser:
        async with self._starting:
            if not (self._chromium and self._chromium.is_connected()):
                driver = await self._exits.enter_async_context(playwright.async_playwright())
                launch = partial(driver.chromium.launch, executable_path=self._program, args=_NO_NETWORK)
                try:
                    self._chromium = await launch(chromium_sandbox=True)
                except playwright.Error:
                    # Chromium's sandbox does not start for root, nor in most containers.
                    try:
                        self._chromium = await launch()
                    except playwright.Error as error:
                        raise ScrapegateError(f"Could not start {self._program}: {error.message}") from error
                self._exits.push_async_callback(self._chromium.close)
            return self._chromium

    async def render(self, downloader: Downloader, request: Request) -> Download:
        """Downloads and renders a page. Other responses are returned as they came, and a challenge is never run."""
        capture, raw = await downloader.download(request)
        if capture.outcome is not FetchOutcome.OK or not (raw and raw.is_html):
            return Download(capture, raw)
        http, encoding = downloader.client.http, downloader.client.encoding
        if encoding:
            decoded = as_utf8(Page(raw.body), encoding)
            raw = RawResponse(raw.status, raw.headers, raw.header_map | {"content-type": _HTML}, decoded)
        chromium = await self._started()
        rendering = _PageRender(downloader, raw, self._assets.setdefault(downloader, {}))
        try:
            async with await chromium.new_context(
                user_agent=user_agent(http), service_workers="block"
            ) as context:
                await context.route("**/*", rendering.serve)
                markup = await rendering.wait_until_ready(await context.new_page(), capture.url)
        except playwright.Error as error:
            rendering.fail(downloader.client.secrets.mask(error.message.splitlines()[0]))
        await rendering.wait_for_requests()
        if rendering.error:
            return Download(rendering.error.capture(request, capture.url, clock.now()))
        # Only a byte order mark outranks the source's `encoding` when the markup is read.
        markup_bytes = markup.encode("utf-8-sig" if encoding else "utf-8", errors="replace")
        body = downloader.client.secrets.mask_bytes(markup_bytes)
        ref = await asyncio.to_thread(downloader.writer.store, body)
        # ETag and Last-Modified are left out: they describe the bare page, not what its scripts loaded.
        header_map = {
            name: value
            for name, value in raw.header_map.items()
            if name in ("link", "age", "date", CURSOR_HEADER)
        }
        header_map["content-type"] = _HTML
        body_error = "too_large" if len(body) > http.max_body_bytes else ""
        final_request = (
            Request(capture.url, pass_number=request.pass_number) if capture.url != request.url else request
        )
        response = Response(
            final_request, clock.now(), 200, list(header_map.items()), ref, body_error, rendered=True
        )
        downloader.writer.add_response(response)
        rendered = RawResponse(200, [], header_map, body, body_error)
        fetch_error = fetch_error_of(rendered, request.url, rendering.url, http, None)
        return Download(capture_of(request, response, header_map, fetch_error), rendered)


class _PageRender:
    """One page being rendered. The render fails unless the page's own scripts and API calls all arrive."""

    def __init__(
        self, downloader: Downloader, document: RawResponse, assets: dict[Request, asyncio.Task[Download]]
    ) -> None:
        self._downloader, self._assets = downloader, assets
        self._document: RawResponse | None = document
        self._in_flight = self._requests = 0
        self.error: FetchError | None = None
        self.url = ""

    def fail(self, cause: str, outcome: FetchOutcome = FetchOutcome.FAILED, reason: str = "render") -> None:
        self.error = self.error or FetchError(outcome, reason, f"The page could not be rendered: {cause}")

    async def wait_until_ready(self, page: playwright.Page, url: str) -> str:
        """The markup once it stops changing. Time spent on requests does not count towards the timeout."""
        seconds_left = self._downloader.client.http.timeout_seconds
        await page.goto(url, wait_until="commit")
        before, idle_polls = None, 0
        while not self.error:
            await asyncio.sleep(_POLL_SECONDS)
            if self._in_flight:
                continue
            try:
                async with asyncio.timeout(seconds_left):
                    state = self._requests, await page.content()
            except TimeoutError:
                self.fail("its scripts did not finish within http.timeout_seconds.")
                break
            except playwright.Error:
                # The page is navigating, or has crashed.
                state = None
            seconds_left -= _POLL_SECONDS
            idle_polls = idle_polls + 1 if state and before and state[0] == before[0] else 0
            if (
                state
                and idle_polls
                and not self._in_flight
                and (state == before or idle_polls >= _IDLE_POLLS)
            ):
                self.url = page.url
                return state[1]
            if seconds_left <= 0:
                self.fail("it did not stop changing within http.timeout_seconds.")
            before = state
        return ""

    async def wait_for_requests(self) -> None:
        """Waits for the requests in flight, so that their responses are archived before the attempt ends."""
        while self._in_flight:
            await asyncio.sleep(_POLL_SECONDS / 10)

    async def serve(self, route: playwright.Route) -> None:
        """Handles one request that the browser makes."""
        self._in_flight += 1
        try:
            raw = await self._response_to(route.request)
            # The page may have been closed meanwhile.
            with suppress(playwright.Error):
                if raw is None:
                    await route.abort("aborted")
                else:
                    headers = {
                        name: value for name, value in raw.header_map.items() if name not in FRAMING_HEADERS
                    }
                    await route.fulfill(status=raw.status, headers=headers, body=raw.body)
        except ScrapegateError as error:
            self.fail(str(error))
        finally:
            self._in_flight -= 1

    async def _response_to(self, browser_request: playwright.Request) -> RawResponse | None:
        """None aborts the request. The first request is for the page itself, which is downloaded already."""
        if self._document:
            document, self._document = self._document, None
            return document
        if browser_request.resource_type not in _FETCHED_TYPES or self.error:
            return None
        self._requests += 1
        if self._requests > _MAX_REQUESTS_PER_PAGE:
            self.fail(f"it made more than {_MAX_REQUESTS_PER_PAGE} requests.")
            return None
        sent, mask = browser_request.post_data_buffer, self._downloader.client.secrets.mask
        body = mask(sent.decode(errors="replace")) if sent else None
        request = Request(
            mask(browser_request.url),
            browser_request.method,
            body,
            browser_request.headers.get("content-type"),
        )
        headers = {
            name: value
            for name, value in browser_request.headers.items()
            if not name.startswith(_DROPPED_HEADERS)
        }
        if browser_request.resource_type not in _CACHED_TYPES:
            capture, raw = await self._downloader.download(request, headers=headers)
        else:
            if request not in self._assets:
                self._assets[request] = asyncio.create_task(
                    self._downloader.download(request, headers=headers)
                )
            capture, raw = await self._assets[request]
        if self._downloader.client.http.login and capture.reason in TURNED_AWAY:
            self._assets.pop(request, None)
            self.fail(f"it needs {request.url}. {capture.detail}", capture.outcome, capture.reason)
            return None
        if capture.outcome in (FetchOutcome.OK, FetchOutcome.GONE) or capture.reason in ("login", "http_401"):
            return raw
        # Other sites' scripts, and URLs that robots.txt disallows, are left out without failing the page.
        if capture.reason not in ("off_site", "robots", "bad_url"):
            self._assets.pop(request, None)
            reason = "budget" if capture.reason == "budget" else "render"
            self.fail(f"it needs {request.url}. {capture.detail}", capture.outcome, reason)
        return None
