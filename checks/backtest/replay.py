"""Replays a tile's stored days through every check, with today's thresholds."""

from collections.abc import Iterable, Iterator
from datetime import UTC, datetime, time

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.analysis.edits import rekeyed
from scrapegate.checks.backtest.replayed import HeldDays, Replayed, replay_reason
from scrapegate.checks.judging.judge import judge
from scrapegate.checks.judging.review import accept
from scrapegate.checks.structs.check_input import Past
from scrapegate.checks.structs.verdict import CheckState, Decisions, Outcome, Verdict
from scrapegate.source.definition import Source
from scrapegate.table.summary import Extraction


def replay_history(
    source: Source, days: Iterable[tuple[Extraction, pa.Table]], decisions: Decisions
) -> Iterator[Replayed]:
    """Judges `days`, which come oldest first. The decisions that people took still count."""
    past, held = Past(), HeldDays()
    for extraction, rows in days:
        past = rekeyed(past, extraction.key)
        judged = judge(source, extraction, rows, past, decisions)
        raised = [
            each for each in judged.verdict.results if each.state in (CheckState.FAILED, CheckState.WARNED)
        ]
        if lasted := held.has_lasted(judged.verdict.figures.rows_before_filter, judged.verdict.findings):
            decisions = _with_acceptance(decisions, judged.verdict, extraction)
            judged = judge(source, extraction, rows, past, decisions)
        past, verdict = judged.after(past), judged.verdict
        reasons = {result.check: replay_reason(result.findings, lasted) for result in raised}
        outcome = Outcome.WARNED if lasted else verdict.outcome
        yield Replayed(extraction.tile, extraction.day, outcome, verdict.figures.rows, reasons)


def relearned(source: Source, days: Iterable[tuple[Extraction, pa.Table]]) -> Past:
    """Rebuilds a tile's past from its published days. Whatever would hold one of them now is taken as accepted."""
    past = Past()
    for extraction, rows in days:
        past = rekeyed(past, extraction.key)
        judged = judge(source, extraction, rows, past, Decisions())
        if judged.verdict.outcome is Outcome.HELD:
            judged = judge(
                source, extraction, rows, past, _with_acceptance(Decisions(), judged.verdict, extraction)
            )
        past = judged.after(past)
    return past


def _with_acceptance(decisions: Decisions, verdict: Verdict, extraction: Extraction) -> Decisions:
    assumed = accept(
        verdict, extraction, "backtest", datetime.combine(extraction.day, time(), UTC), "assumed"
    )
    return replace(decisions, acceptances=(*decisions.acceptances, assumed))
