"""The files of a tile that a run is taking through its days."""

from collections.abc import Collection
from concurrent.futures import Future, ThreadPoolExecutor, wait
from datetime import date

import pyarrow as pa

from scrapegate.resources.store.objects import Store
from scrapegate.resources.store.tables import Tables
from scrapegate.table.rows import with_parts

# A larger table is in memory only on its own day.
MOST_KEPT_ROWS = 10_000
# So that the day's other files need not wait for its rows.
_THREADS = 2

# A table's key, and the parts that were read.
_Name = tuple[str, frozenset[str] | None]


class WorkingTables(Tables):
    """Writes in other threads, and keeps the tables that this day and the one before have used.

    Nothing is sure to be stored until `finish_day` has returned.
    """

    def __init__(self, store: Store, source: str, tile: str) -> None:
        super().__init__(store, source, tile)
        self._threads, self._plain = ThreadPoolExecutor(_THREADS), Tables(store, source, tile)
        self._writes: list[tuple[str, Future[None]]] = []
        self._today: dict[_Name, pa.Table] = {}
        self._yesterday: dict[_Name, pa.Table] = {}
        self._prefetched: dict[date, tuple[_Name, Future[pa.Table]]] = {}

    def write(self, day: date, id: str, table: pa.Table) -> None:
        key = self.table_key(day, id)
        # A table that is made from the last day's would otherwise gain chunks every day.
        self._today[key, None] = table.combine_chunks() if len(table) <= MOST_KEPT_ROWS else table
        self._writes.append((key, self._threads.submit(self._plain.write, day, id, table)))

    def save(self, day: date, id: str, document: object) -> None:
        key = self.document_key(day, id)
        self._writes.append((key, self._threads.submit(self._plain.save, day, id, document)))

    def checked(self, key: str) -> bytes:
        for written, write in self._writes:
            if written == key:
                write.result()
        return super().checked(key)

    def prefetch(self, day: date, id: str, parts: Collection[str] | None) -> None:
        """Starts to read a table that the next day is likely to need."""
        name = self.table_key(day, id), None if parts is None else frozenset(parts)
        self._prefetched[day] = name, self._threads.submit(self._plain.read, day, id, parts)

    def read(self, day: date, id: str, parts: Collection[str] | None = None) -> pa.Table:
        key, kept = self.table_key(day, id), self._yesterday | self._today
        # A table that could not be prefetched is read again, since it may have been repaired.
        if (early := self._prefetched.pop(day, None)) and not early[1].exception():
            self._yesterday[early[0]] = kept[early[0]] = early[1].result()
        name = (key, None if parts is None or (key, None) in kept else frozenset(parts))
        table = self._today[name] = kept[name] if name in kept else super().read(day, id, parts)
        return table if parts is None else with_parts(table, parts)

    def finish_day(self, day: date) -> None:
        """Waits for every write, and raises the error of the first that failed."""
        writes, used = [write for _, write in self._writes], self._today
        self._writes, self._today, self._yesterday = [], {}, {}
        self._prefetched.pop(day, None)
        wait(writes)
        for write in writes:
            write.result()
        self._yesterday = {name: table for name, table in used.items() if len(table) <= MOST_KEPT_ROWS}
