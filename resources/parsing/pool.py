"""The worker processes that all the sources and threads of this process share.

The workers are plain child processes that exchange pickles with their parent over pipes. Neither
`concurrent.futures` nor loky can take their place: both refuse to start inside a Celery worker, let a file in
the user's project shadow a standard module, and leave their workers running when the parent is killed.
"""

import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from typing import Any, TypeVar

from scrapegate.errors import ScrapegateError, UsageError

T = TypeVar("T")

# lxml frees a tree as many small blocks at once. These settings make glibc merge them straight away and keep the
# memory. Without them, large pages take about 6% longer to parse.
_MALLOC_SETTINGS = ("mxfast=0", "trim_threshold=0x4000000", "mmap_threshold=0x1000000")
_MALLOC_ENVIRONMENT = {"GLIBC_TUNABLES": ":".join(f"glibc.malloc.{setting}" for setting in _MALLOC_SETTINGS)}


def worker_count() -> int:
    """SCRAPEGATE_WORKERS, or else the number of cores, up to 16."""
    given = os.environ.get("SCRAPEGATE_WORKERS", "").strip()
    if not given:
        return min(16, len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1)
    if not given.isdecimal() or int(given) < 1:
        raise UsageError(f"SCRAPEGATE_WORKERS is {given!r}. Set it to a number of processes, from 1.")
    return int(given)


class Pool:
    """Safe to share between threads. A worker starts only when a job finds none idle."""

    def __init__(self) -> None:
        self.size, self.users = worker_count(), 0
        # How much work its users have had, in or out of the pool.
        self.work_bytes = 0
        # Jobs that one user has started for another: by what was read, the job and the place in its results.
        self.started_early: dict[object, tuple[Future[Any], int]] = {}
        self._lock = threading.Lock()
        self._waiting: dict[object, deque[tuple[Future[Any], Callable[[], object], str]]] = {}
        self._idle: deque[subprocess.Popen[bytes]] = deque()
        # Each thread hands one job at a time to a worker, and waits for the result.
        self._threads = ThreadPoolExecutor(self.size)

    def submit(self, owner: object, job: Callable[[], T], subject: str) -> Future[T]:
        """Owners take turns, a job each. `subject` says what the job reads, in case its worker dies."""
        future: Future[T] = Future()
        with self._lock:
            self._waiting.setdefault(owner, deque()).append((future, job, subject))
        self._threads.submit(self._take_turn)
        return future

    def cancel(self, owner: object) -> None:
        """Drops the owner's jobs that have not started."""
        with self._lock:
            for future, *_ in self._waiting.get(owner, ()):
                future.cancel()

    def _take_turn(self) -> None:
        with self._lock:
            owner = next(iter(self._waiting))
            jobs = self._waiting.pop(owner)
            future, job, subject = jobs.popleft()
            if jobs:
                self._waiting[owner] = jobs
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(self._run(job, subject))
            except Exception as error:
                future.set_exception(error)

    def _run(self, job: Callable[[], object], subject: str) -> object:
        message = pickle.dumps(job)
        try:
            worker = self._idle.pop()
        except IndexError:
            # -P keeps the current folder, which may be a user's project, off `sys.path`.
            command = [sys.executable, "-P", "-m", __name__]
            environment = _MALLOC_ENVIRONMENT | dict(os.environ)
            worker = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(message)
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            worker.communicate()
            raise ScrapegateError(
                f"A worker ended with status {worker.returncode} while it read {subject}. "
                "Set SCRAPEGATE_WORKERS=1 to read them in the run's own process."
            ) from None
        self._idle.append(worker)
        if isinstance(result, ScrapegateError):
            raise result
        return result

    def close(self) -> None:
        self._threads.shutdown(cancel_futures=True)
        for worker in self._idle:
            worker.communicate()


_shared: Pool | None = None
_sharing = threading.Lock()


@contextmanager
def shared_pool() -> Iterator[Pool]:
    """The process's one pool. Its workers end when the last user leaves."""
    global _shared
    with _sharing:
        pool = _shared = _shared or Pool()
        pool.users += 1
    try:
        yield pool
    finally:
        with _sharing:
            pool.users -= 1
            if not pool.users:
                _shared = None
                pool.close()


def _serve() -> None:
    """A worker's main loop. It ends when its input closes, which also happens if the parent is killed."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    gc.set_threshold(50_000)  # Cycles are collected between jobs instead, which saves 3% of a page's time.
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what a hook prints must not land among the results
    with suppress(EOFError, BrokenPipeError, pickle.UnpicklingError):
        while True:
            job = pickle.load(sys.stdin.buffer)
            try:
                pickle.dump(job(), results)
            except ScrapegateError as error:
                pickle.dump(error, results)
            results.flush()
            gc.collect(0)
    os._exit(0)  # nothing is left to save, and tearing down the interpreter takes as long as a batch


if __name__ == "__main__":
    _serve()
