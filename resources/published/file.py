"""The published DuckDB file. It is built aside and renamed into place, so no reader blocks or sees half of it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import duckdb

from scrapegate.resources.published.current import ORDERED
from scrapegate.resources.published.database import INTERNAL, attach, attached, prepare
from scrapegate.resources.published.evidence import FORMS
from scrapegate.resources.published.reader import StoreReader
from scrapegate.resources.published.spare import copy_to_draft
from scrapegate.resources.store.disk import make_folder, move_into_place
from scrapegate.resources.store.objects import StorageError
from scrapegate.sql.text import OFFLINE, literal

# Opens an in-memory database with these settings.
Connect = Callable[[dict[str, str]], AbstractContextManager[duckdb.DuckDBPyConnection]]

FILE_TABLES = ("records", "quarantine", "manifest", "changes", "evidence", "suspects")

# By default DuckDB keeps gigabytes of what it writes in memory, beside the run's own. A `memory_limit` would
# bound that too, but makes the build fail for a source with long texts or a hundred fields.
SETTINGS = OFFLINE | {
    "threads": "2",
    "write_buffer_row_group_count": "1",
    "write_buffer_row_group_memory_limit": "32MB",
    "enable_external_file_cache": "false",
    # The file is flushed once, before it gets its name.
    "fsync_mode": "NONE",
}
# Older DuckDB clients can open this format. A draft that is cut short is thrown away, so it needs no log.
# DuckDB now and then rewrites four row groups to drop deleted rows, so they are small: half of a stored table's.
_DRAFT_OPTIONS = "STORAGE_VERSION 'v1.0.0', RECOVERY_MODE no_wal_writes, ROW_GROUP_SIZE 26624"


class RebuildError(StorageError):
    """The new file could not be written, and the old one stays."""


def connect_directly(settings: dict[str, str]) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    return closing(duckdb.connect(config=dict(settings)))


def select_all(connection: duckdb.DuckDBPyConnection, table: str) -> str:
    """A query for a table of the attached file, without `_batch`. Records come in the order of the tiles."""
    if table != "records":
        return f"SELECT * EXCLUDE (_batch) FROM published.{table}"
    has_view = connection.execute(f"FROM duckdb_views() WHERE view_name = '{ORDERED}'").fetchall()
    return f"FROM published.{INTERNAL}.{ORDERED}" if has_view else "FROM published.records"


def stamp_in(connection: duckdb.DuckDBPyConnection) -> str:
    """The stamp of the attached file: a digest of everything that the file was built from."""
    return _comment_on(connection, "manifest")


def contents_in(connection: duckdb.DuckDBPyConnection) -> str:
    """What `label` said that the attached file holds. Older files say nothing."""
    return _comment_on(connection, "forms")


def label(reader: StoreReader, stamp: str, contents: str) -> None:
    reader.fetch(
        f"COMMENT ON TABLE manifest IS {literal(stamp)}; COMMENT ON TABLE {FORMS} IS {literal(contents)}"
    )


def _comment_on(connection: duckdb.DuckDBPyConnection, table: str) -> str:
    query = f"SELECT comment FROM duckdb_tables() WHERE table_name = '{table}' AND comment IS NOT NULL"
    return "".join(comment for (comment,) in connection.execute(query).fetchall())


def labels_of(connection: duckdb.DuckDBPyConnection, path: Path) -> tuple[str, str]:
    """The stamp and the contents of the file at `path`. Both are empty if it is missing or damaged."""
    with suppress(OSError, duckdb.Error), tempfile.TemporaryDirectory() as scratch:
        attach(connection, path, Path(scratch))
        labels = stamp_in(connection), contents_in(connection)
        connection.execute("DETACH published")
        return labels
    return "", ""


def stamp_of(path: Path, verify: bool = False) -> str:
    """The stamp of the file at `path`, or "" if the file is missing or damaged.

    `verify` reads every value, and so checks every block's checksum.
    """
    with suppress(FileNotFoundError, duckdb.Error), attached(path) as connection:
        tables = """SELECT format('{}."{}"', schema_name, table_name) FROM duckdb_tables()"""
        for (name,) in connection.execute(tables).fetchall() if verify else ():
            connection.execute(f"SELECT max(hash(COLUMNS(*))) FROM {name}").fetchall()
        return stamp_in(connection)
    return ""


def building_folder(path: Path) -> Path:
    return path.with_name(f".{path.stem}.building")


@contextmanager
def rebuilding(
    connection: duckdb.DuckDBPyConnection, path: Path, spare: Path, from_copy: bool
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
            copy_to_draft(path, aside, spare)
        prepare(connection).execute(f"""
            SET temp_directory = {literal(str(folder))};
            ATTACH {literal(str(aside))} AS draft ({_DRAFT_OPTIONS});
            USE draft;
            CREATE SCHEMA IF NOT EXISTS {INTERNAL}
        """)
        yield StoreReader(connection, folder)
        connection.execute("CHECKPOINT draft; USE memory; DETACH draft")
        # Read-only, because a writer's log would be replayed onto the next file and make it unopenable.
        aside.chmod(0o444)
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
        move_into_place(aside, path)
    except (duckdb.Error, OSError) as error:
        raise RebuildError(f"Could not rebuild {path}, which stays as it was: {error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)
