"""The files of a tile that a run is taking through its days."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import date

import pyarrow as pa

from scrapegate.resources.store.objects import Store
from scrapegate.resources.store.tables import Tables
from scrapegate.table.rows import with_parts

# A larger table is read again on the next day, so that its memory is free meanwhile.
_MOST_KEPT_ROWS = 10_000
# So that the day's other files need not wait for its rows.
_WRITERS = 2

# By key, and by the parts that were read.
_Kept = dict[tuple[str, frozenset[str] | None], pa.Table]


class WorkingTables(Tables):
    """Writes in other threads, and keeps the tables that this day and the one before have used.

    Nothing is sure to be stored until `finish_day` has returned.
    """

    def __init__(self, store: Store, source: str, tile: str) -> None:
        super().__init__(store, source, tile)
        self._writer = ThreadPoolExecutor(_WRITERS)
        self._writes: list[tuple[str, Future[None]]] = []
        self._today: _Kept = {}
        self._yesterday: _Kept = {}

    def write(self, day: date, id: str, table: pa.Table) -> None:
        key = self.table_key(day, id)
        # A table that is made from the last day's would otherwise gain chunks every day.
        self._today[key, None] = table.combine_chunks() if len(table) <= _MOST_KEPT_ROWS else table
        self._writes.append((key, self._writer.submit(super().write, day, id, table)))

    def save(self, day: date, id: str, document: object) -> None:
        self._writes.append(
            (self.document_key(day, id), self._writer.submit(super().save, day, id, document))
        )

    def checked(self, key: str) -> bytes:
        for written, write in self._writes:
            if written == key:
                write.result()
        return super().checked(key)

    def read(self, day: date, id: str, parts: Collection[str] | None = None) -> pa.Table:
        key, kept = self.table_key(day, id), self._yesterday | self._today
        name = (key, None if parts is None or (key, None) in kept else frozenset(parts))
        table = self._today[name] = kept[name] if name in kept else super().read(day, id, parts)
        return table if parts is None else with_parts(table, parts)

    def finish_day(self) -> None:
        """Waits for every write, and raises the error of the first that failed."""
        writer, writes, used = self._writer, self._writes, self._today
        self._writer, self._writes, self._today, self._yesterday = ThreadPoolExecutor(_WRITERS), [], {}, {}
        writer.shutdown()
        for _, write in writes:
            write.result()
        self._yesterday = {name: table for name, table in used.items() if len(table) <= _MOST_KEPT_ROWS}
