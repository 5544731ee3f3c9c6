"""How to tell that a run's process has died: the run has a lock, and the lock is free before the run has ended.

Whatever starts the run takes the lock: a command, or a cluster's worker. Dagster's own launcher runs none of our
code, so there the run's step takes it. A tag on the run says whether the lock should be held:

    ID starting    yes, by a command, and the step has not begun
    ID             yes, and the step has begun
    ID ended       no, since the step that took it has finished
"""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dagster as dg

from scrapegate.pipeline_assets.defs.names import HIDDEN_TAG
from scrapegate.resources.locks.project_locks import is_running, run_lock
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import digest

_TAG = f"{HIDDEN_TAG}watch"
_STARTING, _ENDED = "starting", "ended"
_UNFINISHED = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def lock_name(run_id: str) -> str:
    return f"run {run_id}"


def starting_tags(project: Project, run_id: str) -> dict[str, str]:
    """For a run whose lock is taken before the run is created."""
    return {_TAG: f"{_tag_id(project, run_id)} {_STARTING}"}


@contextmanager
def lock_step(project: Project, instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    """Marks the step as begun, and holds the run's lock unless a command or a worker already does."""
    tag_id = _tag_id(project, run_id)
    with ExitStack() as held:
        if not is_running(project, lock_name(run_id)):
            held.enter_context(run_lock(project, lock_name(run_id)))
            held.callback(instance.add_run_tags, run_id, {_TAG: f"{tag_id} {_ENDED}"})
        instance.add_run_tags(run_id, {_TAG: tag_id})
        yield


def _tag_id(project: Project, run_id: str) -> str:
    """It depends on both, since a re-execution copies its parent's tags and one instance can serve many projects."""
    return digest(_TAG, project.store.location, run_id)


def _progress(project: Project, run: dg.DagsterRun) -> str | None:
    """What follows the id in the run's tag. None if the tag is absent, or is another run's or project's."""
    tag_id, _, progress = run.tags.get(_TAG, "").partition(" ")
    return progress if tag_id == _tag_id(project, run.run_id) else None


def step_has_begun(project: Project, run: dg.DagsterRun) -> bool:
    return _progress(project, run) not in (None, _STARTING)


def _has_died(project: Project, instance: dg.DagsterInstance, run: dg.DagsterRun) -> bool:
    def should_be_locked(run: dg.DagsterRun | None) -> bool:
        return run is not None and not run.is_finished and _progress(project, run) not in (None, _ENDED)

    if not should_be_locked(run) or is_running(project, lock_name(run.run_id)):
        return False
    # It may have ended since `run` was read.
    return should_be_locked(instance.get_run_by_id(run.run_id))


def fail_dead_runs(
    project: Project, instance: dg.DagsterInstance, commands_only: bool = False
) -> list[dg.DagsterRun]:
    """Otherwise they would show as in progress, and keep their place in the queue, for ever."""
    runs = instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED))
    if commands_only:
        # A run that the daemon or the UI launched says how to load its code.
        runs = [run for run in runs if run.job_code_origin is None]
    dead = [run for run in runs if _has_died(project, instance, run)]
    for run in dead:
        instance.report_run_failed(run, "The run's process ended before the run had finished.")
    return dead
