"""What stands for each day of a tile. Saving a ledger is the one write that commits a stage.

Everything that a ledger names is an immutable file of `resources.tables`.
"""

from datetime import date, datetime, timedelta

from msgspec import Struct

from resources.store import Store, segment


class Records(Struct, frozen=True, gc=False):
    """The rows that one version of a source file reads from one attempt."""

    id: str
    attempt: str


class Judgement(Struct, frozen=True, omit_defaults=True, gc=False):
    """A verdict on exactly these records, with what it depended on."""

    id: str
    records: Records
    outcome: str
    # The id of the rows as judged, with unseen templates quarantined, and how many are records or not.
    table: str
    rows: int
    set_aside: int
    # The id of the previous published day's judgement, which in turn names the one before.
    history: str
    # Digests of the source file and code that judged, and of the decisions that people had made.
    rules: str
    decisions: str


class Publication(Struct, frozen=True, omit_defaults=True, gc=False):
    judgement: Judgement
    at: datetime
    # The id of the last published records of keys that this day lacks, yet that are not removed.
    carried: str = ""
    # Whether those count as current, as in an incremental source.
    accumulates: bool = False
    # The id of the change events since the previous published day.
    changes: str = ""
    watermarks: dict[str, str] = {}


class Day(Struct, omit_defaults=True, gc=False):
    records: Records | None = None
    # The newest attempt that has been read, which is not always the one that `records` came from.
    newest_attempt: str = ""
    judgement: Judgement | None = None
    # Whether `records` have been put up for publication. If so they publish as soon as they pass.
    offered: bool = False
    publication: Publication | None = None
    # The attempts of an incremental tile that were published. Their records stay part of the day.
    kept_attempts: tuple[str, ...] = ()
    # The ids of the change events with which re-parses corrected this day.
    corrections: tuple[str, ...] = ()
    # Why the last run of this day stopped short.
    error: str = ""


class Ledger(Struct):
    source: str
    tile: str
    days: dict[date, Day] = {}

    def published_until(self, day: date = date.max) -> tuple[date, Publication] | None:
        """The newest published day up to `day`. It is derived, so an older day cannot replace a newer one."""
        for each in sorted(self.days, reverse=True):
            if each <= day and (publication := self.days[each].publication):
                return each, publication
        return None

    def published_before(self, day: date) -> tuple[date, Publication] | None:
        return self.published_until(day - timedelta(days=1))


def ledger_key(source: str, tile: str) -> str:
    return f"ledgers/{segment(source)}/{segment(tile)}.json"


def load_ledger(store: Store, source: str, tile: str) -> Ledger:
    return store.load(ledger_key(source, tile), Ledger) or Ledger(source, tile)


def load_ledgers(store: Store, source: str) -> dict[str, Ledger]:
    """By tile, for every tile that has ever run."""
    keys = [each.key for each in store.objects(f"ledgers/{segment(source)}")]
    return {ledger.tile: ledger for key in keys if (ledger := store.load(key, Ledger))}


def save_ledger(store: Store, ledger: Ledger) -> None:
    """The caller holds the tile's lock."""
    store.save(ledger_key(ledger.source, ledger.tile), ledger)
