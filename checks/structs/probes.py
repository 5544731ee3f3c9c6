"""Estimates, from the day's probes, how many of the items that have left the listing are still on the site.

A probe of an item that has just left stands for its share of the day's departures. If the item is live, it joins the
watched items with that weight, and is probed again on later days until it is gone or back on the listing. The weights
of the watched items therefore add up to all that the crawl misses, however slowly it lost them.
"""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from zlib import crc32

import numpy as np
import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.structs.arrays import Mask, among, mask_of, positions
from scrapegate.checks.structs.baseline import ProbeHistory, WatchedItem
from scrapegate.crawl.captures import FetchOutcome
from scrapegate.crawl.summary import SOUND
from scrapegate.table.probes import UNDECIDED, Probe, gist
from scrapegate.table.rows import field_names
from scrapegate.table.summary import Extraction
from scrapegate.values.types import field_type

MAX_WATCHED = 24
# Fewer answers than this speak only for themselves, unless that is all who left.
LEAST_ANSWERS = 3
# On a site that keeps its pages, a day's departures up to this share are taken to be real.
GRADUAL = 0.05
# Such a site is taken to remove its pages again once this many in a row were gone.
GONE_IN_A_ROW = 12
# A field says nothing of withdrawal if it has changed in more than this share of a sample of the listed records.
CHANGING, COMPARED_RECORDS = 0.05, 200


@dataclass(frozen=True)
class ProbeResults:
    extraction: Extraction
    rows: pa.Table
    # The last published records. None if there are none, or if items have no pages to probe.
    last: pa.Table | None
    history: ProbeHistory
    # The days over which the departures are spread.
    days: int

    @cached_property
    def _departed(self) -> pa.Table | None:
        """The last published records that are not listed today, by key or by URL."""
        last, rows = self.last, self.rows
        if last is None:
            return None
        return last.filter(self._unlisted(last["_key"], last["_url"])) if len(rows) else last

    def _unlisted(self, keys: pa.ChunkedArray, urls: pa.ChunkedArray) -> Mask:
        # Items with no page of their own share the listing's URL.
        by_url = positions(urls, self.rows["_url"]) < 0 if self.extraction.can_probe else True
        return (positions(keys, self.rows["_key"]) < 0) & by_url

    @property
    def departed(self) -> int:
        return len(self._departed or ())

    @cached_property
    def _watched(self) -> list[WatchedItem]:
        """The watched items that have not come back."""
        watched = self.history.watched
        if not watched or self._departed is None:
            return []
        keys, urls = (
            pa.chunked_array([[getattr(each, part) for each in watched]], pa.string())
            for part in ("key", "url")
        )
        return [each for each, away in zip(watched, self._unlisted(keys, urls), strict=True) if away]

    @cached_property
    def _answers(self) -> dict[str, Probe]:
        """By URL. If the listed items have new URLs too, an old URL that is gone proves nothing."""
        telling = [FetchOutcome.OK]
        if self.extraction.probes and not self._urls_changed():
            telling.append(FetchOutcome.GONE)
        return {each.url: each for each in self.extraction.probes if each.outcome in telling}

    def _urls_changed(self) -> bool:
        if self.last is None:
            return False
        by_key, by_url = (positions(self.last[name], self.rows[name]) >= 0 for name in ("_key", "_url"))
        return bool(np.sum(by_key & ~by_url) > np.sum(by_key) / 2)

    @cached_property
    def _changing(self) -> set[str]:
        """The definitions of the fields that change while an item stays listed, such as "Only 3 left"."""
        if self.last is None:
            return set()
        at = positions(self.rows["_key"], self.last["_key"])
        stayed = np.flatnonzero((at >= 0) & mask_of(among(self.rows["_fate"], *SOUND)))
        stayed = stayed[:: 1 + len(stayed) // COMPARED_RECORDS]
        pairs = zip(_gists(self.last.take(at[stayed])), _gists(self.rows.take(stayed)), strict=True)
        changes = Counter(field for before, now in pairs for field in _differing(before, now))
        return {field for field, count in changes.items() if count > max(1, CHANGING * len(stayed))}

    def _is_live(self, item: WatchedItem) -> bool:
        """Whether its page reads as before, apart from the fields that change anyway."""
        probe = self._answers[item.url]
        return probe.outcome is FetchOutcome.OK and _differing(item.gists, probe.gists) <= self._changing

    @cached_property
    def _sample(self) -> list[WatchedItem]:
        """The newly departed items whose probes were answered."""
        departed = self._departed
        if departed is None or not self._answers:
            return []
        rows = departed.filter(mask_of(among(departed["_url"], *self._answers)))
        weight = len(departed) / len(rows) if len(rows) >= LEAST_ANSWERS else 1.0
        parts = zip(rows["_key"].to_pylist(), rows["_url"].to_pylist(), _gists(rows), strict=True)
        return [WatchedItem(key, url, round(weight, 2), gists) for key, url, gists in parts]

    @cached_property
    def _rechecked(self) -> list[WatchedItem]:
        return [each for each in self._watched if each.url in self._answers]

    @property
    def answered(self) -> int:
        return len(self._sample) + len(self._rechecked)

    @cached_property
    def live(self) -> list[WatchedItem]:
        """The items that today's probes found on the site."""
        return list(filter(self._is_live, [*self._sample, *self._rechecked]))

    @property
    def unanswered(self) -> int:
        """How many of the day's departures no answer stands for."""
        return 0 if len(self._sample) >= LEAST_ANSWERS else self.departed - len(self._sample)

    @cached_property
    def missing(self) -> float:
        """About how many items are on the site, and were on the listing but are not now."""
        if self.history.keeps_pages:
            return 0
        rechecked = _weight(self._rechecked)
        survival = _weight(list(filter(self._is_live, self._rechecked))) / rechecked if rechecked else 1
        return _weight(list(filter(self._is_live, self._sample))) + survival * _weight(self._watched)

    @property
    def gone(self) -> float:
        """About how many items have really left the site since the tile was at its highest level."""
        left = self.departed if self._is_routine else _weight([*self._sample, *self._watched]) - self.missing
        return self.history.gone + left

    @property
    def _is_routine(self) -> bool:
        """Whether the site keeps its pages, so that no answer matters, and only a few items have left."""
        most = max(3, GRADUAL * self.days * len(self.last or ()))
        return self.history.keeps_pages and 0 < self.departed <= most

    @property
    def are_real(self) -> bool:
        """Whether the day's departures are taken to have left the site."""
        if self._is_routine:
            return True
        return bool(self._sample) and not self.unanswered and not any(map(self._is_live, self._sample))

    def coverage(self, found: int) -> float | None:
        """The estimated share of the site's items that the crawl found. None if the probes cannot tell."""
        if self._departed is None or self.history.keeps_pages or self.unanswered or not found:
            return None
        return round(found / (found + self.missing), 4)

    def remembered(self, accepted: bool, decline: float) -> ProbeHistory:
        """The history with today's answers. `decline` is how many rows the tile is below its highest level."""
        history = self.history
        if accepted:
            return ProbeHistory(gone=round(min(decline, self.gone + self.missing), 2), keeps_pages=True)
        if history.keeps_pages:
            in_a_row = 0 if self.live else history.gone_in_a_row + self.answered
            keeps_pages = in_a_row < GONE_IN_A_ROW
            gone = round(min(decline, self.gone), 2)
            return ProbeHistory((), gone, keeps_pages, in_a_row if keeps_pages else 0)
        # Those that have waited longest for a probe come first.
        watched = [each for each in self._watched if each.url not in self._answers] + self.live
        gone = history.gone + _weight([*self._sample, *self._watched]) - _weight(watched)
        watched = [replace(each, gists=_without(each.gists, self._changing)) for each in watched]
        return ProbeHistory(_thinned(watched), round(min(decline, gone), 2))


def _gists(records: pa.Table) -> list[dict[str, str]]:
    """For each record, what `Probe.gists` has for a page."""
    gists: list[dict[str, str]] = [{} for _ in range(len(records))]
    for name in field_names(records.column_names):
        parts = ("definition", "type", "status", "text", "hash")
        columns = (records[f"{name}.{part}"].to_pylist() for part in parts)
        for each, definition, kind, status, text, hashed in zip(gists, *columns, strict=True):
            if kind and status not in UNDECIDED:
                each[definition] = gist(field_type(kind), text, hashed)
    return gists


def _differing(before: dict[str, str], now: dict[str, str]) -> set[str]:
    return {field for field in before.keys() & now.keys() if before[field] != now[field]}


def _without(gists: dict[str, str], fields: set[str]) -> dict[str, str]:
    return {field: each for field, each in gists.items() if field not in fields}


def _weight(items: list[WatchedItem]) -> float:
    return sum(each.weight for each in items)


def _thinned(items: list[WatchedItem]) -> tuple[WatchedItem, ...]:
    """At most `MAX_WATCHED` items with the same total weight. Of the two lightest, one comes to stand for both."""
    while len(items) > MAX_WATCHED:
        dropped, kept = sorted(items, key=lambda each: (each.weight, crc32(each.key.encode())))[:2]
        both = replace(kept, weight=round(kept.weight + dropped.weight, 2))
        items = [both if each is kept else each for each in items if each is not dropped]
    return tuple(items)
