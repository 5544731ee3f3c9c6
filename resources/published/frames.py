"""A published table as a pandas frame."""

import os

import duckdb
import pandas as pd
import pyarrow as pa

from scrapegate.config.paths import local_path
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.resources.published.arrow import to_arrow
from scrapegate.resources.published.database import attached
from scrapegate.resources.published.file import FILE_TABLES, select_all

_NULLABLE = {pa.int8(): pd.Int8Dtype(), pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}


def published(
    source: str, table: str = "records", *, home: str | os.PathLike[str] | None = None
) -> pd.DataFrame:
    """A table of `published/<source>.duckdb`, in the project `home`, SCRAPEGATE_HOME or the current folder.

    Decimals are `Decimal`s, and integers and booleans are nullable. The file is closed again on return.
    """
    if table not in FILE_TABLES:
        raise UsageError(f"There is no published table {table!r}. The tables are: {', '.join(FILE_TABLES)}.")
    folder = local_path(home or os.environ.get("SCRAPEGATE_HOME") or ".", "The project")
    folder = folder.expanduser().resolve() / "published"
    files = {path.stem: path for path in sorted(folder.glob("*.duckdb"))}
    if source not in files:
        others = f" It has: {', '.join(files)}." if files else ""
        raise UsageError(
            f"Nothing is published for {source!r} in {folder}.{others} Run `scrapegate run {source}`, or "
            f"`scrapegate rebuild {source}` if it ran elsewhere. For another project, pass home=."
        )
    try:
        with attached(files[source]) as connection:
            rows = to_arrow(connection, select_all(connection, table), pa.string()).read_all()
            (published_days,) = connection.execute("SELECT count(published_rows) FROM manifest").fetchall()[0]
    except duckdb.Error as error:
        raise ScrapegateError(
            f"{files[source]} cannot be read. `scrapegate rebuild {source}` makes it again. {error}"
        ) from error
    if table == "records" and not published_days:
        raise ScrapegateError(f"No tile of {source} is published yet. `scrapegate status {source}` says why.")
    frame: pd.DataFrame = rows.to_pandas(types_mapper=_NULLABLE.get)
    return frame
