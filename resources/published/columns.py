"""The columns of the `records` table, and the SQL that gives a stored text its type.

The columns follow the stored rows and not today's source file, so that an edit cannot blank published rows.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from scrapegate.crawl.summary import RowStatus
from scrapegate.resources.published.reader import RowScan, StoreReader
from scrapegate.source.definition import Source
from scrapegate.sql.text import MOST_DIGITS, SQL_TYPES, cast
from scrapegate.values.types import FieldType, Storage, field_type

IS_RECORD = f"_fate = '{RowStatus.RECORD}'"

_TEXT, _DECIMAL = field_type("text"), field_type("decimal")
_USUAL_SCALE, _USUAL_DIGITS = 4, 18


@dataclass(frozen=True)
class FieldColumn:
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


def field_columns(reader: StoreReader, source: Source, scans: Sequence[RowScan]) -> dict[str, FieldColumn]:
    """By published name. Every value has the SQL type VARCHAR until `with_sql_types` is applied."""
    columns: dict[str, FieldColumn] = {}
    for field, types in _stored_types(reader, source, scans).items():
        by_suffix = {"": FieldColumn(field, "text", _common_type(types))}
        for suffix in sorted({each.element.unit_suffix for each in types if each.element.unit_suffix}):
            by_suffix[f"_{suffix}"] = FieldColumn(field, "unit")
        by_suffix["_status"] = FieldColumn(field, "status")
        # A field that has left the source file gives way to one with the same name in any letter case.
        name, taken = field, {each.casefold() for each in columns}
        while any((name + suffix).casefold() in taken for suffix in by_suffix):
            name += "_old"
        columns |= {name + suffix: column for suffix, column in by_suffix.items()}
    return columns


def with_sql_types(
    reader: StoreReader, columns: dict[str, FieldColumn], scans: Sequence[RowScan]
) -> dict[str, FieldColumn]:
    """`columns` with their SQL types. This reads every decimal, to find a type that holds each one exactly."""
    typed = {}
    for name, column in columns.items():
        storage = column.type.element.storage
        sql_type = _decimal_type(reader, column, scans) if storage is Storage.DECIMAL else SQL_TYPES[storage]
        typed[name] = replace(column, element_sql_type=sql_type)
    return typed


def _stored_types(reader: StoreReader, source: Source, scans: Sequence[RowScan]) -> dict[str, set[FieldType]]:
    """The types with which each field was read, in the order of the source file.

    With no records at all, the fields and types are those of the source file.
    """
    found: dict[str, set[FieldType]] = defaultdict(set)
    for scan in scans:
        columns = ", ".join(scan.column(field, "type") for field in scan.fields)
        for names in reader.fetch(f"SELECT DISTINCT {columns} {scan.from_clause} WHERE {IS_RECORD}"):
            for field, name in zip(scan.fields, names, strict=True):
                found[field].update([field_type(name)] if name else [])
    if not found:
        return {field: {field_type(info.type)} for field, info in source.field_info.items()}
    return {field: found[field] for field in [*source.fields, *found] if found[field]}


def _common_type(types: set[FieldType]) -> FieldType:
    """A type that holds the values of all `types`, for when only some tiles have a field's new type."""
    if len(types) == 1:
        return next(iter(types))
    element = _DECIMAL if all(each.element.is_number for each in types) else _TEXT
    if all(each.is_list for each in types):
        return field_type(f"list[{element.name}]")
    return _TEXT if any(each.is_list for each in types) else element


def _decimal_type(reader: StoreReader, column: FieldColumn, scans: Sequence[RowScan]) -> str:
    """The narrowest usual type that rounds no value, or text if there is none."""
    whole, scale = 0, _USUAL_SCALE
    for scan in scans:
        text = column.as_text(scan)
        number = f"unnest({text}::JSON::VARCHAR[])" if column.type.is_list else text
        [(before_point, after_point)] = reader.fetch(f"""
            SELECT max(strlen(split_part(ltrim(number, '-'), '.', 1))), max(strlen(split_part(number, '.', 2)))
            FROM (SELECT {number} AS number {scan.from_clause} WHERE {IS_RECORD})
        """)
        whole, scale = max(whole, before_point or 0), max(scale, after_point or 0)
    if whole + scale > MOST_DIGITS:
        return "VARCHAR"
    return f"DECIMAL({_USUAL_DIGITS if whole + scale <= _USUAL_DIGITS else MOST_DIGITS}, {scale})"
