"""The distinct items that a crawl finds on a listing, in the order in which it finds them."""

from collections.abc import Container, Hashable, Iterator

from msgspec import Struct

from scrapegate.crawl.captures import Capture
from scrapegate.extraction.listing import ListingReading
from scrapegate.extraction.results import Item
from scrapegate.page.fingerprint import Fingerprint

_NO_FINGERPRINT = Fingerprint()


class ListedItem(Struct, gc=False):
    """One item or link on a listing page.

    If the source file lists the records' URLs itself, each page is both the `listing` and the `detail`.
    """

    listing: Capture
    item: Item | None = None
    # The layout of the listing page.
    fingerprint: Fingerprint = _NO_FINGERPRINT
    detail: Capture | None = None
    link: str | None = None
    # For a row of another scraper's: the page that it says it was read from.
    scraped_from: str | None = None

    @property
    def url(self) -> str:
        return self.scraped_from or (self.detail or self.listing).request.url


def items_on_page(
    capture: Capture, page: ListingReading, key: tuple[str, ...]
) -> list[tuple[Hashable, ListedItem]]:
    """The items of a listing page, each with the identity by which a repeat of it is recognised.

    The identity is the item's link and key. An item with no link and no whole key is identified by its values.
    """
    if page.reading is None:
        return [(link, ListedItem(capture, link=link)) for link in page.links]
    found: dict[Hashable, ListedItem] = {}
    identified = []
    for index, item in enumerate(page.reading.items):
        texts = tuple([item.fields[name].text if name in item.fields else None for name in key])
        identity: Hashable = (item.link, texts)
        if item.link is None and None in texts:
            # Rows with no readable value look alike, so they are told apart by their place.
            values = _values(item)
            identity = values if any(values) else (capture.body, index)
        listed = ListedItem(capture, item, page.reading.fingerprint, link=item.link)
        if _conflict(found.setdefault(identity, listed), listed):
            identity = (identity, _values(item))
        identified.append((identity, listed))
    return identified


class ListedItems:
    """Items by identity. Repeats are counted and dropped.

    Two different items with one key are both kept, so that they can be quarantined later.
    """

    def __init__(self) -> None:
        self.by_identity: dict[Hashable, ListedItem] = {}
        self.repeats = 0

    def __len__(self) -> int:
        return len(self.by_identity)

    def __iter__(self) -> Iterator[ListedItem]:
        return iter(self.by_identity.values())

    def add(self, items: list[tuple[Hashable, ListedItem]], overlapping: Container[Hashable] = ()) -> None:
        """Adds the new items. Those in `overlapping` were requested again on purpose, and are not repeats."""
        known = self.by_identity
        for identity, listed in items:
            first = known.setdefault(identity, listed)
            if first is listed or identity in overlapping:
                continue
            if listed.item and _conflict(first, listed):
                first = known.setdefault((identity, _values(listed.item)), listed)
            if first is not listed:
                self.repeats += 1

    def merge(self, other: "ListedItems") -> None:
        """Adds the items of another list. An item that both lists have is a repeat."""
        self.add(list(other.by_identity.items()))
        self.repeats += other.repeats

    def update(self, later: "ListedItems") -> None:
        """Adds the items of a later pass over the same list. Where both have an item, the later version wins."""
        self.by_identity.update(later.by_identity)
        self.repeats = max(self.repeats, later.repeats)


def _values(item: Item) -> tuple[str | None, ...]:
    return (*[result.hash or result.text for result in item.fields.values()], item.text_hash)


def _conflict(first: ListedItem, second: ListedItem) -> bool:
    """Whether two items with one identity differ. Items with the same link are one item, whatever they show."""
    if first is second or first.link is not None or first.item is None or second.item is None:
        return False
    return _values(first.item) != _values(second.item)
