"""A source's tiles by day: the verdicts of their ledgers, and the figures of the `manifest` table for the charts."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import groupby
from typing import Any, NamedTuple

from duckdb import DuckDBPyConnection
from msgspec import Raw

from scrapegate.pipeline_assets.health.state import TileState, day_state
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.resources.store.ledger import Ledger
from scrapegate.source.discovery import TileList

PRUNED = "pruned"

# Reasons are a few sentences each, so only this many tile-days carry them. Older ones name a command.
_DAYS_WITH_REASONS = 3_000

# The script reads a day's figures and a field's counts by these names.
_FIGURES = (
    "rows", "published_rows", "expected_low", "expected_high", "stated_total",
    "filtered", "duplicate", "quarantined", "gone", "blocked", "failed",
)  # fmt: skip
# With `detail_items` the site's total counts pages, and cannot be drawn beside the rows.
_FIGURES_SQL = ", ".join(_FIGURES).replace("stated_total", "if(listed <> found, NULL, stated_total)")
_COUNTS = (
    "missing",
    "ambiguous",
    "malformed",
    "blocked",
    "tier_1",
    "tier_2",
    "tier_3",
    "tier_4",
    "tier_5",
    "disagreement",
)


class Streak(NamedTuple):
    """Days in a row with one verdict."""

    verdict: str
    first: date
    last: date


@dataclass
class Timeline:
    days: list[date]
    # By tile.
    ledgers: Mapping[str, Ledger]
    tile_list: TileList
    # For the script. None if there is no published file.
    data: dict[str, Any] | None = None

    def verdict(self, tile: str, day: date) -> str:
        if (ledger := self.ledgers.get(tile)) is None:
            return TileState.NEVER_RAN
        return PRUNED if ledger.is_pruned(day) else day_state(ledger.days.get(day))

    def streaks(self, tile: str) -> Iterator[Streak]:
        """They begin on the day on which the tile was discovered."""
        first = self.tile_list.first_day(tile, self.ledgers[tile].days if tile in self.ledgers else ())
        days = [day for day in self.days if day >= first]
        return _streaks(days, lambda day: self.verdict(tile, day))

    def gravest_streaks(self, days: Sequence[date]) -> Iterator[Streak]:
        """For each of `days`, the gravest verdict among the tiles that ran."""

        def gravest(day: date) -> str:
            states = {day_state(each.days[day]) for each in self.ledgers.values() if day in each.days}
            return min(states, key=lambda state: state.rank, default=TileState.NEVER_RAN)

        return _streaks(days, gravest)


def _streaks(days: Sequence[date], verdict_on: Callable[[date], str]) -> Iterator[Streak]:
    for verdict, members in groupby(days, verdict_on):
        run = list(members)
        yield Streak(verdict, run[0], run[-1])


def window(first_run: date, last_run: date, today: date, length: int) -> list[date]:
    """The days to show. They end today, or at the last run if that is longer ago than `length`."""
    last = max(today, last_run) if (today - last_run).days < length else last_run
    return [last - timedelta(age) for age in reversed(range(min(length, (last - first_run).days + 1)))]


def chart_data(
    connection: DuckDBPyConnection, timeline: Timeline, tiles: Sequence[TileHealth], fields: Sequence[str]
) -> dict[str, Any]:
    """Counts and reasons that many days share are stored once, and referred to by index."""
    days = timeline.days
    counts = ", ".join(f"coalesce(round(f.{name} * f.rows), 0)::BIGINT" for name in _COUNTS)
    found = connection.execute(
        f"""
        SELECT tile, day - $1, verdict, to_json([{_FIGURES_SQL}]), completeness, error,
            list_transform(fields, lambda f: f.field || ' ' || to_json([f.rows, {counts}])),
            list_transform(
                list_filter(checks, lambda c: c.state NOT IN ('passed', 'warming_up')), lambda c: (c.state, c.summary)
            )
        FROM manifest WHERE day BETWEEN $1 AND $2 AND verdict != 'never_ran' ORDER BY day DESC, tile
        """,
        [days[0], days[-1]],
    ).fetchall()
    entries: dict[str, list[object]] = {tile.tile: [None] * len(days) for tile in tiles}
    readings: dict[str, int] = defaultdict(lambda: len(readings))
    notes: dict[tuple[str, str], int] = defaultdict(lambda: len(notes))
    for tile, ledger in timeline.ledgers.items():
        for index, day in enumerate(days if tile in entries and ledger.pruned_until else ()):
            if ledger.is_pruned(day):
                entries[tile][index] = [PRUNED, None, [], [], []]
    explained = 0
    for tile, index, verdict, figures, completeness, error, read, checks in found:
        if tile not in entries:
            continue
        reasons = ([("crashed", error)] if error else []) + (checks or [])
        if reasons and (explained := explained + 1) > _DAYS_WITH_REASONS:
            reasons = [(reasons[0][0], "")]
        entries[tile][index] = [
            verdict,
            completeness,
            Raw(figures),
            [readings[each] for each in read or ()],
            [notes[each] for each in reasons],
        ]
    named = [each.rpartition(" ")[::2] for each in readings]
    earlier = _last_figures(connection, days[0])
    return {
        "days": days,
        "figures": _FIGURES,
        "counts": ("rows", *_COUNTS),
        "fields": list(dict.fromkeys([*fields, *(name for name, _ in named)])),
        "readings": [(name, Raw(numbers)) for name, numbers in named],
        "notes": list(notes),
        # In the order of the page's rows.
        "tiles": [(tile.retired, earlier.get(tile.tile), entries[tile.tile]) for tile in tiles],
    }


def _last_figures(connection: DuckDBPyConnection, before: date) -> dict[str, tuple[str, list[int | None]]]:
    """By tile, the verdict and figures of its last day with rows, which are still expected of it."""
    query = f"""
        SELECT tile, arg_max((verdict, [{_FIGURES_SQL}]), day) FROM manifest
        WHERE day < $1 AND rows IS NOT NULL GROUP BY tile
    """
    return dict(connection.execute(query, [before]).fetchall())
