"""Runs all of a source's SQL over a batch of records, and says what `where` and `rules` make of them."""

from collections.abc import Iterable, Sequence
from datetime import date
from typing import Any, NamedTuple

from scrapegate.extraction.derived import derive
from scrapegate.extraction.evaluating import Computed, Gap, evaluate, shown_inputs
from scrapegate.extraction.results import FieldResult, FieldResults, Status
from scrapegate.source.definition import Source
from scrapegate.source.sql import ORIGIN, UNDECIDED_WHERE, WHERE
from scrapegate.sql.expressions import Expression
from scrapegate.sql.text import identifier

_NULL = Gap(Status.MISSING, "it gives NULL")


class Exclusion(NamedTuple):
    """Why a record is not published. `reason` is the name of a rule, `WHERE` or `UNDECIDED_WHERE`."""

    reason: str
    detail: str

    @property
    def is_filtered(self) -> bool:
        return self.reason == WHERE

    @property
    def status(self) -> str:
        """The row status that it gives."""
        return "filtered" if self.is_filtered else "quarantined"


def run_sql(
    source: Source,
    records: list[FieldResults],
    urls: Iterable[str],
    day: date | None,
    tile: str | None = None,
) -> list[Exclusion | None]:
    """Fills in the derived fields of `records`, and returns their `exclusions`. `urls` has each record's."""
    if used := source.sql.origin:
        for record, url in zip(records, urls, strict=True):
            for name, text in zip(ORIGIN, (url, day.isoformat() if day else None, tile), strict=True):
                if name in used:
                    record[name] = FieldResult(
                        Status.FOUND if text else Status.MISSING, text or None, ORIGIN[name]
                    )
    derive(source, records)
    found = exclusions(source, records)
    for name in used:
        for record in records:
            del record[name]
    return found


def exclusions(source: Source, records: Sequence[FieldResults]) -> list[Exclusion | None]:
    """For each record, the first condition that it fails. A rule that cannot be decided is not broken."""
    found: list[Exclusion | None] = [None] * len(records)
    if where := source.sql.where:
        for at, truth in enumerate(_truths(where, records)):
            if truth is False:
                found[at] = Exclusion(
                    WHERE, f"`{source.where}` is false: {shown_inputs(where, records[at])}."
                )
            elif isinstance(truth, Gap):
                found[at] = _undecided(source, where, truth, records[at])
    for name, rule in source.sql.rules.items():
        for at, truth in enumerate(_truths(rule, records)):
            if truth is False and not found[at]:
                values = shown_inputs(rule, records[at])
                found[at] = Exclusion(name, f"It breaks the rule {name}, `{source.rules[name]}`: {values}.")
    return found


def _truths(condition: Expression, records: Sequence[FieldResults]) -> list[bool | Gap]:
    """AND, OR and NOT have SQL's three values, so that one side can decide though the other has a gap."""
    if not condition.operands:
        return evaluate(condition, records, _as_truths)
    sides = [_truths(each, records) for each in condition.operands]
    if len(sides) == 1:
        return [each if isinstance(each, Gap) else not each for each in sides[0]]
    decisive = condition.tree["type"] == "CONJUNCTION_OR"
    return [
        decisive
        if decisive in truths
        else next((each for each in truths if isinstance(each, Gap)), not decisive)
        for truths in zip(*sides, strict=True)
    ]


def _as_truths(computed: Computed, values: list[Any], records: Iterable[FieldResults]) -> list[bool | Gap]:
    return [_NULL if each is None else each if isinstance(each, Gap) else bool(each) for each in values]


def _undecided(source: Source, where: Expression, gap: Gap, record: FieldResults) -> Exclusion:
    detail = f"`where: {source.where}` cannot be decided, since {gap.note}"
    missing = next((name for name in where.columns if gap.note == f"{name} is {Status.MISSING}"), None)
    if missing is None:
        return Exclusion(UNDECIDED_WHERE, f"{detail} ({shown_inputs(where, record)}).")
    name = missing if missing.isidentifier() else identifier(missing)
    advice = f"Add `OR {name} IS NULL` to keep such rows, or `AND {name} IS NOT NULL` to filter them."
    return Exclusion(UNDECIDED_WHERE, f"{detail}. {advice}")
