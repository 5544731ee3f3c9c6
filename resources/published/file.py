"""The published DuckDB file. It is built aside and renamed into place, so no reader blocks or sees half of it."""

import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import duckdb

from scrapegate.resources.published.database import attached, prepare
from scrapegate.resources.published.reader import StoreReader
from scrapegate.resources.store.disk import make_folder, move_into_place
from scrapegate.resources.store.objects import StorageError
from scrapegate.sql.text import OFFLINE, literal

Connect = Callable[[Path, dict[str, str]], AbstractContextManager[duckdb.DuckDBPyConnection]]

FILE_TABLES = ("records", "quarantine", "manifest", "changes", "evidence", "suspects")

# Older DuckDB clients can open this format.
_SETTINGS = OFFLINE | {"storage_compatibility_version": "v1.0.0"}
# By default DuckDB keeps gigabytes of what it writes in memory, beside the run's own. A `memory_limit` would
# bound that too, but makes the build fail for a source with long texts or a hundred fields.
_SAVE_MEMORY = """
    SET threads = 1;
    SET write_buffer_row_group_count = 1;
    SET write_buffer_row_group_memory_limit = '32MB';
    SET enable_external_file_cache = false
"""


class RebuildError(StorageError):
    """The new file could not be written, and the old one stays."""


def connect_directly(
    path: Path, settings: dict[str, str]
) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    return closing(duckdb.connect(path, config=dict(settings)))


def stamp_in(connection: duckdb.DuckDBPyConnection) -> str:
    """The stamp of the attached file: a digest of everything that the file was built from."""
    return _comment_on(connection, "manifest")


def ledger_digests_in(connection: duckdb.DuckDBPyConnection) -> dict[str, str]:
    """By key, a digest of each ledger that the attached file was built from. Older files have none."""
    digests: dict[str, str] = json.loads(_comment_on(connection, "evidence") or "{}")
    return digests


def _comment_on(connection: duckdb.DuckDBPyConnection, table: str) -> str:
    query = "SELECT comment FROM duckdb_tables() WHERE table_name = ? AND comment IS NOT NULL"
    return "".join(comment for (comment,) in connection.execute(query, [table]).fetchall())


def stamp_of(path: Path, verify: bool = False) -> str:
    """The stamp of the file at `path`, or "" if the file is missing or damaged.

    `verify` reads every value, and so checks every block's checksum.
    """
    with suppress(FileNotFoundError, duckdb.Error), attached(path) as connection:
        for name in FILE_TABLES if verify else ():
            connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM {name}").fetchall()
        return stamp_in(connection)
    return ""


def building_folder(path: Path) -> Path:
    return path.with_name(f".{path.stem}.building")


@contextmanager
def rebuilding(
    path: Path, stamp: str, ledger_digests: Mapping[str, str], from_copy: bool, connect: Connect
) -> Iterator[StoreReader]:
    """Yields a reader whose connection writes a new file, which replaces `path` if the block ends well.

    The new file starts empty, or with `from_copy` as a copy of the old. The caller holds a lock on `path`.
    """
    folder = building_folder(path)
    shutil.rmtree(folder, ignore_errors=True)
    make_folder(path.parent)
    folder.mkdir()
    aside = folder / "aside.duckdb"
    try:
        if from_copy:
            shutil.copyfile(path, aside)
        with connect(aside, _SETTINGS) as connection:
            prepare(connection).execute(_SAVE_MEMORY).execute("BEGIN")
            yield StoreReader(connection, folder)
            connection.execute(f"""
                COMMENT ON TABLE manifest IS {literal(stamp)};
                COMMENT ON TABLE evidence IS {literal(json.dumps(ledger_digests))};
                COMMIT;
                CHECKPOINT
            """)
        # Read-only, because a writer's log would be replayed onto the next file and make it unopenable.
        aside.chmod(0o444)
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
        move_into_place(aside, path)
    except (duckdb.Error, OSError) as error:
        raise RebuildError(f"Could not rebuild {path}, which stays as it was: {error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)
