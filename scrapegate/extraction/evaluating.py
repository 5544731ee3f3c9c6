"""Runs one SQL expression over a batch of records.

DuckDB gets one query for all the records whose inputs have the same statuses, units and numbers of decimal places.
So a record's result never depends on the others in its batch.
"""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import msgspec
from msgspec.structs import replace

from scrapegate.extraction.results import FieldColumn, FieldResult, FieldResults, Status
from scrapegate.sql.expressions import MOST_PLACES, WHOLE_DIGITS, Expression, Failed, SqlColumn
from scrapegate.sql.gaps import unhandled
from scrapegate.sql.units import Unit
from scrapegate.values.types import Storage
from scrapegate.values.value import Ambiguous
from scrapegate.wording import quoted, truncated

T = TypeVar("T")

_LONGEST_SHOWN = 80


class Gap(NamedTuple):
    """Why an expression has no value for a record."""

    status: Status
    note: str


_FAILS = Gap(
    Status.MALFORMED, "the SQL fails on these values, as on a division by zero, an overflow or a cast"
)

# What one column is in all the records of a query: its status, its unit and its number of decimal places.
_Shape = tuple[Status, str | None, int]


class Computed(NamedTuple):
    """What the values of one query have in common."""

    unit: Unit
    # The inputs' units or zones, and the most decimal places that any of them has.
    input_units: list[str]
    places: int


def distinct_inputs(
    expression: Expression, fields: Mapping[str, FieldColumn], count: int
) -> tuple[list[FieldResults], list[int]]:
    """A record for each combination of the expression's inputs in these `count` rows, and the index of each row's."""
    columns = {name: fields[name] for name in expression.fields}
    cells = [zip(each.form_of, each.texts, strict=True) for each in columns.values()]
    known: dict[tuple[tuple[int, str | None], ...], int] = {}
    indexes = [
        known.setdefault(row, len(known)) for row in (zip(*cells, strict=True) if cells else [()] * count)
    ]
    records = [
        {
            name: replace(columns[name].forms[form], text=text)
            for name, (form, text) in zip(columns, row, strict=True)
        }
        for row in known
    ]
    return records, indexes


def evaluate(
    expression: Expression,
    records: Sequence[FieldResults],
    finish: Callable[[Computed, list[Any], Iterable[FieldResults]], list[T]],
) -> list[T]:
    """A result for each record. Records with equal inputs share one.

    `finish` makes the results of one query from its values, of which any may be a `Gap`, and their records.
    """
    shapes, texts = [], []
    for column in expression.columns.values():
        results = [each[column.field] for each in records]
        if column.part != "value":
            results = [_part_of(each, column) for each in results]
        shapes.append(_shapes(column, results))
        texts.append([each.text for each in results])

    # By shapes and texts, the position of the first record that has them.
    groups = defaultdict[tuple[_Shape, ...], dict[tuple[str | None, ...], int]](dict)
    rows = (
        zip(zip(*shapes, strict=True), zip(*texts, strict=True), strict=True)
        if shapes
        else [((), ())] * len(records)
    )
    firsts = [groups[shape].setdefault(row, at) for at, (shape, row) in enumerate(rows)]

    finished: dict[int, T] = {}
    for shape, members in groups.items():
        computed, values = _run(expression, shape, list(members))
        made = finish(computed, values, map(records.__getitem__, members.values()))
        finished.update(zip(members.values(), made, strict=True))
    return [finished[at] for at in firsts]


def shown_inputs(expression: Expression, record: FieldResults) -> str:
    """Such as `price = 24.50 GBP, list_price is missing`."""
    return ", ".join([_shown(name, column, record) for name, column in expression.columns.items()])


def _shown(name: str, column: SqlColumn, record: FieldResults) -> str:
    result = record[column.field] if column.part == "value" else _part_of(record[column.field], column)
    if result.text is None:
        return f"{name} is {result.status}"
    if result.type == "text":
        return f"{name} = {quoted(result.text, _LONGEST_SHOWN)}"
    unit = f" {result.unit}" if result.unit and "datetime" not in result.type else ""
    return f"{name} = {truncated(result.text, _LONGEST_SHOWN)}{unit}"


def _part_of(result: FieldResult, column: SqlColumn) -> FieldResult:
    """A field's status or unit, as if it were a field of text."""
    if text := result.status.value if column.part == "status" else result.unit:
        return FieldResult(Status.FOUND, text)
    return FieldResult(result.status if result.text is None else Status.MISSING)


def _shapes(column: SqlColumn, results: list[FieldResult]) -> list[_Shape]:
    if column.type.element.storage is not Storage.DECIMAL:
        return [(each.status, each.unit, 0) for each in results]
    count = _most_places if column.type.is_list else _places
    return [
        (each.status, each.unit, places)
        if (places := count(each.text) if each.text else 0) <= MOST_PLACES
        else (Status.MALFORMED, None, 0)
        for each in results
    ]


def _places(number: str) -> int:
    """More than `MOST_PLACES` if DuckDB has no room for the number."""
    whole, _, fraction = number.partition(".")
    return len(fraction) if len(whole) <= WHOLE_DIGITS else MOST_PLACES + 1


def _most_places(numbers: str) -> int:
    return max(map(_places, msgspec.json.decode(numbers)), default=0)


def _run(
    expression: Expression, shapes: Sequence[_Shape], rows: list[tuple[str | None, ...]]
) -> tuple[Computed, list[Any]]:
    named = dict(zip(expression.columns, shapes, strict=True))
    units = {name: unit for name, (_, unit, _) in named.items() if unit}
    scales = [places for _, _, places in shapes]
    gap, unit = _gap(expression, {name: status for name, (status, _, _) in named.items()}), Unit()
    try:
        unit = expression.unit(units)
    except Ambiguous as error:
        gap = gap or Gap(Status.AMBIGUOUS, str(error))
    computed = Computed(unit, list(units.values()), max(scales, default=0))
    if gap:
        return computed, [gap] * len(rows)
    return computed, [_FAILS if each is Failed else each for each in expression.run(rows, scales)]


def _gap(expression: Expression, statuses: dict[str, Status]) -> Gap | None:
    """An expression that looks at a field's status says itself what each of its gaps means."""
    columns = expression.columns
    handled = {each.field for each in columns.values() if each.part == "status"}
    gaps = [
        name for name in columns if statuses[name] is not Status.FOUND and columns[name].field not in handled
    ]
    unusable = next((name for name in gaps if statuses[name] is not Status.MISSING), None)
    name = unusable or (unhandled(expression.tree, gaps) if gaps else None)
    return Gap(statuses[name], f"{name} is {statuses[name]}") if name else None
