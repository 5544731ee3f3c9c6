"""What the stages work with: one source's connections and workers, and one tile's lock and ledger."""

import asyncio
import gc
import threading
from collections.abc import Callable, Coroutine, Iterator
from concurrent.futures import Future
from contextlib import ExitStack, contextmanager, nullcontext
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

import pyarrow as pa

from scrapegate.checks.structs.verdict import Decisions
from scrapegate.crawl.given_rows import GivenRows
from scrapegate.crawl.plan import own_hosts
from scrapegate.extraction.questions import ModelUsage
from scrapegate.pipeline_assets.health.clock import ClockError, clock_is_behind, is_recent, refuse_leap
from scrapegate.pipeline_assets.stages.memory import Share, turn_to_compute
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
from scrapegate.resources.shared_loop import SharedLoop
from scrapegate.resources.store.day_entry import VerdictRef
from scrapegate.resources.store.ledger import Ledger, ledger_at, ledger_key, readable_ledgers, save_ledger
from scrapegate.resources.store.objects import DamagedObject, Store, digest
from scrapegate.resources.store.tables import Tables
from scrapegate.resources.store.versions import code_version
from scrapegate.resources.threads import check_interrupt, run_interruptibly
from scrapegate.source.definition import Source
from scrapegate.source.tiles import Tile
from scrapegate.table.summary import Extraction

if TYPE_CHECKING:
    from scrapegate.resources.http.session import Session
    from scrapegate.resources.model.client import ModelClient

T = TypeVar("T")

_WORTH_RECLAIMING_BYTES = 50_000_000


def reclaim_memory() -> None:
    """Gives back the memory of a day that has ended. An error's traceback can leave its tables in a cycle."""
    pool = pa.default_memory_pool()
    if pool.bytes_allocated() > _WORTH_RECLAIMING_BYTES:
        gc.collect()
    if pool.max_memory() > _WORTH_RECLAIMING_BYTES:
        pool.release_unused()


def _last_rows(ledger: Ledger) -> int:
    last = ledger.published_until()
    return last[1].verdict_ref.rows_before_filter if last else 0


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
    # Why the run may make no call to the source's model, if it may not.
    no_calls: str = ""
    # The run's tiles that are at work or yet to begin, with their places in its order.
    unfinished: dict[str, int] = field(default_factory=dict, init=False)
    # How many more requests each crawl expects to make, by its tile's place.
    requests_due: dict[int, int] = field(default_factory=dict, init=False)
    # While several hosts are crawled, the session's loop runs in a thread of its own.
    session_loop: SharedLoop | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        super().__init__()
        # Tiles ask the model one at a time, since its `concurrency` and its count of calls are the run's.
        self.model_lock = threading.Lock()

    @cached_property
    def archive(self) -> Archive:
        return Archive(self.store, self.source.name)

    @cached_property
    def _loop(self) -> asyncio.Runner:
        self.callback(self._close_loop)
        return asyncio.Runner()

    def _close_loop(self) -> None:
        # A loop that still runs has been abandoned with its thread.
        if not self._loop.get_loop().is_running():
            with self._loop as loop:
                if session := vars(self).get("session"):
                    loop.run(session.__aexit__())

    def crawl(self, coroutine: Coroutine[Any, Any, T]) -> T:
        """Runs a crawl, live or replayed. Beside others it gets its own loop, so its parsing holds none of them up."""
        with asyncio.Runner() if self.session_loop else nullcontext(self._loop) as loop:
            return run_interruptibly(loop, coroutine)

    @cached_property
    def session(self) -> "Session":
        from scrapegate.resources.http.session import Session

        return self._loop.run(Session(self.project, self.launch).__aenter__())

    @cached_property
    def own_hosts(self) -> set[str]:
        return own_hosts(self.source)

    def start_shared_parts(self) -> None:
        """Starts what threads would race to start."""
        _ = self.session, self.workers, self.source.asked_fields and self.model

    @contextmanager
    def session_for_threads(self, several: bool) -> Iterator[None]:
        with SharedLoop(self._loop.get_loop()) if several else nullcontext() as self.session_loop:
            try:
                yield
            finally:
                self.session_loop = None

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

    def requests_left(self) -> int:
        return self.source.politeness.max_requests - self.session.requests_made(self.source)

    def spare_requests(self, tile: str) -> int:
        """What is left of `max_requests`, beyond what the other unfinished tiles are likely to need."""
        # A request for each item, and room for the listing's pages and for growth.
        needed = sum(
            1.25 * self._last_rows.get(name, 0) + 1 for name in list(self.unfinished) if name != tile
        )
        return max(0, int(self.requests_left() - needed))

    @cached_property
    def _last_rows(self) -> dict[str, int]:
        ledgers, _ = readable_ledgers(self.store, self.source.name)
        return {name: _last_rows(ledger) for name, ledger in ledgers.items()}

    @contextmanager
    def tile(self, name: str, renew_lost: bool = False) -> Iterator["TileContext"]:
        """Waits for any other run of the tile to end. With `renew_lost`, a damaged ledger is replaced by a new one.

        So is one that is missing though the tile has run before.
        """
        source, tables = self.source, Tables(self.store, self.source.name, name)
        with tile_lock(self.project, source.name, name), Share(source) as memory:
            try:
                ledger = ledger_at(self.store, ledger_key(source.name, name))
                is_lost = ledger is None and lacks_ledger(tables)
            except DamagedObject:
                if not renew_lost:
                    raise
                is_lost = True
            if is_lost:
                ledger = renewed_ledger(self.archive, source, tables)
            yield TileContext(self.store, ledger or Ledger(source.name, name), self, source, memory)


class AttemptRows(NamedTuple):
    """What a worker has read from one attempt."""

    extraction: Extraction
    rows: pa.Table
    pages_parsed: int


@dataclass
class TileContext(TileStore):
    """A tile whose lock is held, so that its ledger may be changed and committed."""

    shared: SourceContext
    source: Source
    memory: Share
    # The cost of each reading that has asked the model.
    model_usage: list[ModelUsage] = field(default_factory=list, init=False)
    # What workers are reading, by day and attempt.
    read_ahead: dict[tuple[date, str], Future[AttemptRows | None]] = field(default_factory=dict, init=False)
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

    @contextmanager
    def computing(self) -> Iterator[None]:
        """Waits for the memory and the turn to read or judge a day."""
        self.memory.wait_to_judge(_last_rows(self.ledger))
        with self.shared.model_lock if self.source.asked_fields else turn_to_compute():
            check_interrupt()
            yield

    def progress(self, doing: str) -> Callable[[int, int], None]:
        return lambda done, total: self.shared.progress(f"{doing} {self.name}", done, total)

    def commit(self) -> None:
        save_ledger(self.store, self.ledger)
