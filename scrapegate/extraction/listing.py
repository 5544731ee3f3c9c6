"""Reads one listing page: its items or links, its hints of a next page, and the total that the site states."""

from collections.abc import Container
from contextlib import suppress
from itertools import accumulate
from urllib.parse import urljoin

from lxml import etree
from msgspec import Struct

from scrapegate.anchors import Anchors
from scrapegate.config.patterns import SlowPattern, occurrences
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.reading import read_items
from scrapegate.extraction.results import Reading, Status
from scrapegate.extraction.sitemaps import read_sitemap
from scrapegate.extraction.totals import read_total
from scrapegate.page.document import Document, Scope
from scrapegate.page.envelope import Envelope, envelope_of, more_follows, reported_failure, says_no_results
from scrapegate.page.jsonpath import JsonNode, compile_path, take
from scrapegate.page.markup.limits import MAX_ITEMS, check_item_count
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.source.listing import Listing, Sitemap
from scrapegate.source.page_links import page_links, values_at
from scrapegate.source.pagination import NextPageHints
from scrapegate.source.placeholders import disarm, fill_url, names_in_url


class ListingReading(Struct, frozen=True, omit_defaults=True):
    """What a listing page gave. A listing with `items` fills `reading`, and any other fills `links`."""

    # Each detail page once, in the page's order.
    links: list[str] = []
    reading: Reading | None = None
    sitemaps: list[str] = []
    hints: NextPageHints = NextPageHints()
    total: int | None = None
    # Whether the total is only a lower bound, as in "1,000+ results".
    at_least: bool = False
    # When the site says that it was last updated, as it writes that.
    updated: str | None = None
    # Whether the site itself says that there is nothing here.
    empty: bool = False
    # Whether the body is empty. Some sites answer so past the last page, and others when they fail.
    bodiless: bool = False
    # What an answer in JSON says around its items.
    envelope: Envelope = {}
    # Why the page could not be read as a listing.
    problem: str = ""

    @property
    def more(self) -> bool | None:
        """Whether the site states that more pages follow, by the source's `has_more` or by a flag of that kind."""
        return more_follows(self.envelope) if self.hints.more is None else self.hints.more

    @property
    def timed(self) -> bool:
        return self.reading is not None and self.reading.timed


def read_listing(
    source: Source, listing: Listing, page: Page, left_out: Container[str] = ()
) -> ListingReading:
    """Links that are built from `detail_url` still hold the tile's placeholders, for the crawl to fill.

    For `left_out`, see `read_items`.
    """
    if listing.sitemap:
        return _read_sitemap(listing.sitemap, page)
    if not page.body or page.body.isspace():
        return ListingReading(bodiless=True)
    document = parse_for(source, page, listing.items)
    if document.problem:
        return ListingReading(problem=document.problem)

    def link(scope: Scope) -> str | None:
        if listing.detail_url:
            return _build_link(listing.detail_url, scope, document)
        return next(iter(_links(scope, listing.detail_links)), None) if listing.detail_links else None

    items, link_of = listing.items, link if listing.has_detail_pages else None
    reading = read_items(source, document, items, link_of, left_out) if items else None
    if reading and reading.problem:
        return ListingReading(reading=reading, problem=reading.problem)
    try:
        links = _all_links(document, listing.detail_links) if listing.detail_links and not reading else []
    except UnreadablePage as error:
        return ListingReading(problem=str(error))
    has_no_items = not links and not (reading and reading.items)
    scopes = (
        find_items(document, items, source.fields.values()) if items and listing.paginate.needs_items else []
    )
    total, at_least = read_total(document, listing.total) if listing.total else (None, False)
    path = listing.items or listing.detail_links
    envelope = envelope_of(document.json, str(path)) if document.kind == "json" else {}
    return ListingReading(
        links=links,
        reading=reading,
        hints=listing.paginate.read(document, scopes),
        total=total,
        at_least=at_least,
        updated=_read_updated(document, listing.updated) if listing.updated else None,
        empty=has_no_items and (total == 0 or (total is None and _says_empty(document, listing))),
        envelope=envelope,
        problem=_api_error(envelope) if has_no_items else "",
    )


def _read_sitemap(sitemap: Sitemap, page: Page) -> ListingReading:
    found = read_sitemap(page)
    try:
        links, sitemaps = _matching(sitemap.match, found.pages), _matching(sitemap.follow, found.sitemaps)
    except SlowPattern as error:
        return ListingReading(problem=str(error))
    empty = not found.pages and not found.sitemaps
    return ListingReading(links=links, sitemaps=sitemaps, empty=empty, problem=found.problem)


def _matching(pattern: str | None, urls: list[str]) -> list[str]:
    return [disarm(url) for url in urls if not pattern or occurrences(pattern, url)]


def _links(scope: Scope, selector: str) -> list[str]:
    return [url for url in page_links(scope, selector) if url != scope.document.page.url]


def _all_links(document: Document, selector: str) -> list[str]:
    """Raises `UnreadablePage` if there are too many. They are counted first, since resolving them costs far more."""
    if len(document.page.body) > MAX_ITEMS:
        with suppress(ValueError, etree.XPathError):  # a JSON path on a page of markup, or the reverse
            check_item_count(len(document.json_values(selector) or document.query(selector)))
    return _links(document, selector)


def _build_link(template: str, item: Scope, document: Document) -> str | None:
    values = {}
    for name in names_in_url(template):
        head, _, path = name.partition(".")
        if head == "item":
            # On markup, `{item.sku}` is the item's attribute `sku` or `data-sku`, or its child <sku>.
            selector = (path or "$") if item.element is None else _own_value(path)
            found = values_at(item, selector)
            if not found:
                return None
            values[name] = found[0]
    url = fill_url(template, values)
    if url.startswith(("http://", "https://", "{")):
        return url
    # A browser's rules may escape the braces of the tile's placeholders.
    return (urljoin if "{" in url else document.resolve)(document.base_url_of(item.element), url)


def _own_value(name: str) -> str:
    return f"./@{name} | ./@data-{name.replace('_', '-')} | ./{name}" if name else "./text()"


def _read_updated(document: Document, anchors: Anchors) -> str | None:
    """The page's time of last update, as text. Any format will do, since only a change in it matters."""
    result = read_field(document, FieldSpec.model_validate({"anchors": anchors}))
    return (result.text or " | ".join(result.candidates))[:200] or None


def _says_empty(document: Document, listing: Listing) -> bool:
    """Whether an `empty` anchor matches, an API has an empty array for its items, or a file has only its header."""
    if listing.empty:
        return (
            read_field(document, FieldSpec.model_validate({"anchors": listing.empty})).status
            is not Status.MISSING
        )
    if document.kind == "table":
        return True
    path = listing.items or listing.detail_links
    if document.kind != "json" or not isinstance(path, str):
        return False
    try:
        steps = compile_path(path)
    except ValueError:
        return False
    levels = accumulate(steps, lambda nodes, step: take(step, nodes), initial=[JsonNode(document.json)])
    return any(node.value == [] for nodes in levels for node in nodes)


def _api_error(envelope: Envelope) -> str:
    """The failure that an API, such as GraphQL, reported with status 200."""
    failure = reported_failure(envelope)
    return f"the API answered with an error: {failure!r}" if failure and not says_no_results(envelope) else ""
