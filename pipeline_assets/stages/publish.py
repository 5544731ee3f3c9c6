"""`published`: the only place where a day becomes published.

Publishing enters a passing verdict in the ledger, with the day's change events. The DuckDB file that consumers open is
built from the ledgers afterwards, by `delivery`. It takes each tile's newest published day
(`Ledger.published_until`), so an older day never replaces a newer one.
"""

from contextlib import suppress
from datetime import date

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.analysis.edits import under_key
from scrapegate.crawl.summary import Completeness, RowStatus
from scrapegate.crawl.watermarks import watermarks_of
from scrapegate.pipeline_assets.stages.check import Judged, judge_day, stored_verdict
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import current_rows_ref, earlier_runs, stored_rows
from scrapegate.resources import clock
from scrapegate.resources.store.day_entry import Publication
from scrapegate.resources.store.objects import DamagedObject, digest
from scrapegate.table.causes import Cause
from scrapegate.table.changes import absent, compare, unread
from scrapegate.table.rows import VALUE_PARTS, stack, with_status


def publish_day(tile: TileContext, day: date, judged: Judged) -> bool:
    """Publishes the day's records if they were offered and `judged` passes them. Says whether it did."""
    entry, (history, _) = tile.ledger.days[day], tile.ledger.basis_of(day)
    assert judged.verdict_ref.rows_ref == entry.rows_ref and judged.verdict_ref.history == history
    if entry.offered and judged.passed:
        _publish(tile, day, judged)
        return True
    if entry.publication and entry.publication.verdict_ref.history != history:
        _recheck_publication(tile, day, entry.publication, judged)
    return False


def publish_first_run(tile: TileContext, day: date) -> None:
    """On a tile's first day, publishes the earliest attempt that passes, for later attempts to be judged against.

    That is what happened on the day itself, so a re-parse gives the same verdict.
    """
    entry = tile.ledger.days[day]
    if tile.ledger.published_until(day) or tile.source.incremental or entry.rows_ref is None:
        return
    with suppress(DamagedObject):
        for day_rows in earlier_runs(tile, day, entry.rows_ref.attempt):
            if (judged := judge_day(tile, day_rows)).passed:
                _publish(tile, day, judged)
                break


def republish(tile: TileContext, day: date, judged: Judged) -> None:
    """Publishes a day again after the files of its publication were lost."""
    assert judged.passed and tile.ledger.days[day].publication is None
    _publish(tile, day, judged)


def _recheck_publication(tile: TileContext, day: date, current: Publication, judged: Judged) -> None:
    """Judges published rows again after an earlier day has arrived or changed, and withdraws them if they fail."""
    before = current.verdict_ref
    if before.rows_ref != judged.verdict_ref.rows_ref:
        judged = judge_day(tile, stored_rows(tile, day, before.rows_ref))
    unedited = (before.rules, before.rows_ref) == (
        tile.rules,
        current_rows_ref(tile, day, before.rows_ref.attempt),
    )
    accepted_late = any(
        each.day < day <= (each.superseded_until or date.min) for each in tile.decisions.acceptances
    )
    if judged.passed:
        _publish(tile, day, judged)
    elif unedited and not accepted_late:
        tile.ledger.days[day].withdraw()
    else:
        # Neither an edit nor the acceptance of an earlier day takes published rows away.
        _publish(tile, day, stored_verdict(tile, day, replace(before, history=judged.verdict_ref.history)))


def _publish(tile: TileContext, day: date, judged: Judged) -> None:
    entry, verdict_ref = tile.ledger.days[day], judged.verdict_ref
    current = entry.publication
    if current and (current.verdict_ref.id, current.verdict_ref.history) == (
        verdict_ref.id,
        verdict_ref.history,
    ):
        entry.publish(replace(current, verdict_ref=verdict_ref))
        return

    accumulates = tile.source.incremental is not None
    records = with_status(judged.rows, RowStatus.RECORD)
    known, watermarks, came_back = (nothing := records.slice(0, 0)), {}, False
    if previous := tile.ledger.published_before(day):
        last_day, last = previous
        # An accumulated row is still delivered, so it keeps all its evidence.
        parts = None if accumulates else VALUE_PARTS
        known = tile.records(last_day, last.verdict_ref, parts)
        if last.carried:
            known = stack([known, tile.tables.read(last_day, last.carried)])
        key = judged.manifest.verdict.baseline.key
        if key != tile.verdict(last_day, last.verdict_ref).baseline.key:
            known = under_key(known, key)
        watermarks = last.watermarks
        came_back = tile.ledger.was_retired(last_day, day)
        if came_back and not accumulates:
            known = nothing

    missing = absent(known, records)
    complete = judged.manifest.crawl.completeness is Completeness.COMPLETE
    carried = unread(missing, judged.rows) if complete and not accumulates else missing
    stamp = {"tile": tile.name, "day": day, "cause": Cause.SITE.value}
    if came_back:
        # Retiring the tile removed all its records.
        changes = compare(nothing, stack([records, carried]), nothing, stamp)
    else:
        changes = compare(known, records, absent(missing, carried), stamp)

    if accumulates and not judged.manifest.verdict.has_small_increment:
        watermarks = watermarks_of(tile.source, judged.rows, watermarks, judged.manifest.crawl.ending)

    between = (
        previous and (previous[1].verdict_ref.table, previous[1].carried),
        verdict_ref.table,
        accumulates,
        *(["came back"] if came_back else []),
    )
    publication = Publication(
        verdict_ref,
        clock.now(),
        carried=_store(tile, day, digest("carried", between), carried),
        accumulates=accumulates,
        changes=_store(tile, day, digest("changes", between), changes),
        watermarks=watermarks if accumulates else {},
        accumulated=len(carried) if accumulates else 0,
    )
    corrections = _store_corrections(tile, day, current, judged, stamp) if current else ""
    entry.publish(publication, corrections)


def _store_corrections(
    tile: TileContext, day: date, old: Publication, new: Judged, stamp: dict[str, object]
) -> str:
    """Stores the change events of a re-parse that reads other records from the same pages, and returns their id."""
    same_pages = old.verdict_ref.rows_ref.attempt == new.verdict_ref.rows_ref.attempt
    if not same_pages or old.verdict_ref.table == new.verdict_ref.table:
        return ""
    before = tile.records(day, old.verdict_ref, VALUE_PARTS)
    after = with_status(new.rows, RowStatus.RECORD)
    missing = absent(before, after)
    removed = absent(missing, unread(missing, new.rows))
    events = compare(before, after, removed, stamp | {"cause": Cause.REPARSE.value})
    id = digest(
        "corrections", tile.ledger.days[day].corrections, old.verdict_ref.table, new.verdict_ref.table
    )
    return _store(tile, day, id, events)


def _store(tile: TileContext, day: date, id: str, table: pa.Table) -> str:
    """Stores a table and returns its id. An empty table is not stored, and its id is empty."""
    if not len(table):
        return ""
    tile.tables.write(day, id, table)
    return id
