"""The one test of every measure: has its share grown by more than this tile's own past explains?

A measure's history is a list of numbers, one a day: by how much its share of the records grew on that day.
"""

from collections.abc import Sequence
from itertools import accumulate
from math import sqrt
from typing import NamedTuple

# Growth is added up over stretches of up to four weeks, and compared with the eight weeks before them.
STRETCH_DAYS = 28
HISTORY_DAYS = STRETCH_DAYS + 56
# A tile may show half as much again as it has before.
HEADROOM = 1.5
WEEK = 7


class Limit(NamedTuple):
    """What passes however quiet the tile has been. See `checks.measures.Measure`."""

    floor: float
    slow_floor: float | None
    least: int
    history: int


class Excess(NamedTuple):
    """In the last `days` the share grew by `share`, where `allowed` would have passed."""

    share: float
    allowed: float
    days: int


def excess(
    past: Sequence[float], today: float, size: int, days: int, limit: Limit, reach: int | None = None
) -> Excess | None:
    """The shortest stretch that ends today and grew by too much.

    `today` is the growth among `size` records in the `days` since the last published day. A stretch takes in
    at most `reach` days of the `past`.
    """
    if today <= 0:
        return None
    longest = 0 if limit.slow_floor is None else min(STRETCH_DAYS - 1, len(past) if reach is None else reach)
    for length in range(min(longest, len(past) - limit.history) + 1):
        earlier, stretch = past[: len(past) - length], [*past[len(past) - length :], today]
        seen, floor = (
            (_slowly(stretch, limit.slow_floor or 0), limit.slow_floor or 0)
            if length
            else (today, limit.floor)
        )
        if seen > floor + 1e-9 and round(sum(stretch) * size) >= limit.least:
            # The last week may be the start of a fault that comes and goes, so it teaches nothing yet.
            allowed = max(floor, _usual(earlier[: max(WEEK, len(past) - WEEK)], length + days, size))
            if seen > allowed + 1e-9:
                return Excess(sum(stretch), allowed, length + 1)
    return None


def _slowly(stretch: Sequence[float], floor: float) -> float:
    """A leap is a sale or a bulk edit, and was judged on its own day.

    So no day counts for more than the floor, and the largest is left out.
    """
    days = [max(-floor, min(floor, each)) for each in stretch]
    return sum(days) - max(days)


def _usual(earlier: Sequence[float], days: int, size: int) -> float:
    """Half again the most that any earlier stretch of `days` showed, and two standard errors for chance."""
    totals = [0.0, *accumulate(earlier)]
    peak = max(total - min(totals[max(0, end - days) : end + 1]) for end, total in enumerate(totals))
    # A history that is shorter than the stretch is taken to go on at its own pace.
    if days > len(earlier) > 0:
        peak = max(peak, totals[-1] * days / len(earlier))
    return HEADROOM * peak + 2 * sqrt(peak / size)


def extended(past: Sequence[float], today: float, days: int) -> list[float]:
    """The history with today's growth, which is spread evenly over the `days` that it took."""
    return [*past, *[round(today / max(1, days), 6)] * min(days, STRETCH_DAYS)][-HISTORY_DAYS:]
