"""`published`: the only place where a day becomes published.

Publishing enters a passing verdict in the ledger, with the day's change events. The DuckDB file that consumers open is
built from the ledgers afterwards, by `delivery`. It takes each tile's newest published day
(`Ledger.published_until`), so an older day never replaces a newer one.
"""

from contextlib import suppress
from datetime import date

from msgspec.structs import replace

from scrapegate.crawl.watermarks import watermarks_of
from scrapegate.pipeline_assets.stages.changes import store_changes, store_corrections
from scrapegate.pipeline_assets.stages.check import Judged, judge_day, stored_verdict
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import current_rows_ref, earlier_runs, stored_rows
from scrapegate.resources import clock
from scrapegate.resources.store.day_entry import Publication
from scrapegate.resources.store.objects import DamagedObject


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

    accumulates, watermarks = tile.source.incremental is not None, {}
    if accumulates:
        watermarks = previous[1].watermarks if (previous := tile.ledger.published_before(day)) else {}
        if not judged.manifest.verdict.has_small_increment:
            watermarks = watermarks_of(tile.source, judged.rows, watermarks, judged.manifest.crawl.ending)
    stored = store_changes(tile, day, judged)
    publication = Publication(
        verdict_ref,
        clock.now(),
        carried=stored.carried,
        accumulates=accumulates,
        changes=stored.changes,
        earlier_runs=stored.earlier_runs,
        follows=tile.ledger.attempt_before(day),
        watermarks=watermarks,
        accumulated=stored.carried_rows if accumulates else 0,
    )
    entry.publish(publication, store_corrections(tile, day, current, judged) if current else "")
