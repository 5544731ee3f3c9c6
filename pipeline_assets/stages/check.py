"""`quarantine` and `manifest`: the verdict on a day's rows, given the days published before it."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.analysis.templates import quarantined
from scrapegate.checks.judging.judge import judge
from scrapegate.checks.structs.verdict import Outcome
from scrapegate.crawl.summary import REJECTED, RowStatus
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import DayRows
from scrapegate.pipeline_assets.stages.past import past_and_edit
from scrapegate.pipeline_assets.stored.manifest import Manifest
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.store.day_entry import VerdictRef
from scrapegate.resources.store.objects import digest
from scrapegate.table.rows import VALUE_PARTS, with_parts, with_status


@dataclass(frozen=True)
class Judged:
    """A verdict, with its name in the ledger and the rows that it judged."""

    verdict_ref: VerdictRef
    manifest: Manifest
    # With the records of unseen templates quarantined.
    rows: pa.Table

    @property
    def passed(self) -> bool:
        return self.manifest.verdict.outcome is not Outcome.HELD

    @cached_property
    def values(self) -> pa.Table:
        """The records, without their evidence."""
        return with_status(with_parts(self.rows, VALUE_PARTS), RowStatus.RECORD)


def stored_verdict(tile: TileStore, day: date, ref: VerdictRef) -> Judged:
    return Judged(ref, tile.manifest(day, ref), tile.judged_rows(day, ref))


def judge_day(tile: TileContext, day_rows: DayRows, known: VerdictRef | None = None) -> Judged:
    """Runs the checks and stores their verdict.

    A `known` verdict that passed is reused if nothing that it depended on has changed. A hold is always judged again.
    """
    extraction, tables = day_rows.extraction, tile.tables
    day = extraction.day
    accepted = tuple(each for each in tile.decisions.acceptances if each.day <= day)
    decisions = replace(tile.decisions, acceptances=accepted)
    history, hold = tile.ledger.basis_of(day)
    # An accepted edit changes nothing for rows that have passed already.
    decided = digest(accepted, decisions.approvals)
    if (
        known
        and not known.is_held
        and (known.rows_ref, known.history, known.hold) == (day_rows.rows_ref, history, hold)
        and (known.rules, known.decisions) == (tile.rules, decided)
    ):
        manifest = tile.manifest(day, known)
        return Judged(known, manifest, quarantined(day_rows.rows, tile.source.name, manifest.verdict.waiting))

    tile.model_usage.clear()
    past, edit = past_and_edit(tile, day_rows)
    # After an edit an earlier day is read again, and this day pays for that.
    rereads = (replace(each, reused=0, unanswered=0, problem="") for each in tile.model_usage)
    usage = extraction.model and sum(rereads, extraction.model)
    verdict, rows, trusted = judge(tile.source, extraction, day_rows.rows, past, decisions, edit)

    table = day_rows.rows_ref.id
    if verdict.waiting:
        table = digest(table, verdict.waiting)
        tables.write(day, table, rows)
    manifest = Manifest(extraction.attempt, extraction.crawl, verdict, usage)
    # The id leaves out the rules and decisions, so that later days are not judged again if this verdict is unchanged.
    id = digest(day_rows.rows_ref, history, verdict)
    if len(trusted):
        tables.write(day, id, trusted)
    tables.save(day, id, manifest)
    verdict_ref = VerdictRef(
        id,
        day_rows.rows_ref,
        verdict.outcome.value,
        table,
        rows=len(with_status(rows.select(["_fate"]), RowStatus.RECORD)),
        rejected=len(with_status(rows.select(["_fate"]), *REJECTED)),
        history=history,
        rules=tile.rules,
        decisions=decided,
        hold=hold,
        trusted=bool(len(trusted)),
        filtered=len(with_status(rows.select(["_fate"]), RowStatus.FILTERED)),
    )
    return Judged(verdict_ref, manifest, rows)
