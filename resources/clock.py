"""The time, which `SCRAPEGATE_NOW` can start from another moment."""

import os
from datetime import UTC, date, datetime, timedelta
from functools import lru_cache
from zoneinfo import ZoneInfo

from scrapegate.errors import UsageError


@lru_cache(maxsize=1)
def _shift(start: str) -> timedelta:
    if not start:
        return timedelta()
    try:
        moment = datetime.fromisoformat(start)
    except ValueError:
        raise UsageError(
            f"SCRAPEGATE_NOW is {start!r}, which is not ISO 8601. Write it like 2026-11-09T03:00:00Z."
        ) from None
    return moment.replace(tzinfo=moment.tzinfo or UTC) - datetime.now(UTC)


def shift() -> timedelta:
    """How far this clock is ahead of the machine's."""
    return _shift(os.environ.get("SCRAPEGATE_NOW", "").strip())


def now() -> datetime:
    return shift() + datetime.now(UTC)


def day_of(moment: datetime, timezone: str) -> date:
    return moment.astimezone(ZoneInfo(timezone)).date()


def today(timezone: str) -> date:
    return day_of(now(), timezone)
