"""What the Dagster UI shows for each stage of a tile's day. Scraped text goes only into text and tables."""

from collections.abc import Mapping, Sequence
from typing import Any

import dagster as dg
import pyarrow as pa

from scrapegate.checks.judging.reasons import reason
from scrapegate.checks.model.verdict import CheckResult, Verdict
from scrapegate.crawl.summary import REJECTED, RowStatus
from scrapegate.pipeline_assets.health.manifest import describe_manifest
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.table.rows import field_names, with_status

Metadata = dict[str, Any]

_PREVIEW_ROWS = 5
_TABLE_ROWS = 30
_CELL_LENGTH = 300


def table(rows: Sequence[Mapping[str, Any]]) -> dg.TableMetadataValue | None:
    if not rows:
        return None
    cells = [
        {name: "-" if cell is None else str(cell)[:_CELL_LENGTH] for name, cell in row.items()}
        for row in rows
    ]
    schema = dg.TableSchema([dg.TableColumn(name) for name in cells[0]])
    return dg.MetadataValue.table([dg.TableRecord(dict(row)) for row in cells[:_TABLE_ROWS]], schema)


def _known(metadata: Metadata) -> Metadata:
    return {name: value for name, value in metadata.items() if value is not None}


def _preview(rows: pa.Table) -> dg.TableMetadataValue | None:
    def cell(row: dict[str, Any], name: str) -> str:
        text, unit = row[f"{name}.text"], row[f"{name}.unit"]
        return f"- ({row[f'{name}.status']})" if text is None else f"{text} {unit or ''}".rstrip()

    names = field_names(rows.column_names)
    shown = rows.select(
        ["_fate", *(f"{name}.{part}" for name in names for part in ("text", "unit", "status"))]
    )
    first = with_status(shown, RowStatus.RECORD).slice(0, _PREVIEW_ROWS).to_pylist()
    return table([{name: cell(row, name) for name in names} for row in first])


def raw_pages(result: DayResult) -> Metadata:
    attempt = result.attempt
    assert attempt
    return {
        "origin": "fetched by this run" if result.fetched else "the archive, with no request",
        "attempt": attempt.id,
        "responses": attempt.requests,
        "statuses": ", ".join(f"{status}: {count}" for status, count in sorted(attempt.statuses.items())),
        "blocked or failed": attempt.unanswered,
        "page bytes": attempt.body_bytes,
        "bytes added to the archive": attempt.stored_bytes,
    }


def records(result: DayResult) -> Metadata:
    assert result.day_rows
    rows = result.day_rows.rows
    return _known(
        {
            "dagster/row_count": len(with_status(rows.select(["_fate"]), RowStatus.RECORD)),
            "found by the crawl": len(rows),
            "pages parsed": result.pages_parsed,
            "attempt": result.day_rows.rows_ref.attempt,
            "preview": _preview(rows),
        }
    )


def quarantine(result: DayResult) -> Metadata:
    assert result.judged
    rows = with_status(result.judged.rows.select(["_fate", "_reason", "_key", "_detail", "_url"]), *REJECTED)
    rows = rows.rename_columns([name[1:] for name in rows.column_names])
    reasons = [
        {"reason": each["values"], "rows": each["counts"]}
        for each in rows["reason"].value_counts().to_pylist()
    ]
    preview = table(rows.slice(0, _PREVIEW_ROWS).to_pylist())
    return _known({"dagster/row_count": len(rows), "reasons": table(reasons), "preview": preview})


def manifest(result: DayResult) -> Metadata:
    assert result.judged
    verdict = result.judged.manifest.verdict
    row = describe_manifest(result.judged.manifest)
    return _known(
        {
            "verdict": verdict.outcome.value + (" (warming up)" if verdict.warming_up else ""),
            "held because": " ".join(f"{each.check}: {reason(verdict, each)}" for each in verdict.failed)
            or None,
            "rows": row["rows"],
            "expected rows": _band(verdict),
            "crawl": f"{row['completeness']}: {row['ending_reason']}",
            "estimated coverage": row["estimated_coverage"],
            "fates": ", ".join(f"{row[status]} {status}" for status in RowStatus if row[status])
            or "nothing was found",
            "listing pages": table(row["listing_pages"]),
            "fields": table(row["fields"]),
            "enrolled templates": ", ".join(verdict.enrolled) or None,
            "mutes": table(row["mutes"]),
            "decisions": " ".join(verdict.decisions) or None,
        }
    )


def published(result: DayResult) -> Metadata:
    assert result.judged
    return _known(
        {
            "dagster/row_count": result.judged.verdict_ref.rows,
            "verdict": result.judged.verdict_ref.outcome,
            "current day": str(result.current_day),
            "preview": _preview(result.judged.rows),
        }
    )


def check(result: CheckResult, verdict: Verdict) -> Metadata:
    figures = (
        {"rows": verdict.figures.rows, "expected rows": _band(verdict)} if result.check == "volume" else {}
    )
    return _known({"state": result.state.value, "reason": reason(verdict, result), **figures})


def _band(verdict: Verdict) -> str | None:
    figures = verdict.figures
    return None if figures.low is None else f"{figures.low:,} to {figures.high:,}"
