"""Runs jobs side by side in threads, and passes Ctrl-C on to them, since only the main thread gets a signal."""

import asyncio
import queue
import signal
import threading
import time
from collections import deque
from collections.abc import Callable, Coroutine, Generator, Iterable, Iterator
from concurrent.futures import Future, wait
from contextlib import closing, contextmanager
from typing import Any, TypeVar

T = TypeVar("T")

# How often a thread that waits looks whether it has been interrupted.
TICK_SECONDS = 0.25


class JobThread(threading.Thread):
    """Setting `stop` interrupts its work, and that of the threads which it starts."""

    def __init__(self, work: Callable[[], None], stop: threading.Event) -> None:
        super().__init__(target=work, daemon=True)
        # Its own, and those of the threads that started it.
        self.stops: tuple[threading.Event, ...] = (*_stops(), stop)
        self.starter = threading.current_thread()


def _stops() -> tuple[threading.Event, ...]:
    thread = threading.current_thread()
    return thread.stops if isinstance(thread, JobThread) else ()


def is_in_job() -> bool:
    return bool(_stops())


def works_for(owner: threading.Thread) -> bool:
    """Whether this thread is `owner`, or a job that it has started, directly or through other jobs."""
    thread = threading.current_thread()
    while thread is not owner and isinstance(thread, JobThread):
        thread = thread.starter
    return thread is owner


def has_abandoned_jobs() -> bool:
    """Ask once every `side_by_side` has ended."""
    return any(isinstance(each, JobThread) for each in threading.enumerate())


def _is_interrupted() -> bool:
    return any(stop.is_set() for stop in _stops())


def check_interrupt() -> None:
    """Raises `KeyboardInterrupt` in a job that should stop."""
    if _is_interrupted():
        raise KeyboardInterrupt


def result_of(future: Future[T]) -> T:
    """`future.result()`, which an interrupt ends in any thread."""
    while wait([future], TICK_SECONDS).not_done:
        check_interrupt()
    return future.result()


def side_by_side(
    jobs: Iterable[Generator[T, None, None]], limit: int, grace_seconds: float
) -> Generator[T | None, None, None]:
    """Runs `limit` jobs at a time, and yields what they yield. It yields None after a tick in which they did not.

    A job goes on once the caller has dealt with its item. If a job raises an error, or the caller stops, all jobs are
    interrupted. One that has not ended after `grace_seconds` is abandoned, so a job must be safe to kill.
    """
    waiting, stop = deque(jobs), threading.Event()
    # An item with the event to set when it has been dealt with, or else how a thread ended.
    inbox: queue.SimpleQueue[tuple[T, threading.Event] | BaseException | None] = queue.SimpleQueue()

    def work() -> None:
        try:
            while job := next_job():
                with closing(job):
                    for item in job:
                        inbox.put((item, taken := threading.Event()))
                        while not taken.wait(TICK_SECONDS):
                            check_interrupt()
        except BaseException as error:
            inbox.put(error)
        else:
            inbox.put(None)

    def next_job() -> Generator[T, None, None] | None:
        check_interrupt()
        try:
            return waiting.popleft()
        except IndexError:
            return None

    threads: list[JobThread] = []
    try:
        for _ in range(min(limit, len(waiting))):
            (thread := JobThread(work, stop)).start()
            threads.append(thread)
        at_work = len(threads)
        while at_work:
            check_interrupt()
            try:
                message = inbox.get(timeout=TICK_SECONDS)
            except queue.Empty:
                yield None
                continue
            if isinstance(message, BaseException):
                raise message
            if message is None:
                at_work -= 1
            else:
                yield message[0]
                message[1].set()
    finally:
        stop.set()
        deadline = time.monotonic() + grace_seconds
        for thread in threads:
            thread.join(max(0, deadline - time.monotonic()))


def run_interruptibly(loop: asyncio.Runner, coroutine: Coroutine[Any, Any, T]) -> T:
    """In any thread, an interrupt cancels the coroutine and is then raised as `KeyboardInterrupt`."""
    if not is_in_job():
        # With Python's own handler, asyncio does just that. Dagster's raises an error in whatever code is running,
        # and a socket's callback would take that error for a lost connection.
        with interrupting_on(signal.SIGINT):
            return loop.run(coroutine)

    async def watch() -> T:
        task = asyncio.create_task(coroutine)
        while not (task.done() or _is_interrupted()):
            await asyncio.wait([task], timeout=TICK_SECONDS)
        task.cancel()
        return await task

    try:
        return loop.run(watch())
    except asyncio.CancelledError:
        raise KeyboardInterrupt from None


@contextmanager
def interrupting_on(number: signal.Signals) -> Iterator[None]:
    """In the main thread, makes this signal raise `KeyboardInterrupt`, unless it is ignored."""
    previous = signal.getsignal(number)
    if threading.current_thread() is not threading.main_thread() or previous in (None, signal.SIG_IGN):
        yield
        return
    signal.signal(number, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(number, previous)
