"""Chooses the one thing to do next about a day: the likeliest remedy for what holds it, or for a warning."""

from collections.abc import Sequence
from datetime import timedelta

from scrapegate.checks.rules.completeness import lacks_pages
from scrapegate.checks.structs.phrases import Advice, call, how_to_accept, how_to_approve, how_to_verify
from scrapegate.checks.structs.verdict import (
    CRASHED,
    EDITS,
    PARTIAL_CRAWL,
    UNANSWERED,
    UNLISTED,
    CheckState,
    Finding,
    NextStep,
    TileDay,
    Verdict,
)

# A remedy comes before those that would be in vain without it.
_ORDER = (
    NextStep.VERIFY,
    NextStep.REPARSE,
    NextStep.ACCEPT_EDIT,
    NextStep.REPAIR,
    NextStep.APPROVE,
    NextStep.RUN_AGAIN,
    NextStep.ACCEPT,
    NextStep.NOTHING,
)
# The measures that a sale or a new price list shows in. The others are seldom anything but a misreading.
_OFTEN_REAL = {
    "doubled", "halved", "raised", "discounted", "cut", "moved", "same_factor", "all_moved", "switched", "postponed",
}  # fmt: skip
_FIELDS_NAMED = 3


def can_be_accepted(verdict: Verdict) -> bool:
    """Whether accepting is worth offering. It would not bring missing pages or rows, and an edit has its own way."""
    failed = [each for each in verdict.findings if each.state is CheckState.FAILED]
    if any(lacks_pages(each) or each.measure in (CRASHED, UNANSWERED, *EDITS) for each in failed):
        return False
    return bool(failed) and (
        verdict.figures.rows_before_filter > 0 or any("confirmed" in each.figures for each in failed)
    )


def next_step(verdict: Verdict, findings: Sequence[Finding]) -> tuple[NextStep, Advice]:
    """The step for `findings`, which either all hold the day, or do not."""
    findings = [each for each in findings if not (each.accepted or each.muted)]
    if verdict.place is None:
        # Format 1 stored the advice as text.
        return NextStep.NOTHING, next((tuple(each.remedy.split("`")) for each in findings if each.remedy), ())
    actions = [_action(verdict, each) for each in findings]
    action = min(actions, key=_ORDER.index, default=NextStep.NOTHING)
    # The other checks see the loss of a crawl that stopped short, too.
    if any(map(lacks_pages, findings)) and action in (NextStep.REPAIR, NextStep.APPROVE):
        action = NextStep.RUN_AGAIN
    calling = [each for each, own in zip(findings, actions, strict=True) if own is action]
    return action, _advice(verdict, verdict.place, action, calling)


def _action(verdict: Verdict, finding: Finding) -> NextStep:
    if finding.state is not CheckState.FAILED:
        # A day with a warning is published. Only waiting records and a weakening anchor leave something to do.
        is_due = finding.step is NextStep.APPROVE or _is_misread(verdict, finding)
        return finding.step if is_due and finding.step is not NextStep.ACCEPT else NextStep.NOTHING
    if finding.step is NextStep.REPAIR:
        is_real = finding.measure in _OFTEN_REAL and not _is_misread(verdict, finding)
    else:
        # The site's total or probes confirm a fall. Running again changes neither a rise nor what a site lists.
        is_real = finding.measure in ("rise", UNLISTED) or not {"confirmed", "pages"}.isdisjoint(
            finding.figures
        )
    return NextStep.ACCEPT if is_real and can_be_accepted(verdict) else finding.step


def _is_misread(verdict: Verdict, finding: Finding) -> bool:
    """Whether the finding's field is not read as it used to be: by another anchor, or with its sides at odds."""
    return finding.field is not None and any(
        each.field == finding.field
        for result in verdict.results
        if result.check in ("tier_drift", "disagreement")
        for each in result.findings
    )


def _advice(verdict: Verdict, place: TileDay, action: NextStep, findings: Sequence[Finding]) -> Advice:
    source = place.source
    match action:
        case NextStep.VERIFY:
            return how_to_verify(source)
        case NextStep.REPARSE:
            # It starts after the last published day, since the hold may have lasted several days.
            since = ("--from", verdict.baseline_day + timedelta(1)) if verdict.baseline_day else ()
            return "Once that is fixed: ", call("reparse", source, *since), "."
        case NextStep.ACCEPT_EDIT:
            return (
                "Undo the edit and re-parse, or if it is right: ",
                f'{call("reparse", source)} --accept "REASON"',
                ".",
            )
        case NextStep.REPAIR | NextStep.RUN_AGAIN if place.is_given:
            return (
                "Once the scraper is mended: ",
                call("run", source, "--tile", place.tile, "--rows", "FILE"),
                ".",
            )
        case NextStep.REPAIR:
            fields = list(dict.fromkeys(each.field or each.figures["repair"] for each in findings))
            options = [
                word for field in fields if len(fields) <= _FIELDS_NAMED for word in ("--field", field)
            ]
            return "If the page changed: ", call("suggest", source, *options, "--tile", place.tile), "."
        case NextStep.APPROVE:
            return how_to_approve(source, *(each.figures["template"] for each in findings))
        case NextStep.RUN_AGAIN:
            stopped_short = any(PARTIAL_CRAWL in each.figures for each in findings)
            when = "Once the cause is gone: " if stopped_short else "If the site has recovered: "
            return when, call("run", source, "--tile", place.tile), "."
        case NextStep.ACCEPT:
            # The day is named, since a reason may be read after later days have run.
            return how_to_accept(source, place.tile, day=place.day)
        case NextStep.NOTHING:
            return ()
