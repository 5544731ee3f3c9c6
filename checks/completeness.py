"""`completeness`: whether the walk saw the whole listing."""

from collections.abc import Sequence

from msgspec.structs import replace

from checks.assessment import Assessment
from checks.baseline import Baseline
from checks.day import Day
from checks.verdict import Finding, State
from scrapegate.summary import DAMAGED, Completeness

STALE_SECONDS = 2 * 24 * 3600


def completeness(day: Day) -> Assessment:
    walk = day.extraction.walk
    shortfall = max(0.0, 1 - walk.found / walk.stated_total) if walk.stated_total else 0.0
    summary = f"The walk is {walk.completeness} ({walk.ending}): {walk.reason.rstrip('.')}."
    findings = []
    if walk.completeness is not Completeness.COMPLETE:
        ending, accepted_shortfall = day.baseline.accepted_walk or ("", 0.0)
        known = ending == walk.ending and shortfall <= accepted_shortfall + 0.02
        holds = walk.completeness is Completeness.INCOMPLETE and not known
        remedy = day.remedies.verify() if walk.ending == DAMAGED else day.remedies.run_again()
        findings.append(
            Finding(
                walk.ending,
                State.FAILED if holds else State.WARNED,
                f"{summary} This much was accepted on an earlier day." if known else summary,
                shortfall,
                examples=day.listing_pages,
                remedy=remedy if holds else "",
            )
        )
    if (age := walk.oldest_copy_seconds or 0) > STALE_SECONDS:
        stale = f"A cached copy was {age // 3600:,} hours old; under {STALE_SECONDS // 3600} expected."
        findings.append(
            Finding(
                "stale_copy", State.WARNED, stale, examples=day.listing_pages, remedy=day.remedies.run_again()
            )
        )

    def remember(baseline: Baseline, accepted: Sequence[Finding]) -> Baseline:
        if walk.completeness is not Completeness.INCOMPLETE:
            return replace(baseline, accepted_walk=None)
        if walk.ending != DAMAGED and any(finding.kind == walk.ending for finding in accepted):
            return replace(baseline, accepted_walk=(walk.ending, shortfall))
        return baseline

    return Assessment(findings, summary, remember, needs_history=False)
