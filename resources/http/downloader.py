"""Takes one request through robots.txt, redirects and retries, and archives every response on the way."""

import asyncio
import threading
from collections.abc import Callable
from contextlib import nullcontext
from copy import copy
from functools import cached_property, partial
from typing import NamedTuple

from msgspec.structs import replace

from scrapegate.crawl.captures import BodyRef, Capture, FetchOutcome
from scrapegate.page.response import Request
from scrapegate.resources import clock
from scrapegate.resources.archive import AttemptWriter, Response
from scrapegate.resources.http.allowed_hosts import (
    AllowedHosts,
    Origin,
    host_of,
    is_loopback,
    may_share_credentials,
    origin_of,
    parse_url,
)
from scrapegate.resources.http.conditional import revalidated
from scrapegate.resources.http.hosts import Host, SourceClient
from scrapegate.resources.http.responses import (
    MAX_REDIRECTS,
    FetchError,
    RawResponse,
    archived_response_of,
    capture_of,
    decode_body,
    fetch_error_of,
    redirect_target,
)
from scrapegate.resources.http.retries import RetryPolicy, may_have_arrived
from scrapegate.resources.http.robots import Robots
from scrapegate.resources.http.stalls import Stalls
from scrapegate.resources.http.transport import SPOOL_BYTES, LoginRequests, PreparedRequest

# Bodies from this size on are decoded, hashed and compressed in a thread, so that other requests can go on.
_LARGE_BODY_BYTES = 64 * 1024
_TYPICAL_COMPRESSION_RATIO = 5
# Storing a body takes several times its size in memory, so the process stores the largest one at a time.
_storing_huge_body = threading.Lock()


class Download(NamedTuple):
    capture: Capture
    # The last response, if there was one. After a 304 it has no body.
    response: RawResponse | None = None


class Downloader:
    """Downloads the pages of one tile's attempt."""

    def __init__(
        self,
        host_named: Callable[[str], Host],
        client: SourceClient,
        allowed_hosts: AllowedHosts,
        writer: AttemptWriter,
        stalls: Stalls,
        for_probes: bool = False,
    ) -> None:
        self.client, self.writer, self.stalls, self._is_lenient = client, writer, stalls, for_probes
        self._host_named, self._allowed_hosts = host_named, allowed_hosts
        self._retry_policy = RetryPolicy(0 if for_probes else client.http.retries, stalls)

    @cached_property
    def lenient(self) -> "Downloader":
        """The same, except that a 403 does not stop the host."""
        twin = copy(self)
        twin._is_lenient = True
        return twin

    async def download(
        self,
        request: Request,
        *,
        conditional: bool = False,
        headers: dict[str, str] | None = None,
        is_robots: bool = False,
        login: LoginRequests | None = None,
    ) -> Download:
        """Follows `request` to the end of its redirects.

        With `conditional`, a page that the previous attempt has is asked for only if it has changed.
        """
        current, first_origin = request, None
        for _ in range(MAX_REDIRECTS + 1):
            prepared = await self._prepare(current, first_origin, headers or {}, is_robots)
            if login and isinstance(prepared, PreparedRequest):
                prepared = _as_part_of(login, prepared)
            if isinstance(prepared, FetchError):
                return Download(prepared.capture(request, current.url, clock.now()))
            first_origin = first_origin or origin_of(prepared.url)
            if conditional and current.method == "GET":
                prepared.archived = self.writer.previous.pop_page(current.url)
            result = await self._send_with_retries(prepared)
            if isinstance(result, FetchError):
                return Download(result.capture(request, current.url, clock.now()))
            raw, response = result
            if target := redirect_target(current, raw):
                current = target
                continue
            if unchanged := prepared.confirmed_by(raw):
                capture = revalidated(unchanged, capture_of(request, response, raw.header_map, None))
            elif prepared.archived and raw.status == 304:
                continue  # It names another version. The next request has no condition.
            else:
                error = fetch_error_of(raw, request.url, current.url, self.client.http, self.client.encoding)
                capture = capture_of(request, response, raw.header_map, error)
            return Download(
                replace(capture, request_digest=prepared.digest) if prepared.digest else capture, raw
            )
        detail = f"The site redirected more than {MAX_REDIRECTS} times."
        error = FetchError(FetchOutcome.FAILED, "redirect_loop", detail)
        return Download(error.capture(request, current.url, clock.now()))

    async def _prepare(
        self, request: Request, first_origin: Origin | None, headers: dict[str, str], is_robots: bool
    ) -> PreparedRequest | FetchError:
        """The request ready to send, or why it may not be sent.

        After a redirect, `first_origin` is where the request first went. Credentials and `headers` do not
        follow a redirect to another origin. Only robots.txt is followed to a host that is not allowed.
        """
        url = parse_url(request.url)
        if url is None:
            detail = f"{request.url[:200]!r} is not an http or https URL."
            return FetchError(FetchOutcome.FAILED, "bad_url", detail)
        origin = origin_of(url)
        name = host_of(origin)
        if not self._allowed_hosts.allows(name):
            if is_robots and first_origin:
                # A site may not point us at our own network, unless it is on this machine itself.
                is_local = is_loopback(first_origin) and is_loopback(origin)
                return PreparedRequest(
                    request, url, False, {}, is_robots, is_off_site=True, public_only=not is_local
                )
            detail = f"Not requested: {name} is not the source's own host. To allow it, add it to http.hosts."
            return FetchError(FetchOutcome.FAILED, "off_site", detail)
        same_origin = first_origin is None or may_share_credentials(first_origin, origin)
        is_own_host = self._allowed_hosts.trusts(origin)
        prepared = PreparedRequest(
            request,
            url,
            with_credentials=same_origin and is_own_host,
            headers=headers if same_origin else {},
            is_robots=is_robots,
            is_own_host=is_own_host,
            is_lenient=self._is_lenient,
        )
        if is_robots or not self.client.http.robots:
            return prepared
        host = self._host_named(name)
        robots = host.robots.get(origin[1])
        if robots is None or robots.is_expired:
            robots = await self._read_robots(host, origin[1], f"{url.origin()}/robots.txt")
        if robots.error:
            return robots.error
        if not robots.allows(url.raw_path_qs):
            detail = f"The robots.txt of {name} does not allow this URL."
            return FetchError(FetchOutcome.BLOCKED, "robots", detail)
        if robots.crawl_delay > self.client.http.max_wait_seconds:
            detail = f"The Crawl-delay of {name}, {robots.crawl_delay:g}, is more than http.max_wait_seconds."
            return FetchError(FetchOutcome.BLOCKED, "robots", detail)
        prepared.crawl_delay = robots.crawl_delay
        return prepared

    async def _read_robots(self, host: Host, port: int, url: str) -> Robots:
        """Downloads robots.txt once, however many requests wait for it. A resumed attempt reuses its copy."""
        async with host.robots_lock:
            known = host.robots.get(port)
            if known and not known.is_expired:
                return known
            capture = None if known else self.writer.captured(Request(url))
            if not capture:
                capture = (await self.download(Request(url), is_robots=True)).capture
                self.writer.add_capture(capture)
            host.robots[port] = Robots.from_capture(capture, self.writer.body)
            return host.robots[port]

    async def _send_with_retries(
        self, prepared: PreparedRequest
    ) -> tuple[RawResponse, Response] | FetchError:
        """The last response, both in memory and as archived. The responses before it are archived too."""
        host, retries_done = self._host_named(host_of(origin_of(prepared.url))), 0
        while True:
            raw = await host.send(self.client, prepared, retries_done, self.stalls)
            result = raw if isinstance(raw, FetchError) else (raw, await self._archive(prepared, raw))
            delay = self._retry_policy.delay_before_retry(raw, retries_done)
            is_login = prepared.login and prepared.login.has_credentials(prepared.request)
            if delay is None or (is_login and may_have_arrived(raw)):
                return result
            if delay:
                await asyncio.sleep(delay)
            retries_done += 1

    async def _archive(self, prepared: PreparedRequest, raw: RawResponse) -> Response:
        now = clock.now()
        ratio = _TYPICAL_COMPRESSION_RATIO if "content-encoding" in raw.header_map else 1
        size = SPOOL_BYTES if raw.spool else len(raw.body) * ratio
        if (unchanged := prepared.confirmed_by(raw)) and unchanged.body:
            body = unchanged.body
        elif login := prepared.login:
            body = self._store_body(raw, partial(login.read, raw, prepared.request.url))
        elif size < _LARGE_BODY_BYTES:
            body = self._store_body(raw)
        else:
            body = await asyncio.to_thread(self._store_large_body, raw, size)
        response = archived_response_of(prepared.request, raw, now, body)
        self.writer.add_response(response)
        return response

    def _store_large_body(self, raw: RawResponse, size: int) -> BodyRef:
        with _storing_huge_body if size >= SPOOL_BYTES else nullcontext():
            return self._store_body(raw)

    def _store_body(self, raw: RawResponse, before_masking: Callable[[], None] | None = None) -> BodyRef:
        decode_body(raw, self.client.http, self.client.secrets, before_masking)
        return self.writer.store(raw.body)


def _as_part_of(login: LoginRequests, prepared: PreparedRequest) -> PreparedRequest | FetchError:
    """A login may pass between the source's own hosts, but its credentials go to no other."""
    is_downgrade = login.needs_https and prepared.url.scheme != "https"
    if login.has_credentials(prepared.request) and (is_downgrade or not prepared.is_own_host):
        detail = (
            f"Its credentials would go to {prepared.url.origin()}, which is another site than that of "
            "http.login.url. If you trust it, set http.login.url to a URL there."
        )
        return FetchError(FetchOutcome.FAILED, "login_failed", detail)
    prepared.login, prepared.with_credentials = login, prepared.is_own_host
    return prepared
