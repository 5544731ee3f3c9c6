"""Tells Dagster what became of each tile's day in a run.

In a ranged run, a `MaterializeResult` or `AssetCheckResult` would mark the whole range, so each partition gets
events of its own. What the run changed without being asked to is reported outside it, so that a backfill counts only
its own partitions.
"""

from collections.abc import Collection, Iterator
from dataclasses import dataclass, field
from datetime import date

import dagster as dg
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from scrapegate.pipeline_assets.defs import hold_metadata, metadata, plans
from scrapegate.pipeline_assets.defs.colours import RunColours
from scrapegate.pipeline_assets.defs.evaluations import evaluations, show_gravest_results
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.defs.step import Step
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.pipeline_assets.stages.run import Stage

Event = dg.AssetMaterialization | dg.AssetObservation | dg.AssetCheckEvaluation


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


@dataclass
class RunEvents:
    """`add` each result, and then `finish`."""

    step: Step
    colours: RunColours
    # Those that the run has selected.
    checks: Collection[str]
    _published: list[_Materialisation] = field(default_factory=list)
    _gravest_manifest: _Materialisation | None = None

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
            yield from self._send(self._gravest_manifest, all_tiles)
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
        for each in milder:
            yield from self._send(each)

    def _send(self, what: _Materialisation, of_source: metadata.Metadata | None = None) -> Iterator[Event]:
        instance, partition = self.step.context.instance, partition_key(what.day, what.health.tile)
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
        if what.stage is not Stage.MANIFEST:
            return
        results = evaluations(self.step, what.health)
        replaced = {*self.checks, *(each.check_name for each in results)}
        plans.remove_checks_outside_run(instance, event.asset_key, partition, replaced)
        for evaluation in results:
            if what.asked and evaluation.check_name in self.checks:
                yield evaluation
            else:
                plans.report_check_outside_run(instance, evaluation)
