"""`scrapegate sql` and `scrapegate rebuild`."""

from collections.abc import Iterator
from decimal import Decimal
from itertools import islice
from typing import Annotated, Any

import duckdb
import typer

from scrapegate.pipeline_assets.cli.options import AnySource, SourceName, load_sources
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, print_table, say, warn
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.delivery.querying import run_query
from scrapegate.resources.project import Project

_ROWS_SHOWN = 1_000


def sql(
    source: SourceName,
    query: Annotated[str, typer.Argument(metavar="QUERY", help="One query in DuckDB's SQL.")],
    as_json: AsJson = False,
) -> None:
    """Query a source's published tables, and its past days.

    Tables: records, quarantine, manifest, changes, evidence, suspects, history, quarantine_history,
    evidence_history.
    """
    project = Project.current()
    with run_query(project, project.source(source), query) as result:
        names, rows = _unique_names([column[0] for column in result.description]), _rows(result)
        if as_json:
            for row in rows:
                print_json(dict(zip(names, row, strict=True)))
            return
        print_table(names, list(islice(rows, _ROWS_SHOWN)))
        if next(rows, None) is not None:
            warn(f"These are the first {_ROWS_SHOWN:,} rows. --json prints all.")


def _unique_names(names: list[str]) -> list[str]:
    """Adds `_` to a repeated name. A join can give one name twice, and a JSON object would keep only the last."""
    found: list[str] = []
    for name in names:
        while name in found:
            name += "_"
        found.append(name)
    return found


def _rows(result: duckdb.DuckDBPyConnection) -> Iterator[list[Any]]:
    while batch := result.fetchmany(_ROWS_SHOWN):
        yield from ([_decimals_as_text(value) for value in row] for row in batch)


def _decimals_as_text(value: Any) -> Any:
    """Writes decimals out in full, with no exponent."""
    if isinstance(value, list):
        return [_decimals_as_text(each) for each in value]
    return f"{value:f}" if isinstance(value, Decimal) else value


def rebuild(source: AnySource = None, as_json: AsJson = False) -> None:
    """Bring published/SOURCE.duckdb up to date with the store, and repair it if it is damaged."""
    project = Project.current()
    sources, status = load_sources(project, source)
    for each in sources:
        path, rebuilt = project.published_file(each.name), refresh(project, each, verify=True).rebuilt
        if as_json:
            print_json({"source": each.name, "file": str(path), "rebuilt": rebuilt})
        else:
            say(f"{path}: {'rebuilt' if rebuilt else 'up to date'}")
    raise typer.Exit(status)
