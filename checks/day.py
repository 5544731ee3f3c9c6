"""One tile's day as the checks see it. Whatever two checks need is worked out once."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any

import pyarrow as pa
import pyarrow.compute as pc

from checks.baseline import Baseline, FieldHistory, Tally
from checks.limits import limits_of
from checks.verdict import FieldFigures
from checks.wording import Remedies
from scrapegate.rows import with_fate
from scrapegate.source.thresholds import Thresholds
from scrapegate.summary import Extraction, Fate

if TYPE_CHECKING:
    from scrapegate.source.model import Source

EXAMPLES = 2


def counts_of(column: pa.ChunkedArray) -> Counter[Any]:
    """How often each value occurs, nulls aside."""
    values, counts = (part.to_pylist() for part in pc.value_counts(column).flatten())
    return Counter({value: count for value, count in zip(values, counts, strict=True) if value is not None})


def among(column: pa.ChunkedArray, *texts: str) -> pa.ChunkedArray:
    return pc.is_in(column, pa.array(texts, pa.string()))


def pages_of(rows: pa.Table, mask: pa.ChunkedArray | None = None) -> tuple[str, ...]:
    """A few pages to open, of the rows that `mask` picks."""
    urls = rows["_url"] if mask is None else rows["_url"].filter(mask)
    return tuple(pc.unique(urls.drop_null()[:1000])[:EXAMPLES].to_pylist())


@dataclass(frozen=True)
class Day:
    source: "Source"
    extraction: Extraction
    rows: pa.Table
    baseline: Baseline
    last_rows: pa.Table | None

    @cached_property
    def limits(self) -> Thresholds:
        return limits_of(self.source, self.extraction.tile)

    def limits_for(self, field: str) -> Thresholds:
        spec = self.source.fields.get(field)
        return self.limits.overridden_by(spec.checks) if spec else self.limits

    @cached_property
    def remedies(self) -> Remedies:
        return Remedies(self.extraction.source, self.extraction.tile, self.extraction.day, self.baseline.day)

    @property
    def elapsed_days(self) -> int:
        """Since the last published day."""
        return max(1, (self.extraction.day - self.baseline.day).days) if self.baseline.day else 1

    @property
    def listing_pages(self) -> tuple[str, ...]:
        """The walk's last page, where trouble usually shows, and its first."""
        pages = self.extraction.walk.pages
        return tuple(dict.fromkeys(page.url for page in (*pages[-1:], *pages[:1])))

    def history(self, field: str) -> FieldHistory:
        """Empty if the field was read by another definition on the last published day."""
        definition = self.extraction.fields[field].definition
        known = self.baseline.fields.get(field)
        return known if known and known.definition == definition else FieldHistory(definition)

    def former_history(self, field: str) -> FieldHistory | None:
        """The history under an earlier definition, until the present one has read some rows."""
        known = self.baseline.fields.get(field)
        return known if known and known.definition != self.extraction.fields[field].definition else None

    @cached_property
    def fates(self) -> Counter[str]:
        return counts_of(self.rows["_fate"])

    @property
    def found(self) -> int:
        """The distinct items that the walk found, whatever became of them."""
        return len(self.rows) - self.fates[Fate.DUPLICATE]

    @cached_property
    def records(self) -> pa.Table:
        return with_fate(self.rows, Fate.RECORD)

    @cached_property
    def read(self) -> pa.Table:
        """The rows whose page arrived."""
        return with_fate(self.rows, Fate.RECORD, Fate.QUARANTINED)

    @cached_property
    def last_records(self) -> pa.Table | None:
        return None if self.last_rows is None else with_fate(self.last_rows, Fate.RECORD)

    @cached_property
    def last_positions(self) -> pa.ChunkedArray:
        """Where each record's key is among `last_records`, or null if it is new."""
        last = pa.array([], pa.string()) if self.last_records is None else self.last_records["_key"]
        return pc.index_in(self.records["_key"], value_set=last)

    @property
    def carried_over(self) -> int:
        return len(self.records) - int(self.last_positions.null_count)

    @cached_property
    def field_figures(self) -> dict[str, FieldFigures]:
        parts = ("status", "tier", "agreement")
        return {
            name: FieldFigures(
                len(self.read), *(dict(counts_of(self.read[f"{name}.{part}"])) for part in parts)
            )
            for name in self.extraction.fields
        }

    def rates(self, field: str) -> Tally:
        figures = self.field_figures[field]
        tiers = {f"tier{tier}": count for tier, count in figures.tiers.items()}
        return {"rows": figures.rows} | figures.statuses | tiers | figures.agreements
