"""A warning is given when something begins or worsens, and not on every day that it lasts."""

from collections.abc import Sequence
from datetime import date

from msgspec.structs import replace

from scrapegate.checks.measures.growth import HISTORY_DAYS
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.verdict import SMALL_INCREMENT, CheckState, Finding

# A finding has worsened when it has doubled, and grown by at least this.
LEAST_WORSE = 0.02
# By severity: new suspect values stop warning once they have appeared on this many recent days.
DAYS_UNTIL_USUAL = {"gross": 3, "other": 2}


def mark_ongoing(findings: Sequence[Finding], baseline: Baseline, today: date) -> list[Finding]:
    """`findings`, with each warning that was given before and has not worsened marked as `ongoing`."""
    return [
        replace(each, state=CheckState.ONGOING)
        if each.state is CheckState.WARNED and _was_warned_of(each, baseline, today)
        else each
        for each in findings
    ]


def _was_warned_of(finding: Finding, baseline: Baseline, today: date) -> bool:
    if "suspects" in finding.figures:
        severity = finding.figures["kind"]
        days = _suspect_days(baseline, severity, today)
        return severity in DAYS_UNTIL_USUAL and len(days) >= DAYS_UNTIL_USUAL[severity]
    before = baseline.warned.get(finding.id)
    # A small increment warns every time, since it keeps the watermark back every time.
    # So does a model that stands in for other anchors, since it is paid every time.
    if before is None or finding.measure == SMALL_INCREMENT or "by_model" in finding.figures:
        return False
    return finding.size < max(2 * before, before + LEAST_WORSE)


def _suspect_days(baseline: Baseline, severity: str, today: date) -> list[date]:
    return [day for day in baseline.suspect_days.get(severity, ()) if 0 < (today - day).days <= HISTORY_DAYS]


def with_warnings(baseline: Baseline, findings: Sequence[Finding], today: date) -> Baseline:
    """`baseline` with what has been warned of, and at what size."""
    warned, suspect_days = {}, dict(baseline.suspect_days)
    for each in findings:
        if "suspects" in each.figures:
            if (severity := each.figures["kind"]) in DAYS_UNTIL_USUAL:
                days = (*_suspect_days(baseline, severity, today), today)
                suspect_days[severity] = days[-DAYS_UNTIL_USUAL[severity] :]
        elif each.state in (CheckState.WARNED, CheckState.ONGOING):
            warned[each.id] = baseline.warned[each.id] if each.state is CheckState.ONGOING else each.size
    return replace(baseline, warned=warned, suspect_days=suspect_days)
