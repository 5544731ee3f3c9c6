"""DuckDB connections that download nothing and never block a run, and safe ways to write SQL for them."""

import shutil
import tempfile
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

import duckdb

from scrapegate.sql.text import OFFLINE, identifier, literal

# The SQL type of each column of a table, in order.
Schema = Mapping[str, str]
# The published file's schema for the tables behind its views.
INTERNAL = "_scrapegate"


def connect() -> duckdb.DuckDBPyConnection:
    """An in-memory database."""
    return prepare(duckdb.connect(config=dict(OFFLINE)))


def prepare(connection: duckdb.DuckDBPyConnection) -> duckdb.DuckDBPyConnection:
    return connection.execute("SET TimeZone = 'UTC'; SET enable_progress_bar = false")


def literal_list(texts: Iterable[str]) -> str:
    return f"[{', '.join(map(literal, texts))}]"


def union_all(schema: Schema, selects: Iterable[str]) -> str:
    """A query for the rows of all `selects`, in order. The columns are named by `schema`, also with no rows."""
    columns = ", ".join(f"NULL::{kind} AS {identifier(name)}" for name, kind in schema.items())
    return " UNION ALL ".join([f"SELECT {columns} WHERE false", *selects])


def attach(connection: duckdb.DuckDBPyConnection, path: Path, scratch: Path) -> None:
    """Attaches the file at `path` as `published`. If another program is writing to it, a copy is attached."""
    try:
        connection.execute(f"ATTACH {literal(str(path))} AS published (READ_ONLY)")
    except (duckdb.IOException, duckdb.BinderException):
        copy = shutil.copyfile(path, scratch / "copy.duckdb")
        connection.execute(f"ATTACH {literal(str(copy))} AS published (READ_ONLY)")


@contextmanager
def scratch_database() -> Iterator[tuple[duckdb.DuckDBPyConnection, Path]]:
    """An in-memory database, and a temporary folder that takes whatever does not fit in memory."""
    with tempfile.TemporaryDirectory() as scratch, closing(connect()) as connection:
        yield connection.execute(f"SET temp_directory = {literal(scratch)}"), Path(scratch)


@contextmanager
def attached(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """A read-only connection to the published file that is at `path` now."""
    with scratch_database() as (connection, scratch):
        attach(connection, path, scratch)
        yield connection.execute("USE published")
