"""The one DuckDB connection of a process that runs source files' SQL. It has no files, extensions or network."""

import threading
from collections.abc import Mapping, Sequence
from functools import cache
from typing import TYPE_CHECKING, Any

from scrapegate.sql.text import OFFLINE

if TYPE_CHECKING:
    import duckdb

# DuckDB divides in binary floating point, in which 59.97 / 3 is not 19.99. This macro gives any number
# that may have a fraction 10 decimal places, and leaves other values alone.
AS_DECIMAL = "as_decimal"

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
    SET lock_configuration = true;
"""
_lock = threading.Lock()


class SqlError(ValueError):
    """DuckDB refused a query. The message is its first line."""


class DataError(SqlError):
    """The query is sound, and might succeed without some of its rows. They may need too much memory."""


def fetch(query: str, texts: Mapping[str, Sequence[str | None]] | None = None) -> list[tuple[Any, ...]]:
    """The rows of `query`, which can read the columns in `texts` from the table `texts`."""
    import duckdb

    with _lock:
        connection = _connection()
        if texts:
            import pyarrow as pa

            connection.register("texts", pa.table({k: pa.array(v, pa.string()) for k, v in texts.items()}))
        try:
            return connection.execute(query).fetchall()
        except (duckdb.Error, OverflowError) as error:
            kind = SqlError if isinstance(error, duckdb.ProgrammingError) else DataError
            raise kind(str(error).partition("\n")[0].split(" Error: ", 1)[-1]) from None


@cache
def _connection() -> "duckdb.DuckDBPyConnection":
    import duckdb

    return duckdb.connect(config=dict(_SETTINGS)).execute(_SETUP)
