"""The types of a field: how each is read from a page, and what it is in Python."""

from collections.abc import Callable
from datetime import date, datetime
from decimal import Decimal
from typing import TYPE_CHECKING, Any, NamedTuple

import msgspec

from scrapegate.values.dates import parse_date, parse_datetime
from scrapegate.values.durations import parse_duration, to_timedelta
from scrapegate.values.money import parse_money
from scrapegate.values.numbers import parse_decimal, parse_integer
from scrapegate.values.quantities import parse_quantity
from scrapegate.values.value import Context, Value
from scrapegate.values.words import parse_boolean, parse_enum, parse_text, parse_url

if TYPE_CHECKING:
    from scrapegate.values.spec import ValueSpec


class ValueType(NamedTuple):
    parse: Callable[[str | int | Decimal, "ValueSpec", Context], Value]
    to_python: Callable[[str], Any]
    # A longer text is a paragraph that a selector caught by mistake.
    max_length: int = 500


TYPES = {
    "text": ValueType(parse_text, str, 5_000_000),
    "integer": ValueType(parse_integer, int),
    "decimal": ValueType(parse_decimal, Decimal),
    "money": ValueType(parse_money, Decimal),
    "quantity": ValueType(parse_quantity, Decimal),
    "boolean": ValueType(parse_boolean, lambda text: text == "true"),
    "enum": ValueType(parse_enum, str),
    "date": ValueType(parse_date, date.fromisoformat),
    "datetime": ValueType(parse_datetime, datetime.fromisoformat),
    "duration": ValueType(parse_duration, to_timedelta),
    "url": ValueType(parse_url, str, 16_000),
}


def to_python(text: str, type_name: str) -> Any:
    """A canonical text as a `Decimal`, `date`, `timedelta`, list and so on."""
    if type_name.startswith("list["):
        return [to_python(each, type_name[5:-1]) for each in msgspec.json.decode(text)]
    return TYPES[type_name].to_python(text)
