"""Drops what a source no longer needs. A file is deleted only after whatever names it, so a kill is safe."""

import shutil
from collections.abc import Collection, Iterable
from contextlib import suppress
from datetime import date
from pathlib import Path

from msgspec import Struct

from scrapegate.pipeline_assets.health.clock import ClockError, clock_is_behind, refuse_pause
from scrapegate.pipeline_assets.operations.retention import retained
from scrapegate.pipeline_assets.operations.verifying import missing_attempts
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename
from scrapegate.pipeline_assets.stored.tile import TileStore, lacks_ledger
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive, Attempt
from scrapegate.resources.locks.project_locks import local_lock, tile_lock, tile_locks, upkeep_lock
from scrapegate.resources.model.answers import AnswerArchive
from scrapegate.resources.parsing.cache import cache_is_current, cache_key
from scrapegate.resources.project import Project
from scrapegate.resources.store.disk import PARTIAL_SUFFIX
from scrapegate.resources.store.ledger import (
    Ledger,
    ledger_key,
    readable_ledgers,
    save_ledger,
    spare_key,
)
from scrapegate.resources.store.objects import DamagedObject, segment
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY


class PruneResult(Struct):
    """What was dropped, or would be. `days` counts tile days."""

    source: str
    dry_run: bool
    days: int = 0
    attempts: int = 0
    files: int = 0
    bytes: int = 0
    # What was left alone, because damage hides what it needs.
    skipped: list[str] = []


class Pruner:
    def __init__(self, project: Project, source: Source, keep_days: int | None, dry_run: bool) -> None:
        self._project, self._store, self._source = project, project.store, source
        self._archive = Archive(self._store, source.name)
        today = clock.today(source.timezone).toordinal()
        self._cutoff = date.min if keep_days is None else date.fromordinal(max(1, today - keep_days))
        self._dry_run = dry_run
        self._result = PruneResult(source.name, dry_run)

    def prune(self, progress: Progress) -> PruneResult:
        name = self._source.name
        with upkeep_lock(self._project, name):
            refuse_unfinished_rename(self._store, name)
            stored = readable_ledgers(self._store, name)[0]
            if self._cutoff > date.min:
                self._check_clock(stored.values())
            tiles = sorted({*self._source.tiles, *stored, *self._archive.tiles()})
            ledgers = []
            for done, tile in enumerate(tiles):
                progress(f"Tiles of {name}", done, len(tiles))
                try:
                    with tile_lock(self._project, name, tile):
                        ledgers.append(self._prune_tile(tile))
                except DamagedObject as error:
                    self._result.skipped.append(f"Tile {tile} was not pruned: {error}")
            try:
                self._prune_archive(tiles, ledgers)
            except DamagedObject as error:
                self._result.skipped.append(f"The archive was not pruned: {error}")
            progress("Tiles", len(tiles), len(tiles))
        self._drop_half_built_file()
        return self._result

    def _check_clock(self, ledgers: Collection[Ledger]) -> None:
        """By a wrong clock, or beside a day that one has stored, the days that matter most would look old."""
        for ledger in ledgers:
            if sentence := clock_is_behind(self._source, ledger):
                raise ClockError(sentence)
        if any(retained(each, (), self._cutoff) is not each for each in ledgers):
            refuse_pause(self._store, self._source, ledgers, self._cutoff)

    def _prune_tile(self, tile: str) -> Ledger:
        store, source = self._store, self._source
        stored, archived = TileStore.open(store, source.name, tile), self._archive.days(tile)
        tables, before = stored.tables, stored.ledger
        if lacks_ledger(tables):
            raise store.damaged(ledger_key(source.name, tile))
        ledger = retained(before, archived, self._cutoff)
        for day, entry in ledger.days.items():
            # Its pages are about to go, and with them the means to repair it.
            if entry.pruned and not before.is_pruned(day):
                for error in tables.damage(tables.files_of(day, entry)).values():
                    raise error
        named = {key for day, entry in ledger.days.items() for key in tables.files_of(day, entry)}
        named.add(tables.pruned_key)
        unused = {each.key: each.size for each in store.objects(tables.prefix) if each.key not in named}
        # Also when it has not changed, since its spare may be a step behind and name what is unused.
        if (ledger is not before or (unused and ledger.days)) and not self._dry_run:
            save_ledger(store, ledger)
        if ledger.pruned_until and not self._dry_run:
            history = {day: entry for day, entry in ledger.days.items() if entry.pruned}
            store.commit(tables.pruned_key, Ledger(source.name, tile, history, ledger.pruned_until))
        self._result.days += sum(
            ledger.is_pruned(day) and not before.is_pruned(day) for day in {*before.days, *archived}
        )

        cache = cache_key(source.name, tile)
        if tile not in source.tiles or not cache_is_current(store, source, tile):
            unused |= {cache: len(data)} if (data := store.get(cache)) is not None else {}
        for key, size in unused.items():
            self._count(size)
            if not self._dry_run:
                store.delete(key)
        key = ledger_key(source.name, tile)
        self._drop_partial_files(tables.prefix, key, spare_key(key), cache)
        return ledger

    def _prune_archive(self, tiles: list[str], ledgers: list[Ledger]) -> None:
        """Tiles share dictionaries and imported packs, so none of them may run meanwhile."""
        for ledger in ledgers:
            for _, error in missing_attempts(self._archive, ledger):
                raise error
        # A damaged attempt is known only by its tile's folder.
        of_tile = {name: ledger for ledger in ledgers for name in (segment(ledger.tile), ledger.tile)}
        # The last menu stays however old it is, since a re-parse reads it.
        first_menu = min([self._cutoff, *self._archive.days(DISCOVERY)[-1:]])

        def keep(attempt: Attempt) -> bool:
            if attempt.tile in (DISCOVERY, segment(DISCOVERY)):
                return attempt.day >= first_menu
            return not (attempt.tile in of_tile and of_tile[attempt.tile].is_pruned(attempt.day))

        with (
            tile_lock(self._project, self._source.name, DISCOVERY),
            tile_locks(self._project, self._source.name, tiles),
        ):
            pruned = self._archive.prune(keep, self._dry_run)
            self._drop_partial_files(self._archive.prefix)
            # The answers themselves stay. They were paid for, and a page's text may come back.
            self._drop_partial_files(AnswerArchive(self._store, self._source.name).prefix)
        self._result.attempts += pruned.attempts
        self._count(pruned.freed_bytes, pruned.objects)

    def _drop_partial_files(self, prefix: str, *keys: str) -> None:
        """On a disk, drops what killed writes left below `prefix` or to `keys`, and empty folders."""
        if (root := self._store.folder) is None:
            return
        partial = list((root / prefix).rglob(f"*{PARTIAL_SUFFIX}"))
        partial += [path for key in keys for path in root.glob(key + PARTIAL_SUFFIX)]
        self._count_files(partial)
        if not self._dry_run:
            for path in partial:
                path.unlink()
            for folder in (root / prefix).rglob("????-??-??/"):
                with suppress(OSError):
                    folder.rmdir()

    def _drop_half_built_file(self) -> None:
        from scrapegate.resources.published.file import building_folder

        name = self._source.name
        folder = building_folder(self._project.published_file(name))
        with local_lock(self._project, f"published|{name}"):
            self._count_files(path for path in folder.rglob("*") if path.is_file())
            if not self._dry_run:
                shutil.rmtree(folder, ignore_errors=True)

    def _count_files(self, paths: Iterable[Path]) -> None:
        for path in paths:
            self._count(path.stat().st_size)

    def _count(self, size: int, files: int = 1) -> None:
        self._result.files += files
        self._result.bytes += size
