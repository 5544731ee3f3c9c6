"""A source's rejected rows, by cause: those of each tile's latest day, and those that were rejected only earlier."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from scrapegate.pipeline_assets.report.words import rejection_cause
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.published import queries
from scrapegate.resources.published.reader import StoredTable, StoreReader

# The page lists this many rows of each cause, and reads this many earlier days of a source's tiles.
MOST_ROWS = 1_000
_EARLIER_TILE_DAYS = 30


class RejectedRow(NamedTuple):
    tile: str
    # The last day on which it was rejected for this cause.
    day: date
    key: str | None
    url: str
    # What the field read, or whatever else tells this row from others with the same cause.
    detail: str


@dataclass
class RejectionCause:
    title: str
    # The rows of the tiles' latest days, and the further ones of earlier days.
    now: int
    earlier: int
    # Up to `MOST_ROWS`, the newest first.
    rows: list[RejectedRow]

    @property
    def details(self) -> list[tuple[str, int]]:
        """The commonest first."""
        return Counter(each.detail for each in self.rows if each.detail).most_common()


@dataclass
class Quarantine:
    causes: list[RejectionCause] = field(default_factory=list)
    # The newest day whose rows are left out, if there is one.
    unread_day: date | None = None

    @property
    def now(self) -> int:
        return sum(each.now for each in self.causes)


def read_quarantine(reader: StoreReader, tiles: Sequence[TileStore], since: date) -> Quarantine:
    """A row that is rejected day after day counts once."""
    latest, earlier = list[StoredTable](), list[StoredTable]()
    for tile in tiles:
        judged = [(day, each) for day, each in sorted(tile.ledger.days.items()) if each.verdict_ref]
        for day, entry in judged:
            is_latest = day == judged[-1][0]
            if (
                (ref := entry.verdict_ref)
                and ref.rejected
                and not entry.pruned
                and (is_latest or day >= since)
            ):
                (latest if is_latest else earlier).append(StoredTable(tile.tables, day, ref.table))
    if not latest and not earlier:
        return Quarantine()
    earlier.sort(key=lambda each: each.day, reverse=True)
    found = reader.fetch(
        rf"""
        WITH rejected AS (
            SELECT tile, day, key, url, fate, reason, _batch IN (SELECT unnest($1::VARCHAR[])) AS is_latest,
                -- As in "The required field price is ambiguous: NOTE."
                if(reason IN ('key', 'required_field'), regexp_extract(detail, '^[^:]*[^:.]'), '') AS lack,
                if(lack = '', coalesce(detail, ''), substr(detail, length(lack) + 3)[:-2]) AS note,
                -- Several rows of one listing page may have no key.
                row_number() OVER (PARTITION BY tile, day, key, url, reason, lack) AS repeat
            FROM ({queries.quarantine(reader, latest + earlier[:_EARLIER_TILE_DAYS])})
        ), distinct_rows AS (
            FROM rejected QUALIFY day = max(day) OVER (PARTITION BY tile, key, url, reason, lack, repeat)
        )
        SELECT fate, reason, lack, count_if(is_latest) AS now, count_if(NOT is_latest) AS earlier,
            list((tile, day, key, url, note) ORDER BY is_latest DESC, day DESC, tile, key, url)[:{MOST_ROWS}]
        FROM distinct_rows GROUP BY fate, reason, lack ORDER BY now DESC, earlier DESC, reason, lack
        """,
        [each.batch for each in latest],
    )
    causes = [
        RejectionCause(
            lack or rejection_cause(fate, reason), now, before, [RejectedRow(*each) for each in rows]
        )
        for fate, reason, lack, now, before, rows in found
    ]
    return Quarantine(causes, next((each.day for each in earlier[_EARLIER_TILE_DAYS:]), None))
