"""What people have accepted and approved. Each decision is an immutable file, so no re-parse touches it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import TypeVar

from msgspec.structs import replace

from scrapegate.checks.structs.verdict import Acceptance, Approval, Decisions, EditAcceptance
from scrapegate.resources.store.objects import DamagedObject, Store, digest, segment
from scrapegate.resources.store.versions import extractor_version

T = TypeVar("T", Acceptance, Approval, EditAcceptance)
_FOLDERS: dict[type[object], str] = {
    Acceptance: "acceptances",
    Approval: "approvals",
    EditAcceptance: "edits",
}


def edit_version(definition: str) -> str:
    """Names a source file's `definition` and the code that reads by it, since either can change a value."""
    return digest(definition, extractor_version())


def _folder(source: str, kind: type[object], tile: str = "") -> str:
    return f"decisions/{segment(source)}/{_FOLDERS[kind]}" + (f"/{segment(tile)}" if tile else "")


def _load(store: Store, source: str, kind: type[T], tile: str = "") -> tuple[T, ...]:
    """A damaged decision counts as not taken, so what it let through is held again. `verify` names it."""
    found = []
    for each in store.objects(_folder(source, kind, tile)):
        with suppress(DamagedObject):
            found.append(store.load(each.key, kind))
    return tuple(sorted(filter(None, found), key=lambda decision: decision.when))


def load_decisions(store: Store, source: str, tile: str) -> Decisions:
    """The tile's acceptances and the source's approvals, oldest first, and the edit that was last accepted."""
    return Decisions(
        _load(store, source, Acceptance, tile), load_approvals(store, source), load_edit(store, source)
    )


def load_approvals(store: Store, source: str) -> tuple[Approval, ...]:
    return _load(store, source, Approval)


def load_edit(store: Store, source: str) -> EditAcceptance | None:
    return next(reversed(_load(store, source, EditAcceptance)), None)


def damaged_decisions(store: Store, source: str) -> Iterator[DamagedObject]:
    for each in store.objects(f"decisions/{segment(source)}"):
        try:
            store.load(each.key, object)
        except DamagedObject as error:
            yield error


def save_decision(store: Store, source: str, decision: Acceptance | Approval | EditAcceptance) -> None:
    folder = _folder(source, type(decision), decision.tile if isinstance(decision, Acceptance) else "")
    store.commit(f"{folder}/{digest(decision)}.json.zst", decision)


def copy_acceptances(store: Store, source: str, tile: str, to: str) -> None:
    for each in _load(store, source, Acceptance, tile):
        save_decision(store, source, replace(each, tile=to))


def delete_acceptances(store: Store, source: str, tile: str) -> None:
    for each in store.objects(_folder(source, Acceptance, tile)):
        store.delete(each.key)
