"""Lets workers read most fields of an API's pages while the crawl, which needs only the keys, goes on."""

from collections import deque
from collections.abc import Iterator, Mapping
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
from scrapegate.resources.archive import Archive
from scrapegate.resources.parsing.workers import Workers
from scrapegate.source.definition import Source
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing

# Reading this much JSON takes about as long as starting a worker.
_WORTH_WORKERS_BYTES = 4_000_000
# How far the workers may fall behind. They catch up while the table is built from the earlier pages.
_MAX_WAITING_BYTES = 16_000_000
_COLUMNS = msgspec.msgpack.Decoder(dict[str, FieldColumn])


def _read_columns(page: Page, items: Items, names: list[str], source: Source, _: Archive) -> bytes:
    found = read_json(source.parse(page), items, {name: source.fields[name] for name in names}).items
    assert isinstance(found, ItemColumns)
    # Most raw texts are the values themselves, and need not be sent twice.
    return msgspec.msgpack.encode(
        {
            name: replace(each, raws=[]) if each.raws is each.texts else each
            for name, each in found.fields.items()
        }
    )


class ListingReader:
    """Reads a tile's listing pages. Whenever the workers are far behind, it reads a page whole."""

    def __init__(self, source: Source, workers: Workers) -> None:
        self._source, self._workers = source, workers
        self._json_bytes = self._waiting_bytes = 0
        self._waiting: deque[tuple[Future[bytes], int]] = deque()
        watermarks = source.incremental.watermarks.values() if source.incremental else ()
        for_crawl = {*source.inputs_of(source.key), *(each.field for each in watermarks)}
        self._names = list(source.fields_on("listing"))
        self._late = [name for name in self._names if name not in for_crawl]

    def read(self, listing: Listing, page: Page) -> ListingReading:
        while self._waiting and self._waiting[0][0].done():
            self._waiting_bytes -= self._waiting.popleft()[1]
        has_worker = self._workers.count > 1 and self._waiting_bytes < _MAX_WAITING_BYTES
        late = self._late if has_worker and self._json_bytes > _WORTH_WORKERS_BYTES else []
        found = read_listing(self._source, listing, page, left_out=late)
        if listing.items and found.reading and is_json(items := found.reading.items) and items:
            self._json_bytes += len(page.body)
            if late:
                future = self._workers.start(partial(_read_columns, page, listing.items, late), page.url)
                self._waiting.append((future, len(page.body)))
                self._waiting_bytes += len(page.body)
                items.fields = _LateColumns(self._names, items.fields, future)
        return found


def is_json(items: object) -> TypeGuard[ItemColumns]:
    return isinstance(items, ItemColumns) and not items.places


@dataclass(eq=False)
class _LateColumns(Mapping[str, FieldColumn]):
    """A page's columns. Those that a worker reads are waited for, and unpacked, when one is first needed."""

    names: list[str]
    known: Mapping[str, FieldColumn]
    packed: Future[bytes]

    def __getitem__(self, name: str) -> FieldColumn:
        if name not in self.known and name in self.names:
            late = _COLUMNS.decode(self.packed.result())
            for column in late.values():
                column.raws = column.raws or column.texts
            self.known = {**self.known, **late}
        return self.known[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self.names)

    def __len__(self) -> int:
        return len(self.names)
