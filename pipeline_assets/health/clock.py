"""Whether the clock agrees with the stored days. `records` has each tile's newest day, so a wrong date would stick."""

from collections.abc import Iterable
from contextlib import suppress
from datetime import date, timedelta
from itertools import pairwise

from scrapegate.errors import ScrapegateError
from scrapegate.resources import clock
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.source.definition import Source
from scrapegate.wording import command

# A source that has been idle for longer than this more likely has a wrong clock.
_LONGEST_IDLE_YEARS = 3
# Pruning cannot be undone, so it doubts any pause that is longer than a quarterly schedule's.
_LONGEST_PAUSE_DAYS = 100
# The clocks of a cluster's machines may differ by this much.
_SKEW = timedelta(hours=1)
_FIRST_TIME_ZONE = "Etc/GMT-14"


class ClockError(ScrapegateError):
    """The clock and the stored days disagree, and only a person can tell which is right."""


def future_days(source: Source, ledger: Ledger) -> list[date]:
    """The stored days that have yet to come. One that had begun in the source's former time zone is not among them."""
    today = clock.today(source.timezone)
    return sorted(day for day in ledger.days if day > today and not _had_begun(ledger, day))


def _had_begun(ledger: Ledger, day: date) -> bool:
    from scrapegate.resources.archive.schema import time_of

    attempt = ledger.days[day].newest_attempt
    return day <= clock.today(_FIRST_TIME_ZONE) and not (attempt and time_of(attempt) > clock.now() + _SKEW)


def clock_is_behind(source: Source, ledger: Ledger) -> str:
    """What to tell a person if the tile has days that have yet to come, and otherwise nothing."""
    if not (days := future_days(source, ledger)):
        return ""
    return (
        f"The clock says {clock.today(source.timezone)}, but tile {ledger.tile} has already run on {days[-1]}, so "
        "no new day could replace its rows. If the clock or SCRAPEGATE_NOW is wrong, correct it. If it was "
        f"wrong then, {command('trust-clock', source.name)} sets the later days aside."
    )


def is_recent(source: Source, ledger: Ledger) -> bool:
    """Whether the tile has run lately enough to vouch for the clock."""
    return bool(ledger.days) and not _is_long_ago(source, _last_active(ledger))


def refuse_leap(store: Store, source: Source, ledgers: Iterable[Ledger]) -> None:
    """Raises `ClockError` if years have passed since any of the source's `ledgers` was written."""
    last = max((_last_active(each) for each in ledgers if each.days), default=None)
    today = clock.today(source.timezone)
    if (
        last is None
        or not _is_long_ago(source, last)
        or not _is_long_ago(source, _trusted_day(store, source))
    ):
        return
    raise ClockError(
        f"The clock says {today}, over {_LONGEST_IDLE_YEARS} years after {source.name} last ran on {last}, so "
        "nothing was changed. If the clock or SCRAPEGATE_NOW is wrong, correct it. If it is right, say so with "
        f"{command('trust-clock', source.name)}."
    )


def refuse_pause(store: Store, source: Source, ledgers: Iterable[Ledger], cutoff: date) -> None:
    """Raises `ClockError` if the days before `cutoff` may be old only because the clock has leapt since."""
    trusted = _trusted_day(store, source)
    days = {max(day, trusted) for each in ledgers for day in each.days} | {clock.today(source.timezone)}
    for before, after in pairwise(sorted(days)):
        if after > cutoff and (after - before).days > _LONGEST_PAUSE_DAYS:
            raise ClockError(
                f"{source.name} did not run between {before} and {after}. A clock that is ahead looks the same, "
                "so nothing was dropped. If the clock or SCRAPEGATE_NOW is wrong, correct it. If it is right, say "
                f"so with {command('trust-clock', source.name)}."
            )


def _trusted_day(store: Store, source: Source) -> date:
    """One that has yet to come was trusted wrongly."""
    with suppress(DamagedObject):
        if (day := store.load(trusted_day_key(source.name), date)) and day <= clock.today(source.timezone):
            return day
    return date.min


def trusted_day_key(source: str) -> str:
    """Holds the day on which a person last said that the clock was right."""
    return f"decisions/{segment(source)}/clock.json.zst"


def _last_active(ledger: Ledger) -> date:
    """Imported days can be old, so the time of publishing counts too."""
    published = ledger.published_until()
    return max(*ledger.days, published[1].at.date() if published else date.min)


def _is_long_ago(source: Source, day: date) -> bool:
    return (clock.today(source.timezone) - day).days > _LONGEST_IDLE_YEARS * 366
