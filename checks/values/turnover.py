"""Judges a tile's keys and records as a whole: nearly all replaced, or not one of them changed."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from statistics import fmean, median, pstdev

from checks.baseline import Tally
from checks.day import Day, pages_of
from checks.values.pace import is_beyond_chance, pace_of
from checks.values.pairs import Comparison
from checks.verdict import Finding, State
from checks.wording import part_of, percent
from scrapegate.wording import counted

# Any six days running include a weekend's.
DAYS_TO_KNOW_A_PACE = 6
# By chance, a site misses this many expected changes in a row less than once in a hundred times.
MISSED_CHANGES = 5


def turnover_of(day: Day, comparison: Comparison) -> Tally:
    """Empty where today's keys cannot be set beside the last published ones."""
    smaller = min(len(day.records), len(day.last_records or ()))
    if day.extraction.incremental or not smaller or not set(day.extraction.key) <= set(comparison.fields):
        return {}
    if day.baseline.key != day.extraction.key:
        return {}
    # Keys that only came, or only went, are for `volume` to judge.
    replaced = max(0, smaller - day.carried_over)
    moved = max(len(day.records), len(day.last_records or ())) - day.carried_over
    today = {"pairs": smaller, "replaced": replaced, "touched": comparison.edited() + moved}
    if day.elapsed_days > 1:
        today["days"] = day.elapsed_days
    return {measure: count for measure, count in today.items() if count}


def replaced_keys(day: Day, today: Tally) -> Iterator[Finding]:
    history, count = day.baseline.changes, today.get("replaced", 0)
    if not (count and history):
        return
    pace, days, size = pace_of("replaced", history), day.elapsed_days, today["pairs"]
    expected, limit = pace.expected(days), pace.limit(days, size, day.limits.max_new_keys)
    if count / size > limit and is_beyond_chance(count, size, expected, history, days):
        summary = (
            f"{part_of(count, size, 'key')} were replaced by others since {day.baseline.day}; "
            f"{percent(expected)} expected."
        )
        pages = pages_of(day.records, day.last_positions.is_null())
        yield Finding(
            "replaced",
            State.FAILED,
            summary,
            count / size,
            None,
            pages,
            day.remedies.mend(day.extraction.key[0]),
        )


def frozen_copy(day: Day, today: Tally, comparison: Comparison) -> Iterator[Finding]:
    # The change may be in a field that cannot be compared today.
    skipped = [name for name in day.extraction.fields if name not in comparison.fields]
    if (
        not today
        or "touched" in today
        or any(day.records[f"{name}.hash"].null_count < len(day.records) for name in skipped)
    ):
        return
    quiet, usual = (
        _quiet_days(day.baseline.changes, "touched"),
        _usual_changes(day.baseline.changes, "touched"),
    )
    if day.limits.max_frozen_days is None:
        frozen = _is_overdue(day.baseline.changes, "touched", MISSED_CHANGES, day.elapsed_days)
    else:
        frozen = usual > 0 and quiet + day.elapsed_days > day.limits.max_frozen_days
    if frozen:
        summary = (
            f"Not one of {counted(len(day.records), 'record')} has changed in "
            f"{counted(quiet + day.elapsed_days, 'day')}; "
            f"about {usual:,.0f} a day expected. The site may be serving a frozen copy."
        )
        yield Finding(
            "frozen", State.FAILED, summary, 1, None, pages_of(day.records), day.remedies.run_again()
        )


def frozen_field(day: Day, field: str, pairs: int) -> Iterator[Finding]:
    """For a field with no change, on a day when others have some. It takes a much busier past to hold."""
    history = day.history(field).changes
    usual = _usual_changes(history, "changed")
    if (
        day.limits.max_frozen_days is None
        and usual >= max(20, pairs / 4)
        and _is_overdue(history, "changed", 20, day.elapsed_days)
    ):
        summary = f"{field} changed in none of {counted(pairs, 'record')}; about {usual:,.0f} a day expected."
        yield Finding(
            "frozen", State.FAILED, summary, 1, field, pages_of(day.records), day.remedies.mend(field)
        )


def _quiet_days(history: Sequence[Tally], measure: str) -> int:
    """How many of the newest published days had no change."""
    return next((age for age, tally in enumerate(reversed(history)) if measure in tally), len(history))


def _busy_past(history: Sequence[Tally], measure: str) -> list[float]:
    past = history[: len(history) - _quiet_days(history, measure)]
    return [tally.get(measure, 0) / tally.get("days", 1) for tally in past]


def _usual_changes(history: Sequence[Tally], measure: str) -> float:
    return median(_busy_past(history, measure) or [0])


def _is_overdue(history: Sequence[Tally], measure: str, missed: int, elapsed_days: int) -> bool:
    past, quiet = _busy_past(history, measure), _quiet_days(history, measure)
    if len(past) < DAYS_TO_KNOW_A_PACE:
        return False
    # A site that rests at weekends is frozen only after twice its longest rest.
    longest_rest = max((len(list(run)) for busy, run in groupby(past, bool) if not busy), default=0)
    like_clockwork = min(past) >= 2 and fmean(past) > 3 * pstdev(past)
    return like_clockwork or (quiet >= 2 * longest_rest and median(past) * (quiet + elapsed_days) >= missed)
