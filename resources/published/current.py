"""Replaces tiles in the published file's `records` and `evidence`, and leaves the other tiles' rows where they are."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from scrapegate.resources.published.batches import delete
from scrapegate.resources.published.columns import IS_RECORD, PublishedColumn
from scrapegate.resources.published.database import INTERNAL, literal_list, union_all
from scrapegate.resources.published.evidence import CELLS, FORMS, add_evidence, create_evidence
from scrapegate.resources.published.reader import StoredTable, StoreReader
from scrapegate.resources.published.records import FIRST_OF_KEY, ROW_COLUMNS


@dataclass(frozen=True)
class CurrentRecords:
    """With `overlap`, `records` is a view of a table that has every tile's rows, with the repeats of a key marked."""

    reader: StoreReader
    columns: dict[str, PublishedColumn]
    overlap: bool

    @property
    def _table(self) -> str:
        return f"{INTERNAL}.records" if self.overlap else "records"

    @property
    def _fields(self) -> list[str]:
        return list(dict.fromkeys(column.field for column in self.columns.values()))

    def create(self) -> None:
        """Makes the tables anew, with no rows."""
        schema = {name: column.sql_type for name, column in self.columns.items()} | ROW_COLUMNS
        schema |= {"_key": "VARCHAR", "_is_repeat": "BOOLEAN"} if self.overlap else {}
        self.reader.fetch(f"CREATE OR REPLACE TABLE {self._table} AS {union_all(schema, [])}")
        if self.overlap:
            shown = f"SELECT * EXCLUDE (_key, _is_repeat) FROM {self._table} WHERE NOT _is_repeat"
            self.reader.fetch(f"CREATE OR REPLACE VIEW records AS {shown}")
        create_evidence(self.reader, self._fields)

    def replace(self, tiles: Collection[str], tables: Sequence[StoredTable]) -> int:
        """Deletes the rows of `tiles` and adds those in `tables`. Returns how many `records` then has."""
        reader, among = self.reader, f"IN {literal_list(tiles)}"
        if self.overlap:
            reader.fetch(f"CREATE TEMP TABLE left_keys AS SELECT _key FROM {self._table} WHERE _tile {among}")
        if tiles:
            delete(
                reader,
                f"{self._table} WHERE _tile {among}",
                *(f"{each} WHERE tile {among}" for each in (CELLS, FORMS)),
            )
        for scan in reader.scan_rows(tables):
            values = [*(column.as_typed(scan) for column in self.columns.values()), *ROW_COLUMNS]
            values += ["_key", "false"] if self.overlap else []
            reader.fetch(
                f"INSERT INTO {self._table} SELECT {', '.join(values)} {scan.from_clause} WHERE {IS_RECORD}"
            )
            add_evidence(reader, self._fields, scan)
        if self.overlap:
            self._mark_repeats({each.tables.tile for each in tables})
        return int(reader.fetch("SELECT count(*) FROM records")[0][0])

    def sort(self, tiles: Sequence[str]) -> None:
        """Writes all rows again, in the order of `tiles`."""
        order = f"list_position({literal_list(tiles)}, _tile), rowid"
        self.reader.fetch(f"CREATE OR REPLACE TABLE {self._table} AS FROM {self._table} ORDER BY {order}")

    def _mark_repeats(self, added: Collection[str]) -> None:
        """Only a key that has lost or gained a row can have another first row."""
        self.reader.fetch(f"""
            UPDATE {self._table} AS kept SET _is_repeat = NOT _is_repeat WHERE kept.rowid IN (
                SELECT rowid FROM {self._table} WHERE _key IN (
                    FROM left_keys UNION ALL SELECT _key FROM {self._table} WHERE _tile IN {literal_list(added)}
                ) QUALIFY _is_repeat = (row_number() OVER ({FIRST_OF_KEY}, rowid) = 1)
            )
        """)
