"""Carries a source's data to a new name. All is copied before anything is deleted, so a kill loses nothing."""

from contextlib import suppress

from msgspec.structs import replace

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.delivery.published_file import delete_published_file, refresh
from scrapegate.pipeline_assets.health.alerts.state import alert_state_key
from scrapegate.pipeline_assets.stages.renames import renamed_document
from scrapegate.pipeline_assets.stored.renames import (
    Rename,
    RenameStep,
    refuse_unfinished_rename,
    renames_of,
    save_rename,
)
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.resources.fixtures.incidents import rename_source_in_incidents
from scrapegate.resources.locks.project_locks import alert_lock, tile_lock, tile_locks, upkeep_lock
from scrapegate.resources.project import Project
from scrapegate.resources.store.disk import move_into_place
from scrapegate.resources.store.ledger import ledger_keys, save_ledger
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.resources.warehouse.failure import failure_key
from scrapegate.source.consistency import SOURCE_NAME
from scrapegate.source.discovery import DISCOVERY
from scrapegate.wording import command

# Each has a folder for every source, in the order in which they are deleted. Ledgers name their source.
_LEDGER_FOLDERS = ("spare_ledgers", "ledgers")
_FILE_FOLDERS = ("tables", "archive", "answers", "decisions", "cache", "discovered")


def rename_source(project: Project, old: str, new: str) -> None:
    """Also renames the source file, unless that has been done. A call that was killed is finished by repeating it."""
    store = project.store
    with upkeep_lock(project, old):
        step = _first_step(project, old, new)
        if step is RenameStep.COPYING:
            save_rename(store, Rename(old, new, step))
            # The locks wait for runs that had begun. Later ones are refused.
            listed = project.source(old).tiles if old in project.source_files() else ()
            with (
                tile_lock(project, old, DISCOVERY),
                tile_locks(project, old, {*listed, *all_tiles(store, old)}),
            ):
                _copy(store, old, new)
            save_rename(store, Rename(old, new, RenameStep.DELETING))
        if step is not RenameStep.DONE:
            _rename_files(project, old, new)
            with alert_lock(project, old):
                _delete(store, old)
            save_rename(store, Rename(old, new, RenameStep.DONE))
    # Only now, since a file that cannot be built may need a re-parse.
    refresh(project, project.source(new))
    # On some disks, names that differ only in letter case are one file.
    before, after = project.published_file(old), project.published_file(new)
    if not (before.exists() and before.samefile(after)):
        delete_published_file(project, old)


def _first_step(project: Project, old: str, new: str) -> RenameStep:
    """Raises `UsageError`, before anything is changed, if the rename cannot be made."""
    store, files = project.store, project.source_files()
    if not SOURCE_NAME.fullmatch(new) or new == old:
        raise UsageError(
            f"{new!r} cannot be the new name. Give another, of up to 64 letters, digits, _ and -."
        )
    if old in files and new in files:
        raise UsageError(
            f"The name {new} is in use, by {files[new][0]}. Choose another. If that file is a copy of "
            f"{files[old][0].name}, delete one of the two first."
        )
    exists = old in files or bool(ledger_keys(store, old))
    earlier = next((each.step for each in renames_of(store, old) if (each.old, each.new) == (old, new)), None)
    if earlier is None or (earlier is RenameStep.DONE and exists):
        for name in (old, new):
            refuse_unfinished_rename(store, name)
        if not exists:
            project.source(old)  # raises, and says which sources there are
        if ledger_keys(store, new):
            raise UsageError(
                f"The name {new} is in use: it has stored days of its own, and two histories cannot be merged. "
                f"Choose another name, or give up {old} with {command('retire', old, '--all')} once its file is gone."
            )
        all_tiles(store, old)  # raises if a ledger is lost
        earlier = RenameStep.COPYING
    project.source(old if old in files else new)  # raises if there is no file, or it does not load
    return earlier


def _copy(store: Store, old: str, new: str) -> None:
    for folder in _FILE_FOLDERS:
        before, after = (f"{folder}/{segment(name)}" for name in (old, new))
        for each in store.objects(before):
            key = after + each.key.removeprefix(before)
            if folder == "tables" and key.endswith(".json.zst"):
                # What is damaged is copied as it is, and can be repaired as before.
                with suppress(DamagedObject):
                    store.save(key, renamed_document(store.load(each.key, dict) or {}, source=new))
                    continue
            store.copy(each.key, key)
    if store.exists(alert_state_key(old)):
        store.copy(alert_state_key(old), alert_state_key(new))
    for tile in all_tiles(store, old).values():
        save_ledger(store, replace(tile.ledger, source=new))


def _rename_files(project: Project, old: str, new: str) -> None:
    for path in project.source_files().get(old, ()):
        move_into_place(path, path.with_stem(new))
    rename_source_in_incidents(project, old, new)


def _delete(store: Store, source: str) -> None:
    for folder in (*_LEDGER_FOLDERS, *_FILE_FOLDERS):
        store.delete_folder(f"{folder}/{segment(source)}")
    store.delete(alert_state_key(source))
    store.delete(failure_key(source))
