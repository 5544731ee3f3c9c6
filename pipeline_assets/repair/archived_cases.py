"""The items of an archived attempt as cases for `suggest`, each with its pages and its published values."""

import asyncio
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from itertools import islice
from random import Random

from scrapegate.crawl.captures import Capture, DamagedPage, FetchOutcome
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.stored_plan import plan_of
from scrapegate.crawl.tile import replay_tile
from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import parse_either
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.listing import ListingReading, read_listing
from scrapegate.extraction.results import Reading
from scrapegate.page.document import Document, Scope
from scrapegate.pipeline_assets.lookup.finder import find_attempt
from scrapegate.pipeline_assets.repair.last_values import LastValues
from scrapegate.repair.suggest.listings import ListingSuggestion, suggest_items, suggest_listing
from scrapegate.repair.suggest.matching import PublishedRecord, PublishedRecords
from scrapegate.repair.suggest.trials import TrialRecord
from scrapegate.resources.archive import Archive
from scrapegate.source.definition import Source
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing
from scrapegate.source.url_key import URL_KEY, url_key

_LISTING_PAGES_TRIED = 3


class ArchivedCases:
    """Replays the crawl of one attempt of a tile's `day`. An attempt that has been pruned has no cases."""

    def __init__(
        self,
        archive: Archive,
        source: Source,
        tile: str,
        day: date,
        attempt: str,
        published: LastValues | None,
    ) -> None:
        self.tile, self.day, self.published_day = tile, day, published.day if published else None
        self._source = source
        self._records = published.records if published else PublishedRecords((), source.key)
        self.listed: list[ListedItem] = []
        # The selector of each page's items, by their id. The reading is kept so that this id stays unique.
        self._items: dict[int, tuple[Reading, Items]] = {}
        self._listing_pages: list[Capture] = []
        # The last listing page that was parsed, and its items.
        self._cards: tuple[Capture | None, list[Scope]] = (None, [])
        if found := find_attempt(archive, tile, day, attempt):
            if plan_of(found.plan).rows:
                raise UsageError(
                    f"The rows of {tile} on {day} came from --rows, so there are no pages to look in. "
                    "Mend the scraper, or name another column with `anchors: [{column: NAME}]`."
                )
            self._fetcher, plan = archive.replay(found), plan_of(found.plan)
            crawl = asyncio.run(replay_tile(source, plan, self._fetcher, self._read))
            self.listed = [each for each in crawl.items if each.items or _arrived(each.detail)]

    def suggest_listing(self) -> ListingSuggestion | None:
        """If the crawl lost most of the published records, a selector that finds them on its first pages."""
        if items := self._source.detail_items:
            pages = (self._detail_page(each) for each in self.listed if self._records.has_url(each.url))
            emptied = list(
                islice((page for page in pages if page and not self._parts_of(page)), _LISTING_PAGES_TRIED)
            )
            if found := suggest_items("detail_items", items, emptied, self._records):
                return found
        published = self._records.pages if items else len(self._records)
        if not self._source.listing or 2 * len(self.listed) > published:
            return None
        captures = list(dict.fromkeys(self._listing_pages))[:_LISTING_PAGES_TRIED]
        return suggest_listing(self._source.listing, list(map(self._document, captures)), self._records)

    def sample(self, count: int) -> Iterator[TrialRecord]:
        """Up to `count` cases from all over the tile, and the same ones each time."""
        chosen = Random(0).sample(range(len(self.listed)), min(count, len(self.listed)))
        # One of each page's variants, so that the sample still comes from all over the tile.
        cases = (self.cases(self.listed[at]) for at in sorted(chosen))
        return (each[at % len(each)] for at, each in enumerate(cases) if each)

    def cases(self, listed: ListedItem) -> list[TrialRecord]:
        """For each of the item's records: its card, its detail page, and its published values if it can be matched."""
        card = None
        if listed.item:
            _, items = self._items[id(listed.items)]
            if self._cards[0] is not listed.listing:
                fields = self._source.fields.values()
                self._cards = listed.listing, find_items(self._document(listed.listing), items, fields)
            card = self._cards[1][listed.index]
            card.link = listed.item.link
        page = self._detail_page(listed)
        cases = (
            [TrialRecord(listed.url, part, card) for part in self._parts_of(page)]
            if page
            else [TrialRecord(listed.url, None, card)]
        )
        at_url = self._records.at_url(listed.url) if listed.detail and len(cases) == 1 else None
        for case in cases:
            if record := at_url or self._match_by_content(case):
                case.known = record.values
        return cases

    def _detail_page(self, listed: ListedItem) -> Document | None:
        if listed.detail and _arrived(listed.detail):
            with suppress(DamagedPage):  # it counts as missing, and `verify` names it
                return self._document(listed.detail)
        return None

    def _parts_of(self, page: Document) -> list[Scope]:
        """A scope for each record of a detail page."""
        if not (items := self._source.detail_items):
            return [page]
        with suppress(UnreadablePage):
            return find_items(page, items, self._source.fields.values(), is_detail=True)
        return []

    def _key_text(self, case: TrialRecord, name: str) -> str | None:
        if name == URL_KEY:
            return url_key(case.place)
        spec = self._source.fields[name]
        return next(filter(None, (read_field(scope, spec).text for scope in case.scopes(spec))), None)

    def _match_by_content(self, case: TrialRecord) -> PublishedRecord | None:
        """The published record with the case's key, or else the one whose texts the case shows.

        An item with an unknown key may be new, or its key may have been misread.
        """
        key = tuple(self._key_text(case, name) for name in self._source.key)
        if record := self._records.with_key(key):
            return record
        # A new product's page shows other products, but its card does not.
        scope = case.page if self._source.detail_items else case.card or (case.page if None in key else None)
        return self._records.shown_in(scope) if scope else None

    def _read(self, listing: Listing, capture: Capture) -> ListingReading:
        found = read_listing(self._source, listing, self._fetcher.page(capture))
        self._listing_pages.append(capture)
        if listing.items and found.reading:
            self._items[id(found.reading.items)] = found.reading, listing.items
        return found

    def _document(self, capture: Capture) -> Document:
        return parse_either(self._source, self._fetcher.page(capture))


def _arrived(capture: Capture | None) -> bool:
    return capture is not None and capture.outcome is FetchOutcome.OK
