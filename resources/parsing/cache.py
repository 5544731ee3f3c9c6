"""Caches what was read from a tile's pages, so that one version of a source file parses no page twice."""

import hashlib
from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress

import msgspec
import zstandard

from scrapegate.crawl.captures import Capture, Fetcher
from scrapegate.extraction.listing import ListingReading
from scrapegate.extraction.results import Reading
from scrapegate.resources.parsing.late_columns import ListingReader, is_json, is_timed
from scrapegate.resources.parsing.workers import ParseResult, Workers
from scrapegate.resources.store.objects import Store, digest, segment
from scrapegate.resources.store.versions import extractor_version
from scrapegate.source.definition import Source
from scrapegate.source.items import TableRows
from scrapegate.source.listing import Listing

_DETAIL = msgspec.msgpack.Decoder(Reading)
_LISTING = msgspec.msgpack.Decoder(ListingReading)
# A file's rows share their texts. Decoded, each would have its own, which takes several times the memory.
_MAX_CACHED_ITEMS = 200_000
_MAX_CACHED_FILE_BYTES = 2_000_000


class _StoredCache(msgspec.Struct):
    version: str
    # Readings of one tile differ in little, so each is compressed against the first of its kind.
    dictionaries: dict[int, bytes] = {}
    readings: dict[bytes, bytes] = {}


def cache_key(source: str, tile: str) -> str:
    return f"cache/{segment(source)}/{segment(tile)}.msgpack"


def _version(source: Source) -> str:
    return digest(source.definition, extractor_version())


def cache_is_current(store: Store, source: Source, tile: str) -> bool:
    """Whether the next run of the tile could use its cache."""
    with suppress(ValueError):
        saved = msgspec.msgpack.decode(store.get(cache_key(source.name, tile)) or b"", type=_StoredCache)
        return saved.version == _version(source)
    return False


def _codec(first: bytes) -> tuple[zstandard.ZstdCompressor, zstandard.ZstdDecompressor]:
    dictionary = zstandard.ZstdCompressionDict(first, zstandard.DICT_TYPE_RAWCONTENT)
    return zstandard.ZstdCompressor(1, dictionary, write_checksum=True), zstandard.ZstdDecompressor(
        dictionary
    )


class ReadingCache:
    """Gives the reading of each of a tile's pages, from the cache or else by parsing the page.

    The stored cache can be deleted at any time, and a damaged one is ignored.
    """

    def __init__(self, source: Source, tile: str, store: Store, workers: Workers) -> None:
        self._source, self._store, self._workers = source, store, workers
        self._listings = ListingReader(source, workers)
        self._key = cache_key(source.name, tile)
        self._saved = _StoredCache(_version(source))
        with suppress(ValueError):
            saved = msgspec.msgpack.decode(store.get(self._key) or b"", type=_StoredCache)
            if saved.version == self._saved.version:
                self._saved = saved
        self._codecs = {kind: _codec(first) for kind, first in self._saved.dictionaries.items()}
        self._used: set[bytes] = set()
        self._changed = False
        # The day's pages of an API, for a second pass over a list that may have moved.
        self._unstored: dict[bytes, ListingReading] = {}
        # The pages that workers are reading ahead, by name.
        self._pending_batches: deque[tuple[dict[bytes, Capture], Future[list[ParseResult]]]] = deque()
        self._pending: set[bytes] = set()
        # How many pages were parsed because the cache lacked them.
        self.parsed = 0

    def listing(self, fetcher: Fetcher, listing: Listing, capture: Capture) -> ListingReading:
        """Raises `DamagedPage` if the page has to be parsed and the archive cannot give it."""
        name = self._name(capture, listing.definition)
        if known := self._get(name, capture):
            return _LISTING.decode(known)
        if (earlier := self._unstored.get(name)) and not is_timed(earlier):
            return earlier
        reading = self._listings.read(listing, fetcher.page(capture))
        items = reading.reading.items if reading.reading else []
        # Storing an API's rows costs a third of reading them, and few of its pages are the same on the next day.
        if is_json(items):
            self._unstored[name] = reading
        if is_json(items) or len(items) > _MAX_CACHED_ITEMS:
            self.parsed += 1
        else:
            self._put(name, capture, msgspec.msgpack.encode(reading), reading.timed)
        return reading

    def read_ahead(self, captures: Sequence[Capture]) -> None:
        """Lets workers start on detail pages that `details` will be asked for."""
        self._collect()
        batch = {name: each for each in captures if not self._is_known(name := self._name(each), each)}
        if batch and self._workers.should_use_workers(pages := list(batch.values())):
            self._pending_batches.append((batch, self._workers.submit(pages)))
            self._pending.update(batch)

    def _is_known(self, name: bytes, capture: Capture) -> bool:
        """Whether no worker need be given the page."""
        return name in self._pending or self._is_large_file(capture) or self._get(name, capture) is not None

    def _collect(self, until: bytes = b"") -> None:
        """Caches the batches that workers have read ahead: those that are done, and any up to the page `until`."""
        while self._pending_batches and (until in self._pending or self._pending_batches[0][1].done()):
            batch, results = self._pending_batches.popleft()
            self._pending.difference_update(batch)
            if results.exception():
                continue  # The error comes again, and is reported, when `details` asks for these pages.
            for (name, capture), result in zip(batch.items(), results.result(), strict=True):
                if isinstance(result, bytes):
                    self._put(name, capture, result, _DETAIL.decode(result).timed)

    def details(self, captures: Sequence[Capture]) -> Iterator[Reading | str]:
        """For each capture in order, its reading, or why the archive cannot give the page."""
        names = [self._name(capture) for capture in captures]
        known = list(map(self._is_known, names, captures))
        results = self._workers.read([each for each, seen in zip(captures, known, strict=True) if not seen])
        for name, capture, seen in zip(names, captures, known, strict=True):
            if self._is_large_file(capture):
                yield self._workers.read_here(capture)
                continue
            self._collect(until=name)
            cached = self._get(name, capture) if seen else None
            result = cached or next(self._workers.read([capture]) if seen else results)
            if isinstance(result, str):
                yield result
                continue
            reading = _DETAIL.decode(result)
            if not cached:
                self._put(name, capture, result, reading.timed)
            yield reading

    def _is_large_file(self, capture: Capture) -> bool:
        is_table = isinstance(self._source.detail_items, TableRows)
        return is_table and capture.body is not None and capture.body.size > _MAX_CACHED_FILE_BYTES

    def forget_unused(self) -> None:
        """Keeps only what has been asked for since the last call, so that the cache is one day in size."""
        readings = self._saved.readings
        for name in readings.keys() - self._used:
            del readings[name]
        self._used, self._unstored = set(), {}

    def save(self) -> None:
        if self._changed:
            self._store.put(self._key, msgspec.msgpack.encode(self._saved), expendable=True)

    @staticmethod
    def _name(capture: Capture, listing_definition: str = "") -> bytes:
        """A page's name in the cache. Its first byte says whether it is a listing page or a detail page."""
        assert capture.body
        identity = f"{listing_definition}\n{capture.url}\n{capture.content_type}\n{capture.body.sha256}"
        identity += "" if capture.whatwg_links else "\nlegacy links"
        hashed = hashlib.blake2b(identity.encode(errors="surrogatepass"), digest_size=16).digest()
        return (b"L" if listing_definition else b"D") + hashed

    @staticmethod
    def _name_with_time(name: bytes, capture: Capture) -> bytes:
        """The name for a reading that has a relative date, and so holds only for this fetch time."""
        return name + capture.fetched_at.isoformat().encode()

    def _get(self, name: bytes, capture: Capture) -> bytes | None:
        readings = self._saved.readings
        if name not in readings and (name := self._name_with_time(name, capture)) not in readings:
            return None
        try:
            reading = self._codecs[name[0]][1].decompress(readings[name])
        except (KeyError, zstandard.ZstdError, MemoryError):  # a damaged frame may state a wild size
            return None
        self._used.add(name)
        return reading

    def _put(self, name: bytes, capture: Capture, reading: bytes, timed: bool) -> None:
        if (kind := name[0]) not in self._codecs:
            self._codecs[kind] = _codec(self._saved.dictionaries.setdefault(kind, reading[:100_000]))
        name = self._name_with_time(name, capture) if timed else name
        # Copied, since `compress` returns a buffer that still has the size of its input.
        self._saved.readings[name] = bytes(memoryview(self._codecs[kind][0].compress(reading)))
        self._used.add(name)
        self._changed = True
        self.parsed += 1
