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
from scrapegate.wording import quoted

# A report lists this many rows of a cause, and reads this many earlier days of tiles. Its sources share both.
MOST_ROWS, _MOST_EARLIER_DAYS = 20_000, 600
# No source gets less than this part of them.
_LEAST_PART = 20
# A day of a large tile counts once more for each of this many rows.
_ROWS_A_DAY = 10_000


class RejectedRow(NamedTuple):
    tile: str
    # The last day on which it was rejected for this cause.
    day: date
    key: str | None
    url: str
    # What tells this row from others with the same cause, and the text of the field that it lacks.
    note: str
    raw: str | None

    @property
    def detail(self) -> str:
        text = quoted(self.raw) if self.raw else ""
        return self.note if text in self.note else f"{text}: {self.note}"


@dataclass
class RejectionCause:
    title: str
    # The rows of the tiles' latest days, and the further ones of earlier days.
    now: int
    earlier: int
    # The newest first. There may be too many for all to be here.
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


def read_quarantine(
    reader: StoreReader, tiles: Sequence[TileStore], since: date, has_file: bool, sources: int
) -> Quarantine:
    """A row that is rejected day after day counts once. `sources` is how many the report has.

    With `has_file`, the published file is attached, and the days that it has need not be read from the store.
    """
    latest, earlier = list[StoredTable](), list[tuple[StoredTable, int]]()
    for tile in tiles:
        entries = tile.ledger.days
        judged = {
            day: ref
            for day in sorted(entries)
            if (ref := entries[day].verdict_ref) and not entries[day].pruned
        }
        for age, (day, ref) in enumerate(reversed(judged.items())):
            if ref.rejected and not age:
                latest.append(StoredTable(tile.tables, day, ref.table))
            elif ref.rejected:
                earlier.append((StoredTable(tile.tables, day, ref.table), ref.rows + ref.rejected))
    if not latest and not earlier:
        return Quarantine()
    part = min(sources, _LEAST_PART)
    most_rows, most_days = MOST_ROWS // part, _MOST_EARLIER_DAYS // part
    wanted, spent, unread_day = list(latest), 0, None
    for table, rows in sorted(earlier, key=lambda each: each[0].day, reverse=True):
        if table.day < since or spent >= most_days:
            unread_day = table.day
            break
        wanted.append(table)
        spent += 1 + rows // _ROWS_A_DAY
    published = "FROM published.quarantine" if has_file else queries.quarantine(reader, [])
    in_file = {batch for (batch,) in reader.fetch(f"SELECT DISTINCT _batch FROM ({published})")}
    stored = queries.quarantine(reader, [each for each in wanted if each.batch not in in_file])
    found = reader.fetch(
        f"""
        WITH rejected AS (
            SELECT tile, day, key, url, fate, reason, _batch IN (SELECT unnest($1::VARCHAR[])) AS is_latest,
                -- As in "The required field price is ambiguous: NOTE."
                if(reason IN ('key', 'required_field'), regexp_extract(detail, '^[^:]*[^:.]'), '') AS lack,
                if(lack = '', coalesce(detail, ''), substr(detail, length(lack) + 3)[:-2]) AS note,
                fields ->> format('/{{}}/raw', regexp_extract(lack, '(\\S+) is \\w+$', 1)) AS raw,
                -- Several rows of one listing page may have no key.
                row_number() OVER (PARTITION BY tile, day, key, url, reason, lack) AS repeat
            FROM (({published}) UNION ALL ({stored})) WHERE _batch IN (SELECT unnest($2))
        ), distinct_rows AS (
            FROM rejected QUALIFY day = max(day) OVER (PARTITION BY tile, key, url, reason, lack, repeat)
        )
        SELECT fate, reason, lack, count_if(is_latest) AS now, count_if(NOT is_latest) AS earlier,
            list((tile, day, key, url, note, raw) ORDER BY is_latest DESC, day DESC, tile, key, url)[:{most_rows}]
        FROM distinct_rows GROUP BY fate, reason, lack ORDER BY now DESC, earlier DESC, reason, lack
        """,
        [each.batch for each in latest],
        [each.batch for each in wanted],
    )
    causes = [
        RejectionCause(
            lack or rejection_cause(fate, reason), now, before, [RejectedRow(*each) for each in rows]
        )
        for fate, reason, lack, now, before, rows in found
    ]
    return Quarantine(causes, unread_day)
