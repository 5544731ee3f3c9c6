"""What a re-parse would do to history. The real stages run, on a draft of the store that is thrown away."""

import dataclasses
import tempfile
from collections.abc import Iterator, Sequence
from datetime import date
from functools import cached_property
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc
from msgspec import Struct

from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.health.state import TileState, day_state
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.pipeline_assets.stages.result import DayResult, health_after
from scrapegate.pipeline_assets.stages.run import REPARSE_STAGES, run_stages
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.project import Project
from scrapegate.resources.store.day_entry import DayEntry, RowsRef
from scrapegate.resources.store.ledger import save_ledger
from scrapegate.resources.store.objects import DraftStore, Store
from scrapegate.source.definition import Source
from scrapegate.table.causes import Cause
from scrapegate.table.changes import absent, compare
from scrapegate.table.rows import VALUE_PARTS, with_status

_EXAMPLES = 3
_NO_CALLS = "A dry run makes no call. The re-parse itself will ask them."


class Difference(Struct):
    """`kind` is `changed`, `filled` or `lost` for a field's values, and `gained` or `lost` for records."""

    kind: str
    field: str | None
    count: int
    examples: list[dict[str, str | None]]


class FieldEdit(Struct):
    """A type is None for a field that is added or removed. `found` counts the values that it would have."""

    field: str
    old_type: str | None
    new_type: str | None
    found: int


@dataclasses.dataclass
class DayPreview:
    """What a re-parse would do to one tile's day."""

    # The tile's health afterwards.
    health: TileHealth
    verdict_before: TileState
    # The day was not asked for. It would be judged again because the days before it change.
    rejudged: bool
    # Whether the day has published rows now, and whether it would afterwards.
    published_before: bool
    published: bool
    rows_before: int | None
    fields: list[FieldEdit] = dataclasses.field(default_factory=list)
    differences: list[Difference] = dataclasses.field(default_factory=list)

    def count_values(self, kind: str) -> int:
        return sum(each.count for each in self.differences if each.kind == kind and each.field)

    def count_records(self, kind: str) -> int:
        return sum(each.count for each in self.differences if each.kind == kind and not each.field)


class _ScratchProject(Project):
    """A project with locks of its own. A dry run writes nothing shared, so no real run has to wait for it."""

    @cached_property
    def store(self) -> Store:
        return Store(str(self.home / "store"))

    @property
    def redis_url(self) -> None:
        return None


def dry_run(
    project: Project, source: Source, tiles: Sequence[str], days: Sequence[date], progress: Progress
) -> Iterator[DayPreview]:
    """A preview of each day that a re-parse of `days` would read or judge."""
    with tempfile.TemporaryDirectory() as scratch:
        draft = DraftStore(project.store, Path(scratch, "store"))
        before = {name: TileStore.open(project.store, source.name, name).ledger for name in tiles}
        # Copied now, so that a real run that ends meanwhile does not move the starting point.
        for ledger in before.values():
            save_ledger(draft, ledger)
        with SourceContext(
            _ScratchProject(Path(scratch)), source, draft, progress, no_calls=_NO_CALLS
        ) as work:
            for result in run_stages(work, tiles, days, REPARSE_STAGES):
                if not result.gap:
                    yield _preview(draft, source, before[result.tile].days.get(result.day), result)


def _preview(draft: Store, source: Source, before: DayEntry | None, result: DayResult) -> DayPreview:
    """Compares the new rows with the day's published rows, or with its held rows if none are published."""
    tile, day = TileStore.open(draft, source.name, result.tile), result.day
    after = tile.ledger.days.get(day)
    old = before and (before.publication.verdict_ref if before.publication else before.verdict_ref)
    preview = DayPreview(
        health_after(draft, source, result),
        verdict_before=day_state(before),
        rejudged=result.rejudged,
        published_before=bool(before and before.publication),
        published=bool(after and after.publication),
        rows_before=old.rows if old else None,
    )
    if result.judged is None or (old and old.table == result.judged.verdict_ref.table):
        return preview
    new_rows = with_status(result.judged.rows, RowStatus.RECORD)
    old_rows = new_rows.slice(0, 0)
    if old:
        old_rows = tile.records(day, old, VALUE_PARTS)
        preview.fields = list(
            _field_edits(tile, day, old.rows_ref, result.judged.verdict_ref.rows_ref, new_rows)
        )
    stamp = {"tile": result.tile, "day": day, "cause": Cause.REPARSE.value}
    preview.differences = list(_differences(compare(old_rows, new_rows, absent(old_rows, new_rows), stamp)))
    return preview


def _field_edits(
    tile: TileStore, day: date, old_ref: RowsRef, new_ref: RowsRef, rows: pa.Table
) -> Iterator[FieldEdit]:
    old, new = (
        {name: info.type for name, info in tile.extraction(day, ref).fields.items()}
        for ref in (old_ref, new_ref)
    )
    for name in new | old:
        if old.get(name) != new.get(name):
            found = pc.count(rows[f"{name}.text"]).as_py() if name in new else 0
            yield FieldEdit(name, old.get(name), new.get(name), found)


def _differences(events: pa.Table) -> Iterator[Difference]:
    """Change events, counted by kind and field, with a few examples of each."""

    def group(kind: str, field: str | None, rows: pa.Table) -> Iterator[Difference]:
        shown = [name for name in rows.column_names if name.startswith(("old_", "new_"))] if field else []
        if len(rows):
            yield Difference(
                kind, field, len(rows), rows.select(["key", *shown, "url"])[:_EXAMPLES].to_pylist()
            )

    for kind, event in {"gained": "added", "lost": "removed"}.items():
        yield from group(kind, None, events.filter(pc.equal(events["event"], event)))
    for field in pc.unique(events["field"]).drop_null().to_pylist():
        rows = events.filter(pc.equal(events["field"], field))
        had, has = pc.is_valid(rows["old_value"]), pc.is_valid(rows["new_value"])
        yield from group("changed", field, rows.filter(pc.and_(had, has)))
        yield from group("filled", field, rows.filter(pc.invert(had)))
        yield from group("lost", field, rows.filter(pc.invert(has)))
