"""`scrapegate deliver`, and the delivery that ends the other commands which change published rows."""

from typing import Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.launching import gravest, print_result
from scrapegate.pipeline_assets.cli.options import AnySource, load_sources
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, say, warn
from scrapegate.pipeline_assets.health.assessing import delivery_health
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source


def deliver(
    source: AnySource = None,
    everything: Annotated[
        bool, typer.Option("--all", help="Also send the tiles that the warehouse seems to have.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Send the published tiles that the warehouse lacks. Every run does this too."""
    project = Project.current()
    sources, status = load_sources(project, source)
    if not status and not any(each.deliver for each in sources):
        lacking = f"{source} has no" if source else "No source has a"
        raise UsageError(f'{lacking} warehouse. Add `deliver: "${{WAREHOUSE_URL}}"` to its source file.')
    statuses = [deliver_and_print(project, each, as_json, everything, is_asked_for=True) for each in sources]
    raise typer.Exit(gravest([status, *statuses]))


def deliver_and_print(
    project: Project, source: Source, as_json: bool, everything: bool = False, is_asked_for: bool = False
) -> int:
    """Returns the exit status. Another command's `--json` gets a line only for a failure."""
    if not source.deliver:
        return 0
    from scrapegate.pipeline_assets.delivery import delivering
    from scrapegate.pipeline_assets.health.alerts.notifier import Notifier
    from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker

    done = delivering.deliver(project, source, everything)
    if as_json and is_asked_for:
        sent = {"tiles": done.sent.tiles, "rows": done.rows, "error": done.error or None}
        print_json({"source": source.name, "table": done.table, **sent})
    elif done.error:
        for health in delivery_health(project, source):
            print_result(health, as_json)
    elif not as_json:
        say(done.sentence)
    Notifier(warn).check_sources([AlertTracker(project, source.name, source)])
    return 1 if done.error else 0
