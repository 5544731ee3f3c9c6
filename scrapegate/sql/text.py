"""Safe ways to write SQL, and the SQL that gives a value's canonical text its type."""

from scrapegate.values.types import FieldType, Storage

# With no extension downloads, nothing is sent anywhere.
OFFLINE = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}

MOST_DIGITS = 38
# A decimal's type depends on its digits.
SQL_TYPES = {
    Storage.TEXT: "VARCHAR",
    Storage.INTEGER: "BIGINT",
    Storage.BOOLEAN: "BOOLEAN",
    Storage.DATE: "DATE",
    Storage.TIMESTAMP: "TIMESTAMP",
    Storage.INTERVAL: "INTERVAL",
}


def literal(text: str) -> str:
    """`text` as an SQL string."""
    return "'" + text.replace("'", "''") + "'"


def identifier(name: str) -> str:
    """`name` as the quoted name of a column."""
    return '"' + name.replace('"', '""') + '"'


def cast(text: str, kind: FieldType, element_sql_type: str) -> str:
    """The SQL for a value of this type, given the SQL for its canonical text."""
    if kind.is_list:
        item = cast("item", kind.element, element_sql_type)
        return f"list_transform({text}::JSON::VARCHAR[], lambda item: {item})"
    if kind.storage is Storage.TIMESTAMP:
        # The connection's zone is UTC, so a time with no offset stays as it was written.
        return f"{text}::TIMESTAMPTZ::TIMESTAMP"
    if kind.storage is Storage.INTERVAL:
        # DuckDB reads `1H30M` but not `PT1H30M`, and would round to microseconds where Python cuts off.
        return rf"regexp_replace(substr({text}, 3), '(\.\d{{6}})\d+', '\1')::INTERVAL"
    return f"{text}::{element_sql_type}"
