"""What the Dagster UI shows for each stage of a tile's day. Scraped text goes only into text and tables.

An asset's overview shows the metadata of its last materialisation, so each says which tile and day it is about.
"""

import re
import string
from collections import Counter
from collections.abc import Sequence
from typing import Any
from urllib.parse import quote

import dagster as dg

from scrapegate.checks.judging.reasons import Reason
from scrapegate.checks.structs.verdict import CheckResult, FieldFigures, Verdict
from scrapegate.crawl.summary import REJECTED, RowStatus
from scrapegate.pipeline_assets.defs import previews
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.health.manifest import MODEL_COUNTS, describe_manifest
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.table.rows import with_status
from scrapegate.wording import counted, listed

Metadata = dict[str, Any]

MENDED = {"state": "The source file loads again. Reload the definitions."}
_TILES_LINKED = 4


def known(metadata: Metadata) -> Metadata:
    return {name: value for name, value in metadata.items() if value is not None}


def _partitions_page(names: Names, source: str, stage: Stage) -> str:
    return f"/assets/{names.asset_key(source, stage).to_user_string()}?view=partitions"


def links(names: Names, source: str) -> str:
    """For an asset's description, in Markdown."""
    published, manifest = (
        _partitions_page(names, source, each) for each in (Stage.PUBLISHED, Stage.MANIFEST)
    )
    return (
        f"The whole source: [every tile and day]({published}), and "
        f"[those that are held, with the reasons]({manifest}&status=FAILED)."
    )


def page_of_day(names: Names, health: TileHealth, stage: Stage = Stage.MANIFEST) -> str:
    """The path in the UI of the day's partition. That of `manifest` says why it is held."""
    assert health.day
    partition = quote(partition_key(health.day, health.tile), safe="")
    return f"{_partitions_page(names, health.source, stage)}&partition={partition}"


def whole_source(names: Names, whole: SourceHealth) -> Metadata:
    def link(tile: TileHealth) -> str:
        name = re.sub(f"[{re.escape(string.punctuation)}]", r"\\\g<0>", tile.tile)
        return f"[{name}]({page_of_day(names, tile)})"

    tiles = sorted(whole.live_tiles, key=lambda tile: tile.state.rank)
    states = [f"{count:,} {state.label}" for state, count in Counter(each.state for each in tiles).items()]
    text = f"After this run: {', '.join(states)}. {counted(whole.published_rows, 'row')} in all."
    if whole.site_total:
        text += f" Where the site gives a total, {whole.rows_of_total:,} of {whole.site_total:,}."
    with_page = (each for each in tiles if each.day and not each.vanished and not each.undiscovered)
    if red := [link(each) for each in with_page if each.verdict.is_failure]:
        text += f" See {listed(red, _TILES_LINKED)}."
    return {"all tiles": dg.MetadataValue.md(text)}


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
    return known(
        {
            "dagster/partition_row_count": len(with_status(rows.select(["_fate"]), RowStatus.RECORD)),
            "found by the crawl": len(rows),
            "filtered": len(with_status(rows.select(["_fate"]), RowStatus.FILTERED)) or None,
            "pages parsed": result.pages_parsed,
            "attempt": result.day_rows.rows_ref.attempt,
            "preview": previews.records(rows),
        }
    )


def quarantine(result: DayResult) -> Metadata:
    assert result.judged
    rows = result.judged.rows
    reasons = with_status(rows.select(["_fate", "_reason"]), *REJECTED)["_reason"]
    counts = [
        {"reason": each["values"], "rows": each["counts"]} for each in reasons.value_counts().to_pylist()
    ]
    return known(
        {
            "dagster/partition_row_count": len(reasons),
            "reasons": previews.table(counts),
            "preview": previews.rejected(rows) if counts else None,
        }
    )


def manifest(result: DayResult, hold: Metadata) -> Metadata:
    """`hold` says why the day is held, if it is."""
    assert result.judged
    verdict, usage = result.judged.manifest.verdict, result.judged.manifest.model
    row = describe_manifest(result.judged.manifest)
    return known(
        {
            "tile's verdict": verdict.outcome.value + (" (warming up)" if verdict.warming_up else ""),
            **hold,
            "tile's rows": row["rows"],
            "expected rows": _band(verdict),
            "crawl": f"{row['completeness']}: {row['ending_reason']}",
            "estimated coverage": row["estimated_coverage"],
            "items found": ", ".join(f"{row[status]} {status}" for status in RowStatus if row[status])
            or "nothing was found",
            "model": usage and ", ".join(f"{getattr(usage, name):,} {name}" for name in MODEL_COUNTS),
            "listing pages": previews.table(row["listing_pages"]),
            "fields": previews.table([_field(name, each) for name, each in verdict.figures.fields.items()]),
            "enrolled templates": ", ".join(verdict.enrolled) or None,
            "mutes": previews.table(row["mutes"]),
            "decisions": " ".join(verdict.decisions) or None,
        }
    )


def _field(name: str, figures: FieldFigures) -> dict[str, str]:
    """Few columns, since a wide table pushes a hold's reason out of view."""
    statuses = (f"{count:,} {status}" for status, count in figures.statuses.items() if count)
    tiers = (f"{count:,} at tier {tier}" for tier, count in sorted(figures.tiers.items()) if count)
    return {"field": name, "statuses": ", ".join(statuses), "read": ", ".join(tiers)}


def published(result: DayResult) -> Metadata:
    assert result.judged
    return known(
        {
            "dagster/partition_row_count": result.judged.verdict_ref.rows,
            "tile's verdict": result.judged.verdict_ref.outcome,
            "tile's newest published day": str(result.current_day),
            "preview": previews.records(result.judged.rows),
        }
    )


def check(result: CheckResult, verdict: Verdict, found: Sequence[Reason]) -> Metadata:
    figures = (
        {"rows": verdict.figures.rows, "expected rows": _band(verdict)} if result.check == "volume" else {}
    )
    reason = result.all_well or " ".join(f"{each.sentence} {each.evidence}".rstrip() for each in found)
    return known({"state": result.state.value, "reason": reason, **figures})


def _band(verdict: Verdict) -> str | None:
    figures = verdict.figures
    return None if figures.low is None else f"{figures.low:,} to {figures.high:,}"
