"""The `import` command."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from scrapegate.config.paths import local_path
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.options import SomeTiles, SourceName
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, say, warn
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.wording import counted, listed

if TYPE_CHECKING:
    from scrapegate.pipeline_assets.operations.importing import DayImport

_TILES_SHOWN = 10
_ROWS_ARE_LEFT = "`import` takes no file of --rows. To move those days to another project, copy the store."


def import_(
    source: SourceName,
    files: Annotated[
        list[Path],
        typer.Argument(metavar="WARC...", help="Plain or compressed with gzip."),
    ],
    tiles: SomeTiles = None,
    as_json: AsJson = False,
) -> None:
    """Archive another crawler's pages under the days on which it fetched them. `reparse` then reads them."""
    from scrapegate.crawl.plan import own_hosts
    from scrapegate.pipeline_assets.operations.importing import import_files, import_menus

    for file in files:
        if not local_path(file, "WARC").exists() or file.is_dir():
            raise UsageError(f"{file} is no file. Give the path of a WARC file.")
    project = Project.current()
    if not (loaded := project.source(source)).listing:
        raise UsageError(f"{loaded.path.name} has no `listing` by which to read pages. {_ROWS_ARE_LEFT}")
    loaded = import_menus(project, loaded, files)
    days = import_files(project, loaded, chosen_tiles(loaded, tiles), files)
    if given := [str(day.day) for day in days if day.given]:
        warn(f"Left out: the rows that were given on {listed(given, _TILES_SHOWN)}. {_ROWS_ARE_LEFT}")
    if not (days := [day for day in days if day.responses]):
        raise UsageError(
            f"Nothing was imported: no response is from {', '.join(sorted(own_hosts(loaded)))}, which "
            f"{loaded.path.name} crawls. Check the host and port in its listing's URL."
        )
    for day in days:
        (print_json if as_json else _print)(day)
    taken = [day.day for day in days if day.added or day.known]
    lacking = next((url for day in days for url in day.left_out.values()), None)
    if not taken and not lacking and loaded.discover:
        raise UsageError(
            f"Nothing was imported: `tiles.discover` finds no tile in the files. They must hold {loaded.discover.url} "
            f"with its links, unless `scrapegate run {source}` has found the tiles already."
        )
    if not taken:
        raise UsageError(
            f"Nothing was imported: no day has the first page of a tile, such as {lacking} . "
            "The listing's URL must be one that the files hold."
        )
    if not as_json:
        say(f"Read and publish them with: scrapegate reparse {source} --from {min(taken)} --to {max(taken)}")


def _print(day: "DayImport") -> None:
    say(f"{day.source} {day.day}: {counted(day.responses, 'response')} from its hosts")
    if day.added:
        say(f"  Imported into: {listed(day.added, _TILES_SHOWN)}", "green")
    if day.known:
        say(f"  Imported before: {listed(day.known, _TILES_SHOWN)}")
    if day.left_out:
        lacking = [f"{tile} ({url})" for tile, url in day.left_out.items()]
        say(f"  Left out, since that day lacks the first page of: {listed(lacking, _TILES_SHOWN)}", "yellow")
