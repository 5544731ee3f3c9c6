"""Keeps `published/<source>.duckdb` up to date. The file is derived from the ledgers, and can be deleted."""

from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import duckdb
import msgspec

from scrapegate.pipeline_assets.delivery.contents import Contents, ledger_digests, settings_digest
from scrapegate.pipeline_assets.delivery.updating import update_tables
from scrapegate.resources.locks.project_locks import local_lock
from scrapegate.resources.project import Project
from scrapegate.resources.published import file
from scrapegate.resources.published.database import attach
from scrapegate.resources.published.reader import StoreReader
from scrapegate.resources.published.spare import renew_spare
from scrapegate.resources.store.ledger import ledger_keys
from scrapegate.resources.store.objects import digest, segment
from scrapegate.source.definition import Source

# Raise this when a table's columns or the file's comments change, so that older files are built afresh.
LAYOUT = 13


def attach_if_current(reader: StoreReader, project: Project, source: Source) -> bool:
    """Attaches the source's file as `published`, unless it is missing, damaged or out of date."""
    with suppress(FileNotFoundError, duckdb.Error):
        attach(reader.connection, project.published_file(source.name), reader.scratch)
        ledgers = ledger_digests(project.store, ledger_keys(project.store, source.name))
        if file.stamp_in(reader.connection) == _stamp(settings_digest(source), ledgers):
            return True
        reader.fetch("DETACH published")
    return False


def _stamp(settings: str, ledgers: dict[str, str]) -> str:
    return f"{LAYOUT}:{digest(settings, ledgers)}"


def _spare_file(project: Project, source: str) -> Path:
    return project.local("spare") / segment(source)


def delete_published_file(project: Project, source: str) -> None:
    with local_lock(project, f"published|{source}"):
        project.published_file(source).unlink(missing_ok=True)
        _spare_file(project, source).unlink(missing_ok=True)


class Refreshed(NamedTuple):
    # Whether there was anything to do.
    rebuilt: bool
    records: int


def refresh(
    project: Project, source: Source, connect: file.Connect = file.connect_directly, verify: bool = False
) -> Refreshed:
    """Brings the source's file up to date with its ledgers.

    With `verify`, all of the present file is read first, so that damage anywhere in it is repaired.
    """
    path = project.published_file(source.name)
    with local_lock(project, f"published|{source.name}"):
        if path.exists() and (not verify or file.stamp_of(path, verify=True)):
            # If the old file turns out to be damaged, the next step does without it.
            with suppress(file.RebuildError), connect(file.SETTINGS) as connection:
                stamp, contents = file.labels_of(connection, path)
                if stamp.startswith(f"{LAYOUT}:"):
                    old = msgspec.json.decode(contents, type=Contents)
                    if old.overlap == source.overlap:
                        return _build(connection, project, source, old)
        with connect(file.SETTINGS) as connection:
            return _build(connection, project, source, None)


def _build(
    connection: duckdb.DuckDBPyConnection, project: Project, source: Source, old: Contents | None
) -> Refreshed:
    """Starts from a copy of the file that has the `old` contents, or else from nothing."""
    store = project.store
    ledgers = ledger_digests(store, ledger_keys(store, source.name))
    if old and (old.settings, old.ledgers) == (settings_digest(source), ledgers):
        return Refreshed(False, old.rows)
    path, spare = project.published_file(source.name), _spare_file(project, source.name)
    with file.rebuilding(connection, path, spare, from_copy=old is not None) as reader:
        new = update_tables(reader, store, source, old or Contents(), ledgers)
        file.label(reader, _stamp(new.settings, new.ledgers), msgspec.json.encode(new).decode())
    renew_spare(path, spare, is_wanted=len(ledgers) > 1)
    return Refreshed(True, new.rows)
