"""`retire`, `rename` and `trust-clock`."""

import getpass
from typing import Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.deliver import deliver_and_print
from scrapegate.pipeline_assets.cli.launching import gravest
from scrapegate.pipeline_assets.cli.options import AnySource, SourceName, Who, load_sources
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, say, warn
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.wording import command, counted


def retire(
    source: SourceName,
    tiles: Annotated[
        list[str] | None, typer.Argument(metavar="[TILE]...", help="Tiles that have left the source file.")
    ] = None,
    every: Annotated[
        bool,
        typer.Option("--all", help="Every tile that has vanished, or a whole source whose file is gone."),
    ] = False,
    reason: Annotated[str, typer.Option(help="Why, for the record.")] = "",
    who: Who = None,
    as_json: AsJson = False,
) -> None:
    """Take the rows of tiles that have left the source file out of `records`. Their history stays."""
    from scrapegate.pipeline_assets.operations.retiring import retire_tiles

    if bool(tiles) == every:
        raise UsageError(
            f"Name the tiles to retire, or give --all. {command('status')} shows which have vanished."
        )
    project = Project.current()
    retired = retire_tiles(project, source, tiles or (), who or getpass.getuser(), reason.strip())
    for tile, new in retired.items():
        if as_json:
            print_json({"source": source, "tile": tile, "retired": not new, "renamed_to": new})
        else:
            say(f"{source} {tile}: {f'renamed to {new}, which has its rows' if new else 'retired'}")
    if not (retired or as_json):
        say(f"{source}: no tile is left to retire.")
    if project.is_gone(source):
        warn(
            f"{source} has no source file, so its published file stays as it is until every tile is retired: "
            f"{command('retire', source, '--all')}."
        )
    elif source in project.source_files():
        raise typer.Exit(deliver_and_print(project, project.source(source), as_json))


def rename(
    old: Annotated[str, typer.Argument(help="The source's name until now.")],
    new: Annotated[str, typer.Argument(help="Its new name.")],
    as_json: AsJson = False,
) -> None:
    """Give a source a new name, with its file, archive, published days, decisions and holds."""
    from scrapegate.pipeline_assets.operations.renaming import rename_source

    project = Project.current()
    rename_source(project, old, new)
    if as_json:
        print_json({"source": new, "was": old, "file": str(project.published_file(new))})
    else:
        say(f"{old} is now {new}, and is published in {project.published_file(new)}.")
    # Another source file may extend this one by its old name.
    for error in project.sources()[1].values():
        warn(error)
    renamed = project.source(new)
    if (settings := renamed.deliver) and settings.table_for(old) != settings.table_for(new):
        warn(
            f"The table {settings.dataset}.{settings.table_for(old)} is no longer updated. To go on using it, set "
            f"`deliver.table: {settings.table_for(old)}` in {renamed.path.name}."
        )
    raise typer.Exit(deliver_and_print(project, renamed, as_json))


def trust_clock(
    source: AnySource = None,
    undo: Annotated[bool, typer.Option("--undo", help="Bring back the days that were set aside.")] = False,
    force: Annotated[bool, typer.Option("--force", help="Give up later days that have been pruned.")] = False,
    as_json: AsJson = False,
) -> None:
    """Say that the clock is right where the stored days disagree with it. Days after today are set aside."""
    from scrapegate.pipeline_assets.delivery.published_file import refresh
    from scrapegate.pipeline_assets.operations.misdated_days import bring_back, set_aside
    from scrapegate.pipeline_assets.stages.context import SourceContext

    project = Project.current()
    sources, status = load_sources(project, source)
    for each in sources:
        with SourceContext(project, each, project.store) as work:
            moved = dict(bring_back(work) if undo else set_aside(work, force))
            any_aside = any(map(work.archive.days_set_aside, each.tiles))
        refresh(project, each)
        status = gravest([status, deliver_and_print(project, each, as_json)])
        for tile, days in moved.items():
            if as_json:
                print_json({"source": each.name, "tile": tile, "days": days})
            else:
                done = "brought back" if undo else "set aside"
                say(f"{each.name} {tile}: {done} {counted(len(days), 'day')}, up to {days[-1]}")
        if not as_json:
            if any_aside:
                back = command("trust-clock", each.name, "--undo")
                say(f"{each.name}: days that are set aside are in no table. If they were true: {back}")
            step = command("reparse" if undo else "run", each.name)
            say(f"{each.name}: today is {clock.today(each.timezone)}. Next: {step}")
    raise typer.Exit(status)
