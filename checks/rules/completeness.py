"""`completeness`: the crawl saw the whole listing, and not an old copy from a cache."""

from msgspec.structs import replace

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.structs.assessment import Assessment, Waivers
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.phrases import percent
from scrapegate.checks.structs.verdict import PARTIAL_CRAWL, CheckState, Finding, NextStep
from scrapegate.crawl.summary import DAMAGED, Completeness

STALE_HOURS = 48
# An accepted shortfall from the site's total may grow by this share of the total.
SHORTFALL_TOLERANCE = 0.02
# The endings of a crawl whose pages did not arrive. They are no change in the site's data.
_PAGES_MISSING = {
    "failed": "A listing page did not arrive",
    "blocked": "A listing page was refused",
    "unreadable": "A listing page cannot be read",
    "budget": "The crawl ran out of requests",
    "details_lost": "Too many detail pages did not arrive",
    "unfinished": "The scraper did not finish",
    "no_rows": "The scraper gave no rows",
    DAMAGED: "A page is damaged in the archive",
}


def assess(context: CheckContext) -> Assessment:
    day, crawl = context.day, context.day.extraction.crawl
    shortfall = max(0.0, 1 - crawl.found / crawl.stated_total) if crawl.stated_total else 0.0
    findings = []
    if crawl.completeness is not Completeness.COMPLETE:
        ending, accepted_shortfall = day.baseline.accepted_crawl or ("", 0.0)
        accepted = ending == crawl.ending and shortfall <= accepted_shortfall + SHORTFALL_TOLERANCE
        holds = crawl.completeness is Completeness.INCOMPLETE and not accepted
        step = NextStep.VERIFY if crawl.ending == DAMAGED else NextStep.RUN_AGAIN
        findings.append(
            Finding(
                crawl.ending,
                CheckState.FAILED if holds else CheckState.WARNED,
                shortfall,
                figures={PARTIAL_CRAWL: crawl.completeness.value, "reason": crawl.reason},
                pages=day.listing_pages,
                step=step if holds else NextStep.NOTHING,
            )
        )
    if (age := crawl.oldest_copy_seconds or 0) > STALE_HOURS * 3600:
        findings.append(
            Finding(
                "stale_copy",
                CheckState.WARNED,
                age // 3600,
                figures={"hours": age // 3600, "allowed": STALE_HOURS},
                pages=day.listing_pages,
                step=NextStep.RUN_AGAIN,
            )
        )

    def remember(baseline: Baseline, waivers: Waivers) -> Baseline:
        if crawl.completeness is not Completeness.INCOMPLETE:
            return replace(baseline, accepted_crawl=None)
        if crawl.ending != DAMAGED and crawl.ending in waivers.accepted:
            return replace(baseline, accepted_crawl=(crawl.ending, shortfall))
        return baseline

    all_well = f"The crawl is {crawl.completeness}. {crawl.reason.rstrip('.')}."
    return Assessment(findings, all_well, remember)


def lacks_pages(finding: Finding) -> bool:
    """Whether the finding holds the tile for pages that did not arrive, which accepting it would not bring."""
    is_crawl = PARTIAL_CRAWL in finding.figures and finding.measure in _PAGES_MISSING
    return is_crawl and finding.state is CheckState.FAILED


def _partial_crawl(finding: Finding) -> str:
    saw = "did not see" if finding.figures[PARTIAL_CRAWL] == Completeness.INCOMPLETE else "may not have seen"
    what = _PAGES_MISSING.get(finding.measure, f"The crawl {saw} the whole listing")
    return (
        f"{what}, so {percent(finding.size)} of the site's total is missing." if finding.size else f"{what}."
    )


def _stale_copy(finding: Finding) -> str:
    return f"A cached copy was {finding.figures['hours']:,} hours old; under {finding.figures['allowed']} expected."


CHECK = Check(
    "The crawl reached the end of the listing, and found what the site says it has.",
    assess,
    sentences={PARTIAL_CRAWL: _partial_crawl, "stale_copy": _stale_copy},
    needs_history=False,
    position=1,
)
