"""What one pass over a listing has seen so far, page by page.

Overlap between pages: with offsets, a page is requested so that it starts a few items before the end of the
page before. If the list has not changed, the new page opens with exactly those items. If it opens with some
other item that was seen already, the list has shifted, but no item was skipped. If it opens with an item that
was not seen, items may have been skipped. Where pages do not overlap, a skipped item leaves no trace.
"""

from collections import Counter, deque
from collections.abc import Hashable
from enum import IntEnum, auto
from itertools import zip_longest

from msgspec import Struct
from msgspec.structs import replace

from scrapegate.crawl.endings import Ending
from scrapegate.crawl.listed_items import ListedItems
from scrapegate.crawl.listing_fetcher import FetchedListing
from scrapegate.crawl.summary import Completeness, ListingPage
from scrapegate.extraction.listing import ListingReading
from scrapegate.extraction.results import Item, Status
from scrapegate.page.envelope import ARRAY, partial_flag
from scrapegate.source.listing import Listing

# A total that falls below this share of its first value is taken to count only the items that remain.
_COUNTDOWN_SHARE = 0.8
# While the page size is only a guess, a page is short if it has less than this share of that size.
SHORT_OF_GUESSED_SIZE = 0.75


class EndSignal(IntEnum):
    """How strongly a page's problem suggests that the pass has simply gone past the last page."""

    CERTAIN = auto()  # enough by itself
    LIKELY = auto()  # leaves a doubt, unless a short last page or the stated total confirms it
    WEAK = auto()  # a fault, unless a short last page or the stated total confirms it
    NONE = auto()  # a fault


class PageProblem(Struct, frozen=True):
    """A listing page had no new items, or led to no new page. `ending` applies if that was a fault."""

    ending: Ending
    end_signal: EndSignal = EndSignal.NONE
    # What the page is known by on another day, if it could be the site's page past the end of a list.
    sign: str = ""
    # What it says in place of items.
    notice: str = ""


class PassState:
    def __init__(self, listing: Listing, usual_ends: tuple[str, ...]) -> None:
        self.listing = listing
        self.usual_ends = usual_ends
        self.items = ListedItems()
        # The pages up to the last one that had new items, and the pages after that one.
        self.pages: list[ListingPage] = []
        self.trailing_pages: list[ListingPage] = []
        # The last two pages that had new items.
        self.latest: deque[FetchedListing] = deque(maxlen=2)
        # Whether the site states its total as a minimum, as in "1,000+ results".
        self.total_is_minimum = False
        self.confirmed_empty = False
        # The problem that ended the pass, and the first problem that had more items after it.
        self.final_problem: PageProblem | None = None
        self.midway_problem: PageProblem | None = None
        # A page that has items, and says that they may not be all.
        self.doubt: Ending | None = None
        # Whether neighbouring items share the key that a cursor is made of.
        self.has_tied_keys = False
        # Whether a page opened with an item that belongs elsewhere in an unchanged list.
        self.items_shifted = False
        # Boundaries between pages at which overlap did not prove that no item was skipped.
        self.unverified_boundaries = 0
        self._stated_totals: list[int] = []
        self._most_stated: int | None = None
        self._page_sizes: Counter[int] = Counter()
        self._page_number_by_items: dict[int, int] = {}
        self._previous_page: list[Hashable] = []

    @property
    def total(self) -> int | None:
        """The site's stated total: the lower of the first and the last, unless it counts down."""
        if not self._stated_totals:
            return None
        first, last = self._stated_totals[0], self._stated_totals[-1]
        return min(first, last) if last >= _COUNTDOWN_SHARE * first else first

    @property
    def most_stated(self) -> int | None:
        """The highest total that a page stated. None if the site states none, or only a minimum."""
        return None if self.total_is_minimum else self._most_stated

    @property
    def reached_total(self) -> bool:
        return self.total is not None and not self.total_is_minimum and len(self.items) >= self.total

    @property
    def page_size(self) -> int | None:
        """The declared size, or else the size of at least half of the pages before the last."""
        if self.listing.page_size is not None:
            return None if self.listing.page_size == "varies" else self.listing.page_size
        if not self._page_sizes:
            return None
        times, size = max((times, size) for size, times in self._page_sizes.items())
        return size if 2 * times >= self._page_sizes.total() else None

    @property
    def last_page_is_short(self) -> bool:
        return bool(self.pages) and self.pages[-1].seen < (self.page_size or 0)

    @property
    def last_page_is_surely_short(self) -> bool:
        """Not so if the pages vary in size, or if the first may have had extra items."""
        size = self.page_size or 0
        if not self.last_page_is_short or any(page.seen < size for page in self.pages[:-1]):
            return False
        is_known = self.listing.page_size or self._page_sizes[size] > 1
        return bool(is_known) or self.pages[-1].seen < SHORT_OF_GUESSED_SIZE * size

    @property
    def pages_ran_out(self) -> bool:
        """Whether the pass ended because the site had no more pages, and met no fault on the way."""
        ended_in_fault = self.final_problem is not None and self.final_problem.end_signal is EndSignal.NONE
        return self.midway_problem is None and not ended_in_fault

    @property
    def may_have_moved(self) -> bool:
        """Whether the list may have changed during the pass, in a way that can make a pass skip items."""
        paginator = self.listing.paginate
        # Offsets and `walk_twice` need proof that the list was stable: overlap, or else a second pass.
        if self.unverified_boundaries and (self.listing.walk_twice or paginator.overlaps):
            return True
        return paginator.positional and (self.items_shifted or len(set(self._stated_totals)) > 1)

    def page_number_with(self, identities: list[Hashable]) -> int | None:
        """The number of an earlier page that had exactly these items."""
        return self._page_number_by_items.get(hash(frozenset(identities)))

    def has_new_items(self, identities: list[Hashable]) -> bool:
        return not all(map(self.items.by_identity.__contains__, identities))

    def without_placeholders(self, fetched: FetchedListing) -> FetchedListing:
        """A notice can match `listing.items`: a row that spans the table, or an object in place of an array."""
        reading = fetched.page.reading
        if not (reading and self.pages and 0 < len(reading.items) <= max(1, self.pages[-1].seen - 1)):
            return fetched
        before = self.latest[-1].page
        is_an_object = before.envelope == {"": ARRAY} != fetched.page.envelope
        is_notice = not fetched.has_keys if is_an_object else not any(map(_has_content, reading.items))
        return (
            replace(fetched, items=[], identities=[]) if is_notice and self.latest[-1].has_keys else fetched
        )

    def add_page(self, fetched: FetchedListing, overlap: int) -> None:
        """Records a page with new items. Any problem before this page was therefore not the list's end."""
        identities = fetched.identities
        # An empty page in the middle is graded as a short page instead.
        if self.final_problem and self.final_problem.ending.name != "empty_page":
            self.midway_problem = self.midway_problem or self.final_problem
        if self._previous_page:
            self.pages += self.trailing_pages
            self._page_sizes[len(self._previous_page)] += 1
            self._check_boundary(identities, overlap)
        self.final_problem, self.trailing_pages = None, []
        overlapping = set(self._previous_page) if overlap else ()
        self.items.add(zip(identities, fetched.items, strict=True), overlapping)
        self.pages.append(ListingPage(fetched.capture.request.url, len(identities)))
        self._page_number_by_items.setdefault(hash(frozenset(identities)), len(self.pages))
        self._previous_page = identities
        self.latest.append(fetched)
        if flag := partial_flag(fetched.page.envelope):
            reason = f"Page {len(self.pages)} ({self.pages[-1].url}) has items, yet says `{flag}`."
            self.doubt = Ending("error_page", reason, Completeness.APPROXIMATE)
        self.has_tied_keys |= fetched.page.hints.tied
        self._note_total(fetched.page)

    def add_problem_page(self, fetched: FetchedListing, problem: PageProblem, overlap: int) -> None:
        """Records a page with no new items.

        In a run of such pages the first one's problem counts. A worse one replaces it only if the site
        linked to that page: a page number that we guessed, further past the end, may fail in any way.
        """
        first = self.final_problem
        if first is None or not self.trailing_pages:
            self.final_problem = problem
        elif not self.listing.paginate.counts:
            self.final_problem = problem if problem.end_signal > first.end_signal else first
        elif first.ending.name == "error_page" and problem.end_signal is EndSignal.CERTAIN:
            # This is how the site ends a list, so the unclear page before it was something else.
            has_ended = first.end_signal is EndSignal.CERTAIN or self.last_page_is_short
            self.final_problem = first if has_ended else PageProblem(first.ending)
        if not self.pages and not self.trailing_pages:
            self.confirmed_empty = fetched.page.empty
            self._note_total(fetched.page)
        # If even the overlapping items are gone, the list has shrunk to end before our offset.
        if overlap and not fetched.items and not fetched.failure:
            self.unverified_boundaries += 1
        self.trailing_pages.append(ListingPage(fetched.capture.request.url, 0))

    def _note_total(self, page: ListingReading) -> None:
        if page.total is not None:
            self._stated_totals.append(page.total)
            self._most_stated = max(page.total, self._most_stated or 0)
            self.total_is_minimum = page.at_least

    def _check_boundary(self, identities: list[Hashable], overlap: int) -> None:
        """Compares a page's first item with the page before. Items pinned to every page's top are skipped."""
        previous = self._previous_page
        first_item = next(
            (item for item, before in zip_longest(identities, previous) if item != before), None
        )
        was_seen = first_item in self.items.by_identity
        if overlap:
            self.items_shifted |= first_item != previous[-overlap]
        else:
            self.items_shifted |= was_seen
        if not (overlap and was_seen):
            self.unverified_boundaries += 1


def _has_content(item: Item) -> bool:
    return bool(item.link or item.text_hash) or any(
        result.status is not Status.MISSING for result in item.fields.values()
    )
