"""The small table beside each delivered one that says whose it is and what it holds.

It changes in the same transaction as the rows, so it is right whenever a delivery is killed.
"""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from scrapegate.resources.warehouse.connection import Warehouse

# SQL Server takes 2,100 parameters in a statement.
_ROWS_A_STATEMENT = 500


@dataclass(frozen=True)
class Receipts:
    # The source that delivers to the table, if any does.
    source: str | None
    # The type of each column that we have made.
    columns: dict[str, str]
    # A digest of each tile's rows.
    tiles: dict[str, str]


class ReceiptTable:
    """Each row has a `kind`, which is `source`, `column` or `tile`, a `name` and a `content`."""

    def __init__(self, warehouse: "Warehouse", table: str) -> None:
        self._warehouse, self._table = warehouse, warehouse.table(f"_scrapegate_{table}")

    def read(self) -> Receipts:
        found: dict[str, dict[str, str]] = {"source": {}, "column": {}, "tile": {}}
        if self._warehouse.columns_of(self._table):
            for kind, name, content in self._warehouse.execute(
                f"SELECT kind, name, content FROM {self._table}"
            ):
                found[kind][name] = content
        return Receipts(min(found["source"], default=None), found["column"], found["tile"])

    def create(self, source: str) -> None:
        if not self._warehouse.columns_of(self._table):
            text = self._warehouse.dialect.column_type("VARCHAR")
            self._warehouse.execute(f"CREATE TABLE {self._table} (kind {text}, name {text}, content {text})")
        self.add("source", {source: ""})

    def lock(self, source: str) -> None:
        """Waits for any other transaction that has called this, such as the last of a process that was killed."""
        self._warehouse.execute(f"UPDATE {self._table} SET name = %s WHERE kind = 'source'", source)

    def add(self, kind: str, contents: Mapping[str, str]) -> None:
        for names in chunks(contents):
            values = ", ".join([f"('{kind}', %s, %s)"] * len(names))
            parameters = (each for name in names for each in (name, contents[name]))
            self._warehouse.execute(f"INSERT INTO {self._table} VALUES {values}", *parameters)

    def void_tiles(self) -> None:
        """Each tile stays ours, and no longer counts as delivered."""
        self._warehouse.execute(f"UPDATE {self._table} SET content = '' WHERE kind = 'tile'")

    def remove(self, kind: str, names: Collection[str]) -> None:
        delete_where(self._warehouse, self._table, f"kind = '{kind}' AND name", names)


def chunks(names: Collection[str]) -> Iterator[list[str]]:
    ordered = sorted(names)
    return (ordered[start : start + _ROWS_A_STATEMENT] for start in range(0, len(ordered), _ROWS_A_STATEMENT))


def delete_where(warehouse: "Warehouse", table: str, column: str, among: Collection[str]) -> None:
    for values in chunks(among):
        warehouse.execute(
            f"DELETE FROM {table} WHERE {column} IN ({', '.join(['%s'] * len(values))})", *values
        )
