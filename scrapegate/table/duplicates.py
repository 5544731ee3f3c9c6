"""Finds the rows of a day that have the same key: duplicates if their values are equal, and conflicts if not."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scrapegate.crawl.summary import SOUND, RowStatus
from scrapegate.table.rows import RowDecision, field_names


class Duplicates:
    """Looks at the records and the filtered rows. A filtered row cannot conflict, and can only repeat another such."""

    def __init__(self, rows: pa.Table, items: NDArray[np.int64]) -> None:
        """`items` has the number of the listed item that gave each row."""
        is_sound = pc.is_in(rows["_fate"], pa.array([each.value for each in SOUND]))
        is_first = is_sound.to_numpy().copy()
        # For each key that rows share, the first of them: its position, its URL and its values.
        self._firsts: dict[tuple[str, ...], tuple[int, str, list[str]]] = {}
        self._later: dict[int, tuple[str, ...]] = {}
        self._conflicts: dict[tuple[str, ...], str] = {}
        for position, fate, text, url, *values in _sharing_keys(rows, is_first):
            key: tuple[str, ...] = (text,) if fate == RowStatus.RECORD else (text, repr(values))
            first, first_url, first_values = self._firsts.setdefault(key, (position, url, values))
            if first != position:
                self._later[position] = key
                if values != first_values:
                    where = f"both are on {url}" if url == first_url else f"{first_url} and {url}"
                    self._conflicts.setdefault(key, f"Different records have the key {text!r}: {where} .")
        is_first[list(self._later)] = False
        firsts_of_item = np.bincount(items[is_first], minlength=len(items))
        # How many listed items gave records of their own. For each that gave only what an earlier one had, its keys.
        self.sound_items = int(np.count_nonzero(firsts_of_item))
        self._repeating = defaultdict[int, list[tuple[str, ...]]](list)
        for position, key in self._later.items():
            if not firsts_of_item[item := items[position]]:
                self._repeating[item].append(key)

    def repeated_links(self) -> list[int]:
        """For each item that several links led to, the number of links beyond its own."""
        repeats = Counter(map(min, self._repeating.values()))
        # A site may list each variant under a URL of its own, and show them all on each.
        spare = Counter({min(keys): len(keys) - 1 for keys in self._repeating.values() if len(keys) > 1})
        return [n - spare[key] for key, n in repeats.items() if n > spare[key] and key not in self._conflicts]

    def decisions(self) -> Iterator[tuple[int, RowDecision]]:
        """The positions of the rows that are duplicates or conflict, each with its status."""
        for position, key in self._later.items():
            first, first_url, _ = self._firsts[key]
            if key in self._conflicts:
                conflict = RowDecision(RowStatus.QUARANTINED, "key_conflict", self._conflicts[key])
                yield from ((first, conflict), (position, conflict))
            else:
                detail = f"The same record as at {first_url} ."
                yield position, RowDecision(RowStatus.DUPLICATE, "duplicate", detail)


def _sharing_keys(rows: pa.Table, among: NDArray[np.bool_]) -> Iterator[tuple[Any, ...]]:
    """The position, status, key, URL and hashes of each of these rows whose key another of them has."""
    keys = rows["_key"].filter(among).dictionary_encode().combine_chunks().indices.to_numpy()
    is_shared = among.copy()
    is_shared[among] = np.bincount(keys)[keys] > 1
    hashes = (f"{name}.hash" for name in field_names(rows.column_names))
    shared = rows.select(["_fate", "_key", "_url", *hashes]).filter(is_shared)
    return zip(np.flatnonzero(is_shared).tolist(), *shared.to_pydict().values(), strict=True)
