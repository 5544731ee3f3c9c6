"""The published DuckDB file. It is built aside and renamed into place, so no reader blocks or sees half of it."""

import shutil
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, contextmanager, suppress
from pathlib import Path

import duckdb
import pyarrow as pa

from resources.published import sql
from resources.store import StorageError
from scrapegate.rows import stack

Connect = Callable[[Path, dict[str, str]], AbstractContextManager[duckdb.DuckDBPyConnection]]

_INSERT_ROWS = 50_000
_INSERT_BATCHES = 1_000


def connect_directly(
    path: Path, settings: dict[str, str]
) -> AbstractContextManager[duckdb.DuckDBPyConnection]:
    return closing(duckdb.connect(path, config=dict(settings)))


@contextmanager
def attached(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """The file's tables to read, even while someone else has it open for writing."""
    with closing(sql.connect()) as connection, tempfile.TemporaryDirectory() as scratch:
        try:
            connection.execute(f"ATTACH {sql.literal(str(path))} AS published (READ_ONLY)")
        except (duckdb.IOException, duckdb.BinderException):
            copy = shutil.copyfile(path, Path(scratch, "copy.duckdb"))
            connection.execute(f"ATTACH {sql.literal(str(copy))} AS published (READ_ONLY)")
        yield connection.execute("USE published")


def stamp_of(path: Path) -> str:
    """What the file was built from. Empty if there is no sound file."""
    with suppress(FileNotFoundError, duckdb.Error), attached(path) as connection:
        query = "SELECT comment FROM duckdb_tables() WHERE table_name = 'manifest' AND comment IS NOT NULL"
        return "".join(comment for (comment,) in connection.execute(query).fetchall())
    return ""


@contextmanager
def rebuilt(path: Path, stamp: str, from_copy: bool, connect: Connect) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yields the file that will replace `path` if the block ends well. Hold a lock: one rebuild at a time."""
    folder = path.with_name(f".{path.stem}.building")
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    aside = folder / "aside.duckdb"
    try:
        if from_copy:
            shutil.copyfile(path, aside)
        with connect(aside, sql.OFFLINE | {"storage_compatibility_version": "v1.0.0"}) as connection:
            sql.prepare(connection).execute("BEGIN")
            yield connection
            connection.execute(f"COMMENT ON TABLE manifest IS {sql.literal(stamp)}; COMMIT; CHECKPOINT")
        # Read-only, because a writer's log would be replayed onto the next file and make it unopenable.
        aside.chmod(0o444)
        path.with_name(f"{path.name}.wal").unlink(missing_ok=True)
        aside.replace(path)
    except (duckdb.IOException, duckdb.TransactionException, duckdb.FatalException, OSError) as error:
        raise StorageError(f"Could not rebuild {path}, which stays as it was: {error}") from error
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def sync(
    connection: duckdb.DuckDBPyConnection,
    name: str,
    batches: Mapping[str, Callable[[], pa.Table]],
    select: Callable[[list[str], str], str],
    sample: pa.Table,
) -> None:
    """Makes the table `name` hold just these immutable `batches`, reading only those that it lacks.

    `select` gives the query from loaded rows to the table's, and `sample` has the columns of loaded rows.
    """

    def write(statement: str, loaded: list[pa.Table]) -> None:
        rows = stack(loaded).combine_chunks()
        connection.register("loaded", rows).execute(f"{statement} {select(rows.column_names, 'loaded')}")
        connection.unregister("loaded")

    def labelled(batch: str, rows: pa.Table) -> pa.Table:
        return rows.append_column("_batch", pa.repeat(pa.scalar(batch), len(rows)))

    write(f"CREATE TABLE IF NOT EXISTS {name} AS", [labelled("", sample)])
    present = {batch for (batch,) in connection.execute(f"SELECT DISTINCT _batch FROM {name}").fetchall()}
    if outdated := present - batches.keys():
        connection.register("outdated", pa.table({"_batch": list(outdated)}))
        connection.execute(f"DELETE FROM {name} WHERE _batch IN (FROM outdated)").unregister("outdated")
    loaded: list[pa.Table] = []
    count = 0
    for batch, load in batches.items():
        if batch not in present:
            loaded.append(labelled(batch, load()))
            count += len(loaded[-1])
        if count >= _INSERT_ROWS or len(loaded) >= _INSERT_BATCHES:
            write(f"INSERT INTO {name}", loaded)
            loaded, count = [], 0
    if count:
        write(f"INSERT INTO {name}", loaded)
