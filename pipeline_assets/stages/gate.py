"""`quarantine` and `manifest`: the verdict on a day's rows, given the days published before it."""

from dataclasses import dataclass
from datetime import date

import pyarrow as pa
import pyarrow.compute as pc

from checks.baseline import Baseline
from checks.judge import judge
from checks.verdict import Decisions, Outcome, Verdict
from pipeline_assets.manifest import Manifest
from pipeline_assets.stages.extract import DayRows
from pipeline_assets.stages.work import TileWork
from resources.ledger import Judgement
from resources.store import digest
from scrapegate.rows import VALUE_PARTS, stack, with_fate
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


def history_of(tile: TileWork, day: date) -> str:
    """Names all the published days before `day`, since each judgement names the one before."""
    previous = tile.ledger.published_before(day)
    return previous[1].judgement.id if previous else ""


def judge_day(tile: TileWork, day_rows: DayRows, known: Judgement | None = None) -> Judged:
    """A `known` pass stands while nothing that it depended on has changed. A hold is always judged again."""
    extraction, tables = day_rows.extraction, tile.tables
    day = extraction.day
    accepted = tuple(each for each in tile.decisions.acceptances if each.day == day)
    decisions = Decisions(accepted, tile.decisions.approvals)
    basis = (day_rows.records, history_of(tile, day), tile.rules, digest(decisions))
    if (
        known
        and known.outcome != Outcome.HELD
        and basis == (known.records, known.history, known.rules, known.decisions)
    ):
        manifest = tables.load(day, known.id, Manifest)
        return Judged(known, manifest, _gated(day_rows.rows, manifest.verdict))

    baseline, last_rows = None, None
    if previous := tile.ledger.published_before(day):
        last_day, publication = previous
        baseline = tables.load(last_day, publication.judgement.id, Manifest).verdict.baseline
        last_rows = tables.read(last_day, publication.judgement.table, VALUE_PARTS)
        if publication.accumulates and publication.carried:
            last_rows = stack([last_rows, tables.read(last_day, publication.carried, VALUE_PARTS)])
    elif standing := tile.ledger.days[day].publication:
        # With no earlier day, only the rows to be replaced can show that an edit has lost a field.
        fields = tables.load(day, standing.judgement.id, Manifest).verdict.baseline.fields
        kept = {name: info.definition for name, info in extraction.fields.items()}
        baseline = Baseline(
            fields={name: each for name, each in fields.items() if kept.get(name) != each.definition}
        )
    verdict = judge(tile.source, extraction, day_rows.rows, baseline, last_rows, decisions)

    rows, table = _gated(day_rows.rows, verdict), day_rows.records.id
    if verdict.waiting:
        table = digest(table, verdict.waiting)
        tables.write(day, table, rows)
    manifest = Manifest(extraction.attempt, extraction.walk, verdict)
    # The id leaves out the rules and decisions, so that later days stand if those changed nothing here.
    id = digest(*basis[:2], verdict)
    tables.save(day, id, manifest)
    counts = (
        len(with_fate(rows.select(["_fate"]), Fate.RECORD)),
        len(with_fate(rows.select(["_fate"]), *SET_ASIDE)),
    )
    return Judged(Judgement(id, basis[0], verdict.outcome.value, table, *counts, *basis[1:]), manifest, rows)


def _gated(rows: pa.Table, verdict: Verdict) -> pa.Table:
    for template, waiting in verdict.waiting.items():
        waits = pc.and_(pc.equal(rows["_template"], template), pc.equal(rows["_fate"], Fate.RECORD.value))
        ruling = {"_fate": Fate.QUARANTINED.value, "_reason": "new_template", "_detail": waiting.reason}
        for name, value in ruling.items():
            column = pc.if_else(waits.fill_null(False), value, rows[name])
            rows = rows.set_column(rows.schema.get_field_index(name), name, column)
    return rows
