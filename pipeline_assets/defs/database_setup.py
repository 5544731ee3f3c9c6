"""Creates the SQLite files of a project's Dagster instance, at first and in place of damaged ones."""

import shutil
from collections.abc import Callable
from pathlib import Path

from dagster._core.storage.schedules import SqliteScheduleStorage

from scrapegate.pipeline_assets.defs.databases import (
    EVENTS,
    SCHEDULES,
    SHARED,
    damaged_databases,
    describe,
    remedy_for,
    remove_journals,
    set_aside,
)
from scrapegate.pipeline_assets.defs.instance import dagster_home, is_projects_own
from scrapegate.pipeline_assets.defs.pooled_storage import PooledStorage
from scrapegate.resources.locks.project_locks import local_lock
from scrapegate.resources.project import Project


def prepare_databases(project: Project, warn: Callable[[str], object], thorough: bool = False) -> None:
    """Creates the project's own Dagster databases, and replaces damaged ones. A user's own are only reported."""
    home = dagster_home(project)
    # Two processes that both find no database would both create it.
    with local_lock(project, "dagster"):
        damaged = damaged_databases(home, thorough)
        if is_projects_own(project, home):
            if damaged:
                warn(set_aside(home, damaged))
            create_storage(home)
        elif damaged:
            warn(f"{describe(damaged)} {remedy_for(home, damaged)}")


def create_storage(home: Path) -> None:
    """Creates the databases that are missing in a temporary folder, then moves them in. The caller holds a lock.

    Dagster takes a database whose creation was cut short for one of an old version, and never completes it.
    """
    missing = [name for name in SHARED if not (home / name).exists()]
    if not missing:
        return
    draft = home / ".building"
    shutil.rmtree(draft, ignore_errors=True)
    PooledStorage(str(draft)).dispose()
    if EVENTS in missing and SCHEDULES not in missing:
        _rewind_sensors((home / SCHEDULES).parent)
    for name in missing:
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        remove_journals(home / name)
        (draft / name).rename(home / name)
    shutil.rmtree(draft)


def _rewind_sensors(folder: Path) -> None:
    """A new event log counts from 1, so a sensor that kept its place in the old one would miss failed runs."""
    storage = SqliteScheduleStorage.from_local(str(folder))
    for state in storage.all_instigator_state():
        if data := state.sensor_instigator_data:
            storage.update_instigator_state(state.with_data(data._replace(cursor=None)))
