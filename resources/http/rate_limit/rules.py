"""When a request to a host may start. These are pure functions of the host's shared state."""

import secrets
import struct
from collections.abc import Callable
from typing import NamedTuple, Self

from scrapegate.resources import clock

# How often a waiting process asks again, if it cannot know when its wait will end.
POLL_SECONDS = 0.005
# A reservation lapses if its process is this late in coming back for it.
_RESERVATION_GRACE_SECONDS = 0.1
# Timers cannot space requests more finely than this, so a faster rate is kept on average over this time.
_TIMER_RESOLUTION_SECONDS = 0.004
# Two runs that start at the same SCRAPEGATE_NOW have clocks that differ by less than this.
_SAME_CLOCK_SECONDS = 60
# The stored form of the fields of `HostState`, in order.
_LAYOUT = struct.Struct("<dddQdQ")
STATE_BYTES = _LAYOUT.size


class HostState(NamedTuple):
    """What processes share about one host. Times are Unix times, and 0 stands for no process."""

    last_request_at: float = 0
    # The end of the pause that the host asked for, and the `clock_shift` of the process that recorded it.
    paused_until: float = 0
    pause_clock_shift: float = 0
    # The waiting process that goes next.
    reserved_by: int = 0
    reserved_until: float = 0
    last_request_by: int = 0

    def encode(self) -> bytes:
        return _LAYOUT.pack(*self)

    @classmethod
    def decode(cls, stored: bytes) -> Self:
        """Fields that `stored` is too short for are 0, so no bytes at all give the state of a new host."""
        return cls(*_LAYOUT.unpack(stored.ljust(STATE_BYTES, b"\0")))


class Requester(NamedTuple):
    """One process that fetches from the host."""

    id: int
    # How many seconds SCRAPEGATE_NOW puts this process's clock ahead of the real time.
    clock_shift: float = 0

    @classmethod
    def new(cls) -> Self:
        return cls(secrets.randbits(63) + 1, clock.shift().total_seconds())


class Wait(NamedTuple):
    """How long to wait before asking again."""

    seconds: float
    # True if the host itself asked for the wait.
    is_pause: bool = False


def try_start(
    state: HostState, requester: Requester, now: float, interval: float, has_free_slot: bool
) -> tuple[HostState, Wait | None]:
    """The state to store, and how long to wait. With no `Wait`, the request starts now.

    A request starts when the host is not paused, the last request began `interval` seconds ago, one of the
    host's concurrency slots is free, and no other process is due to go first.

    Processes take turns. One that has to wait reserves the next request. A reservation by the process that
    sent the last request does not count, or else a busy process would keep the host to itself.
    """
    if (set_back := state.last_request_at - now) > 0:
        # The clock has been set back, and every stored time goes with it.
        state = state._replace(
            last_request_at=now,
            paused_until=max(0, state.paused_until - set_back),
            reserved_until=max(0, state.reserved_until - set_back),
        )
    if (pause_left := _pause_left(state, requester, now)) > 0:
        return state, Wait(pause_left, is_pause=True)
    last_request_at = state.last_request_at
    seconds_left = last_request_at + interval - now
    if state.reserved_by not in (0, requester.id, state.last_request_by) and state.reserved_until > now:
        return state, Wait(min(max(seconds_left, POLL_SECONDS), state.reserved_until - now))
    if seconds_left <= 0 and has_free_slot:
        started_at = max(last_request_at + interval, now - max(0, _TIMER_RESOLUTION_SECONDS - interval))
        started = state._replace(
            last_request_at=started_at, last_request_by=requester.id, reserved_by=0, reserved_until=0
        )
        return started, None
    wait = Wait(seconds_left if seconds_left > 0 else POLL_SECONDS)
    reserved = state._replace(
        reserved_by=requester.id,
        reserved_until=now + wait.seconds + _RESERVATION_GRACE_SECONDS,
    )
    return reserved, wait


# Takes the state, the process that changes it and the time, and gives the new state.
Change = Callable[[HostState, Requester, float], HostState]


def sent(state: HostState, requester: Requester, now: float) -> HostState:
    """The state once a request has left, which can be well after its turn. The next one is spaced from now."""
    return state._replace(last_request_at=max(state.last_request_at, now))


def paused(state: HostState, requester: Requester, now: float, seconds: float) -> HostState:
    """The state after the host has asked for a pause. A longer pause that is already running stays."""
    if seconds <= _pause_left(state, requester, now):
        return state
    return state._replace(paused_until=now + seconds, pause_clock_shift=requester.clock_shift)


def _pause_left(state: HostState, requester: Requester, now: float) -> float:
    """Time that a run has skipped with SCRAPEGATE_NOW counts towards the pause."""
    skipped = max(0, requester.clock_shift - state.pause_clock_shift - _SAME_CLOCK_SECONDS)
    return state.paused_until - now - skipped
