"""A command runs its Dagster run in its own process. If that is killed, somebody else must end the run."""

from collections.abc import Iterator
from contextlib import contextmanager
from uuid import uuid4

import dagster as dg

from resources.locks import is_running, run_lock
from resources.project import Project
from resources.store import digest

_TAG = "scrapegate/command"
_UNFINISHED = [
    dg.DagsterRunStatus.NOT_STARTED,
    dg.DagsterRunStatus.STARTING,
    dg.DagsterRunStatus.STARTED,
    dg.DagsterRunStatus.CANCELING,
]


def _lock_name(project: Project, run_id: str) -> str:
    return digest(_TAG, project.store.location, run_id)


@contextmanager
def attended(project: Project) -> Iterator[tuple[str, dict[str, str]]]:
    """Yields an id and tags for a run. Its lock is held from before the run exists until after it has ended."""
    run_id = str(uuid4())
    name = _lock_name(project, run_id)
    with run_lock(project, name):
        yield run_id, {_TAG: name}


def fail_abandoned(project: Project, instance: dg.DagsterInstance) -> None:
    """Such runs would show as in progress, and keep their place in the queue, for ever."""
    for run in instance.get_runs(dg.RunsFilter(statuses=_UNFINISHED)):
        name = _lock_name(project, run.run_id)
        if run.tags.get(_TAG) == name and not is_running(project, name):
            fresh = instance.get_run_by_id(run.run_id)
            if fresh and not fresh.is_finished:
                instance.report_run_failed(fresh, "The command ended before its run had finished.")
