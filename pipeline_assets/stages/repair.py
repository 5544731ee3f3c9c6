"""Makes a day's damaged tables and verdicts again, from the archive."""

from datetime import date

from scrapegate.checks.judging.messages import summary
from scrapegate.pipeline_assets.stages.check import Judged, judge_day, stored_verdict
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import extract_day, rows_until, stored_rows
from scrapegate.pipeline_assets.stages.publish import republish
from scrapegate.resources.store.day_entry import DayEntry, Publication
from scrapegate.resources.store.objects import DamagedObject


def damaged_files(tile: TileContext, day: date) -> set[str]:
    return set(tile.tables.damage(tile.tables.files_of(day, tile.ledger.days.get(day))))


def damaged_history(tile: TileContext, asked: set[date]) -> set[date]:
    """The unbroken run of damaged published days just before each `asked` day, which its verdict depends on."""
    found: set[date] = set()
    for day in asked:
        while previous := tile.ledger.published_before(day):
            day = previous[0]
            if day in asked or day in found or tile.ledger.is_pruned(day) or not damaged_files(tile, day):
                break
            found.add(day)
    return found


def repair_day(tile: TileContext, day: date) -> None:
    """Makes the day's damaged files again, if it has any. The caller then judges the day.

    If the published rows cannot be made again, they are withdrawn, and new days are judged against the day before.
    """
    lost = damaged_files(tile, day)
    if not lost:
        return
    entry, tables = tile.ledger.days[day], tile.tables
    # Corrections cannot be made again, since they compared the rows with an older reading that is gone.
    corrections = [id for id in entry.later_changes if tables.table_key(day, id) in lost]
    entry.forget(verdict=bool(lost & tables.files_of(day, entry.verdict_ref)), corrections=corrections)
    if entry.publication and lost & tables.files_of(day, entry.publication):
        _repair_publication(tile, day, entry, entry.publication, lost)
    if entry.rows_ref and lost & tables.files_of(day, entry.rows_ref):
        attempt, offered = entry.rows_ref.attempt, entry.offered
        entry.forget(rows=True)
        if not (attempts := tile.shared.archive.attempts(tile.name, day)):
            raise tile.shared.archive.missing(tile.name, day, attempt)
        extract_day(tile, day, attempts)
        if offered:
            entry.offer()


def _repair_publication(
    tile: TileContext, day: date, entry: DayEntry, current: Publication, lost: set[str]
) -> None:
    # Later days were judged against this one and carry its rows, so only the newest can be withdrawn.
    can_withdraw = tile.ledger.published_until() == (day, current)
    entry.withdraw()
    try:
        judged = _judged_again(tile, day, current, lost)
        if not judged.passed:
            failed = " ".join(summary(each.findings) for each in judged.manifest.verdict.failed)
            raise tile.store.damaged(min(lost), f"what the archive gives instead does not pass. {failed}")
        republish(tile, day, judged)
    except DamagedObject:
        if not (can_withdraw and lost & _needed_by_next(tile, day, current)):
            gone = [id for id in current.runs.values() if tile.tables.table_key(day, id) in lost]
            entry.publish(current.without_changes(gone))
        raise
    except BaseException:
        entry.publish(current)
        raise


def _needed_by_next(tile: TileContext, day: date, current: Publication) -> set[str]:
    """The files of a publication that the next day is judged against."""
    tables, verdict_ref = tile.tables, current.verdict_ref
    ids = (verdict_ref.table, verdict_ref.id, current.carried)
    return {tables.document_key(day, verdict_ref.id), *(tables.table_key(day, id) for id in ids)}


def _judged_again(tile: TileContext, day: date, current: Publication, lost: set[str]) -> Judged:
    """The verdict on the rows that were published, which need not be those of the day's newest attempt."""
    tables, verdict_ref = tile.tables, current.verdict_ref
    if not lost & tables.files_of(day, verdict_ref):
        return stored_verdict(tile, day, verdict_ref)
    if not lost & tables.files_of(day, verdict_ref.rows_ref):
        return judge_day(tile, stored_rows(tile, day, verdict_ref.rows_ref))
    attempts = tile.shared.archive.attempts(tile.name, day)
    return judge_day(tile, rows_until(tile, day, attempts, verdict_ref.rows_ref.attempt))
