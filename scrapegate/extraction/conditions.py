"""Runs all of a source's SQL over a batch of records, and says what `where` and `rules` make of them."""

from collections.abc import Iterable, Sequence
from datetime import date
from functools import partial
from typing import Any, NamedTuple

from scrapegate.extraction.derived import derive
from scrapegate.extraction.evaluating import Computed, Gap, distinct_inputs, evaluate, shown_inputs
from scrapegate.extraction.results import FieldColumn, FieldResult, FieldResults, Status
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
    source: Source, fields: dict[str, FieldColumn], urls: list[str], day: date | None, tile: str | None = None
) -> dict[int, Exclusion]:
    """Fills in the derived `fields`, and gives the first condition that each row fails, by its position.

    `urls` has each row's. A rule that cannot be decided is not broken.
    """
    inputs, count = dict(fields), len(urls)
    origins: list[Sequence[str | None]] = [urls, [day.isoformat() if day else None] * count, [tile] * count]
    for name, given in zip(ORIGIN, origins, strict=True):
        if name in source.sql.origin:
            forms = [FieldResult(status, type=ORIGIN[name]) for status in (Status.FOUND, Status.MISSING)]
            texts = [text or None for text in given]
            inputs[name] = FieldColumn(texts, texts, texts, forms, [0 if text else 1 for text in texts])
    for name in source.sql.derived:
        inputs[name] = fields[name] = derive(source, name, inputs, count)
    found: dict[int, Exclusion] = {}
    for name, condition in {WHERE: source.sql.where, **source.sql.rules}.items():
        if condition:
            records, indexes = distinct_inputs(condition, inputs, count)
            failed = list(
                map(partial(_exclusion, source, name, condition), _truths(condition, records), records)
            )
            found = {at: each for at, index in enumerate(indexes) if (each := failed[index])} | found
    return found


def run_sql_on_records(
    source: Source, records: list[FieldResults], urls: list[str], day: date | None
) -> list[Exclusion | None]:
    """Fills in the derived fields of `records`, and gives each one's exclusion."""
    if source.sql.is_empty:
        return [None] * len(records)
    fields = {name: FieldColumn.of([each[name] for each in records]) for name in source.fields}
    found = run_sql(source, fields, urls, day)
    for name in source.sql.derived:
        for record, result in zip(records, fields[name].results(), strict=True):
            record[name] = result
    return list(map(found.get, range(len(records))))


def _exclusion(
    source: Source, name: str, condition: Expression, truth: bool | Gap, record: FieldResults
) -> Exclusion | None:
    if truth is not False:
        return (
            _undecided(source, condition, truth, record) if name == WHERE and isinstance(truth, Gap) else None
        )
    values = shown_inputs(condition, record)
    if name == WHERE:
        return Exclusion(WHERE, f"`{source.where}` is false: {values}.")
    return Exclusion(name, f"It breaks the rule {name}, `{source.rules[name]}`: {values}.")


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
