"""Judges a day's count against the tile's band, and against a reference level that does not follow a slow decay."""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import groupby, pairwise
from math import exp, expm1, floor, log1p, sqrt
from statistics import median

from msgspec.structs import replace

from scrapegate.checks.rules.volume.band import COUNT_WINDOW, NOISY, Band, band_for
from scrapegate.checks.structs.assessment import Assessment, ExpectedRows, Waivers
from scrapegate.checks.structs.baseline import Baseline, DailyCount, VolumeHistory
from scrapegate.checks.structs.verdict import SMALL_INCREMENT, CheckState, Finding, FindingFigures, NextStep
from scrapegate.source.thresholds import Thresholds
from scrapegate.wording import counted

SATURDAY = 5
# A tile that usually has fewer rows than this may have a day with none.
MANY_ROWS = 20
# The slow losses that warn and that hold, unless the source file sets others.
DECAY_WARNING, MAX_DECAY = 0.07, 0.16
# Where items come and go, a slow decline is usually real. So only a tile whose daily share of new keys is under
# the first of these is held for one, and a tile over the second is warned later.
LOW_TURNOVER, HIGH_TURNOVER = 0.005, 0.03
# A tile has collapsed when it is down to this share of its usual count.
COLLAPSED = 0.1


@dataclass(frozen=True)
class CountRule:
    """One day's count, with whatever else is known of the day."""

    baseline: Baseline
    day: date
    rows: int
    thresholds: Thresholds
    stated_total: int | None = None
    # Whether the site's total agrees with the count.
    confirmed: bool = False
    # Whether probes show that the day's departures have left the site, and how many rows of its decline they explain.
    probes_confirm: bool = False
    confirmed_decline: float = 0.0
    # Whether most keys carry over from one day to the next.
    is_catalogue: bool = False
    # The share of its keys that are new on an average day, if that is known.
    turnover: float | None = None
    # Whether no more keys have left than on other days, so that a fall is due to few arrivals.
    usual_departures: bool = False
    incremental: bool = False
    # Whether the run came so soon after the day before that most of the day's increment is yet to come.
    is_early: bool = False
    # Whether nothing but the counts is known, as in a backtest of a CSV file.
    counts_alone: bool = False
    pages: tuple[str, ...] = ()
    # See `CheckInput.still_holds`.
    still_holds: Callable[[str, float], bool] = lambda finding, size: False

    @property
    def history(self) -> VolumeHistory:
        return self.baseline.volume

    @cached_property
    def band(self) -> Band | None:
        if not self.history.counts:
            return None
        counts = self.history.counts
        band = band_for(counts, self.day, self.thresholds, 0)
        fall = self.rows < band.expected
        finding, size = ("fall", self._lost(band)) if fall else ("rise", self.rows / max(1, band.expected))
        days = 1 if self.still_holds(finding, size) else (self.day - counts[-1].day).days
        band = band_for(counts, self.day, self.thresholds, days - 1) if days > 1 else band
        return band._replace(low=max(self._collapse_floor, band.low))

    def assess(self) -> Assessment:
        band = self.band
        if band is None:
            return Assessment(self._first_day(), f"{counted(self.rows, 'row')}.", self._remember)
        if self.incremental:
            finding = self._increment(band)
        elif self.rows < band.low:
            finding = self._fall(band)
        else:
            finding = self._rise(band) if self.rows > band.high else None
        findings = [finding] if finding else []
        if not (self.incremental or (finding and finding.state is CheckState.FAILED)):
            findings += self._decay(band)
        all_well = f"{counted(self.rows, 'row')}; {band.low:,} to {band.high:,} expected."
        return Assessment(
            findings, all_well, self._remember, ExpectedRows(round(band.expected), band.low, band.high)
        )

    def _finding(self, measure: str, holds: bool, size: float, **figures: int | float | str) -> Finding:
        seen: FindingFigures = {"rows": self.rows}
        if band := self.band:
            seen |= {"low": band.low, "high": band.high}
        if self.stated_total is not None:
            seen["confirmed" if self.confirmed else "stated"] = self.stated_total
        state, step = (
            (CheckState.FAILED, NextStep.RUN_AGAIN) if holds else (CheckState.WARNED, NextStep.ACCEPT)
        )
        return Finding(measure, state, size, None, seen | figures, (), self.pages, step)

    def _first_day(self) -> list[Finding]:
        if self.rows or self.confirmed or self.incremental or self.counts_alone:
            return []
        return [self._finding("fall", True, 1)]

    @property
    def _collapse_floor(self) -> int:
        """The least count that passes however noisy the tile is.

        It is above zero only if today's count is a collapse, and the tile has never been nearly so low, or has
        never stayed so low for so long.
        """
        counts = [count.rows * count.scale for count in self.history.counts]
        usual = median(counts)
        low = floor(COLLAPSED * usual) if usual >= MANY_ROWS and len(counts) >= 14 else 0
        if usual < 3 or self.rows > low:
            return 0
        spells = [
            len(list(days)) for collapsed, days in groupby(counts, lambda rows: rows <= low) if collapsed
        ]
        so_far = spells.pop() if counts[-1] <= low else 0
        never_near = min(counts) >= max(8, low + 1)
        longest = max(spells, default=0)
        return low + 1 if never_near or (so_far > longest if low else so_far == 2 > longest) else 0

    def _lost(self, band: Band) -> float:
        return 1 - self.rows / band.expected if self.rows else 1.0

    def _fall(self, band: Band) -> Finding:
        share = self._lost(band)
        if self.confirmed or self.probes_confirm:
            # A capped site can state a capped total, and one that has lost its database answers 404.
            most = self.thresholds.max_confirmed_fall
            holds = share > most + 1e-9 and band.expected - self.rows > 3 + 1e-9
            figures = self._pages if self.probes_confirm else {}
            if self.probes_confirm and self._keeps_its_pace and not self.still_holds("fall", share):
                holds = False
            return self._finding("fall", holds, share, **figures, **({"allowed": most} if holds else {}))
        if self.is_catalogue and self.usual_departures and share < 0.2:
            return self._finding("fall", False, share, arrivals="few")
        if self.day.weekday() >= SATURDAY and self._new_weekday:
            return self._finding("fall", False, share, first=f"{self.day:%A}")
        if not self.is_catalogue and len(self.history.counts) < 4 and share < 0.35:
            return self._finding("fall", False, share, first="days")
        return self._finding("fall", True, share)

    @property
    def _pages(self) -> FindingFigures:
        """Why a decline is taken to be real."""
        return {"pages": "kept" if self.baseline.probes.keeps_pages else "gone"}

    @property
    def _keeps_its_pace(self) -> bool:
        """Whether the tile has lost no more rows a day than twice what it has been losing in the last week."""
        counts = self.history.counts[-8:]
        daily = [(a.rows - b.rows) / (b.day - a.day).days for a, b in pairwise(counts)]
        return counts[-1].rows - self.rows <= 2 * median(daily or [0]) * (self.day - counts[-1].day).days

    def _rise(self, band: Band) -> Finding:
        holds = self.rows > band.ceiling and not (self._new_weekday and len(self.history.counts) < 7)
        return self._finding("rise", holds, self.rows / max(1, band.expected))

    @property
    def _new_weekday(self) -> bool:
        """Whether this is a feed that has had no such weekday yet. It can learn one only from a published day."""
        return not self.is_catalogue and all(
            c.day.weekday() != self.day.weekday() for c in self.history.counts
        )

    def _increment(self, band: Band) -> Finding | None:
        """Only ever warns: an increment removes nothing, and holding it would make the next one larger."""
        elapsed = (self.day - self.history.counts[-1].day).days
        # The first day's rows are the backlog.
        usual = [count.rows for count in self.history.counts[1:]]
        if len(usual) < 3:
            return None
        if self.rows < band.low and median(usual) >= MANY_ROWS and not self.is_early:
            return self._finding(SMALL_INCREMENT, False, self._lost(band))
        if self.rows > max(MANY_ROWS, band.ceiling * elapsed):
            return self._finding("rise", False, self.rows / max(1, band.expected))
        if not self.rows and len(usual) >= 13 and not any(usual[-6:]) and median(usual[:-6]) >= 1:
            return self._finding("quiet", False, 1, days=7, usual=round(median(usual[:-6])))
        return None

    def _decay(self, band: Band) -> list[Finding]:
        """Compares the recent level with the reference level."""
        # The noisier the tile, the more days it takes to know its level.
        days = min(28 if band.noise > NOISY else 14, max(3, round((band.noise / 0.01) ** 2)))
        today = log1p(self.rows) - band.weekday_effect
        level = expm1(max(today, median([*band.levels, today][-days:])))
        reference = self.history.reference
        if reference - level <= 3:
            return []
        share = 1 - level / reference
        standard_error = band.noise / sqrt(min(days, len(band.levels)))
        if (least := self.thresholds.decay_warning) is None:
            least = DECAY_WARNING * (2 if (self.turnover or 0) > HIGH_TURNOVER else 1)
        if share <= max(least, 1 - exp(-5 * standard_error)):
            return []
        most = self.thresholds.max_decay
        if most is None:
            most = MAX_DECAY if self.turnover is not None and self.turnover < LOW_TURNOVER else 1.0
        unexplained = share - self.confirmed_decline / reference
        holds = unexplained > max(most, 1 - exp(-8 * standard_error))
        holds = holds and not (self.confirmed or self.counts_alone)
        figures = self._pages if unexplained < share / 10 else {}
        return [self._finding("decay", holds, share, level=round(level), usual=round(reference), **figures)]

    def _remember(self, baseline: Baseline, waivers: Waivers) -> Baseline:
        if waivers.excused & {"fall", "rise"}:
            return baseline
        counts, reference, band = self.history.counts, self.history.reference, self.band
        if band is not None and not self.incremental:
            today = expm1(log1p(self.rows) - band.weekday_effect)
            if waivers.accepted & {"fall", "rise"}:
                counts, reference = self._rescaled(band), today
            elif "decay" in waivers.accepted:
                reference = today
            elif self._fall_was_temporary(band):
                counts = tuple(replace(count, scale=1.0) for count in counts)
            else:
                # The highest level that has lasted. A noisy tile takes longer to show one.
                days, lasted = (COUNT_WINDOW, COUNT_WINDOW) if band.noise > NOISY else (14, 7)
                level = expm1(median(band.levels[-days:]))
                reference = max(reference, level) if len(counts) >= lasted else level
        # A level that hovers around the warning's threshold must not warn each time that it crosses it.
        warned = self.baseline.warned.get("decay")
        if warned and self.rows < reference * (1 - warned / 4):
            baseline = replace(baseline, warned={"decay": warned} | baseline.warned)
        counts = (*(count for count in counts if count.day < self.day), DailyCount(self.day, self.rows))
        return replace(baseline, volume=VolumeHistory(counts[-COUNT_WINDOW:], round(reference, 2)))

    def _rescaled(self, band: Band) -> tuple[DailyCount, ...]:
        """The earlier days at today's level, so that their noise and weekdays still count."""
        if band.expected < 1:
            return ()
        factor = self.rows / band.expected
        return tuple(replace(count, scale=round(count.scale * factor, 6)) for count in self.history.counts)

    def _fall_was_temporary(self, band: Band) -> bool:
        """Whether a fall that was accepted within the last week has proved to be a dip, or a weekend."""
        before = [count for count in self.history.counts[-7:] if count.scale < 1][-3:]
        if not before or self.rows <= band.high:
            return False
        return self.rows > median(count.rows * sqrt(count.scale) for count in before)
