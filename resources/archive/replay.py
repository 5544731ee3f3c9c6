"""Serves a crawl's requests from an archived attempt, with no network."""

import json
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime, time
from functools import cached_property
from urllib.parse import parse_qsl

from msgspec.structs import replace

from scrapegate.config.credentials import MASK, SECRET
from scrapegate.crawl.captures import BodyRef, Capture, FetchOutcome
from scrapegate.page.response import Page, Request
from scrapegate.resources.archive.schema import Attempt
from scrapegate.resources.archive.unmasked import Unmasked
from scrapegate.source.placeholders import with_query
from scrapegate.values.links import as_sent


def page_of(capture: Capture, read: Callable[[BodyRef], bytes]) -> Page:
    body = read(capture.body) if capture.body else b""
    return Page(body, capture.url, capture.content_type, capture.fetched_at, not capture.whatwg_links)


def canonical_request(request: Request) -> Request:
    """`request` with its escapes, spaces and order of parameters normalised, since crawlers differ in those."""
    from w3lib.url import canonicalize_url  # Slow to import, and only imported attempts need it.

    url, body = (SECRET.sub(MASK.format(r"\1"), text) for text in (request.url, request.body or ""))
    with suppress(ValueError):
        url = canonicalize_url(as_sent(url))
    if body:
        try:
            body = json.dumps(json.loads(body), sort_keys=True)
        except (ValueError, RecursionError):
            body = repr(sorted(parse_qsl(body, keep_blank_values=True)))
    return Request(url, request.method, body or None, pass_number=request.pass_number)


class ReplayFetcher:
    """A `Fetcher` over one attempt. For an imported attempt, `captures` is keyed by `canonical_request`."""

    concurrency = 1

    def __init__(
        self, attempt: Attempt, captures: dict[Request, Capture], read: Callable[[BodyRef], bytes]
    ) -> None:
        self._attempt, self._captures, self._read = attempt, captures, read
        self._unmasked = Unmasked(attempt)

    async def fetch(self, request: Request, needs_headers: bool = False) -> Capture:
        if self._unmasked:
            request = self._unmasked.request(request)
        if not self._attempt.imported:
            capture = self._captures.get(request) or self._respelt.get(request)
        elif capture := self._captures.get(canonical_request(request)):
            url = request.url if capture.url == capture.request.url else capture.url
            capture = replace(capture, request=request, url=url)
        if capture:
            return capture
        day = self._attempt.day
        detail = f"The archive of {day} has no response to this request."
        return Capture(
            request,
            FetchOutcome.FAILED,
            datetime.combine(day, time(), UTC),
            request.url,
            "not_archived",
            detail,
        )

    @cached_property
    def _respelt(self) -> dict[Request, Capture]:
        """Earlier versions put a second `?` between a tile's own query and the listing's. These are by today's URL."""
        found = {}
        for request, capture in self._captures.items():
            own, _, added = request.url.rpartition("?")
            if "?" in own:
                found[replace(request, url=with_query(own, added.split("&")))] = capture
        return found

    def page(self, capture: Capture) -> Page:
        return page_of(capture, self._read)
