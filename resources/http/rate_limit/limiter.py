"""Makes this process's requests to one host wait until the rate limit lets them start."""

import asyncio
import math
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from functools import partial
from typing import Protocol

from scrapegate.resources.http.rate_limit.rules import Change, Wait, paused, sent


class RateLimitBackend(Protocol):
    """Stores one host's state and concurrency slots, and applies the rules to them atomically."""

    async def try_acquire(self, interval: float, concurrency: int) -> int | Wait:
        """The number of a slot, which the caller now holds, or else how long to wait."""

    async def release(self, slot: int) -> None: ...

    async def change(self, rule: Change) -> None: ...

    async def close(self) -> None: ...


class HostStopped(Exception):
    """The host gets no more requests in this run. The message says what the host did."""


class RateLimiter:
    """Queues this process's requests, so that only the first in the queue asks the backend."""

    def __init__(self, backend: RateLimitBackend) -> None:
        self._backend = backend
        # What the host did that stopped all requests to it. Empty unless it is stopped.
        self.stop_reason = ""
        self._queue = asyncio.Lock()
        self._wake_up = asyncio.Event()
        self._departed_at = -math.inf

    async def acquire(self, interval: float, concurrency: int, max_wait_seconds: float) -> int:
        """Waits until a request may start, and returns a slot to `release` when the request is over.

        Raises `HostStopped` if the host is stopped first. A pause of over `max_wait_seconds` stops it.
        """
        async with self._queue:
            while not self.stop_reason:
                result = await self._backend.try_acquire(interval, concurrency)
                if not isinstance(result, Wait):
                    return result
                if result.is_pause and result.seconds > max_wait_seconds:
                    self.stop(
                        f"asked for {result.seconds:.0f} seconds of quiet, more than http.max_wait_seconds"
                    )
                else:
                    await self._sleep(result.seconds)
            raise HostStopped(self.stop_reason)

    async def _sleep(self, seconds: float) -> None:
        """Ends early if this process releases a slot or stops the host."""
        self._wake_up.clear()
        with suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._wake_up.wait()

    async def release(self, slot: int) -> None:
        await self._backend.release(slot)
        self._wake_up.set()

    async def pause(self, seconds: float) -> None:
        """Holds back the requests of every process, including those of later runs."""
        await self._backend.change(partial(paused, seconds=seconds))

    @asynccontextmanager
    async def departing(self, interval: float) -> AsyncIterator[None]:
        """Spaces requests as they leave. A slow connection or a busy process can delay one well past its turn."""
        while (early := self._departed_at + interval - time.monotonic()) > 0:
            await asyncio.sleep(early)
        yield
        self._departed_at = time.monotonic()
        await self._backend.change(sent)

    def stop(self, reason: str) -> None:
        """Refuses every further request in this run. `reason` says what the host did."""
        self.stop_reason = self.stop_reason or reason
        self._wake_up.set()
