"""Tells Dagster what became of each tile's day in a run.

In a ranged run, a `MaterializeResult` or `AssetCheckResult` would mark the whole range, so each partition gets
events of its own. What the run changed without being asked to is reported outside it, so that a backfill counts only
its own partitions.
"""

import time
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date

import dagster as dg
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from scrapegate.pipeline_assets.defs import hold_metadata, metadata, plans
from scrapegate.pipeline_assets.defs.colours import RunColours
from scrapegate.pipeline_assets.defs.evaluations import evaluations, show_gravest_results, targets
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.defs.step import Step
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.pipeline_assets.stages.run import Stage

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation
_MANIFESTS_AT_ONCE, _MANIFEST_SECONDS = 50, 1.0


@dataclass(frozen=True)
class _Materialisation:
    stage: Stage
    day: date
    health: TileHealth
    shown: metadata.Metadata
    # Whether the run asked for this day.
    asked: bool
    # The id of the verdict, for the stages that have one.
    version: str = ""

    @property
    def partition(self) -> dg.MultiPartitionKey:
        return partition_key(self.day, self.health.tile)


@dataclass
class RunEvents:
    """`add` each result, and then `finish`."""

    step: Step
    colours: RunColours
    # Those that the run has selected.
    checks: Collection[str]
    _published: list[_Materialisation] = field(default_factory=list)
    _gravest_manifest: _Materialisation | None = None
    # The other manifests that have not been sent, and from when the next is sent at once.
    _manifests: list[_Materialisation] = field(default_factory=list)
    _due: float = 0.0

    def add(self, result: DayResult, health: TileHealth) -> Iterator[Event]:
        judged, partition = result.judged, partition_key(result.day, result.tile)

        def of(stage: Stage, shown: metadata.Metadata, version: str = "") -> _Materialisation:
            return _Materialisation(stage, result.day, health, shown, not result.rejudged, version)

        hold = hold_metadata.describe(self.step.names, result, health) if health.verdict.is_failure else {}
        if hold:
            self.colours.red.append(partition)
            yield dg.AssetObservation(
                self.step.asset_key(Stage.PUBLISHED), partition=partition, metadata=hold
            )
        elif not result.published and (judged or result.day_rows or result.fetched):
            self.colours.has_pending = True
        if result.attempt and Stage.RAW_PAGES in self.colours.stages:
            yield from self._send(of(Stage.RAW_PAGES, metadata.raw_pages(result)))
        if result.day_rows:
            yield from self._send(of(Stage.RECORDS, metadata.records(result)))
        if judged:
            yield from self._send(of(Stage.QUARANTINE, metadata.quarantine(result)))
            shown = metadata.manifest(result, hold)
            yield from self._send_milder(of(Stage.MANIFEST, shown, judged.verdict_ref.id))
        if judged and result.published:
            self._published.append(of(Stage.PUBLISHED, metadata.published(result), judged.verdict_ref.id))

    def finish(self, published_rows: int | None = None) -> Iterator[Event]:
        """Call it once the published file is up to date, so that whatever a publication triggers finds its rows.

        An asset's overview shows its last event and each check's last result, so those speak for the whole source.
        """
        step, source = self.step, self.step.source
        of_source = metadata.known({"dagster/row_count": published_rows})
        if self._gravest_manifest:
            whole = SourceHealth(source.name, source, source_health(step.project.store, source))
            all_tiles = metadata.whole_source(step.names, whole)
            yield from self._send_manifests()
            self._manifests = [self._gravest_manifest]
            yield from self._send_manifests(all_tiles)
            show_gravest_results(step, whole)
            # An all-clear on `published` would outlast a run that held every tile.
            if any(each.verdict.is_failure for each in whole.live_tiles):
                of_source |= all_tiles
        for each in self._published:
            yield from self._send(each, of_source)

    def _send_milder(self, manifest: _Materialisation) -> Iterator[Event]:
        """Keeps back the gravest manifest of the newest day, for `finish`."""
        found = filter(None, [manifest, self._gravest_manifest])
        self._gravest_manifest, *milder = sorted(
            found, key=lambda each: (-each.day.toordinal(), each.health.verdict.rank)
        )
        self._manifests += milder
        if time.monotonic() > self._due or len(self._manifests) >= _MANIFESTS_AT_ONCE:
            yield from self._send_manifests()

    def _send_manifests(self, of_source: metadata.Metadata | None = None) -> Iterator[Event]:
        """Sends those that wait, and then their checks. That takes queries, so days that come quickly share them."""
        step, waiting = self.step, {each.partition: each for each in self._manifests}
        if not waiting:
            return
        self._manifests, self._due = [], time.monotonic() + _MANIFEST_SECONDS
        for each in waiting.values():
            yield from self._send(each, of_source)
        instance, found = step.context.instance, targets(step, waiting)
        results = [
            (each.asked, result)
            for partition, each in waiting.items()
            for result in evaluations(step, each.health, found.get(partition))
        ]
        replaced = {*self.checks, *(result.check_name for _, result in results)}
        plans.remove_checks_outside_run(instance, step.asset_key(Stage.MANIFEST), waiting, replaced)
        for asked, result in results:
            if asked and result.check_name in self.checks:
                yield result
            else:
                plans.report_check_outside_run(instance, result)

    def _send(self, what: _Materialisation, of_source: metadata.Metadata | None = None) -> Iterator[Event]:
        instance, partition = self.step.context.instance, what.partition
        event = dg.AssetMaterialization(
            self.step.asset_key(what.stage),
            partition=partition,
            metadata={**(of_source or {}), "tile": f"{what.health.tile}, on {what.day}", **what.shown},
            tags={DATA_VERSION_TAG: what.version} if what.version else None,
        )
        if what.asked and what.stage in self.colours.stages:
            self.colours.materialised[what.stage].add(partition)
            yield event
        else:
            plans.report_outside_run(instance, event)
