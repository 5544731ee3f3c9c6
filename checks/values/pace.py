"""How much of a tile may change in the days since it was last published."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import sqrt

from checks.baseline import Tally
from checks.surprise import is_surprising


@dataclass(frozen=True)
class Pace:
    """A measure's daily share: the `mean`, the most that the mean may really be, and the busiest day's."""

    mean: float = 0.0
    most: float = 0.0
    peak: float = 0.0

    def expected(self, days: int) -> float:
        return 1 - (1 - self.mean) ** days

    def limit(self, days: int, size: int, floor: float) -> float:
        """The largest share of `size` records that is ordinary after `days`."""
        likely = 1 - (1 - self.mean) * (1 - self.most) ** (days - 1)
        chance = 3.5 * sqrt(likely * (1 - likely) / size)
        return max(floor + likely - self.mean, likely + chance + floor / 3, 1.25 * self.peak)


def pace_of(measure: str, history: Sequence[Tally]) -> Pace:
    """The busiest day is left out: one accepted upheaval does not make the next one ordinary, but two do."""
    days = sorted(
        (1 - (1 - min(1, day.get(measure, 0) / day["pairs"])) ** (1 / day.get("days", 1)), day["pairs"])
        for day in history
    )
    kept = days[:-1] if len(days) >= 4 else days
    hits, size = sum(share * pairs for share, pairs in kept), sum(pairs for _, pairs in kept)
    if not hits:
        return Pace()
    return Pace(hits / size, min(1.0, (hits + 2 * sqrt(hits)) / size), kept[-1][0])


def is_beyond_chance(count: int, size: int, expected: float, history: Sequence[Tally], days: int) -> bool:
    """A small tile's history may have shown no change at all, and yet changes add up over a long hold."""
    evidence = sum(day["pairs"] for day in history)
    unseen = 1 - (1 - 0.5 / evidence) ** (days - 1)
    return is_surprising(count, size, max(expected, unseen), evidence)
