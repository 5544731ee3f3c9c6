"""Locks that a killed holder gives up: file locks on one machine, leases in Redis across several."""

import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager

from filelock import FileLock

from resources.project import Project
from resources.store import segment

LEASE_SECONDS = 15


def local_lock(project: Project, name: str) -> AbstractContextManager[object]:
    """Waits until no other process on this machine holds `name`."""
    return FileLock(project.local("locks") / f"{segment(name)}.lock")


def tile_lock(project: Project, source: str, tile: str) -> AbstractContextManager[object]:
    """Waits until no other process that shares the project's store is working on the tile."""
    name = f"{source}|{tile}"
    if project.redis_url:
        return _lease(project.redis_url, f"scrapegate:lock:{project.store.location}:{name}")
    return local_lock(project, name)


@contextmanager
def _lease(url: str, name: str) -> Iterator[None]:
    import redis

    done = threading.Event()
    with redis.Redis.from_url(url) as client, client.lock(name, LEASE_SECONDS, thread_local=False) as lease:

        def renew() -> None:
            while not done.wait(LEASE_SECONDS / 5):
                lease.reacquire()

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()
