"""The change events of a day: those of each published run since the run before it, and those of re-parses."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import cache, partial
from typing import NamedTuple

import pyarrow as pa

from scrapegate.checks.analysis.edits import under_key
from scrapegate.crawl.summary import Completeness, RowStatus
from scrapegate.pipeline_assets.stages.check import Judged, judge_day
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import is_damaged, rows_until
from scrapegate.resources import clock
from scrapegate.resources.archive.schema import time_of
from scrapegate.resources.store.day_entry import Publication
from scrapegate.resources.store.objects import DamagedObject, digest
from scrapegate.table.causes import Cause
from scrapegate.table.changes import absent, blame_filter, compare, filtered_keys, unread
from scrapegate.table.rows import VALUE_PARTS, stack, with_status


class DayChanges(NamedTuple):
    """The parts of a `Publication` that depend on what was published before it."""

    carried: str
    carried_rows: int
    changes: str
    earlier_runs: dict[str, str]


@dataclass(frozen=True)
class _Known:
    """What consumers know before a run: the records and the carried rows of the run before it."""

    rows: pa.Table | None = None
    key: tuple[str, ...] = ()
    # The ids of the two tables, from which the ids of the run's own tables are made.
    ids: tuple[str, str] | None = None
    # Whether the tile has been retired since, which removed all these records.
    retired: bool = False
    # The keys that `where` kept out of that run's records.
    filtered: pa.Table | None = None


def store_changes(tile: TileContext, day: date, judged: Judged) -> DayChanges:
    """Stores the events and the carried rows of a day that is about to publish `judged`.

    A later run adds its events to those that the day has. Otherwise the events of all the day's runs are worked out
    again, by today's source file. If it cannot give those of a run that was published, the stored ones stay, unless
    they start from a run that is no longer the one before the day.
    """
    entry, attempt = tile.ledger.days[day], judged.verdict_ref.rows_ref.attempt
    current, attempts = entry.publication, _earlier_attempts(tile, day, attempt)
    runs = current.runs if current else {}
    is_next = current and max(attempts, default="") <= current.attempt < attempt
    if current and is_next and current.verdict_ref.history == judged.verdict_ref.history:
        return _store_run(tile, day, _known(tile, day, current), judged, runs)[0]

    # A run that was published may fail against a day that has been accepted or imported since. It was no less real.
    is_unedited = current and current.verdict_ref.rules == tile.rules
    has_moved = current and current.follows != tile.ledger.attempt_before(day)
    known, again = _before_the_day(tile, day), dict[str, str]()
    for earlier in _judged(tile, day, attempts):
        id = earlier.verdict_ref.rows_ref.attempt
        if earlier.passed or (id in runs and has_moved and is_unedited):
            stored, known = _store_run(tile, day, known, earlier, {})
            again[id] = stored.changes
    published = {id: changes for id, changes in runs.items() if id < attempt}
    if not current or has_moved or published.keys() <= again.keys():
        return _store_run(tile, day, known, judged, again)[0]
    if current.attempt < attempt:
        return _store_run(tile, day, _known(tile, day, current), judged, runs)[0]
    stored = _store_run(tile, day, known, judged, published)[0]
    return stored._replace(changes=runs.get(attempt, stored.changes))


def store_corrections(tile: TileContext, day: date, old: Publication, new: Judged) -> str:
    """Stores the change events of a re-parse that reads other records from the same pages, and returns their id."""
    if old.attempt != new.verdict_ref.rows_ref.attempt or old.verdict_ref.table == new.verdict_ref.table:
        return ""
    before = tile.records(day, old.verdict_ref, VALUE_PARTS)
    missing = absent(before, new.values)
    removed = absent(missing, unread(absent(missing, filtered_keys(new.rows)), new.rows))
    stamp = {"tile": tile.name, "day": day, "cause": Cause.REPARSE.value, "run_at": clock.now()}
    id = digest(
        "corrections", tile.ledger.days[day].corrections, old.verdict_ref.table, new.verdict_ref.table
    )
    return _store(tile, day, id, compare(before, new.values, removed, stamp))


def _earlier_attempts(tile: TileContext, day: date, attempt: str) -> list[str]:
    """The day's attempts before `attempt` that were published, or that the ledger knows nothing against."""
    entry, ids = tile.ledger.days[day], set[str]()
    if tile.source.incremental:
        ids = set(entry.kept_attempts)
    else:
        with suppress(DamagedObject):
            ids = {each.id for each in tile.shared.archive.attempts(tile.name, day)}
    return sorted(each for each in ids.difference(entry.passed_over) if each < attempt)


def _judged(tile: TileContext, day: date, attempts: list[str]) -> Iterator[Judged]:
    """The verdict on each of the `attempts` whose pages are whole, as today's source file reads them."""
    archived = cache(partial(tile.shared.archive.attempts, tile.name, day))
    for attempt in attempts:
        with suppress(DamagedObject):
            day_rows = rows_until(tile, day, archived(), attempt)
            if not is_damaged(day_rows.extraction):
                yield judge_day(tile, day_rows)


def _before_the_day(tile: TileContext, day: date) -> _Known:
    if not (previous := tile.ledger.published_before(day)):
        return _Known()
    return _known(tile, *previous, retired=tile.ledger.was_retired(previous[0], day))


def _known(tile: TileContext, day: date, publication: Publication, retired: bool = False) -> _Known:
    ref = publication.verdict_ref
    # An accumulated row is still delivered, so it keeps all its evidence.
    rows = tile.records(day, ref, None if tile.source.incremental else VALUE_PARTS)
    if publication.carried:
        rows = stack([rows, tile.tables.read(day, publication.carried)])
    key = tile.verdict(day, ref).baseline.key
    filtered = filtered_keys(tile.judged_rows(day, ref, ())) if ref.filtered else None
    return _Known(rows, key, (ref.table, publication.carried), retired, filtered)


def _store_run(
    tile: TileContext, day: date, before: _Known, judged: Judged, earlier_runs: dict[str, str]
) -> tuple[DayChanges, _Known]:
    """Stores one run's events and carried rows, and returns them with what is known after that run."""
    accumulates, verdict_ref = tile.source.incremental is not None, judged.verdict_ref
    records = with_status(judged.rows, RowStatus.RECORD) if accumulates else judged.values
    key = judged.manifest.verdict.baseline.key
    known = nothing = records.slice(0, 0)
    if before.rows is not None and (accumulates or not before.retired):
        known = before.rows if key == before.key else under_key(before.rows, key)

    missing, filtered = absent(known, records), filtered_keys(judged.rows)
    unseen = absent(missing, filtered)
    complete = judged.manifest.crawl.completeness is Completeness.COMPLETE
    carried = unread(unseen, judged.rows) if complete and not accumulates else unseen
    run_at = time_of(verdict_ref.rows_ref.attempt)
    stamp = {"tile": tile.name, "day": day, "cause": Cause.SITE.value, "run_at": run_at}
    if before.retired:
        events = compare(nothing, stack([records, carried]), nothing, stamp)
    else:
        events = compare(known, records, absent(missing, carried), stamp)
        events = blame_filter(events, stack([filtered, before.filtered]) if before.filtered else filtered)

    between = (before.ids, verdict_ref.table, accumulates, *(["came back"] if before.retired else []))
    carried_id = _store(tile, day, digest("carried", between), carried)
    changes = _store(tile, day, digest("changes", between, run_at), events)
    after = _Known(stack([records, carried]), key, (verdict_ref.table, carried_id), filtered=filtered)
    return DayChanges(carried_id, len(carried), changes, earlier_runs), after


def _store(tile: TileContext, day: date, id: str, table: pa.Table) -> str:
    """Stores a table and returns its id. An empty table is not stored, and its id is empty."""
    if not len(table):
        return ""
    tile.tables.write(day, id, table)
    return id
