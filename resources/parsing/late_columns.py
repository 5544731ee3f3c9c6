"""Lets workers read most fields of an API's pages while the crawl, which needs only the keys, goes on."""

from collections import deque
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from dataclasses import dataclass
from functools import partial
from typing import TypeGuard

import msgspec
from msgspec.structs import replace

from scrapegate.extraction.item_columns import read_json
from scrapegate.extraction.listing import ListingReading, read_listing
from scrapegate.extraction.results import FieldColumn, ItemColumns
from scrapegate.page.response import Page
from scrapegate.resources.parsing.workers import Job, Workers
from scrapegate.source.definition import Source
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing

# Reading this much JSON takes about as long as starting a worker.
_WORTH_WORKERS_BYTES = 4_000_000
# How far the workers may fall behind. They catch up while the table is built from the earlier pages.
_MAX_WAITING_BYTES = 16_000_000
_COLUMNS = msgspec.msgpack.Decoder(dict[str, FieldColumn])

# Columns as MessagePack, and whether a value in them counted from the fetch time.
_Packed = tuple[bytes, bool]


def _read_columns(page: Page, items: Items, names: list[str], source: Source, *_: object) -> _Packed:
    reading = read_json(source.parse(page), items, {name: source.fields[name] for name in names})
    assert isinstance(reading.items, ItemColumns)
    # Most raw texts are the values themselves, and need not be sent twice.
    columns = {
        name: replace(each, raws=[]) if each.raws is each.texts else each
        for name, each in reading.items.fields.items()
    }
    return msgspec.msgpack.encode(columns), reading.timed


class ListingReader:
    """Reads a tile's listing pages. Whenever the workers are far behind, it reads a page whole."""

    def __init__(self, source: Source, workers: Workers) -> None:
        self._source, self._workers = source, workers
        self._json_bytes = self._waiting_bytes = 0
        self._waiting: deque[tuple[Future[_Packed], int]] = deque()
        self._newest: tuple[_LateColumns, Page, Job[_Packed]] | None = None
        watermarks = source.incremental.watermarks.values() if source.incremental else ()
        for_crawl = {*source.inputs_of(source.key), *(each.field for each in watermarks)}
        self._names = list(source.fields_on("listing"))
        self._late = [name for name in self._names if name not in for_crawl]

    def read(self, listing: Listing, page: Page) -> ListingReading:
        self._hand_over()
        has_worker = self._workers.count > 1 and self._waiting_bytes < _MAX_WAITING_BYTES
        late = self._late if has_worker and self._json_bytes > _WORTH_WORKERS_BYTES else []
        found = read_listing(self._source, listing, page, left_out=late)
        if listing.items and found.reading and is_json(items := found.reading.items) and items:
            self._json_bytes += len(page.body)
            if late:
                job = partial(_read_columns, page, listing.items, late)
                items.fields = _LateColumns(self._names, items.fields, partial(job, self._source))
                self._newest = items.fields, page, job
        return found

    def _hand_over(self) -> None:
        """A worker gets a page only when the next arrives, so that a crawl which compares its rows need not wait."""
        while self._waiting and self._waiting[0][0].done():
            self._waiting_bytes -= self._waiting.popleft()[1]
        if self._newest:
            (columns, page, job), self._newest = self._newest, None
            if len(columns.known) < len(columns):
                future = self._workers.start(job, page.url)
                columns.packed = future.result
                self._waiting.append((future, len(page.body)))
                self._waiting_bytes += len(page.body)


def is_json(items: object) -> TypeGuard[ItemColumns]:
    return isinstance(items, ItemColumns) and not items.places


def is_timed(found: ListingReading) -> bool:
    """Whether a value counted from the fetch time, be it in a late column or not."""
    fields = found.reading and is_json(items := found.reading.items) and items.fields
    return found.timed or (isinstance(fields, _LateColumns) and fields.packed()[1])


@dataclass(eq=False)
class _LateColumns(Mapping[str, FieldColumn]):
    """A page's columns. The late ones are read, or waited for, when one of them is first needed."""

    names: list[str]
    known: Mapping[str, FieldColumn]
    packed: Callable[[], _Packed]

    def __getitem__(self, name: str) -> FieldColumn:
        if name not in self.known and name in self.names:
            packed = self.packed()
            late = _COLUMNS.decode(packed[0])
            for column in late.values():
                column.raws = column.raws or column.texts
            # This lets go of the page.
            self.known, self.packed = {**self.known, **late}, lambda: packed
        return self.known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
