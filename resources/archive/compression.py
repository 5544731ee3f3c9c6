"""Compresses each page against an earlier page of its site, with which it shares most of its markup."""

import threading
from collections import deque
from contextlib import suppress
from itertools import count
from typing import NamedTuple

import zstandard

from scrapegate.crawl.captures import DamagedPage
from scrapegate.resources.archive.bodies import Bodies, as_dictionary, dictionary_name
from scrapegate.resources.archive.keys import ArchiveKeys
from scrapegate.resources.store.objects import compress

_LEVEL = 3
# For large pages, level 1 with a window that spans the dictionary compresses as well as level 3, and faster.
_LARGE_BYTES = 128 * 1024
_FOR_LARGE = zstandard.ZstdCompressionParameters.from_level(1, window_log=23, hash_log=17)
_ON_EVERY_CORE_BYTES = 16 * 1024 * 1024
_DICTIONARY_SIZES = range(256, 4 * 1024 * 1024)
# A crawl moves from listing pages to detail pages, and sites change, so one dictionary does not suit every
# page. Keeping the first one made the archives of real sites 16% to 44% larger. So at these page numbers, and
# regularly after them, the dictionary is compared with the previous page, and replaced if that does better.
_EARLY_COMPARISONS = frozenset({1, 2, 3, 5, 9, 17, 33})
_COMPARE_EVERY = 64
_REPLACE_BELOW_RATIO = 0.8


class _Dictionary(NamedTuple):
    name: str
    page: bytes


def _compressor(dictionary: bytes, large: bool) -> zstandard.ZstdCompressor:
    data = as_dictionary(dictionary) if dictionary else None
    if not large:
        return zstandard.ZstdCompressor(_LEVEL, data)
    if data:
        data.precompute_compress(compression_params=_FOR_LARGE)
    return zstandard.ZstdCompressor(dict_data=data, compression_params=_FOR_LARGE)


# A zstd compressor is costly to make, takes megabytes, and serves one thread at a time. So all of a process's
# attempts share the few that were used last, each known by its dictionary's name and whether it is for large pages.
_idle: deque[tuple[tuple[str, bool], zstandard.ZstdCompressor]] = deque(maxlen=16)
_taking = threading.Lock()


def _frame(body: bytes, dictionary: _Dictionary) -> bytes:
    kind = dictionary.name, len(body) > _LARGE_BYTES
    with _taking:
        if found := next((each for each in reversed(_idle) if each[0] == kind), None):
            _idle.remove(found)
    compressor = found[1] if found else _compressor(dictionary.page, kind[1])
    frame = compressor.compress(body)
    with _taking:
        _idle.append((kind, compressor))
    return frame


class Compressor:
    """Safe to share between threads. A dictionary is in the store before any frame depends on it."""

    def __init__(self, keys: ArchiveKeys, inherited: str) -> None:
        """`inherited` names a dictionary to start with, if any."""
        self._keys = keys
        self._current = _Dictionary("", b"")
        with suppress(DamagedPage):
            if inherited:
                self._current = _Dictionary(inherited, Bodies(keys).dictionary_page(inherited))
        self._previous_page = b""
        self._page_numbers = count()

    @property
    def dictionary(self) -> str:
        return self._current.name

    def compress(self, body: bytes) -> tuple[bytes, str]:
        """A zstd frame, and the name of the dictionary that it needs."""
        if len(body) > _ON_EVERY_CORE_BYTES:
            return zstandard.ZstdCompressor(1, threads=-1).compress(body), ""
        dictionary = self._current
        frame = _frame(body, dictionary)
        if self._needs_new_dictionary(body, len(frame)):
            # This page becomes the dictionary, so its own frame shrinks to almost nothing.
            dictionary = _Dictionary(dictionary_name(body), body)
            self._keys.store.put(self._keys.dictionary_key(dictionary.name), compress(body))
            self._keys.store.flush()
            self._current = dictionary
            frame = _frame(body, dictionary)
        return frame, dictionary.name

    def _needs_new_dictionary(self, body: bytes, compressed_size: int) -> bool:
        """Whether the previous page would have been a much better dictionary. Most pages are not checked."""
        if len(body) not in _DICTIONARY_SIZES:
            return False
        previous, self._previous_page, number = self._previous_page, body, next(self._page_numbers)
        if not previous or not (number in _EARLY_COMPARISONS or number % _COMPARE_EVERY == 0):
            return False
        alternative = _compressor(previous, len(body) > _LARGE_BYTES).compress(body)
        return len(alternative) < _REPLACE_BELOW_RATIO * compressed_size
