"""`scrapegate.publish`: `scrapegate run --rows`, for rows that a program holds."""

import json
import logging
import os
import subprocess
import sys
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, is_dataclass
from datetime import date
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.page.json_rows import json_line
from scrapegate.resources.given_tiles import tile_for_rows
from scrapegate.resources.project import Project
from scrapegate.wording import counted

logger = logging.getLogger("scrapegate")

_BATCH_ROWS = 10_000


@dataclass(frozen=True)
class Result:
    """What became of the rows. It is true if they were published, with or without a warning."""

    source: str
    tile: str
    day: date
    # `published`, `warned` or `held`.
    verdict: str
    # How many rows became records, how many `where` left out, and by row status how many were lost.
    rows: int
    filtered: int
    lost: dict[str, int]
    # Why the day is held, and what only warns. Each is a check's name and its sentences.
    reasons: list[str]
    warnings: list[str]
    # The day whose rows consumers now see.
    published_day: date | None

    @property
    def held(self) -> bool:
        return self.verdict == "held"

    def __bool__(self) -> bool:
        return self.verdict in ("published", "warned")

    def __str__(self) -> str:
        others = {"filtered": self.filtered, **self.lost}
        counts = [counted(self.rows, "row"), *(f"{n:,} {status}" for status, n in others.items() if n)]
        headline = f"{self.source} {self.tile} {self.day}: {self.verdict}, {', '.join(counts)}"
        return "\n  ".join([headline, *self.reasons, *self.warnings])


def publish(
    source: str,
    rows: object,
    *,
    tile: str | None = None,
    incomplete: str = "",
    home: str | os.PathLike[str] | None = None,
) -> Result:
    """Archives, checks and publishes `rows` as today's rows of a tile, and returns the verdict. A hold raises nothing.

    `rows` is a pandas or Polars DataFrame, an Arrow table, an iterable of dicts, dataclasses or named tuples,
    or the path of a file.
    `incomplete` says why the scraper stopped early, if it did, and holds the day. `home` is the project's folder.

    Raises `UsageError` for a wrong source, tile or file, and `ScrapegateError` if the run fails. The run has a process
    of its own, so it disturbs neither an event loop nor a Dagster run that the caller is in.
    """
    project = Project.at(home)
    loaded = project.source(source)
    if tile is not None:
        tile_for_rows(loaded, tile, "tile=")
    with TemporaryDirectory(prefix="scrapegate-") as folder:
        path = (
            Path(rows).absolute() if isinstance(rows, str | os.PathLike) else saved_rows(rows, Path(folder))
        )
        # -P keeps the current folder, which may be a user's project, off `sys.path`.
        command = [sys.executable, "-P", "-m", "scrapegate", "run", source, f"--rows={path}", "--json"]
        command += [
            f"--{name}={value}" for name, value in [("tile", tile), ("incomplete", incomplete)] if value
        ]
        ended = subprocess.run(
            command,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
            env=os.environ | {"SCRAPEGATE_HOME": str(project.home), "PYTHONIOENCODING": "utf-8"},
        )
    return _result(ended)


def _result(ended: subprocess.CompletedProcess[str]) -> Result:
    # A hook may print too. The tile that was asked for comes before any that have vanished.
    lines = (json.loads(line) for line in ended.stdout.split("\n") if line.startswith('{"source":'))
    found: dict[str, Any] = next(lines, {})
    reasons, warnings = (
        [f"{each['check']}: {each['reason']}" for each in found.get(key, [])]
        for key in ("failed", "warnings")
    )
    # The run can fail after its tile has been judged, as when a delivery does.
    for other in (each for each in lines if each["verdict"] == "crashed"):
        reasons += [
            f"Tile {found['tile']} is {found['verdict']}.",
            *(each["reason"] for each in other["failed"]),
        ]
    said = ended.stderr.strip()
    if ended.returncode not in (0, 3) or not found:
        error = UsageError if ended.returncode == UsageError.exit_status else ScrapegateError
        message = (
            "\n".join(filter(None, [said, *reasons])) or f"The run ended with status {ended.returncode}."
        )
        raise error(message)
    for line in said.splitlines():
        logger.warning(line)
    return Result(
        found["source"],
        found["tile"],
        date.fromisoformat(found["day"]),
        found["verdict"],
        found["rows"] or 0,
        found["filtered"],
        found["lost"],
        reasons,
        warnings,
        found["published_day"] and date.fromisoformat(found["published_day"]),
    )


def saved_rows(rows: Any, folder: Path) -> Path:
    """A table is saved as Parquet, where that can hold it exactly. Anything else is saved as JSON Lines."""
    lines, parquet = folder / "rows.jsonl", folder / "rows.parquet"
    if not hasattr(rows, "__arrow_c_stream__"):
        return _saved_lines(rows, lines)
    import pandas as pd
    import pyarrow as pa
    import pyarrow.parquet as pq

    if isinstance(rows, pd.DataFrame):
        named = [name for name in rows.index.names if name is not None and name not in rows.columns]
        frame = (rows.reset_index(named) if named else rows).reset_index(drop=True).rename(columns=str)
        if twice := list(frame.columns[frame.columns.duplicated()]):
            raise UsageError(f"The frame has two columns called {twice[0]!r}. Rename one.")
        # `tolist` is many times faster, but would widen a float32, and 19.99 would become 19.989999771118164.
        columns = {
            name: column.tolist()
            if column.dtype.name in ("object", "bool", "int64", "float64")
            else column.array
            for name, column in frame.items()
        }
        dicts = (dict(zip(columns, each, strict=True)) for each in zip(*columns.values(), strict=True))
        # Arrow would force a column of Python's objects into one type, and take a time with no zone for UTC.
        if any(map(pd.api.types.is_object_dtype, frame.dtypes)):
            return _saved_lines(dicts, lines)
        table = frame
    else:
        try:
            table = pa.table(rows)
        except pa.ArrowException as error:
            raise UsageError(f"rows is a {type(rows).__name__}, and no table: {error}") from error
        dicts = (row for batch in table.to_batches(_BATCH_ROWS) for row in batch.to_pylist())
    try:
        pq.write_table(pa.table(table), parquet)
    except (pa.ArrowException, TypeError):  # the latter for a sparse column
        return _saved_lines(dicts, lines)
    return parquet


def _saved_lines(rows: object, path: Path) -> Path:
    if not isinstance(rows, Iterable) or isinstance(rows, Mapping | bytes):
        raise UsageError(
            f"rows is a {type(rows).__name__}. Give a DataFrame, a list of dicts or a file's path."
        )
    with path.open("wb") as file:
        for number, row in enumerate(rows, 1):
            cells = asdict(row) if is_dataclass(row) and not isinstance(row, type) else row
            cells = cells._asdict() if hasattr(cells, "_asdict") else cells
            if not isinstance(cells, Mapping):
                raise UsageError(f"Row {number:,} is a {type(row).__name__}. Give each row as a dict.")
            file.write(json_line(cells))
    return path
