"""Runs every check on a tile's day, and gives the verdict."""

import dataclasses
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

import pyarrow as pa
from msgspec.structs import replace

from checks.assessment import Assessment
from checks.baseline import Baseline, extended
from checks.completeness import completeness
from checks.day import Day, among, counts_of
from checks.disagreement import disagreement
from checks.null_rates import null_rates
from checks.reasons import reason_for
from checks.review import Review, signed
from checks.templates import Survey
from checks.tier_drift import tier_drift
from checks.values import values
from checks.verdict import (
    CHECKS,
    CRASHED,
    CheckResult,
    Decisions,
    Figures,
    Finding,
    Outcome,
    State,
    Verdict,
    outcome_of,
)
from checks.volume import Volume
from scrapegate.summary import Extraction, Fate
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.source.model import Source

WARM_DAYS = 3


def judge(
    source: "Source",
    extraction: Extraction,
    rows: pa.Table,
    baseline: Baseline | None,
    last_rows: pa.Table | None,
    decisions: Decisions,
) -> Verdict:
    """Pure. `baseline` and `last_rows` are those of the tile's previous published day.

    Never raises: a check that does fails with the error, and neither an acceptance nor a mute lets it pass.
    """
    day = Day(source, extraction, rows, baseline or Baseline(), last_rows)
    try:
        return _judge(day, decisions)
    except Exception as error:
        return Verdict(
            Outcome.HELD, tuple(_crashed(day, check, error) for check in CHECKS), Figures(), day.baseline
        )


def _judge(given: Day, decisions: Decisions) -> Verdict:
    review, survey = Review(given, decisions.acceptances), Survey(given, decisions.approvals)
    waiting = {} if review.mute_for("templates") else survey.waiting
    thinned = dataclasses.replace(given, rows=survey.quarantined()) if waiting else given
    # A large share is published whole or not at all, so its records are judged with the rest.
    day = given if survey.is_large else thinned
    volume = _volume(day)
    checks: dict[str, Callable[[Day], Assessment]] = {
        "completeness": completeness,
        "volume": lambda _: volume.assess(),
        "null_rates": null_rates,
        "disagreement": disagreement,
        "templates": lambda _: survey.assess(),
        "values": values,
        "tier_drift": tier_drift,
    }

    histories = {name: day.history(name) for name in day.extraction.fields}
    if not len(day.read):
        # A new definition has yet to show what it reads.
        histories = day.baseline.fields
    baseline = replace(day.baseline, day=day.extraction.day, days=day.baseline.days + 1, fields=histories)
    results: dict[str, CheckResult] = {}
    for name, check in checks.items():
        try:
            assessment = check(day)
            results[name] = _result(day, name, assessment, review)
            baseline = assessment.remember(baseline, _accepted(results[name]))
        except Exception as error:
            results[name] = _crashed(day, name, error)

    enrolled = tuple(survey.enrolled)
    if _accepted(results["templates"]):
        enrolled, waiting, thinned = (*enrolled, *survey.with_records), {}, given
    taken = [finding.remedy for finding in _accepted(*results.values())] + list(map(signed, survey.approvals))
    return Verdict(
        outcome=outcome_of(result.state for result in results.values()),
        results=tuple(results.values()),
        figures=_figures(thinned, volume),
        baseline=_with_rates(baseline, day, results),
        warming_up=day.baseline.days < WARM_DAYS,
        baseline_day=day.baseline.day,
        baseline_days=day.baseline.days,
        waiting=waiting,
        enrolled=enrolled,
        mutes=review.mutes,
        decisions=tuple(dict.fromkeys(taken)),
        content=review.content if any(result.findings for result in results.values()) else "",
    )


def _volume(day: Day) -> Volume:
    return Volume(
        day.baseline.volume,
        day.extraction.day,
        len(day.records),
        day.limits,
        day.remedies,
        stated_total=day.extraction.walk.stated_total,
        stock=_is_stock(day),
        incremental=day.extraction.incremental,
        examples=day.listing_pages,
    )


def _is_stock(day: Day) -> bool:
    """Whether the tile's keys mostly carry over from day to day, as a catalogue's do and a feed's do not."""
    if changes := day.baseline.changes:
        return 2 * sum(tally.get("replaced", 0) for tally in changes) < sum(
            tally["pairs"] for tally in changes
        )
    return day.carried_over > 0 or not len(day.records)


def _result(day: Day, check: str, assessment: Assessment, review: Review) -> CheckResult:
    gravity = list(State).index
    findings = [review.settle(check, finding) for finding in assessment.findings]
    findings.sort(key=lambda finding: -gravity(finding.state))
    if findings:
        return CheckResult(check, findings[0].state, reason_for(findings, day.remedies), tuple(findings))
    if assessment.needs_history and day.baseline.days < WARM_DAYS:
        warming = f"The tile is warming up, with {counted(day.baseline.days, 'published day')} of history."
        return CheckResult(check, State.WARMING_UP, f"{assessment.all_well} {warming}")
    return CheckResult(check, State.PASSED, assessment.all_well)


def _crashed(day: Day, check: str, error: Exception) -> CheckResult:
    summary = f"The check raised {type(error).__name__}: {error}."
    finding = Finding(
        CRASHED, State.FAILED, summary, remedy=f"Once that is mended: {day.remedies.reparse()}."
    )
    return CheckResult(check, State.FAILED, finding.reason, (finding,))


def _accepted(*results: CheckResult) -> Sequence[Finding]:
    return [finding for result in results for finding in result.findings if finding.state is State.ACCEPTED]


def _with_rates(baseline: Baseline, day: Day, results: dict[str, CheckResult]) -> Baseline:
    """Adds each field's rates, which three checks share. A day with no rows says nothing of them."""
    accepted = _accepted(results["null_rates"], results["disagreement"], results["tier_drift"])
    for name in day.extraction.fields if len(day.read) else ():
        rebase = any(finding.field == name for finding in accepted)
        baseline = baseline.with_field(name, rates=extended(day.history(name).rates, day.rates(name), rebase))
    return baseline


def _figures(day: Day, volume: Volume) -> Figures:
    band = volume.band
    quarantine = counts_of(day.rows["_reason"].filter(among(day.rows["_fate"], Fate.QUARANTINED)))
    return Figures(
        rows=len(day.records),
        expected=round(band.expected) if band else None,
        low=band.low if band else None,
        high=band.high if band else None,
        fates={fate.value: day.fates[fate] for fate in Fate},
        quarantine=dict(quarantine),
        fields=day.field_figures,
    )
