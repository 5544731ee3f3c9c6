"""A project whose tiles live through eight ordinary days, the day of a scenario, and a healthy day."""

import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from datetime import date, timedelta
from unittest.mock import patch

import duckdb

from benchmarks.faults import harmless, lost_rows, wrong_values
from benchmarks.faults.outcomes import ScenarioResult, compare
from benchmarks.faults.shop import Shop
from benchmarks.faults.sources import source_file
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import run_stages
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.resources.project import Project
from scrapegate.values.types import field_type
from tests.server import Server

SCENARIOS = [*lost_rows.SCENARIOS, *wrong_values.SCENARIOS, *harmless.SCENARIOS]
HISTORY_DAYS = 8


def date_of(day):
    return date(2026, 10, 31) + timedelta(day)


class Trial(ExitStack):
    """Runs `scrapegate run` and reads the published file. `sites` gives each tile's; those `apart` share no host."""

    def __init__(self, home, sites, apart=()):
        super().__init__()
        self.project, self.sites = Project(home), sites
        self._shops, self._truths = {}, {}
        shared = self._new_host()
        urls = {tile: f"{self._new_host() if tile in apart else shared}/{tile}" for tile in sites}
        (home / "sources").mkdir(parents=True)
        kinds = {site.source: site for site in sites.values()}
        for name, site in kinds.items():
            its = {tile: url for tile, url in urls.items() if sites[tile].source == name}
            (home / "sources" / f"{name}.yaml").write_text(source_file(site.shape, site.total, its))
        self.sources = [self.project.source(name) for name in kinds]

    def _new_host(self):
        return self.enter_context(Server(lambda hit: self._shops[hit.path.split("/")[1]](hit))).url

    def live(self, day, scenarios=()):
        """Runs a day on which each tile named in `scenarios` has its scenario, and the rest are healthy."""
        for tile, site in self.sites.items():
            shop = self._shops[tile] = Shop(site, day)
            if tile in scenarios:
                scenarios[tile].change(shop)
            self._truths[tile, date_of(day)] = {item.sku: item for item in shop.truth}
        settings = {"SCRAPEGATE_HOME": str(self.project.home), "SCRAPEGATE_NOW": f"{date_of(day)}T03:00:00Z"}
        with patch.dict(os.environ, settings):
            self.run(date_of(day))

    def live_history(self):
        for day in range(1, HISTORY_DAYS + 1):
            self.live(day)

    def play(self, scenarios):
        """The day of the scenarios, by tile, and the healthy day after it."""
        self.live(HISTORY_DAYS + 1, scenarios)
        changed = self.look()
        self.live(HISTORY_DAYS + 2)
        healthy = self.look()
        return [
            ScenarioResult(scenario, changed[tile], healthy[tile]) for tile, scenario in scenarios.items()
        ]

    def look(self):
        seen = {}
        for source in self.sources:
            rows = self.records(source)
            for status in source_health(self.project.store, source):
                its = [row for row in rows if row["_tile"] == status.tile]
                seen[status.tile] = compare(status, its, self._truths[status.tile, status.published_day])
        return seen

    def run(self, day):
        ended = subprocess.run([sys.executable, "-m", "scrapegate", "run"], capture_output=True, text=True)
        if ended.returncode not in (0, 3):
            raise RuntimeError(f"`scrapegate run` failed on {day}:\n{ended.stdout}{ended.stderr}")

    def records(self, source):
        with duckdb.connect(self.project.published_file(source.name), read_only=True) as connection:
            return connection.sql("FROM records").to_arrow_table().to_pylist()


class QuickTrial(Trial):
    """One tile, whose history serves every scenario in turn.

    It calls the stages without Dagster, and reads the rows that the published file is built from.
    """

    def __init__(self, home, site):
        super().__init__(home, {"boots": site})
        self._data, self._history = home / "data", home / "history"

    def play_alone(self, scenario):
        if self._history.exists():
            shutil.rmtree(self._data)
            shutil.copytree(self._history, self._data)
        else:
            self.live_history()
            shutil.copytree(self._data, self._history)
        return self.play({"boots": scenario})[0]

    def run(self, day):
        for source in self.sources:
            with SourceContext(self.project, source, self.project.store) as work:
                list(run_stages(work, list(source.tiles), [day], requested_on=day))

    def records(self, source):
        records = []
        for tile in all_tiles(self.project.store, source.name).values():
            if published := tile.ledger.published_until():
                day, publication = published
                records += [
                    _as_record(row, source) for row in tile.records(day, publication.verdict_ref).to_pylist()
                ]
        return records


def _as_record(row, source):
    record = {"_tile": row["_tile"]}
    for name, info in source.field_info.items():
        text = row[f"{name}.text"]
        record |= {name: text and field_type(info.type).to_python(text), f"{name}_unit": row[f"{name}.unit"]}
    return record
