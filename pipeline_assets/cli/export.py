"""`scrapegate export`: published rows or archived pages, to a file or standard output."""

import sys
from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from scrapegate.config.paths import local_path
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.options import SomeTiles, SourceName, day_option
from scrapegate.pipeline_assets.cli.output import AsJson, data_output, print_json, say, warn
from scrapegate.pipeline_assets.delivery.exporting import Export, ExportFormat, ExportTable
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.resources.project import Project
from scrapegate.resources.published.export_file import manifest_path
from scrapegate.wording import counted, one_line

_TILES_SHOWN = 20


def export(
    source: SourceName,
    format: Annotated[
        ExportFormat | None,
        typer.Option(case_sensitive=False, help="By default, what --output ends in, or else jsonl."),
    ] = None,
    output: Annotated[
        Path | None,
        typer.Option(
            "--output",
            "-o",
            help="A file, a folder, or - for standard output, where jsonl and csv go by default. "
            "The others go to the project's exports/.",
        ),
    ] = None,
    table: Annotated[
        ExportTable, typer.Option(case_sensitive=False, help="What to export.")
    ] = ExportTable.RECORDS,
    day: Annotated[date | None, day_option("--day", "The rows as they stood on this day.")] = None,
    tiles: SomeTiles = None,
    as_json: AsJson = False,
) -> None:
    """Deliver published rows, or the archived pages. A file gets its manifest beside it."""
    project, output = Project.current(), output and local_path(output, "--output")
    format = format or ExportFormat.of_file(output)
    job = Export.prepare(project.store, project.source(source), tiles or (), day, table, format)
    if path := _destination(project, job, output):
        rows = job.write_file(path)
        if as_json:
            print_json({"file": str(path), "manifest": str(manifest_path(path)), "rows": rows})
        else:
            unit = "response" if format is ExportFormat.WARC else "row"
            say(f"Wrote {counted(rows, unit)} to {path}, with {manifest_path(path).name}.")
    else:
        job.write(data_output(is_json=format is ExportFormat.JSONL))
        sys.stdout.flush()
    behind = [] if format is ExportFormat.WARC else job.tiles_behind
    for tile in behind[:_TILES_SHOWN]:
        warn(_describe_tile_behind(tile))
    if len(behind) > _TILES_SHOWN:
        warn(f"And {len(behind) - _TILES_SHOWN} more tiles. `scrapegate status {source}` lists them.")


def _destination(project: Project, job: Export, output: Path | None) -> Path | None:
    """The file to write, or None for standard output."""
    if output == Path("-") or (output is None and job.format.is_text):
        if sys.stdout.isatty() and not job.format.is_text:
            raise UsageError(f"A terminal cannot show {job.format}. Name a file with --output.")
        return None
    if output and not output.is_dir():
        return output
    return (output or project.home / "exports") / job.default_file_name


def _describe_tile_behind(tile: TileHealth) -> str:
    if tile.undiscovered:
        return f"{tile.source}: {one_line(tile.undiscovered.sentence)}"
    state = tile.verdict.label + (f" on {tile.day}" if tile.day else "")
    if tile.published_day is None:
        return f"{tile.source} {tile.tile}: {state}. It has no published rows."
    age = counted(tile.age_days or 0, "day")
    return f"{tile.source} {tile.tile}: {state}. Its rows are those of {tile.published_day}, {age} old."
