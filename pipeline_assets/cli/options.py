"""Arguments that several commands take."""

from datetime import date
from typing import Annotated

import typer

from scrapegate.pipeline_assets.cli.output import warn
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source


def _day(text: str) -> date:
    try:
        return date.fromisoformat(text)
    except ValueError:
        raise typer.BadParameter(f"{text!r} is no day. Write it like 2026-11-09.") from None


def day_option(flag: str, help: str) -> typer.models.OptionInfo:
    option: typer.models.OptionInfo = typer.Option(flag, parser=_day, metavar="DAY", help=help)
    return option


SourceName = Annotated[str, typer.Argument(metavar="SOURCE", help="The name of a file in sources/.")]
AnySource = Annotated[str | None, typer.Argument(metavar="[SOURCE]", help="By default, every source.")]
Who = Annotated[str | None, typer.Option("--by", help="Who decides. By default, your login name.")]
SomeTiles = Annotated[list[str] | None, typer.Option("--tile", help="Only this tile. Can be repeated.")]
Examples = Annotated[
    list[str] | None,
    typer.Option(
        "--example",
        "-e",
        metavar="FIELD[:TYPE]=VALUE",
        help="A value that a page or an item has, as price=24.50 or time:duration=90. Can be repeated.",
    ),
]


def load_sources(project: Project, name: str | None) -> tuple[list[Source], int]:
    """Prints what is wrong with those that do not load, and gives the exit status that they call for."""
    sources, broken = project.sources(name)
    project.refuse_newer_format()
    for error in broken.values():
        warn(error)
    return sources, max((error.exit_status for error in broken.values()), default=0)
