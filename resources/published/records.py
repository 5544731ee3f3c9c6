"""The SQL of the published tables `records` and `history`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scrapegate.resources.published.columns import IS_RECORD, PublishedColumn, field_columns, field_uses
from scrapegate.resources.published.database import union_all
from scrapegate.resources.published.reader import RowScan, StoredTable, StoreReader
from scrapegate.source.definition import Source

ROW_COLUMNS = {"_tile": "VARCHAR", "_day": "DATE", "_url": "VARCHAR"}
# With `overlap`, the order in which the rows of a key have a claim to be shown.
FIRST_OF_KEY = "PARTITION BY _key ORDER BY _day DESC, _tile"


@dataclass(frozen=True)
class RecordsTable:
    """The records in some stored tables, in the published columns. Nothing is read until they are asked for."""

    source: Source
    tables: Sequence[StoredTable]
    # Whether each key comes only once: from its newest day, and then from the first tile by name.
    overlap: bool

    def select(self, reader: StoreReader) -> str:
        """A query in which each value has its SQL type."""
        columns = self._columns(reader, with_digits=True)
        return self._query(reader, columns, PublishedColumn.as_typed, lambda column: column.sql_type)

    def select_texts(self, reader: StoreReader) -> str:
        """A query in which each value is its canonical text."""
        return self._query(reader, self._columns(reader), PublishedColumn.as_text, lambda column: "VARCHAR")

    def own_columns(self, reader: StoreReader) -> list[str]:
        """The columns that hold no scraped text. A unit may be such text, as `servings` is, and a zone may not."""
        columns = self._columns(reader)
        return ["_tile", "_day"] + [
            name
            for name, column in columns.items()
            if not (column.type.is_textual if column.part == "text" else name.endswith("_unit"))
        ]

    def select_json(self, reader: StoreReader) -> str:
        """A query in which a value is JSON if it is written without quotes, and otherwise its canonical text."""
        columns = self._columns(reader)
        return self._query(reader, columns, PublishedColumn.as_json, lambda column: column.json_sql_type)

    def _columns(self, reader: StoreReader, with_digits: bool = False) -> dict[str, PublishedColumn]:
        return field_columns(self.source, field_uses(reader, self.tables, with_digits).values())

    def _query(
        self,
        reader: StoreReader,
        columns: dict[str, PublishedColumn],
        value_of: Callable[[PublishedColumn, RowScan], str],
        type_of: Callable[[PublishedColumn], str],
    ) -> str:
        selects = [
            f"""
            SELECT {", ".join([*(value_of(column, scan) for column in columns.values()), *ROW_COLUMNS])}
            {scan.from_clause} WHERE {IS_RECORD}
            {"AND (filename, file_row_number) NOT IN (FROM repeats)" if self.overlap else ""}
            """
            for scan in reader.scan_rows(self.tables)
        ]
        query = union_all({name: type_of(column) for name, column in columns.items()} | ROW_COLUMNS, selects)
        if not (self.overlap and self.tables):
            return query
        return f"""
            WITH repeats AS (
                SELECT filename, file_row_number FROM {reader.read_parquet(self.tables)} WHERE {IS_RECORD}
                QUALIFY row_number() OVER ({FIRST_OF_KEY}, file_row_number) > 1
            ) {query}
        """
