"""A tile's immutable files: Parquet tables and the JSON documents beside them, by day and id."""

import re
import zlib
from collections.abc import Collection, Iterable
from dataclasses import dataclass
from datetime import date
from typing import TYPE_CHECKING, TypeVar

import msgspec

from scrapegate.config.credentials import MAY_HOLD_KEY, with_keys_masked
from scrapegate.resources.store.day_entry import DayEntry, Publication, RowsRef, VerdictRef
from scrapegate.resources.store.objects import DamagedObject, Store, decompress, segment
from scrapegate.resources.store.raws import with_all_raws, without_repeated_raws

if TYPE_CHECKING:
    import pyarrow as pa
    import pyarrow.parquet as pq

T = TypeVar("T")

# Parquet's own checksums leave out the footer. This note in the footer is followed by the CRC-32 of all the
# other bytes of the file, in hex.
_CHECKSUM_MARK = b"scrapegate-crc32:"
_CHECKSUM_DIGITS = 8
# In the footer of each table that was written since credentials in URLs are masked.
_MASKED_MARK = b"scrapegate-masked"
_URL_COLUMNS = ("_url", "_listing_url", "_detail", "url")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")


def _checksum_of(file: bytes | bytearray) -> tuple[slice, bytes]:
    """Where the checksum stands, and what it must be."""
    start, view = file.rfind(_CHECKSUM_MARK) + len(_CHECKSUM_MARK), memoryview(file)
    end = start + _CHECKSUM_DIGITS
    return slice(start, end), b"%08x" % zlib.crc32(view[end:], zlib.crc32(view[:start]))


def _encoded(table: "pa.Table") -> bytes:
    import pyarrow as pa
    import pyarrow.parquet as pq

    sink = pa.BufferOutputStream()
    with pq.ParquetWriter(
        sink,
        table.schema,
        compression="zstd",
        store_schema=False,
        write_statistics=False,
        # Values that hardly repeat are smaller, and quicker to write, without a dictionary.
        dictionary_pagesize_limit=1 << 16,
        use_compliant_nested_type=False,
    ) as writer:
        writer.write_table(table, row_group_size=50_000)
        writer.add_key_value_metadata(
            {"checksum": _CHECKSUM_MARK + b"0" * _CHECKSUM_DIGITS, _MASKED_MARK: b""}
        )
    file = bytearray(sink.getvalue())
    place, checksum = _checksum_of(file)
    file[place] = checksum
    return bytes(file)


def _with_urls_masked(file: bytes) -> bytes:
    """A table that an earlier version wrote, without the keys that its URLs may hold. Values stay as published."""
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq

    stored = pq.ParquetFile(pa.BufferReader(file))
    urls = stored.read(
        [name for name in _URL_COLUMNS if name in stored.schema_arrow.names], use_threads=False
    )
    if not any(pc.any(pc.match_substring_regex(column, MAY_HOLD_KEY)).as_py() for column in urls.columns):
        return file
    table = stored.read()
    for name in urls.column_names:
        masked = pa.array([text and with_keys_masked(text) for text in urls[name].to_pylist()], pa.string())
        table = table.set_column(table.schema.get_field_index(name), name, masked)
    return _encoded(table)


@dataclass(frozen=True)
class Tables:
    store: Store
    source: str
    tile: str

    @property
    def prefix(self) -> str:
        return f"tables/{segment(self.source)}/{segment(self.tile)}"

    @property
    def pruned_key(self) -> str:
        """A copy of the ledger's pruned days. With it and the archive, a lost ledger can be made again."""
        return f"{self.prefix}/pruned.json.zst"

    def days(self) -> list[date]:
        """The days that have files, whether or not the ledger names them."""
        return [date.fromisoformat(name) for name in self.store.folders(self.prefix) if _DAY.fullmatch(name)]

    def table_key(self, day: date, id: str) -> str:
        return f"{self.prefix}/{day}/{id}.parquet"

    def document_key(self, day: date, id: str) -> str:
        return f"{self.prefix}/{day}/{id}.json.zst"

    def write(self, day: date, id: str, table: "pa.Table") -> None:
        self.store.put(self.table_key(day, id), _encoded(without_repeated_raws(table)))

    def checked(self, key: str) -> bytes:
        """The bytes of a table, or the JSON of a document. Raises `DamagedObject` unless they are as written."""
        data = self.store.get(key)
        if data is None:
            raise self.store.damaged(key)
        if key.endswith(".zst"):
            try:
                return decompress(data)
            except ValueError as error:
                raise self.store.damaged(key, error) from error
        place, checksum = _checksum_of(data)
        if data[place] != checksum:
            raise self.store.damaged(key, "it does not match its checksum")
        return data

    def damage(self, keys: Iterable[str]) -> dict[str, DamagedObject]:
        """Those of `keys` that cannot be read back."""
        found = {}
        for key in keys:
            try:
                self.checked(key)
            except DamagedObject as error:
                found[key] = error
        return found

    def files_of(self, day: date, *parts: RowsRef | VerdictRef | Publication | DayEntry | None) -> set[str]:
        """The keys of all that these parts of a ledger name."""
        keys: set[str] = set()
        for part in parts:
            tables: Iterable[str] = ()
            if isinstance(part, RowsRef):
                keys |= {self.document_key(day, part.id), self.table_key(day, part.id)}
            elif isinstance(part, VerdictRef):
                keys |= {self.document_key(day, part.id)} | self.files_of(day, part.rows_ref)
                tables = [part.table, part.id] if part.trusted else [part.table]
            elif isinstance(part, Publication):
                keys |= self.files_of(day, part.verdict_ref)
                tables = [part.carried, *part.runs.values()]
            elif part:
                keys |= self.files_of(day, part.rows_ref, part.verdict_ref, part.publication)
                tables = part.later_changes
            keys.update(self.table_key(day, id) for id in tables if id)
        return keys

    def read(self, day: date, id: str, parts: Collection[str] | None = None) -> "pa.Table":
        """With `parts`, only those columns of each field are read, beside the columns of the row.

        `raw` needs `text` and `tier` among them.
        """
        from scrapegate.table.rows import part_columns

        file = self.parquet(day, id)
        columns = None if parts is None else part_columns(file.schema_arrow.names, parts)
        return with_all_raws(file.read(columns, use_threads=file.metadata.num_rows > 10_000))

    def file(self, day: date, id: str) -> bytes:
        """A table as a Parquet file."""
        file = self.checked(self.table_key(day, id))
        return file if file.rfind(_MASKED_MARK) >= 0 else _with_urls_masked(file)

    def parquet(self, day: date, id: str) -> "pq.ParquetFile":
        import pyarrow as pa
        import pyarrow.parquet as pq

        return pq.ParquetFile(pa.BufferReader(self.file(day, id)), pre_buffer=False)

    def save(self, day: date, id: str, document: object) -> None:
        self.store.save(self.document_key(day, id), document)

    def load(self, day: date, id: str, kind: type[T]) -> T:
        key = self.document_key(day, id)
        try:
            return msgspec.json.decode(self.checked(key), type=kind)
        except ValueError as error:
            raise self.store.damaged(key, error) from error
