"""Which stored tables make up each published table. The published file, `export` and `sql` share this."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date
from functools import partial
from typing import Self

from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.delivery.manifest_table import ManifestDay, manifest_days, manifest_table
from scrapegate.pipeline_assets.health.manifest import days_spanned
from scrapegate.pipeline_assets.stored.tile import TileStore, all_tiles
from scrapegate.resources.published import queries
from scrapegate.resources.published.batches import BatchedTable
from scrapegate.resources.published.reader import StoredTable, StoreReader
from scrapegate.resources.published.records import RecordsTable
from scrapegate.resources.store.day_entry import DayEntry, Publication
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source

# Says whether to read a tile's day.
DayFilter = Callable[[str, date], bool]


def every_day(tile: str, day: date) -> bool:
    return True


@dataclass(frozen=True)
class SourceTables:
    """A source's published tables, as of the moment when the ledgers of `tiles` were read.

    Ledgers name only files that never change, so a run that goes on meanwhile has no effect on the rows.
    """

    store: Store
    source: Source
    tiles: Mapping[str, TileStore]

    @classmethod
    def open(cls, store: Store, source: Source) -> Self:
        return cls(store, source, all_tiles(store, source.name, source.tiles))

    @property
    def ledgers(self) -> dict[str, Ledger]:
        return {name: tile.ledger for name, tile in self.tiles.items()}

    def tile(self, name: str) -> TileStore:
        """One that has never run has an empty ledger."""
        return self.tiles.get(name) or TileStore(self.store, Ledger(self.source.name, name))

    def tile_names(self, day: date | None = None) -> list[str]:
        """The source's tiles now, or on `day`. One that has left the source file counts until it is retired."""
        stored = (name for name, tile in self.tiles.items() if not tile.ledger.is_retired(day or date.max))
        return list(dict.fromkeys([*self.source.tiles, *stored]))

    def publications(self, day: date | None = None) -> Iterator[tuple[TileStore, date, Publication]]:
        """Each tile's newest publication, up to `day` if that is given."""
        for name in self.tile_names(day):
            if (tile := self.tiles.get(name)) and (found := tile.ledger.published_until(day or date.max)):
                yield tile, *found

    def records(self, day: date | None = None) -> RecordsTable:
        """The records as they stand, or as they stood on `day`."""
        return RecordsTable(self.source, list(self._record_tables(day)), self.source.overlap)

    def evidence(self) -> BatchedTable[StoredTable]:
        return _batched(queries.evidence, self._record_tables(None))

    def quarantine(self, day: date | None = None) -> BatchedTable[StoredTable]:
        """The rejected rows of each tile's newest day with a verdict, held or not."""
        names = set(self.tile_names(day))
        days = self._days(lambda tile, each: tile in names and each <= (day or date.max))
        newest = {tile.name: each for tile, each, entry in days if entry.verdict_ref}
        return self.quarantine_history(lambda tile, each: newest.get(tile) == each)

    def suspects(self) -> BatchedTable[StoredTable]:
        trusted_values = (
            StoredTable(tile.tables, day, publication.verdict_ref.id)
            for tile, day, publication in self.publications()
            if publication.verdict_ref.trusted
        )
        return _batched(queries.suspects, trusted_values)

    def changes(self, wanted: DayFilter = every_day) -> BatchedTable[StoredTable]:
        tables = [each for tile, day, _ in self._days(wanted) for each in change_tables(tile, day)]
        tables += [
            StoredTable(tile.tables, day, retirement.changes)
            for tile, day, entry in self._days(every_day)
            if (retirement := entry.retirement) and retirement.changes and wanted(tile.name, retirement.day)
        ]
        return _batched(queries.changes, tables)

    def manifest(self, wanted: DayFilter = every_day) -> BatchedTable[ManifestDay]:
        days, names = days_spanned(self.ledgers.values()), dict.fromkeys([*self.source.tiles, *self.tiles])
        rows = (each for name in names for each in manifest_days(self.source, self.tile(name), days))
        return manifest_table(each for each in rows if wanted(each.tile.name, each.day))

    def history(self, wanted: DayFilter = every_day) -> RecordsTable:
        """The records that were read on each published day."""
        tables = [
            StoredTable(tile.tables, day, entry.publication.verdict_ref.table)
            for tile, day, entry in self._days(wanted)
            if entry.publication
        ]
        return RecordsTable(self.source, tables, overlap=False)

    def evidence_history(self, wanted: DayFilter = every_day) -> BatchedTable[StoredTable]:
        """The evidence of every judged row. If a day has both published and held rows, the published ones."""
        tables = (
            StoredTable(tile.tables, day, verdict.table)
            for tile, day, entry in self._days(wanted)
            if (verdict := entry.publication.verdict_ref if entry.publication else entry.verdict_ref)
        )
        return _batched(partial(queries.evidence, statuses=list(RowStatus)), tables)

    def quarantine_history(self, wanted: DayFilter = every_day) -> BatchedTable[StoredTable]:
        tables = (
            StoredTable(tile.tables, day, entry.verdict_ref.table)
            for tile, day, entry in self._days(wanted)
            if entry.verdict_ref and entry.verdict_ref.rejected
        )
        return _batched(queries.quarantine, tables)

    def _record_tables(self, until: date | None) -> Iterator[StoredTable]:
        """In an incremental source, the records that are carried from earlier days count too."""
        for tile, day, publication in self.publications(until):
            yield StoredTable(tile.tables, day, publication.verdict_ref.table)
            if publication.accumulates and publication.carried:
                yield StoredTable(tile.tables, day, publication.carried)

    def _days(self, wanted: DayFilter) -> Iterator[tuple[TileStore, date, DayEntry]]:
        for name, tile in self.tiles.items():
            yield from (
                (tile, day, entry) for day, entry in sorted(tile.ledger.days.items()) if wanted(name, day)
            )


def change_tables(tile: TileStore, day: date) -> list[StoredTable]:
    """The tables of a day's change events, oldest first: each run's, and then each re-parse's."""
    entry = tile.ledger.days[day]
    ids = [*(entry.publication.runs.values() if entry.publication else ()), *entry.corrections]
    return [StoredTable(tile.tables, day, id) for id in ids if id]


def _batched(
    query: Callable[[StoreReader, Sequence[StoredTable]], str], tables: Iterable[StoredTable]
) -> BatchedTable[StoredTable]:
    return BatchedTable({each.batch: each for each in tables}, query)
