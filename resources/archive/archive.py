"""One source's archive: its attempts by tile and day."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta

from msgspec.structs import replace

from scrapegate.crawl.captures import BodyRef, Capture, Fetcher
from scrapegate.page.response import Request
from scrapegate.resources import clock
from scrapegate.resources.archive.bodies import Bodies
from scrapegate.resources.archive.keys import ArchiveKeys, attempt_at
from scrapegate.resources.archive.previous_attempt import PreviousAttempt
from scrapegate.resources.archive.pruning import Pruned, prune
from scrapegate.resources.archive.replay import ReplayFetcher, canonical_request
from scrapegate.resources.archive.schema import Attempt, IndexEntry, compact_capture, new_id
from scrapegate.resources.archive.unmasked import Unmasked, masked_body
from scrapegate.resources.archive.verifying import Damage, verify
from scrapegate.resources.archive.writer import AttemptWriter
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.source.discovery import DISCOVERY

_FINISHED = ("attempts", "misdated")


class Archive:
    """Cheap to make, but keep it while reading many bodies: it holds their dictionaries."""

    def __init__(self, store: Store, source_name: str) -> None:
        self._keys = ArchiveKeys(store, source_name)
        self.prefix = self._keys.root
        self._bodies = Bodies(self._keys)
        # The id and captures of the last imported attempt replayed. Tiles imported together share them.
        self._imported: tuple[str, dict[Request, Capture]] = ("", {})

    def tiles(self, other_than: Iterable[str] = ()) -> list[str]:
        """The tiles that have a finished attempt. `DISCOVERY` has attempts too, and is no tile."""
        keys, root = self._keys, self._keys.folder("attempts")
        found = []
        for folder in set(keys.store.folders(root)).difference(map(segment, other_than)):
            for key in reversed(keys.attempt_keys(f"{root}/{folder}")):
                with suppress(DamagedObject):
                    if attempt := keys.attempt(key):
                        found.append(attempt.tile)
                        break
        return sorted(tile for tile in found if tile != DISCOVERY)

    def days(self, tile: str) -> list[date]:
        """The days on which the tile has a finished attempt, oldest first."""
        return sorted({day for day, _ in self.attempt_ids(tile)})

    def attempt_ids(self, tile: str) -> set[tuple[date, str]]:
        """The day and id of each finished attempt, damaged or not."""
        found = map(attempt_at, self._keys.attempt_keys(self._keys.folder("attempts", tile)))
        return {(attempt.day, attempt.id) for attempt in found}

    def attempts(self, tile: str, day: date) -> list[Attempt]:
        """The day's finished attempts, oldest first.

        Raises `DamagedObject` if the newest is damaged. Older damaged attempts are left out.
        """
        finished, found = self._keys.attempt_keys(self._keys.folder("attempts", tile, day)), []
        for key in finished:
            try:
                found.append(self._keys.attempt(key))
            except DamagedObject:
                if key == finished[-1]:
                    raise
        return [attempt for attempt in found if attempt]

    def missing(self, tile: str, day: date, id: str) -> DamagedObject:
        """The error to raise for an attempt that a ledger refers to and the archive lacks."""
        return self._keys.store.damaged(self._keys.attempt_key("attempts", Attempt(id, tile, day, b"")))

    def begin(self, tile: str, day: date, plan: bytes, import_digest: str = "") -> AttemptWriter:
        """Starts an attempt, or resumes the day's unfinished one with the plan that it had.

        One with an `import_digest` is no crawl of ours, and is always new. The caller must hold the tile's lock.
        """
        keys = self._keys
        previous = PreviousAttempt(keys, self._newest_first(tile, day))
        finished = keys.attempt_keys(keys.folder("attempts", tile, day))
        started = keys.attempt_keys(keys.folder("journals", tile, day))
        newest = max((key.rpartition("/")[2] for key in finished + started), default=None)
        for key in started[-1:]:
            # A damaged journal cannot be resumed. It stays where `verify` finds it, and a new attempt starts.
            with suppress(DamagedObject):
                attempt = keys.attempt(key)
                if attempt and keys.attempt_key("attempts", attempt) in finished:
                    keys.discard_journal(attempt)
                elif attempt and not (attempt.imported or import_digest) and key.endswith(f"/{newest}"):
                    writer = AttemptWriter(keys, attempt, previous)
                    writer.recover()
                    return writer
        return self._start(Attempt(new_id(clock.now(), newest), tile, day, plan, import_digest), previous)

    def begin_import(self, attempt: Attempt) -> AttemptWriter:
        """Starts an attempt for pages that another crawler fetched. It is never resumed."""
        return self._start(
            attempt, PreviousAttempt(self._keys, self._newest_first(attempt.tile, attempt.day))
        )

    def share(self, attempt: Attempt, tile: str, plan: bytes) -> Attempt:
        """Gives another tile the same imported pages, without storing them or their index again."""
        shared = replace(attempt, tile=tile, plan=plan, stored_bytes=0)
        self._keys.store.commit(self._keys.attempt_key("attempts", shared), shared)
        return shared

    def copy_attempts(self, tile: str, to: str) -> None:
        """Lists every finished attempt under the tile `to` as well. Pages and indexes are not stored again."""
        keys = self._keys
        for kind in _FINISHED:
            for attempt in filter(None, map(keys.attempt, keys.attempt_keys(keys.folder(kind, tile)))):
                copy = replace(attempt, tile=to)
                keys.store.save(keys.attempt_key(kind, copy), copy)

    def forget_attempts(self, tile: str) -> None:
        """Deletes the tile's finished attempts. Their pages stay, since another tile may share them."""
        for kind in _FINISHED:
            self._keys.store.delete_folder(self._keys.folder(kind, tile))

    def set_aside(self, tile: str, days: Iterable[date]) -> None:
        """Hides the attempts of these days from all readers. Their pages are never pruned."""
        for day in days:
            self._move(self._keys.folder("attempts", tile, day), self._keys.folder("misdated", tile, day))

    def days_set_aside(self, tile: str) -> list[date]:
        found = self._keys.attempt_keys(self._keys.folder("misdated", tile))
        return sorted({attempt_at(key).day for key in found})

    def bring_back(self, tile: str) -> None:
        self._move(self._keys.folder("misdated", tile), self._keys.folder("attempts", tile))

    def _move(self, folder: str, to: str) -> None:
        for key in self._keys.attempt_keys(folder):
            self._keys.store.copy(key, to + key.removeprefix(folder))
        self._keys.store.delete_folder(folder)

    def _start(self, attempt: Attempt, previous: PreviousAttempt) -> AttemptWriter:
        self._keys.store.save(self._keys.attempt_key("journals", attempt), attempt, expendable=True)
        return AttemptWriter(self._keys, attempt, previous)

    def _newest_first(self, tile: str, day: date) -> Iterator[Attempt]:
        """The attempts up to `day`. Today and yesterday come first, so a daily crawl need not list every day."""
        day_before = day - timedelta(days=1)
        for each in (day, day_before):
            yield from reversed(self.attempts(tile, each))
        for each in reversed(self.days(tile)):
            if each < day_before:
                yield from reversed(self.attempts(tile, each))

    def entries(self, attempt: Attempt) -> Iterator[IndexEntry]:
        """Every response and capture, in the order in which they came."""
        entries, unmasked = self._keys.entries(attempt), Unmasked(attempt)
        return map(unmasked.entry, entries) if unmasked else entries

    def replay(self, attempt: Attempt) -> Fetcher:
        """A fetcher that serves the attempt's pages. Any other request fails with the reason `not_archived`."""
        captures = (compact_capture(entry.capture) for entry in self.entries(attempt) if entry.capture)
        if not attempt.imported:
            return ReplayFetcher(attempt, {capture.request: capture for capture in captures}, self.body)
        if self._imported[0] != attempt.id:
            self._imported = attempt.id, {canonical_request(capture.request): capture for capture in captures}
        return ReplayFetcher(attempt, self._imported[1], self.body)

    def body(self, ref: BodyRef) -> bytes:
        """A body of a finished attempt. Raises `DamagedPage` unless the bytes match their hash."""
        body = self._bodies.read(ref)
        return masked_body(body, ref.unmasked) if ref.unmasked else body

    def verify(self, on_progress: Callable[[int, int], None] | None = None) -> Iterator[Damage]:
        """Reads every body. `on_progress` is told how many attempts have been checked, and of how many."""
        return verify(self._keys, on_progress)

    def prune(self, keep: Callable[[Attempt], bool], dry_run: bool = False) -> Pruned:
        """Deletes the attempts for which `keep` is false, and the objects that only they need.

        The caller must hold the lock of every tile.
        """
        return prune(self._keys, keep, dry_run)
