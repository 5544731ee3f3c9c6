"""A tile's immutable files: Parquet tables and the JSON documents beside them, by day and id."""

from collections.abc import Collection
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, TypeVar

from resources.store import Store, segment

if TYPE_CHECKING:
    import pyarrow as pa

T = TypeVar("T")


@dataclass(frozen=True)
class Tables:
    store: Store
    source: str
    tile: str

    @property
    def prefix(self) -> str:
        return f"tables/{segment(self.source)}/{segment(self.tile)}"

    def table_key(self, day: date, id: str) -> str:
        return f"{self.prefix}/{day}/{id}.parquet"

    def document_key(self, day: date, id: str) -> str:
        return f"{self.prefix}/{day}/{id}.json.zst"

    def write(self, day: date, id: str, table: "pa.Table") -> None:
        import pyarrow as pa
        import pyarrow.parquet as pq

        sink = pa.BufferOutputStream()
        pq.write_table(
            table,
            sink,
            compression="zstd",
            row_group_size=50_000,
            store_schema=False,
            write_statistics=False,
            write_page_checksum=True,
            use_compliant_nested_type=False,
        )
        self.store.put(self.table_key(day, id), sink.getvalue().to_pybytes())

    def read(self, day: date, id: str, parts: Collection[str] | None = None) -> "pa.Table":
        """With `parts`, only those columns of each field are read, beside the columns of the row."""
        import pyarrow as pa
        import pyarrow.parquet as pq

        key = self.table_key(day, id)
        data = self.store.get(key)
        if data is None:
            raise self.store.damaged(key)
        try:
            file = pq.ParquetFile(pa.BufferReader(data), page_checksum_verification=True)
            columns = None
            if parts is not None:
                names = file.schema_arrow.names
                columns = [name for name in names if "." not in name or name.partition(".")[2] in parts]
            return file.read(columns, use_threads=len(data) > 1_000_000)
        except (pa.ArrowException, OSError) as error:
            raise self.store.damaged(key, error) from error

    def save(self, day: date, id: str, document: object) -> None:
        self.store.save(self.document_key(day, id), document)

    def load(self, day: date, id: str, kind: type[T]) -> T:
        key = self.document_key(day, id)
        document = self.store.load(key, kind)
        if document is None:
            raise self.store.damaged(key)
        return document
