"""Lets workers read most fields of an API's pages while the crawl, which needs only the keys, goes on."""

from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import Future
from functools import cached_property, partial
from typing import TypeGuard

import msgspec

from scrapegate.extraction.item_columns import read_json
from scrapegate.extraction.listing import ListingReading, read_listing
from scrapegate.extraction.results import FieldColumn, ItemColumns
from scrapegate.page.response import Page
from scrapegate.resources.parsing.workers import Workers
from scrapegate.source.definition import Source
from scrapegate.source.items import Items
from scrapegate.source.listing import Listing

# Reading this much JSON takes about as long as starting a worker.
_WORTH_WORKERS_BYTES = 3_000_000
_COLUMNS = msgspec.msgpack.Decoder(dict[str, FieldColumn])


def _read_columns(page: Page, items: Items, names: list[str], source: Source, *_: object) -> bytes:
    found = read_json(source.parse(page), items, {name: source.fields[name] for name in names}).items
    assert isinstance(found, ItemColumns)
    return msgspec.msgpack.encode(found.fields)


class ListingReader:
    """Reads a tile's listing pages. Whenever the workers are behind, it reads a page whole."""

    def __init__(self, source: Source, workers: Workers) -> None:
        self._source, self._workers = source, workers
        self._json_bytes = 0
        self._running: list[Future[bytes]] = []
        watermarks = source.incremental.watermarks.values() if source.incremental else ()
        for_crawl = {*source.inputs_of(source.key), *(each.field for each in watermarks)}
        self._names = list(source.fields_on("listing"))
        self._late = [name for name in self._names if name not in for_crawl]

    def read(self, listing: Listing, page: Page) -> ListingReading:
        self._running = [each for each in self._running if not each.done()]
        has_worker = self._workers.count > 1 and len(self._running) < 2 * self._workers.count
        late = self._late if has_worker and self._json_bytes > _WORTH_WORKERS_BYTES else []
        found = read_listing(self._source, listing, page, left_out=late)
        if listing.items and found.reading and is_json(items := found.reading.items) and items:
            self._json_bytes += len(page.body)
            if late:
                job = partial(_read_columns, page, listing.items, late)
                self._running.append(future := self._workers.start(job, page.url))
                items.fields = _LateColumns(self._names, items.fields, future, partial(job, self._source))
        return found


def is_json(items: object) -> TypeGuard[ItemColumns]:
    return isinstance(items, ItemColumns) and not items.places


class _LateColumns(Mapping[str, FieldColumn]):
    """A page's columns, of which a worker reads some. If they are needed before it is done, they are read here."""

    def __init__(
        self,
        names: list[str],
        early: Mapping[str, FieldColumn],
        future: Future[bytes],
        read: Callable[[], bytes],
    ) -> None:
        self._names, self._early, self._read = names, early, read
        future.add_done_callback(self._arrive)

    def _arrive(self, future: Future[bytes]) -> None:
        if not future.cancelled() and not future.exception():
            self._read = partial(bytes, future.result())

    @cached_property
    def _late(self) -> dict[str, FieldColumn]:
        return _COLUMNS.decode(self._read())

    def __getitem__(self, name: str) -> FieldColumn:
        return self._early[name] if name in self._early else self._late[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)
