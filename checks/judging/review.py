"""Makes the record of a person's decision: an acceptance of a day, or an approval of a template."""

from datetime import date, datetime

from scrapegate.checks.judging.messages import sentence
from scrapegate.checks.structs.verdict import (
    AWAITS_APPROVAL,
    CRASHED,
    Acceptance,
    Approval,
    CheckState,
    Finding,
    ReviewedFinding,
    Verdict,
)
from scrapegate.errors import UsageError
from scrapegate.table.summary import Extraction

_RAISED = (CheckState.FAILED, CheckState.WARNED, CheckState.ONGOING)


def accept(
    verdict: Verdict, extraction: Extraction, who: str, when: datetime, why: str, newest: date | None = None
) -> Acceptance:
    """Accepts all that `verdict` holds or warns of. `newest` is the tile's newest published day.

    Raises `UsageError` if a check crashed, if there is nothing to accept, or if no reason is given.
    """
    why, reviewed = required_reason(why), acceptable_findings(verdict, extraction)
    later = newest if newest and newest > extraction.day else None
    return Acceptance(
        extraction.tile, extraction.day, extraction.attempt, verdict.content, reviewed, who, when, why, later
    )


def acceptable_findings(verdict: Verdict, extraction: Extraction) -> tuple[ReviewedFinding, ...]:
    """Raises `UsageError` if a check crashed, or if there is nothing to accept."""
    place = f"{extraction.source}, tile {extraction.tile}, {extraction.day}"
    for result in verdict.results:
        for each in result.findings:
            if each.measure == CRASHED:
                raise UsageError(
                    f"{place} cannot be accepted, since {result.check} did not run. {sentence(each)}"
                )
    if not (reviewed := raised_findings(verdict)):
        raise UsageError(f"There is nothing to accept in {place}: no check holds it.")
    return reviewed


def raised_findings(verdict: Verdict) -> tuple[ReviewedFinding, ...]:
    """All that there is to accept."""
    return tuple(
        ReviewedFinding(result.check, each.measure, each.field, each.size, each.factor, rows_after_fall(each))
        for result in verdict.results
        for each in result.findings
        if each.state in _RAISED and each.measure != AWAITS_APPROVAL
    )


def required_reason(why: str) -> str:
    if not why.strip():
        raise UsageError("An acceptance needs a reason. Say why the change is right.")
    return why.strip()


def approve(template: str, extraction: Extraction, who: str, when: datetime, why: str) -> Approval:
    """Approves the layout that has the id `template` in `extraction`."""
    if template not in extraction.templates:
        raise UsageError(
            f"{extraction.source}, tile {extraction.tile}, has no template {template!r} on {extraction.day}. "
            f"Its templates are: {', '.join(extraction.templates) or 'none'}."
        )
    return Approval(template, extraction.templates[template], who, when, why.strip())


def rows_after_fall(finding: Finding) -> int | None:
    return int(finding.figures["rows"]) if finding.measure == "fall" and finding.figures else None
