"""When a source should have run, and from that, when its published rows are stale."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, time, timedelta
from functools import lru_cache
from itertools import islice, pairwise
from zoneinfo import ZoneInfo

from scrapegate.resources import clock
from scrapegate.source.definition import Source

# A source with no schedule has a rhythm once it has run on more days than a trial by hand takes. Its last runs show it.
_FEWEST_RUNS, _LAST_RUNS = 5, 10
# Whatever the rhythm, a long weekend passes.
_LEAST_STALE_DAYS = 4


def scheduled_before(source: Source, moment: datetime) -> Iterator[datetime]:
    """The last scheduled time of each day before `moment`, newest first, back to the source's `start_date`."""
    return _scheduled_before(source.schedule, source.timezone, source.start_date, moment)


def _scheduled_before(
    schedule: str | None, timezone: str, start: date | None, moment: datetime
) -> Iterator[datetime]:
    if schedule is None:
        return
    # Imported here, since `status` needs it only when some tile is behind.
    from croniter import croniter

    zone = ZoneInfo(timezone)
    times = croniter(schedule, moment.astimezone(zone))
    while True:
        due = times.get_prev(datetime)
        if start and due.date() < start:
            return
        yield due
        times.set_current(datetime.combine(due.date(), time(), zone))


def last_due(source: Source, now: datetime) -> tuple[datetime, ...]:
    """The last two days' scheduled times whose runs should have started by `now`, allowing for `late_after_hours`."""
    moment = now - timedelta(hours=source.alerts.late_after_hours)
    # Any moment of one minute has the same times before it, so all of a source's tiles share the answer.
    moment = moment.replace(second=min(1, moment.second + moment.microsecond), microsecond=0)
    return _last_two(source.schedule, source.timezone, source.start_date, moment)


@lru_cache(maxsize=256)
def _last_two(
    schedule: str | None, timezone: str, start: date | None, moment: datetime
) -> tuple[datetime, ...]:
    return tuple(islice(_scheduled_before(schedule, timezone, start, moment), 2))


def is_stale(source: Source, published_day: date, run_days: Iterable[date], now: datetime) -> bool:
    """Whether rows of `published_day` are too old. `now` is in the source's time zone.

    They are if they are older than `alerts.stale_after_days`. Where that is not set, they are if the last two scheduled
    days have both passed since, or with no schedule, if twice the longest pause between recent `run_days` has.
    """
    age_days = (now.date() - published_day).days
    if source.alerts.stale_after_days:
        return age_days > source.alerts.stale_after_days
    if age_days < 2:
        return False
    if source.schedule:
        due = last_due(source, now)
        return len(due) == 2 and published_day < due[1].date()
    days = sorted(day for day in run_days if day <= now.date())[-_LAST_RUNS:]
    pauses = [(after - before).days for before, after in pairwise(days)]
    return len(days) >= _FEWEST_RUNS and age_days > max(_LEAST_STALE_DAYS, 2 * max(pauses))


def moment_of(source: Source, day: date | None) -> datetime:
    """Now in the source's time zone, or the end of `day` if that is not today."""
    now = clock.now().astimezone(ZoneInfo(source.timezone))
    return now if day is None or day == now.date() else datetime.combine(day, time.max, now.tzinfo)
