"""How a tile's crawl ended, and what became of each item that it found."""

from enum import StrEnum

from msgspec import Struct


class Completeness(StrEnum):
    COMPLETE = "complete"
    APPROXIMATE = "approximate"
    INCOMPLETE = "incomplete"


class RowStatus(StrEnum):
    """What became of a URL or item that the crawl found. It is stored in the column `_fate`."""

    RECORD = "record"
    FILTERED = "filtered"
    DUPLICATE = "duplicate"
    QUARANTINED = "quarantined"
    GONE = "gone"
    BLOCKED = "blocked"
    FAILED = "failed"


# These rows were read whole and break no rule, whether or not `where` lets them through.
SOUND = (RowStatus.RECORD, RowStatus.FILTERED)
# The site has these items, and we have no record of them.
REJECTED = (RowStatus.QUARANTINED, RowStatus.BLOCKED, RowStatus.FAILED)
# The reason of the one row of a detail page that has none of its `detail_items`, such as a product with no reviews.
NO_ITEMS = "no_items"
# The reason of a file's row that is a total or a note.
FOOTER = "footer"
UNREADABLE_PAGE = "unreadable_page"


class ListingPage(Struct, frozen=True):
    """One listing page of a crawl. `expected` is the page size, or what the stated total leaves for it."""

    url: str
    seen: int
    expected: int | None = None


# The ending of a replayed crawl whose pages the archive can no longer give.
DAMAGED = "damaged"


class CrawlSummary(Struct, frozen=True):
    """How a crawl ended. `ending` is a short name such as `last_page`, and `reason` says it with figures."""

    completeness: Completeness
    ending: str
    reason: str
    # The site's own count. Zero where it confirms that the tile is empty.
    stated_total: int | None = None
    # Distinct links or items on the listing, and how many more times they were listed.
    found: int = 0
    repeats: int = 0
    pages: tuple[ListingPage, ...] = ()
    requests: int = 0
    # The largest `Age` header among the responses.
    oldest_copy_seconds: int | None = None
    # What `listing.updated` read on the first page that has it.
    updated: str | None = None
    # The signs of the pages past the end of the list, as of the last complete crawl. See `PageProblem.sign`.
    usual_ends: tuple[str, ...] = ()
    # Whether the items are the rows of another scraper's file.
    is_given: bool = False
    # How many more rows there are than `found`, since `detail_items` makes several of one page, and files have footers.
    extra_rows: int = 0

    def as_rows(self, items: int) -> int:
        """About how many rows so many listed items make."""
        return items + round(items * self.extra_rows / max(1, self.found))
