"""The one DuckDB connection of a process that runs source files' SQL. It has no files, extensions or network."""

import threading
from collections.abc import Iterable, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

import msgspec

from scrapegate.sql.text import OFFLINE, literal

if TYPE_CHECKING:
    import duckdb

# DuckDB divides in binary floating point, in which 59.97 / 3 is not 19.99. This macro gives any number
# that may have a fraction 10 decimal places, and leaves other values alone.
AS_DECIMAL = "as_decimal"
# `memory_limit` does not bound one value, so in `repeat('*', rating)` a page could ask for gigabytes.
# This macro fails on a whole number above 1,000. It casts, since TRY refuses `error`.
AS_SIZE = "as_size"

_SETTINGS = OFFLINE | {
    "enable_external_access": "false",
    "python_enable_replacements": "false",
    "temp_directory": "",
    "memory_limit": "512MB",
    "threads": "1",
}
# The zone and the calendar would be the machine's, and a division by zero would give infinity.
_SETUP = f"""
    SET TimeZone = 'UTC'; SET Calendar = 'gregorian'; SET ieee_floating_point_ops = false;
    SET enable_progress_bar = false;
    CREATE MACRO {AS_DECIMAL}(x DOUBLE) AS printf('%.15g', x)::DECIMAL(38, 10),
        (x BIGINT) AS x, (x HUGEINT) AS x, (x) AS x;
    CREATE MACRO {AS_SIZE}(x BIGINT) AS if(abs(x) > 1000, 'too large', x::VARCHAR)::INTEGER, (x) AS x;
    SET lock_configuration = true;
"""
_lock = threading.RLock()


class SqlError(ValueError):
    """DuckDB refused a query. The message is its first line."""


class DataError(SqlError):
    """The query is sound, and might succeed without some of its rows. They may need too much memory."""


def fetch(query: str) -> list[tuple[Any, ...]]:
    import duckdb

    with _lock:
        try:
            return _connection().execute(query).fetchall()
        except (duckdb.Error, OverflowError) as error:
            kind = SqlError if isinstance(error, duckdb.ProgrammingError) else DataError
            raise kind(str(error).partition("\n")[0].split(" Error: ", 1)[-1]) from None


def fetch_over(query: str, columns: Iterable[Sequence[str | None]]) -> list[tuple[Any, ...]]:
    """The rows of `query`, in which $1, $2 and so on are the `columns`, each as the text of a JSON array."""
    arrays = ", ".join(literal(msgspec.json.encode(each).decode()) for each in columns)
    with _lock:
        return fetch(f"EXECUTE {_prepared(query)}({arrays})")


@cache
def _prepared(query: str) -> str:
    """Planning a query takes ten times as long as running it on one record."""
    name = f"query{_prepared.cache_info().currsize}"
    fetch(f"PREPARE {name} AS {query}")
    return name


@cache
def _connection() -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config=dict(_SETTINGS)).execute(_SETUP)
