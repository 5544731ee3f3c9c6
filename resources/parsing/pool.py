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
import time
from collections import Counter, deque
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from typing import Any, NamedTuple, TypeVar

from scrapegate.errors import ScrapegateError, UsageError

T = TypeVar("T")

# A job usually takes well under a second.
STUCK_SECONDS = 10.0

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


class _Job(NamedTuple):
    owner: object
    work: Callable[[], object]
    subject: str
    future: Future[Any]


class Pool:
    """Safe to share between threads. A worker starts only when a job finds none idle.

    `size` jobs run at a time. One that is stuck counts only for its owner, so a hook that hangs holds up no other.
    """

    def __init__(self) -> None:
        self.size, self.users = worker_count(), 0
        # How much work its users have had, in or out of the pool.
        self.work_bytes = 0
        # Jobs that one user has started for another: by what was read, the job and the place in its results.
        self.started_early: dict[object, tuple[Future[Any], int]] = {}
        self._lock = threading.Lock()
        self._waiting: dict[object, deque[_Job]] = {}
        # With the time at which each began.
        self._running: dict[_Job, float] = {}
        self._idle: deque[subprocess.Popen[bytes]] = deque()
        self._busy: set[subprocess.Popen[bytes]] = set()
        self._is_closed = False

    def submit(self, owner: object, job: Callable[[], T], subject: str) -> Future[T]:
        """Owners take turns, a job each. `subject` says what the job reads, in case its worker dies."""
        future: Future[T] = Future()
        with self._lock:
            self._waiting.setdefault(owner, deque()).append(_Job(owner, job, subject, future))
        self._start_next()
        return future

    def cancel(self, owner: object) -> None:
        """Drops the owner's jobs that have not started."""
        with self._lock:
            for job in self._waiting.pop(owner, ()):
                job.future.cancel()

    def _start_next(self) -> None:
        with self._lock:
            now, running = time.monotonic(), Counter(job.owner for job in self._running)
            owner = next((each for each in self._waiting if running[each] < self.size), None)
            if (
                owner is None
                or sum(now - began < STUCK_SECONDS for began in self._running.values()) >= self.size
            ):
                return
            jobs = self._waiting.pop(owner)
            self._running[job := jobs.popleft()] = now
            if jobs:
                self._waiting[owner] = jobs
        threading.Thread(target=self._see_through, args=[job], daemon=True).start()

    def _see_through(self, job: _Job) -> None:
        (stuck := threading.Timer(STUCK_SECONDS, self._start_next)).start()
        if job.future.set_running_or_notify_cancel():
            try:
                job.future.set_result(self._run(job))
            except Exception as error:
                job.future.set_exception(error)
        stuck.cancel()
        with self._lock:
            del self._running[job]
        self._start_next()

    def _run(self, job: _Job) -> object:
        message = pickle.dumps(job.work)
        with self._lock:
            if self._is_closed:
                raise CancelledError
            self._busy.add(worker := self._idle.pop() if self._idle else _new_worker())
        assert worker.stdin and worker.stdout
        try:
            worker.stdin.write(message)
            worker.stdin.flush()
            result = pickle.load(worker.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            worker.communicate()
            raise ScrapegateError(
                f"A worker ended with status {worker.returncode} while it read {job.subject}. "
                "Set SCRAPEGATE_WORKERS=1 to read them in the run's own process."
            ) from None
        with self._lock:
            self._busy.discard(worker)
            self._idle.append(worker)
        if isinstance(result, ScrapegateError):
            raise result
        return result

    def close(self) -> None:
        """Nobody waits for the jobs that still run, so their workers are killed."""
        with self._lock:
            self._is_closed = True
            for worker in self._busy:
                worker.kill()
                worker.wait()
            for worker in self._idle:
                worker.communicate()


def _new_worker() -> subprocess.Popen[bytes]:
    # -P keeps the current folder, which may be a user's project, off `sys.path`. A worker starts no workers.
    command = [sys.executable, "-P", "-m", __name__]
    environment = _MALLOC_ENVIRONMENT | dict(os.environ) | {"SCRAPEGATE_WORKERS": "1"}
    return subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)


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
