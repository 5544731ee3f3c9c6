"""Makes several requests at once."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


async def map_concurrently(function: Callable[[T], Awaitable[R]], jobs: Sequence[T], at_once: int) -> list[R]:
    """The result of `function` for each job, in order."""
    # A few workers share one iterator, since a tile may have too many pages to give each one a task.
    waiting = enumerate(jobs)
    results: dict[int, R] = {}

    async def work() -> None:
        for index, job in waiting:
            results[index] = await function(job)

    workers = [asyncio.create_task(work()) for _ in range(at_once)]
    try:
        await asyncio.gather(*workers)
    finally:
        # Unlike a task group, this raises an error such as a full disk without wrapping it.
        for worker in workers:
            worker.cancel()
        await asyncio.gather(*workers, return_exceptions=True)
    return [results[index] for index in range(len(jobs))]
