"""The distinct items that a crawl finds on a listing, in the order in which it finds them."""

from collections.abc import Container, Hashable, Iterable, Iterator
from itertools import repeat

from msgspec import Struct

from scrapegate.crawl.captures import Capture
from scrapegate.extraction.listing import ListingReading
from scrapegate.extraction.results import Item, ItemColumns, texts_of
from scrapegate.page.fingerprint import Fingerprint

_NO_FINGERPRINT = Fingerprint()


class ListedItem(Struct, gc=False):
    """One item or link on a listing page.

    If the source file lists the records' URLs itself, each page is both the `listing` and the `detail`.
    """

    listing: Capture
    # All the items of its page, and which of them it is. A link has none.
    items: list[Item] | ItemColumns | None = None
    index: int = 0
    # The layout of the listing page.
    fingerprint: Fingerprint = _NO_FINGERPRINT
    detail: Capture | None = None
    link: str | None = None

    @property
    def item(self) -> Item | None:
        return None if self.items is None else self.items[self.index]

    @property
    def url(self) -> str:
        return (self.detail or self.listing).request.url


def items_on_page(
    capture: Capture, page: ListingReading, key: tuple[str, ...]
) -> tuple[list[ListedItem], list[Hashable], bool]:
    """The items of a listing page, the identity by which a repeat of each is known, and whether any has a link or key.

    The identity is the item's link and key. An item with no link and no whole key is identified by its values.
    """
    if page.reading is None:
        return [ListedItem(capture, link=link) for link in page.links], list(page.links), bool(page.links)
    items, layout = page.reading.items, page.reading.fingerprint
    listed = list(map(ListedItem, repeat(capture), repeat(items), range(len(items)), repeat(layout)))
    texts = [texts_of(items, name) for name in key]
    keys = list(zip(*texts, strict=True)) if key else [()] * len(items)
    identities: list[Hashable] = list(keys)
    if isinstance(items, ItemColumns) and all(map(all, texts)) and len(set(keys)) == len(keys):
        return listed, identities, bool(items)
    for each, item in zip(listed, items, strict=True) if isinstance(items, list) else ():
        each.link = item.link
    found: dict[Hashable, ListedItem] = {}
    for index, each in enumerate(listed):
        if each.link is not None:
            identities[index] = (each.link, keys[index])
        elif None in keys[index]:
            # Rows with no readable value look alike, so they are told apart by their place.
            values = _values(each)
            identities[index] = values if any(values) else (capture.body, index)
        if _conflict(found.setdefault(identities[index], each), each):
            identities[index] = (identities[index], _values(each))
    return listed, identities, any(each.link for each in listed) or any(map(all, keys))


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

    def add(
        self, items: Iterable[tuple[Hashable, ListedItem]], overlapping: Container[Hashable] = ()
    ) -> None:
        """Adds the new items. Those in `overlapping` were requested again on purpose, and are not repeats."""
        known = self.by_identity
        for identity, listed in items:
            first = known.setdefault(identity, listed)
            if first is listed or identity in overlapping:
                continue
            if _conflict(first, listed):
                first = known.setdefault((identity, _values(listed)), listed)
            if first is not listed:
                self.repeats += 1

    def merge(self, other: "ListedItems") -> None:
        """Adds the items of another list. An item that both lists have is a repeat."""
        self.add(other.by_identity.items())
        self.repeats += other.repeats

    def update(self, later: "ListedItems") -> None:
        """Adds the items of a later pass over the same list. Where both have an item, the later version wins."""
        self.by_identity.update(later.by_identity)
        self.repeats = max(self.repeats, later.repeats)


def _values(listed: ListedItem) -> tuple[str | None, ...]:
    items, at = listed.items or [], listed.index
    if isinstance(items, ItemColumns):
        return (*[column.hashes[at] for column in items.fields.values()], None)
    return (*[result.hash for result in items[at].fields.values()], items[at].text_hash)


def _conflict(first: ListedItem, second: ListedItem) -> bool:
    """Whether two items with one identity differ. Items with the same link are one item, whatever they show."""
    if first is second or first.link is not None or first.items is None or second.items is None:
        return False
    return _values(first) != _values(second)
