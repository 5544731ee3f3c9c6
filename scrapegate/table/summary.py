"""What a tile's crawl and extraction came to on one day. The checks judge it, and the manifest shows it."""

from datetime import date, datetime

from msgspec import Struct, field

from scrapegate.crawl.summary import CrawlSummary
from scrapegate.extraction.questions import ModelUsage
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.source.field_info import FieldInfo
from scrapegate.table.probes import Probe


class SiteWideValue(Struct, frozen=True):
    """A value that `count` of the `among` records with any value have, from outside their pages' main content."""

    field: str
    value: str
    count: int
    among: int
    # Such as `in div#left, beside the main content`.
    place: str
    page: str


class Extraction(Struct, frozen=True):
    """What is stored beside a tile's rows for one day."""

    source: str
    tile: str
    day: date
    attempt: str
    crawl: CrawlSummary = field(name="walk")
    key: tuple[str, ...]
    fields: dict[str, FieldInfo]
    # By the ids in the rows' `_template` column.
    templates: dict[str, Fingerprint]
    incremental: bool = False
    # `Source.definition` of the file that read the rows. Format 1 did not store it.
    definition: str = ""
    site_wide: tuple[SiteWideValue, ...] = ()
    # See `Source.can_probe`.
    can_probe: bool = False
    probes: tuple[Probe, ...] = ()
    # The minute in which the attempt began. Earlier versions did not store it.
    began: datetime | None = None
    # None if the source has no `model` anchor.
    model: ModelUsage | None = None
