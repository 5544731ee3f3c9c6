"""Finds the prices that are the site's and no record's. Pages are opened only where nearly all prices are equal."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.captures import Capture, DamagedPage
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.summary import SOUND
from scrapegate.extraction.site_wide import site_wide_place
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.table.joined import wants_reading
from scrapegate.table.rows import with_unit
from scrapegate.table.summary import SiteWideValue

# The share of a field's values, and the number of records, from which one value is looked into.
NEARLY_ALL, LEAST_RECORDS = 0.75, 3
PAGES_OPENED = 5


def site_wide_values(
    source: Source, rows: pa.Table, items: Sequence[ListedItem], open_page: Callable[[Capture], Page]
) -> Iterator[SiteWideValue]:
    """`rows` are those of `items`. A variant's own price is in the variant, so only its page's can be the site's."""
    for name, spec in source.read_fields.items():
        if not spec.field_type.is_price or spec.read_from == "listing":
            continue
        if source.detail_items and not any(anchor.scope == "page" for anchor in spec.anchors):
            continue
        is_sound = pc.is_in(rows["_fate"], pa.array([each.value for each in SOUND]))
        texts = pc.if_else(is_sound, rows[f"{name}.text"], None)
        values, counts = pc.value_counts(found := texts.drop_null()).flatten()
        if (count := pc.max(counts).as_py() or 0) < max(LEAST_RECORDS, NEARLY_ALL * len(found)):
            continue
        text = values[pc.index(counts, count).as_py()].as_py()
        having = rows.select(["_url", f"{name}.unit"]).filter(pc.equal(texts, text))
        urls = pc.unique(having["_url"])
        sample = set(urls[:: 1 + (len(urls) - 1) // PAGES_OPENED].to_pylist())
        listed = {
            each.detail.request.url: each
            for each in items
            if each.detail and each.detail.request.url in sample
        }
        captures = [capture for each in listed.values() if (capture := _page_that_gave(name, each))]
        with suppress(DamagedPage):
            pages = [source.parse(open_page(capture)) for capture in captures]
            if len(pages) > 1 and (place := site_wide_place(spec, text, pages)):
                value = with_unit(text, having[f"{name}.unit"][0].as_py()) or text
                yield SiteWideValue(name, value, count, len(found), place, captures[0].request.url)


def _page_that_gave(field: str, listed: ListedItem) -> Capture | None:
    """The item's own page, unless the listing gave the value too, in the item's own card."""
    card = listed.item and listed.item.fields.get(field)
    return listed.detail if wants_reading(listed) and not (card and card.text) else None
