"""`alerts check` and `alerts test`."""

import typer

from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.pipeline_assets.cli.options import AnySource
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, say, warn
from scrapegate.pipeline_assets.health.alerts.messages import not_sent
from scrapegate.pipeline_assets.health.alerts.notifier import Notifier
from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker, trackers_for
from scrapegate.resources.alerts.sending import Message, send
from scrapegate.resources.alerts.targets import PROJECT_VARIABLE, Target
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

alerts = typer.Typer(
    no_args_is_help=True, help="Look for missed runs and stale data, or try the alert targets."
)


@alerts.command()
def check(source: AnySource = None, as_json: AsJson = False) -> None:
    """Alert of missed and killed runs and stale data, and retry failed alerts. For cron, where no daemon runs."""
    failures: list[str] = []
    notifier = Notifier(failures.append)
    trackers, status = _load_trackers(source)
    notifier.check_sources(trackers)
    for target, message in notifier.sent:
        _print_sent(target, message, as_json)
    for failure in failures:
        warn(failure)
    raise typer.Exit(status or int(bool(failures)))


@alerts.command()
def test(source: AnySource = None, as_json: AsJson = False) -> None:
    """Send a test message to each target."""
    trackers, status = _load_trackers(source)
    targets = {target.id: target for tracker in trackers for target in tracker.targets}
    message = Message(
        "scrapegate: a test", "This is a test. Alerts from scrapegate will arrive here.", "info"
    )
    failures = send(dict.fromkeys(targets.values(), message))
    for target in targets.values():
        if target in failures:
            warn(not_sent(target.name, failures[target]))
        else:
            _print_sent(target, message, as_json)
    raise typer.Exit(status or int(bool(failures)))


def load_and_alert(project: Project, name: str | None) -> tuple[list[Source], int]:
    """As `load_sources`, with an alert for each source file that does not load or is gone."""
    sources, broken = _load(project, name)
    Notifier(warn).check_sources(_trackers(project, name, [], broken))
    return sources, SourceConfigError.exit_status if broken else 0


def _load(project: Project, name: str | None) -> tuple[list[Source], dict[str, SourceConfigError]]:
    sources, broken = project.sources_to_report(name)
    for each in broken.values():
        warn(each)
    return sources, broken


def _trackers(
    project: Project, name: str | None, sources: list[Source], broken: dict[str, SourceConfigError]
) -> list[AlertTracker]:
    return trackers_for(project, sources, broken, with_gone=name is None or project.is_gone(name))


def _load_trackers(name: str | None) -> tuple[list[AlertTracker], int]:
    """The sources' trackers, and the exit status for any file that does not load. Some source must have a target."""
    project = Project.current()
    sources, broken = _load(project, name)
    trackers = _trackers(project, name, sources, broken)
    if not any(tracker.targets for tracker in trackers):
        raise UsageError(
            f"There is no alert target. Set {PROJECT_VARIABLE} to an Apprise URL, or add `alerts:` to a source file."
        )
    return trackers, SourceConfigError.exit_status if broken else 0


def _print_sent(target: Target, message: Message, as_json: bool) -> None:
    if as_json:
        print_json({"target": target.name, "title": message.title, "body": message.body})
    else:
        say(f"Sent to {target.name}: {message.title}")
