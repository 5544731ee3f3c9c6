"""The process in which scheduled runs go side by side, a thread each, as the sources of `scrapegate run` do.

`scheduling.SharedProcessLauncher` starts it. Its input is the instance's reference, then a line for each run's id.
"""

import gc
import math
import signal
import sys
import threading
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cache, partial

import dagster as dg
from dagster._core.definitions.reconstruct import ReconstructableRepository
from dagster._core.instance import InstanceRef
from dagster._core.storage.noop_compute_log_manager import NoOpComputeLogManager
from dagster._grpc.impl import core_execute_run
from dagster._serdes import ConfigurableClassData
from dagster._utils.hosted_user_process import recon_job_from_origin

from scrapegate.pipeline_assets.defs.run_logs import share_between_threads
from scrapegate.resources.parsing.pool import shared_pool
from scrapegate.resources.threads import TICK_SECONDS, JobThread, interrupting_on

_CANCEL_SECONDS = 1
_GRACE_SECONDS = 10
# Dagster would send the whole process's output into the files of whichever run started last.
_UNCAPTURED = ConfigurableClassData(NoOpComputeLogManager.__module__, NoOpComputeLogManager.__name__, "{}")


class ScheduledRuns:
    def __init__(self, instance: dg.DagsterInstance) -> None:
        self._instance = instance
        # By id, what interrupts each run that is at work.
        self._stops: dict[str, threading.Event] = {}
        # Starting a run is all computation, and the first loads the definitions.
        self._turn = threading.Lock()

    def serve(self, run_ids: Iterable[str]) -> None:
        """Returns when they have all ended, or soon after Ctrl-C."""
        threading.Thread(target=self._pass_on_cancellations, daemon=True).start()
        try:
            for run_id in run_ids:
                self._stops[run_id] = stop = threading.Event()
                JobThread(partial(self._execute, run_id), stop).start()
            self._wait(math.inf)
        except KeyboardInterrupt:
            for stop in list(self._stops.values()):
                stop.set()
            self._wait(_GRACE_SECONDS)

    def _wait(self, seconds: float) -> None:
        deadline = time.monotonic() + seconds
        while self._stops and time.monotonic() < deadline:
            time.sleep(TICK_SECONDS)

    def _execute(self, run_id: str) -> None:
        instance = self._instance
        try:
            # Dagster has put any error into the run's log.
            with suppress(Exception, KeyboardInterrupt):
                with self._turn:
                    run = instance.get_run_by_id(run_id)
                    assert run and run.job_code_origin
                    job = recon_job_from_origin(run.job_code_origin)
                    next(events := core_execute_run(job, run, instance, inject_env_vars=False))
                list(events)
            # Dagster neither starts nor ends a run that was cancelled while it waited.
            if (run := instance.get_run_by_id(run_id)) and run.status is dg.DagsterRunStatus.CANCELING:
                instance.report_run_canceled(run)
            elif run and not run.is_finished:
                instance.report_run_failed(run)
        finally:
            del self._stops[run_id]

    def _pass_on_cancellations(self) -> None:
        """A run that is force-terminated or deleted in the UI stops too."""
        going_on = [dg.DagsterRunStatus.STARTING, dg.DagsterRunStatus.STARTED]
        while True:
            time.sleep(_CANCEL_SECONDS)
            stops = self._stops.copy()
            # The database may be down for a while, and each kind has errors of its own.
            with suppress(Exception):
                for run_id in stops.keys() - self._instance.get_run_ids(dg.RunsFilter(statuses=going_on)):
                    stops[run_id].set()


if __name__ == "__main__":
    # As in a command, the collector need not search what the imports have made.
    gc.freeze()
    gc.set_threshold(50_000)
    # Dagster remembers one job, and for each other would call a user's `@definitions` function again.
    ReconstructableRepository.get_definition = cache(ReconstructableRepository.get_definition)  # type: ignore[method-assign]
    reference = dg.deserialize_value(sys.stdin.readline(), InstanceRef)._replace(
        compute_logs_data=_UNCAPTURED
    )
    with interrupting_on(signal.SIGTERM), shared_pool(), dg.DagsterInstance.from_ref(reference) as opened:
        share_between_threads(opened)
        ScheduledRuns(opened).serve(line.strip() for line in sys.stdin)
