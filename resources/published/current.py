"""Replaces tiles in the published file's `records` and `evidence`, and leaves the other tiles' rows where they are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scrapegate.resources.published.batches import delete
from scrapegate.resources.published.columns import IS_RECORD, PublishedColumn
from scrapegate.resources.published.database import INTERNAL, literal_list, union_all
from scrapegate.resources.published.evidence import CELLS, FORMS, add_evidence, create_evidence
from scrapegate.resources.published.reader import StoredTable, StoreReader
from scrapegate.resources.published.records import FIRST_OF_KEY, ROW_COLUMNS
from scrapegate.sql.text import identifier, literal

# With `overlap`, the rows of every tile, with the repeats of a key marked. `records` has a copy of the others.
_WITH_REPEATS = f"{INTERNAL}.with_repeats"
_WITHOUT_REPEATS = f"SELECT * EXCLUDE (_key, _is_repeat) FROM {_WITH_REPEATS} WHERE NOT _is_repeat"
# A view of the records in the order of the tiles. It is there only while `records` itself is in another order.
ORDERED = "ordered_records"
# Up to this many rows, it costs next to nothing to keep `records` itself in order.
_MOST_SORTED = 20_000


@dataclass(frozen=True)
class CurrentRecords:
    reader: StoreReader
    columns: dict[str, PublishedColumn]
    overlap: bool

    @property
    def _fields(self) -> list[str]:
        return list(dict.fromkeys(column.field for column in self.columns.values()))

    def create(self) -> None:
        """Makes the tables anew, with no rows."""
        schema = {name: column.sql_type for name, column in self.columns.items()} | ROW_COLUMNS
        self.reader.fetch(f"CREATE OR REPLACE TABLE records AS {union_all(schema, [])}")
        if self.overlap:
            schema |= {"_key": "VARCHAR", "_is_repeat": "BOOLEAN"}
            self.reader.fetch(f"CREATE OR REPLACE TABLE {_WITH_REPEATS} AS {union_all(schema, [])}")
        create_evidence(self.reader, self._fields)

    def replace(self, tiles: Collection[str], tables: Sequence[StoredTable], order: Sequence[str]) -> int:
        """Deletes the rows of `tiles` and adds those in `tables`. Returns how many `records` then has.

        `order` has all the tiles that it is left with.
        """
        reader, among = self.reader, f"IN {literal_list(tiles)}"
        old = [f"records WHERE _tile {among}", f"{CELLS} WHERE tile {among}", f"{FORMS} WHERE tile {among}"]
        values = [*ROW_COLUMNS]
        if self.overlap:
            old.append(f"{_WITH_REPEATS} WHERE _tile {among}")
            values += ["_key", "false"]
            reader.fetch(f"CREATE TEMP TABLE left_keys AS SELECT _key FROM {old[-1]}")
        if tiles:
            delete(reader, *old)
        scans, added = reader.scan_rows(tables), {each.tables.tile for each in tables}
        for scan in scans:
            row = ", ".join([*(column.as_typed(scan) for column in self.columns.values()), *values])
            table = _WITH_REPEATS if self.overlap else "records"
            reader.fetch(f"INSERT INTO {table} SELECT {row} {scan.from_clause} WHERE {IS_RECORD}")
            add_evidence(reader, self._fields, scan)
        if self.overlap:
            self._show_first_of_each_key(added)
        rows = int(reader.fetch("SELECT count(*) FROM records")[0][0])
        reader.fetch(f"DROP VIEW IF EXISTS {INTERNAL}.{ORDERED}")
        if len(scans) > 1 or not added.issuperset(order):
            self._sort(order, "TABLE records" if rows <= _MOST_SORTED else f"VIEW {INTERNAL}.{ORDERED}")
        return rows

    def _sort(self, tiles: Sequence[str], into: str) -> None:
        self.reader.fetch(f"""
            CREATE OR REPLACE {into} AS {_WITHOUT_REPEATS if self.overlap else "FROM main.records"}
            ORDER BY _tile::ENUM({", ".join(map(literal, tiles))}), rowid
        """)

    def _show_first_of_each_key(self, added: Collection[str]) -> None:
        """Only a key that has lost or gained a row can have another first row."""
        is_added = f"_tile IN {literal_list(added)}"
        # `records` has no `_key`, so a row is found by its first column, and its look-alikes are replaced with it.
        look = f"hash(_tile, _url, {identifier(next(iter(self.columns)))})"
        is_like_flipped = f"{look} IN (SELECT look FROM flipped WHERE NOT {is_added})"
        self.reader.fetch(f"""
            CREATE TEMP TABLE flipped AS SELECT rowid AS id, _tile, {look} AS look FROM {_WITH_REPEATS}
            WHERE _key IN (FROM left_keys UNION ALL SELECT _key FROM {_WITH_REPEATS} WHERE {is_added})
            QUALIFY _is_repeat = (row_number() OVER ({FIRST_OF_KEY}, rowid) = 1);
            UPDATE {_WITH_REPEATS} SET _is_repeat = NOT _is_repeat WHERE rowid IN (SELECT id FROM flipped);
            DELETE FROM records WHERE {is_like_flipped};
            INSERT INTO records {_WITHOUT_REPEATS} AND {is_like_flipped};
            INSERT INTO records {_WITHOUT_REPEATS} AND {is_added}
        """)
