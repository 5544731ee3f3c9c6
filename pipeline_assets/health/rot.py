"""Rotting fields: those that read worse in ever more rows, too slowly or too slightly for a check to hold the tile."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from enum import StrEnum
from itertools import pairwise
from math import sqrt
from statistics import median, median_low
from typing import NamedTuple

from scrapegate.checks.judging.reasons import Reason
from scrapegate.checks.structs.phrases import Advice, call, percent
from scrapegate.checks.structs.verdict import CheckState, FieldFigures
from scrapegate.extraction.results import Status
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.store.objects import DamagedObject
from scrapegate.source.definition import Source

LOOKBACK_DAYS = 90
# The usual share is that of the best stretch of this many published days.
_USUAL_DAYS = 5
# A rise must have lasted this many published days, and be of this share and this many of the rows.
_LASTING_DAYS, _LEAST_RISE, _LEAST_ROWS = 3, 0.05, 3
# It must also be this many times the spread that the tile's size and its earlier days explain.
_SPREADS = 4
# Each day of a tile is a file to read. A first look takes a few of them, and the second about this many a source.
_FIRST_LOOK_DAYS, _MOST_FILES = 3, 4_000


class Symptom(StrEnum):
    """What is wrong with a row's field. They go together, so a tile's field is named for the first that it has."""

    NULL = "null"
    DISAGREEMENT = "in disagreement"
    WEAKER_ANCHOR = "not read by its best anchor"


class Count(NamedTuple):
    """How many of the rows of one published day show a symptom."""

    day: date
    affected: int
    rows: int

    @property
    def share(self) -> float:
        return self.affected / self.rows


class Rise(NamedTuple):
    # The first day from which the share has stayed above `usual`.
    since: date
    usual: float
    counts: Sequence[Count]

    @property
    def now(self) -> float:
        return self.counts[-1].share

    @property
    def size(self) -> float:
        return self.now - self.usual

    @property
    def is_gradual(self) -> bool:
        return all(2 * (after.share - before.share) <= self.size for before, after in pairwise(self.counts))


@dataclass(frozen=True)
class Rot:
    field: str
    symptom: Symptom
    rise: Rise
    # Whether it shows only in all tiles together, whose rise it then has.
    together: bool = False

    @property
    def figures(self) -> str:
        return f"from {percent(self.rise.usual)} to {percent(self.rise.now)} {self.symptom}"

    @property
    def sentence(self) -> str:
        where = " across all tiles" * self.together
        return f"{self.field} has been rotting since {self.rise.since}: {self.figures}{where}."

    def step(self, source: str, tile: str) -> Advice:
        suggest = call("suggest", source, "--field", self.field, "--tile", tile)
        return "To look for a better anchor: ", suggest, "."


def rot_reason(source: str, tile: str, rots: Sequence[Rot]) -> Reason:
    worst, *others = rots
    cause, evidence = "many_fields" if others else worst.field, " ".join(each.sentence for each in others)
    return Reason(f"rot.{cause}", CheckState.WARNED, worst.sentence, evidence, worst.step(source, tile))


def find_rise(counts: Sequence[Count]) -> Rise | None:
    """`counts` are oldest first. A share that is always high, or that swings, has not risen for that."""
    shares = [each.share for each in counts]
    earlier = shares[:-_LASTING_DAYS]
    if len(earlier) < _LASTING_DAYS:
        return None
    ends = range(_LASTING_DAYS, len(earlier) + 1)
    best = min(median_low(earlier[max(0, end - _USUAL_DAYS) : end]) for end in ends)
    first = 1 + max(index for index, share in enumerate(shares) if share <= best)
    usual = median(before := shares[:first])
    swing = sorted(before)[int(0.85 * (first - 1))] - usual
    if min(shares[-_LASTING_DAYS:]) - usual < max(_least_rise(usual, counts[-1].rows), _SPREADS * swing):
        return None
    return Rise(counts[first].day, usual, counts)


def _least_rise(usual: float, rows: int) -> float:
    # Half a row is added, since a small tile that has had none may well get one.
    expected = (usual * rows + 0.5) / (rows + 1)
    # Shares are floats, and a rise of exactly the least counts.
    return max(_LEAST_RISE, _LEAST_ROWS / rows, _SPREADS * sqrt(expected * (1 - expected) / rows)) - 1e-9


def _may_have_risen(counts: Sequence[Count]) -> bool:
    lowest = min(each.share for each in counts)
    return counts[-1].share - lowest >= _least_rise(lowest, counts[-1].rows)


def _together(tiles: Sequence[Sequence[Count]]) -> list[Count]:
    """The sum of tiles that are too small to show a rise alone.

    Before a tile's first day its first count stands, and on any other day its last. So a tile that is new or
    held does not move the sum.
    """
    affected, rows = sum(counts[0].affected for counts in tiles), sum(counts[0].rows for counts in tiles)
    changes: dict[date, list[int]] = defaultdict(lambda: [0, 0])
    for counts in tiles:
        for previous, count in zip([counts[0], *counts], counts, strict=False):
            changes[count.day][0] += count.affected - previous.affected
            changes[count.day][1] += count.rows - previous.rows
    sums = []
    for day, (more_affected, more_rows) in sorted(changes.items()):
        affected, rows = affected + more_affected, rows + more_rows
        sums.append(Count(day, affected, rows))
    return sums


class _History:
    """The figures of a tile's fields on its recent published days, each day read only when it is asked for."""

    def __init__(self, tile: TileStore, until: date) -> None:
        refs = {
            day: each.publication.verdict_ref
            for day, each in sorted(tile.ledger.days.items())
            if each.publication
            and each.publication.verdict_ref.rows_before_filter
            and not each.pruned
            and day <= until
        }
        newest = max(refs, default=until)
        self._tile, self._refs = tile, refs
        self._read: dict[date, dict[str, FieldFigures]] = {}
        self.days = [day for day in refs if (newest - day).days < LOOKBACK_DAYS]

    def figures(self, field: str, earlier: int, last: int) -> dict[date, FieldFigures]:
        """Those of the `last` days, after up to `earlier` days that are spread evenly over the rest."""
        rest = self.days[:-last]
        spread = sorted({rest[index * len(rest) // earlier] for index in range(earlier)})
        return {day: each for day in spread + self.days[-last:] if (each := self._on(day).get(field))}

    def is_flawless(self, field: str, tier: int) -> bool:
        """Whether every row of the last day has the field, undisputed, from an anchor of this `tier`."""
        last = self._on(self.days[-1]).get(field)
        return not last or (
            last.rows == last.statuses.get(Status.FOUND) == last.tiers.get(tier) and not last.disagreements
        )

    def _on(self, day: date) -> dict[str, FieldFigures]:
        if day not in self._read:
            self._read[day] = {}
            # `verify` reports the damage, and the other days are enough here.
            with suppress(DamagedObject):
                self._read[day] = self._tile.field_figures(day, self._refs[day])
        return self._read[day]


def _counts(figures: Mapping[date, FieldFigures], symptom: Symptom, tiers: Iterable[int]) -> list[Count]:
    """`tiers` are those of the field's anchors, best first. So an anchor that has been taken out is not missed."""
    best = next((tier for tier in tiers if any(each.tiers.get(tier) for each in figures.values())), 0)

    def affected(each: FieldFigures) -> int:
        if symptom is Symptom.NULL:
            return each.rows - each.statuses.get(Status.FOUND, 0)
        if symptom is Symptom.DISAGREEMENT:
            return each.disagreements
        # Rows that no anchor reads count too, so a new fallback that fills them is no rise.
        return each.rows - each.tiers.get(best, 0)

    return [Count(day, affected(each), each.rows) for day, each in figures.items()]


def find_rots(source: Source, tiles: Iterable[TileStore], until: date) -> dict[str, list[Rot]]:
    """By tile, the fields that were rotting on its last published day up to `until`, the worst first."""
    every = {tile.name: _History(tile, until) for tile in tiles}
    histories = {name: each for name, each in every.items() if len(each.days) >= 2 * _LASTING_DAYS}
    found: dict[str, list[Rot]] = defaultdict(list)
    for field, spec in source.fields.items():
        tiers = sorted({anchor.tier for anchor in spec.anchors})
        if not tiers or all(each.is_flawless(field, tiers[0]) for each in histories.values()):
            continue
        rots = [
            (tile, rot)
            for symptom in Symptom
            for tile, rot in _rots_of(field, symptom, tiers, histories).items()
            # A sudden move to another anchor is a redesign or a repair, and `tier_drift` has warned of it.
            if symptom is not Symptom.WEAKER_ANCHOR or rot.rise.is_gradual
        ]
        alone = [(tile, rot) for tile, rot in rots if not rot.together]
        for tile, rot in dict(reversed(alone or rots)).items():
            found[tile].append(rot)
    return {tile: sorted(own, key=lambda rot: -rot.rise.size) for tile, own in found.items()}


def _rots_of(
    field: str, symptom: Symptom, tiers: Sequence[int], histories: Mapping[str, _History]
) -> dict[str, Rot]:
    def read(tiles: Iterable[str], earlier: int, last: int) -> dict[str, list[Count]]:
        figures = {tile: histories[tile].figures(field, earlier, last) for tile in tiles}
        return {tile: _counts(each, symptom, tiers) for tile, each in figures.items() if each}

    def second_look(tiles: Sequence[str]) -> dict[str, list[Count]]:
        days = min(LOOKBACK_DAYS, max(2 * _LASTING_DAYS, _MOST_FILES // max(1, len(tiles))))
        return read(tiles, days, _LASTING_DAYS)

    first_look = read(histories, _FIRST_LOOK_DAYS, 1)
    suspects = second_look([tile for tile, counts in first_look.items() if _may_have_risen(counts)])
    rots = {tile: Rot(field, symptom, rise) for tile, each in suspects.items() if (rise := find_rise(each))}
    if rots or len(first_look) < 2 or not _may_have_risen(_together(list(first_look.values()))):
        return rots
    every = second_look(list(first_look))
    if not (rise := find_rise(_together(list(every.values())))):
        return {}
    worse = (tile for tile, counts in every.items() if counts[-1].share > min(each.share for each in counts))
    return dict.fromkeys(worse, Rot(field, symptom, rise, together=True))
