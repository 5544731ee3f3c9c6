"""One tile's day as the checks see it. What several checks need is computed once."""

from collections import Counter
from dataclasses import dataclass, field
from datetime import timedelta
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.structs.arrays import Indices, Mask, among, counts_of, positions
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.detail_items import ItemPages
from scrapegate.checks.structs.probes import ProbeResults
from scrapegate.checks.structs.thresholds import thresholds_of
from scrapegate.checks.structs.trusted import by_field
from scrapegate.checks.structs.verdict import UNLISTED, FieldFigures, Hold
from scrapegate.crawl.summary import FOOTER, NO_ITEMS, SOUND, RowStatus
from scrapegate.source.definition import Source
from scrapegate.source.thresholds import Thresholds
from scrapegate.table.rows import VALUE_PARTS, before_filter, stack, where, with_parts, with_status
from scrapegate.table.summary import Extraction
from scrapegate.values.types import FieldType, field_type

# How many keys and pages a finding gives as examples.
EXAMPLES = 2


def example_pages(rows: pa.Table, selected: pa.ChunkedArray) -> tuple[str, ...]:
    """The URLs of a few of the selected rows."""
    return tuple(pc.unique(rows["_url"].filter(selected).drop_null()[:1000])[:EXAMPLES].to_pylist())


@dataclass(frozen=True)
class Past:
    """What a day is judged against: the tile as of its last published day."""

    baseline: Baseline = field(default_factory=Baseline)
    # That day's records, in the listing's order, and the records carried forward from earlier days.
    records: pa.Table | None = None
    carried: pa.Table | None = None
    # The values that are trusted in place of published ones. See `model.trusted`.
    trusted: pa.Table | None = None
    # `Verdict.holding` of the day before, if that was held.
    holding: dict[str, Hold] = field(default_factory=dict)

    @cached_property
    def trusted_rows(self) -> dict[str | None, pa.Table]:
        """The rows of `trusted` by field. Those of keys that have left the listing are under None."""
        return by_field(self.trusted)

    @cached_property
    def known(self) -> pa.Table:
        """Each key's last published record."""
        return stack([each for each in (self.records, self.carried) if each is not None])


@dataclass(frozen=True)
class CheckInput:
    """Today's rows of one tile, with its past and its source file."""

    source: Source
    extraction: Extraction
    rows: pa.Table
    past: Past

    @property
    def baseline(self) -> Baseline:
        return self.past.baseline

    @cached_property
    def thresholds(self) -> Thresholds:
        return thresholds_of(self.source, self.extraction.tile)

    def thresholds_for(self, field: str | None) -> Thresholds:
        spec = self.source.fields.get(field or "")
        return self.thresholds.overridden_by(spec.checks) if spec else self.thresholds

    def type_of(self, field: str) -> FieldType:
        return field_type(self.extraction.fields[field].type)

    @property
    def elapsed_days(self) -> int:
        """The days since the last published day. Zero for a second run on a tile's first day."""
        return (self.extraction.day - self.baseline.day).days if self.baseline.day else 0

    def is_within(self, hours: float) -> bool:
        """Whether the run began so soon after the last one of the published day before, as an hourly run does."""
        then, now = self.baseline.began, self.extraction.began
        return bool(then and now and timedelta() < now - then < timedelta(hours=hours))

    def still_holds(self, finding: str, size: float) -> bool:
        """Whether a finding has held the tile and has not halved since, however long ago that was."""
        return finding in self.past.holding and size > self.past.holding[finding].size / 2

    @property
    def earlier_days(self) -> int:
        """How many days were published before this one."""
        return self.baseline.days - (self.baseline.day == self.extraction.day)

    @property
    def listing_pages(self) -> tuple[str, ...]:
        """The crawl's last page, where trouble usually shows, and its first."""
        pages = self.extraction.crawl.pages
        return tuple(dict.fromkeys(page.url for page in (*pages[-1:], *pages[:1])))

    def pages_with(self, *statuses: RowStatus) -> tuple[str, ...]:
        """The URLs of a few rows with these statuses."""
        return example_pages(self._items, among(self._items["_fate"], *statuses))

    @cached_property
    def _items(self) -> pa.Table:
        """The rows, less footers and those of pages with no `detail_items`. Most products may have no reviews."""
        rows = with_parts(self.rows, ("status", "text", "unit", "tier", "agreement"))
        return where(rows, pc.invert(among(rows["_reason"], NO_ITEMS, FOOTER)))

    @cached_property
    def item_pages(self) -> ItemPages | None:
        return ItemPages(self.rows, self.past.records) if self.source.detail_items else None

    @cached_property
    def status_counts(self) -> Counter[str]:
        return counts_of(self.rows["_fate"])

    def causes(self, *statuses: RowStatus) -> Counter[str]:
        """The rows with these statuses, counted by their reason, or by their status if they have no reason."""
        causes = pc.coalesce(self._items["_reason"], self._items["_fate"])
        return counts_of(causes.filter(among(self._items["_fate"], *statuses)))

    @property
    def found(self) -> int:
        """The distinct items that the crawl found, whatever became of them."""
        return len(self._items) - self.status_counts[RowStatus.DUPLICATE]

    def allowed_row_loss(self, unseen_items: int = 0) -> int:
        """How many rows may be lost or quarantined, of those that the crawl found or should have found."""
        return int(max(1, self.thresholds.max_row_loss * (self.found + unseen_items)) + 1e-9)

    @property
    def is_confirmed(self) -> bool:
        """Whether the site's own total says that there are about this many records."""
        total, rows = self.extraction.crawl.stated_total, len(self.records)
        if total and rows and self.item_pages:
            # The total counts pages, so it says nothing of the records that have left a page which is still listed.
            rows = self.extraction.crawl.found if rows >= 0.95 * self.item_pages.stayed else 0
        return total is not None and abs(total - rows) <= (max(1, 0.05 * total) if rows else 0)

    @cached_property
    def records(self) -> pa.Table:
        """With the rows that `where` filters. What the checks call records is always `before_filter`."""
        return before_filter(with_parts(self.rows, (*VALUE_PARTS, "anchor", "raw")))

    @cached_property
    def read(self) -> pa.Table:
        """The rows whose page arrived."""
        return with_status(self._items, *SOUND, RowStatus.QUARANTINED)

    @cached_property
    def last_positions(self) -> Indices:
        """Where each record's key is among `past.known`, or -1 if it is new."""
        return positions(self.records["_key"], self.past.known["_key"])

    @cached_property
    def carried_over(self) -> int:
        """How many of today's records have been published before."""
        return int((self.last_positions >= 0).sum())

    @cached_property
    def has_departed(self) -> Mask:
        """Which of the last published day's records are not among today's."""
        departed = np.ones(len(self.past.known), bool)
        departed[self.last_positions[self.last_positions >= 0]] = False
        return departed[: len(self.past.records or ())]

    @cached_property
    def departed(self) -> int:
        return int(self.has_departed.sum())

    @cached_property
    def is_catalogue(self) -> bool:
        """Whether most keys carry over from day to day. A tile whose keys do not is a feed."""
        is_feed = self.baseline.is_feed
        return self.carried_over > 0 or not len(self.records) if is_feed is None else not is_feed

    @cached_property
    def probes(self) -> ProbeResults:
        # No hold ends by an edit that leaves nothing to probe, or by waiting until the loss looks gradual.
        held = self.past.holding.keys()
        last = self.past.records if self.extraction.can_probe or UNLISTED in held else None
        days = 1 if held & {"fall", "group", "tail", "run"} else max(1, self.elapsed_days)
        return ProbeResults(self.extraction, self.rows, last, self.baseline.probes, days)

    @property
    def departed_share(self) -> float:
        return self.departed / max(1, len(self.past.records or ()))

    @cached_property
    def field_figures(self) -> dict[str, FieldFigures]:
        parts = ("status", "tier", "agreement")
        return {
            name: FieldFigures(
                len(self.read), *(dict(counts_of(self.read[f"{name}.{part}"])) for part in parts)
            )
            for name in self.extraction.fields
        }
