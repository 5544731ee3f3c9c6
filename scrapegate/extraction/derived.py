"""Runs a source's SQL over a batch of records: derived fields, `where` and `rules`.

DuckDB gets one query for all the records whose inputs have the same statuses, units and numbers of decimal places.
So a record's result never depends on the others in its batch.
"""

from collections import defaultdict
from collections.abc import Callable, Sequence
from datetime import date, datetime, timedelta
from decimal import Decimal
from functools import partial
from typing import Any, NamedTuple, TypeVar

import msgspec

from scrapegate.extraction.results import FieldResult, FieldResults, Status
from scrapegate.source.fields import FieldSpec
from scrapegate.source.model import Source
from scrapegate.sql.expressions import MOST_PLACES, WHOLE_DIGITS, Expression, Failed, SqlColumn
from scrapegate.sql.gaps import unhandled
from scrapegate.sql.units import Unit, currency_of, symbol
from scrapegate.values.currencies import decimals_of
from scrapegate.values.numerals import normal
from scrapegate.values.parsing import list_of, parse_value
from scrapegate.values.types import Storage
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, Value, value_of
from scrapegate.wording import quoted, truncated

T = TypeVar("T")

_LONGEST_SHOWN = 80
_FAILS = "the SQL fails on these values, as on a division by zero, an overflow or a cast"


class Gap(NamedTuple):
    """Why an expression has no value for a record."""

    status: Status
    note: str


class Input(NamedTuple):
    """What one column is in all the records of a query."""

    status: Status
    unit: str | None
    places: int


class Computed(NamedTuple):
    """What the values of one query have in common."""

    unit: Unit
    inputs: tuple[Input, ...]


def derive(source: Source, records: list[FieldResults]) -> list[FieldResults]:
    """Fills in the derived fields of `records`, and returns them."""
    for name, expression in source.sql.derived.items():
        result = partial(_field_result, source, source.fields[name], expression)
        for record, each in zip(records, evaluate(expression, records, result), strict=True):
            record[name] = each
    return records


def evaluate(
    expression: Expression,
    records: Sequence[FieldResults],
    finish: Callable[[Any, Computed, FieldResults], T],
) -> list[T]:
    """For each record, what `finish` makes of the expression's value or its `Gap`. Equal inputs are computed once."""
    fields, columns = expression.fields, list(expression.columns.values())
    keys = [tuple([((got := each[name]).status, got.text, got.unit) for name in fields]) for each in records]
    distinct = dict(zip(keys, records, strict=True))
    groups = defaultdict(list)
    for key, record in distinct.items():
        groups[tuple([_input(column, record[column.field]) for column in columns])].append(key)

    results = {}
    for inputs, members in groups.items():
        gap, unit = _gap(expression, inputs), Unit()
        try:
            unit = expression.unit(
                {name: each.unit for name, each in zip(expression.columns, inputs, strict=True)}
            )
        except Ambiguous as error:
            gap = gap or Gap(Status.AMBIGUOUS, str(error))
        if gap:
            values: list[Any] = [gap] * len(members)
        else:
            rows = [[_text(column, distinct[key][column.field]) for column in columns] for key in members]
            values = expression.run(rows, [each.places for each in inputs])
        computed = Computed(unit, inputs)
        for key, value in zip(members, values, strict=True):
            results[key] = finish(
                Gap(Status.MALFORMED, _FAILS) if value is Failed else value, computed, distinct[key]
            )
    return [results[key] for key in keys]


def shown_inputs(expression: Expression, record: FieldResults) -> str:
    """Such as `price = 24.50 GBP, list_price is missing`."""
    return ", ".join([_shown(name, record[name]) for name in expression.fields])


def _shown(name: str, result: FieldResult) -> str:
    if result.text is None:
        return f"{name} is {result.status}"
    if result.type == "text":
        return f"{name} = {quoted(result.text, _LONGEST_SHOWN)}"
    unit = f" {result.unit}" if result.unit and "datetime" not in result.type else ""
    return f"{name} = {truncated(result.text, _LONGEST_SHOWN)}{unit}"


def _text(column: SqlColumn, result: FieldResult) -> str | None:
    return result.unit if column.is_unit else result.text


def _input(column: SqlColumn, result: FieldResult) -> Input:
    if result.text is None:
        return Input(result.status, None, 0)
    if column.is_unit:
        return Input(Status.FOUND if result.unit else Status.MISSING, None, 0)
    places = 0
    if column.type.element.storage is Storage.DECIMAL:
        for number in msgspec.json.decode(result.text) if column.type.is_list else (result.text,):
            whole, _, fraction = number.partition(".")
            if len(whole) > WHOLE_DIGITS or len(fraction) > MOST_PLACES:
                return Input(Status.MALFORMED, None, 0)
            places = max(places, len(fraction))
    return Input(result.status, result.unit, places)


def _gap(expression: Expression, inputs: Sequence[Input]) -> Gap | None:
    statuses = {name: each.status for name, each in zip(expression.columns, inputs, strict=True)}
    missing = [name for name, status in statuses.items() if status is Status.MISSING]
    unusable = (name for name, status in statuses.items() if status not in (Status.FOUND, Status.MISSING))
    name = next(unusable, None) or (unhandled(expression.tree, missing) if missing else None)
    return Gap(statuses[name], f"{name} is {statuses[name]}") if name else None


def _field_result(
    source: Source,
    spec: FieldSpec,
    expression: Expression,
    value: Any,
    computed: Computed,
    record: FieldResults,
) -> FieldResult:
    result = partial(
        FieldResult, type=spec.type_name, anchor=f"sql: {spec.sql}", raw=shown_inputs(expression, record)
    )
    if isinstance(value, Gap):
        return result(value.status, note=value.note)
    given = [each for each in (value if isinstance(value, list) else [value]) if not _is_blank(each)]
    if not given:
        return result(Status.MISSING, note="the SQL gives no value")
    try:
        unit = _unit(spec, expression, computed.unit)
        values = [_parsed(each, unit, computed, source, spec) for each in given]
        found = list_of(values, spec) if spec.is_list else values[0]
    except (Ambiguous, Malformed) as error:
        return result(Status.AMBIGUOUS if isinstance(error, Ambiguous) else Status.MALFORMED, note=str(error))
    return result(Status.FOUND, found.text, unit=found.unit, hash=found.hash)


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _unit(spec: FieldSpec, expression: Expression, computed: Unit) -> str | None:
    """The inputs' currency or unit. The field's own replaces it only if the expression looks at what it converts."""
    kind, declared = spec.element_type, spec.parse_options.unit
    if declared and kind.is_measurement:
        declared = kind.parse(1, spec.parse_options, ParseContext()).unit  # `grams` as `g`
    unit = currency_of(computed) if kind.is_price else symbol(computed) if kind.has_unit else None
    if not (unit and declared) or unit == declared:
        return unit
    if any(column.is_unit for column in expression.columns.values()):
        return None
    field = next(name for name, column in expression.columns.items() if column.type.element.has_unit)
    raise Ambiguous(
        f"it is in {unit}, not {declared}; to convert it, write CASE {field}_unit WHEN ... THEN ... END"
    )


def _parsed(value: Any, unit: str | None, computed: Computed, source: Source, spec: FieldSpec) -> Value:
    """A value from DuckDB as the field's type. Text is read as if it were on a page."""
    if isinstance(value, str):
        return parse_value(value, spec, ParseContext(source.locale, source.timezone))
    if isinstance(value, float | Decimal):
        value = _number(value, computed, decimals_of(unit) if spec.element_type.is_price else 0)
    elif isinstance(value, timedelta):
        value = f"PT{Decimal(value // timedelta(microseconds=1)).scaleb(-6)}S"
    elif isinstance(value, date):
        # A time with an offset went in as UTC.
        in_utc = any(each.unit and each.unit[0] in "+-" for each in computed.inputs)
        is_naive = isinstance(value, datetime) and value.tzinfo is None
        value = value.isoformat() + ("Z" if in_utc and is_naive else "")
    parsed = parse_value(value, spec, ParseContext(typed=True))
    return value_of(parsed.text, unit, normal=normal(parsed.text)) if unit else parsed


def _number(value: float | Decimal, computed: Computed, least_places: int) -> Decimal:
    """Without a float's noise, and without the zeros that multiplying and dividing add to the inputs' places."""
    text = f"{Decimal(f'{value:.15g}') if isinstance(value, float) else value:f}"
    whole, _, fraction = text.partition(".")
    if not fraction:
        return Decimal(whole)
    if len(fraction) > max([each.places for each in computed.inputs], default=0):
        fraction = fraction.rstrip("0")
    return Decimal(f"{whole}.{fraction.ljust(least_places, '0')}")
