"""`tier_drift`: a field that is still read, but on weaker evidence than before. It only warns."""

from collections.abc import Iterator

import pyarrow.compute as pc

from checks.assessment import Assessment
from checks.baseline import Tally
from checks.day import Day, among, pages_of
from checks.surprise import rise_of
from checks.verdict import Finding, State
from scrapegate.results import Agreement

TIERS = (1, 2, 3, 4)
ONE_SIDE = (Agreement.TYPED_ONLY, Agreement.RENDERED_ONLY)


def tier_drift(day: Day) -> Assessment:
    findings = [finding for name in day.extraction.fields for finding in _drifts(day, name)]
    return Assessment(findings, "Every field is read at its usual tier, and from as many sides as usual.")


def _drifts(day: Day, name: str) -> Iterator[Finding]:
    history = day.history(name).rates
    usual = max(TIERS, key=lambda tier: sum(tally.get(f"tier{tier}", 0) for tally in history))

    def weakened(tally: Tally) -> Tally:
        return {
            "tiered": sum(tally.get(f"tier{tier}", 0) for tier in TIERS),
            "lower": sum(tally.get(f"tier{tier}", 0) for tier in TIERS if tier > usual),
            "sided": sum(tally.get(agreement, 0) for agreement in Agreement),
            "one_side": sum(tally.get(agreement, 0) for agreement in ONE_SIDE),
        }

    today, before = weakened(day.rates(name)), [weakened(tally) for tally in history]
    allowed, remedy = day.limits_for(name).max_tier_drift, day.remedies.mend(name)
    if rise := rise_of("lower", "tiered", today, before, allowed):
        summary = f"{name} is read below its usual tier {usual} in {rise.worded('value')}."
        pages = pages_of(day.read, pc.greater(day.read[f"{name}.tier"], usual))
        yield Finding("lower_tier", State.WARNED, summary, rise.share, name, pages, remedy)
    if rise := rise_of("one_side", "sided", today, before, allowed):
        summary = f"{name} has lost its second side in {rise.worded('value')}."
        pages = pages_of(day.read, among(day.read[f"{name}.agreement"], *ONE_SIDE))
        yield Finding("one_side", State.WARNED, summary, rise.share, name, pages, remedy)
