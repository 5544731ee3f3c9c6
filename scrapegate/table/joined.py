"""Joins each listed item with its detail page. Items that a page gave in columns, and that have none, stay so."""

from collections.abc import Iterable, Iterator
from itertools import groupby, islice
from typing import TYPE_CHECKING

from msgspec import Struct

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.crawl.given_rows import place_url
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.summary import FOOTER, NO_ITEMS, UNREADABLE_PAGE, RowStatus
from scrapegate.extraction.joining import join
from scrapegate.extraction.results import FieldResult, FieldResults, Item, ItemColumns, Reading, Status
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.templates import Templates
from scrapegate.source.definition import Source
from scrapegate.source.url_key import URL_KEY, url_key
from scrapegate.table.rows import RowDecision
from scrapegate.wording import quoted

if TYPE_CHECKING:
    from scrapegate.table.answers import RowAsker

BATCH_ROWS = 10_000
# Their parsed pages stay in memory until a model has answered about them all.
_ITEMS_ASKED_TOGETHER = 32
_LOST = {
    FetchOutcome.GONE: RowStatus.GONE,
    FetchOutcome.BLOCKED: RowStatus.BLOCKED,
    FetchOutcome.FAILED: RowStatus.FAILED,
}
_NO_ITEMS = RowDecision(RowStatus.QUARANTINED, NO_ITEMS, "`detail_items` finds nothing on the page.")
_NO_URL = FieldResult(Status.MISSING, note="the item has no URL of its own")


class PageRows(Struct, gc=False):
    """Rows that were read from one page, before their keys and conditions are looked at."""

    records: list[FieldResults] | ItemColumns
    page: Capture
    template: str | None
    urls: list[str]
    listing_urls: list[str]
    # Empty unless the source is keyed by URL.
    url_keys: list[FieldResult]
    # How many of the first rows are each the first of a listed item. The others are further variants.
    new_items: int
    # By position, the rows that are no records whatever their fields hold.
    rejected: dict[int, RowDecision] = {}
    # Why the item's own page did not arrive, and its capture. This counts for a row that cannot do without it.
    loss: tuple[RowDecision, Capture] | None = None


_Joined = tuple[ListedItem, Reading | str | None, PageRows]


def wants_reading(listed: ListedItem) -> bool:
    return listed.detail is not None and listed.detail.outcome is FetchOutcome.OK


class Joiner:
    """Gives at least one row for each item, whatever became of its page."""

    def __init__(self, source: Source, asker: "RowAsker | None" = None) -> None:
        self._source, self._asker = source, asker
        self._is_keyed_by_url = URL_KEY in source.key
        # By the URL at which a page arrived, the first link that led there. Both are as `url_key` gives them.
        self._links_to: dict[str, str] = {}
        # Whether a listing's item is a record even without its page. It is none of the page's variants, and where
        # records accumulate it would never be fetched again: the watermark would move past it.
        self._stands_alone = not (source.detail_items or source.incremental)
        self.templates = Templates()

    def listed(self, items: Iterable[ListedItem], readings: Iterator[Reading | str]) -> Iterator[PageRows]:
        """`readings` has an entry for each item that `wants_reading`: a reading, or why there is none."""
        joined = self._join_all(items, readings)
        return (rows for _, _, rows in (_with_answers(joined, self._asker) if self._asker else joined))

    def given(self, file: Capture, batches: Iterable[ItemColumns | Item]) -> Iterator[PageRows]:
        """The rows and footers of another scraper's file. Each is listed at its own place in it."""
        for batch in batches:
            if isinstance(batch, Item):
                records: list[FieldResults] | ItemColumns = [join(self._source, batch, None)[0]]
                places, links, rejected = [batch.place or ""], [batch.link], {0: _as_footer(batch)}
            else:
                records, places, links, rejected = batch, batch.places, batch.links, {}
            places = [place_url(file.url, place) for place in places]
            urls = [link or place for link, place in zip(links, places, strict=True)]
            keys = [
                FieldResult(Status.FOUND, url_key(link)) if link else _NO_URL
                for link in (links if self._is_keyed_by_url else ())
            ]
            template = self.templates.assign(Fingerprint())
            yield PageRows(records, file, template, urls, places, keys, len(urls), rejected)

    def _join_all(self, items: Iterable[ListedItem], readings: Iterator[Reading | str]) -> Iterator[_Joined]:
        for _, on_page in groupby(items, lambda each: (id(each.listing), id(each.items))):
            first = (group := list(on_page))[0]
            if isinstance(first.items, ItemColumns):
                for start in range(0, len(group), BATCH_ROWS):
                    kept = first.items.take([each.index for each in group[start : start + BATCH_ROWS]])
                    yield first, None, self._rows(first, None, kept, new_items=len(kept))
                continue
            for listed in group:
                reading = next(readings) if wants_reading(listed) else None
                yield from ((listed, reading, rows) for rows in self._join(listed, reading))
                if listed.detail and isinstance(reading, Reading):
                    for index in range(len(reading.footers)):
                        footer = ListedItem(listed.detail, reading.footers, index)
                        yield from ((footer, None, rows) for rows in self._join(footer, None))

    def _join(self, listed: ListedItem, reading: Reading | str | None) -> Iterator[PageRows]:
        card = listed.item
        details = reading.items if isinstance(reading, Reading) else []
        if isinstance(details, ItemColumns) and details and not card:
            for start in range(0, len(details), BATCH_ROWS):
                some = details.take(list(range(len(details))[start : start + BATCH_ROWS]))
                yield self._rows(listed, reading, some, new_items=0 if start else 1)
            return
        if loss := _loss(listed.detail, reading):
            details = [self._blocked_fields(card, loss)]
        each_detail: Iterable[Item | None] = details or [None]
        joined = [join(self._source, card, each) for each in each_detail]
        rows = self._rows(listed, reading, [fields for fields, _ in joined], new_items=1)
        rejection = _rejection(card, reading)
        if loss and listed.detail:
            rows.loss = loss, listed.detail
            if loss.status is RowStatus.GONE or not (card and self._stands_alone):
                rejection, rows.page = loss, listed.detail
        for at, (_, wrong_item) in enumerate(joined):
            if rejection or wrong_item:
                rows.rejected[at] = rejection or RowDecision(RowStatus.QUARANTINED, "wrong_item", wrong_item)
        yield rows

    def _rows(
        self,
        listed: ListedItem,
        reading: Reading | str | None,
        records: list[FieldResults] | ItemColumns,
        new_items: int,
    ) -> PageRows:
        count = len(records)
        return PageRows(
            records,
            listed.detail if listed.detail and isinstance(reading, Reading) else listed.listing,
            self._template(listed, reading),
            [listed.url] * count,
            [listed.listing.request.url] * count,
            [self._url_key(listed)] * count if self._is_keyed_by_url else [],
            new_items,
        )

    def _template(self, listed: ListedItem, reading: Reading | str | None) -> str | None:
        """None where the page did not arrive or has no items, and so has no layout to compare with the others'."""
        if isinstance(reading, Reading):
            return self.templates.assign(reading.fingerprint) if reading.items else None
        return None if listed.detail else self.templates.assign(listed.fingerprint)

    def _url_key(self, listed: ListedItem) -> FieldResult:
        """The link and not its redirect's target, so that a page which moves or does not arrive keeps its key."""
        listing, page = self._source.listing, listed.detail
        if not (page or (listing and not listing.has_detail_pages)):
            return _NO_URL
        link = url_key(listed.url)
        if page and page.outcome is FetchOutcome.OK and "#" not in link:
            link = self._links_to.setdefault(link if page.url == listed.url else url_key(page.url), link)
        return FieldResult(Status.FOUND, link)

    def _blocked_fields(self, on_listing: Item | None, loss: RowDecision) -> Item:
        """The fields that only the detail page could have given."""
        known = {
            name
            for name, got in (on_listing.fields if on_listing else {}).items()
            if got.status is not Status.MISSING
        }
        return Item(
            {
                name: FieldResult(Status.BLOCKED, type=spec.type_name, note=loss.detail or "")
                for name, spec in self._source.fields.items()
                if name not in known and spec.read_from != "listing"
            }
        )


def _with_answers(joined: Iterator[_Joined], asker: "RowAsker") -> Iterator[_Joined]:
    while batch := list(islice(joined, _ITEMS_ASKED_TOGETHER)):
        asker.fill(
            [
                (listed, isinstance(reading, Reading) and bool(reading.items), rows.records)
                for listed, reading, rows in batch
                if isinstance(rows.records, list)
            ]
        )
        yield from batch


def _rejection(card: Item | None, reading: Reading | str | None) -> RowDecision | None:
    if card and card.footer:
        return _as_footer(card)
    if not isinstance(reading, Reading):
        return None
    if reading.problem:
        detail = f"The page could not be read: {reading.problem}"
        return RowDecision(RowStatus.QUARANTINED, UNREADABLE_PAGE, detail)
    return None if reading.items else _NO_ITEMS


def _as_footer(item: Item) -> RowDecision:
    detail = f"The file's {item.place} is a total or a note: {quoted(item.footer or '')}."
    return RowDecision(RowStatus.QUARANTINED, FOOTER, detail)


def _loss(detail: Capture | None, reading: Reading | str | None) -> RowDecision | None:
    if isinstance(reading, str):
        return RowDecision(RowStatus.FAILED, "damaged", reading)
    if detail is None or detail.outcome is FetchOutcome.OK:
        return None
    return RowDecision(_LOST[detail.outcome], detail.reason, detail.detail)
