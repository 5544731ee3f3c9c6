"""Makes every request of a crawl: counts it, reports progress, and reads the items of listing pages."""

from collections.abc import Awaitable, Callable, Hashable, Sequence
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, DamagedPage, Fetcher, FetchOutcome
from scrapegate.crawl.concurrency import map_concurrently
from scrapegate.crawl.endings import Ending, EndingName
from scrapegate.crawl.listed_items import ListedItem, items_on_page
from scrapegate.extraction.listing import ListingReading
from scrapegate.page.document import Document
from scrapegate.page.response import Request
from scrapegate.source.listing import Listing

ReadListing = Callable[[Listing, Capture], ListingReading]
# Called with the number of requests made so far, and the number known to be needed.
OnProgress = Callable[[int, int], None]
# Called with the capture of each detail page, as it arrives.
OnDetail = Callable[[Capture], None]
T = TypeVar("T")
R = TypeVar("R")

_ENDING_BY_REASON: dict[str, EndingName] = {"budget": "budget", "not_archived": "not_archived"}
_ENDING_BY_OUTCOME: dict[FetchOutcome, EndingName] = {
    FetchOutcome.GONE: "gone",
    FetchOutcome.BLOCKED: "blocked",
    FetchOutcome.FAILED: "failed",
}


class FetchedListing(Struct, frozen=True):
    """A listing page and its items. If it could not be fetched or read, it is blank and `failure` says why."""

    capture: Capture
    page: ListingReading = ListingReading()
    items: list[ListedItem] = []
    identities: list[Hashable] = []
    failure: Ending | None = None
    # Whether any item has a link or a key.
    has_keys: bool = False


class ListingFetcher:
    """Wraps a `Fetcher` for one crawl. `key` names the fields that identify a record."""

    def __init__(
        self,
        fetcher: Fetcher,
        read: ReadListing,
        key: tuple[str, ...],
        on_progress: OnProgress | None,
        on_detail: OnDetail | None = None,
    ) -> None:
        self._fetcher, self._read, self._key = fetcher, read, key
        self._on_progress, self._on_detail = on_progress, on_detail
        self.requests = 0
        # The highest `Age` header: how long a cache had held the stalest page.
        self.oldest_copy_seconds: int | None = None
        # What `listing.updated` read on each page, by URL.
        self.updated: dict[str, str] = {}
        # The signs of the pages that came after the last page of a list.
        self.ends: set[str] = set()
        # The totals and notes of each page that is a file, by its request's URL and body.
        self.footers: dict[tuple[str, str], list[ListedItem]] = {}
        self._expected_requests = 0

    def expect_requests(self, count: int) -> None:
        """Tells the progress report that `count` more requests are coming."""
        self._expected_requests = self.requests + count
        self._report_progress()

    def _report_progress(self) -> None:
        if self._on_progress:
            self._on_progress(self.requests, max(self.requests, self._expected_requests))

    async def _fetch(self, request: Request, needs_headers: bool = False) -> Capture:
        capture = await self._fetcher.fetch(request, needs_headers)
        self.requests += 1
        if capture.age_seconds is not None:
            self.oldest_copy_seconds = max(capture.age_seconds, self.oldest_copy_seconds or 0)
        self._report_progress()
        return capture

    async def fetch_detail(self, request: Request) -> Capture:
        capture = await self._fetch(request)
        if self._on_detail:
            self._on_detail(capture)
        return capture

    async def fetch_listing(self, listing: Listing, request: Request) -> FetchedListing:
        capture = await self._fetch(request, listing.paginate.reads_headers)

        def failed(name: EndingName, why: str) -> FetchedListing:
            return FetchedListing(
                capture, failure=Ending(name, f"The listing page {request.url} {why.rstrip('.')}.")
            )

        if capture.outcome is not FetchOutcome.OK:
            return failed(failure_name(capture), f"did not arrive: {failure_cause(capture)}")
        try:
            page = self._read(listing, capture)
        except DamagedPage as error:
            return failed("damaged", f"is damaged in the archive: {error}")
        if page.problem:
            unreadable = failed("unreadable", f"cannot be read: {page.problem}")
            return replace(unreadable, page=ListingReading(envelope=page.envelope))
        if page.updated:
            self.updated.setdefault(request.url, page.updated)
        if page.reading and (footers := page.reading.footers):
            self.footers[request.url, request.body or ""] = [
                ListedItem(capture, footers, index) for index in range(len(footers))
            ]
        items, identities, has_keys = items_on_page(capture, page, self._key)
        return FetchedListing(capture, page, items, identities, has_keys=has_keys)

    def document(self, capture: Capture) -> Document:
        """A page parsed anew, for the rare questions that its reading does not answer. May raise `DamagedPage`."""
        return Document(self._fetcher.page(capture))

    async def map_concurrently(self, function: Callable[[T], Awaitable[R]], jobs: Sequence[T]) -> list[R]:
        """The result of `function` for each job, in order. As many run at once as the fetcher allows."""
        return await map_concurrently(function, jobs, self._fetcher.concurrency)


def failure_name(capture: Capture) -> EndingName:
    """The name of the ending for a capture that is not `ok`."""
    return _ENDING_BY_REASON.get(capture.reason) or _ENDING_BY_OUTCOME[capture.outcome]


def failure_cause(capture: Capture) -> str:
    return (capture.detail or capture.reason or f"status {capture.status}").rstrip(".")
