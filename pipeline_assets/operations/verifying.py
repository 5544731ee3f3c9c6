"""Reads back everything that a source has stored, and says what to do about each damaged object."""

from collections.abc import Iterator
from datetime import date

from msgspec import Struct

from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.pipeline_assets.stored.decisions import damaged_decisions
from scrapegate.pipeline_assets.stored.tile import TileStore, lacks_ledger
from scrapegate.resources.archive import Archive, Damage
from scrapegate.resources.locks.project_locks import upkeep_lock
from scrapegate.resources.model.answers import AnswerArchive
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import (
    Ledger,
    ledger_at,
    ledger_key,
    ledger_keys,
    spare_key,
    tile_segment,
)
from scrapegate.resources.store.objects import DamagedObject, Store
from scrapegate.resources.store.tables import Tables
from scrapegate.resources.tile_list import tile_list_key
from scrapegate.source.discovery import TileList
from scrapegate.wording import command

_RESTORE = "Restore it from a backup."
_PAGES_LOST = (
    f"{_RESTORE} Until then the published rows stay, and no re-parse that needs it can replace them. "
    "New runs do not depend on it."
)


class DamageReport(Struct, frozen=True):
    """One damaged object, by its key in the store or the path of the published file. `url` is a page lost with it."""

    source: str
    tile: str | None
    day: date | None
    url: str | None
    object: str
    problem: str
    remedy: str


def verify_source(project: Project, source: str, progress: Progress) -> Iterator[DamageReport]:
    """Reports each damaged object, and changes nothing. It waits for a `prune` of the source, but not for runs."""
    store = project.store
    archive = Archive(store, source)
    with upkeep_lock(project, source):
        for damage in archive.verify(lambda done, total: progress(f"Archive of {source}", done, total)):
            place = (source, damage.tile, damage.day, damage.url or None)
            yield DamageReport(*place, damage.key, damage.problem, _archive_remedy(source, damage))
        progress("Archive", 0, 0)
        keys = ledger_keys(store, source)
        for tile in archive.tiles():
            if (key := ledger_key(source, tile)) not in keys and lacks_ledger(Tables(store, source, tile)):
                yield _lost_ledger(source, store.damaged(key))
        for done, key in enumerate(keys, 1):
            yield from _verify_tile(store, archive, source, key)
            progress(f"Tables of {source}", done, len(keys))
    for error in damaged_decisions(store, source):
        remedy = f"{_RESTORE} Or delete it, and accept or approve again. Until then it counts as not taken."
        yield DamageReport(source, None, None, None, error.key, error.problem, remedy)
    for error in AnswerArchive(store, source).damage():
        remedy = f"{_RESTORE} Or delete it. The model is asked again when its answers are next needed."
        yield DamageReport(source, None, None, None, error.key, error.problem, remedy)
    yield from _verify_tile_list(store, source)
    yield from _verify_published_file(project, source)


def _verify_tile_list(store: Store, source: str) -> Iterator[DamageReport]:
    try:
        store.load(tile_list_key(source), TileList)
    except DamagedObject as error:
        remedy = f"The next run, or {command('reparse', source)}, makes it again from the archive."
        yield DamageReport(source, None, None, None, error.key, error.problem, remedy)


def _archive_remedy(source: str, damage: Damage) -> str:
    if damage.is_loss:
        return _PAGES_LOST
    if damage.key.endswith(".pack"):
        return f"No page is lost. {_RESTORE}"
    return f"It belongs to a fetch that never finished. {command('prune', source)} drops it."


def _lost_ledger(source: str, error: DamagedObject) -> DamageReport:
    remedy = (
        f"So is its spare. {_RESTORE} Or {command('reparse', source)} makes it anew from the archive. "
        "For that, the tile must be in the source file."
    )
    return DamageReport(source, tile_segment(error.key), None, None, error.key, error.problem, remedy)


def _verify_tile(store: Store, archive: Archive, source: str, key: str) -> Iterator[DamageReport]:
    try:
        ledger = ledger_at(store, key)
    except DamagedObject as lost:
        yield _lost_ledger(source, lost)
        return
    if ledger is None:
        return
    for error in _damaged_copies(store, key):
        remedy = f"Its other copy is sound. The tile's next run, or {command('reparse', source)}, repairs it."
        yield DamageReport(source, ledger.tile, None, None, error.key, error.problem, remedy)
    for day, error in missing_attempts(archive, ledger):
        yield DamageReport(source, ledger.tile, day, None, error.key, error.problem, _PAGES_LOST)
    tables = TileStore(store, ledger).tables
    for error in tables.damage(filter(store.exists, [tables.pruned_key])).values():
        remedy = f"Nothing is lost. {command('prune', source)} writes it again."
        yield DamageReport(source, ledger.tile, None, None, error.key, error.problem, remedy)
    for day, entry in sorted(ledger.days.items()):
        reparse = command("reparse", source, "--tile", ledger.tile, "--from", day, "--to", day)
        for error in tables.damage(sorted(tables.files_of(day, entry))).values():
            if entry.pruned:
                remedy = f"{_RESTORE} The day's pages were pruned, and the next day was judged against it."
            elif error.key in (tables.table_key(day, id) for id in entry.later_changes):
                remedy = f"{_RESTORE} Or {reparse} does without the change events that it held."
            else:
                remedy = f"{reparse} makes it again from the archive."
            yield DamageReport(source, ledger.tile, day, None, error.key, error.problem, remedy)


def _damaged_copies(store: Store, key: str) -> Iterator[DamagedObject]:
    """The spare is written second, so a kill can leave a ledger without one."""
    for each in (key, spare_key(key)):
        try:
            if store.load(each, Ledger) is None and each == key:
                yield store.damaged(key)
        except DamagedObject as error:
            yield error


def missing_attempts(archive: Archive, ledger: Ledger) -> Iterator[tuple[date, DamagedObject]]:
    """The attempts that the ledger names and the archive lacks."""
    present = archive.attempt_ids(ledger.tile)
    for day, entry in sorted(ledger.days.items()):
        records = (entry.rows_ref, entry.publication and entry.publication.verdict_ref.rows_ref)
        named = {entry.newest_attempt, *entry.kept_attempts, *(each.attempt for each in records if each)}
        for id in sorted(named):
            if id and not entry.pruned and (day, id) not in present:
                yield day, archive.missing(ledger.tile, day, id)


def _verify_published_file(project: Project, source: str) -> Iterator[DamageReport]:
    path = project.published_file(source)
    if path.exists():
        from scrapegate.pipeline_assets.delivery.published_file import LAYOUT
        from scrapegate.resources.published.file import stamp_of

        # An earlier version's file has other tables, and the next run replaces it whole.
        if not stamp_of(path, verify=stamp_of(path).startswith(f"{LAYOUT}:")):
            remedy = f"{command('rebuild', source)} makes it again."
            yield DamageReport(source, None, None, None, str(path), "cannot be read whole", remedy)
