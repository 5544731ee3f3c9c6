"""Replays past days through today's thresholds.

Nobody is there to review a hold, so a level that lasts three days is taken as accepted, unless it is zero.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, time
from typing import TYPE_CHECKING

from msgspec import Struct

from checks.baseline import Baseline
from checks.verdict import CRASHED, Decisions, Finding, Outcome, State, accept, outcome_of
from checks.volume import Volume
from checks.wording import Remedies
from scrapegate.source.thresholds import Thresholds
from scrapegate.summary import Extraction

if TYPE_CHECKING:
    import pyarrow as pa

    from scrapegate.source.model import Source

LASTING_DAYS = 3


class Replayed(Struct, frozen=True):
    tile: str
    day: date
    verdict: Outcome
    rows: int
    # By check, what held the day or warned.
    reasons: dict[str, str]


class _Hold:
    """Counts the days on which a tile has been held at about one level, for the same findings."""

    def __init__(self) -> None:
        self._days: list[tuple[int, set[tuple[str, str | None]]]] = []

    def has_lasted(self, rows: int, findings: Iterable[Finding]) -> bool:
        failed = {(finding.kind, finding.field) for finding in findings if finding.state is State.FAILED}
        earlier = [
            (then, kinds) for then, kinds in self._days if kinds == failed and rows / 2 <= then <= rows * 2
        ]
        self._days = [*earlier, (rows, failed)] if failed and rows else []
        if len(self._days) < LASTING_DAYS or any(kind == CRASHED for kind, _ in failed):
            return False
        self._days = []
        return True


def replay_counts(tile: str, counts: Mapping[date, int], limits: Thresholds) -> Iterator[Replayed]:
    """`volume` alone. A day that is not in `counts` is a gap, and no zero."""
    baseline, hold = Baseline(), _Hold()
    for day, rows in sorted(counts.items()):
        assessment = Volume(
            baseline.volume, day, rows, limits, Remedies("", tile, day), counts_alone=True
        ).assess()
        findings = assessment.findings
        lasted = hold.has_lasted(rows, findings)
        outcome = Outcome.WARNED if lasted else outcome_of(finding.state for finding in findings)
        if outcome is not Outcome.HELD:
            baseline = assessment.remember(baseline, findings if lasted else ())
        yield Replayed(tile, day, outcome, rows, {"volume": _summary(findings, lasted)} if findings else {})


def replay_history(
    source: "Source", days: Iterable[tuple[Extraction, "pa.Table"]], decisions: Decisions
) -> Iterator[Replayed]:
    """Every check, on one tile's stored days, oldest first. Decisions that people took still count."""
    from checks.judge import judge

    baseline, last_rows, hold = None, None, _Hold()
    for extraction, rows in days:
        verdict = judge(source, extraction, rows, baseline, last_rows, decisions)
        raised = [result for result in verdict.results if result.state in (State.FAILED, State.WARNED)]
        lasted = hold.has_lasted(
            verdict.figures.rows, (each for result in raised for each in result.findings)
        )
        if lasted:
            assumed = accept(
                verdict, extraction, "backtest", datetime.combine(extraction.day, time(), UTC), "lasted"
            )
            with_assumed = Decisions((*decisions.acceptances, assumed), decisions.approvals)
            verdict = judge(source, extraction, rows, baseline, last_rows, with_assumed)
        if verdict.outcome is not Outcome.HELD:
            baseline, last_rows = verdict.baseline, rows
        reasons = {result.check: _summary(result.findings, lasted) for result in raised}
        outcome = Outcome.WARNED if lasted else verdict.outcome
        yield Replayed(extraction.tile, extraction.day, outcome, verdict.figures.rows, reasons)


def _summary(findings: Sequence[Finding], lasted: bool) -> str:
    assumed = [f"Taken as accepted, having lasted {LASTING_DAYS} days."] if lasted else []
    return " ".join([finding.summary for finding in findings] + assumed)
