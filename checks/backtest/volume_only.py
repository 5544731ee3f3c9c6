"""Replays daily counts through `volume` alone."""

from collections.abc import Iterator, Mapping
from datetime import date

from scrapegate.checks.backtest.replayed import HeldDays, Replayed, replay_reason
from scrapegate.checks.judging.warnings import mark_ongoing, with_warnings
from scrapegate.checks.rules.volume.count import CountRule
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.verdict import Outcome, outcome_of
from scrapegate.source.thresholds import Thresholds


def replay_counts(tile: str, counts: Mapping[date, int], thresholds: Thresholds) -> Iterator[Replayed]:
    """A day that is not in `counts` is a gap, and not a zero."""
    baseline, held = Baseline(), HeldDays()
    for day, rows in sorted(counts.items()):
        assessment = CountRule(baseline, day, rows, thresholds, counts_alone=True).assess()
        findings = mark_ongoing(assessment.findings, baseline, day)
        lasted = held.has_lasted(rows, findings)
        outcome = Outcome.WARNED if lasted else outcome_of(finding.state for finding in findings)
        if outcome is not Outcome.HELD:
            accepted = frozenset(finding.id for finding in findings if lasted)
            baseline = assessment.remember(with_warnings(baseline, findings, day), Waivers(accepted))
        yield Replayed(
            tile, day, outcome, rows, {"volume": replay_reason(findings, lasted)} if findings else {}
        )
