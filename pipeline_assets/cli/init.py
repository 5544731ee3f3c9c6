"""`init`."""

import shlex
from importlib.resources import files
from pathlib import Path
from typing import Annotated

import typer

from scrapegate.config.paths import local_path
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.output import say
from scrapegate.resources import clock
from scrapegate.resources.project import Project


def init(
    folder: Annotated[
        Path | None, typer.Argument(help="By default, SCRAPEGATE_HOME or the current folder.")
    ] = None,
) -> None:
    """Start a project. Nothing that is there is overwritten."""
    project = Project(local_path(folder, "The folder").resolve()) if folder else Project.current()
    if project.home.is_file():
        raise UsageError(f"{project.home} is a file. Give a folder for the project.")
    example = files(__package__).joinpath("example_source.yaml").read_text(encoding="utf-8")
    wanted = {".gitignore": "/data/\n/published/\n/exports/\n/report.html\n"}
    is_new = not project.source_files()
    if is_new:  # A name that starts with `_` is no source, so no run tries the example's site.
        wanted["sources/_example.yaml"] = example.replace("START_DATE", clock.today("UTC").isoformat())
    for name in ("sources", "fixtures"):
        (project.home / name).mkdir(parents=True, exist_ok=True)
    for name, text in wanted.items():
        if not (path := project.home / name).exists():
            path.write_text(text, encoding="utf-8")
            say(f"Wrote {path}")
    if not is_new:
        say(f"{project.home} is a project already.")
        return
    say("\nNext:")
    if folder:
        say(f"  cd {shlex.quote(str(folder))}")
    say(
        "  scrapegate new NAME URL   write a source from a listing, or copy sources/_example.yaml and edit it"
    )
    say("  scrapegate run            fetch, check and publish today")
    say("  scrapegate ui             the Dagster UI, with schedules")
