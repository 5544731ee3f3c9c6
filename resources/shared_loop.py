"""The event loop in which a source's session serves the crawls of several threads."""

import asyncio
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager
from typing import Any, TypeVar, cast
from weakref import WeakSet

T = TypeVar("T")

_LOOKUPS_AT_ONCE = 256
_CLEAN_UP_SECONDS = 1.0


class SharedLoop(AbstractContextManager["SharedLoop"]):
    """Keeps an event loop running in a thread, for the loops of other threads to hand work to."""

    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop, self._tasks = loop, WeakSet[asyncio.Task[Any]]()
        # Names are looked up in these threads. With asyncio's few, some hanging lookups would hold up every host.
        loop.set_default_executor(ThreadPoolExecutor(_LOOKUPS_AT_ONCE))
        self._thread = threading.Thread(target=loop.run_forever, daemon=True)
        self._thread.start()

    async def run(self, work: Callable[[], Awaitable[T]]) -> T:
        async def tracked() -> T:
            self._tasks.add(cast(asyncio.Task[T], asyncio.current_task()))
            return await work()

        return await asyncio.wrap_future(asyncio.run_coroutine_threadsafe(tracked(), self._loop))

    def __exit__(self, *_: object) -> None:
        """Work that was interrupted gets to clean up first, while what it uses is still open."""

        async def stop() -> None:
            if cancelled := [task for task in self._tasks if task.cancelling() or task.cancel()]:
                await asyncio.wait(cancelled, timeout=_CLEAN_UP_SECONDS)
            self._loop.stop()

        asyncio.run_coroutine_threadsafe(stop(), self._loop)
        self._thread.join(2 * _CLEAN_UP_SECONDS)
