"""Keeps a host's rate limit in files, for the processes of one machine."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from scrapegate.resources.http.rate_limit import rules
from scrapegate.resources.http.rate_limit.rules import STATE_BYTES, Change, HostState, Requester, Wait
from scrapegate.resources.store.objects import StorageError


class FileBackend:
    """The state is one small file. Each slot is a lock on a file, which is freed if its holder is killed."""

    def __init__(self, path: Path) -> None:
        """The files are named by adding a suffix to `path`."""
        self._path = path
        self._requester = Requester.new()
        self._state_file = self._open("state")
        self._slot_files: list[int] = []
        self._held: set[int] = set()

    async def try_acquire(self, interval: float, concurrency: int) -> int | Wait:
        with self._locked_state() as state:
            slot = self._lock_free_slot(concurrency)
            state, wait = rules.try_start(state, self._requester, time.time(), interval, slot is not None)
            if wait and slot is not None:
                await self.release(slot)
            self._write(state)
        if wait:
            return wait
        assert slot is not None
        return slot

    async def release(self, slot: int) -> None:
        fcntl.flock(self._slot_files[slot], fcntl.LOCK_UN)
        self._held.remove(slot)

    async def change(self, rule: Change) -> None:
        with self._locked_state() as state:
            self._write(rule(state, self._requester, time.time()))

    async def close(self) -> None:
        for descriptor in (self._state_file, *self._slot_files):
            os.close(descriptor)

    def _open(self, suffix: str) -> int:
        try:
            return os.open(f"{self._path}.{suffix}", os.O_RDWR | os.O_CREAT, 0o666)
        except OSError as error:
            raise StorageError(f"Could not open {self._path}.{suffix}: {error.strerror}") from error

    @contextmanager
    def _locked_state(self) -> Iterator[HostState]:
        fcntl.flock(self._state_file, fcntl.LOCK_EX)
        try:
            yield HostState.decode(os.pread(self._state_file, STATE_BYTES, 0))
        finally:
            fcntl.flock(self._state_file, fcntl.LOCK_UN)

    def _write(self, state: HostState) -> None:
        try:
            os.pwrite(self._state_file, state.encode(), 0)
        except OSError as error:
            raise StorageError(f"Could not write {self._path}.state: {error.strerror}") from error

    def _lock_free_slot(self, concurrency: int) -> int | None:
        for slot in range(concurrency):
            if slot in self._held:
                continue
            if slot == len(self._slot_files):
                self._slot_files.append(self._open(str(slot)))
            with suppress(BlockingIOError):
                fcntl.flock(self._slot_files[slot], fcntl.LOCK_EX | fcntl.LOCK_NB)
                self._held.add(slot)
                return slot
        return None
