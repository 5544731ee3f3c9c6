"""Runs one SQL query over a source's tables, past days included. It reads the store and changes nothing."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import duckdb

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.delivery.published_file import attach_if_current
from scrapegate.pipeline_assets.delivery.tables import DayFilter, SourceTables
from scrapegate.resources.project import Project
from scrapegate.resources.published.batches import BatchedTable
from scrapegate.resources.published.day_filter import days_needed
from scrapegate.resources.published.file import FILE_TABLES, select_all
from scrapegate.resources.published.reader import StoreReader, open_reader
from scrapegate.resources.published.records import RecordsTable
from scrapegate.source.definition import Source

_CURRENT: dict[str, Callable[[SourceTables], RecordsTable | BatchedTable[Any]]] = {
    "records": SourceTables.records,
    "evidence": SourceTables.evidence,
    "quarantine": SourceTables.quarantine,
    "suspects": SourceTables.suspects,
}
_BY_DAY: dict[str, Callable[[SourceTables, DayFilter], RecordsTable | BatchedTable[Any]]] = {
    "changes": SourceTables.changes,
    "manifest": SourceTables.manifest,
    "history": SourceTables.history,
    "evidence_history": SourceTables.evidence_history,
    "quarantine_history": SourceTables.quarantine_history,
}
TABLES = (*_CURRENT, *_BY_DAY)


@contextmanager
def run_query(project: Project, source: Source, query: str) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields the query's result, to be fetched.

    Each table that the query names becomes a view: of the published file if that is up to date and has
    the table, and otherwise of the store.
    """
    named = set(re.findall(r"\w+", query.casefold())).intersection(TABLES)
    with open_reader() as reader:
        in_file = named.intersection(FILE_TABLES)
        if in_file and not attach_if_current(reader, project, source):
            in_file = set()
        tables = SourceTables.open(project.store, source) if named - in_file else None
        try:
            _refuse_writes(reader.connection, query)
            for name in named:
                select = (
                    _from_store(reader, tables, name, query)
                    if tables and name not in in_file
                    else select_all(reader.connection, name)
                )
                reader.fetch(f"CREATE VIEW {name} AS {select}")
            yield reader.connection.execute(query)
        except duckdb.CatalogException as error:
            raise UsageError(f"{error}\nThe tables are: {', '.join(TABLES)}.") from None
        except (duckdb.ProgrammingError, duckdb.DataError, duckdb.NotSupportedError) as error:
            raise UsageError(str(error)) from None


def _refuse_writes(connection: duckdb.DuckDBPyConnection, query: str) -> None:
    kinds = [each.type.name for each in connection.extract_statements(query)]
    # DuckDB runs a PIVOT as several statements.
    is_pivot = kinds == ["MULTI"] and re.match(r"\s*(pivot|select|from)\b", query, re.IGNORECASE)
    if kinds != ["SELECT"] and not is_pivot:
        raise UsageError("`sql` only reads, and takes one query, such as: SELECT count(*) FROM records")


def _from_store(reader: StoreReader, tables: SourceTables, name: str, query: str) -> str:
    """Leaves out the tiles and days that `query` cannot touch."""
    if name in _CURRENT:
        return _CURRENT[name](tables).select(reader)
    days = {(tile, day) for tile, ledger in tables.ledgers.items() for day in ledger.days}
    columns = ("_tile", "_day") if name == "history" else ("tile", "day")
    skipped = days - days_needed(reader.connection, query, name, columns, days)
    return _BY_DAY[name](tables, lambda tile, day: (tile, day) not in skipped).select(reader)
