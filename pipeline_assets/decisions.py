"""What people have accepted and approved. Each decision is an immutable file, so no re-parse touches it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from checks.verdict import Acceptance, Approval, Decisions
from resources.store import DamagedObject, Store, digest, segment

T = TypeVar("T", Acceptance, Approval)


def _folder(source: str, tile: str | None) -> str:
    return f"decisions/{segment(source)}/" + ("approvals" if tile is None else f"acceptances/{segment(tile)}")


def _load(store: Store, folder: str, kind: type[T]) -> tuple[T, ...]:
    """A damaged decision counts as not taken, so what it let through is held again. `verify` names it."""
    found = []
    for each in store.objects(folder):
        with suppress(DamagedObject):
            found.append(store.load(each.key, kind))
    return tuple(sorted(filter(None, found), key=lambda decision: decision.when))


def load_decisions(store: Store, source: str, tile: str) -> Decisions:
    """The tile's acceptances and the source's approvals, oldest first."""
    return Decisions(
        _load(store, _folder(source, tile), Acceptance), _load(store, _folder(source, None), Approval)
    )


def damaged_decisions(store: Store, source: str) -> Iterator[DamagedObject]:
    for each in store.objects(f"decisions/{segment(source)}"):
        try:
            store.load(each.key, object)
        except DamagedObject as error:
            yield error


def save_decision(store: Store, source: str, decision: Acceptance | Approval) -> None:
    folder = _folder(source, decision.tile if isinstance(decision, Acceptance) else None)
    store.save(f"{folder}/{digest(decision)}.json.zst", decision)
