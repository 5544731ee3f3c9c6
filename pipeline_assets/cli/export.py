"""`scrapegate export`: published rows or archived pages, to a file, S3 or standard output."""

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
from scrapegate.resources.published.export_file import MANIFEST_SUFFIX, ExportFile, LocalFile, S3File
from scrapegate.wording import counted, one_line

_TILES_SHOWN = 20


def export(
    source: SourceName,
    format: Annotated[
        ExportFormat | None,
        typer.Option(case_sensitive=False, help="By default, what --output ends in, or else jsonl."),
    ] = None,
    output: Annotated[
        str | None,
        typer.Option(
            "--output",
            "-o",
            metavar="PATH",
            help="A file, a folder, an s3:// URL, or - for standard output, where jsonl and csv go by "
            "default. The others go to the project's exports/.",
        ),
    ] = None,
    table: Annotated[
        ExportTable, typer.Option(case_sensitive=False, help="What to export.")
    ] = ExportTable.RECORDS,
    day: Annotated[date | None, day_option("--day", "The rows as they stood on this day.")] = None,
    first: Annotated[date | None, day_option("--from", "The first day of history or changes.")] = None,
    last: Annotated[date | None, day_option("--to", "The last day of history or changes.")] = None,
    tiles: SomeTiles = None,
    as_json: AsJson = False,
) -> None:
    """Deliver published rows, or the archived pages. A file gets its manifest beside it."""
    project, named = Project.current(), _named_file(output)
    format = format or ExportFormat.of_file(named)
    job = Export.prepare(project.store, project.source(source), tiles or (), day, table, format, first, last)
    if file := _destination(project, job, named):
        rows = job.write_file(file)
        if as_json:
            print_json({"file": str(file), "manifest": f"{file}{MANIFEST_SUFFIX}", "rows": rows})
        else:
            unit = "response" if format is ExportFormat.WARC else "row"
            say(f"Wrote {counted(rows, unit)} to {file}, with {file.name}{MANIFEST_SUFFIX}.")
    else:
        job.write(data_output(is_json=format is ExportFormat.JSONL))
        sys.stdout.flush()
    behind = [] if format is ExportFormat.WARC else job.tiles_behind
    for tile in behind[:_TILES_SHOWN]:
        warn(_describe_tile_behind(tile))
    if len(behind) > _TILES_SHOWN:
        warn(f"And {len(behind) - _TILES_SHOWN} more tiles. `scrapegate status {source}` lists them.")


def _named_file(output: str | None) -> ExportFile | None:
    if output is None:
        return None
    return S3File.at(output) if output.startswith("s3://") else LocalFile(local_path(output, "--output"))


def _destination(project: Project, job: Export, output: ExportFile | None) -> ExportFile | None:
    """The file to write, or None for standard output."""
    if output == LocalFile(Path("-")) or (output is None and job.format.is_text):
        if sys.stdout.isatty() and not job.format.is_text:
            raise UsageError(f"A terminal cannot show {job.format}. Name a file with --output.")
        return None
    if output and not output.is_folder:
        return output
    return (output or LocalFile(project.home / "exports")) / job.default_file_name


def _describe_tile_behind(tile: TileHealth) -> str:
    if tile.undiscovered:
        return f"{tile.source}: {one_line(tile.undiscovered.sentence)}"
    state = tile.verdict.label + (f" on {tile.day}" if tile.day else "")
    if tile.published_day is None:
        return f"{tile.source} {tile.tile}: {state}. It has no published rows."
    age = counted(tile.age_days or 0, "day")
    return f"{tile.source} {tile.tile}: {state}. Its rows are those of {tile.published_day}, {age} old."
