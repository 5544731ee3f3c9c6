"""`completeness`: whether the walk saw the whole listing."""

from msgspec.structs import replace

from checks.assessment import Assessment, Settled
from checks.baseline import Baseline
from checks.day import Day
from checks.verdict import Finding, State, Step
from scrapegate.summary import DAMAGED, Completeness

STALE_HOURS = 48


def completeness(day: Day) -> Assessment:
    walk = day.extraction.walk
    shortfall = max(0.0, 1 - walk.found / walk.stated_total) if walk.stated_total else 0.0
    findings = []
    if walk.completeness is not Completeness.COMPLETE:
        ending, accepted_shortfall = day.baseline.accepted_walk or ("", 0.0)
        known = ending == walk.ending and shortfall <= accepted_shortfall + 0.02
        holds = walk.completeness is Completeness.INCOMPLETE and not known
        step = Step.VERIFY if walk.ending == DAMAGED else Step.RUN_AGAIN
        findings.append(
            Finding(
                walk.ending,
                State.FAILED if holds else State.WARNED,
                shortfall,
                figures={"walk": walk.completeness.value, "reason": walk.reason},
                pages=day.listing_pages,
                step=step if holds else Step.NOTHING,
            )
        )
    if (age := walk.oldest_copy_seconds or 0) > STALE_HOURS * 3600:
        figures: dict[str, int | float | str] = {"hours": age // 3600, "allowed": STALE_HOURS}
        findings.append(
            Finding(
                "stale_copy", State.WARNED, age // 3600, None, figures, (), day.listing_pages, Step.RUN_AGAIN
            )
        )

    def remember(baseline: Baseline, settled: Settled) -> Baseline:
        if walk.completeness is not Completeness.INCOMPLETE:
            return replace(baseline, accepted_walk=None)
        if walk.ending != DAMAGED and walk.ending in settled.accepted:
            return replace(baseline, accepted_walk=(walk.ending, shortfall))
        return baseline

    all_well = f"The walk is {walk.completeness} ({walk.ending}): {walk.reason.rstrip('.')}."
    return Assessment(findings, all_well, remember, needs_history=False)
