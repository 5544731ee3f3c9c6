"""Holds a tile that has shrunk while the items that it lost are still on the site."""

from itertools import pairwise
from math import expm1, log1p
from statistics import median
from typing import TYPE_CHECKING

from scrapegate.checks.rules.volume.band import Band
from scrapegate.checks.structs.phrases import percent
from scrapegate.checks.structs.verdict import UNLISTED, CheckState, Finding, KeyExample, NextStep
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.checks.structs.check_input import CheckInput

# One or two items may always drop off a listing.
LEAST_MISSING = 3

_REMEDY = (
    "If they were withdrawn, one acceptance teaches the tile that the site keeps the pages of such items"
)


def highest_level(day: "CheckInput", band: Band | None) -> float:
    """The most rows that the tile has had for two days in three, or on its first day."""
    levels = band.levels[:1] + band.levels if band else []
    lasted = [median(levels[i : i + 3]) for i in range(len(levels) - 1)]
    return max(day.baseline.volume.reference, expm1(max(lasted, default=0)))


def unlisted(day: "CheckInput", band: Band | None) -> list[Finding]:
    probes, rows = day.probes, len(day.records)
    if band is None or probes.history.keeps_pages or not day.is_catalogue:
        return []
    # Probes that go unanswered do not end a hold.
    missing = probes.missing + (probes.unanswered if UNLISTED in day.past.holding else 0)
    if missing < LEAST_MISSING - 0.5:
        return []
    share, highest = missing / (day.found + missing), highest_level(day, band)
    fall = 1 - expm1(log1p(rows) - band.weekday_effect) / max(1, highest)
    has_shrunk = fall >= max(day.thresholds.max_unlisted_fall, 3 * _jitter(band)) - 1e-9
    if not ((has_shrunk and share > day.thresholds.max_row_loss) or day.still_holds(UNLISTED, share)):
        return []
    figures = {
        "live": len(probes.live),
        "probed": probes.answered,
        "rows": rows,
        "usual": round(highest),
        "missing": round(missing),
        "reason": _REMEDY,
    }
    shown = probes.live[:2]
    keys, pages = tuple(KeyExample(each.key) for each in shown), tuple(each.url for each in shown)
    return [Finding(UNLISTED, CheckState.FAILED, share, None, figures, keys, pages, NextStep.RUN_AGAIN)]


def _jitter(band: Band) -> float:
    """The deviation of the daily change. Unlike the band's noise, it is zero for a steady decline."""
    steps = [later - earlier for earlier, later in pairwise(band.levels)]
    return 1.48 * median(abs(step - median(steps)) for step in steps) if len(steps) >= 5 else 0


def unlisted_sentence(finding: Finding) -> str:
    figures = finding.figures
    size = f"The tile has {counted(figures['rows'], 'row')}, down from {figures['usual']:,}"
    estimate = f"the crawl misses about {percent(finding.size)} of the site's items"
    if not figures["live"]:
        return f"{size}, and too few probes were answered to show that its vanished items are gone."
    return f"{figures['live']} of {figures['probed']} vanished items are still on the site. {size}, and {estimate}."
