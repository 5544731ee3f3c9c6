"""Begins a lost ledger again, from the archive and from what `prune` kept of the days before it."""

from contextlib import suppress
from datetime import date

from scrapegate.resources.archive import Archive
from scrapegate.resources.store.day_entry import DayEntry
from scrapegate.resources.store.ledger import Ledger, ledger_key
from scrapegate.resources.store.objects import DamagedObject, StorageError
from scrapegate.resources.store.tables import Tables
from scrapegate.source.definition import Source

# The next run or re-parse of the tile reads each day that has this error, whichever days it was asked for.
UNREAD = "The tile's ledger was lost. Re-parse this day."


def unread_days(archive: Archive, source: Source, tile: str) -> dict[date, DayEntry]:
    """An entry for each archived day, which shows as crashed until the day has been read again."""
    attempts: dict[date, tuple[str, ...]] = {}
    for day, attempt in sorted(archive.attempt_ids(tile)):
        attempts[day] = (*attempts.get(day, ()), attempt)
    return {
        day: DayEntry(error=UNREAD, kept_attempts=ids if source.incremental else ())
        for day, ids in attempts.items()
    }


def renewed_ledger(archive: Archive, source: Source, tables: Tables) -> Ledger:
    """Raises `StorageError` if records that accumulated on pruned days would be left out."""
    store, ledger = tables.store, Ledger(source.name, tables.tile)
    with suppress(DamagedObject):
        if pruned := store.load(tables.pruned_key, Ledger):
            ledger.days, ledger.pruned_until = pruned.days, pruned.pruned_until
    carried_until = found[0] if (found := ledger.published_until()) else date.min
    archived = unread_days(archive, source, tables.tile)
    ledger.days = {day: entry for day, entry in archived.items() if day > carried_until} | ledger.days
    first = min(archived, default=date.max)
    unknown = [day for day in tables.days() if day < first and not ledger.is_pruned(day)]
    if unknown and source.incremental:
        raise StorageError(
            f"{store.location}/{ledger_key(source.name, tables.tile)} and its spare are lost, and a new ledger "
            f"would lack the records up to {unknown[-1]}, whose pages are no longer archived. Restore either "
            f"from a backup. Or, to do without those records, delete {tables.prefix} and re-parse."
        )
    return ledger
