"""How many rows to expect of a tile, from its own level, weekdays and noise.

The arithmetic is on log(rows + 1). On that scale a share is the same distance at every size, and zero is allowed.
"""

from collections.abc import Sequence
from datetime import date
from itertools import pairwise
from math import ceil, exp, expm1, floor, hypot, log1p, sqrt
from statistics import median
from typing import NamedTuple

from scrapegate.checks.structs.baseline import DailyCount
from scrapegate.source.thresholds import Thresholds

COUNT_WINDOW = 56
# A tile is noisy if its count moves by more than this from day to day, as that of a feed of events does.
NOISY = 0.08
# Past this noise, a tile that has had very low counts may have an empty day.
ERRATIC = 0.35
# A rise to this many rows never holds.
LEAST_CEILING = 12
# Caps the band of a tile that has swung between no rows and thousands, which could otherwise overflow.
NO_LIMIT = 10**12


class Band(NamedTuple):
    expected: float
    low: int
    high: int
    # A rise past this holds.
    ceiling: int
    # The usual daily change, and the level of recent days with their weekdays taken out.
    noise: float
    levels: list[float]
    weekday_effect: float


def band_for(counts: Sequence[DailyCount], day: date, thresholds: Thresholds, skipped: int) -> Band:
    """The band for `day`. It widens with the days that were `skipped` since the last published one."""
    logs = [log1p(count.rows * count.scale) for count in counts]
    effects = _weekday_effects(counts, logs)
    levels = [each - effects.get(count.day.weekday(), 0.0) for count, each in zip(counts, logs, strict=True)]
    level, noise, below, above = _level_and_room(levels, thresholds)
    effect = effects.get(day.weekday(), 0.0)
    expected = max(0.0, expm1(level + effect))

    # A quiet tile's count drifts like a random walk. A noisy tile's stays near its level.
    drift = hypot(1, 0.5 * sqrt(min(skipped, 3) if noise > NOISY else skipped))
    # Until a weekday has been seen three times, its effect may have been chance.
    sure = sum(count.day.weekday() == day.weekday() for count in counts) >= 3
    least, most = (effect, effect) if sure else (min(effect, 0), max(effect, 0))
    margin = expected * _least_share(expected, thresholds)
    if thresholds.max_fall is None:
        margin = max(margin, _least_rows(expected))
    low = min(expm1(level + least - below * drift), expected - margin)
    high = max(expm1(level + most + above * drift), expected + margin)
    if noise > ERRATIC and min(logs) < log1p(max(3, expected / 5)):
        low = 0

    growth = exp(min(5, max(0, levels[-1] - levels[0]) / max(7, len(levels)) * skipped))
    highest = max(count.rows for count in counts)
    ceiling = max(
        high, expected * thresholds.max_rise_factor * growth, expected + 5, LEAST_CEILING, highest + margin
    )
    high, ceiling = min(high, NO_LIMIT), min(ceiling, NO_LIMIT)
    edges = max(0, ceil(low - 1e-6)), floor(high + 1e-6), floor(ceiling + 1e-6)
    return Band(expected, *edges, noise, levels, effect)


def _level_and_room(levels: Sequence[float], thresholds: Thresholds) -> tuple[float, float, float, float]:
    """The tile's level, its noise, and how far below and above the level a day may be."""
    steps = [later - earlier for earlier, later in pairwise(levels)]
    residuals = [levels[i] - median(levels[max(0, i - 3) : i]) for i in range(1, len(levels))]
    by_steps, by_residuals = _trimmed_deviation(steps), _trimmed_deviation(residuals)
    level, noise = median(levels[-3:]), min(by_steps, by_residuals)
    room = thresholds.noise_deviations * noise
    if noise > NOISY:
        # Noisy counts have long tails, so any earlier swing may happen again, and a little more.
        room, longer = max(room, 1.25 * max(map(abs, residuals))), median(levels[-14:])
        return level, noise, room + max(0, level - longer), room + max(0, longer - level)
    if len(steps) < 7:
        return level, noise, room, room
    # A quiet tile's count is mostly flat, with jumps. It stays at the new level, and jumps say little about falls.
    if by_steps < by_residuals:
        level += min(max(0, levels[-1] - level), 0.6 * _least_share(expm1(level), thresholds))
    return level, noise, min(room, thresholds.noise_deviations * 2 * median(map(abs, steps))), room


def _least_share(expected: float, thresholds: Thresholds) -> float:
    """The fall that passes however quiet the tile has been: 15% of a small tile, 5% of a very large one."""
    if thresholds.max_fall is not None:
        return thresholds.max_fall
    return min(0.15, 0.05 + 1.6 / sqrt(max(0, expected) + 1))


def _least_rows(expected: float) -> float:
    """A few rows may always come or go: 2 of 4, 3 of 10, 5 of 30."""
    return max(1, min(expected / 2, max(3, 0.9 * sqrt(expected))))


def _trimmed_deviation(residuals: Sequence[float]) -> float:
    """A deviation without the largest tenth, so that one incident does not widen the band. Larger for few days."""
    if not residuals:
        return 0.0
    kept = sorted(map(abs, residuals))[: len(residuals) - (len(residuals) + 4) // 10]
    return 1.2 * (1 + 1 / len(kept)) * sqrt(sum(residual * residual for residual in kept) / len(kept))


def _weekday_effects(counts: Sequence[DailyCount], logs: Sequence[float]) -> dict[int, float]:
    """How far each weekday lies from the week around it, where that is more than chance."""
    if len(logs) < 3:
        return {}
    offsets: dict[int, list[float]] = {}
    for i, count in enumerate(counts):
        start = max(0, min(i - 3, len(logs) - 7))
        offsets.setdefault(count.day.weekday(), []).append(logs[i] - median(logs[start : start + 7]))
    step = median(abs(later - earlier) for earlier, later in pairwise(logs))
    effects = {weekday: median(each) for weekday, each in offsets.items()}
    return {
        weekday: effect
        for weekday, effect in effects.items()
        if abs(effect) > max(0.04, 3 * step / sqrt(len(offsets[weekday])))
    }
