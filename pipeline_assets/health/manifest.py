"""A day's stored manifest as plain data, for the `manifest` table, exports, `--json` and Dagster's metadata."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any

from msgspec import json

from scrapegate.checks.judging.messages import summary
from scrapegate.checks.judging.reasons import Reason, reason, reasons_text
from scrapegate.checks.structs.verdict import FieldFigures, Finding, Verdict
from scrapegate.crawl.summary import RowStatus
from scrapegate.extraction.results import Status
from scrapegate.pipeline_assets.health.state import day_state
from scrapegate.pipeline_assets.stored.manifest import Manifest
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.store.ledger import Ledger
from scrapegate.source.definition import Source

MODEL_COUNTS = ("calls", "prompt_tokens", "completion_tokens", "reused", "unanswered")


def field_rates(figures: FieldFigures) -> dict[str, Any]:
    """A field's statuses, tiers and disagreements, as shares of the rows that were read. None with no rows."""

    def rate(count: int) -> float | None:
        return round(count / figures.rows, 6) if figures.rows else None

    return {
        "rows": figures.rows,
        **{status.value: rate(figures.statuses.get(status, 0)) for status in Status},
        **{f"tier_{tier}": rate(figures.tiers.get(tier, 0)) for tier in range(1, 6)},
        "disagreement": rate(figures.disagreements),
    }


def describe_checks(verdict: Verdict | None, found: Sequence[Reason]) -> list[dict[str, Any]]:
    """The reasons of each check in words, with its findings as data. A crash comes first, as its error alone."""
    described: list[dict[str, Any]] = [
        {"check": each.check, "reason": each.sentence if each.check in ("run", "storage") else each.text}
        for each in found
        if not each.findings
    ]
    for result in verdict.results if verdict else ():
        if own := [each for each in found if each.check == result.check]:
            findings = list(map(_as_data, result.findings))
            described.append({"check": result.check, "reason": reasons_text(own), "findings": findings})
    return described


def _as_data(finding: Finding) -> dict[str, Any]:
    return {
        "measure": finding.measure,
        "field": finding.field,
        "state": finding.state.value,
        "figures": finding.figures,
        "keys": [each.key for each in finding.examples],
        "pages": list(finding.pages),
        "next_step": finding.step.value or None,
    }


def describe_day(tile: TileStore, day: date | None) -> dict[str, Any]:
    """One tile's day, as a row of the `manifest` table. Columns that are not known are left out."""
    entry = tile.ledger.days.get(day) if day else None
    row: dict[str, Any] = {
        "source": tile.ledger.source,
        "tile": tile.name,
        "day": day,
        "verdict": day_state(entry).value,
        "crawled": bool(entry and (entry.rows_ref or not entry.error)),
    }
    if entry is None or day is None:
        return row
    row["error"] = entry.error or None
    row["published_rows"] = entry.publication and entry.publication.verdict_ref.rows
    if entry.verdict_ref:
        row |= describe_manifest(tile.manifest(day, entry.verdict_ref))
    return row


def describe_manifest(manifest: Manifest) -> dict[str, Any]:
    """The columns of the `manifest` table that a judged day has."""
    crawl, verdict = manifest.crawl, manifest.verdict
    figures = verdict.figures
    return {
        "attempt": manifest.attempt,
        "rows": figures.rows,
        "expected_rows": figures.expected,
        "expected_low": figures.low,
        "expected_high": figures.high,
        "warming_up": verdict.warming_up,
        "baseline_day": verdict.baseline_day,
        "baseline_days": verdict.baseline_days,
        "completeness": crawl.completeness.value,
        "ending": crawl.ending,
        "ending_reason": crawl.reason,
        "stated_total": crawl.stated_total,
        "estimated_coverage": figures.coverage,
        "probed": figures.probed,
        "probed_live": figures.probed_live,
        "listed": crawl.found,
        "found": crawl.found + crawl.extra_rows,
        **{status.value: figures.fates.get(status, 0) for status in RowStatus},
        "repeats": crawl.repeats,
        "requests": crawl.requests,
        "oldest_copy_seconds": crawl.oldest_copy_seconds,
        **{f"model_{name}": manifest.model and getattr(manifest.model, name) for name in MODEL_COUNTS},
        "listing_pages": [
            {"url": page.url, "expected": page.expected, "seen": page.seen} for page in crawl.pages
        ],
        "quarantine_reasons": [{"reason": name, "rows": rows} for name, rows in figures.quarantine.items()],
        "fields": [{"field": name, **field_rates(each)} for name, each in figures.fields.items()],
        "checks": [
            {
                "check": each.check,
                "state": each.state.value,
                "reason": reason(verdict, each),
                "summary": summary(each.findings),
            }
            for each in verdict.results
        ],
        "findings": [
            {"check": result.check} | _as_data(each) | {"figures": json.encode(each.figures).decode()}
            for result in verdict.results
            for each in result.findings
        ],
        "enrolled_templates": list(verdict.enrolled),
        "waiting_templates": [
            {"template": name, "rows": each.rows, "examples": list(each.examples)}
            for name, each in verdict.waiting.items()
        ],
        "mutes": [
            {"check": each.check, "field": each.field, "reason": each.reason, "until": each.until}
            for each in verdict.mutes
        ],
        "decisions": list(verdict.decisions),
    }


def days_spanned(ledgers: Iterable[Ledger]) -> list[date]:
    """Every day from a source's first run to its last."""
    ran = [day.toordinal() for ledger in ledgers for day in ledger.days]
    return [date.fromordinal(day) for day in range(min(ran), max(ran) + 1)] if ran else []


def expected_days(source: Source, ledger: Ledger, days: Sequence[date]) -> list[date]:
    """Those of `days` that count for a tile, run or not.

    A tile that has left the source file keeps the days that it had, and a discovered one starts on the day on which
    it was found. Pruned days are left out.
    """
    first, is_listed = source.tile_list.first_day(ledger.tile, ledger.days), ledger.tile in source.tiles
    return [
        day
        for day in days
        if day >= first and (is_listed or day in ledger.days) and not ledger.is_pruned(day)
    ]
