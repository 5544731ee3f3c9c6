"""Sends requests to one host within its rate limit, and pauses or stops the host when it refuses them."""

import asyncio
import time
from contextlib import nullcontext
from dataclasses import dataclass
from functools import partial

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.resources.http.connections import departure
from scrapegate.resources.http.rate_limit.limiter import HostStopped, RateLimiter
from scrapegate.resources.http.responses import FetchError, RawResponse
from scrapegate.resources.http.retries import backoff_seconds, retry_after_seconds
from scrapegate.resources.http.robots import Robots
from scrapegate.resources.http.secrets import Secrets
from scrapegate.resources.http.stalls import Stalls
from scrapegate.resources.http.transport import PreparedRequest, Transport
from scrapegate.source.fetching import Http, Politeness

# Nothing reads the body of a redirect or an error, so it is not worth a long wait.
UNREAD_BODY_SECONDS = 2.0
# A shorter interval is kept on average. Keeping each gap would slow the crawl.
_EXACT_INTERVAL_SECONDS = 0.05


@dataclass
class SourceClient:
    """One source's HTTP settings, and how many requests it has made in this run."""

    politeness: Politeness
    http: Http
    encoding: str | None
    secrets: Secrets
    transport: Transport
    requests: int = 0


class Host:
    """What a run knows about one host. Every source and tile of the run shares it."""

    def __init__(self, name: str, limiter: RateLimiter) -> None:
        self.name = name
        # By port, since http and https each have their own file.
        self.robots: dict[int, Robots] = {}
        self.robots_lock = asyncio.Lock()
        self._limiter = limiter

    async def send(
        self, client: SourceClient, prepared: PreparedRequest, retries_done: int, stalls: Stalls
    ) -> RawResponse | FetchError:
        """Waits for the rate limit, and sends the request once.

        A refusal takes effect before the request's slot is released, so no waiting request gets past it.
        """
        politeness, http = client.politeness, client.http
        if not prepared.is_robots and not self._limiter.stop_reason:
            if client.requests >= politeness.max_requests:
                detail = f"Not requested: this run has used up politeness.max_requests ({client.requests})."
                return FetchError(FetchOutcome.FAILED, "budget", detail)
            client.requests += 1
        interval = max(60 / politeness.requests_per_minute, prepared.crawl_delay)
        try:
            slot = await self._limiter.acquire(interval, politeness.concurrency, http.max_wait_seconds)
        except HostStopped as reason:
            detail = f"Not requested, because {self.name} {reason}. It gets no more requests in this run."
            return FetchError(FetchOutcome.BLOCKED, "host_stopped", detail)
        try:
            is_exact = interval > _EXACT_INTERVAL_SECONDS
            departure.set(partial(self._limiter.departing, interval) if is_exact else nullcontext)
            opened = await client.transport.open(prepared)
            if isinstance(opened, FetchError):
                return opened
            response, stream = opened
            async with stream:
                if response.status >= 300:
                    await self._obey_refusal(response, prepared, retries_done, http)
                    await client.transport.read_body(response, stream, UNREAD_BODY_SECONDS)
                else:
                    started = time.monotonic()
                    await client.transport.read_body(response, stream, stalls.body_seconds)
                    stalls.count_body(response.body_error == "timeout", time.monotonic() - started)
            return response
        finally:
            await self._limiter.release(slot)

    async def _obey_refusal(
        self, response: RawResponse, prepared: PreparedRequest, retries_done: int, http: Http
    ) -> None:
        """A 403 stops the host, and so does a 429 on the last retry. `Retry-After` or a 429 pauses it."""
        # By RFC 9309, a 403 for robots.txt only means that there is none.
        if response.status == 403 and not (prepared.is_robots or prepared.is_lenient):
            or_proxy = f"or the {response.proxy} " if response.proxy else ""
            self._limiter.stop(f"{or_proxy}answered 403 Forbidden to {prepared.request.url}")
        elif response.status == 429 and retries_done == http.retries:
            self._limiter.stop(
                f"still answered 429 Too Many Requests to {prepared.request.url} after {retries_done} retries"
            )
        if seconds := retry_after_seconds(response):
            await self._limiter.pause(seconds)
        elif response.status == 429:
            await self._limiter.pause(min(2 * backoff_seconds(retries_done), http.max_wait_seconds))
