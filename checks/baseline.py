"""What a tile's published days leave behind for the next verdict. Its size does not grow with them."""

from datetime import date
from typing import TypeVar

from msgspec import Struct
from msgspec.structs import replace

from scrapegate.results import Fingerprint

T = TypeVar("T")

# A day's counts by measure, such as {"rows": 70, "missing": 2}. Zeros are left out.
Tally = dict[str, int]

# How many published days of tallies are kept.
WINDOW = 14


class Count(Struct, frozen=True, array_like=True):
    day: date
    rows: int
    # What makes `rows` comparable with today's level, after a change of level was accepted.
    scale: float = 1.0


class VolumeHistory(Struct, frozen=True, omit_defaults=True):
    counts: tuple[Count, ...] = ()
    # The level that slow decay is measured against. Only an acceptance lowers it.
    reference: float = 0.0


class FieldHistory(Struct, frozen=True, omit_defaults=True):
    """One field's recent published days, oldest first, all under one `definition`."""

    definition: str
    # Its statuses, tiers and agreement; what its values were like; and how they had changed.
    rates: tuple[Tally, ...] = ()
    spreads: tuple[Tally, ...] = ()
    changes: tuple[Tally, ...] = ()
    units: tuple[str, ...] = ()
    # Of a number's positive values: each day's median, and the last tenth and ninetieth percentiles.
    medians: tuple[float, ...] = ()
    usual_range: tuple[float, float] | None = None
    # Each day's mean change of a number, as a logarithm.
    moves: tuple[float, ...] = ()
    # The share of prices that a sale cut, and that may go up again.
    on_sale: float = 0.0


class Baseline(Struct, frozen=True, omit_defaults=True):
    # The newest published day, and how many there have been.
    day: date | None = None
    days: int = 0
    volume: VolumeHistory = VolumeHistory()
    # The rows' fates, and how the keys and records had changed since the day before.
    fates: tuple[Tally, ...] = ()
    changes: tuple[Tally, ...] = ()
    key: tuple[str, ...] = ()
    # A checksum of each day's values.
    checksums: tuple[tuple[date, int], ...] = ()
    fields: dict[str, FieldHistory] = {}
    templates: dict[str, Fingerprint] = {}
    # What someone accepted, until the site recovers: a share of rows lost, and a walk's ending and shortfall.
    accepted_thinning: float = 0.0
    accepted_walk: tuple[str, float] | None = None

    def with_field(self, name: str, **parts: object) -> "Baseline":
        return replace(self, fields=self.fields | {name: replace(self.fields[name], **parts)})


def extended(window: tuple[T, ...], today: T, rebase: bool = False) -> tuple[T, ...]:
    """`window` with `today` added, or with `today` alone if the earlier days no longer count."""
    return (today,) if rebase else (*window, today)[-WINDOW:]
