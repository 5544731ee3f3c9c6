"""Locks that come free when their holder is killed: file locks on one machine, or Redis leases on several."""

import resource
import socket
from collections.abc import Collection, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from scrapegate.errors import UsageError
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import ledger_key
from scrapegate.resources.store.objects import segment

if TYPE_CHECKING:
    from scrapegate.resources.locks.leases import Leases

# For a store outside the project, this records where its locks are: `_IN_REDIS`, or one machine's project folder.
_LOCATION_KEY = "locks.json"
_IN_REDIS = "Redis"


def local_lock(project: Project, name: str) -> AbstractContextManager[object]:
    """Waits until no other process on this machine holds `name`."""
    return FileLock(_lock_file(project, name))


@contextmanager
def tile_lock(project: Project, source: str, tile: str) -> Iterator[None]:
    """Waits until no other process that shares the project's store is working on the tile.

    A holder whose lease has run out can write nothing more to the store.
    """
    store, name = project.store, f"{source}|{tile}"
    if project.redis_url:
        leases = _leases(project.redis_url)
        with leases.hold(name) as token, store.fenced(ledger_key(source, tile), token, leases.confirm):
            _check_lock_location(project, _IN_REDIS)
            yield
    else:
        _check_lock_location(project, f"{socket.gethostname()}:{project.home}")
        with local_lock(project, name):
            yield


@contextmanager
def tile_locks(project: Project, source: str, tiles: Collection[str]) -> Iterator[None]:
    """The locks of all these tiles, taken in sorted order so that two callers cannot wait for each other."""
    # Each lock is an open file, and a grid can have more tiles than the usual limit.
    allow_open_files(len(tiles) + 1024)
    with ExitStack() as locks:
        for tile in sorted(tiles):
            locks.enter_context(tile_lock(project, source, tile))
        yield


def upkeep_lock(project: Project, source: str) -> AbstractContextManager[object]:
    """Waits until no other process that shares the project's store is verifying or pruning the source."""
    return _shared_lock(project, f"upkeep of {source}")


def alert_lock(project: Project, source: str) -> AbstractContextManager[object]:
    """Waits until no other process that shares the project's store is sending the source's alerts."""
    return _shared_lock(project, f"alerts of {source}")


def login_lock(project: Project, source: str) -> AbstractContextManager[object]:
    """Waits until no other process that shares the project's store is logging in to the source's site."""
    return _shared_lock(project, f"login of {source}")


def delivery_lock(project: Project, source: str) -> AbstractContextManager[object]:
    """Waits until no other process that shares the project's store is delivering the source."""
    return _shared_lock(project, f"delivery of {source}")


def is_delivering(project: Project, source: str) -> bool:
    name = f"delivery of {source}"
    if project.redis_url:
        return _leases(project.redis_url).is_held(name)
    with suppress(Timeout), FileLock(_lock_file(project, name), blocking=False):
        return False
    return True


@contextmanager
def run_lock(project: Project, run: str) -> Iterator[None]:
    """Held for as long as a run's process lives, so that `is_running` can tell whether it has died."""
    try:
        with _shared_lock(project, run):
            yield
    finally:
        _lock_file(project, run).unlink(missing_ok=True)


def is_running(project: Project, run: str) -> bool:
    """Whether the run holds its lock. This is also False for a run that has not taken its lock yet."""
    if project.redis_url:
        return _leases(project.redis_url).is_held(run)
    try:
        with FileLock(_lock_file(project, run), blocking=False):
            _lock_file(project, run).unlink(missing_ok=True)
    except Timeout:
        return True
    return False


def allow_open_files(count: int) -> int:
    """Raises this process's limit to `count`, as far as it may. Returns how many of them it can open."""
    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    if 0 <= soft < count:
        with suppress(ValueError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (count if hard < 0 else min(count, hard), hard))
        return resource.getrlimit(resource.RLIMIT_NOFILE)[0]
    return count


def _check_lock_location(project: Project, location: str) -> None:
    """Records where the store's locks are, and refuses to go on if other writers keep them elsewhere.

    Writers that cannot see each other's locks would overwrite each other's work. A move to Redis is allowed.
    """
    store = project.store
    if store.folder and store.folder.is_relative_to(project.home):
        return
    recorded = store.load(_LOCATION_KEY, str)
    if recorded == location:
        return
    if recorded and location != _IN_REDIS:
        raise UsageError(
            f"The locks of {store.location} are kept in {recorded}, where this process would not see them. Set "
            f"SCRAPEGATE_REDIS wherever the store is used. If nothing else uses it now, delete its {_LOCATION_KEY}."
        )
    store.save(_LOCATION_KEY, location)


def _shared_lock(project: Project, name: str) -> AbstractContextManager[object]:
    return _leases(project.redis_url).hold(name) if project.redis_url else local_lock(project, name)


def _lock_file(project: Project, name: str) -> Path:
    return project.local("locks") / f"{segment(name)}.lock"


def _leases(url: str) -> "Leases":
    # Imported here because redis is an optional dependency.
    try:
        from scrapegate.resources.locks.leases import leases_at
    except ModuleNotFoundError:
        raise UsageError("SCRAPEGATE_REDIS needs an extra: pip install 'scrapegate[cluster]'") from None
    return leases_at(url)
