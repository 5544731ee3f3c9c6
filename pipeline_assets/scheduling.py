"""The run launcher of a project's default Dagster instance. Users' dagster.yaml files name it."""

import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field

import dagster as dg
from dagster._core.launcher import LaunchRunContext
from dagster._serdes import ConfigurableClassData

from scrapegate.pipeline_assets.defs.names import SCHEDULE_TAG, SOURCE_TAG
from scrapegate.resources.store.objects import digest

# -P keeps the current folder, which may be a user's project, off `sys.path`.
_COMMAND = [sys.executable, "-P", "-m", "scrapegate.pipeline_assets.defs.scheduled_runs"]
# A process that has no run waits about this long for another.
_WATCH_SECONDS = 5


@dataclass
class _SharedProcess:
    process: subprocess.Popen[bytes]
    run_ids: list[str] = field(default_factory=list)

    def send(self, line: str) -> None:
        assert self.process.stdin
        # If it has died, its watcher fails the run.
        with suppress(BrokenPipeError):
            self.process.stdin.write(f"{line}\n".encode())


class SharedProcessLauncher(dg.DefaultRunLauncher):
    """Gives the sources' scheduled runs one process between them, and any other run a process of its own.

    A polite crawl is nearly all waiting, and a process for each would cost 300 MB and seconds of imports.
    """

    def __init__(self, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__(inst_data)
        self._lock = threading.Lock()
        self._shared: dict[str, _SharedProcess] = {}

    def launch_run(self, context: LaunchRunContext) -> None:
        run, instance = context.dagster_run, self._instance
        if not _shares_process(run):
            super().launch_run(context)
            return
        assert run.job_code_origin and run.execution_plan_snapshot_id
        # A process loads the definitions once, so the runs after a reload may need another.
        loaded = instance.get_execution_plan_snapshot(run.execution_plan_snapshot_id).repository_load_data
        key = digest(dg.serialize_value([run.job_code_origin.repository_origin, loaded]))
        with self._lock:
            if not (shared := self._shared.get(key)) or shared.process.poll() is not None:
                process = subprocess.Popen(_COMMAND, bufsize=0, stdin=subprocess.PIPE)
                shared = self._shared[key] = _SharedProcess(process)
                shared.send(dg.serialize_value(instance.get_ref()))
                threading.Thread(target=self._watch, args=(instance, key, shared), daemon=True).start()
            shared.run_ids.append(run.run_id)
            shared.send(run.run_id)

    def _watch(self, instance: dg.DagsterInstance, key: str, shared: _SharedProcess) -> None:
        """Ends the process when its runs have ended, and fails those that it leaves unfinished."""

        def unfinished() -> list[dg.DagsterRun]:
            runs = instance.get_runs(dg.RunsFilter(run_ids=shared.run_ids)) if shared.run_ids else []
            return [run for run in runs if not run.is_finished]

        while True:
            time.sleep(_WATCH_SECONDS)
            with self._lock:
                shared.run_ids = [run.run_id for run in unfinished()]
                if shared.process.poll() is not None or not shared.run_ids:
                    if self._shared.get(key) is shared:
                        del self._shared[key]
                    break
        shared.process.communicate()
        for run in unfinished():
            instance.report_run_failed(
                run, f"The run's process ended with status {shared.process.returncode}."
            )

    def terminate(self, run_id: str) -> bool:
        run = self._instance.get_run_by_id(run_id)
        if not run or run.is_finished or not _shares_process(run):
            return bool(super().terminate(run_id))  # type: ignore[no-untyped-call]
        self._instance.report_run_canceling(run)  # Its process looks for that.
        return True


def _shares_process(run: dg.DagsterRun) -> bool:
    python = run.job_code_origin and run.job_code_origin.executable_path
    return SCHEDULE_TAG in run.tags and SOURCE_TAG in run.tags and python == sys.executable
