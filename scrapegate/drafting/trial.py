"""Tries a draft as a run would, on the pages at hand."""

import re
from functools import cached_property
from pathlib import Path

from scrapegate.config.credentials import SECRET
from scrapegate.crawl.captures import FetchOutcome
from scrapegate.crawl.endings import TOLERANCE
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.plan import listing_of
from scrapegate.crawl.summary import REJECTED, Completeness, RowStatus
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.keys import find_key
from scrapegate.drafting.site import Site
from scrapegate.drafting.text import source_text
from scrapegate.errors import SourceConfigError
from scrapegate.extraction.reading import read_detail
from scrapegate.source.definition import Source
from scrapegate.source.loader import load_source
from scrapegate.source.url_key import URL_KEY
from scrapegate.table.assemble import assemble
from scrapegate.table.joined import Joiner, wants_reading
from scrapegate.table.rows import with_status, with_unit
from scrapegate.wording import counted

# For crawling a listing whose fields are not known yet. The one field is always missing.
NO_FIELDS = Draft(
    {"key": "no_field_yet", "fields": {"no_field_yet": {"anchors": [{"css": "no-such-element"}]}}}
)


def load_draft(draft: Draft, path: Path) -> Source:
    """Writes the draft's text to `path`, and loads that. Raises `SourceConfigError` if a run would."""
    path.write_text(source_text(draft), encoding="utf-8")
    try:
        source = load_source(path, runnable=True)
    except SourceConfigError as error:  # the user never sees that file
        raise SourceConfigError(re.sub(rf"{re.escape(str(path))}:\d+: ", "", str(error))) from None
    listing = listing_of(source)
    if set(SECRET.findall(listing.definition)) - set(SECRET.findall(listing.starts[0])):
        raise SourceConfigError("a selector of the listing would be taken for a secret")
    return source


def lacks_page(item: ListedItem) -> bool:
    return bool(item.detail and item.detail.outcome is not FetchOutcome.OK)


class DraftTrial:
    """The rows that a draft gives. Only the listing's first pages and the detail pages at hand are read."""

    def __init__(self, site: Site, draft: Draft, path: Path) -> None:
        self.draft, self.site = draft, site
        self.source = source = load_draft(draft, path)
        self.crawled = site.crawl_listing(source)
        self.items = site.with_detail_pages(self.crawled)
        pages = (site.page(each.detail) for each in self.items if each.detail and wants_reading(each))
        joined = Joiner(source).listed(self.items, (read_detail(source, page) for page in pages))
        self.rows, _ = assemble(source, next(iter(source.tiles)), site.day, joined)
        decided = self.rows.select(["_fate", "_reason", "_detail"]).to_pylist()
        self.record_count = sum(row["_fate"] == RowStatus.RECORD for row in decided)
        # Each item that gives no record or lacks its page, with the reason.
        self.lost: list[tuple[ListedItem, dict[str, str]]] = [
            (item, row)
            for item, row in zip(self.items, decided, strict=True)
            if row["_fate"] in REJECTED or lacks_page(item)
        ]

    def of(self, draft: Draft) -> "DraftTrial":
        """The trial of another draft on the same pages."""
        return DraftTrial(self.site, draft, self.source.path)

    @property
    def saw_every_page(self) -> bool:
        return self.crawled.ending.name != "budget"

    @property
    def is_incomplete(self) -> bool:
        return self.saw_every_page and self.crawled.ending.completeness is Completeness.INCOMPLETE

    @cached_property
    def why_held(self) -> str:
        """Why a run would probably be held, or an empty string."""
        if self.is_incomplete:
            return self.crawled.ending.reason
        if self.draft.why_held and not self.saw_every_page:
            return self.draft.why_held
        # A detail page that was read stands for some that were not.
        read, found = sum(bool(each.detail) for each in self.items), len(self.crawled.items)
        expected = sum(1 + (found - len(self.items)) / read if item.detail else 1 for item, _ in self.lost)
        if expected <= max(1, TOLERANCE * found):
            return ""
        item, row = self.lost[0]
        why = item.detail.detail if item.detail and lacks_page(item) else row["_detail"]
        return f"Of {counted(len(self.items), 'item')} tried, {len(self.lost):,} could not be read. {why}"

    @property
    def forecast(self) -> list[str]:
        """A sentence on what a run will do, unless it will simply publish."""
        if self.why_held:
            return [f"A run will probably be held. {self.why_held}"]
        will_warn = self.crawled.ending.completeness is Completeness.APPROXIMATE
        return [f"A run will warn. {self.crawled.ending.reason}"] if will_warn else []

    def texts(self, field: str) -> list[str | None]:
        """The field's value in each row."""
        texts: list[str | None] = self.rows[f"{field}.text"].to_pylist()
        return texts

    def records(self, count: int) -> list[dict[str, str | None]]:
        """Some records from all over the listing: each field's value with its unit, and the `_url`."""
        records = with_status(self.rows, RowStatus.RECORD)
        rows = records.take(sorted({at * len(records) // count for at in range(count)})).to_pylist()
        units = {name: not spec.element_type.is_temporal for name, spec in self.source.fields.items()}
        return [
            {
                name: with_unit(row[f"{name}.text"], row[f"{name}.unit"] if units[name] else None)
                for name in units
            }
            | {URL_KEY: row[URL_KEY]}
            for row in rows
        ]

    def key(self) -> Draft:
        types = {
            name: spec.type_name
            for name, spec in self.source.fields.items()
            if name != NO_FIELDS.settings["key"]
        }
        has_pages = bool(self.source.listing and self.source.listing.has_detail_pages)
        return find_key({name: self.texts(name) for name in types}, types, has_pages=has_pages)
