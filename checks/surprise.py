"""Whether a share has risen by more than a threshold, its own ups and downs, and chance would explain."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import log, sqrt

from checks.baseline import Tally
from checks.wording import part_of, percent

# Chance gives a share this surprising less than once in e ** 7, or about 1,100, days.
SURPRISE = 7.0


@dataclass(frozen=True)
class Rise:
    count: int
    among: int
    usual: float

    @property
    def share(self) -> float:
        return self.count / self.among

    def worded(self, noun: str) -> str:
        return f"{part_of(self.count, self.among, noun)}; {percent(self.usual)} expected"


def rise_of(measure: str, among: str, today: Tally, history: Sequence[Tally], allowed: float) -> Rise | None:
    """The rise in `measure` as a share of `among`, if it is a real one. None where there is no history."""
    count, size = today.get(measure, 0), today.get(among, 0)
    days = [(day.get(measure, 0), day[among]) for day in history if day.get(among)] if count else []
    if not days:
        return None
    total = sum(rows for _, rows in days)
    usual = sum(hits for hits, _ in days) / total
    # Only what exceeds sampling noise counts as the share's own ups and downs.
    scatter = sum(rows * (hits / rows - usual) ** 2 for hits, rows in days)
    swing = sqrt(max(0.0, scatter - (len(days) - 1) * usual * (1 - usual)) / total)
    if count / size - usual <= max(allowed, 3 * swing) + 1e-9:
        return None
    return Rise(count, size, usual) if is_surprising(count, size, usual, total) else None


def is_surprising(count: int, size: int, usual: float, evidence: int) -> bool:
    """Whether `count` of `size` is too many for a share of `usual`, itself seen in `evidence` rows.

    By the Chernoff bound, which holds for 4 rows as for 400,000.
    """
    # Never having seen something does not make it impossible.
    usual = min(max(usual, min(0.03, 1 / (size + 1)), min(0.2, 0.5 / evidence)), 1 - 1e-9)
    share = count / size
    if share <= usual:
        return False
    rest = (1 - share) * log((1 - share) / (1 - usual)) if share < 1 else 0.0
    return size * (share * log(share / usual) + rest) > SURPRISE
