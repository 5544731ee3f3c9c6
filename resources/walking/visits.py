"""A walk's dealings with its fetcher: every request goes through here, and is counted."""

import asyncio
from collections.abc import Awaitable, Callable, Iterable
from typing import TypeVar

from resources.captures import Capture, DamagedPage, Fetcher, Outcome
from resources.walking.endings import Ending, Name
from scrapegate.listing import ListingReading
from scrapegate.page import Request
from scrapegate.source.listing import Listing

Read = Callable[[Listing, Capture], ListingReading]
# Called with the requests answered so far, and the number known to be needed.
Progress = Callable[[int, int], None]
T = TypeVar("T")

_BY_REASON: dict[str, Name] = {"budget": "budget", "not_archived": "not_archived"}
_BY_OUTCOME: dict[Outcome, Name] = {
    Outcome.GONE: "gone",
    Outcome.BLOCKED: "blocked",
    Outcome.FAILED: "failed",
}


class Visitor:
    def __init__(
        self, fetcher: Fetcher, read: Read, key: tuple[str, ...], on_progress: Progress | None
    ) -> None:
        self.key = key
        self.requests = 0
        self.oldest_copy_seconds: int | None = None
        self._fetcher, self._read, self._on_progress = fetcher, read, on_progress
        self._foreseen = 0

    def foresee(self, requests: int) -> None:
        self._foreseen = self.requests + requests

    async def fetch(self, request: Request) -> Capture:
        capture = await self._fetcher.fetch(request)
        self.requests += 1
        if capture.age_seconds is not None:
            self.oldest_copy_seconds = max(capture.age_seconds, self.oldest_copy_seconds or 0)
        if self._on_progress:
            self._on_progress(self.requests, max(self.requests, self._foreseen))
        return capture

    async def open(self, listing: Listing, request: Request) -> tuple[Capture, ListingReading | Ending]:
        """A listing page, or why there is none."""
        capture = await self.fetch(request)
        page = f"The listing page {request.url}"
        if capture.outcome is not Outcome.OK:
            return capture, Ending(failure_name(capture), f"{page} did not arrive: {cause(capture)}.")
        try:
            reading = self._read(listing, capture)
        except DamagedPage as error:
            return capture, Ending("damaged", f"{page} is damaged in the archive: {str(error).rstrip('.')}.")
        if reading.problem:
            return capture, Ending("unreadable", f"{page} cannot be read: {reading.problem.rstrip('.')}.")
        return capture, reading

    async def each(self, jobs: Iterable[T], do: Callable[[T], Awaitable[None]]) -> None:
        """A few workers share one iterator, so that there is no task for each job."""
        waiting = iter(jobs)

        async def work() -> None:
            for job in waiting:
                await do(job)

        workers = [asyncio.create_task(work()) for _ in range(self._fetcher.concurrency)]
        try:
            await asyncio.gather(*workers)
        finally:
            # Unlike a task group, this lets an error such as a full disk through as itself.
            for worker in workers:
                worker.cancel()
            await asyncio.gather(*workers, return_exceptions=True)


def failure_name(capture: Capture) -> Name:
    return _BY_REASON.get(capture.reason) or _BY_OUTCOME[capture.outcome]


def cause(capture: Capture) -> str:
    return (capture.detail or capture.reason or f"status {capture.status}").rstrip(".")
