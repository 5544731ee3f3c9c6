"""`volume`: a tile's count against its own band, and against a reference that does not follow it down."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from itertools import pairwise
from math import exp, expm1, log1p, sqrt
from statistics import median

from msgspec.structs import replace

from checks.assessment import Assessment
from checks.band import COUNT_WINDOW, NOISY, Band, band_for
from checks.baseline import Baseline, Count, VolumeHistory
from checks.verdict import SLUMP, Finding, State
from checks.wording import Remedies, percent
from scrapegate.source.thresholds import Thresholds
from scrapegate.wording import counted

SATURDAY = 5
# An incremental tile that usually gains fewer rows than this may have a day with none.
BUSY = 20


@dataclass(frozen=True)
class Volume:
    """One day's count, with whatever else is known of the day."""

    history: VolumeHistory
    day: date
    rows: int
    limits: Thresholds
    remedies: Remedies
    stated_total: int | None = None
    # Whether most keys carry over from one day to the next, as in a catalogue.
    stock: bool = False
    incremental: bool = False
    counts_alone: bool = False
    examples: tuple[str, ...] = ()

    @cached_property
    def band(self) -> Band | None:
        if not self.history.counts:
            return None
        band = band_for(self.history.counts, self.day, self.limits)
        return band._replace(low=max(1, band.low)) if self._vanished else band

    @property
    def confirmed(self) -> bool:
        total = self.stated_total
        return total is not None and abs(total - self.rows) <= (max(1, 0.05 * total) if self.rows else 0)

    def assess(self) -> Assessment:
        band = self.band
        if band is None:
            return Assessment(self._first_day(), f"{counted(self.rows, 'row')}.", self._remember)
        seen = f"{counted(self.rows, 'row')}; {band.low:,} to {band.high:,} expected"
        if self.incremental:
            finding = self._increment(band, seen)
        elif self.rows < band.low:
            finding = self._fall(band, seen)
        else:
            finding = self._rise(band, seen) if self.rows > band.high else None
        findings = [finding] if finding else []
        if not (self.incremental or (finding and finding.state is State.FAILED)):
            findings += self._decay(band)
        return Assessment(findings, f"{seen}.", self._remember)

    def _finding(self, kind: str, holds: bool, summary: str, size: float) -> Finding:
        remedy = self.remedies.run_again() if holds else self.remedies.accept()
        state = State.FAILED if holds else State.WARNED
        return Finding(kind, state, summary, size, examples=self.examples, remedy=remedy)

    def _first_day(self) -> list[Finding]:
        if self.rows or self.confirmed or self.incremental or self.counts_alone:
            return []
        summary = "0 rows; at least 1 expected, since the site does not say that the tile is empty."
        return [self._finding("fall", True, summary, 1)]

    @property
    def _vanished(self) -> bool:
        """However noisy a tile is, it is not empty if it never comes near that, nor for longer than ever."""
        counts = [count.rows * count.scale for count in self.history.counts]
        if self.rows or median(counts) < 3:
            return False
        empty_twice = [not (earlier or later) for earlier, later in pairwise(counts)]
        return min(counts) >= 8 or (any(empty_twice[-1:]) and not any(empty_twice[:-1]))

    def _fall(self, band: Band, seen: str) -> Finding:
        lost = band.expected - self.rows
        share = lost / band.expected if self.rows else 1.0
        summary = f"{seen}, a fall of {percent(share)}"
        if self.confirmed:
            # A capped site can state a capped total.
            holds = share > self.limits.max_confirmed_fall + 1e-9 and lost > 3 + 1e-9
            summary += f" that the site's own total of {self.stated_total:,} confirms"
            summary += f", but more than {percent(self.limits.max_confirmed_fall)}" if holds else ""
            return self._finding("fall", holds, f"{summary}.", share)
        if self.day.weekday() >= SATURDAY and self._new_weekday:
            return self._finding("fall", False, f"{summary}, on the tile's first {self.day:%A}.", share)
        if not self.stock and len(self.history.counts) < 4 and share < 0.35:
            return self._finding("fall", False, f"{summary}, before the tile's noise is known.", share)
        if self.stated_total is not None:
            summary += f", while the site states {self.stated_total:,}"
        return self._finding("fall", True, f"{summary}.", share)

    def _rise(self, band: Band, seen: str) -> Finding:
        factor = self.rows / max(1, band.expected)
        holds = self.rows > band.ceiling and not (self._new_weekday and len(self.history.counts) < 7)
        return self._finding("rise", holds, f"{seen}, {factor:.1f} times the usual count.", factor)

    @property
    def _new_weekday(self) -> bool:
        """A flow's weekdays can be learnt only from days that were published."""
        return not self.stock and all(c.day.weekday() != self.day.weekday() for c in self.history.counts)

    def _increment(self, band: Band, seen: str) -> Finding | None:
        """An increment removes nothing, and holding it would only make the next one larger."""
        elapsed = (self.day - self.history.counts[-1].day).days
        # The first day's rows are the backlog.
        usual = [count.rows for count in self.history.counts[1:]]
        if len(usual) < 3:
            return None
        if self.rows < band.low and median(usual) >= BUSY:
            summary = f"{seen} in this increment. The next run asks again from the same watermark."
            return self._finding(SLUMP, False, summary, 1 - self.rows / band.expected)
        if self.rows > max(BUSY, band.ceiling * elapsed):
            return self._finding(
                "rise", False, f"{seen} in this increment.", self.rows / max(1, band.expected)
            )
        if not self.rows and len(usual) >= 13 and not any(usual[-6:]) and median(usual[:-6]) >= 1:
            summary = f"No rows on 7 published days running; about {median(usual[:-6]):,.0f} a day expected."
            return self._finding("quiet", False, summary, 1)
        return None

    def _decay(self, band: Band) -> list[Finding]:
        # The noisier the tile, the more days it takes to know its level.
        days = min(28 if band.noise > NOISY else 14, max(3, round((band.noise / 0.01) ** 2)))
        today = log1p(self.rows) - band.weekday_effect
        level = expm1(max(today, median([*band.levels, today][-days:])))
        reference = self.history.reference
        if reference - level <= 3:
            return []
        share = 1 - level / reference
        doubt = band.noise / sqrt(min(days, len(band.levels)))
        if share <= max(self.limits.decay_warning, 1 - exp(-5 * doubt)):
            return []
        holds = share > max(self.limits.max_decay, 1 - exp(-8 * doubt))
        summary = (
            f"The level has decayed to {counted(round(level), 'row')}; about {reference:,.0f} expected, "
            f"a loss of {percent(share)}{' that the total on the site confirms' if self.confirmed else ''}."
        )
        return [self._finding("decay", holds and not (self.confirmed or self.counts_alone), summary, share)]

    def _remember(self, baseline: Baseline, accepted: Sequence[Finding]) -> Baseline:
        counts, reference, band = self.history.counts, self.history.reference, self.band
        if band is not None and not self.incremental:
            today = expm1(log1p(self.rows) - band.weekday_effect)
            if any(finding.kind != "decay" for finding in accepted):
                counts, reference = self._rescaled(band), today
            elif accepted:
                reference = today
            elif self._is_back(band):
                counts = tuple(replace(count, scale=1.0) for count in counts)
            else:
                # The highest level that has lasted. A noisy tile takes longer to show one.
                days, settled = (COUNT_WINDOW, COUNT_WINDOW) if band.noise > NOISY else (14, 7)
                level = expm1(median(band.levels[-days:]))
                reference = max(reference, level) if len(counts) >= settled else level
        history = VolumeHistory((*counts, Count(self.day, self.rows))[-COUNT_WINDOW:], round(reference, 2))
        return replace(baseline, volume=history)

    def _rescaled(self, band: Band) -> tuple[Count, ...]:
        """The earlier days at today's level, so that their noise and weekdays still count."""
        if band.expected < 1:
            return ()
        factor = self.rows / band.expected
        return tuple(replace(count, scale=round(count.scale * factor, 6)) for count in self.history.counts)

    def _is_back(self, band: Band) -> bool:
        """Whether a fall that was accepted within the last week has proved to be a dip, or a weekend."""
        before = [count for count in self.history.counts[-7:] if count.scale < 1][-3:]
        if not before or self.rows <= band.high:
            return False
        return self.rows > median(count.rows * sqrt(count.scale) for count in before)
