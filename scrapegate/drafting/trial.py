"""Tries a draft as a run would, on the pages at hand, and takes out of it what would hold the tile."""

import re
from collections.abc import Iterator
from contextlib import suppress
from copy import deepcopy
from functools import cached_property
from pathlib import Path

from scrapegate.config.credentials import SECRET
from scrapegate.crawl.endings import TOLERANCE
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.plan import listing_of
from scrapegate.crawl.summary import REJECTED, Completeness, RowStatus
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.keys import find_key
from scrapegate.drafting.site import Site
from scrapegate.drafting.start import literal_url
from scrapegate.drafting.text import source_text
from scrapegate.errors import SourceConfigError
from scrapegate.extraction.reading import read_detail
from scrapegate.source.loader import load_source
from scrapegate.source.model import Source
from scrapegate.source.url_key import URL_KEY
from scrapegate.table.assemble import Assembler, wants_reading
from scrapegate.table.rows import with_status, with_unit
from scrapegate.table.site_wide import site_wide_values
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


class DraftTrial:
    """The rows that a draft gives. Only the listing's first pages and the detail pages at hand are read."""

    def __init__(self, site: Site, draft: Draft, path: Path) -> None:
        self.draft, self._site, self._path = draft, site, path
        self.source = source = load_draft(draft, path)
        self.crawled = site.crawl_listing(source)
        self.items = site.with_detail_pages(self.crawled)
        pages = (site.page(each.detail) for each in self.items if each.detail and wants_reading(each))
        assembler = Assembler(source, next(iter(source.tiles)), site.day)
        self.rows = assembler.table(self.items, (read_detail(source, page) for page in pages))
        decided = self.rows.select(["_fate", "_reason", "_detail"]).to_pylist()
        self.record_count = sum(row["_fate"] == RowStatus.RECORD for row in decided)
        # Each item that gives no record, with the reason.
        self._lost: list[tuple[ListedItem, dict[str, str]]] = [
            (item, row)
            for item, row in zip(self.items, decided, strict=True)
            if row["_fate"] in (*REJECTED, RowStatus.GONE)
        ]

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
        # A detail page that was read stands for some that were not.
        read, found = sum(bool(each.detail) for each in self.items), len(self.crawled.items)
        expected = sum(1 + (found - len(self.items)) / read if item.detail else 1 for item, _ in self._lost)
        if expected <= max(1, TOLERANCE * found):
            return ""
        why = self._lost[0][1]["_detail"]
        return f"Of {counted(len(self.items), 'item')} read, {len(self._lost):,} gave no record. {why}"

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
        # A link that is listed twice is one item, but a card that is shown twice is two rows.
        rows = dict.fromkeys(zip(*map(self.texts, types), strict=True))
        return find_key(dict(zip(types, zip(*rows, strict=True), strict=False)), types, has_pages=has_pages)

    def mended(self) -> "DraftTrial":
        """The trial of this draft after every change that lets more of its rows be published."""
        trial = self
        for changes in (
            DraftTrial._site_wide,
            DraftTrial._required,
            DraftTrial._key,
            DraftTrial._items,
            DraftTrial._paging,
        ):
            for draft in changes(trial):
                other = DraftTrial(self._site, draft, self._path)
                is_better = other._faults() < trial._faults() and other.record_count >= trial.record_count
                if is_better or changes is DraftTrial._site_wide:
                    trial = other
                    break
        return trial

    def _faults(self) -> tuple[bool, int]:
        required = sum(
            spec.required and None in self.texts(name) for name, spec in self.source.fields.items()
        )
        return self.is_incomplete, len(self._lost) + required

    def _site_wide(self) -> Iterator[Draft]:
        draft = deepcopy(self.draft)
        for found in site_wide_values(self.source, self.rows, self.items, self._site.page):
            draft.settings.setdefault("fields", {}).pop(found.field, None)
            draft.doubts.append(f"{found.field} is left out: its {found.value} stands {found.place}.")
            if "extends" in draft.settings and found.field in load_source(draft.settings["extends"]).fields:
                draft.settings["fields"][found.field] = None
        if draft != self.draft and found.field not in self.source.key:
            yield draft

    def _required(self) -> Iterator[Draft]:
        draft = deepcopy(self.draft)
        arrived = [each not in (RowStatus.GONE, RowStatus.FAILED) for each in self.rows["_fate"].to_pylist()]
        for name, spec in self.source.fields.items():
            if spec.required and (None, True) in zip(self.texts(name), arrived, strict=True):
                draft.settings["fields"].get(name, {}).pop("required", None)
        if draft != self.draft:
            yield draft

    def _key(self) -> Iterator[Draft]:
        if any(row["_reason"] in ("key", "key_conflict", "wrong_item") for _, row in self._lost):
            yield self.draft | self.key()

    def _items(self) -> Iterator[Draft]:
        """An element with no link or no key at all, such as a banner among the cards, is no item."""
        listing = self.draft.settings["listing"]
        if not self.why_held or not any(row["_reason"] == "key" for _, row in self._lost):
            return
        anchors = self.draft.settings.get("fields", {}).get(self.source.key[0], {}).get("anchors", ())
        parts = [each["css"].partition("::")[0] for each in anchors if "css" in each]
        for part in filter(None, [listing.get("detail_links"), *parts]):
            narrowed = self.draft | Draft({"listing": {"items": f"{listing['items']}:has({part})"}})
            narrowed.comments["listing", "items"] = "only those that have a key"
            narrowed.doubts = [each for each in narrowed.doubts if each not in self.key().doubts]
            with suppress(SourceConfigError):
                load_draft(narrowed, self._path)
                yield narrowed

    def _paging(self) -> Iterator[Draft]:
        """Ever less is asked of the listing. A refused or failed page may arrive later, and changes nothing."""
        ending, draft = self.crawled.ending, deepcopy(self.draft)
        listing = draft.settings["listing"]
        if not self.is_incomplete or "sitemap" in listing or ending.name in ("blocked", "failed"):
            return
        if listing.pop("total", None):
            draft.doubts = [each for each in draft.doubts if "`listing.total`" not in each]
            draft.doubts.append(
                f"The file has no `listing.total`, because it would hold the tile. {ending.reason}"
            )
            yield draft
        if ending.name == "short_page":
            yield draft | Draft({"listing": {"page_size": "varies"}})
        if ending.name == "gone" and "next_link" in listing.get("paginate", ()):
            urls = [listing["url"], *(literal_url(page.url) for page in self.crawled.pages[1:] if page.seen)]
            kept = {name: listing[name] for name in ("items", "detail_links") if name in listing}
            doubt = f"The file names the listing's {counted(len(urls), 'page')}, and reads no further. {ending.reason}"
            yield Draft(
                draft.settings | {"listing": {"urls": urls, **kept, "paginate": "none"}},
                draft.comments | {("listing", "paginate"): "the link to the next page is dead"},
                [*draft.doubts, doubt],
            )
