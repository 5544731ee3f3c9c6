"""The field types.

To add one, add a `FieldType` to `TYPES`. Source files, extraction, suggestions, fixtures, checks and the
published file all ask a type about its traits, and never compare its name.
"""

from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, datetime
from decimal import Decimal
from enum import StrEnum
from functools import cache
from typing import Any
from urllib.parse import unquote

import msgspec

from scrapegate.values.currencies import check_currency
from scrapegate.values.dates import parse_date, parse_datetime
from scrapegate.values.durations import check_time_unit, parse_duration, to_timedelta
from scrapegate.values.money import parse_money
from scrapegate.values.numbers import parse_decimal, parse_integer
from scrapegate.values.quantities import parse_quantity
from scrapegate.values.text import folded
from scrapegate.values.value import ParseContext, ParseOptions, Value
from scrapegate.values.words import enum_key, parse_boolean, parse_enum, parse_text, parse_url


class Storage(StrEnum):
    """What a value is in Python and in a published column."""

    TEXT = "text"
    INTEGER = "integer"
    DECIMAL = "decimal"
    BOOLEAN = "boolean"
    DATE = "date"
    TIMESTAMP = "timestamp"
    INTERVAL = "interval"
    LIST = "list"


_TO_PYTHON: dict[Storage, Callable[[str], Any]] = {
    Storage.TEXT: str,
    Storage.INTEGER: int,
    Storage.DECIMAL: Decimal,
    Storage.BOOLEAN: lambda text: text == "true",
    Storage.DATE: date.fromisoformat,
    Storage.TIMESTAMP: datetime.fromisoformat,
    Storage.INTERVAL: to_timedelta,
}
_SETTINGS_BY_STORAGE = {
    Storage.INTEGER: ("min", "max", "number_format"),
    Storage.DECIMAL: ("min", "max", "number_format"),
    Storage.INTERVAL: ("min", "max", "number_format"),
    Storage.DATE: ("min", "max", "date_format"),
    Storage.TIMESTAMP: ("min", "max", "date_format"),
}


@dataclass(frozen=True, eq=False)
class FieldType:
    """A type such as `money` or `list[date]`. A list has no traits of its own: ask its `element`."""

    name: str
    storage: Storage
    parse: Callable[[str | int | Decimal, ParseOptions, ParseContext], Value]
    # A longer text is a paragraph that a selector caught by mistake.
    max_length: int = 500
    # The settings that it takes, beside those that follow from its storage. See `takes`.
    own_settings: tuple[str, ...] = ()
    # Validates the source file's `unit` or `currency`, and returns it as it is stored.
    check_unit: Callable[[str], str] = str
    # The properties of a JSON object that give the unit of a number in that object.
    unit_keys: tuple[str, ...] = ()
    # Gives one result for two texts that are spellings of one value.
    comparison_key: Callable[[str], str] | None = None
    # The published column FIELD_SUFFIX holds each value's currency, unit or time zone.
    unit_suffix: str | None = None
    # An amount of money, which has sales and discounts.
    is_price: bool = False
    # Free text in a human language.
    is_prose: bool = False
    is_link: bool = False
    # One of a few values, such as `in_stock` or `true`.
    is_categorical: bool = False
    list_of: "FieldType | None" = None

    @property
    def is_list(self) -> bool:
        return self.list_of is not None

    @property
    def element(self) -> "FieldType":
        """The type of a list's elements. Any other type is its own element."""
        return self.list_of or self

    @property
    def is_number(self) -> bool:
        return self.storage in (Storage.INTEGER, Storage.DECIMAL)

    @property
    def has_unit(self) -> bool:
        """Whether this is a number with a currency or a unit."""
        return self.is_number and self.unit_suffix is not None

    @property
    def is_measurement(self) -> bool:
        """Whether this is a number with a unit other than a currency."""
        return self.has_unit and not self.is_price

    @property
    def is_temporal(self) -> bool:
        """Whether a value is a day or a moment. A duration is neither."""
        return self.storage in (Storage.DATE, Storage.TIMESTAMP)

    @property
    def is_textual(self) -> bool:
        """Whether this is prose, a list of prose or a link."""
        return self.element.is_prose or self.is_link

    @property
    def is_json_literal(self) -> bool:
        """Whether JSON output writes a value without quotes. Decimals are quoted, to keep them exact."""
        return self.storage in (Storage.INTEGER, Storage.BOOLEAN)

    def takes(self, setting: str) -> bool:
        """Whether a field of this type may have a setting such as `min` or `currency`."""
        return setting in self.own_settings or setting in _SETTINGS_BY_STORAGE.get(self.storage, ())

    def to_python(self, text: str) -> Any:
        """A canonical text as a `Decimal`, `date`, `timedelta`, list and so on."""
        if self.list_of:
            return [self.list_of.to_python(each) for each in msgspec.json.decode(text)]
        return _TO_PYTHON[self.storage](text)


TYPES = {
    each.name: each
    for each in (
        FieldType(
            "text", Storage.TEXT, parse_text, max_length=5_000_000, comparison_key=folded, is_prose=True
        ),
        FieldType("integer", Storage.INTEGER, parse_integer),
        FieldType("decimal", Storage.DECIMAL, parse_decimal),
        FieldType(
            "money",
            Storage.DECIMAL,
            parse_money,
            own_settings=("unit", "currency", "minor_units"),
            check_unit=check_currency,
            unit_keys=("priceCurrency", "currency", "currencyCode", "currency_code", "salaryCurrency"),
            unit_suffix="unit",
            is_price=True,
        ),
        FieldType(
            "quantity",
            Storage.DECIMAL,
            parse_quantity,
            own_settings=("unit",),
            unit_keys=("unitText", "unitCode", "unit"),
            unit_suffix="unit",
        ),
        FieldType("boolean", Storage.BOOLEAN, parse_boolean, is_categorical=True),
        FieldType(
            "enum",
            Storage.TEXT,
            parse_enum,
            own_settings=("values",),
            comparison_key=enum_key,
            is_categorical=True,
        ),
        FieldType("date", Storage.DATE, parse_date),
        FieldType("datetime", Storage.TIMESTAMP, parse_datetime, unit_suffix="zone"),
        FieldType(
            "duration", Storage.INTERVAL, parse_duration, own_settings=("unit",), check_unit=check_time_unit
        ),
        FieldType("url", Storage.TEXT, parse_url, max_length=16_000, comparison_key=unquote, is_link=True),
    )
}


@cache
def field_type(name: str) -> FieldType:
    """The type with a stored name such as `money` or `list[date]`. Raises KeyError for any other name."""
    if name.startswith("list[") and name.endswith("]"):
        element = TYPES[name.removeprefix("list[").removesuffix("]")]
        return FieldType(name, Storage.LIST, element.parse, list_of=element)
    return TYPES[name]
