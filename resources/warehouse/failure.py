"""Why a source's last delivery failed. It is stored so that `status` and alerts need not reach the warehouse."""

from contextlib import suppress
from datetime import date

from msgspec import Struct

from scrapegate.resources.store.objects import DamagedObject, Store, segment


class FailedDelivery(Struct, frozen=True):
    day: date
    error: str


def failure_key(source: str) -> str:
    return f"deliveries/{segment(source)}.json.zst"


def load_failure(store: Store, source: str) -> FailedDelivery | None:
    """The next delivery replaces one that is damaged."""
    with suppress(DamagedObject):
        return store.load(failure_key(source), FailedDelivery)
    return None
