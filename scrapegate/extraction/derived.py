"""Turns the values that a field's `sql` gives into results of the field's type."""

from collections.abc import Iterable, Mapping
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from functools import partial
from typing import Any

from scrapegate.extraction.evaluating import Computed, Gap, distinct_inputs, evaluate, shown_inputs
from scrapegate.extraction.results import FieldColumn, FieldResult, FieldResults, Status
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.sql.expressions import Expression
from scrapegate.sql.units import Unit, currency_of, symbol
from scrapegate.values.currencies import decimals_of
from scrapegate.values.numerals import normal
from scrapegate.values.parsing import list_of, parse_value
from scrapegate.values.types import Storage
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, Value, value_of

_NO_VALUE = Gap(Status.MISSING, "the SQL gives no value")
_TYPED = ParseContext(typed=True)


def derive(source: Source, name: str, fields: Mapping[str, FieldColumn], count: int) -> FieldColumn:
    """A derived field in `count` rows, whose `fields` have its inputs."""
    expression = source.sql.derived[name]
    records, indexes = distinct_inputs(expression, fields, count)
    return FieldColumn.of(evaluate(expression, records, partial(_results, source, name))).take(indexes)


def _results(
    source: Source, name: str, computed: Computed, values: list[Any], records: Iterable[FieldResults]
) -> list[FieldResult]:
    spec, expression = source.fields[name], source.sql.derived[name]
    kind, anchor, typed = spec.type_name, f"sql: {spec.sql}", _Typing(source, spec, expression, computed)
    return [
        FieldResult(got.status, type=kind, anchor=anchor, raw=raw, note=got.note)
        if isinstance(got, Gap)
        else FieldResult(Status.FOUND, got.text, kind, got.unit, got.hash, anchor=anchor, raw=raw)
        for got, raw in zip(map(typed, values), map(partial(shown_inputs, expression), records), strict=True)
    ]


class _Typing:
    """Gives the values of one query the field's type and unit."""

    def __init__(self, source: Source, spec: FieldSpec, expression: Expression, computed: Computed) -> None:
        self._spec, self._places, self._is_list = spec, computed.places, spec.is_list
        self._on_a_page = ParseContext(source.locale, source.timezone)
        self._unit, self._refusal = None, None
        try:
            self._unit = _unit(spec, expression, computed.unit)
        except Ambiguous as error:
            self._refusal = Gap(Status.AMBIGUOUS, str(error))
        self._least_places = decimals_of(self._unit) if spec.element_type.is_price else 0
        # A time with an offset went in as UTC, and is still so unless AT TIME ZONE has made it local.
        self._in_utc = any(each[0] in "+-" for each in computed.input_units) and not expression.calls(
            "timezone"
        )

    def __call__(self, value: Any) -> Value | Gap:
        if isinstance(value, Gap):
            return value
        if self._is_list:
            value = [each for each in value or () if not _is_blank(each)] or None
        if _is_blank(value):
            return _NO_VALUE
        if self._refusal:
            return self._refusal
        try:
            return (
                list_of(list(map(self._parsed, value)), self._spec) if self._is_list else self._parsed(value)
            )
        except (Ambiguous, Malformed) as error:
            return Gap(Status.AMBIGUOUS if isinstance(error, Ambiguous) else Status.MALFORMED, str(error))

    def _parsed(self, value: Any) -> Value:
        if isinstance(value, str):
            return parse_value(value, self._spec, self._on_a_page)
        if isinstance(value, (Decimal, float)):
            value = self._number(value)
        elif isinstance(value, timedelta):
            if value < timedelta():
                raise Malformed("a duration cannot be negative; date_diff gives a number that can")
            value = f"PT{Decimal(value // timedelta(microseconds=1)).scaleb(-6)}S"
        elif isinstance(value, date):
            if not isinstance(value, datetime) and self._spec.element_type.storage is Storage.TIMESTAMP:
                value = datetime.combine(value, time())
            is_naive = isinstance(value, datetime) and value.tzinfo is None
            value = value.isoformat() + ("Z" if self._in_utc and is_naive else "")
        parsed = parse_value(value, self._spec, _TYPED)
        return value_of(parsed.text, self._unit, normal=normal(parsed.text)) if self._unit else parsed

    def _number(self, value: float | Decimal) -> Decimal:
        """Without a float's noise, and without the zeros that multiplying and dividing add to the inputs' places."""
        number = Decimal(f"{value:.15g}") if isinstance(value, float) else value
        whole, _, fraction = f"{number:f}".partition(".")
        if not fraction:
            return Decimal(whole)
        if len(fraction) > self._places:
            fraction = fraction.rstrip("0")
        return Decimal(f"{whole}.{fraction.ljust(self._least_places, '0')}")


def _is_blank(value: object) -> bool:
    return value is None or (isinstance(value, str) and not value.strip())


def _unit(spec: FieldSpec, expression: Expression, computed: Unit) -> str | None:
    """The inputs' currency or unit. None leaves it to the field's own, if the expression may have converted it."""
    kind, declared = spec.element_type, spec.parse_options.unit
    if declared and kind.is_measurement:
        declared = kind.parse(1, spec.parse_options, ParseContext()).unit  # `grams` as `g`
    unit = currency_of(computed) if kind.is_price else symbol(computed) if kind.has_unit else None
    if not unit or unit == declared:
        return unit
    is_looked_at = not expression.units_looked_at.isdisjoint(["currency"] if kind.is_price else computed)
    if is_looked_at and (declared or expression.calls("*", "/", "//")):
        return None
    if not declared:
        return unit
    inputs = {
        name: each.type.element for name, each in expression.columns.items() if each.type.element.has_unit
    }
    field = max(inputs, key=lambda name: inputs[name].is_price == kind.is_price)
    raise Ambiguous(
        f"it is in {unit}, not {declared}; to convert it, write CASE {field}_unit WHEN ... THEN ... END"
    )
