"""What the stages work with: one source's connections and workers, and one tile's lock and ledger."""

import asyncio
import gc
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING

import pyarrow as pa

from scrapegate.checks.structs.verdict import Decisions
from scrapegate.crawl.given_rows import GivenRows
from scrapegate.extraction.questions import ModelUsage
from scrapegate.pipeline_assets.health.clock import ClockError, clock_is_behind, is_recent, refuse_leap
from scrapegate.pipeline_assets.stages.progress import Progress, no_progress
from scrapegate.pipeline_assets.stages.renewal import renewed_ledger
from scrapegate.pipeline_assets.stored.decisions import load_decisions
from scrapegate.pipeline_assets.stored.manifest import Manifest
from scrapegate.pipeline_assets.stored.tile import TileStore, lacks_ledger
from scrapegate.resources.archive import Archive
from scrapegate.resources.locks.project_locks import tile_lock
from scrapegate.resources.parsing.cache import ReadingCache
from scrapegate.resources.parsing.workers import Workers
from scrapegate.resources.project import Project
from scrapegate.resources.store.day_entry import VerdictRef
from scrapegate.resources.store.ledger import Ledger, ledger_at, ledger_key, readable_ledgers, save_ledger
from scrapegate.resources.store.objects import DamagedObject, Store, digest
from scrapegate.resources.store.tables import Tables
from scrapegate.resources.store.versions import code_version
from scrapegate.source.definition import Source
from scrapegate.source.tiles import Tile

if TYPE_CHECKING:
    from scrapegate.resources.http.session import Session
    from scrapegate.resources.model.client import ModelClient

_WORTH_RECLAIMING_BYTES = 50_000_000


def reclaim_memory() -> None:
    """Frees large tables that are left in reference cycles. The collector counts objects, so it would wait."""
    pool = pa.default_memory_pool()
    if pool.bytes_allocated() > _WORTH_RECLAIMING_BYTES:
        gc.collect()
        pool.release_unused()


@dataclass
class SourceContext(ExitStack):
    """What the tiles of one run share. Each connection or worker starts on first use, and stops with the `with`."""

    project: Project
    source: Source
    store: Store
    progress: Progress = field(default=no_progress)
    # Names the run, and is the same in its automatic retries.
    run: str = ""
    # Another scraper's file, which takes the place of the crawl.
    rows: GivenRows | None = None
    # Names the schedule's tick, backfill or command that the run is part of.
    launch: str = ""
    # The tiles that the run will take after the current one.
    tiles_to_come: Sequence[str] = ()
    # Why the run may make no call to the source's model, if it may not.
    no_calls: str = ""

    def __post_init__(self) -> None:
        super().__init__()

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.store, self.source.name)

    @cached_property
    def loop(self) -> asyncio.Runner:
        return self.enter_context(asyncio.Runner())

    @cached_property
    def session(self) -> "Session":
        from scrapegate.resources.http.session import Session

        session = self.loop.run(Session(self.project, self.launch).__aenter__())
        self.callback(lambda: self.loop.run(session.__aexit__()))
        return session

    @cached_property
    def workers(self) -> Workers:
        workers = Workers(self.source, self.store, self.archive)
        self.callback(workers.close)
        return workers

    @cached_property
    def model(self) -> "ModelClient":
        from scrapegate.resources.model.answers import AnswerArchive
        from scrapegate.resources.model.client import ModelClient

        assert self.source.model
        return ModelClient(self.source.model, AnswerArchive(self.store, self.source.name), self.no_calls)

    def check_clock(self, ledger: Ledger) -> None:
        """Raises `ClockError` if today cannot be the tile's next day."""
        if sentence := clock_is_behind(self.source, ledger):
            raise ClockError(sentence)
        if not is_recent(self.source, ledger):
            refuse_leap(self.store, self.source, self._ledgers_at_start)

    @cached_property
    def _ledgers_at_start(self) -> list[Ledger]:
        """One recent ledger vouches for the clock, so the others are not kept."""
        ledgers = list(readable_ledgers(self.store, self.source.name)[0].values())
        return [each for each in ledgers if is_recent(self.source, each)][:1] or ledgers

    def spare_requests(self) -> int:
        """What is left of `max_requests`, beyond what the tiles to come are likely to need."""
        left = self.source.politeness.max_requests - self.session.requests_made(self.source)
        # A request for each item, and room for the listing's pages and for growth.
        needed = sum(1.25 * self._last_rows.get(name, 0) + 1 for name in self.tiles_to_come)
        return max(0, int(left - needed))

    @cached_property
    def _last_rows(self) -> dict[str, int]:
        ledgers, _ = readable_ledgers(self.store, self.source.name)
        last = {name: ledger.published_until() for name, ledger in ledgers.items()}
        return {name: each[1].verdict_ref.rows_before_filter for name, each in last.items() if each}

    @contextmanager
    def tile(self, name: str, renew_lost: bool = False) -> Iterator["TileContext"]:
        """Waits for any other run of the tile to end. With `renew_lost`, a damaged ledger is replaced by a new one.

        So is one that is missing though the tile has run before.
        """
        source, tables = self.source, Tables(self.store, self.source.name, name)
        with tile_lock(self.project, source.name, name):
            try:
                ledger = ledger_at(self.store, ledger_key(source.name, name))
                is_lost = ledger is None and lacks_ledger(tables)
            except DamagedObject:
                if not renew_lost:
                    raise
                is_lost = True
            if is_lost:
                ledger = renewed_ledger(self.archive, source, tables)
            yield TileContext(self.store, ledger or Ledger(source.name, name), self, source)


@dataclass
class TileContext(TileStore):
    """A tile whose lock is held, so that its ledger may be changed and committed."""

    shared: SourceContext
    source: Source
    # The cost of each reading that has asked the model.
    model_usage: list[ModelUsage] = field(default_factory=list, init=False)
    _last_manifest: tuple[tuple[date, str], Manifest] | None = field(default=None, init=False)

    @cached_property
    def readings(self) -> ReadingCache:
        return ReadingCache(self.source, self.name, self.store, self.shared.workers)

    def manifest(self, day: date, ref: VerdictRef) -> Manifest:
        """Keeps the last one read, since the crawl, its probes and the checks all start from the same."""
        if not self._last_manifest or self._last_manifest[0] != (day, ref.id):
            self._last_manifest = (day, ref.id), super().manifest(day, ref)
        return self._last_manifest[1]

    def save_readings(self) -> int:
        """Saves the cache of page readings and frees its memory. Returns how many pages were parsed."""
        readings: ReadingCache | None = vars(self).pop("readings", None)
        if readings is None:
            return 0
        readings.save()
        return readings.parsed

    @cached_property
    def decisions(self) -> Decisions:
        """Read under the tile's lock, so that a long run does not undo a decision taken meanwhile."""
        return load_decisions(self.store, self.source.name, self.name)

    @cached_property
    def rules(self) -> str:
        """A digest of everything in the source file or the code that could change a verdict."""
        source = self.source
        sections = [source.checks, source.tiles.get(self.name, Tile.model_construct()).checks, *source.mutes]
        sections += [spec.checks for spec in source.fields.values()]
        written = [section.model_dump_json(exclude_defaults=True) for section in sections]
        return digest(source.definition, written, code_version("scrapegate.checks"))

    def progress(self, doing: str) -> Callable[[int, int], None]:
        return lambda done, total: self.shared.progress(f"{doing} {self.name}", done, total)

    def commit(self) -> None:
        save_ledger(self.store, self.ledger)
