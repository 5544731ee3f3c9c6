"""Lets DuckDB read the store's Parquet tables."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from scrapegate.errors import ScrapegateError
from scrapegate.resources.published.database import Schema, literal_list, scratch_database
from scrapegate.resources.store.objects import digest
from scrapegate.resources.store.raws import IMPLIED_RAW_LENGTH
from scrapegate.resources.store.tables import Tables

# In a query over `StoreReader.read_parquet`, the `batch` of the table that a row came from.
BATCH = "parse_filename(filename, true)"
# Few enough that a long history takes little memory.
_SCHEMAS_A_QUERY = 1_000


class StoredTable(NamedTuple):
    """One Parquet file of a tile's day."""

    tables: Tables
    day: date
    id: str

    @property
    def batch(self) -> str:
        """A name that is unique in the source. Stored files never change, so equal names mean equal rows."""
        return digest(self.tables.tile, self.day, self.id)


@dataclass(frozen=True)
class RowScan:
    """Stored tables of rows (see `scrapegate.table.rows`) that all have the same columns.

    SQL ignores letter case, yet one table can hold a field `name` and a field `Name`. So the columns of
    fields are given numbered aliases. The row's own columns, such as `_key`, keep their names.
    """

    files: str
    # By stored name, such as `price.text`.
    aliases: dict[str, str]

    @property
    def from_clause(self) -> str:
        return f"FROM {self.files} AS stored({', '.join(self.aliases.values())})"

    @property
    def fields(self) -> list[str]:
        return [name.removesuffix(".status") for name in self.aliases if name.endswith(".status")]

    def column(self, field: str, part: str) -> str:
        """The SQL for one part of a field, which is null if these tables lack the field."""
        if part == "raw":
            return raw_text(*(self.stored(field, each) for each in ("raw", "text", "tier")))
        return self.stored(field, part)

    def stored(self, field: str, part: str) -> str:
        return self.aliases.get(f"{field}.{part}", "NULL::VARCHAR")


def raw_text(stored: str, text: str, tier: str) -> str:
    """The SQL for a field's raw text, which is not stored where the value implies it."""
    return f"coalesce({stored}, CASE WHEN {tier} IS NOT NULL THEN left({text}, {IMPLIED_RAW_LENGTH}) END)"


class StoreReader:
    """Writes the SQL that reads stored tables on one connection.

    DuckDB reads copies in the `scratch` folder, because it can neither reach S3 nor verify our checksums.
    Asking for a table that is missing or damaged raises `DamagedObject`.
    """

    def __init__(self, connection: duckdb.DuckDBPyConnection, scratch: Path) -> None:
        self.connection, self.scratch = connection, scratch
        # The names of each copy's columns, by its path.
        self._columns: dict[str, tuple[str, ...]] = {}

    def fetch(self, query: str, *parameters: object) -> list[tuple[Any, ...]]:
        return self.connection.execute(query, parameters).fetchall()

    def read_parquet(self, tables: Iterable[StoredTable], schema: Schema | None = None) -> str:
        """A table function for the rows of one or more `tables`, in order.

        With a `schema`, it has those columns, and one that a table lacks is null in its rows.
        """
        return _read_parquet(map(self._copy, tables), schema)

    def scan_rows(self, tables: Sequence[StoredTable]) -> list[RowScan]:
        """One scan for each set of columns among `tables`. A scan reads its tables in their order."""
        paths = [self._copy(each) for each in tables]
        unknown = [path for path in paths if path not in self._columns]
        for start in range(0, len(unknown), _SCHEMAS_A_QUERY):
            self._read_columns(unknown[start : start + _SCHEMAS_A_QUERY])
        by_columns = defaultdict(list)
        for path in paths:
            by_columns[self._columns[path]].append(path)
        scans = []
        for names, alike in by_columns.items():
            aliases = {name: f"c{at}" if "." in name else name for at, name in enumerate(names)}
            scans.append(RowScan(_read_parquet(alike), aliases))
        return scans

    def _read_columns(self, paths: list[str]) -> None:
        # A Parquet schema also has nodes for its root and for list items, whose names are bare words.
        query = f"""
            SELECT list(file_name), names FROM (
                SELECT file_name, list(name ORDER BY column_id) AS names FROM parquet_schema({literal_list(paths)})
                WHERE starts_with(name, '_') OR contains(name, '.') GROUP BY file_name
            ) GROUP BY names
        """
        for alike, names in self.fetch(query):
            self._columns |= dict.fromkeys(alike, tuple(names))

    def _copy(self, table: StoredTable) -> str:
        path = self.scratch / f"{table.batch}.parquet"
        if not path.exists():
            path.write_bytes(table.tables.file(table.day, table.id))
        return str(path)


def _read_parquet(paths: Iterable[str], schema: Schema | None = None) -> str:
    # `union_by_name` would keep every file open, which takes four times the memory for a long history.
    columns = ", ".join(
        f"'{name}': {{name: '{name}', type: '{kind}', default_value: NULL}}"
        for name, kind in (schema or {}).items()
    )
    options = f", schema = MAP {{{columns}}}" if schema else ""
    return f"read_parquet({literal_list(paths)}, hive_partitioning = false{options})"


@contextmanager
def open_reader() -> Iterator[StoreReader]:
    """A reader on an in-memory database. An error of DuckDB's in the block is raised as `ScrapegateError`."""
    try:
        with scratch_database() as (connection, scratch):
            yield StoreReader(connection, scratch)
    except duckdb.Error as error:
        raise ScrapegateError(str(error)) from None
