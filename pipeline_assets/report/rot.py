"""Rotting fields: those that are null in ever more rows, too slowly or too slightly for a check to hold the tile."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from math import sqrt
from statistics import median, median_low
from typing import NamedTuple

from duckdb import DuckDBPyConnection

LOOKBACK_DAYS = 90
# The usual null rate is that of the best stretch of this many published days.
_USUAL_DAYS = 5
# A rise must have lasted this many published days, and be of this share and this many of the rows.
_LASTING_DAYS, _LEAST_RISE, _LEAST_ROWS = 3, 0.05, 3
# It must also be this many times the spread that the tile's size and its earlier days explain.
_SPREADS = 4


class NullCount(NamedTuple):
    """One field on one published day."""

    day: date
    nulls: int
    rows: int

    @property
    def share(self) -> float:
        return self.nulls / self.rows


class Rot(NamedTuple):
    # The first day from which the null rate has stayed above `usual`.
    since: date
    usual: float
    counts: Sequence[NullCount]

    @property
    def now(self) -> NullCount:
        return self.counts[-1]


@dataclass
class RottingField:
    field: str
    # The worst first. If the rot shows only in all tiles together, the one name is empty.
    tiles: dict[str, Rot]
    # The keys and pages of a few published records of those tiles in which the field is null.
    examples: list[tuple[str, str]]

    @property
    def worst(self) -> Rot:
        return next(iter(self.tiles.values()))

    @property
    def since(self) -> date:
        return min(each.since for each in self.tiles.values())


def find_rot(counts: Sequence[NullCount]) -> Rot | None:
    """`counts` are oldest first. A field that is often null, or whose null rate swings, is not rotting for that."""
    shares = [each.share for each in counts]
    earlier = shares[:-_LASTING_DAYS]
    if len(earlier) < _LASTING_DAYS:
        return None
    ends = range(_LASTING_DAYS, len(earlier) + 1)
    best = min(median_low(earlier[max(0, end - _USUAL_DAYS) : end]) for end in ends)
    first = 1 + max(index for index, share in enumerate(shares) if share <= best)
    before, rows = shares[:first], counts[-1].rows
    usual = median(before)
    # Half a null is added, since a small tile that has had none may well get one.
    expected = (usual * rows + 0.5) / (rows + 1)
    by_chance = sqrt(expected * (1 - expected) / rows)
    swing = sorted(before)[int(0.85 * (first - 1))] - usual
    rise = min(shares[-_LASTING_DAYS:]) - usual
    if rise < max(_LEAST_RISE, _LEAST_ROWS / rows, _SPREADS * max(by_chance, swing)):
        return None
    return Rot(counts[first].day, usual, counts)


def rotting_fields(
    connection: DuckDBPyConnection, tiles: list[str], fields: list[str] | None, until: date
) -> list[RottingField]:
    """Those of `fields`, or of all, that are rotting in any of `tiles`. The worst comes first."""
    found = connection.execute(
        """
        WITH counts AS (
            SELECT f.field, tile, day, f.rows - round(f.found * f.rows)::BIGINT AS nulls, f.rows AS size
            FROM (SELECT tile, day, unnest(fields) AS f FROM manifest WHERE verdict IN ('published', 'warned'))
            WHERE f.rows > 0 AND day > $1 AND tile IN (SELECT unnest($2))
        )
        SELECT field, tile, list(day ORDER BY day), list(nulls ORDER BY day), list(size ORDER BY day) FROM counts
        WHERE field IN (SELECT field FROM counts WHERE nulls > 0) GROUP BY field, tile ORDER BY field, tile
        """,
        [until - timedelta(LOOKBACK_DAYS), tiles],
    ).fetchall()
    by_field: dict[str, dict[str, list[NullCount]]] = defaultdict(dict)
    for field, tile, *columns in found:
        if fields is None or field in fields:
            by_field[field][tile] = list(map(NullCount, *columns))
    rotting = []
    for field, by_tile in by_field.items():
        rots = {
            tile: rot for tile, counts in by_tile.items() if counts[-1].nulls and (rot := find_rot(counts))
        }
        if not rots and (rot := find_rot(_together(list(by_tile.values())))):
            rots = {"": rot}
        if rots:
            worst_first = sorted(rots.items(), key=lambda each: each[1].usual - each[1].now.share)
            examples = _null_records(connection, field, [worst_first[0][0]] if "" not in rots else tiles)
            rotting.append(RottingField(field, dict(worst_first), examples))
    return sorted(rotting, key=lambda each: each.worst.usual - each.worst.now.share)


def _null_records(connection: DuckDBPyConnection, field: str, tiles: list[str]) -> list[tuple[str, str]]:
    query = """
        SELECT key, url FROM evidence
        WHERE field = $1 AND status != 'found' AND tile IN (SELECT unnest($2)) ORDER BY tile, key LIMIT 3
    """
    return connection.execute(query, [field, tiles]).fetchall()


def _together(tiles: Sequence[Sequence[NullCount]]) -> list[NullCount]:
    """The sum of tiles that are too small to show a rot alone.

    Before a tile's first day its first count stands, and on any other day its last. So a tile that is new or
    held does not move the sum.
    """
    nulls, rows = sum(counts[0].nulls for counts in tiles), sum(counts[0].rows for counts in tiles)
    changes: dict[date, list[int]] = defaultdict(lambda: [0, 0])
    for counts in tiles:
        for previous, count in zip([counts[0], *counts], counts, strict=False):
            changes[count.day][0] += count.nulls - previous.nulls
            changes[count.day][1] += count.rows - previous.rows
    sums = []
    for day, (more_nulls, more_rows) in sorted(changes.items()):
        nulls, rows = nulls + more_nulls, rows + more_rows
        sums.append(NullCount(day, nulls, rows))
    return sums
