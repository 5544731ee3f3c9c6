"""What is stored for one source: its open alerts, and what each target has been sent."""

from datetime import date, datetime, timedelta
from enum import StrEnum

from msgspec import Struct, field

from scrapegate.resources import clock
from scrapegate.resources.store.objects import StorageError, Store, segment

# How long a notice or a failed send is kept, and what was sent to a target that is no longer configured.
KEPT_FOR = timedelta(days=7)
_REPEAT_AFTER = timedelta(days=1)
# Daily runs do not end at the same minute, so the next day's run may repeat an alert a little early.
_REPEAT_WITH_NEXT_RUN_AFTER = timedelta(hours=20)

# States that could not be saved, by store and source. They keep a daemon from repeating itself while the store is down.
_unsaved: dict[tuple[str, str], "AlertState"] = {}


class AlertKind(StrEnum):
    """In the order in which a message gives them."""

    # Of a whole source.
    BROKEN = "broken"  # its file does not load
    UNREADABLE = "unreadable"  # its stored data cannot be read
    FAILED = "failed"  # a run crashed or was killed
    MISSED = "missed"  # a scheduled run never started
    UNDISCOVERED = "undiscovered"  # some of its tiles may not have been found
    UNDELIVERED = "undelivered"  # its warehouse lacks published rows
    # Of one tile: its `TileState`.
    CRASHED = "crashed"
    HELD = "held"
    VANISHED = "vanished"
    STALE = "stale"
    # Of something that is already over. It is sent once, and has no recovery.
    NOTICE = "notice"


class SourceRun(Struct, frozen=True):
    """The work that one run does for a source."""

    # The name of the lock that is held while the run's process lives.
    id: str
    tiles: tuple[str, ...]
    first: date
    last: date
    fetches: bool

    def covers(self, other: "SourceRun") -> bool:
        """Whether this run does at least the other's work, on the tiles that they share."""
        return self.fetches or (not other.fetches and self.first <= other.first and other.last <= self.last)


class Alert(Struct, frozen=True, omit_defaults=True):
    """One thing that is wrong with a source or a tile."""

    kind: AlertKind
    day: date
    # What is wrong, without the figures that change from run to run. A new cause is sent at once.
    causes: frozenset[str]
    # The lines of the message.
    reasons: tuple[str, ...]
    tile: str = ""
    # For a failed run, the work that a later run must do to close the alert.
    run: SourceRun | None = None

    @property
    def key(self) -> str:
        """A source has one open alert for each tile, one for each other kind, and any number of notices."""
        if self.kind is AlertKind.NOTICE:
            return f"{self.kind} {min(self.causes)}"
        return tile_key(self.tile) if self.tile else self.kind.value


def tile_key(tile: str) -> str:
    return f"tile {tile}"


class SentAlert(Struct, frozen=True):
    kind: AlertKind
    tile: str
    causes: frozenset[str]
    at: datetime

    def is_due_again(self, now: datetime, after_run: bool) -> bool:
        """Whether an alert that is still open should be repeated. It may have been sent with the clock ahead."""
        is_next_days_run = after_run and now.date() != self.at.astimezone(now.tzinfo).date()
        wait = _REPEAT_WITH_NEXT_RUN_AFTER if is_next_days_run else _REPEAT_AFTER
        return self.kind is not AlertKind.NOTICE and abs(now - self.at) >= wait


class FailedSend(Struct, frozen=True):
    target: str
    reason: str
    at: datetime


class AlertState(Struct):
    """It is changed only under the source's alert lock."""

    # When alerts first looked at the source. No run is expected from before then.
    since: datetime | None = None
    # The runs that have started and not ended, by id.
    running: dict[str, SourceRun] = {}
    # By key.
    open_alerts: dict[str, Alert] = field(default_factory=dict, name="problems")
    # By the target's id, then by the alert's key.
    sent: dict[str, dict[str, SentAlert]] = field(default_factory=dict, name="told")
    # By the target's id.
    failed_sends: dict[str, FailedSend] = field(default_factory=dict, name="undelivered")

    def add(self, alert: Alert) -> None:
        self.open_alerts[alert.key] = alert

    @property
    def running_tiles(self) -> set[str]:
        return {tile for run in self.running.values() for tile in run.tiles}

    @property
    def recent_failed_sends(self) -> list[FailedSend]:
        """One for each target whose last message did not arrive."""
        return [each for each in self.failed_sends.values() if abs(clock.now() - each.at) < KEPT_FOR]


def alert_state_key(source: str) -> str:
    return f"alerts/{segment(source)}.json.zst"


def load_state(store: Store, source: str) -> AlertState:
    """A state that cannot be read is replaced by an empty one, since a repeated alert is better than none."""
    try:
        return (
            _unsaved.get((store.location, source))
            or store.load(alert_state_key(source), AlertState)
            or AlertState()
        )
    except StorageError:
        return AlertState()


def save_state(store: Store, source: str, state: AlertState) -> None:
    _unsaved[store.location, source] = state
    store.save(alert_state_key(source), state)
    del _unsaved[store.location, source]
