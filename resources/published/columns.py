"""The columns of the `records` table, and the SQL that gives a stored text its type.

The columns follow the stored rows and not today's source file, so that an edit cannot blank published rows.
"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from msgspec import Struct

from scrapegate.crawl.summary import RowStatus
from scrapegate.resources.published.reader import BATCH, RowScan, StoredTable, StoreReader
from scrapegate.source.definition import Source
from scrapegate.sql.text import MOST_DIGITS, SQL_TYPES, cast
from scrapegate.values.types import FieldType, Storage, field_type

IS_RECORD = f"_fate = '{RowStatus.RECORD}'"

_TEXT, _DECIMAL = field_type("text"), field_type("decimal")
_USUAL_SCALE, _USUAL_DIGITS = 4, 18


@dataclass(frozen=True)
class PublishedColumn:
    """One published column, which shows one stored part of a field: its `text`, `unit` or `status`."""

    field: str
    part: str
    type: FieldType = _TEXT
    # The SQL type of a value, or of a list's elements.
    element_sql_type: str = "VARCHAR"

    @property
    def sql_type(self) -> str:
        return f"{self.element_sql_type}[]" if self.type.is_list else self.element_sql_type

    @property
    def json_sql_type(self) -> str:
        return "JSON" if self.type.is_list or self.type.is_json_literal else "VARCHAR"

    def as_text(self, scan: RowScan) -> str:
        """The canonical text. A field is `missing` in rows that were read before it was added."""
        stored = scan.column(self.field, self.part)
        return f"coalesce({stored}, 'missing')" if self.part == "status" else stored

    def as_json(self, scan: RowScan) -> str:
        """The value for JSON output. A list is stored as a JSON array of strings."""
        text = self.as_text(scan)
        if self.type.element.is_json_literal:
            return f"""replace({text}, '"', '')::JSON"""
        return f"{text}::JSON" if self.type.is_list else text

    def as_typed(self, scan: RowScan) -> str:
        return cast(self.as_text(scan), self.type, self.element_sql_type)


class FieldUse(Struct, array_like=True):
    """What some records need of a field's column: their types, and the most digits before and after the point."""

    types: set[str]
    whole: int = 0
    scale: int = 0


# By field.
FieldUses = dict[str, FieldUse]


def field_uses(reader: StoreReader, tables: Sequence[StoredTable], with_digits: bool) -> dict[str, FieldUses]:
    """By batch, in the order of `tables`. `with_digits` reads every number, to find a type that holds each exactly."""
    found: dict[str, FieldUses] = {each.batch: {} for each in tables}
    for scan in reader.scan_rows(tables):
        records, fields = f"{scan.from_clause} WHERE {IS_RECORD}", scan.fields
        columns = ", ".join(scan.column(field, "type") for field in fields)
        # By field, whether any of its numbers are in lists.
        numbers: dict[str, bool] = {}
        for batch, *names in reader.fetch(f"SELECT DISTINCT {BATCH}, {columns} {records}"):
            for field, name in zip(fields, names, strict=True):
                found[batch].setdefault(field, FieldUse(set())).types.update([name] if name else [])
                if name and with_digits and field_type(name).element.is_number:
                    numbers[field] = numbers.get(field) or field_type(name).is_list
        digits = ", ".join(
            _most_digits(scan.column(field, "text"), is_list) for field, is_list in numbers.items()
        )
        for batch, *counts in (
            reader.fetch(f"SELECT {BATCH}, {digits} {records} GROUP BY 1") if numbers else ()
        ):
            for field, (whole, scale) in zip(numbers, counts, strict=True):
                found[batch][field].whole, found[batch][field].scale = whole or 0, scale or 0
    return found


def _most_digits(text: str, is_list: bool) -> str:
    """The SQL for the most digits before the point and after it."""
    number = "number" if is_list else text
    counts = [f"strlen(split_part(ltrim({number}, '-'), '.', 1))", f"strlen(split_part({number}, '.', 2))"]
    if is_list:
        numbers = f"regexp_extract_all({text}, '[0-9.]+')"
        counts = [f"list_max(list_transform({numbers}, lambda number: {each}))" for each in counts]
    return f"[max({counts[0]}), max({counts[1]})]"


def field_columns(source: Source, stored: Iterable[FieldUses]) -> dict[str, PublishedColumn]:
    """The columns for the records of some stored tables, by published name."""
    columns: dict[str, PublishedColumn] = {}
    for field, use in _merged(source, stored).items():
        types = set(map(field_type, use.types))
        kind = _common_type(types)
        storage = kind.element.storage
        sql_type = _decimal_type(use) if storage is Storage.DECIMAL else SQL_TYPES[storage]
        by_suffix = {"": PublishedColumn(field, "text", kind, sql_type)}
        for suffix in sorted({each.element.unit_suffix for each in types if each.element.unit_suffix}):
            by_suffix[f"_{suffix}"] = PublishedColumn(field, "unit")
        by_suffix["_status"] = PublishedColumn(field, "status")
        # A field that has left the source file gives way to one with the same name in any letter case.
        name, taken = field, {each.casefold() for each in columns}
        while any((name + suffix).casefold() in taken for suffix in by_suffix):
            name += "_old"
        columns |= {name + suffix: column for suffix, column in by_suffix.items()}
    return columns


def _merged(source: Source, stored: Iterable[FieldUses]) -> FieldUses:
    """In the order of the source file. With no records at all, the fields and types are those of the source file."""
    found: FieldUses = defaultdict(lambda: FieldUse(set()))
    for uses in stored:
        for field, use in uses.items():
            most = found[field]
            most.types |= use.types
            most.whole, most.scale = max(most.whole, use.whole), max(most.scale, use.scale)
    if not found:
        return {field: FieldUse({info.type}) for field, info in source.field_info.items()}
    return {field: found[field] for field in [*source.fields, *found] if found[field].types}


def _common_type(types: set[FieldType]) -> FieldType:
    """A type that holds the values of all `types`, for when only some tiles have a field's new type."""
    if len(types) == 1:
        return next(iter(types))
    element = _DECIMAL if all(each.element.is_number for each in types) else _TEXT
    if all(each.is_list for each in types):
        return field_type(f"list[{element.name}]")
    return _TEXT if any(each.is_list for each in types) else element


def _decimal_type(use: FieldUse) -> str:
    """The narrowest usual type that rounds no value, or text if there is none."""
    whole, scale = use.whole, max(use.scale, _USUAL_SCALE)
    if whole + scale > MOST_DIGITS:
        return "VARCHAR"
    return f"DECIMAL({_USUAL_DIGITS if whole + scale <= _USUAL_DIGITS else MOST_DIGITS}, {scale})"
