"""Fills in the fields that a record's card and detail page have both left to a `model` anchor.

The pages are parsed again for this, so neither the workers nor the cache of readings ever see an answer or a gap.
"""

from collections.abc import Callable, Sequence
from functools import lru_cache

from scrapegate.crawl.captures import Capture
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.extraction.asking import Wanted, ask_fields, scopes_in, to_ask
from scrapegate.extraction.questions import Ask
from scrapegate.extraction.results import FieldResults
from scrapegate.page.document import Scope
from scrapegate.page.response import Page
from scrapegate.source.definition import Source


class RowAsker:
    def __init__(self, source: Source, ask: Ask, open_page: Callable[[Capture], Page]) -> None:
        self._source, self._ask, self._open_page = source, ask, open_page
        # A listing page and a detail page.
        self._scopes = lru_cache(2)(self._parse)

    def _parse(self, capture: Capture, is_detail: bool) -> list[Scope]:
        return scopes_in(self._source, self._open_page(capture), is_detail)

    def fill(self, items: Sequence[tuple[ListedItem, bool, list[FieldResults]]]) -> None:
        """Each item comes with whether its detail page gave any items, and with its records, which are changed."""
        source = self._source
        wanted: list[Wanted] = []
        asking: list[FieldResults] = []
        for listed, was_read, records in items:
            card = listed.item
            for index, record in enumerate(records):
                if card and card.index is not None and (specs := to_ask(source, record, card)):
                    wanted.append((self._scopes(listed.listing, False)[card.index], specs))
                    asking.append(record)
                if was_read and listed.detail and (specs := to_ask(source, record, None)):
                    wanted.append((self._scopes(listed.detail, True)[index], specs))
                    asking.append(record)
        assert source.model
        for record, results in zip(asking, ask_fields(source.model, wanted, self._ask), strict=True):
            record |= results
