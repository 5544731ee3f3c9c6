"""Finds damage in an archive, and frees what its attempts no longer need."""

from collections.abc import Callable, Iterator
from datetime import date
from itertools import groupby

from msgspec import Struct

from resources.archive.bodies import Bodies
from resources.archive.records import Attempt, Entry, decode_entries
from resources.archive.shelf import DamagedObject, Shelf, part_name
from resources.captures import BodyRef, DamagedPage


class Damage(Struct, frozen=True):
    """A page that cannot be read back. With no `url`, the attempt's own records are damaged."""

    tile: str
    day: date
    attempt: str
    url: str
    problem: str


class Pruned(Struct, frozen=True):
    """What was dropped, or would be."""

    attempts: int
    objects: int
    freed_bytes: int


def verify(shelf: Shelf, on_progress: Callable[[int], None] | None) -> Iterator[Damage]:
    bodies = Bodies(shelf)
    keys = shelf.attempt_keys(shelf.folder("attempts"))
    # A body is read once for its tile, however many days refer to it.
    for _, of_tile in groupby(keys, lambda key: key.split("/")[-3]):
        problems: dict[tuple[str, int], str] = {}
        for key in of_tile:
            attempt = None
            try:
                if attempt := shelf.attempt(key):
                    yield from _damaged_pages(shelf, attempt, bodies, problems)
            except DamagedObject as error:
                yield _damaged_records(key, attempt, error)
            if on_progress and attempt:
                on_progress(attempt.requests)
    for key in shelf.attempt_keys(shelf.folder("journals")):
        attempt = None
        try:
            if attempt := shelf.attempt(key):
                sum(1 for _ in _committed(shelf, attempt))
        except DamagedObject as error:
            yield _damaged_records(key, attempt, error)


def _damaged_pages(
    shelf: Shelf, attempt: Attempt, bodies: Bodies, problems: dict[tuple[str, int], str]
) -> Iterator[Damage]:
    for response in (entry.response for entry in shelf.entries(attempt) if entry.response):
        place = response.body.pack, response.body.offset
        if place not in problems:
            problems[place] = _problem(bodies, response.body)
        if problems[place]:
            yield Damage(attempt.tile, attempt.day, attempt.id, response.request.url, problems[place])


def _problem(bodies: Bodies, ref: BodyRef) -> str:
    try:
        bodies.read(ref)
    except DamagedPage as error:
        return str(error)
    return ""


def _damaged_records(key: str, attempt: Attempt | None, error: DamagedObject) -> Damage:
    tile, day, name = key.removesuffix(".json").split("/")[-3:]
    return Damage(attempt.tile if attempt else tile, date.fromisoformat(day), name, "", str(error))


def _committed(shelf: Shelf, unfinished: Attempt) -> Iterator[Entry]:
    parts = 0
    for lines in shelf.sealed_parts(unfinished):
        parts += 1
        yield from decode_entries(lines)
    for lines, _ in shelf.pieces(unfinished, parts):
        yield from decode_entries(lines)


def prune(shelf: Shelf, keep: Callable[[Attempt], bool], dry_run: bool) -> Pruned:
    """Raises `DamagedObject`, and drops nothing, if it cannot tell what a kept attempt needs."""
    # Listed in this order, an attempt that starts or finishes meanwhile loses none of its own objects.
    sizes = {each.key: each.size for each in shelf.store.objects(shelf.root)}
    unfinished = shelf.attempts(shelf.folder("journals"))
    finished = shelf.attempts(shelf.folder("attempts"))
    kept = [attempt for attempt in finished if keep(attempt)]
    done = {attempt.id for attempt in finished}
    first_kept = {attempt.tile: attempt.day for attempt in reversed(kept)}
    unfinished = [attempt for attempt in unfinished if attempt.id not in done]
    # An unfinished attempt may yet be resumed. It goes only once its day is behind all that the tile keeps.
    open_ = [each for each in unfinished if each.day >= first_kept.get(each.tile, date.min) or keep(each)]

    needed = {shelf.attempt_key("attempts", attempt) for attempt in kept}
    for attempt in {attempt.id: attempt for attempt in kept}.values():
        needed.update(shelf.index_key(part_name(attempt.id, number)) for number in range(attempt.parts))
        needed.update(_bodies_keys(shelf, shelf.entries(attempt)))
    for attempt in open_:
        needed.update(key for key in sizes if f"/{attempt.id}." in key)
        needed.update(_bodies_keys(shelf, _committed(shelf, attempt)))

    ours = tuple(
        f"{shelf.root}/{kind}/" for kind in ("attempts", "journals", "indexes", "packs", "dictionaries")
    )
    # Attempts go first, so that a kill leaves no attempt without its pages.
    spent = [key for kind in ours for key in sizes if key.startswith(kind) and key not in needed]
    if not dry_run:
        for key in spent:
            shelf.store.delete(key)
        for kind, attempts in (("attempts", finished), ("journals", unfinished)):
            for attempt in attempts:
                shelf.tidy(kind, attempt)
    dropped = len(finished) - len(kept) + len(unfinished) - len(open_)
    return Pruned(dropped, len(spent), sum(sizes[key] for key in spent))


def _bodies_keys(shelf: Shelf, entries: Iterator[Entry]) -> Iterator[str]:
    places = {(each.response.body.pack, each.response.body.dictionary) for each in entries if each.response}
    for pack, dictionary in places:
        yield shelf.pack_key(pack)
        yield shelf.dictionary_key(dictionary)
