"""The SQL of the published tables `records` and `history`."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scrapegate.resources.published.columns import IS_RECORD, FieldColumn, field_columns, with_sql_types
from scrapegate.resources.published.database import union_all
from scrapegate.resources.published.reader import RowScan, StoredTable, StoreReader
from scrapegate.source.definition import Source

_ROW_COLUMNS = {"_tile": "VARCHAR", "_day": "DATE", "_url": "VARCHAR"}


@dataclass(frozen=True)
class RecordsTable:
    """The records in some stored tables, in the published columns. Nothing is read until they are asked for."""

    source: Source
    tables: Sequence[StoredTable]
    # Whether each key comes only once: from its newest day, and then from the first tile by name.
    overlap: bool

    def select(self, reader: StoreReader) -> str:
        """A query in which each value has its SQL type."""
        scans = reader.scan_rows(self.tables)
        columns = with_sql_types(reader, field_columns(reader, self.source, scans), scans)
        return self._query(reader, columns, FieldColumn.as_typed, lambda column: column.sql_type)

    def select_texts(self, reader: StoreReader) -> str:
        """A query in which each value is its canonical text."""
        columns = field_columns(reader, self.source, reader.scan_rows(self.tables))
        return self._query(reader, columns, FieldColumn.as_text, lambda column: "VARCHAR")

    def own_columns(self, reader: StoreReader) -> list[str]:
        """The columns that hold no scraped text. A unit may be such text, as `servings` is, and a zone may not."""
        columns = field_columns(reader, self.source, reader.scan_rows(self.tables))
        return ["_tile", "_day"] + [
            name
            for name, column in columns.items()
            if not (column.type.is_textual if column.part == "text" else name.endswith("_unit"))
        ]

    def select_json(self, reader: StoreReader) -> str:
        """A query in which a value is JSON if it is written without quotes, and otherwise its canonical text."""
        columns = field_columns(reader, self.source, reader.scan_rows(self.tables))
        return self._query(reader, columns, FieldColumn.as_json, lambda column: column.json_sql_type)

    def _query(
        self,
        reader: StoreReader,
        columns: dict[str, FieldColumn],
        value_of: Callable[[FieldColumn, RowScan], str],
        type_of: Callable[[FieldColumn], str],
    ) -> str:
        selects = [
            f"""
            SELECT {", ".join([*(value_of(column, scan) for column in columns.values()), *_ROW_COLUMNS])}
            {scan.from_clause} WHERE {IS_RECORD}
            {"AND (filename, file_row_number) NOT IN (FROM repeats)" if self.overlap else ""}
            """
            for scan in reader.scan_rows(self.tables)
        ]
        query = union_all({name: type_of(column) for name, column in columns.items()} | _ROW_COLUMNS, selects)
        if not (self.overlap and self.tables):
            return query
        return f"""
            WITH repeats AS (
                SELECT filename, file_row_number FROM {reader.read_parquet(self.tables)} WHERE {IS_RECORD}
                QUALIFY row_number() OVER (PARTITION BY _key ORDER BY _day DESC, _tile, file_row_number) > 1
            ) {query}
        """
