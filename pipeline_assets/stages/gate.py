"""`quarantine` and `manifest`: the verdict on a day's rows, given the days published before it."""

from dataclasses import dataclass

import pyarrow as pa
from msgspec.structs import replace

from checks.judge import judge
from checks.templates import quarantined
from checks.verdict import Outcome
from pipeline_assets.manifest import Manifest
from pipeline_assets.stages.extract import DayRows
from pipeline_assets.stages.past import past_and_edit
from pipeline_assets.stages.work import TileWork
from resources.ledger import Judgement
from resources.store import digest
from scrapegate.rows import with_fate
from scrapegate.summary import SET_ASIDE, Fate


@dataclass(frozen=True)
class Judged:
    judgement: Judgement
    manifest: Manifest
    # With the records of unseen templates quarantined.
    rows: pa.Table

    @property
    def passed(self) -> bool:
        return self.manifest.verdict.outcome is not Outcome.HELD


def judge_day(tile: TileWork, day_rows: DayRows, known: Judgement | None = None) -> Judged:
    """A `known` pass stands while nothing that it depended on has changed. A hold is always judged again."""
    extraction, tables = day_rows.extraction, tile.tables
    day = extraction.day
    accepted = tuple(each for each in tile.decisions.acceptances if each.day <= day)
    decisions = replace(tile.decisions, acceptances=accepted)
    history, hold = tile.ledger.basis_of(day)
    # An accepted edit changes nothing for rows that have passed already.
    decided = digest(accepted, decisions.approvals)
    if (
        known
        and known.outcome != Outcome.HELD
        and (known.records, known.history, known.hold) == (day_rows.records, history, hold)
        and (known.rules, known.decisions) == (tile.rules, decided)
    ):
        manifest = tables.load(day, known.id, Manifest)
        return Judged(known, manifest, quarantined(day_rows.rows, tile.source.name, manifest.verdict.waiting))

    past, edit = past_and_edit(tile, day_rows)
    verdict, rows, trusted = judge(tile.source, extraction, day_rows.rows, past, decisions, edit)

    table = day_rows.records.id
    if verdict.waiting:
        table = digest(table, verdict.waiting)
        tables.write(day, table, rows)
    manifest = Manifest(extraction.attempt, extraction.walk, verdict)
    # The id leaves out the rules and decisions, so that later days stand if those changed nothing here.
    id = digest(day_rows.records, history, verdict)
    if len(trusted):
        tables.write(day, id, trusted)
    tables.save(day, id, manifest)
    judgement = Judgement(
        id,
        day_rows.records,
        verdict.outcome.value,
        table,
        rows=len(with_fate(rows.select(["_fate"]), Fate.RECORD)),
        set_aside=len(with_fate(rows.select(["_fate"]), *SET_ASIDE)),
        history=history,
        rules=tile.rules,
        decisions=decided,
        hold=hold,
        trusted=bool(len(trusted)),
    )
    return Judged(judgement, manifest, rows)
