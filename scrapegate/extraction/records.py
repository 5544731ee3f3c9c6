"""The records on one page, for callers that have only that page: the library, `extract`, `fixture` and `diff`.

A run takes the same three steps, but apart: it recognises block pages as it fetches, reads listings and detail
pages as it crawls, and joins the two when it builds a tile's rows.
"""

from collections.abc import Sequence
from typing import Literal, NamedTuple
from zoneinfo import ZoneInfo

from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.conditions import Exclusion, run_sql_on_records
from scrapegate.extraction.given_file import open_given
from scrapegate.extraction.given_items import given_items
from scrapegate.extraction.joining import join
from scrapegate.extraction.listing import read_listing
from scrapegate.extraction.questions import Ask, no_network
from scrapegate.extraction.reading import read_detail
from scrapegate.extraction.results import FieldResult, FieldResults, Item, Status
from scrapegate.page.block_pages import block_page_kind, blocked_text_in
from scrapegate.page.files.document import may_be_a_file
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.markup.body import parse
from scrapegate.page.response import Page
from scrapegate.source.definition import Source

PageKind = Literal["listing", "detail"]


class PageRecords(NamedTuple):
    kind: PageKind
    # Each has every field of the source. Those that are read from the other kind of page are `missing`.
    records: list[FieldResults]
    fingerprint: Fingerprint = Fingerprint()
    # Why the page could not be read, if it could not.
    problem: str = ""
    # For each record that was read, why `where` or `rules` would keep it from being published.
    exclusions: Sequence[Exclusion | None] = ()


def read_page(
    source: Source,
    page: Page,
    kind: PageKind | None = None,
    *,
    with_fingerprint: bool = True,
    ask: Ask = no_network,
) -> PageRecords:
    """Reads a page as a listing or as a detail page.

    Without `kind`, the page is a listing if it has the source's `items`, or if the source has no detail pages.
    But a page that has its `detail_items` is a detail page, whose `items` would be related products.
    A block page gives one record with every field `blocked`, and an unreadable page one that is `malformed`.
    A detail page's fingerprint is a sixth of the work, so callers that need no template can leave it out.
    Without `ask`, a field that is left to its `model` anchor is `blocked`.
    """
    listing = source.listing
    if kind == "listing" and not (listing and listing.items):
        raise UsageError(f"{source.path} has no listing.items, so it reads detail pages only. Remove `as`.")
    if reason := _why_blocked(source, page):
        return PageRecords(kind or "detail", [_without_values(source, Status.BLOCKED, reason)])
    if not kind and listing and listing.items and listing.detail_items:
        detail = _read_as_detail(source, page, with_fingerprint, ask)
        if detail.records and not detail.problem:
            return detail
    if listing and listing.items and kind != "detail":
        found = read_listing(source, listing, page)
        is_listing = kind or not listing.has_detail_pages
        if found.problem and is_listing:
            record = _without_values(source, Status.MALFORMED, found.problem)
            return PageRecords("listing", [record], problem=found.problem)
        if found.reading and (found.reading.items or is_listing):
            read = _records_of(source, page, "listing", list(found.reading.items), ask)
            return read._replace(fingerprint=found.reading.fingerprint)
    return _read_as_detail(source, page, with_fingerprint, ask)


def read_given(source: Source, page: Page) -> PageRecords:
    """Reads another scraper's file of rows. Raises `UnreadablePage` where `run --rows` would refuse it."""
    batches = given_items(source, open_given(source, page))
    items = [item for each in batches for item in ([each] if isinstance(each, Item) else each)]
    return _records_of(source, page, "listing", items)


def _read_as_detail(source: Source, page: Page, with_fingerprint: bool, ask: Ask) -> PageRecords:
    reading = read_detail(source, page, with_fingerprint=with_fingerprint)
    read = _records_of(source, page, "detail", list(reading.items), ask)
    if reading.problem and not read.records:
        read.records.append(_without_values(source, Status.MALFORMED, reading.problem))
    return read._replace(fingerprint=reading.fingerprint, problem=reading.problem)


def _records_of(
    source: Source, page: Page, kind: PageKind, items: list[Item], ask: Ask | None = None
) -> PageRecords:
    records = [
        (join(source, each, None) if kind == "listing" else join(source, None, each))[0] for each in items
    ]
    if ask and source.asked_fields:
        from scrapegate.extraction.asking import answer_page

        answer_page(source, page, kind == "detail", items, records, ask)
    day = page.fetched_at and page.fetched_at.astimezone(ZoneInfo(source.timezone)).date()
    urls = [each.link or page.url for each in items]
    return PageRecords(kind, records, exclusions=run_sql_on_records(source, records, urls, day))


def _why_blocked(source: Source, page: Page) -> str:
    """The note for a page that a run would count as blocked, or an empty string."""
    if text := blocked_text_in(page, source.http.blocked_text, source.encoding):
        return f"the page says {text!r}, which http.blocked_text lists"
    block_page = block_page_kind(page.body, page.content_type, page.url, page.url)
    return f"the site sent a {block_page} page" if block_page and _is_html(page) else ""


def _is_html(page: Page) -> bool:
    """Only HTML can be a block page. A saved page has no Content-Type, so its bytes must show what it is."""
    if page.content_type:
        return "html" in page.content_type.lower()
    try:
        return not may_be_a_file(page.body) and parse(page)[0] == "html"
    except UnreadablePage:
        return False


def _without_values(source: Source, status: Status, note: str) -> FieldResults:
    return {name: FieldResult(status, type=spec.type_name, note=note) for name, spec in source.fields.items()}
