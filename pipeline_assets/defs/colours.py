"""Keeps red for the days that are held or have crashed. `plans` says how Dagster decides what is red."""

from collections.abc import Collection
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Self

import dagster as dg

from scrapegate.pipeline_assets.defs import plans
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.health.state import day_state
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import readable_ledgers

# `manifest` is red as well as `published`, since the UI shows the details only of a partition that was materialised.
RED_STAGES = (Stage.MANIFEST, Stage.PUBLISHED)


@dataclass
class RunColours(AbstractContextManager["RunColours"]):
    """However its `with` ends, it leaves `red` to turn red when the run fails, and nothing else."""

    context: dg.OpExecutionContext
    names: Names
    project: Project
    source: str
    # What the run is for.
    partitions: Collection[str]
    stages: Collection[Stage]
    materialised: dict[Stage, set[str]] = field(default_factory=lambda: {stage: set() for stage in Stage})
    red: list[str] = field(default_factory=list)
    # Whether some day has changed without being published or held, so that an earlier run's red may be out of date.
    has_pending: bool = False

    def __enter__(self) -> Self:
        # Dagster has planned them only if the run's tags name them. Without a plan, the sensor would not leave them
        # to this run, and the banner of an earlier failed run would stay.
        for stage in RED_STAGES:
            if stage in self.stages and not self.context.has_partitions:
                plans.plan(self.context, self._key(stage), self.partitions)
        return self

    def __exit__(self, *error: object) -> None:
        instance, run_id = self.context.instance, self.context.run_id
        for stage in self.stages:
            plans.remove_plans(
                instance, self._key(stage), run_id, {*self.partitions} - self.materialised[stage]
            )
        plans.remove_check_plans(instance, self._key(Stage.MANIFEST), run_id)
        if self.has_pending:
            clear_false_red(instance, self.names, self.project, self.source)
        for stage in RED_STAGES:
            plans.plan(self.context, self._key(stage), self.red)

    def _key(self, stage: Stage) -> dg.AssetKey:
        return self.names.asset_key(self.source, stage)


def clear_false_red(instance: dg.DagsterInstance, names: Names, project: Project, source: str) -> None:
    """For what earlier runs left red: one that was killed or could not start, or a hold that is over."""
    ledgers, unreadable = readable_ledgers(project.store, source)
    if unreadable:
        return  # Nobody knows which of their days are held.
    failures = {
        partition_key(day, tile)
        for tile, ledger in ledgers.items()
        for day, entry in ledger.days.items()
        if day_state(entry).is_failure
    }
    for stage in Stage:
        plans.clear_red(instance, names.asset_key(source, stage), but=failures if stage in RED_STAGES else ())
    plans.remove_check_plans(instance, names.asset_key(source, Stage.MANIFEST))
