"""A source's partitions, by day and tile, and the ranges in which runs take them."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime, timedelta
from itertools import groupby

import dagster as dg

from scrapegate.resources import clock
from scrapegate.resources.archive import Archive
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.source.discovery import TileList

# What Dagster advises for one asset.
MAX_PARTITIONS = 100_000
PARTITIONS_A_RUN = 100
_RANGE_START, _RANGE_END = "dagster/asset_partition_range_start", "dagster/asset_partition_range_end"


def first_day(project: Project, source: Source, assumed: date | None = None) -> date:
    """The oldest day that the UI shows. Older days stay stored, and `reparse` still reaches them.

    Given an `assumed` day, it does not look in the store for the first that was archived.
    """
    today = clock.today(source.timezone)
    if known := source.start_date or assumed:
        start = min(known, today)
    else:
        # An earlier day would be missing for ever, and that keeps an `eager()` asset downstream from running.
        archive = Archive(project.store, source.name)
        start = min([today, *(day for tile in source.tiles for day in archive.days(tile)[:1])])
    # It moves by whole weeks, because Dagster works out every partition's status afresh when it does.
    oldest = today - timedelta(days=MAX_PARTITIONS // max(1, len(source.tiles)) - 1)
    return max(start, oldest + timedelta(days=-oldest.weekday() % 7))


def partitions_for(
    tiles: dg.PartitionsDefinition, start: date, timezone: str
) -> dg.MultiPartitionsDefinition:
    # Dagster goes by the machine's clock, which SCRAPEGATE_NOW may be ahead of.
    ahead = (clock.today(timezone) - clock.day_of(datetime.now(UTC), timezone)).days
    days = dg.DailyPartitionsDefinition(start.isoformat(), timezone=timezone, end_offset=1 + max(0, ahead))
    return dg.MultiPartitionsDefinition({"day": days, "tile": tiles})


def show_tiles(instance: dg.DagsterInstance, name: str, found: TileList) -> list[str]:
    """Gives the dynamic partitions `name` each discovered tile but the retired. Returns them in Dagster's order."""
    shown = set(instance.get_dynamic_partitions(name))
    if new := [tile for tile, each in found.tiles.items() if not each.retired and tile not in shown]:
        instance.add_dynamic_partitions(name, new)
    for tile in shown.intersection(tile for tile, each in found.tiles.items() if each.retired):
        instance.delete_dynamic_partition(name, tile)
    return list(instance.get_dynamic_partitions(name))


def partition_key(day: date, tile: str) -> dg.MultiPartitionKey:
    return dg.MultiPartitionKey({"day": day.isoformat(), "tile": tile})


def names_partitions(tags: Mapping[str, str]) -> bool:
    """A run that names none is for all of today."""
    return "dagster/partition" in tags or _RANGE_START in tags


def days_and_tiles(
    tags: Mapping[str, str], every_tile: Sequence[str], today: date
) -> tuple[list[date], list[str]]:
    """What a run with these tags is for: some days of some tiles, or else all of today.

    `context.partition_keys` will not do. In a job's backfill it gives each run the backfill's first partition.
    """
    single = tags.get("dagster/partition")
    first, last = tags.get(_RANGE_START, single), tags.get(_RANGE_END, single)
    if not first or not last:
        return [today], list(every_tile)
    (start, first_tile), (end, last_tile) = first.split("|"), last.split("|")
    ordinals = range(date.fromisoformat(start).toordinal(), date.fromisoformat(end).toordinal() + 1)
    days = [date.fromordinal(each) for each in ordinals]
    if first_tile not in every_tile or last_tile not in every_tile:
        return days, list(dict.fromkeys([first_tile, last_tile]))
    return days, list(every_tile[every_tile.index(first_tile) : every_tile.index(last_tile) + 1])


def range_tags(
    every_tile: Iterable[str], tiles: Sequence[str], first: date, last: date, most: int
) -> Iterator[dict[str, str]]:
    """The tags of runs that cover `tiles` from `first` to `last`, each with about `most` partitions at most."""
    size, wanted = max(1, most // ((last - first).days + 1)), set(tiles)
    for chosen, group in groupby(every_tile, wanted.__contains__):
        neighbours = list(group) if chosen else []
        for index in range(0, len(neighbours), size):
            part = neighbours[index : index + size]
            yield {
                _RANGE_START: str(partition_key(first, part[0])),
                _RANGE_END: str(partition_key(last, part[-1])),
            }
