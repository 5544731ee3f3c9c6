"""The few pages of a listing that are fetched to prove its paginator and its total."""

from collections.abc import Callable, Hashable
from typing import Any

from scrapegate.drafting.draft import GetPage
from scrapegate.drafting.paging.next_links import PagerLink, links_of
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import Element
from scrapegate.source.listing import Listing
from scrapegate.source.page_links import page_links
from scrapegate.source.pagination import PageContext, Position

_MAX_FURTHER_PAGES = 6

# The `Link` header that a page came with.
LinkHeaderOf = Callable[[Document], str]


class PageSample:
    def __init__(
        self, first: Document, listing: dict[str, Any], get: GetPage, link_header: LinkHeaderOf
    ) -> None:
        self._written = {name: listing[name] for name in ("items", "detail_links") if name in listing}
        self._listing = Listing.model_validate(self._written | {"url": first.page.url})
        self._get, self.link_header = get, link_header
        self.fetched: dict[str, Document | None] = {first.page.url: first}
        self._items: dict[Document, list[Hashable]] = {}
        self._links: dict[Document, list[PagerLink]] = {}
        # By their place in the listing, from 1. Each has items that the others lack.
        self.pages = {1: first}
        # The number of the last page, once it is among `pages`.
        self.last: int | None = None

    @property
    def first(self) -> Document:
        return self.pages[1]

    @property
    def may_fetch(self) -> bool:
        return len(self.fetched) <= _MAX_FURTHER_PAGES

    def fetch(self, url: str) -> Document | None:
        if url not in self.fetched and self.may_fetch:
            self.fetched[url] = self._get(url)
        return self.fetched.get(url)

    def add(self, number: int, url: str) -> bool:
        """Takes the page as that number's, if it has new items."""
        if (page := self.fetch(url)) and self.new_items(page):
            self.pages[number] = page
        return number in self.pages

    def repeats_first(self, url: str) -> bool:
        page = self.fetch(url)
        return page is not None and set(self.items(page)) == set(self.items(self.first))

    def new_items(self, page: Document) -> set[Hashable]:
        return set(self.items(page)).difference(*map(self.items, self.pages.values()))

    def items(self, page: Document) -> list[Hashable]:
        """What each of the page's items is known by. There is no key yet."""
        if page not in self._items:
            links = self._listing.detail_links
            if self._listing.items:
                self._items[page] = [_identity(item, links) for item in self._scopes(page)]
            else:
                self._items[page] = [*page_links(page, links or "")]
        return self._items[page]

    def item_elements(self, page: Document) -> set[Element]:
        if self._listing.items or page.element is None:
            return {scope.element for scope in self._scopes(page) if scope.element is not None}
        return {each for each in page.query(self._listing.detail_links or "") if isinstance(each, Element)}

    def links(self, page: Document) -> list[PagerLink]:
        if page not in self._links:
            self._links[page] = links_of(page, self.item_elements(page))
        return self._links[page]

    def _scopes(self, page: Document) -> list[Scope]:
        try:
            return find_items(page, self._listing.items) if self._listing.items else []
        except UnreadablePage:
            return []

    def next_urls(self, paginate: object, number: int) -> list[str]:
        """Where a paginator that follows links or cursors leads from that page. Nowhere, if it is not valid."""
        url, page = self.first.page.url, self.pages[number]
        try:
            listing = Listing.model_validate(self._written | {"url": url, "paginate": paginate})
        except ValueError:
            return []
        hints = listing.paginate.read(page, [])
        context = PageContext(Position(), page.page.url, self.link_header(page), {}, hints, 0, 0)
        positions = listing.paginate.next_positions(context)
        urls = [each.url or listing.request(url, {}, each.params).url for each in positions]
        return [each for each in urls if each != page.page.url]

    @property
    def sizes(self) -> list[int]:
        """How many items each page before the last has."""
        return [len(self.items(page)) for number, page in sorted(self.pages.items()) if number != self.last]

    @property
    def page_size(self) -> int:
        """How many items a page adds. Those that are pinned to every page do not count."""
        first = self.items(self.first)
        if 2 not in self.pages or self.last == 2:
            return len(first)
        return sum(item not in first for item in self.items(self.pages[2]))

    @property
    def count(self) -> int:
        """The items up to the furthest page, if the pages that were skipped are full."""
        known: set[Hashable] = set()
        count = (max(self.pages) - len(self.pages)) * self.page_size
        for page in self.pages.values():
            count += sum(item not in known for item in self.items(page))
            known.update(self.items(page))
        return count


def _identity(item: Scope, detail_links: str | None) -> Hashable:
    if detail_links and (links := page_links(item, detail_links)):
        return links[0]
    if item.element is not None:
        here = item.document.page.url.partition("?")[0]
        return item.text, next((url for url in page_links(item, "a") if not url.startswith(here + "?")), None)
    # An API's other values may change with each request.
    return repr(item.node["id"] if isinstance(item.node, dict) and item.node.get("id") else item.node)
