"""`TileState`, the words for where a tile stands."""

from datetime import date
from enum import StrEnum

from scrapegate.resources.store.day_entry import DayEntry
from scrapegate.resources.store.ledger import Ledger


class TileState(StrEnum):
    """The gravest first. `day_state` gives those of one day. The others describe a tile or a source as a whole."""

    BROKEN = "broken"  # the source's file does not load, or its stored data cannot be read
    CRASHED = "crashed"  # the run stopped with an error, or stored data is damaged
    HELD = "held"
    VANISHED = "vanished"  # it has left the source file, and has not been retired
    STALE = "stale"
    EMPTY = "empty"  # the published day has no rows, though the site is not known to be empty
    SHORT = "short"  # the published rows are well short of what the site has
    LATE = "late"  # its last scheduled run never started
    AWAITS_REVIEW = "awaits_review"  # published, but the records of a new template wait in quarantine
    NEVER_RAN = "never_ran"
    PENDING = "pending"  # some stages have run, but not `published`
    OLD = "old"  # its rows are some days old, and nothing says when new ones are due
    SUPERSEDED = "superseded"  # a run's new rows passed, but `records` has a later day's
    WARNED = "warned"  # published, with warnings
    ROTTING = "rotting"  # published, but a field reads worse and worse
    PUBLISHED = "published"

    @property
    def label(self) -> str:
        return self.replace("_", " ")

    @property
    def rank(self) -> int:
        """0 for the gravest."""
        return _RANKS[self]

    @property
    def needs_person(self) -> bool:
        return self.rank < TileState.OLD.rank

    @property
    def is_published(self) -> bool:
        return self in (TileState.PUBLISHED, TileState.WARNED)

    @property
    def is_failure(self) -> bool:
        return self in (TileState.CRASHED, TileState.HELD, TileState.VANISHED)


_RANKS = {state: rank for rank, state in enumerate(TileState)}


def day_state(entry: DayEntry | None) -> TileState:
    """The state of one day, from its entry in the tile's ledger."""
    if entry is None:
        return TileState.NEVER_RAN
    if entry.error:
        return TileState.CRASHED
    verdict_ref, publication = entry.verdict_ref, entry.publication
    if verdict_ref and (
        verdict_ref.is_held or (publication and publication.verdict_ref.id == verdict_ref.id)
    ):
        return TileState(verdict_ref.outcome)
    return TileState.PENDING


def latest_day(ledger: Ledger) -> date | None:
    """A day that has only begun is no recovery from a hold or a crash, which therefore still stands for the tile."""
    newest = max(ledger.days, default=None)
    if newest and day_state(ledger.days[newest]) is TileState.PENDING:
        for day in sorted(ledger.days, reverse=True):
            if ledger.days[day].publication and day_state(ledger.days[day]) is TileState.PENDING:
                break
            if (state := day_state(ledger.days[day])) is not TileState.PENDING:
                return day if state.is_failure else newest
    return newest
