"""Runs started from the command line. They go into the project's Dagster instance, so the UI shows them."""

import logging
import shutil
import threading
import warnings
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from datetime import date
from pathlib import Path
from uuid import uuid4

import dagster as dg
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.errors import DagsterExecutionInterruptedError
from dagster._core.execution.api import execute_run
from dagster._core.instance import InstanceRef
from sqlalchemy.exc import DatabaseError, OperationalError
from yaml.reader import ReaderError

from scrapegate.config.credentials import without_credentials
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs.alerting import alert_on_error
from scrapegate.pipeline_assets.defs.builder import source_job
from scrapegate.pipeline_assets.defs.database_setup import prepare_databases
from scrapegate.pipeline_assets.defs.instance import dagster_folder
from scrapegate.pipeline_assets.defs.liveness import fail_dead_runs, lock_name, starting_tags
from scrapegate.pipeline_assets.defs.location import Location, load_location
from scrapegate.pipeline_assets.defs.names import LAUNCH_TAG, MORE_TO_COME_TAG, REQUESTED_TAG
from scrapegate.pipeline_assets.defs.outlines import outline_of
from scrapegate.pipeline_assets.defs.partitions import range_tags, show_tiles
from scrapegate.pipeline_assets.defs.run_logs import share_between_threads
from scrapegate.pipeline_assets.defs.step import Terminal
from scrapegate.pipeline_assets.health.alerts.state import SourceRun
from scrapegate.resources.locks.project_locks import local_lock, run_lock
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import StorageError

# Dagster plans an event for each partition before a run starts.
_PARTITIONS_A_RUN = 1_000
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
# Dagster would send the command's output through files and `tail`, and no progress bar would see a terminal.
_UNCAPTURED = {
    "compute_logs": {
        "module": "dagster._core.storage.noop_compute_log_manager",
        "class": "NoOpComputeLogManager",
    }
}


def _load_instance(home: Path) -> dg.DagsterInstance:
    try:
        return dg.DagsterInstance.from_ref(InstanceRef.from_dir(str(home), overrides=_UNCAPTURED))
    except OperationalError:
        raise
    except dg.DagsterInvalidConfigError as error:
        causes = (each.message.partition("\n\nStack Trace")[0] for each in error.errors)
        raise UsageError(f"{home / 'dagster.yaml'}: {without_credentials(' '.join(causes))}") from error
    except ReaderError as error:
        raise StorageError(
            f"{home / 'dagster.yaml'} is damaged. Restore it, or delete it to get the default settings."
        ) from error
    except Exception as error:
        # A database server's storage has errors of its own, and wraps its driver's in them.
        cause = without_credentials(str(error.__cause__ or error))
        raise StorageError(f"Could not open the Dagster instance in {home}: {cause}") from error


@contextmanager
def open_instance(
    project: Project, warn: Callable[[str], object] = logging.warning
) -> Iterator[dg.DagsterInstance]:
    with _database_errors(project, warn):
        prepare_databases(project, warn)
        # Dagster creates the tables of a user's own instance as it loads.
        with local_lock(project, "dagster"):
            instance = _load_instance(dagster_folder(project))
        with instance:
            yield instance


@contextmanager
def _database_errors(project: Project, warn: Callable[[str], object]) -> Iterator[None]:
    home = dagster_folder(project)
    try:
        yield
    except OperationalError as error:
        free = shutil.disk_usage(home).free // 1024
        raise StorageError(
            f"Dagster could not record the run: {str(error.orig).strip()}. The disk of {home} has {free:,} KB "
            "free. Nothing that was committed is lost, and the next run carries on from there."
        ) from error
    except DatabaseError as error:
        # The damage may be deep in a large file, which only a thorough search finds.
        prepare_databases(project, warn, thorough=True)
        raise StorageError(
            f"Dagster could not record the run: {str(error.orig).strip()}. Nothing that was committed is lost. "
            "Run the command again."
        ) from error


class CommandRuns(ExitStack):
    """Launches one command's runs, from any number of threads. They share the instance, which the first one opens."""

    def __init__(self, project: Project, demo: bool) -> None:
        super().__init__()
        self._project, self._demo = project, demo
        self._opened: tuple[dg.DagsterInstance, Location] | None = None
        # Preparing a run is all computation, so taking turns lets the first start sooner.
        self._turn = threading.Lock()
        self.enter_context(warnings.catch_warnings(action="ignore", category=dg.PreviewWarning))

    def launch(self, terminal: Terminal, purpose: str, tiles: Sequence[str], first: date, last: date) -> None:
        """Runs the source's job for `purpose`. A held or crashed tile is only a result. Other failures are raised."""
        project, source = self._project, terminal.source
        assert source
        requested = {REQUESTED_TAG: last.isoformat(), LAUNCH_TAG: str(uuid4())} if purpose == "run" else {}
        command = SourceRun(str(uuid4()), tuple(tiles or source.tiles), first, last, fetches=purpose == "run")
        with (
            alert_on_error(project, source, command, terminal.on_warning),
            _database_errors(project, terminal.on_warning),
        ):
            with self._turn:
                instance, location = self._open(terminal.on_warning)
                job = source_job(project, location.names, outline_of(source, first), purpose, terminal)
            shown = location.names.tile_partitions(source.name)
            every_tile = (
                show_tiles(instance, shown, source.tile_list) if source.has_stored_tiles else source.tiles
            )
            ranges = list(range_tags(every_tile, tiles, first, last, _PARTITIONS_A_RUN)) if tiles else [{}]
            for tags in [*(each | {MORE_TO_COME_TAG: "true"} for each in ranges[:-1]), *ranges[-1:]]:
                run_id = str(uuid4())
                with run_lock(project, lock_name(run_id)):
                    with self._turn:
                        run = instance.create_run_for_job(
                            job,
                            run_id=run_id,
                            run_config=_QUIET,
                            tags={**job.run_tags, **tags, **requested, **starting_tags(project, run_id)},
                            remote_job_origin=location.origin(job.name),
                        )
                    _execute(job, run, instance)

    def _open(self, warn: Callable[[str], object]) -> tuple[dg.DagsterInstance, Location]:
        if not self._opened:
            instance = self.enter_context(open_instance(self._project, warn))
            share_between_threads(instance)
            fail_dead_runs(self._project, instance, commands_only=True)
            self._opened = instance, load_location(instance, self._project, self._demo)
        return self._opened


def _execute(job: dg.JobDefinition, run: dg.DagsterRun, instance: dg.DagsterInstance) -> None:
    """`execute_in_process` cannot name a run's code location, and the UI's overview and job pages need that."""
    try:
        execute_run(InMemoryJob(job), run, instance, raise_on_error=True)
    except DagsterExecutionInterruptedError:
        raise KeyboardInterrupt from None
    except dg.Failure as failure:
        if isinstance(failure.__cause__, UsageError):
            raise failure.__cause__ from None
