"""The summary of a tile's published days that the next verdict uses. Its size is bounded."""

from datetime import date, datetime
from statistics import median

from msgspec import Struct, field

from scrapegate.page.fingerprint import Fingerprint


class DailyCount(Struct, frozen=True, array_like=True):
    day: date
    rows: int
    # After a change of level was accepted, `rows` times this is comparable with the new level.
    scale: float = 1.0


class VolumeHistory(Struct, frozen=True, omit_defaults=True):
    counts: tuple[DailyCount, ...] = ()
    # The level that slow decay is measured against. Only an acceptance lowers it.
    reference: float = 0.0


class Series(Struct, frozen=True, omit_defaults=True):
    """One measure's daily growth, oldest first, from the first day on which it had any."""

    growth: tuple[float, ...] = ()
    # Growth that a mute let through. It is added to each day's growth until it is undone or accepted.
    excused: float = 0.0
    # The days since the measure was accepted, if that was recent. Growth is not added up across an acceptance.
    days_since_accepted: int | None = field(default=None, name="unsettled")
    # For a measure that is a share of all rows: its highest recent share, and how many days ago that was.
    peak: float = field(default=0.0, name="high")
    peak_age: int = field(default=0, name="high_age")


class MeasureHistory(Struct, frozen=True, omit_defaults=True):
    """The history of the measures of one field, or of the measures of the tile's keys."""

    # How many days the history covers.
    days: int = 0
    # By measure.
    series: dict[str, Series] = {}
    units: tuple[str, ...] = ()
    # The tenth and ninetieth percentiles of the field's numbers.
    usual_range: tuple[float, float] | None = None
    # The first and ninety-ninth percentiles. This range widens at once, and narrows slowly.
    extent: tuple[float, float] | None = None
    # The tier that the field is usually read at.
    tier: int | None = None


class Activity(Struct, frozen=True, array_like=True):
    """How a published day differed from the one before."""

    day: date
    # The shares of the records that changed in any way, that were new, and that had left.
    changed: float
    new: float
    gone: float
    # The fields that changed in most records.
    busy_fields: tuple[str, ...]
    # By field, a checksum of its values.
    checksums: dict[str, int]
    pages_checksum: int
    # What `listing.updated` read.
    updated: str | None


class WatchedItem(Struct, frozen=True, array_like=True):
    """An item that has left the listing, and was still on the site when it was last probed."""

    key: str
    url: str
    # How many vanished items it stands for.
    weight: float
    # Of its last published record. See `table.probes`.
    gists: dict[str, str]


class ProbeHistory(Struct, frozen=True, omit_defaults=True):
    watched: tuple[WatchedItem, ...] = ()
    # How many rows of the tile's decline from its highest level the probes have shown to be real.
    gone: float = 0.0
    # Whether someone has accepted that the site keeps the pages of withdrawn items.
    keeps_pages: bool = False
    gone_in_a_row: int = 0


class Baseline(Struct, frozen=True, omit_defaults=True):
    # The newest published day, and how many there have been.
    day: date | None = None
    days: int = 0
    # When that day's last published run began.
    began: datetime | None = None
    volume: VolumeHistory = VolumeHistory()
    probes: ProbeHistory = ProbeHistory()
    # For each of the last three days: the items found, the shortfall from the site's total, duplicates and rule breaks.
    listings: tuple[dict[str, int], ...] = field(default=(), name="fates")
    key: tuple[str, ...] = ()
    # By field. The history of the keys' measures is under the empty name.
    histories: dict[str, MeasureHistory] = {}
    # Empty in a baseline of format 1, which has no histories either.
    activity: tuple[Activity, ...] = ()
    templates: dict[str, Fingerprint] = {}
    # A crawl's ending and shortfall that someone accepted, until the site recovers.
    accepted_crawl: tuple[str, float] | None = field(default=None, name="accepted_walk")
    # By finding, the size at which it was last warned of.
    warned: dict[str, float] = {}
    # By severity, the last days on which new suspect values appeared.
    suspect_days: dict[str, tuple[date, ...]] = field(default_factory=dict, name="sightings")

    @property
    def is_feed(self) -> bool | None:
        """Whether most keys are new every day. None while there is only the first day, whose keys are all new."""
        new = [each.new for each in self.activity[1:]]
        return median(new) >= 0.5 if new else None

    def series(self, field: str | None, measure: str) -> Series:
        history = self.histories.get(field or "")
        return history.series.get(measure, _NO_SERIES) if history else _NO_SERIES


_NO_SERIES = Series()
