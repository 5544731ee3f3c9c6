"""A table that is read from the store piece by piece, and its way into DuckDB."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

import pyarrow as pa

if TYPE_CHECKING:
    import duckdb

_GROUP_BYTES = 16_000_000
_GROUP_TABLES = 1_000


@dataclass(frozen=True)
class Feed:
    """A batch's name changes whenever its rows could."""

    schema: pa.Schema
    batches: Mapping[str, Callable[[], Iterable[pa.Table]]]

    def __iter__(self) -> Iterator[pa.Table]:
        return (rows for load in self.batches.values() for rows in load())


def create(connection: "duckdb.DuckDBPyConnection", name: str, schema: pa.Schema) -> None:
    _execute(connection, f"CREATE TABLE IF NOT EXISTS {name} AS FROM loaded", schema.empty_table())


def insert(connection: "duckdb.DuckDBPyConnection", name: str, tables: Iterable[pa.Table]) -> None:
    for rows in regrouped(tables):
        _execute(connection, f"INSERT INTO {name} FROM loaded", rows)


def regrouped(tables: Iterable[pa.Table]) -> Iterator[pa.Table]:
    """Small tables together, so that 500 small tiles cost no more than one large one."""
    waiting, size = [], 0
    for rows in tables:
        waiting.append(rows)
        size += rows.get_total_buffer_size()
        if size >= _GROUP_BYTES or len(waiting) >= _GROUP_TABLES:
            yield pa.concat_tables(waiting).combine_chunks()
            waiting, size = [], 0
    if waiting:
        yield pa.concat_tables(waiting).combine_chunks()


def sync(connection: "duckdb.DuckDBPyConnection", name: str, feed: Feed) -> None:
    """Makes the table `name` hold just the feed's batches, reading only those that it lacks."""
    create(connection, name, feed.schema.append(pa.field("_batch", pa.string())))
    present = {batch for (batch,) in connection.execute(f"SELECT DISTINCT _batch FROM {name}").fetchall()}
    if outdated := present - feed.batches.keys():
        statement = f"DELETE FROM {name} WHERE _batch IN (FROM loaded)"
        _execute(connection, statement, pa.table({"_batch": list(outdated)}))
    labelled = (
        rows.append_column("_batch", pa.repeat(pa.scalar(batch), len(rows)))
        for batch, load in feed.batches.items()
        if batch not in present
        for rows in load()
    )
    insert(connection, name, labelled)


def _execute(connection: "duckdb.DuckDBPyConnection", statement: str, rows: pa.Table) -> None:
    """Scraped text and field names reach DuckDB as Arrow, and never as SQL."""
    # A transaction keeps whatever was registered in it, and a spent iterator has let go of its rows.
    connection.register("loaded", pa.RecordBatchReader.from_batches(rows.schema, iter(rows.to_batches())))
    connection.execute(statement).unregister("loaded")
