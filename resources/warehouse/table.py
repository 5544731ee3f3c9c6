"""Makes a table in a warehouse equal to `records`, by replacing the tiles that differ in one transaction."""

from collections.abc import Collection, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from typing import TYPE_CHECKING

import duckdb

from scrapegate.errors import ScrapegateError
from scrapegate.resources.published.database import literal_list
from scrapegate.resources.warehouse.receipts import Receipts, ReceiptTable, delete_where
from scrapegate.sql.text import identifier

if TYPE_CHECKING:
    from scrapegate.resources.warehouse.connection import Warehouse

_BATCH_ROWS = 50_000
# Rows, and not the files that they come from: with `overlap`, one tile's day changes the rows of others.
_TILES = "SELECT _tile, count(*), bit_xor(md5_number(r::VARCHAR))::VARCHAR FROM ({}) AS r GROUP BY _tile"


@dataclass(frozen=True)
class Sent:
    """What a delivery has changed."""

    # The number of rows that each tile has now. It is 0 for one whose rows have left.
    tiles: dict[str, int]
    # How many rows the table has of tiles that this project has not published. They are left alone.
    foreign_rows: int = 0


class WarehouseTable:
    """The table `name`, which is to hold the rows that the query `records` gives on `connection`."""

    def __init__(
        self, warehouse: "Warehouse", name: str, connection: duckdb.DuckDBPyConnection, records: str
    ) -> None:
        self._warehouse, self._name, self._table = warehouse, name, warehouse.table(name)
        self._connection, self._records = connection, records
        self._receipts = ReceiptTable(warehouse, name)
        self._tile = warehouse.quoted(warehouse.column_name("_tile"))
        relation = connection.sql(records)
        # By published name, and by the warehouse's.
        self._sql_types = dict(zip(relation.columns, map(str, relation.types), strict=True))
        self._columns = {
            warehouse.column_name(column): warehouse.dialect.column_type(sql_type)
            for column, sql_type in self._sql_types.items()
        }

    def update(
        self, source: str, former_names: Collection[str], known_tiles: Collection[str], everything: bool
    ) -> Sent:
        """With `everything`, it also sends the tiles that seem to be there.

        A tile with no records loses its rows only if it is among `known_tiles`, so that a new or wrong store
        cannot empty the table.
        """
        warehouse, present = self._warehouse, self._warehouse.columns_of(self._table)
        before = self._claim(source, former_names, present)
        tiles = self._connection.execute(_TILES.format(self._records)).fetchall()
        counts, digests = {tile: rows for tile, rows, _ in tiles}, {tile: each for tile, _, each in tiles}
        found = self._counts() if present else {}
        kept = [
            name
            for name in present
            if name in self._columns and before.columns.get(name) == self._columns[name]
        ]
        is_altered = len(kept) < len(self._columns) or before.columns != self._columns
        changed = {
            tile: counts.get(tile, 0)
            for tile in sorted({*digests, *(before.tiles.keys() & known_tiles)})
            if everything
            or is_altered
            or (before.tiles.get(tile), found.get(tile)) != (digests.get(tile), counts.get(tile))
        }
        sent = Sent(
            changed, sum(rows for tile, rows in found.items() if tile not in changed and tile not in counts)
        )
        if not (changed or is_altered or before.source != source):
            return sent
        filled = {tile: rows for tile, rows in changed.items() if rows}
        with self._staged(filled) if filled else nullcontext() as insert:
            if is_altered and not warehouse.dialect.has_transactional_ddl:
                self._alter(before, present, kept)
                before, is_altered = self._receipts.read(), False
            with warehouse.transaction():
                self._receipts.lock(source)
                if self._receipts.read() != Receipts(source, before.columns, before.tiles):
                    raise ScrapegateError("Another delivery has changed the table meanwhile.")
                if is_altered:
                    self._alter(before, present, kept)
                delete_where(warehouse, self._table, self._tile, changed)
                if insert:
                    warehouse.execute(insert)
                    if not filled.items() <= self._counts().items():
                        raise ScrapegateError("The warehouse did not take all the rows.")
                self._receipts.remove("tile", changed)
                self._receipts.add("tile", {tile: digests[tile] for tile in filled})
        return sent

    def _claim(self, source: str, former_names: Collection[str], present: list[str]) -> Receipts:
        """Refuses a table that someone else has made."""
        receipts = self._receipts.read()
        if present and not (receipts.columns and self._warehouse.column_name("_tile") in present):
            raise ScrapegateError(
                "The table exists, and scrapegate did not make it, so it was left alone. Drop it, or choose "
                "another `deliver.table`."
            )
        if receipts.source is None:
            self._warehouse.create_dataset()
            self._receipts.create(source)
            return self._receipts.read()
        if present and receipts.source not in (source, *former_names):
            raise ScrapegateError(
                f"The table has the rows of the source {receipts.source}, so it was left alone. Drop it, or "
                "choose another `deliver.table`."
            )
        return receipts

    def _counts(self) -> dict[str, int]:
        query = f"SELECT {self._tile}, count(*) FROM {self._table} GROUP BY {self._tile}"
        return {row[0]: row[1] for row in self._warehouse.execute(query)}

    @contextmanager
    def _staged(self, tiles: Collection[str]) -> Iterator[str]:
        """Loads these tiles beside the table, and yields the statement that inserts them into it."""
        warehouse, dialect = self._warehouse, self._warehouse.dialect
        # Numbered, since dlt would normalise the names, and some would then collide.
        columns = [(f"c{at}", name, kind) for at, (name, kind) in enumerate(self._sql_types.items())]
        staged = ", ".join(
            f"{dialect.staged(identifier(name), kind)} AS {alias}" for alias, name, kind in columns
        )
        query = (
            f"SELECT {staged} FROM ({self._records}) WHERE _tile IN (SELECT unnest({literal_list(tiles)}))"
        )
        rows = self._connection.sql(query).to_arrow_reader(_BATCH_ROWS)
        with warehouse.staging(self._name, rows, list(self._sql_types.values())) as table:
            names = ", ".join(map(warehouse.quoted, self._columns))
            values = ", ".join(dialect.unstaged(alias, kind) for alias, _, kind in columns)
            yield f"INSERT INTO {self._table} ({names}) SELECT {values} FROM {table}"

    def _alter(self, before: Receipts, present: list[str], kept: list[str]) -> None:
        """Gives the table its columns. It is not made anew, which would lose its grants, indexes and views.

        The steps are so ordered that, where they are no transaction, a kill between any two is mended next time.
        """
        warehouse, receipts = self._warehouse, self._receipts
        new = {
            name: f"{warehouse.quoted(name)} {kind}"
            for name, kind in self._columns.items()
            if name not in kept
        }
        if taken := [name for name in present if name in new and name not in before.columns]:
            raise ScrapegateError(
                f"The table has a column {taken[0]} that scrapegate did not add. Rename it."
            )
        receipts.void_tiles()
        for name in present:
            if name in before.columns and name not in kept:
                warehouse.execute(f"ALTER TABLE {self._table} DROP COLUMN {warehouse.quoted(name)}")
        with nullcontext() if warehouse.dialect.has_transactional_ddl else warehouse.transaction():
            receipts.remove("column", before.columns)
            receipts.add("column", self._columns)
        if not present:
            warehouse.execute(f"CREATE TABLE {self._table} ({', '.join(new.values())})")
        for column in new.values() if present else ():
            warehouse.execute(f"ALTER TABLE {self._table} {warehouse.dialect.add_column} {column}")
