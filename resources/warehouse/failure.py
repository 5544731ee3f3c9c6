"""Why a source's last delivery failed. It is stored so that `status` and alerts need not reach the warehouse."""

from contextlib import suppress
from datetime import date

from msgspec import Struct

from scrapegate.resources.locks.project_locks import is_delivering
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import DamagedObject, Store, segment

_KILLED = "The last delivery was stopped before it had finished, so the warehouse may be behind."


class FailedDelivery(Struct, frozen=True):
    day: date
    # Empty from the start of a delivery to its end, so that one which is killed leaves a trace.
    error: str = ""


def failure_key(source: str) -> str:
    return f"deliveries/{segment(source)}.json.zst"


def load_failure(project: Project, source: str) -> FailedDelivery | None:
    found = _load(project.store, source)
    if found and not found.error:
        # It may have ended in between, so it is read again.
        found = None if is_delivering(project, source) else _load(project.store, source)
    return found and FailedDelivery(found.day, found.error or _KILLED)


def record_start(store: Store, source: str, day: date) -> None:
    """An earlier failure stands until this delivery has succeeded."""
    if not _load(store, source):
        store.commit(failure_key(source), FailedDelivery(day))


def _load(store: Store, source: str) -> FailedDelivery | None:
    """The next delivery replaces one that is damaged."""
    with suppress(DamagedObject):
        return store.load(failure_key(source), FailedDelivery)
    return None
