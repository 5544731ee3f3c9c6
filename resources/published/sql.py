"""DuckDB's view of stored rows: typed records, evidence and quarantine. Scraped text never enters the SQL."""

import duckdb
import pyarrow as pa
import pyarrow.compute as pc

from resources.published.records import Delivery
from scrapegate.rows import FIELD_PARTS, field_names

# With no extension downloads, nothing is sent anywhere.
OFFLINE = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}

_DECIMAL_DIGITS = 38
_USUAL_SCALE = 4
_CASTS = {
    "boolean": "CAST({0} AS BOOLEAN)",
    "date": "CAST({0} AS DATE)",
    # UTC where the zone is known, and as written where it is not.
    "datetime": "CAST(CAST({0} AS TIMESTAMPTZ) AS TIMESTAMP)",
    "duration": "to_microseconds(CAST(1000000 * ("
    + " + ".join(
        f"{seconds} * CAST('0' || regexp_extract({{0}}, '([0-9.]+){letter}', 1) AS DECIMAL(24, 6))"
        for letter, seconds in (("H", 3600), ("M", 60), ("S", 1))
    )
    + ") AS BIGINT))",
}


def connect() -> duckdb.DuckDBPyConnection:
    """An in-memory database that downloads nothing."""
    return prepare(duckdb.connect(config=dict(OFFLINE)))


def prepare(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")
    return connection


def quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def literal(text: str) -> str:
    return "'" + text.replace("'", "''") + "'"


def _most_digits(column: pa.ChunkedArray, before: str, least: int) -> int:
    """The longest run of digits that follows `before` in any value, or `least` if none is longer."""
    while pc.any(pc.match_substring_regex(column, rf"{before}\d{{{least + 1}}}")).as_py():
        least += 1
        if least > _DECIMAL_DIGITS:
            break
    return least


def _cast(kind: str, column: pa.ChunkedArray) -> str:
    """Numbers get a type that holds every one of them exactly, or else stay text."""
    if kind not in ("integer", "decimal", "money", "quantity"):
        return _CASTS.get(kind, "{0}")
    whole = _most_digits(column, r'(^|["-])', 14)
    if kind == "integer":
        return "CAST({0} AS BIGINT)" if whole <= 18 else "CAST({0} AS HUGEINT)" if whole <= 38 else "{0}"
    scale = _most_digits(column, r"\.", _USUAL_SCALE)
    if whole + scale > _DECIMAL_DIGITS:
        return "{0}"
    return f"CAST({{0}} AS DECIMAL({18 if whole + scale <= 18 else _DECIMAL_DIGITS}, {scale}))"


def typed(delivery: Delivery, table: str) -> str:
    """A query that gives each value its type, from `delivery.rows` registered as `table`."""
    columns = []
    for name in delivery.rows.column_names:
        kind = delivery.types.get(name, "text")
        element = kind.removeprefix("list[").removesuffix("]")
        cast = _cast(element, delivery.rows[name])
        if element == kind:
            value = cast.format(quoted(name))
        else:
            elements = f"from_json({quoted(name)}, '[\"VARCHAR\"]')"
            value = f"list_transform({elements}, lambda _each: {cast.format('_each')})"
        columns.append(f"{value} AS {quoted(name)}")
    return f"SELECT {', '.join(columns)} FROM {table}"


def evidence(columns: list[str], table: str) -> str:
    """A query with one row for each field of each stored row in `table`."""
    selects = []
    for name in field_names(columns):
        parts = [
            f"{quoted(f'{name}.{part}')} AS {'value' if part == 'text' else part}" for part in FIELD_PARTS
        ]
        selects.append(
            f"SELECT _tile AS tile, _day AS day, _key AS key, _fate AS fate, {literal(name)} AS field, "
            f"{', '.join(parts)}, _url AS url, _sha256 AS sha256, _fetched_at AS fetched_at, _batch "
            f"FROM {table} WHERE {quoted(f'{name}.status')} IS NOT NULL"
        )
    return " UNION ALL ".join(selects)


def quarantine(columns: list[str], table: str) -> str:
    """A query for rows that were set aside, with what each field read."""
    fields = ", ".join(
        f"{literal(name)}, json_object("
        + ", ".join(
            f"'{label}', {quoted(f'{name}.{part}')}"
            for label, part in {"status": "status", "value": "text", "raw": "raw", "note": "note"}.items()
        )
        + ")"
        for name in field_names(columns)
    )
    return (
        "SELECT _tile AS tile, _day AS day, _key AS key, _fate AS fate, _reason AS reason, _detail AS detail, "
        f"_url AS url, _sha256 AS sha256, _template AS template, json_object({fields}) AS fields, _batch "
        f"FROM {table}"
    )
