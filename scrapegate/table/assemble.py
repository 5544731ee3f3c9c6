"""Builds the table of a day: a row for each listed item or each of its variants, with its fields and status."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date, datetime
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple, TypeVar

import msgspec
import pyarrow as pa

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.summary import FOOTER, NO_ITEMS, UNREADABLE_PAGE, RowStatus
from scrapegate.extraction.conditions import Exclusion, run_sql
from scrapegate.extraction.joining import join
from scrapegate.extraction.results import FieldResult, FieldResults, Item, Reading, Status
from scrapegate.page.response import ROWS_SCHEME
from scrapegate.page.templates import Templates
from scrapegate.source.definition import Source
from scrapegate.source.sql import UNDECIDED_WHERE
from scrapegate.source.url_key import URL_KEY, url_key
from scrapegate.table.duplicates import Duplicates
from scrapegate.table.rows import FIELD_PARTS, RowDecision, key_of, schema
from scrapegate.wording import quoted

if TYPE_CHECKING:
    from scrapegate.table.answers import RowAsker

T = TypeVar("T")

_BATCH_ROWS = 2_000
# Their parsed pages stay in memory until a model has answered about them all.
_ITEMS_ASKED_TOGETHER = 32
_LOST = {
    FetchOutcome.GONE: RowStatus.GONE,
    FetchOutcome.BLOCKED: RowStatus.BLOCKED,
    FetchOutcome.FAILED: RowStatus.FAILED,
}


_RECORD = RowDecision(RowStatus.RECORD)
_NO_ITEMS = RowDecision(RowStatus.QUARANTINED, NO_ITEMS, "`detail_items` finds nothing on the page.")


class _Row(NamedTuple):
    key: str | None
    url: str
    listing_url: str
    sha256: str | None
    fetched_at: datetime
    template: str | None


class _Joined(msgspec.Struct, gc=False):
    """One row's fields, from its listing and its detail page together."""

    fields: FieldResults
    # A sentence, if the two are of different items.
    wrong_item: str
    exclusion: Exclusion | None = None


_Page = tuple[ListedItem, Reading | str | None, list[_Joined]]


def wants_reading(listed: ListedItem) -> bool:
    return listed.detail is not None and listed.detail.outcome is FetchOutcome.OK


class Assembler:
    """Joins each listed item with its detail page, and decides which rows are records."""

    def __init__(self, source: Source, tile: str, day: date, asker: "RowAsker | None" = None) -> None:
        self._source, self._tile, self._day, self._asker = source, tile, day, asker
        self._needed = [*source.key, *(name for name, spec in source.fields.items() if spec.required)]
        self._is_keyed_by_url = URL_KEY in source.key
        # By the URL at which a page arrived, the first link that led there. Both are as `url_key` gives them.
        self._links_to: dict[str, str] = {}
        # Whether a listing's item is a record even without its page. It is none of the page's variants, and where
        # records accumulate it would never be fetched again: the watermark would move past it.
        self._stands_alone = not (source.detail_items or source.incremental)
        self._decisions: list[RowDecision] = []
        self._uniform: dict[tuple[object, int, pa.DataType], pa.Array] = {}
        self.templates, self.duplicates = Templates(), Duplicates()

    def table(self, items: Iterable[ListedItem], readings: Iterator[Reading | str]) -> pa.Table:
        """`readings` has an entry for each item that `wants_reading`: a reading, or why there is none."""
        pages = self._pages(items, readings)
        if self._asker:
            pages = _with_answers(pages, self._asker)
        if not self._source.sql.is_empty:
            pages = (page for batch in _in_batches(pages) for page in self._with_sql(batch))
        rows = (row for page in pages for row in self._rows(*page))
        layout = schema(list(self._source.fields))
        batches = [self._batch(batch, layout) for batch in _in_batches(rows)]
        table = pa.Table.from_batches(batches, layout)
        for position, decision in self.duplicates.decisions():
            self._decisions[position] = decision
        for part, name in enumerate(("_fate", "_reason", "_detail")):
            column = pa.array([decision[part] for decision in self._decisions], pa.string())
            table = table.set_column(layout.get_field_index(name), name, column)
        return table

    def _pages(self, items: Iterable[ListedItem], readings: Iterator[Reading | str]) -> Iterator[_Page]:
        for listed in items:
            reading = next(readings) if wants_reading(listed) else None
            yield self._join(listed, reading)
            if listed.detail and isinstance(reading, Reading):
                for footer in reading.footers:
                    yield self._join(ListedItem(listed.detail, footer), None)

    def _join(self, listed: ListedItem, reading: Reading | str | None) -> _Page:
        """The fields of at least one row, whatever became of the item's page."""
        details: Sequence[Item | None] = reading.items if isinstance(reading, Reading) else []
        if loss := _loss(listed.detail, reading):
            details = [self._blocked_fields(listed.item, loss)]
        joined = [_Joined(*join(self._source, listed.item, each)) for each in details or [None]]
        return listed, reading, joined

    def _with_sql(self, pages: list[_Page]) -> list[_Page]:
        """Derives the fields of many rows at once, and tests them against `where` and `rules`."""
        rows = [row for _, _, joined in pages for row in joined]
        urls = (listed.url for listed, _, joined in pages for _ in joined)
        found = run_sql(self._source, [row.fields for row in rows], urls, self._day, self._tile)
        for row, exclusion in zip(rows, found, strict=True):
            row.exclusion = exclusion
        return pages

    def _rows(
        self, listed: ListedItem, reading: Reading | str | None, joined: list[_Joined]
    ) -> Iterator[tuple[_Row, FieldResults]]:
        template = self._template(listed, reading)
        for each in joined:
            yield self._row(listed, reading, each, template)
        self.duplicates.end_item()

    def _template(self, listed: ListedItem, reading: Reading | str | None) -> str | None:
        """None where the page did not arrive or has no items, and so has no layout to compare with the others'."""
        if isinstance(reading, Reading):
            return self.templates.assign(reading.fingerprint) if reading.items else None
        return None if listed.detail else self.templates.assign(listed.fingerprint)

    def _row(
        self, listed: ListedItem, reading: Reading | str | None, joined: _Joined, template: str | None
    ) -> tuple[_Row, FieldResults]:
        source, loss = self._source, _loss(listed.detail, reading)
        page, problem = listed.listing, ""
        if isinstance(reading, Reading):
            assert listed.detail
            page, problem = listed.detail, reading.problem
        fields, wrong_item, exclusion = joined.fields, joined.wrong_item, joined.exclusion
        if self._is_keyed_by_url:
            fields[URL_KEY] = self._url_key(listed)
        # A row that is not wanted needs only its key.
        is_filtered = exclusion and exclusion.is_filtered
        needed = source.key if is_filtered else self._needed
        lacking = next((name for name in needed if fields[name].status is not Status.FOUND), None)
        needs_page = lacking or (exclusion and exclusion.reason == UNDECIDED_WHERE)

        if loss and (needs_page or loss.status is RowStatus.GONE or not (listed.item and self._stands_alone)):
            assert listed.detail
            decision, page = loss, listed.detail
        elif listed.item and listed.item.footer:
            detail = f"The file's {listed.item.place} is a total or a note: {quoted(listed.item.footer)}."
            decision = RowDecision(RowStatus.QUARANTINED, FOOTER, detail)
        elif problem:
            decision = RowDecision(
                RowStatus.QUARANTINED, UNREADABLE_PAGE, f"The page could not be read: {problem}"
            )
        elif isinstance(reading, Reading) and not reading.items:
            decision = _NO_ITEMS
        elif wrong_item:
            decision = RowDecision(RowStatus.QUARANTINED, "wrong_item", wrong_item)
        elif lacking:
            decision = self._lacks(lacking, fields[lacking])
        elif exclusion:
            decision = RowDecision(RowStatus(exclusion.status), *exclusion)
        else:
            decision = _RECORD

        key = key_of([fields[name].text for name in source.key])
        url = listed.url
        if key is not None and (decision is _RECORD or decision.status is RowStatus.FILTERED):
            self.duplicates.note(len(self._decisions), key, url, fields, may_conflict=decision is _RECORD)
        self._decisions.append(decision)
        fetched_at = page.fetched_at.astimezone(UTC).replace(tzinfo=None)
        sha256 = page.body.sha256 if page.body else None
        return _Row(key, url, listed.listing.request.url, sha256, fetched_at, template), fields

    def _url_key(self, listed: ListedItem) -> FieldResult:
        """The link and not its redirect's target, so that a page which moves or does not arrive keeps its key."""
        listing, page = self._source.listing, listed.detail
        is_on_listing = listing and not listing.has_detail_pages and not listed.url.startswith(ROWS_SCHEME)
        if not (page or listed.scraped_from or is_on_listing):
            return FieldResult(Status.MISSING, note="the item has no URL of its own")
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

    def _lacks(self, name: str, result: FieldResult) -> RowDecision:
        reason, role = ("key", "key") if name in self._source.key else ("required_field", "required field")
        why = f": {result.note.rstrip('.')}" if result.note else ""
        return RowDecision(RowStatus.QUARANTINED, reason, f"The {role} {name} is {result.status}{why}.")

    def _batch(self, batch: list[tuple[_Row, dict[str, FieldResult]]], layout: pa.Schema) -> pa.RecordBatch:
        row_values = zip(_Row._fields, zip(*(row for row, _ in batch), strict=True), strict=True)
        columns: dict[str, tuple[object, ...]] = {f"_{name}": values for name, values in row_values}
        constants: dict[str, object] = {"_tile": self._tile, "_day": self._day}
        for name, info in self._source.field_info.items():
            results = zip(*(msgspec.structs.astuple(fields[name]) for _, fields in batch), strict=True)
            parts = zip(FieldResult.__struct_fields__, results, strict=True)
            columns |= {f"{name}.{part}": values for part, values in parts if part in FIELD_PARTS}
            constants |= {f"{name}.type": info.type, f"{name}.definition": info.definition}
        arrays = [
            self._array(columns.get(field.name) or (constants.get(field.name),) * len(batch), field.type)
            for field in layout
        ]
        return pa.record_batch(arrays, schema=layout)

    def _array(self, values: tuple[object, ...], kind: pa.DataType) -> pa.Array:
        """Most columns hold one value throughout, such as a status. Those share one array among all batches."""
        if values[0] != values[-1] or values.count(values[0]) < len(values):
            return pa.array(values, kind)
        name = (values[0], len(values), kind)
        if name not in self._uniform:
            self._uniform[name] = pa.repeat(pa.scalar(values[0], kind), len(values))
        return self._uniform[name]


def _in_batches(entries: Iterator[T], size: int = _BATCH_ROWS) -> Iterator[list[T]]:
    return iter(lambda: list(islice(entries, size)), [])


def _with_answers(pages: Iterator[_Page], asker: "RowAsker") -> Iterator[_Page]:
    for batch in _in_batches(pages, _ITEMS_ASKED_TOGETHER):
        asker.fill(
            [
                (listed, isinstance(reading, Reading) and bool(reading.items), [row.fields for row in joined])
                for listed, reading, joined in batch
            ]
        )
        yield from batch


def _loss(detail: Capture | None, reading: Reading | str | None) -> RowDecision | None:
    if isinstance(reading, str):
        return RowDecision(RowStatus.FAILED, "damaged", reading)
    if detail is None or detail.outcome is FetchOutcome.OK:
        return None
    return RowDecision(_LOST[detail.outcome], detail.reason, detail.detail)
