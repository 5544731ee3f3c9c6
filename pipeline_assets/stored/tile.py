"""`TileStore`, the one reader of a tile's stored data."""

from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Self

from scrapegate.checks.structs.verdict import FieldFigures, Verdict
from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.stored.manifest import Manifest, ManifestFields
from scrapegate.resources.store.day_entry import RowsRef, VerdictRef
from scrapegate.resources.store.ledger import Ledger, ledger_key, load_ledger, readable_ledgers, spare_key
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.resources.store.tables import Tables
from scrapegate.table.summary import Extraction

if TYPE_CHECKING:
    import pyarrow as pa


@dataclass
class TileStore:
    """A tile's ledger, and the files that it names. Reading one that is missing or damaged raises `DamagedObject`."""

    store: Store
    ledger: Ledger

    @classmethod
    def open(cls, store: Store, source: str, tile: str) -> Self:
        """A tile that has never run has an empty ledger."""
        return cls(store, load_ledger(store, source, tile))

    @property
    def name(self) -> str:
        return self.ledger.tile

    @cached_property
    def tables(self) -> Tables:
        return Tables(self.store, self.ledger.source, self.ledger.tile)

    def manifest(self, day: date, ref: VerdictRef) -> Manifest:
        return self.tables.load(day, ref.id, Manifest).with_keys_masked()

    def verdict(self, day: date, ref: VerdictRef) -> Verdict:
        return self.manifest(day, ref).verdict

    def field_figures(self, day: date, ref: VerdictRef) -> dict[str, FieldFigures]:
        return self.tables.load(day, ref.id, ManifestFields).verdict.figures.fields

    def extraction(self, day: date, ref: RowsRef) -> Extraction:
        return self.tables.load(day, ref.id, Extraction)

    def rows(self, day: date, ref: RowsRef, parts: Collection[str] | None = None) -> "pa.Table":
        """The rows as they were read, before any verdict. `parts` limits the columns of each field."""
        return self.tables.read(day, ref.id, parts)

    def judged_rows(self, day: date, ref: VerdictRef, parts: Collection[str] | None = None) -> "pa.Table":
        """The rows as the verdict left them, with those of unseen templates quarantined."""
        return self.tables.read(day, ref.table, parts)

    def records(self, day: date, ref: VerdictRef, parts: Collection[str] | None = None) -> "pa.Table":
        """Those of the judged rows that are records."""
        from scrapegate.table.rows import with_status

        return with_status(self.judged_rows(day, ref, parts), RowStatus.RECORD)

    def before_filter(self, day: date, ref: VerdictRef, parts: Collection[str] | None = None) -> "pa.Table":
        """The records as the checks saw them: with the rows that `where` filtered."""
        from scrapegate.table.rows import before_filter

        return before_filter(self.judged_rows(day, ref, parts))

    def extracted_days(self) -> Iterator[tuple[Extraction, "pa.Table"]]:
        """Each day's rows as they were last read, oldest first, whether or not they were published."""
        for day, entry in sorted(self.ledger.days.items()):
            if entry.rows_ref:
                yield self.extraction(day, entry.rows_ref), self.rows(day, entry.rows_ref)


def lacks_ledger(tables: Tables) -> bool:
    """Whether both copies are missing though the tile has run. A killed first run leaves only one day's files."""
    key = ledger_key(tables.source, tables.tile)
    return not any(map(tables.store.exists, (key, spare_key(key)))) and len(tables.days()) > 1


def _missing_ledgers(store: Store, source: str, tiles: Collection[str]) -> dict[str, DamagedObject]:
    """One listing rules out the tiles that have never run, of which a new grid has thousands."""
    folders = set(store.folders(f"tables/{segment(source)}") if tiles else ())
    lost = (each for each in tiles if segment(each) in folders and lacks_ledger(Tables(store, source, each)))
    return {key: store.damaged(key) for key in sorted(ledger_key(source, tile) for tile in lost)}


def readable_tiles(
    store: Store, source: str, listed: Iterable[str] = ()
) -> tuple[dict[str, TileStore], dict[str, DamagedObject]]:
    """The tiles that have ever run, by name, and the errors of the ledgers that cannot be read, by key.

    Those include the ledgers of `listed` tiles that are missing.
    """
    ledgers, lost = readable_ledgers(store, source)
    lost = _missing_ledgers(store, source, set(listed).difference(ledgers)) | lost
    return {name: TileStore(store, ledger) for name, ledger in ledgers.items()}, lost


def all_tiles(store: Store, source: str, listed: Iterable[str] = ()) -> dict[str, TileStore]:
    """The tiles that have ever run, by name. Raises `DamagedObject` rather than leave one out."""
    tiles, lost = readable_tiles(store, source, listed)
    for error in lost.values():
        raise error
    return tiles
