"""`scrapegate diff`: what moved between two versions of a page."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.diff_text import print_diff
from scrapegate.pipeline_assets.cli.options import day_option
from scrapegate.pipeline_assets.cli.output import AsJson, print_json
from scrapegate.pipeline_assets.repair.page_diff import PageDiff, PagePair, compare_pages, saved_versions
from scrapegate.resources.parsing.saved_pages import find_source
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.source.definition import Source


def diff(
    arguments: Annotated[
        list[str],
        typer.Argument(
            metavar="SOURCE KEY_OR_URL | [SOURCE] OLD_FILE NEW_FILE",
            help="An archived page, or two saved ones.",
        ),
    ],
    first: Annotated[date | None, day_option("--from", "The older day. Default: the last published.")] = None,
    last: Annotated[date | None, day_option("--to", "The newer day. Default: the latest.")] = None,
    tile: Annotated[str | None, typer.Option("--tile", help="The tile to look in.")] = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Show every change, ungrouped and uncut.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Show what moved between two versions of a page: its fields, its embedded data and its markup."""
    project = Project.current()
    if len(arguments) not in (2, 3):
        raise UsageError(
            "Give a source and a key or URL, or two saved pages: diff shop B101, diff old.html new.html."
        )
    source: Source | None
    if len(arguments) == 2 and (arguments[0] in project.source_files() or not _is_path(arguments[0])):
        # Saved pages are compared a tenth of a second sooner without DuckDB and the archive.
        from scrapegate.pipeline_assets.repair.archived_versions import archived_versions

        source = project.source(arguments[0])
        chosen_tiles(source, [tile] if tile else None)
        pages = archived_versions(project.store, source, arguments[1], tile, first, last)
    elif first or last or tile:
        raise UsageError("--from, --to and --tile choose archived pages, so they do not go with files.")
    else:
        source = find_source(project, arguments[0]) if len(arguments) == 3 else None
        pages = saved_versions(arguments[-2], arguments[-1])
    found = compare_pages(project, pages, source)
    if as_json:
        print_json(_as_json(pages, found))
    else:
        print_diff(pages, found, everything)


def _is_path(argument: str) -> bool:
    return bool(Path(argument).suffix) or Path(argument).is_file()


def _as_json(pages: PagePair, found: PageDiff) -> dict[str, object]:
    fields = [
        {
            "field": each.field,
            "key": each.key,
            "old": each.old and each.old.as_json(),
            "new": each.new and each.new.as_json(),
        }
        for each in found.fields or ()
    ]
    return {
        "from": pages.old.name,
        "to": pages.new.name,
        "tile": pages.tile,
        "url": pages.new.page.url or None,
        "fields": fields,
        "changes": found.changes,
        "problems": found.problems,
    }
