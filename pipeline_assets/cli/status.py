"""`status`."""

import sys
from datetime import date
from typing import Annotated

import typer

from scrapegate.pipeline_assets.cli.launching import exit_status, gravest
from scrapegate.pipeline_assets.cli.options import AnySource, day_option
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, warn
from scrapegate.pipeline_assets.cli.status_text import Detail, print_status
from scrapegate.pipeline_assets.health.alerts.messages import not_sent
from scrapegate.pipeline_assets.health.alerts.state import AlertKind, load_state
from scrapegate.pipeline_assets.health.groups import with_cause
from scrapegate.pipeline_assets.health.source import SourceHealth, project_health
from scrapegate.resources.project import Project


def status(
    source: AnySource = None,
    day: Annotated[date | None, day_option("--day", "By default, each tile's latest day.")] = None,
    cause: Annotated[str | None, typer.Option(metavar="NAME", help="Only the tiles with this cause.")] = None,
    every: Annotated[bool, typer.Option("--all", help="Show every reason and every tile.")] = False,
    as_json: AsJson = False,
) -> None:
    """Show what needs you and why, grouped by cause, and how old the published rows are."""
    project = Project.current()
    sources = project_health(project, source, day)
    shown = with_cause(sources, cause) if cause else sources
    if as_json or not sys.stdout.isatty():
        # As in every command, a mistake goes to standard error. A terminal has it in its group.
        for error in dict.fromkeys(str(each.error) for each in shown if each.error):
            warn(error)
    if as_json:
        for each in shown:
            for tile in () if each.error else each.tiles:
                print_json(tile.as_json())
    else:
        detail = Detail.EVERY_TILE if cause or every else Detail.NAMES if source else None
        print_status(shown, detail, is_whole=not cause)
    for each in sources:
        if each.source:
            _warn_of_alerts(project, each.name)
    raise typer.Exit(gravest(map(_exit_status, shown)))


def _exit_status(source: SourceHealth) -> int:
    if source.error:
        return source.error.exit_status
    return gravest(exit_status(tile.verdict) for tile in source.live_tiles)


def _warn_of_alerts(project: Project, source: str) -> None:
    """What only the alerts know: a run that failed before any tile could record it, and what could not be sent."""
    state = load_state(project.store, source)
    if failed_run := state.open_alerts.get(AlertKind.FAILED):
        warn(f"{source}: {' '.join(failed_run.reasons)}")
    for each in state.recent_failed_sends:
        warn(f"{source}, {each.at:%Y-%m-%d %H:%M}: {not_sent(each.target, each.reason)}")
