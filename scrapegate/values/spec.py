"""The settings of a field that affect how one value is parsed."""

import re
from datetime import UTC, datetime
from functools import cached_property
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, PlainValidator, ValidationInfo, field_validator, model_validator

from scrapegate.config.did_you_mean import choose_from
from scrapegate.config.patterns import checked
from scrapegate.config.section import Section
from scrapegate.values.dates import EPOCH_FORMATS
from scrapegate.values.types import TYPES, FieldType, Storage, field_type
from scrapegate.values.value import ParseContext, ParseOptions
from scrapegate.values.words import enum_key
from scrapegate.wording import quoted

# How a bound is written, where a plain number will not do.
_BOUND_EXAMPLES = {
    Storage.DATE: "2020-01-31",
    Storage.TIMESTAMP: "2020-01-31T00:00Z",
    Storage.INTERVAL: "PT5M",
}


def _written(given: object) -> object:
    if isinstance(given, bool):
        return str(given).lower()
    return given if given is None or isinstance(given, list | tuple | dict) else str(given)


# Text that YAML may have read as a number or a boolean.
ScalarText = Annotated[str, BeforeValidator(_written)]


def _minor_units(given: object) -> int:
    if not isinstance(given, int) or not 0 <= given <= 8:
        raise ValueError(f"it is {given!r}. Write true, or the number of decimal places, like 2.")
    return given


MinorUnits = Annotated[bool | int, PlainValidator(_minor_units)]


class NumberFormat(Section):
    decimal: Literal[".", ","]
    group: Literal[".", ",", " ", "'"] | None = None

    @model_validator(mode="before")
    @classmethod
    def _from_example(cls, given: object) -> object:
        if isinstance(given, dict | cls):
            return given
        example = re.fullmatch(r"[\d#]+(?:([., '])[\d#]{3})?([.,])[\d#]{1,2}", str(given))
        if not example:
            raise ValueError(
                f"{given!r} is no number format. Write an example with decimals, like '1.234,56'."
            )
        return {"group": example[1], "decimal": example[2]}

    @model_validator(mode="after")
    def _marks_differ(self) -> Self:
        if self.decimal == self.group:
            raise ValueError(f"{self.decimal!r} is both the decimal and the group mark. Change one of them.")
        return self


class ValueSpec(Section):
    type: str = "text"
    is_list: bool = Field(default=False, alias="list")
    # Whether the order of a list means something. One that is not ordered is sorted.
    ordered: bool = True
    min: ScalarText | None = None
    max: ScalarText | None = None
    shape: str | None = None
    date_format: str | None = None
    number_format: NumberFormat | None = None
    # Each value of an enum, with its other spellings.
    values: dict[str, tuple[ScalarText, ...]] | None = None
    # For a text that names none.
    unit: str | None = None
    currency: str | None = None
    minor_units: MinorUnits | None = None

    @property
    def type_name(self) -> str:
        """The name that is stored with each value, such as `money` or `list[date]`."""
        return f"list[{self.type}]" if self.is_list else self.type

    @property
    def field_type(self) -> FieldType:
        return field_type(self.type_name)

    @property
    def element_type(self) -> FieldType:
        """The type of one value: the field's own, or that of the list's elements."""
        return TYPES[self.type]

    @cached_property
    def bounds(self) -> tuple[Any, Any]:
        """`min` and `max` as Python values."""
        return _bound(self.min, self.element_type), _bound(self.max, self.element_type)

    @cached_property
    def parse_options(self) -> ParseOptions:
        values = self.values or {}
        return ParseOptions(
            decimal_mark=self.number_format.decimal if self.number_format else None,
            group_mark=self.number_format.group if self.number_format else None,
            date_format=self.date_format,
            unit=self.currency or self.unit,
            in_minor_units=bool(self.minor_units),
            minor_digits=None if isinstance(self.minor_units, bool) else self.minor_units,
            spellings={
                enum_key(each): value for value, others in values.items() for each in (value, *others)
            },
        )

    @model_validator(mode="before")
    @classmethod
    def _unwrap_list(cls, given: object) -> object:
        if isinstance(given, dict) and (inner := re.fullmatch(r"list\[ *(\w+) *\]", str(given.get("type")))):
            return given | {"type": inner[1], "list": True}
        return given

    @field_validator("type", mode="before")
    @classmethod
    def _is_a_type(cls, given: object) -> object:
        if re.match(r"(?:list|set|array)\b|.*\]", str(given)):
            raise ValueError(
                f"{given!r} is no type. Write a list like 'list[text]', with `ordered: false` for a set."
            )
        if str(given) not in TYPES:
            raise ValueError(f"{quoted(str(given), 40)} is not known. {choose_from(given, TYPES)}")
        return given

    @field_validator(
        "min", "max", "date_format", "number_format", "values", "unit", "currency", "minor_units"
    )
    @classmethod
    def _suits_type(cls, given: object, info: ValidationInfo) -> object:
        setting, kind = str(info.field_name), _validated_type(info)
        if given is not None and kind and not kind.takes(setting):
            others = " or ".join(name for name, other in TYPES.items() if other.takes(setting))
            raise ValueError(f"a {kind.name} field has no use for it. Remove it, or set type to {others}.")
        return given

    @field_validator("min", "max")
    @classmethod
    def _is_bound(cls, given: str | None, info: ValidationInfo) -> str | None:
        if given is None or not (kind := _validated_type(info)):
            return given
        try:
            bound = _bound(given, kind)
        except ValueError:
            example = _BOUND_EXAMPLES.get(kind.storage, "10")
            raise ValueError(f"{given!r} is no {kind.name}. Write it like {example}.") from None
        if info.data.get("min") and _bound(info.data["min"], kind) > bound:
            raise ValueError(f"{given} is below min, {info.data['min']}, so nothing would fit. Swap them.")
        return given

    @field_validator("shape")
    @classmethod
    def _is_regex(cls, given: str | None) -> str | None:
        return given and checked(given)

    @field_validator("date_format")
    @classmethod
    def _gives_a_day(cls, given: str | None, info: ValidationInfo) -> str | None:
        if given is None or given in EPOCH_FORMATS:
            return given
        moment = datetime(2024, 11, 23, 15, tzinfo=UTC)
        try:
            back = datetime.strptime(moment.strftime(given), given).replace(tzinfo=UTC)
        except (ValueError, re.error):
            back = None
        if not back or back.date() != moment.date():
            raise ValueError(
                f"{given!r} does not give a year, month and day. Write it in strptime's codes, like "
                f"'%d/%m/%Y', or as one of: {', '.join(EPOCH_FORMATS)}."
            )
        if (kind := _validated_type(info)) and kind.storage is Storage.TIMESTAMP and back != moment:
            raise ValueError(f"{given!r} gives no time of day. Add it, like '%H:%M', or set type to date.")
        return given

    @field_validator("values", mode="before")
    @classmethod
    def _with_spellings(cls, given: object) -> object:
        if isinstance(given, list | tuple):
            return {str(_written(value)): () for value in given}
        if isinstance(given, dict):
            return {
                value: others if isinstance(others, list | tuple) else () if others is None else (others,)
                for value, others in given.items()
            }
        return given

    @field_validator("values")
    @classmethod
    def _are_distinct(cls, given: dict[str, tuple[str, ...]] | None) -> dict[str, tuple[str, ...]] | None:
        owners: dict[str, str] = {}
        for value, others in (given or {}).items():
            for each in (value, *others):
                if (owner := owners.setdefault(enum_key(each), value)) != value:
                    raise ValueError(
                        f"{each!r} would mean both {owner} and {value}. Keep it under one of them."
                    )
        return given

    @field_validator("unit", "currency")
    @classmethod
    def _is_known_unit(cls, given: str | None, info: ValidationInfo) -> str | None:
        kind = _validated_type(info)
        return kind.check_unit(given) if given and kind else given


def _validated_type(info: ValidationInfo) -> FieldType | None:
    """None if the field's `type` was refused, which is reported by itself."""
    return TYPES.get(info.data.get("type", ""))


def _bound(text: str | None, kind: FieldType) -> Any:
    if text is None:
        return None
    # The bound of any number is a plain decimal, with no unit.
    kind = TYPES["decimal"] if kind.is_number else kind
    return comparable(kind.parse(text, ParseOptions(), ParseContext(typed=True)).text, kind)


def comparable(text: str, kind: FieldType) -> Any:
    """A canonical text as a Python value that can be sorted. An unknown time zone counts as UTC."""
    value = kind.to_python(text)
    return value.replace(tzinfo=value.tzinfo or UTC) if isinstance(value, datetime) else value
