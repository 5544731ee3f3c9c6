"""The asset `delivered`, which a source has if its file names a warehouse.

It is part of the stages' step, since a held tile fails that step and its neighbours must still be delivered. It has no
partitions, since each delivery brings the whole table up to date.
"""

from collections.abc import Generator

import dagster as dg

from scrapegate.pipeline_assets.defs import plans
from scrapegate.pipeline_assets.defs.names import DELIVERED, Names
from scrapegate.pipeline_assets.defs.step import Step
from scrapegate.pipeline_assets.delivery.delivering import deliver
from scrapegate.pipeline_assets.health.assessing import delivery_health
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.run import Stage


def delivered_spec(names: Names, source: str) -> dg.AssetSpec:
    return dg.AssetSpec(
        names.asset_key(source, DELIVERED),
        deps=[names.asset_key(source, Stage.PUBLISHED)],
        description="The published records, in the warehouse. Each run replaces the tiles that differ, in one "
        "transaction. If it is red, the warehouse keeps the rows that it had, and the next run catches up.",
        kinds={"dlt"},
        skippable=True,
    )


def is_asked_for(context: dg.AssetExecutionContext, delivered: dg.AssetKey) -> bool:
    """A backfill keeps the asset for a last run, which it leaves out if a partition is held. So each run delivers."""
    backfill_id = context.run.tags.get("dagster/backfill")
    backfill = context.instance.get_backfill(backfill_id) if backfill_id else None
    return delivered in {*context.selected_asset_keys, *((backfill and backfill.asset_selection) or ())}


def run_delivery(step: Step) -> Generator[dg.AssetMaterialization, None, list[TileHealth]]:
    """Returns the failure, if there was one."""
    key, done = step.asset_key(DELIVERED), deliver(step.project, step.source)
    if done.error:
        step.context.log.error(done.error)
        # The run of a decision has not planned it, and only what was planned turns red.
        plans.plan(step.context, key, [None])
        failures = delivery_health(step.project, step.source)
        for each in failures:
            step.terminal.on_result(each)
        return failures
    step.context.log.info(done.sentence)
    step.terminal.on_delivery(done.sentence)
    figures: dict[str, str | int] = {"tiles sent": len(done.sent.tiles), "rows sent": done.rows}
    event = dg.AssetMaterialization(key, metadata={"dagster/table_name": done.table, **figures})
    if key in step.context.selected_asset_keys:
        yield event
    else:
        # Otherwise a backfill would start the assets after this one before its other runs had ended.
        plans.report_outside_run(step.context.instance, event)
    return []
