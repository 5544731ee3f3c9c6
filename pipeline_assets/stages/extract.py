"""`records`: a day's archived pages, read into rows by today's source file."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from functools import partial
from itertools import chain

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.crawl.duplicate_links import regrade_for_duplicates
from scrapegate.crawl.linked_files import regrade_for_files
from scrapegate.crawl.plan import Plan
from scrapegate.crawl.stored_plan import plan_of
from scrapegate.crawl.summary import DAMAGED, SOUND, Completeness, CrawlSummary, RowStatus
from scrapegate.crawl.tile import Crawl
from scrapegate.errors import ScrapegateError
from scrapegate.extraction.questions import ModelUsage
from scrapegate.extraction.results import Reading
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.fetch import replay_attempt
from scrapegate.pipeline_assets.stages.given_rows import replay_rows
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.archive import Attempt
from scrapegate.resources.archive.replay import page_of
from scrapegate.resources.archive.schema import time_of
from scrapegate.resources.store.day_entry import DayEntry, RowsRef
from scrapegate.resources.store.objects import DamagedObject, digest
from scrapegate.resources.store.versions import code_version, extractor_version
from scrapegate.resources.threads import result_of
from scrapegate.source.definition import Source
from scrapegate.table.assemble import assemble
from scrapegate.table.changes import absent
from scrapegate.table.joined import Joiner, wants_reading
from scrapegate.table.probes import Probe, probe_of, usual_fields
from scrapegate.table.rows import stack, with_status
from scrapegate.table.site_wide import site_wide_values
from scrapegate.table.summary import Extraction

_PAGES_COMPARED = 20


@dataclass(frozen=True)
class DayRows:
    """A day's rows before any verdict, with their name in the ledger and their description."""

    rows_ref: RowsRef
    extraction: Extraction
    rows: pa.Table


def stored_rows(tile: TileStore, day: date, rows_ref: RowsRef) -> DayRows:
    return DayRows(rows_ref, tile.extraction(day, rows_ref), tile.rows(day, rows_ref))


def extract_day(
    tile: TileContext, day: date, attempts: Sequence[Attempt], fresh: Crawl | None = None
) -> DayRows:
    """Reads the newest of the day's `attempts` into rows. `fresh` is its crawl, if that has just been made.

    A new attempt is read even if it is incomplete, so that it gets a verdict. Later re-parses pass over it, and read
    the newest complete attempt.
    """
    entry, newest = tile.ledger.entry(day), attempts[-1]
    if entry.newest_attempt > newest.id:
        raise tile.shared.archive.missing(tile.name, day, entry.newest_attempt)
    chosen = _rows_of(tile, attempts, fresh)
    if entry.newest_attempt == newest.id and not _is_complete(chosen) and not is_damaged(chosen.extraction):
        older = (_rows_of(tile, attempts[:count]) for count in range(len(attempts) - 1, 0, -1))
        chosen = next(filter(_is_complete, older), chosen)
    entry.set_rows(chosen.rows_ref, newest.id)
    return chosen


def rows_until(tile: TileContext, day: date, attempts: Sequence[Attempt], last: str) -> DayRows:
    """The day's rows as of its attempt `last`."""
    if all(each.id != last for each in attempts):
        raise tile.shared.archive.missing(tile.name, day, last)
    return _rows_of(tile, [each for each in attempts if each.id <= last])


def earlier_runs(tile: TileContext, day: date, attempt: str) -> Iterator[DayRows]:
    """The day's rows as of each of its attempts before `attempt`, oldest first."""
    attempts = tile.shared.archive.attempts(tile.name, day)
    return (rows_until(tile, day, attempts, each.id) for each in attempts if each.id < attempt)


def current_rows_ref(tile: TileContext, day: date, attempt: str) -> RowsRef:
    """Names the rows that today's source file and code read from that attempt."""
    source, kept = tile.source, _kept_before(tile, day, attempt)
    code = extractor_version(), code_version("scrapegate.crawl", "scrapegate.table", __name__)
    return RowsRef(digest(attempt, kept, bool(source.incremental), source.definition, code), attempt)


def _kept_before(tile: TileContext, day: date, attempt: str) -> list[str]:
    published = tile.ledger.days.get(day, DayEntry()).kept_attempts if tile.source.incremental else ()
    return sorted(id for id in published if id < attempt)


def _is_complete(day_rows: DayRows) -> bool:
    return day_rows.extraction.crawl.completeness is not Completeness.INCOMPLETE


def is_damaged(extraction: Extraction) -> bool:
    return extraction.crawl.ending == DAMAGED


def _rows_of(tile: TileContext, attempts: Sequence[Attempt], crawl: Crawl | None = None) -> DayRows:
    """The rows of the last of `attempts`. Stored rows are reused if this source file has read these pages before."""
    *older, attempt = attempts
    day = attempt.day
    rows_ref, kept = current_rows_ref(tile, day, attempt.id), _kept_before(tile, day, attempt.id)
    with suppress(DamagedObject):
        return stored_rows(tile, day, rows_ref)

    extraction, rows = _from_worker(tile, attempt) or read_attempt(tile, attempt, crawl)
    if kept:
        extraction, rows = _with_earlier(extraction, rows, rows_until(tile, day, older, kept[-1]))
    if is_damaged(extraction):
        # Under another id, so that the day is read again once the archive has been restored.
        rows_ref = replace(rows_ref, id=digest(rows_ref.id, extraction.crawl, rows["_reason"].to_pylist()))
    if extraction.model and extraction.model.unanswered:
        # Likewise, so that the next reading asks again.
        rows_ref = replace(rows_ref, id=digest(rows_ref.id, extraction.model))
    tile.tables.write(day, rows_ref.id, rows)
    tile.tables.save(day, rows_ref.id, extraction)
    return DayRows(rows_ref, extraction, rows)


def _from_worker(tile: TileContext, attempt: Attempt) -> tuple[Extraction, pa.Table] | None:
    """None also if the worker has died."""
    with suppress(ScrapegateError):
        if (started := tile.read_ahead.pop((attempt.day, attempt.id), None)) and (
            found := result_of(started)
        ):
            tile.readings.parsed += found.pages_parsed
            return found.extraction, found.rows
    return None


def read_attempt(
    tile: TileContext, attempt: Attempt, crawl: Crawl | None = None
) -> tuple[Extraction, pa.Table]:
    """Reads one attempt's pages, and stores nothing."""
    if crawl is None and (plan := plan_of(attempt.plan)).rows:
        return _read_given(tile, attempt, plan)
    return _read(tile, attempt, crawl or replay_attempt(tile, attempt))


def _read(tile: TileContext, attempt: Attempt, crawl: Crawl) -> tuple[Extraction, pa.Table]:
    source, progress = tile.source, tile.progress("Reading")
    captures = [item.detail for item in crawl.items if item.detail and wants_reading(item)]
    damaged: dict[str, str] = {}
    unreadable: dict[str, str] = {}
    has_files = False

    def readings(pages: Sequence[Capture]) -> Iterator[Reading | str]:
        nonlocal has_files
        for done, reading in enumerate(tile.readings.details(pages), 1):
            if pages is captures:
                progress(done, len(pages))
            if isinstance(reading, str):
                damaged[pages[done - 1].request.url] = reading
            elif reading.problem:
                unreadable[pages[done - 1].request.url] = reading.problem
            elif reading.items and reading.items[0].place:
                has_files = True
            yield reading

    open_page = partial(page_of, read=tile.shared.archive.body)
    asker = usage = None
    if source.asked_fields:
        from scrapegate.table.answers import RowAsker

        tile.shared.model.usage = usage = ModelUsage()
        tile.model_usage.append(usage)
        asker = RowAsker(source, tile.shared.model, open_page)
    joiner = Joiner(source, asker)
    pages = joiner.listed(chain(crawl.items, crawl.footers), readings(captures))
    rows, duplicates = assemble(source, tile.name, attempt.day, pages)
    probes = _read_probes(source, crawl.probes, captures, readings)
    tile.readings.forget_unused()
    repeats = duplicates.repeated_links()
    summary = regrade_for_duplicates(
        crawl.summary, duplicates.sound_items, sum(repeats), 1 + max(repeats, default=0)
    )
    summary = replace(summary, extra_rows=len(rows) - len(crawl.items))
    if has_files:
        summary = regrade_for_files(summary, crawl.items, unreadable)
    if damaged:
        count = f"{len(damaged):,} of {len(captures) + len(probes):,} detail pages"
        url, why = next(iter(damaged.items()))
        summary = _with_damage(summary, f"The archive has lost {count}. The first is {url} , since {why}")
    site_wide = tuple(site_wide_values(source, rows, crawl.items, open_page))
    extraction = _extraction(tile, attempt, summary, joiner)
    return replace(
        extraction, site_wide=site_wide, can_probe=source.can_probe, probes=probes, model=usage
    ), rows


def _read_given(tile: TileContext, attempt: Attempt, plan: Plan) -> tuple[Extraction, pa.Table]:
    joiner = Joiner(tile.source)
    summary, pages = replay_rows(tile, attempt, plan, joiner)
    rows, _ = assemble(tile.source, tile.name, attempt.day, pages)
    return _extraction(tile, attempt, summary, joiner), rows


def _extraction(tile: TileContext, attempt: Attempt, summary: CrawlSummary, joiner: Joiner) -> Extraction:
    source = tile.source
    return Extraction(
        source.name,
        tile.name,
        attempt.day,
        attempt.id,
        summary,
        source.key,
        source.field_info,
        joiner.templates.known,
        incremental=source.incremental is not None,
        definition=source.definition,
        began=time_of(attempt.id).replace(second=0, microsecond=0),
    )


def _read_probes(
    source: Source,
    probes: Sequence[Capture],
    listed: Sequence[Capture],
    read: Callable[[Sequence[Capture]], Iterator[Reading | str]],
) -> tuple[Probe, ...]:
    """Reads the probes' pages, beside some pages of `listed` items from all over the listing."""
    arrived = [each for each in probes if each.outcome is FetchOutcome.OK]
    others = listed[:: 1 + len(listed) // _PAGES_COMPARED] if arrived else ()
    usual = usual_fields([each for each in read(others) if isinstance(each, Reading)])
    pages = {
        capture.request: reading
        for capture, reading in zip(arrived, read(arrived), strict=True)
        if isinstance(reading, Reading)
    }
    return tuple(probe_of(each, pages.get(each.request), usual, source.field_info) for each in probes)


def _with_damage(summary: CrawlSummary, reason: str) -> CrawlSummary:
    """Marks the crawl as incomplete, so that rows with pages missing cannot replace the published ones."""
    return replace(summary, completeness=Completeness.INCOMPLETE, ending=DAMAGED, reason=reason)


def _with_earlier(extraction: Extraction, rows: pa.Table, earlier: DayRows) -> tuple[Extraction, pa.Table]:
    """Adds the rows of an incremental day's earlier run. A later run starts further on, and replaces only its keys."""
    quarantined = with_status(earlier.rows, RowStatus.QUARANTINED)
    sound = (with_status(each, *SOUND) for each in (earlier.rows, rows))
    kept = stack([absent(*sound), absent(quarantined, rows)])
    crawl = replace(extraction.crawl, found=extraction.crawl.found + len(kept))
    if is_damaged(earlier.extraction):
        crawl = _with_damage(crawl, earlier.extraction.crawl.reason)
    templates = earlier.extraction.templates | extraction.templates
    if extraction.model and earlier.extraction.model:
        extraction = replace(extraction, model=extraction.model + earlier.extraction.model)
    return replace(extraction, crawl=crawl, templates=templates), stack([rows, kept])
