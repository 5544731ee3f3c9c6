"""The published `manifest` table. Its rows come from JSON documents, where the other tables' come from Parquet."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import NamedTuple

import msgspec

from scrapegate.crawl.summary import RowStatus
from scrapegate.extraction.results import Status
from scrapegate.pipeline_assets.health.manifest import MODEL_COUNTS, describe_day, expected_days
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.published.batches import BatchedTable
from scrapegate.resources.published.database import union_all
from scrapegate.resources.published.reader import StoreReader
from scrapegate.resources.store.objects import digest
from scrapegate.source.definition import Source
from scrapegate.sql.text import identifier, literal

_TEXT, _TEXTS, _COUNT, _DAY = "VARCHAR", "VARCHAR[]", "BIGINT", "DATE"
_RATES = [*Status, "tier_1", "tier_2", "tier_3", "tier_4", "tier_5", "disagreement"]


def _list_of(**members: str) -> str:
    return f"STRUCT({', '.join(f'{identifier(name)} {kind}' for name, kind in members.items())})[]"


_SCHEMA = (
    {"source": _TEXT, "tile": _TEXT, "day": _DAY, "verdict": _TEXT, "crawled": "BOOLEAN"}
    | dict.fromkeys(["rows", "published_rows", "expected_rows", "expected_low", "expected_high"], _COUNT)
    | {"warming_up": "BOOLEAN", "baseline_day": _DAY, "baseline_days": _COUNT}
    | dict.fromkeys(["completeness", "ending", "ending_reason"], _TEXT)
    | dict.fromkeys(
        [
            "stated_total",
            "listed",
            "found",
            *map(str, RowStatus),
            "repeats",
            "requests",
            "oldest_copy_seconds",
        ],
        _COUNT,
    )
    | {"estimated_coverage": "DOUBLE", "probed": _COUNT, "probed_live": _COUNT}
    | {f"model_{name}": _COUNT for name in MODEL_COUNTS}
    | {
        "listing_pages": _list_of(url=_TEXT, expected=_COUNT, seen=_COUNT),
        "quarantine_reasons": _list_of(reason=_TEXT, rows=_COUNT),
        "fields": _list_of(field=_TEXT, rows=_COUNT, **dict.fromkeys(map(str, _RATES), "DOUBLE")),
        "checks": _list_of(check=_TEXT, state=_TEXT, reason=_TEXT, summary=_TEXT),
        "findings": _list_of(
            **dict.fromkeys(["check", "measure", "field", "state", "figures", "next_step"], _TEXT),
            keys=_TEXTS,
            pages=_TEXTS,
        ),
        "enrolled_templates": _TEXTS,
        "waiting_templates": _list_of(template=_TEXT, rows=_COUNT, examples=_TEXTS),
        "mutes": _list_of(check=_TEXT, field=_TEXT, reason=_TEXT, until=_DAY),
        "decisions": _TEXTS,
        "attempt": _TEXT,
        "error": _TEXT,
        "_batch": _TEXT,
    }
)


class ManifestDay(NamedTuple):
    """What one row is about. The tile need not have run on that day."""

    tile: TileStore
    day: date

    @property
    def batch(self) -> str:
        """A name that changes whenever the row could."""
        version = None
        if entry := self.tile.ledger.days.get(self.day):
            verdict, publication = entry.verdict_ref, entry.publication
            version = (
                verdict and verdict.id,
                publication and publication.verdict_ref.id,
                entry.error,
                bool(entry.rows_ref),
            )
        return digest(self.tile.name, self.day, version)


def manifest_days(source: Source, tile: TileStore, days: Sequence[date]) -> list[ManifestDay]:
    return [ManifestDay(tile, day) for day in expected_days(source, tile.ledger, days)]


def manifest_table(days: Iterable[ManifestDay]) -> BatchedTable[ManifestDay]:
    return BatchedTable({each.batch: each for each in days}, _query)


def _query(reader: StoreReader, days: Sequence[ManifestDay]) -> str:
    """Writes the rows to a scratch file of JSON Lines, and returns the query that reads it."""
    if not days:
        return union_all(_SCHEMA, [])
    path, longest = reader.scratch / "manifest.jsonl", 0
    with path.open("wb") as out:
        for each in days:
            longest = max(
                longest,
                out.write(
                    msgspec.json.encode(describe_day(each.tile, each.day) | {"_batch": each.batch}) + b"\n"
                ),
            )
    columns = ", ".join(f"{literal(name)}: {literal(kind)}" for name, kind in _SCHEMA.items())
    return f"""
        FROM read_ndjson(
            {literal(str(path))}, columns = {{{columns}}}, maximum_object_size = {longest}, hive_partitioning = false
        )
    """
