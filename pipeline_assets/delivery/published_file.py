"""Keeps `published/<source>.duckdb` up to date. The file is derived from the ledgers, and can be deleted."""

import hashlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.resources.locks.project_locks import local_lock
from scrapegate.resources.project import Project
from scrapegate.resources.published import file
from scrapegate.resources.store.ledger import ledger_keys
from scrapegate.resources.store.objects import Store, digest
from scrapegate.source.definition import Source

# Raise this when a table's columns or the file's comments change, so that older files are built afresh.
LAYOUT = 9
_PARALLEL_S3_REQUESTS = 32


def stamp_for(tables: SourceTables) -> str:
    """A digest of everything that the file's contents depend on."""
    source = tables.source
    fields = [(name, info.type) for name, info in source.field_info.items()]
    return f"{LAYOUT}:{digest(tables.ledgers, tables.tile_names(), fields, source.overlap)}"


def ledger_digests(store: Store, source: str) -> dict[str, str]:
    """By key, a digest of each ledger's stored bytes. It shows which tiles have changed, with no decoding."""

    def digest_of(key: str) -> str:
        return hashlib.sha256(store.get(key) or b"").hexdigest()[:20]

    keys = ledger_keys(store, source)
    if store.folder:
        return {key: digest_of(key) for key in keys}
    with ThreadPoolExecutor(_PARALLEL_S3_REQUESTS) as pool:
        return dict(zip(keys, pool.map(digest_of, keys), strict=True))


def delete_published_file(project: Project, source: str) -> None:
    with local_lock(project, f"published|{source}"):
        project.published_file(source).unlink(missing_ok=True)


def refresh(
    project: Project, source: Source, connect: file.Connect = file.connect_directly, verify: bool = False
) -> bool:
    """Brings the source's file up to date with its ledgers, and says whether there was anything to do.

    With `verify`, all of the present file is read first, so that damage anywhere in it is repaired.
    """
    path = project.published_file(source.name)
    with local_lock(project, f"published|{source.name}"):
        # Before the ledgers are read, so that a tile that is saved in between counts as changed later.
        digests = ledger_digests(project.store, source.name)
        tables = SourceTables.open(project.store, source)
        old_stamp, stamp = file.stamp_of(path, verify), stamp_for(tables)
        if old_stamp == stamp:
            return False

        def build(from_copy: bool) -> None:
            with file.rebuilding(path, stamp, digests, from_copy, connect) as reader:
                reader.fetch(f"CREATE OR REPLACE TABLE records AS {tables.records().select(reader)}")
                tables.evidence().update(reader, "evidence")
                tables.quarantine().update(reader, "quarantine")
                tables.suspects().update(reader, "suspects")
                tables.changes().update(reader, "changes")
                tables.manifest().update(reader, "manifest")

        if old_stamp.startswith(f"{LAYOUT}:"):
            # If the old file turns out to be damaged, the next step does without it.
            with suppress(file.RebuildError):
                build(from_copy=True)
                return True
        build(from_copy=False)
        return True
