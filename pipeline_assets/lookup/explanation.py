"""What `explain` finds out about one key in one tile. `explain --json` prints these types as they are."""

from datetime import date, datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct, field

from scrapegate.pipeline_assets.health.state import TileState


class RecordState(StrEnum):
    PUBLISHED = "published"
    # The published day has a row for the key, but the row is no record.
    REJECTED = "set_aside"
    # That row does not pass `where`.
    FILTERED = "filtered"
    # Only a day that is not published has the key.
    UNPUBLISHED = "unpublished"
    REMOVED = "removed"
    # The published day lacks the key, but its crawl does not prove that the site removed the record.
    UNSEEN = "unseen"


class ChangeEvent(Struct, frozen=True):
    """When and why a record was added or removed, or a field changed."""

    day: date
    # When the run began. Events that were stored without a time have none.
    run_at: datetime | None
    cause: str
    old_value: str | None
    old_unit: str | None
    old_status: str | None


class FieldEvidence(Struct):
    """A field's value, and where on the page it was read."""

    status: str
    value: str | None
    unit: str | None
    tier: int | None
    anchor: str | None
    element: str | None
    raw: str | None
    agreement: str | None
    other: str | None
    candidates: list[str] | None
    note: str | None


class StoredRow(Struct):
    """One row of a tile's day, whether or not it became a record."""

    day: date
    status: str = field(name="fate")
    reason: str | None
    detail: str | None
    url: str
    listing_url: str
    sha256: str | None
    fetched_at: datetime
    template: str | None
    fields: dict[str, FieldEvidence] = {}


class Explanation(Struct):
    source: str
    tile: str
    # None for a page whose key could not be read.
    key: str | None
    state: RecordState
    # The tile's newest day with a verdict, and its newest published day.
    day: date
    verdict: TileState
    published_day: date | None
    failed: list[dict[str, Any]] = []
    # The record as it was last published, and the rows since then that are not published as records.
    published: StoredRow | None = None
    unpublished: list[StoredRow] = []
    added: ChangeEvent | None = None
    removed: ChangeEvent | None = None
    # Each field's last change. If a re-parse made it, the last change with another cause follows.
    changes: dict[str, list[ChangeEvent]] = {}
    # Why `records` lacks a record that its tile has published.
    hidden: str = ""
