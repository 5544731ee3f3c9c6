"""Reads a tile's next days, their pages in workers and their tables in a thread, while one day is judged."""

import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import Future
from contextlib import suppress
from datetime import date
from functools import lru_cache, partial

from scrapegate.errors import ScrapegateError
from scrapegate.extraction.known_items import KnownItems
from scrapegate.pipeline_assets.stages.context import AttemptRows, SourceContext, TileContext
from scrapegate.pipeline_assets.stages.extract import current_rows_ref, read_attempt
from scrapegate.pipeline_assets.stages.memory import Share
from scrapegate.resources.archive import Archive, Attempt
from scrapegate.resources.parsing.pool import worker_count
from scrapegate.resources.parsing.workers import Workers
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import Store
from scrapegate.resources.store.working_tables import MOST_KEPT_ROWS, WorkingTables
from scrapegate.source.definition import Source
from scrapegate.table.rows import VALUE_PARTS

# Reading fewer days of a usual size takes no longer than starting a worker.
FEWEST_DAYS = 12
# Pages that are larger than this for the rows that they last gave may give many more now.
_MOST_BYTES, _MORE_BYTES_A_ROW = 2_000_000, 20_000


def _is_worth_it(source: Source, days: int) -> bool:
    """Detail pages keep the workers busy as it is, and calls to a model are counted in this process."""
    has_details = source.listing and source.listing.has_detail_pages
    return days >= FEWEST_DAYS and not has_details and not source.asked_fields and worker_count() > 1


def warm_up(source: Source, days: int, workers: Workers) -> None:
    """Has workers import this module, on the cores that this process leaves free while it imports Dagster."""
    for _ in range(workers.count - 1) if _is_worth_it(source, days) else ():
        workers.start(_do_nothing, "no page")


def _do_nothing(*_: Source | Archive) -> None:
    pass


class DaysAhead:
    """It changes no result: a day that no worker has read is read in its turn."""

    def __init__(self, tile: TileContext, tables: WorkingTables, to_read: set[date]) -> None:
        self._tile, self._tables, self._to_read = tile, tables, to_read
        self._unread = self._attempts_to_read(
            sorted(to_read) if _is_worth_it(tile.source, len(to_read)) else ()
        )
        self._started: deque[tuple[Attempt, Future[AttemptRows | None]]] = deque()
        self._pickled = b""

    def move_to(self, day: date) -> None:
        """Gives the tile what is being read for `day`, and starts on the days after it."""
        tile, started = self._tile, self._started
        while started and started[0][0].day < day:
            started.popleft()[1].cancel()
        while len(started) < tile.shared.workers.count + 3:
            if (attempt := next(self._unread, None)) is None:
                break
            self._pickled = self._pickled or pickle.dumps((tile.shared.project.home, tile.source))
            job = partial(_read, self._pickled, tile.store.location, attempt)
            started.append((attempt, tile.shared.workers.start(job, f"the pages of {attempt.day}")))
        tile.read_ahead = {(attempt.day, attempt.id): rows for attempt, rows in started}
        if following := min((each for each in tile.ledger.days if each > day), default=None):
            self._prefetch(following)

    def _prefetch(self, day: date) -> None:
        """A day is judged on its stored rows, or if it is read anew, compared with their values."""
        ref = self._tile.ledger.days[day].verdict_ref
        if ref and _last_rows(self._tile, day) <= MOST_KEPT_ROWS:
            is_anew = day in self._to_read and ref.rows_ref != current_rows_ref(
                self._tile, day, ref.rows_ref.attempt
            )
            self._tables.prefetch(day, ref.rows_ref.id, VALUE_PARTS if is_anew else None)

    def _attempts_to_read(self, days: Iterable[date]) -> Iterator[Attempt]:
        tile = self._tile
        for day in days:
            # Any error is left for the day to meet and report.
            with suppress(ScrapegateError):
                for attempt in tile.shared.archive.attempts(tile.name, day)[-1:]:
                    stored = tile.tables.table_key(day, current_rows_ref(tile, day, attempt.id).id)
                    if _is_small(tile, attempt) and not tile.store.exists(stored):
                        yield attempt


def _last_rows(tile: TileContext, day: date) -> int:
    entry = tile.ledger.days.get(day)
    return ref.rows_before_filter + ref.rejected if entry and (ref := entry.verdict_ref) else 0


def _is_small(tile: TileContext, attempt: Attempt) -> bool:
    """A large day is read in its turn, when the memory for it has been granted."""
    rows = _last_rows(tile, attempt.day)
    return rows <= MOST_KEPT_ROWS and attempt.body_bytes <= _MOST_BYTES + rows * _MORE_BYTES_A_ROW


@lru_cache(4)
def _tile_in_worker(pickled: bytes, location: str, name: str) -> tuple[TileContext, KnownItems]:
    """The tile has no lock, and so must write nothing. It is kept, since much is the same on the next day."""
    home, source = pickle.loads(pickled)
    work = SourceContext(Project(home), source, Store(location))
    return TileContext(work.store, Ledger(source.name, name), work, source, Share(source)), KnownItems()


def _read(pickled: bytes, location: str, attempt: Attempt, *_: Source | Archive) -> AttemptRows | None:
    """None after any error, which the run meets again and reports."""
    with suppress(Exception):
        tile, known = _tile_in_worker(pickled, location, attempt.tile)
        before = tile.readings.parsed
        with known.next_day():
            extraction, rows = read_attempt(tile, attempt)
        return AttemptRows(extraction, rows.combine_chunks(), tile.readings.parsed - before)
    return None
