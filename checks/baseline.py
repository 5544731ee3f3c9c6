"""What a tile's published days leave behind for the next verdict. Its size does not grow with them."""

from datetime import date

from msgspec import Struct

from scrapegate.results import Fingerprint

# A day's counts by measure, such as {"rows": 70, "missing": 2}. Zeros are left out.
Tally = dict[str, int]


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
    tallies: tuple[Tally, ...] = ()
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
    tallies: tuple[Tally, ...] = ()
    fields: dict[str, FieldHistory] = {}
    templates: dict[str, Fingerprint] = {}
    # What someone accepted, until the site recovers: a share of rows lost, and a walk's ending and shortfall.
    accepted_thinning: float = 0.0
    accepted_walk: tuple[str, float] | None = None
