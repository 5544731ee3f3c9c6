"""The pages behind the rows of a source with `detail_items`, where a page gives any number of records."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.structs.arrays import Numbers, among, counts_of, positions
from scrapegate.crawl.summary import NO_ITEMS, UNREADABLE_PAGE, RowStatus
from scrapegate.table.rows import before_filter, pages_of


@dataclass(frozen=True)
class ItemPages:
    """Today's rows, and the records of the last published day."""

    rows: pa.Table
    last: pa.Table | None

    @cached_property
    def itemless(self) -> pa.Table:
        """The pages that have no items, as the one column `_url`."""
        return self.rows.select(["_url"]).filter(among(self.rows["_reason"], NO_ITEMS))

    @cached_property
    def emptied(self) -> pa.ChunkedArray:
        """The URL of each last published record whose page has no items today.

        A single such page counts once, like a page that did not arrive.
        """
        if self.last is None:
            return pa.chunked_array([], pa.string())
        urls = pages_of(self.last)
        urls = urls.filter(positions(urls, pages_of(self.itemless)) >= 0)
        return urls if len(urls.unique()) > 1 else urls[:1]

    @cached_property
    def _is_unread(self) -> pa.ChunkedArray:
        """Whether a row stands for a page whose items are unknown."""
        is_lost = among(self.rows["_fate"], RowStatus.GONE, RowStatus.BLOCKED, RowStatus.FAILED)
        return pc.or_(is_lost, among(self.rows["_reason"], UNREADABLE_PAGE))

    @cached_property
    def read_count(self) -> int:
        """How many pages were read, with items or without."""
        return len(self.rows["_url"].filter(pc.invert(self._is_unread)).unique())

    @cached_property
    def correction(self) -> Counter[str]:
        """By reason, what to add to the rows of unread pages, so that each counts as the items of an average page.

        That is less than one if most pages have none. A single such page counts once.
        """
        unread = self.rows.select(["_reason", "_fate"]).filter(self._is_unread)
        if len(unread) < 2 or not self.read_count:
            return Counter()
        duplicates = counts_of(self.rows["_fate"])[RowStatus.DUPLICATE]
        per_page = (len(self.rows) - len(self.itemless) - len(unread) - duplicates) / self.read_count
        causes = counts_of(pc.coalesce(unread["_reason"], unread["_fate"]))
        return Counter({cause: max(1, round(pages * per_page)) - pages for cause, pages in causes.items()})

    @cached_property
    def weights(self) -> Numbers:
        """A weight for each record by which all pages count alike. Their mean is 1."""
        urls = before_filter(self.rows)["_url"]
        pages = positions(urls, pa.chunked_array([urls.unique()]))
        sizes = np.bincount(pages)
        weights: Numbers = len(pages) / max(1, len(sizes)) / sizes[pages]
        return weights

    @cached_property
    def largest(self) -> int:
        """The most records that one page gave on the last published day, of those that gave at most half."""
        if not self.last:
            return 0
        return max((n for n in counts_of(self.last["_url"]).values() if 2 * n <= len(self.last)), default=0)

    @cached_property
    def stayed(self) -> int:
        """How many of the last published records have a page that is still listed."""
        return int((positions(pages_of(self.last), pages_of(self.rows)) >= 0).sum()) if self.last else 0
