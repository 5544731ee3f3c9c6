"""What an export writes, and the manifest that says how complete it is."""

import codecs
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from datetime import date
from enum import StrEnum
from functools import cached_property
from typing import Any, BinaryIO, Self

import msgspec

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.health.manifest import describe_manifest
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive, Attempt
from scrapegate.resources.project import chosen_tiles
from scrapegate.resources.published import formats
from scrapegate.resources.published.export_file import ExportFile, write_export_file
from scrapegate.resources.published.reader import StoreReader, open_reader
from scrapegate.resources.published.records import RecordsTable
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY


class ExportFormat(StrEnum):
    JSONL = "jsonl"
    CSV = "csv"
    PARQUET = "parquet"
    WARC = "warc"

    @classmethod
    def of_file(cls, file: ExportFile | None) -> "ExportFormat":
        """The format that the file's name ends in, or else JSON Lines."""
        name = file.name.lower().replace(".warc.gz", ".warc") if file else ""
        return next((each for each in cls if name.endswith(f".{each}")), cls.JSONL)

    @property
    def is_text(self) -> bool:
        return self in (ExportFormat.JSONL, ExportFormat.CSV)


class ExportTable(StrEnum):
    RECORDS = "records"
    CHANGES = "changes"
    QUARANTINE = "quarantine"
    HISTORY = "history"

    @property
    def has_many_days(self) -> bool:
        return self in (ExportTable.CHANGES, ExportTable.HISTORY)


@dataclass(frozen=True)
class Export:
    """One table in one format, as it stands or as it stood on `day`."""

    # Limited to the `chosen` tiles.
    tables: SourceTables
    # Empty for all tiles.
    chosen: list[str]
    day: date | None
    table: ExportTable
    format: ExportFormat
    # The first and last day of a table that has many.
    first: date | None = None
    last: date | None = None

    @classmethod
    def prepare(
        cls,
        store: Store,
        source: Source,
        tiles: Sequence[str],
        day: date | None,
        table: ExportTable,
        format: ExportFormat,
        first: date | None = None,
        last: date | None = None,
    ) -> Self:
        """Raises `UsageError` for a tile, day or table that is not there to export."""
        if (first or last) and (day or not table.has_many_days):
            raise UsageError(
                "--from and --to go with `--table history` or `--table changes`, and without --day."
            )
        if first and last and first > last:
            raise UsageError(f"--from {first} is after --to {last}. Swap them.")
        tables, chosen = SourceTables.open(store, source), list(dict.fromkeys(tiles))
        # A retired tile still has its past days.
        known = tables.tiles if day or table.has_many_days else tables.tile_names()
        chosen_tiles(source, [name for name in chosen if name not in known])
        if chosen:
            tables = replace(
                tables, tiles={name: tables.tiles[name] for name in chosen if name in tables.tiles}
            )
        export = cls(tables, chosen, day, table, format, first, last)
        if format is ExportFormat.WARC:
            export._require_pages()
        elif day:
            export._require_day(day)
        return export

    def _require_pages(self) -> None:
        if self.table is not ExportTable.RECORDS:
            raise UsageError(f"A WARC holds pages, not {self.table}. Choose another --format.")
        if not self._attempts:
            when = f" on {self.day}" if self.day else ""
            raise UsageError(f"No pages of {self.tables.source.name} are archived{when}.")

    def _require_day(self, day: date) -> None:
        source = self.tables.source
        ran = [each for ledger in self.tables.ledgers.values() for each in ledger.days]
        if day > max([clock.today(source.timezone), *ran]):
            raise UsageError(f"--day {day} is in the future. Leave it out for the current rows.")
        if day < min(ran, default=date.max):
            first = f"Its first day is {min(ran)}." if ran else f"Start with `scrapegate run {source.name}`."
            raise UsageError(f"{source.name} had not run by {day}. {first}")

    @property
    def default_file_name(self) -> str:
        words = [self.tables.source.name]
        if self.table is not ExportTable.RECORDS:
            words.append(self.table)
        if self.day:
            words.append(str(self.day))
        words += [f"{word}-{day}" for word, day in (("from", self.first), ("to", self.last)) if day]
        return "-".join(words) + (".warc.gz" if self.format is ExportFormat.WARC else f".{self.format}")

    @property
    def tiles_behind(self) -> list[TileHealth]:
        """The tiles that did not publish the day that is asked for, or else the newest day of any tile."""
        newest = self.day or max((each.day for each in self._health if each.day), default=None)
        return [
            each for each in self._health if not each.verdict.is_published or each.published_day != newest
        ]

    def write_file(self, file: ExportFile) -> int:
        """Writes the file and its manifest. Returns the number of rows, or of a WARC's responses."""
        return write_export_file(file, lambda out: self.write(out, file.name), self._manifest())

    def write(self, out: BinaryIO, file_name: str = "") -> int:
        """Writes the contents of the file `file_name`, or what standard output gets if that is empty."""
        if self.format is ExportFormat.WARC:
            # The other formats start sooner without warcio and the HTTP code.
            from scrapegate.resources.warc import export_warc

            return export_warc(
                self._archive, self._attempts, out, gzip=not file_name.lower().endswith(".warc")
            )
        if self.format is ExportFormat.CSV and file_name:
            # Without it, Excel reads the file in a legacy encoding.
            out.write(codecs.BOM_UTF8)
        with open_reader() as reader:
            # Each further thread would hold rows in memory until it is their turn to be written.
            reader.fetch("SET threads = 1")
            if self.format is ExportFormat.CSV:
                return formats.write_csv(reader.connection, self._query(reader), out, self._own_cells(reader))
            write = formats.write_jsonl if self.format is ExportFormat.JSONL else formats.write_parquet
            return write(reader.connection, self._query(reader), out)

    def _is_wanted(self, tile: str, day: date) -> bool:
        return self.day in (None, day) and (self.first or day) <= day <= (self.last or day)

    @cached_property
    def _records(self) -> RecordsTable:
        is_history = self.table is ExportTable.HISTORY
        return self.tables.history(self._is_wanted) if is_history else self.tables.records(self.day)

    def _own_cells(self, reader: StoreReader) -> dict[str, str]:
        """By column, the SQL condition under which a cell holds no scraped text."""
        if self.table in (ExportTable.RECORDS, ExportTable.HISTORY):
            return dict.fromkeys(self._records.own_columns(reader), "true")
        # A change may be older than its field's type, so only a value's shape can tell.
        zones = {name: rf"regexp_full_match({name}, '[+-]\d\d:\d\d')" for name in ("old_unit", "new_unit")}
        return {"tile": "true", **zones}

    def _query(self, reader: StoreReader) -> str:
        if self.table is ExportTable.QUARANTINE:
            return self.tables.quarantine(self.day).select(reader)
        if self.table is ExportTable.CHANGES:
            events = self.tables.changes(self._is_wanted).select(reader)
            as_text = (
                f"SELECT * REPLACE (strftime(run_at, '%Y-%m-%dT%H:%M:%S.%f+00:00') AS run_at) FROM ({events})"
            )
            return events if self.format is ExportFormat.PARQUET else as_text
        records = self._records
        if self.format is ExportFormat.JSONL:
            return records.select_json(reader)
        return records.select_texts(reader) if self.format is ExportFormat.CSV else records.select(reader)

    @cached_property
    def _archive(self) -> Archive:
        return Archive(self.tables.store, self.tables.source.name)

    @cached_property
    def _attempts(self) -> list[Attempt]:
        """What a WARC holds."""
        return [
            attempt
            for tile in self.chosen or [DISCOVERY, *self._archive.tiles()]
            for day in ([self.day] if self.day else self._archive.days(tile))
            for attempt in self._archive.attempts(tile, day)
        ]

    @cached_property
    def _health(self) -> list[TileHealth]:
        tables = self.tables
        names = set(self.chosen or [DISCOVERY, *tables.tile_names(self.day)])
        health = source_health(tables.store, tables.source, self.day, tables.tiles)
        return [each for each in health if each.tile in names]

    def _manifest(self) -> dict[str, Any]:
        def tiles(*verdicts: TileState) -> list[dict[str, object]]:
            return [
                {"tile": each.tile, "published_day": each.published_day, "age_days": each.age_days}
                for each in self._health
                if each.verdict in verdicts
            ]

        return {
            "source": self.tables.source.name,
            "table": "raw_pages" if self.format is ExportFormat.WARC else self.table,
            "format": self.format,
            "day": self.day,
            "from": self.first,
            "to": self.last,
            "exported_at": clock.now(),
            "complete": not self.tiles_behind,
            "held": tiles(TileState.HELD, TileState.CRASHED),
            "vanished": tiles(TileState.VANISHED),
            "never_ran": tiles(TileState.NEVER_RAN),
            "mutes": [
                {"tile": each.tile, **msgspec.structs.asdict(mute)}
                for each in self._health
                for mute in each.mutes
            ],
            "tiles": list(self._tile_manifests()),
        }

    def _tile_manifests(self) -> Iterator[dict[str, Any]]:
        """Each tile's health, with the manifest of the rows that are exported."""
        delivered = {}
        for tile, day, publication in self.tables.publications(self.day):
            delivered[tile.name] = describe_manifest(tile.manifest(day, publication.verdict_ref))
            del delivered[tile.name]["listing_pages"]
        for each in self._health:
            yield each.as_json() | {"delivered": delivered.get(each.tile)}
