"""Tells a source's alerts when a Dagster run starts, and how it ends."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date

import dagster as dg

from scrapegate.pipeline_assets.defs.liveness import lock_name, lock_step
from scrapegate.pipeline_assets.defs.names import MORE_TO_COME_TAG
from scrapegate.pipeline_assets.defs.step import Step
from scrapegate.pipeline_assets.health.alerts.notifier import Notifier
from scrapegate.pipeline_assets.health.alerts.state import SourceRun
from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.result import describe_error
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import StorageError
from scrapegate.source.definition import Source


@contextmanager
def alert_at_end(
    step: Step, days: Sequence[date], tiles: Sequence[str], fetches: bool
) -> Iterator[list[TileHealth]]:
    """Yields a list for the run to add its results to. However the run ends, one message is sent for it."""
    context, project, source = step.context, step.project, step.source
    instance, dagster_run = context.instance, context.run
    run = SourceRun(lock_name(dagster_run.run_id), tuple(tiles), min(days), max(days), fetches)

    def warn(sentence: str) -> None:
        context.log.error(sentence)
        step.terminal.on_warning(sentence)

    tracker, notifier = AlertTracker(project, source.name, source), Notifier(warn)
    results: list[TileHealth] = []
    with ExitStack() as lock:
        try:
            lock.enter_context(lock_step(project, instance, dagster_run.run_id))
            notifier.run_started(tracker, run)
            yield results
        except Exception as error:
            notifier.run_ended(tracker, run, describe_error(error))
            raise
        except BaseException:
            if _was_cancelled(instance, dagster_run):
                notifier.run_cancelled(tracker, run)
            else:
                notifier.run_ended(tracker, run, "It was interrupted before it had finished.")
            raise
        else:
            notifier.run_ended(
                tracker, run, _unrecorded_crash(project, results), has_more_to_come(dagster_run)
            )
    for target, _ in notifier.sent:
        context.log.info(f"An alert was sent to {target.name}.")


@contextmanager
def alert_on_error(
    project: Project, source: Source, command: SourceRun, warn: Callable[[str], None]
) -> Iterator[None]:
    """Alerts of an error that keeps a command's run from starting. One that the run has sent is not sent again."""
    try:
        yield
    except Exception as error:
        Notifier(warn).run_ended(AlertTracker(project, source.name, source), command, describe_error(error))
        raise


def has_more_to_come(run: dg.DagsterRun) -> bool:
    """Whether a later run of the same command will send the message. A re-execution sends its own."""
    return MORE_TO_COME_TAG in run.tags and run.parent_run_id is None


def _was_cancelled(instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    """Whether a person stopped the run, in the UI or at a terminal, and so needs no alert."""
    fresh = instance.get_run_by_id(run.run_id)
    return (fresh is not None and fresh.status is dg.DagsterRunStatus.CANCELING) or sys.stderr.isatty()


def _unrecorded_crash(project: Project, results: Sequence[TileHealth]) -> str:
    """The first crash that a tile's health will not show: it is on an older day, or the ledger does not have it."""
    for each in results:
        if each.verdict is TileState.CRASHED:
            try:
                days = TileStore.open(project.store, each.source, each.tile).ledger.days
            except StorageError:
                days = {}
            if each.wrong_clock and each.day and each.day < max(days, default=date.min):
                continue
            if each.day != max(days, default=None) or not days[max(days)].error:
                return f"Tile {each.tile}, {each.day}: {each.damage or each.error}"
    return ""
