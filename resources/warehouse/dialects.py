"""How a published column travels to a warehouse: its type there, and its form on the way.

dlt has no type for a list or an interval, so those are staged as text. A warehouse that has such types casts them back.
"""

import re
from collections.abc import Callable
from typing import Any

_DLT_TYPES = {"BIGINT": "bigint", "BOOLEAN": "bool", "DATE": "date"}


def dlt_column(sql_type: str) -> dict[str, Any]:
    """dlt's description of the staged form of one of DuckDB's types."""
    if decimal := re.fullmatch(r"DECIMAL\((\d+), ?(\d+)\)", sql_type):
        return {"data_type": "decimal", "precision": int(decimal[1]), "scale": int(decimal[2])}
    if sql_type == "TIMESTAMP":
        return {"data_type": "timestamp", "timezone": False}
    return {"data_type": _DLT_TYPES.get(sql_type, "text")}


class Dialect:
    """dlt's types, with a list as JSON text and an interval as text. Each `sql_type` is one of DuckDB's."""

    # None leaves it to dlt.
    file_format: str | None = None
    # Whether a change of columns can be part of a transaction, and a column's name keeps its letter case.
    has_transactional_ddl = keeps_case = False
    add_column = "ADD COLUMN"

    def __init__(self, type_in_dlt: Callable[[dict[str, Any]], str]) -> None:
        self._type_in_dlt = type_in_dlt

    def column_type(self, sql_type: str) -> str:
        return self._type_in_dlt(dlt_column(sql_type))

    def staged(self, column: str, sql_type: str) -> str:
        """DuckDB's expression for the value that is loaded into the staging table."""
        if sql_type.endswith("[]"):
            return f"to_json({column}::VARCHAR[])::VARCHAR"
        return f"{column}::VARCHAR" if sql_type == "INTERVAL" else column

    def unstaged(self, column: str, sql_type: str) -> str:
        """The warehouse's expression that makes the staged value one of `column_type`."""
        return column


class SqlServer(Dialect):
    add_column = "ADD"


class DuckDb(Dialect):
    file_format = "parquet"
    has_transactional_ddl = keeps_case = True

    def column_type(self, sql_type: str) -> str:
        return sql_type

    def unstaged(self, column: str, sql_type: str) -> str:
        return f"{column}{'::JSON::VARCHAR[]' * sql_type.endswith('[]')}::{sql_type}"


class Postgres(Dialect):
    # dlt loads it with COPY.
    file_format = "csv"
    has_transactional_ddl = keeps_case = True

    def column_type(self, sql_type: str) -> str:
        # With no fixed scale, a decimal that needs more digits changes no column and so breaks no view.
        return re.sub(r"DECIMAL\(.*\)", "NUMERIC", sql_type).replace("VARCHAR", "TEXT")

    def staged(self, column: str, sql_type: str) -> str:
        # PostgreSQL's text cannot hold a NUL.
        if sql_type == "VARCHAR[]":
            column = f"list_transform({column}, lambda item: replace(item, chr(0), chr(65533)))"
        if sql_type == "VARCHAR":
            # dlt's COPY would read an empty text as null, so each gets a first letter.
            return f"'x' || replace({column}, chr(0), chr(65533))"
        return super().staged(column, sql_type)

    def unstaged(self, column: str, sql_type: str) -> str:
        if sql_type.endswith("[]"):
            column = f"CASE WHEN {column} IS NOT NULL THEN ARRAY(SELECT json_array_elements_text({column}::json)) END"
        return f"substr({column}, 2)" if sql_type == "VARCHAR" else f"{column}::{self.column_type(sql_type)}"


DIALECTS: dict[str, type[Dialect]] = {
    "postgres": Postgres,
    "duckdb": DuckDb,
    "motherduck": DuckDb,
    "mssql": SqlServer,
}
