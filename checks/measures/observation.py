"""One measure on one day: how much it grew, whether that is too much, and what the history keeps of it."""

from collections.abc import Callable
from dataclasses import dataclass
from math import ceil, inf, sqrt
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from scrapegate.checks.measures.growth import (
    HISTORY_DAYS,
    STRETCH_DAYS,
    Breach,
    GrowthLimit,
    extended,
    find_breach,
)
from scrapegate.checks.measures.measure import Measure
from scrapegate.checks.structs.arrays import Numbers
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.baseline import MeasureHistory, Series
from scrapegate.checks.structs.check_input import CheckInput
from scrapegate.checks.structs.verdict import (
    CheckState,
    Finding,
    FindingFigures,
    KeyExample,
    NextStep,
    finding_id,
)

# A measure with a floor under this is of gross errors, such as a price in cents.
GROSS_FLOOR = 0.05
# From this share on, suspect values hold a tile that has no history.
NEARLY_ALL = 0.9
# In a small tile, this share is enough in place of a measure's `least` records, if the values are suspect or the
# tile has this many days of history.
LARGE_SHARE, MATURE_DAYS = 0.12, 14


class Specifics(NamedTuple):
    """What a finding says beyond its counts."""

    examples: tuple[KeyExample, ...] = ()
    pages: tuple[str, ...] = ()
    figures: FindingFigures = {}  # noqa: RUF012


@dataclass(frozen=True)
class Observation:
    measure: Measure
    field: str | None
    # How many more of `size` records show the measure than on the last published day. It can be negative.
    growth: float
    size: int
    # Called only if there is a finding.
    specifics: Callable[[], Specifics] = Specifics
    # How many values are newly suspect.
    suspects: int = 0
    # How many records show the measure today, including those that began to on earlier days.
    total: int | None = None
    # For a measure that grows from its recent peak: today's share.
    share: float | None = None
    # Replaces the days of history that the measure needs.
    history: int | None = None
    # How many records may show the measure by chance. Its `least` records are needed on top of these.
    chance: int = 0
    # For a measure that holds the tile: whether most of the keys that began the hold are still wrong.
    # None if the hold kept no keys.
    unrecovered: bool | None = None
    # Whether its growth must not become usual by lasting, but only by an acceptance.
    stays_unusual: bool = False

    @property
    def id(self) -> str:
        return finding_id(self.measure.name, self.field)

    def finding(self, day: CheckInput) -> Finding | None:
        """A failure if the measure grew by too much or still holds the tile, or a warning of new suspect values."""
        hold = day.past.holding.get(self.id)
        # No record is left to show a recovery. In a feed that is normal, and other measures judge the new keys.
        if hold and not self.size and (day.is_catalogue or not len(day.records)):
            return self._finding(day, CheckState.FAILED, hold.size, {"unverified": 1})
        series = day.baseline.series(self.field, self.measure.name)
        today = self._growth_share(series)
        if today <= 0 and not self.suspects and not self.unrecovered:
            return None
        if (limit := self.measure.limit(day.thresholds_for(self.field))) is None:
            return None
        past = _daily_growth(series, day.baseline.histories.get(self.field or "", MeasureHistory()))
        limit = self._adjusted(limit, day, today, len(past))
        # If the user has set a threshold since the hold began, that threshold decides.
        if hold and self.unrecovered and today <= limit.floor and limit.floor == self.measure.floor:
            return self._finding(day, CheckState.FAILED, hold.size, {"unrecovered": 1})
        if (breach := self._breach(day, past, today, limit, series.days_since_accepted)) is None:
            return self._suspects_warning(day, past, limit) if self.suspects else None
        figures: FindingFigures = {"allowed": round(breach.allowed, 4)}
        if breach.days > 1:
            figures["stretch"] = breach.days
        return self._finding(day, CheckState.FAILED, breach.share, figures)

    def _breach(
        self, day: CheckInput, past: list[float], today: float, limit: GrowthLimit, reach: int | None
    ) -> Breach | None:
        if today > limit.floor and self.still_holds(day):
            return Breach(today, limit.floor, 1)
        # Only the days before the longest stretch count as earlier, so that a slow start does not make it usual.
        if self.measure.only_if_new and any(past[: max(limit.history, len(past) - STRETCH_DAYS)]):
            return None
        # A slow fault gets no allowance for the days on which it has held the tile.
        days = 1 if self.id in day.past.holding and today <= limit.floor else max(1, day.elapsed_days)
        breach = find_breach(past, today, self.size, days, limit, reach)
        if breach is None or breach.days == 1 or self.total is None:
            return breach
        # Records that have left the listing or become trusted since no longer count.
        if self.total < limit.least or self.total <= (limit.slow_floor or 0) * self.size:
            return None
        return breach._replace(share=min(breach.share, self.total / self.size))

    def still_holds(self, day: CheckInput) -> bool:
        """Whether the measure has held the tile, and the tile has not recovered."""
        if self.unrecovered is not None and (self.unrecovered or self.measure.is_value_change):
            return self.unrecovered
        return day.still_holds(
            self.id, self._growth_share(day.baseline.series(self.field, self.measure.name))
        )

    def _growth_share(self, series: Series) -> float:
        """Today's growth as a share, plus the growth that a mute has let through."""
        return round(series.excused + (self.growth / self.size if self.size else 0.0), 9)

    def _adjusted(self, limit: GrowthLimit, day: CheckInput, today: float, history_days: int) -> GrowthLimit:
        """Asks for fewer records or less history, so that an obvious fault holds a small or young tile too."""
        suspect = self.measure.suspect
        if self.history is not None:
            limit = limit._replace(history=self.history)
        if self.measure.check in ("values", "volume") and (suspect or history_days >= MATURE_DAYS):
            limit = limit._replace(least=min(limit.least, large_part(self.size)))
        # A page's variants change together, so one page is no more a fault than one record is.
        if day.item_pages and day.item_pages.largest >= limit.least:
            limit = limit._replace(least=day.item_pages.largest + 1)
        # The few keys that carry over in a feed do not represent the whole feed.
        representative = 2 * self.size >= len(day.records) or self.id in day.past.holding
        if suspect and today >= NEARLY_ALL and representative:
            limit = limit._replace(history=0, least=limit.least if day.extraction.incremental else 1)
        return limit._replace(least=limit.least + self.chance)

    def _suspects_warning(self, day: CheckInput, past: list[float], limit: GrowthLimit) -> Finding | None:
        """The figure `kind` is the severity, by which `judging.warnings` decides when to stop warning."""
        share, peak = self.suspects / self.size, max(past, default=0)
        many = self.suspects >= limit.least and share > max(limit.floor / 4, 3 * peak)
        # Most sites lose a few values now and then.
        if self.measure.check != "values" and not (many and share > limit.floor / 2):
            return None
        severity = "many" if many else "gross" if limit.floor < GROSS_FLOOR else "other"
        return self._finding(day, CheckState.WARNED, share, {"suspects": self.suspects, "kind": severity})

    def _finding(self, day: CheckInput, state: CheckState, size: float, figures: FindingFigures) -> Finding:
        specifics, size = self.specifics(), min(1.0, size)
        return Finding(
            self.measure.name,
            state,
            round(size, 6),
            self.field,
            {"count": round(size * self.size), "among": self.size, **figures, **specifics.figures},
            specifics.examples,
            specifics.pages or day.listing_pages,
            NextStep.REPAIR if self.field else NextStep.RUN_AGAIN,
        )

    def added_to(self, series: Series, days: int, waivers: Waivers) -> Series:
        """`series` with this observation, which came `days` after the last."""
        today, accepted = self._growth_share(series), self.id in waivers.accepted
        is_still_unusual = self.stays_unusual and today > (self.measure.floor or 0) and not accepted
        if self.id in waivers.excused or is_still_unusual:
            # A measure that grows from its peak needs nothing carried forward, since the peak stays where it was.
            return replace(_advanced(series, days), excused=today if self.share is None else 0.0)
        # Accepted growth does not become usual. The acceptance covers the next such day, and limits its factor too.
        series = _advanced(series, days, 0.0 if accepted else today)
        if accepted:
            series = replace(series, days_since_accepted=0)
        if accepted and self.measure.is_pattern:
            # The changes that made up the pattern are no longer counted.
            series = replace(series, peak=0.0, peak_age=0)
        elif self.share is not None and (self.share >= series.peak or series.peak_age > STRETCH_DAYS):
            series = replace(series, peak=round(self.share, 6), peak_age=0)
        return replace(series, excused=0.0)


def large_part(size: int) -> int:
    """How many of `size` records are a large share of them. One record never is."""
    return max(2, ceil(LARGE_SHARE * size))


def factor_figure(usual: tuple[float, float], numbers: Numbers) -> FindingFigures:
    """For numbers with no earlier value: by what factor they lie from the middle of the `usual` range."""
    factor = np.median(numbers) / sqrt(usual[0] * usual[1]) if numbers.size else 0
    return {"factor": float(f"{factor:.4g}")} if 0 < factor < inf else {}


def of_share(
    day: CheckInput,
    measure: Measure,
    field: str,
    count: int,
    size: int,
    specifics: Callable[[], Specifics],
    suspects: int = 0,
) -> Observation:
    """Observes a measure that `count` of `size` rows show today, and whose growth is counted from its recent peak."""
    share = count / size if size else 0.0
    peak = day.baseline.series(field, measure.name).peak if field in day.baseline.histories else share
    return Observation(measure, field, max(0.0, share - peak) * size, size, specifics, suspects, share=share)


def _advanced(series: Series, days: int, growth: float = 0.0) -> Series:
    """`series` after `days` more days, in which it had this `growth`."""
    daily = extended(series.growth, growth, days)
    start = next((index for index, each in enumerate(daily) if each), len(daily))
    since = series.days_since_accepted
    since = None if since is None or since > STRETCH_DAYS else since + days
    peak_age = series.peak_age + days if series.peak else 0
    peak = series.peak if peak_age <= HISTORY_DAYS else 0.0
    return Series(tuple(daily[start:]), series.excused, since, peak, peak_age)


def _daily_growth(series: Series, history: MeasureHistory) -> list[float]:
    """The series with its leading zeros, which are not stored."""
    return [0.0] * (min(history.days, HISTORY_DAYS) - len(series.growth)) + list(series.growth)


def with_observations(
    history: MeasureHistory, observed: list[Observation], days: int, waivers: Waivers
) -> MeasureHistory:
    """One field's `history` with today's observations, which came `days` after the last."""
    series = {name: _advanced(each, days) for name, each in history.series.items()}
    for each in observed:
        if (name := each.measure.name) in series or each.growth or each.share:
            series[name] = each.added_to(history.series.get(name, Series()), days, waivers)
    kept = {name: each for name, each in series.items() if each != Series()}
    return replace(history, days=history.days + min(days, STRETCH_DAYS), series=kept)
