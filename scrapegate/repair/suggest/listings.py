"""Suggests a new `items`, `detail_links` or `detail_items`, for pages that show published records but yield none."""

from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Literal

from msgspec import Struct
from pydantic import TypeAdapter

from scrapegate.errors import UnreadablePage
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document, Scope
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.matching import PublishedRecords
from scrapegate.repair.suggest.structured_data import arrays_in
from scrapegate.repair.suggest.trials import AnchorDraft
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing
from scrapegate.source.page_links import page_links
from scrapegate.values.text import clean

_Setting = Literal["items", "detail_links", "detail_items"]
_ITEMS: TypeAdapter[Items] = TypeAdapter(Items)
_ELEMENTS_DRAFTED_FROM = 6
_LEVELS = 6


class ListingSuggestion(Struct):
    setting: _Setting
    value: str | AnchorDraft
    # On the pages that were tried: the published records that it finds, and whatever else.
    published: int
    others: int


def suggest_listing(
    listing: Listing, pages: Sequence[Document], records: PublishedRecords
) -> ListingSuggestion | None:
    """The best new setting. None unless it finds more of the published records than the present one."""
    if listing.items:
        return suggest_items("items", listing.items, pages, records)
    if not listing.detail_links:
        return None
    drafts = dict.fromkeys(each for page in pages for each in _link_drafts(page, records))
    scored = [(_links_found(each, pages, records), each) for each in drafts]
    return _best("detail_links", scored, _links_found(listing.detail_links, pages, records)[0])


def suggest_items(
    setting: _Setting, items: Items, pages: Sequence[Document], records: PublishedRecords
) -> ListingSuggestion | None:
    drafts = {repr(each): each for page in pages for each in _item_drafts(page, records)}
    scored = [(_items_found(each, pages, records), each) for each in drafts.values()]
    return _best(setting, scored, _items_found(items, pages, records)[0])


def _best(
    setting: _Setting, scored: Sequence[tuple[tuple[int, int], str | AnchorDraft]], now: int
) -> ListingSuggestion | None:
    if not scored:
        return None
    (published, others), best = min(scored, key=lambda each: (-each[0][0], each[0][1]))
    return ListingSuggestion(setting, best, published, others) if published > now else None


def _items_found(items: object, pages: Sequence[Document], records: PublishedRecords) -> tuple[int, int]:
    try:
        scopes = [scope for page in pages for scope in find_items(page, _ITEMS.validate_python(items))]
    except (ValueError, UnreadablePage):
        return 0, 0
    shown = {id(record) for scope in scopes if (record := records.shown_in(scope))}
    return len(shown), len(scopes) - len(shown)


def _links_found(selector: str, pages: Sequence[Document], records: PublishedRecords) -> tuple[int, int]:
    links = {link for page in pages for link in page_links(page, selector)}
    published = sum(records.has_url(link) for link in links)
    return published, len(links) - published


def _item_drafts(page: Document, records: PublishedRecords) -> Iterator[str | AnchorDraft]:
    """Drafts of `items`: elements that show one record, outermost first, and then arrays in the page's data."""
    elements = () if page.root is None else page.root.iter()
    telling = (
        each
        for each in elements
        if any(records.has(clean(text or "")) for text in (each.text, *each.attrib.values()))
    )
    drafter = CssDrafter(page, "item", "")
    for element in islice(telling, _ELEMENTS_DRAFTED_FROM):
        around = [element, *islice(element.iterancestors(), _LEVELS)]
        for each in reversed(around):
            if records.shown_in(Scope(page, each)):
                yield from islice(drafter.of(each), 6)
                if each.tag == "tr":
                    yield from ({"table": header} for header in page.select("th")[:1])
    yield from arrays_in(page, records.has)


def _link_drafts(page: Document, records: PublishedRecords) -> Iterator[str]:
    drafter = CssDrafter(page, "link", "")
    links = (link for link in page.query("a[href]") if records.has_url(page.absolute(link.get("href"))))
    for link in islice(links, _ELEMENTS_DRAFTED_FROM):
        yield from islice(drafter.of(link), 12)
