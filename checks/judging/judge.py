"""Runs every check on a tile's day, and gives the verdict."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.analysis.change_counts import count_changes
from scrapegate.checks.analysis.edits import Edit
from scrapegate.checks.analysis.templates import DayTemplates, quarantined
from scrapegate.checks.judging.messages import decision_sentence
from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.judging.waiving import DayDecisions
from scrapegate.checks.judging.warnings import mark_ongoing, with_warnings
from scrapegate.checks.measures.measuring import Measurements
from scrapegate.checks.rules import CheckContext
from scrapegate.checks.rules.null_rates import usual_breaks
from scrapegate.checks.structs.arrays import among, counts_of
from scrapegate.checks.structs.assessment import Assessment
from scrapegate.checks.structs.check_input import CheckInput, Past
from scrapegate.checks.structs.trusted import NO_TRUSTED
from scrapegate.checks.structs.verdict import (
    CRASHED,
    NEW_TEMPLATE,
    CheckResult,
    CheckState,
    Decisions,
    Figures,
    Finding,
    Hold,
    NextStep,
    Outcome,
    TileDay,
    Verdict,
    outcome_of,
)
from scrapegate.crawl.summary import RowStatus
from scrapegate.source.definition import Source
from scrapegate.table.rows import before_filter
from scrapegate.table.summary import Extraction
from scrapegate.wording import counted

# A tile is warming up until it has this many published days.
WARM_DAYS = 3


class JudgeResult(NamedTuple):
    verdict: Verdict
    # The day's rows, with the records of unseen templates in quarantine.
    rows: pa.Table
    # The trusted table, if the day is published.
    trusted: pa.Table

    def after(self, past: Past) -> Past:
        """What the next day is judged against, for callers that keep no ledger."""
        if self.verdict.outcome is Outcome.HELD:
            return dataclasses.replace(past, holding=self.verdict.holding)
        return Past(self.verdict.baseline, before_filter(self.rows), trusted=self.trusted)


def judge(
    source: Source,
    extraction: Extraction,
    rows: pa.Table,
    past: Past,
    decisions: Decisions,
    edit: Edit | None = None,
) -> JudgeResult:
    """The verdict on one tile's day. `edit` is given if the source file has changed since its rows were published.

    It never raises. A check that raises an error holds the tile, and can be neither accepted nor muted.
    """
    day = CheckInput(source, extraction, rows, past)
    place = TileDay(extraction.source, extraction.tile, extraction.day, extraction.crawl.is_given)
    try:
        return _judge(day, place, decisions, edit)
    except Exception as error:
        results = tuple(CheckResult(check, CheckState.FAILED, "", (_crashed(error),)) for check in CHECKS)
        verdict = Verdict(Outcome.HELD, results, Figures(), day.baseline, place=place, holding=past.holding)
        return JudgeResult(verdict, rows, NO_TRUSTED)


def _judge(as_read: CheckInput, place: TileDay, decisions: Decisions, edit: Edit | None) -> JudgeResult:
    decided, templates = (
        DayDecisions(as_read, decisions.acceptances),
        DayTemplates(as_read, decisions.approvals),
    )
    waiting = {} if decided.mute_for("templates") else templates.waiting
    to_publish = as_read
    if waiting:
        to_publish = dataclasses.replace(as_read, rows=quarantined(as_read.rows, place.source, waiting))
    # Unseen templates that hold the tile are published whole if accepted, so their records are judged too.
    day = as_read if templates.too_many_unseen else to_publish
    measured = Measurements(day)
    context = CheckContext(day, templates, edit, lambda: count_changes(day, measured.changed))
    assessments, results = zip(*(_run(name, context, measured, decided) for name in CHECKS), strict=True)

    findings = [finding for result in results for finding in result.findings]
    outcome, baseline, trusted = outcome_of(result.state for result in results), day.baseline, NO_TRUSTED
    if outcome is not Outcome.HELD:
        waivers = decided.waivers(findings)
        baseline = replace(baseline, day=place.day, days=day.earlier_days + 1, key=day.extraction.key)
        baseline = with_warnings(replace(baseline, began=day.extraction.began), findings, place.day)
        for remember in (*(each.remember for each in assessments), measured.remember):
            baseline = remember(baseline, waivers)
        trusted = measured.trusted(waivers)

    enrolled = tuple(templates.enrolled)
    if any(each.id == NEW_TEMPLATE and each.state is CheckState.ACCEPTED for each in findings):
        enrolled, waiting, to_publish = (*enrolled, *templates.unseen_with_records), {}, as_read
    applied = [*(each.accepted for each in findings if each.accepted), *templates.approvals]
    verdict = Verdict(
        outcome=outcome,
        results=results,
        figures=_figures(to_publish, assessments),
        baseline=baseline,
        warming_up=day.earlier_days < WARM_DAYS,
        baseline_day=day.baseline.day if day.earlier_days else None,
        baseline_days=day.earlier_days,
        waiting=waiting,
        enrolled=enrolled,
        mutes=decided.mutes,
        decisions=tuple(dict.fromkeys(map(decision_sentence, applied))),
        content=decided.content if findings else "",
        place=place,
        holding=_holding(day, findings, measured) if outcome is Outcome.HELD else {},
    )
    return JudgeResult(verdict, to_publish.rows, trusted)


def _run(
    name: str, context: CheckContext, measured: Measurements, decided: DayDecisions
) -> tuple[Assessment, CheckResult]:
    """Runs one check with its measures, and applies the acceptances and mutes to its findings."""
    check, day = CHECKS[name], context.day
    try:
        assessment = check.assess(context)
        findings = [*assessment.findings, *measured.findings(name)]
        if not check.blocking:
            findings = list(map(_at_most_a_warning, findings))
        findings = [decided.apply(name, each) for each in findings]
    except Exception as error:
        assessment, findings = Assessment([]), [_crashed(error)]

    severity = list(CheckState).index
    findings = mark_ongoing(findings, day.baseline, day.extraction.day)
    if ordered := sorted(findings, key=lambda finding: -severity(finding.state)):
        return assessment, CheckResult(name, ordered[0].state, "", tuple(ordered))
    if check.needs_history and day.earlier_days < WARM_DAYS:
        warming = f"The tile is warming up, with {counted(day.earlier_days, 'published day')} of history."
        return assessment, CheckResult(name, CheckState.WARMING_UP, f"{assessment.all_well} {warming}")
    return assessment, CheckResult(name, CheckState.PASSED, assessment.all_well)


def _at_most_a_warning(finding: Finding) -> Finding:
    return replace(finding, state=CheckState.WARNED) if finding.state is CheckState.FAILED else finding


def _crashed(error: Exception) -> Finding:
    figures = {"error": f"{type(error).__name__}: {error}"}
    return Finding(CRASHED, CheckState.FAILED, figures=figures, step=NextStep.REPARSE)


def _holding(day: CheckInput, findings: Sequence[Finding], measured: Measurements) -> dict[str, Hold]:
    """Today's failures, added to those of the earlier held days.

    Those are kept even if they do not show today, since a held day may have too few rows to show a recovery.
    """
    holding = dict(day.past.holding)
    for each in findings:
        if each.state is CheckState.FAILED and each.measure != CRASHED:
            known = holding.get(each.id) or Hold(0, measured.keys_showing(each), each.factor, each.slow)
            holding[each.id] = replace(known, size=max(each.size, known.size))
    return holding


def _figures(day: CheckInput, assessments: Sequence[Assessment]) -> Figures:
    expected = next((each.expected_rows for each in assessments if each.expected_rows), None)
    quarantine = counts_of(day.rows["_reason"].filter(among(day.rows["_fate"], RowStatus.QUARANTINED)))
    rows = day.status_counts[RowStatus.RECORD]
    filtered = len(day.records) - rows
    return Figures(
        rows=rows,
        expected=max(0, expected.usual - filtered) if expected else None,
        low=max(0, expected.low - filtered) if expected else None,
        high=max(0, expected.high - filtered) if expected else None,
        fates={status.value: day.status_counts[status] for status in RowStatus},
        quarantine=dict(quarantine),
        usual_breaks=usual_breaks(day),
        fields=day.field_figures,
        probed=day.probes.answered,
        probed_live=len(day.probes.live),
        coverage=day.probes.coverage(day.found),
    )
