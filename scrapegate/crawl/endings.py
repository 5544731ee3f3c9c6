"""The ways in which a crawl can end, and the result of crawling a listing or a part of one."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

from msgspec import Struct

from scrapegate.crawl.listed_items import ListedItems
from scrapegate.crawl.summary import Completeness, ListingPage
from scrapegate.wording import counted

# The share of a tile that may be missing from a crawl that is not `incomplete`.
TOLERANCE = 0.05

# These names are stored in manifests. `budget` means that `politeness.max_requests` ran out.
EndingName = Literal[
    "last_page",
    "empty",
    "watermark",
    "split",
    "listed",
    "moving_list",
    "open_gap",
    "total_missing",
    "short_of_total",
    "short_page",
    "empty_page",
    "error_page",
    "repeated_page",
    "endless",
    "unusable_cursor",
    "loop",
    "next_link_vanished",
    "more_pages",
    "tied_cursor",
    "cap",
    "split_lost",
    "nothing_matched",
    "budget",
    "blocked",
    "gone",
    "failed",
    "unreadable",
    "damaged",
    "not_archived",
    "details_lost",
    "links_collapsed",
    "given",
    "no_rows",
    "unfinished",
]


class Ending(Struct, frozen=True):
    """How a crawl ended: a name, a sentence with the figures, and a grade."""

    name: EndingName
    reason: str
    completeness: Completeness = Completeness.INCOMPLETE


@dataclass
class ListingResult:
    """What one pass, one query or a whole listing gave."""

    ending: Ending
    items: ListedItems = field(default_factory=ListedItems)
    pages: list[ListingPage] = field(default_factory=list)
    # The number of items that the site states.
    total: int | None = None
    # True if the site had no more pages, as at the end or at a cap. False if a page was refused or failed.
    pages_ran_out: bool = False
    # Whether the list may have changed during the crawl, and whether that may have made the crawl skip items.
    may_have_moved: bool = False
    may_have_gaps: bool = False


def severity(completeness: Completeness) -> int:
    return list(Completeness).index(completeness)


def worst(endings: Iterable[Ending]) -> Ending:
    """The least complete ending. Of equally bad endings, the first is returned."""
    return max(endings, key=lambda ending: severity(ending.completeness))


def grade_shortfall(missing: int, whole: int) -> Completeness:
    return Completeness.INCOMPLETE if missing > TOLERANCE * whole else Completeness.APPROXIMATE


def describe_shortfall(found: int, total: int) -> str:
    items = counted(found, "distinct item")
    return f"{items} of the {total:,} that the site states ({1 - found / total:.1%} short)"
