"""All that the report says of each source, and their order. Where a tile stands, and why, comes from `health`."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property

from duckdb import DuckDBPyConnection

from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.delivery import published_file
from scrapegate.pipeline_assets.health.assessing import tile_health
from scrapegate.pipeline_assets.health.groups import CauseGroup, group_by_cause
from scrapegate.pipeline_assets.health.source import SourceHealth, project_health
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.report import tables
from scrapegate.pipeline_assets.report.quarantine import Quarantine, read_quarantine
from scrapegate.pipeline_assets.report.rot import RottingField, rotting_fields
from scrapegate.pipeline_assets.report.timeline import Timeline, chart_data, window
from scrapegate.pipeline_assets.report.values import ValuePlot, value_plots
from scrapegate.pipeline_assets.report.words import HEALTHY
from scrapegate.pipeline_assets.stored.tile import TileStore, readable_tiles
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.resources.published.database import attach
from scrapegate.resources.published.reader import open_reader
from scrapegate.source.discovery import TileList
from scrapegate.wording import counted, listed

# Each of these costs a file or two to read.
_PLOTTED_TILES_A_CAUSE = 20
_EARLIER_HOLDS = 20


@dataclass
class SourceReport:
    health: SourceHealth
    today: date
    # Why the report lacks some or all of the rest.
    error: ScrapegateError | None = None
    # The rest is there once the source has run. The tiles are those of the timeline, the gravest first.
    timeline: Timeline | None = None
    tiles: list[TileHealth] = field(default_factory=list)
    # How many rows `records` has. Tiles may overlap or accumulate, so it is not always the sum of theirs.
    records: int = 0
    # By tile.
    plots: dict[str, list[ValuePlot]] = field(default_factory=dict)
    quarantine: Quarantine = field(default_factory=Quarantine)
    # The newest of the `held_days`.
    earlier_holds: list[TileHealth] = field(default_factory=list)
    waiting: list[tables.UnapprovedTemplate] = field(default_factory=list)
    decisions: list[tables.DecisionSummary] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.health.name

    @cached_property
    def groups(self) -> list[CauseGroup]:
        return causes([self.health])

    @cached_property
    def rotting(self) -> list[RottingField]:
        return rotting_fields(self.health.live_tiles)

    @property
    def held_days(self) -> list[tuple[date, str]]:
        """Each tile's held days up to its published one, newest first. Later ones are part of its present hold."""
        tiles = self.health.live_tiles
        days = ((day, tile) for tile in tiles for day in tile.held_days)
        return sorted(
            ((day, tile.tile) for day, tile in days if day <= (tile.published_day or date.min)), reverse=True
        )

    @property
    def state(self) -> str:
        """That of `status`."""
        return HEALTHY if self.health.state is TileState.PUBLISHED else self.health.state

    @property
    def summary(self) -> str:
        """Such as `2 of 40 tiles held; brand is rotting`."""
        if reason := self.health.reason:
            return reason.sentence[0].lower() + reason.sentence[1:].rstrip(".")
        tiles = [tile for tile in self.health.live_tiles if not tile.undelivered]
        states = Counter(sorted((tile.state for tile in tiles), key=lambda state: state.rank))
        phrases = [
            f"{_some_of(count, len(tiles))} {state.label}"
            for state, count in states.items()
            if state is not TileState.ROTTING and (state is not TileState.PUBLISHED or len(states) == 1)
        ]
        if fields := [each.worst.field for each in self.rotting]:
            where = _some_of(sum(bool(tile.rots) for tile in tiles), len(tiles))
            phrases.append(f"{listed(fields, 3)} {'are' if fields[1:] else 'is'} rotting in {where}")
        if days := {day for day, _ in self.held_days}:
            phrases.append(f"{counted(len(days), 'earlier day')} held")
        if any(tile.undelivered for tile in self.health.tiles):
            phrases.append("its delivery failed")
        return "; ".join(phrases)

    def rank(self) -> tuple[int, float, int, str]:
        """Within one state, the source with the larger share of its tiles in it, then with the older rows."""
        tiles, state = self.health.live_tiles, self.health.state
        share = sum(tile.state is state for tile in tiles) / max(1, len(tiles))
        return state.rank, -share, -(self.health.age_days or 0), self.name


def _some_of(count: int, tiles: int) -> str:
    return f"{count:,} of " * (count < tiles) + counted(tiles, "tile")


def causes(sources: Iterable[SourceHealth]) -> list[CauseGroup]:
    """Rotting fields are left out, since the report shows them apart."""
    return [each for each in group_by_cause(sources) if each.state is not TileState.ROTTING]


def source_reports(project: Project, name: str | None, days: int) -> list[SourceReport]:
    """The gravest first. One source that cannot be read does not stop the others."""
    reports = []
    for health in (healths := project_health(project, name)):
        today = clock.today(health.source.timezone if health.source else "UTC")
        report = SourceReport(health, today, health.error, records=health.published_rows)
        try:
            _add_history(report, project, days, len(healths))
        except ScrapegateError as error:
            report.error = report.error or error
            # This must not hide what `status` shows, nor leave an all-clear.
            if not health.state.needs_person:
                health.error = report.error
        reports.append(report)
    return sorted(reports, key=SourceReport.rank)


def _add_history(report: SourceReport, project: Project, length: int, sources: int) -> None:
    health, source = report.health, report.health.source
    stored = readable_tiles(project.store, health.name)[0]
    if not (ran := [day for tile in stored.values() for day in tile.ledger.days]):
        return
    days = window(min(ran), max(ran), report.today, length)
    report.tiles = [tile for tile in health.tiles if not tile.retired or (tile.day and tile.day >= days[0])]
    report.tiles.sort(key=lambda tile: (tile.retired, tile.state.rank, not tile.held_days))
    ledgers = {name: tile.ledger for name, tile in stored.items()}
    report.timeline = Timeline(days, ledgers, source.tile_list if source else TileList())
    path = project.published_file(health.name)
    # Without its source file the published file cannot be built, but the last one still stands.
    if source:
        published_file.refresh(project, source)
    with open_reader() as reader:
        if has_file := path.exists():
            attach(reader.connection, path, reader.scratch)
            _add_manifests(report, report.timeline, reader.connection.execute("USE published"))
        names = {tile.tile for tile in health.live_tiles}
        # Without its file, a source's health lacks the tiles that have never published.
        live = [
            tile
            for tile in stored.values()
            if tile.name in names or not (source or tile.ledger.published_until())
        ]
        report.quarantine = read_quarantine(reader, live, days[0], has_file, sources)
    _add_holds(report, stored)


def _add_manifests(report: SourceReport, timeline: Timeline, connection: DuckDBPyConnection) -> None:
    source, days = report.health.source, timeline.days
    live, fields = [tile.tile for tile in report.health.live_tiles], list(source.fields) if source else []
    [(report.records,)] = connection.execute("SELECT count(*) FROM records").fetchall()
    for each in report.rotting:
        each.add_examples(connection)
    report.waiting = tables.waiting_templates(connection, live)
    report.decisions = tables.decisions(connection, days[0])
    timeline.data = chart_data(connection, timeline, report.tiles, fields)


def _add_holds(report: SourceReport, stored: dict[str, TileStore]) -> None:
    for group in report.groups:
        for tile in group.tiles[:_PLOTTED_TILES_A_CAUSE] if group.state is TileState.HELD else ():
            findings = [each for why in tile.failures if why.check == "values" for each in why.findings]
            if tile.day and findings:
                report.plots[tile.tile] = value_plots(stored[tile.tile], tile.day, findings)
    if source := report.health.source:
        newest = report.held_days[:_EARLIER_HOLDS]
        report.earlier_holds = [tile_health(source, stored[tile], day) for day, tile in newest]
