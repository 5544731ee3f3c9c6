"""The site that a source is drafted for: a few of its pages, each requested once."""

import asyncio
from collections.abc import Callable
from datetime import date

from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, Fetcher, FetchOutcome
from scrapegate.crawl.endings import ListingResult
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.listing_fetcher import ListingFetcher
from scrapegate.crawl.plan import listing_of, listing_queries, plan_for
from scrapegate.crawl.tile import crawl_queries
from scrapegate.extraction.listing import ListingReading, read_listing
from scrapegate.page.document import Document
from scrapegate.page.response import Page, Request
from scrapegate.source.definition import Source
from scrapegate.source.listing import Listing

# Neither counts robots.txt, redirects or retries.
MAX_REQUESTS = 50
LISTING_PAGES = 10


def may_pass(capture: Capture) -> bool:
    """Whether the page did not arrive for a cause that says nothing of tomorrow."""
    causes = ("timeout", "unreachable", "proxy", "cut_off", "host_stopped")
    return capture.reason in causes or capture.status in (408, 429) or (capture.status or 0) >= 500


class Site:
    """A `Fetcher` that remembers its answers. Past a limit, a request fails with the reason `budget`."""

    concurrency = 1

    def __init__(
        self, fetcher: Fetcher, loop: asyncio.Runner, day: date, on_request: Callable[[int], None]
    ) -> None:
        self._fetcher, self._loop, self.day, self._on_request = fetcher, loop, day, on_request
        self.captures: dict[Request, Capture] = {}
        self._documents: dict[Request, Document] = {}
        self.requests = 0
        self.max_listing_pages = LISTING_PAGES
        # While a listing is crawled, the pages that have arrived.
        self._listing_pages: set[Request] | None = None

    async def fetch(self, request: Request, needs_headers: bool = False) -> Capture:
        request, pages = replace(request, pass_number=0), self._listing_pages
        is_too_deep = pages is not None and request not in pages and len(pages) >= self.max_listing_pages
        if is_too_deep or (request not in self.captures and self.requests >= MAX_REQUESTS):
            when = next(iter(self.captures.values())).fetched_at
            return Capture(request, FetchOutcome.FAILED, when, request.url, "budget", "Not requested.")
        if request not in self.captures:
            self.captures[request] = capture = await self._fetcher.fetch(request, needs_headers)
            if capture.outcome is FetchOutcome.OK:
                self.captures.setdefault(Request(capture.url), replace(capture, request=Request(capture.url)))
            self.requests += capture.reason not in ("robots", "off_site")
            self._on_request(self.requests)
        if pages is not None and self.captures[request].outcome is FetchOutcome.OK:
            pages.add(request)
        return self.captures[request]

    def page(self, capture: Capture) -> Page:
        return self._fetcher.page(capture)

    def capture(self, url: str) -> Capture:
        return self._loop.run(self.fetch(Request(url)))

    def get(self, url: str) -> Document | None:
        capture = self.capture(url)
        if capture.outcome is FetchOutcome.OK and capture.request not in self._documents:
            self._documents[capture.request] = Document(self.page(capture))
        return self._documents.get(capture.request)

    def ended_as(self, outcome: FetchOutcome) -> list[Capture]:
        return [each for each in self.captures.values() if each.outcome is outcome]

    def outages(self) -> list[Capture]:
        return list(filter(may_pass, self.captures.values()))

    def link_header(self, page: Document) -> str:
        return self.capture(page.page.url).link_header

    def crawl_listing(self, source: Source) -> ListingResult:
        """The start of the listing as a run would crawl it, without its detail pages."""

        def read(listing: Listing, capture: Capture) -> ListingReading:
            return read_listing(source, listing, self.page(capture))

        fetcher = ListingFetcher(self, read, source.inputs_of(source.key), None)
        plan = plan_for(source, next(iter(source.tiles)), self.day)
        self._listing_pages = set()
        try:
            queries = listing_queries(plan, listing_of(source))
            return self._loop.run(crawl_queries(fetcher, queries, is_incremental=False))
        finally:
            self._listing_pages = None

    def with_detail_pages(self, crawled: ListingResult) -> list[ListedItem]:
        """The items that have no link, and those whose page has been requested."""
        items = [replace(each, detail=self.captures.get(Request(each.link or ""))) for each in crawled.items]
        return [each for each in items if each.detail or not each.link]
