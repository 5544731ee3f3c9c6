"""A tile's ledger: which rows, verdict and publication each of its days has.

The ledger holds only ids. They name immutable files of `Tables`, which are written first, so saving the ledger is the
one write that commits a day.
"""

from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import date, timedelta

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from scrapegate.resources.store.day_entry import DayEntry, Publication, VerdictRef
from scrapegate.resources.store.objects import DamagedObject, Store, digest, segment


class Ledger(Struct):
    """The days of one tile. Each verdict names the one before it, which is how a changed history is noticed."""

    source: str
    tile: str
    days: dict[date, DayEntry] = {}
    # `prune` has dropped the days up to this one, except those that are still here and not `pruned`.
    pruned_until: date | None = None
    # The tile's former name, with the digest of its ledger. A kill can leave that ledger behind.
    moved_from: tuple[str, str] | None = None

    def entry(self, day: date) -> DayEntry:
        """The day's entry, which is added if there is none."""
        return self.days.setdefault(day, DayEntry())

    def is_pruned(self, day: date) -> bool:
        if day in self.days:
            return self.days[day].pruned
        return self.pruned_until is not None and day <= self.pruned_until

    def is_retired(self, day: date = date.max) -> bool:
        """Whether a tile that has left the source file is out of `records`, now or on `day`.

        One that never published has no rows to lose, and is retired by leaving.
        """
        last, entry = next(self._back_from(day), (day, None))
        if entry and entry.retirement:
            return last < day and entry.retirement.day <= day
        return self.published_until() is None and day > max(self.days, default=date.min)

    @property
    def ends_retired(self) -> bool:
        """Whether a person has retired the tile since it last ran."""
        return bool(self.days and self.days[max(self.days)].retirement)

    def was_retired(self, first: date, until: date) -> bool:
        """Whether the tile was retired after it ran on `first` and before it ran on `until`."""
        return any(entry.retirement and first <= day < until for day, entry in self.days.items())

    def come_back(self, day: date) -> None:
        """A run on the very day of its retirement undoes that, and drops its `removed` events."""
        _, entry = next(self._back_from(day), (day, None))
        if entry and entry.retirement and entry.retirement.day >= day:
            entry.retire(None)

    def drop(self, days: Collection[date]) -> None:
        """Forgets the tile's newest `days`. A retired tile stays retired."""
        retirement = self.days[max(self.days)].retirement
        self.days = {day: entry for day, entry in self.days.items() if day not in days}
        if retirement and self.days:
            self.days[last := max(self.days)].retire(replace(retirement, day=last, changes=""))

    def needs_judging_again(self, day: date) -> bool:
        """Whether the day was judged against earlier days that have changed since."""
        entry = self.days[day]
        history, hold = self.basis_of(day)
        if entry.pruned:
            return False
        if entry.publication and entry.publication.verdict_ref.history != history:
            return True
        verdict_ref = entry.verdict_ref
        return verdict_ref is not None and (
            verdict_ref.history != history or verdict_ref.hold not in (None, hold)
        )

    def basis_of(self, day: date) -> tuple[str, str]:
        """The `history` and `hold` that a verdict on `day` would have now."""
        published, held = self.published_before(day), self.held_before(day)
        return published[1].verdict_ref.id if published else "", held[1].id if held else ""

    def _back_from(self, day: date) -> Iterator[tuple[date, DayEntry]]:
        """The days up to `day`, newest first. Most look-ups end at the first, so that one needs no sorting."""
        if day in self.days:
            yield day, self.days[day]
        yield from ((each, self.days[each]) for each in sorted(self.days, reverse=True) if each < day)

    def held_before(self, day: date) -> tuple[date, VerdictRef] | None:
        """The last hold before `day`, unless a later day has been published."""
        for each, entry in self._back_from(day - timedelta(days=1)):
            if entry.hold:
                return each, entry.hold
            if entry.publication:
                break
        return None

    def published_until(self, day: date = date.max) -> tuple[date, Publication] | None:
        """The newest published day up to `day`. It is derived, so an older day cannot replace a newer one."""
        return next(
            ((each, entry.publication) for each, entry in self._back_from(day) if entry.publication), None
        )

    def published_before(self, day: date) -> tuple[date, Publication] | None:
        return self.published_until(day - timedelta(days=1))

    def attempt_before(self, day: date) -> str:
        """The last attempt that was published before `day`, if any."""
        return previous[1].attempt if (previous := self.published_before(day)) else ""


def ledger_key(source: str, tile: str) -> str:
    return f"ledgers/{segment(source)}/{segment(tile)}.json.zst"


def tile_segment(key: str) -> str:
    """The tile in a ledger's key. That is all there is to name it by if the ledger cannot be read."""
    return key.rpartition("/")[2].removesuffix(".json.zst")


def spare_key(key: str) -> str:
    """The key of a ledger's second copy. The archive cannot restore all that a ledger says, so it is kept twice."""
    return f"spare_{key}"


def ledger_keys(store: Store, source: str) -> list[str]:
    folder = f"ledgers/{segment(source)}"
    found = store.objects(folder) + store.objects(spare_key(folder))
    return sorted({each.key.removeprefix(spare_key("")) for each in found if each.key.endswith(".json.zst")})


def ledger_at(store: Store, key: str) -> Ledger | None:
    """Falls back on the spare copy. Raises `DamagedObject` if the ledger is damaged and has no readable spare."""
    try:
        return store.load(key, Ledger) or store.load(spare_key(key), Ledger)
    except DamagedObject:
        with suppress(DamagedObject):
            if spare := store.load(spare_key(key), Ledger):
                return spare
        raise


def load_ledger(store: Store, source: str, tile: str) -> Ledger:
    return ledger_at(store, ledger_key(source, tile)) or Ledger(source, tile)


def readable_ledgers(store: Store, source: str) -> tuple[dict[str, Ledger], dict[str, DamagedObject]]:
    """The ledgers that can be read, by tile, and the errors of the others, by key.

    What a killed move of a tile left under its old name is not among them.
    """
    readable, lost = {}, {}
    for key in ledger_keys(store, source):
        try:
            if ledger := ledger_at(store, key):
                readable[ledger.tile] = ledger
        except DamagedObject as error:
            lost[key] = error
    for old, version in [each.moved_from for each in readable.values() if each.moved_from]:
        if old in readable and digest(readable[old]) == version:
            del readable[old]
    return readable, lost


def stored_sources(store: Store, other_than: Iterable[str]) -> list[str]:
    """The names of the sources that have a ledger that can be read."""
    found = []
    for folder in sorted(set(store.folders("ledgers")).difference(map(segment, other_than))):
        for each in store.objects(f"ledgers/{folder}"):
            with suppress(DamagedObject):
                if ledger := ledger_at(store, each.key):
                    found.append(ledger.source)
                    break
    return found


def save_ledger(store: Store, ledger: Ledger) -> None:
    """The caller holds the tile's lock. The spare is written only once the ledger is on the disk."""
    key, encoded = ledger_key(ledger.source, ledger.tile), msgspec.Raw(msgspec.json.encode(ledger))
    store.commit(key, encoded)
    store.commit(spare_key(key), encoded)


def delete_ledger(store: Store, ledger: Ledger) -> None:
    """The caller holds the tile's lock."""
    key = ledger_key(ledger.source, ledger.tile)
    store.delete(spare_key(key))
    store.delete(key)
