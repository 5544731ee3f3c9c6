"""The folder of a project's Dagster instance, and the settings files that scrapegate writes there."""

import os
import re
import shutil
from contextlib import suppress
from pathlib import Path

from scrapegate.config.paths import local_path
from scrapegate.errors import UsageError
from scrapegate.resources.project import Project

_OLD_QUEUE = """\
concurrency:
  runs:
    max_concurrent_runs: 4
"""
_QUEUE = """\
# Scheduled runs share one process, within SCRAPEGATE_MEMORY_MB. Any other run is a process of its own.
run_launcher:
  module: scrapegate.pipeline_assets.scheduling
  class: SharedProcessLauncher
concurrency:
  runs:
    max_concurrent_runs: 100
    tag_concurrency_limits:
      - {key: dagster/backfill, limit: 4}
      - {key: dagster/sensor_name, limit: 2}
"""
_SETTINGS = f"""\
# Written once by scrapegate, and yours to edit.
telemetry:
  enabled: false
nux:
  enabled: false
instance_class:
  module: scrapegate.pipeline_assets.storage
  class: Instance
{_QUEUE}run_monitoring:
  enabled: true
  start_timeout_seconds: 600
"""

_WORKSPACE = """\
# Written by `scrapegate ui` each time that it starts.
load_from:
  - python_module:
      module_name: scrapegate.{location}
      location_name: {location}
"""

# The modules that 0.1.0 named in dagster.yaml, and their names now.
_MOVED_MODULES = {
    b"pipeline_assets.orchestration.storage": b"scrapegate.pipeline_assets.storage",
    b"pipeline_assets.cluster.launcher": b"scrapegate.pipeline_assets.cluster",
}
_MOVED_MODULE = re.compile(rb"(?<![\w.])(?:%s)(?![\w.])" % b"|".join(map(re.escape, _MOVED_MODULES)))


def dagster_folder(project: Project) -> Path:
    """The user's own `DAGSTER_HOME`, or else a folder in the project. It may not exist yet."""
    given = os.environ.get("DAGSTER_HOME")
    return (
        local_path(given, "DAGSTER_HOME").expanduser().resolve()
        if given
        else project.home / "data" / "dagster"
    )


def is_projects_own(project: Project, home: Path) -> bool:
    return home.is_relative_to(project.home / "data")


def dagster_home(project: Project) -> Path:
    """The instance's folder. Its dagster.yaml, if it has one, is one that this version loads."""
    os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
    home = dagster_folder(project)
    # Dagster puts the path into SQLite's URL as it is, and would keep its runs somewhere else.
    if unsafe := re.search(r"\?|%[0-9A-Fa-f]{2}", str(home)):
        raise UsageError(
            f"Dagster cannot keep its runs in {home}, since that path holds {unsafe[0]!r}. "
            "Rename the folder, or set DAGSTER_HOME to another."
        )
    settings = home / "dagster.yaml"
    if settings.exists():
        _upgrade(settings)
        if is_projects_own(project, home):
            _widen_queue(settings)
    else:
        home.mkdir(parents=True, exist_ok=True)
        # A user's own folder may serve code locations that do not have scrapegate.
        if is_projects_own(project, home):
            _replace(settings, _SETTINGS.encode())
    return home


def location_name(demo: bool) -> str:
    """What `scrapegate ui` calls the project's code location.

    Dagster stores which schedules are stopped, and their ticks, under that name. So it stays what it was in 0.1.0.
    Under a new one, a schedule that a user had stopped would start crawling again.
    """
    return "pipeline_assets.demo.definitions" if demo else "pipeline_assets.definitions"


def write_workspace(project: Project, demo: bool) -> Path:
    """A workspace file that loads the project's definitions."""
    path = project.local("ui") / "workspace.yaml"
    _replace(path, _WORKSPACE.format(location=location_name(demo)).encode())
    return path


def _upgrade(settings: Path) -> None:
    """Renames the modules that have moved. Every other byte stays, since the file is the user's."""
    before = settings.read_bytes()
    if not (moved := _MOVED_MODULE.findall(before)):
        return
    try:
        _replace(settings.resolve(), _MOVED_MODULE.sub(lambda found: _MOVED_MODULES[found[0]], before))
    except OSError as error:
        edits = " and ".join(
            f"{old.decode()} to {_MOVED_MODULES[old].decode()}" for old in dict.fromkeys(moved)
        )
        raise UsageError(
            f"{settings} names a module that has moved, and could not be updated: {error.strerror}. Change {edits}."
        ) from error


def _widen_queue(settings: Path) -> None:
    """Replaces the limit that earlier versions wrote, unless the user has changed it or how runs are launched."""
    before = settings.read_bytes()
    old = re.compile(rb"^%s(?=run_monitoring:)" % re.escape(_OLD_QUEUE.encode()), re.MULTILINE)
    if old.search(before) and not re.search(rb"^run_(launcher|coordinator)\b", before, re.MULTILINE):
        # The old limit still works.
        with suppress(OSError):
            _replace(settings.resolve(), old.sub(_QUEUE.encode(), before))


def _replace(path: Path, content: bytes) -> None:
    """Writes atomically. An existing file's permissions are kept, since it may hold a password."""
    draft = path.with_name(f".{path.stem}.{os.getpid()}.yaml")
    try:
        with draft.open("wb") as file:
            with suppress(FileNotFoundError):
                shutil.copymode(path, draft)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        with suppress(OSError):
            draft.unlink()
