"""A source's assets and their checks, as one step that can run any part of them."""

from collections.abc import Iterator
from itertools import pairwise

import dagster as dg
from dagster._core.execution.plan.objects import TypeCheckData
from dagster._core.execution.plan.outputs import StepOutputData, StepOutputHandle

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.pipeline_assets.defs import metadata
from scrapegate.pipeline_assets.defs.delivering import delivered_spec, is_asked_for
from scrapegate.pipeline_assets.defs.events import Event
from scrapegate.pipeline_assets.defs.execution import Work, execute
from scrapegate.pipeline_assets.defs.names import DELIVERED, SCHEDULE_TAG, SOURCE_FILE, Names
from scrapegate.pipeline_assets.defs.outlines import Outline
from scrapegate.pipeline_assets.defs.partitions import PARTITIONS_A_RUN, days_and_tiles, names_partitions
from scrapegate.pipeline_assets.defs.retries import requested_on
from scrapegate.pipeline_assets.defs.step import Terminal, plain_failures, project_of
from scrapegate.pipeline_assets.stages.run import Stage

DESCRIPTIONS = {
    Stage.RAW_PAGES: "Every response of the tile's crawl, archived byte for byte. Only the day on which a run "
    "was requested is fetched. Any other day is read from the archive.",
    Stage.RECORDS: "One row for each item that the crawl found, read from the archive by today's source file. "
    "Each field has its status and its evidence.",
    Stage.QUARANTINE: "The rows that cannot be published, each with its reason and page.",
    Stage.MANIFEST: "How complete the tile's day is: why its crawl ended, its rows against the baseline, what "
    "became of every URL, and each field's statuses. A red partition says why it is held, and how to settle that.",
    Stage.PUBLISHED: "The records that consumers see. It demands a passing verdict for exactly these records. "
    "A red partition is held or has crashed, and its tile keeps its last good rows.",
}


def source_assets(names: Names, outline: Outline, terminal: Terminal) -> dg.AssetsDefinition:
    keys = {stage: names.asset_key(outline.name, stage) for stage in Stage}
    upstream = {stage: [keys[before]] for before, stage in pairwise(Stage)}
    partitions = outline.partitions(names)
    delivered = names.asset_key(outline.name, DELIVERED)
    links = metadata.links(names, outline.name)

    @dg.multi_asset(
        name=names.of_source(outline.name, "stages"),
        specs=[
            dg.AssetSpec(
                keys[stage],
                deps=upstream.get(stage),
                description="\n\n".join(filter(None, [outline.description, DESCRIPTIONS[stage], links])),
                kinds={"duckdb"} if stage is Stage.PUBLISHED else None,
                skippable=True,
                partitions_def=partitions,
            )
            for stage in Stage
        ]
        + ([delivered_spec(names, outline.name)] if outline.delivers else []),
        check_specs=[
            dg.AssetCheckSpec(
                name,
                asset=keys[Stage.MANIFEST],
                description=check.description,
                blocking=check.blocking,
                partitions_def=partitions,
            )
            for name, check in CHECKS.items()
        ],
        group_name=names.group(outline.name),
        backfill_policy=dg.BackfillPolicy.multi_run(PARTITIONS_A_RUN),
        required_resource_keys={names.resource_key},
        can_subset=True,
    )
    def stages(context: dg.AssetExecutionContext) -> Iterator[Event | dg.DagsterEvent | dg.Output[None]]:
        run, project = context.run, project_of(context.op_execution_context, names)
        every_tile = outline.tiles_in(context.instance, names)
        days, tiles = days_and_tiles(
            run.tags, every_tile, requested_on(context.instance, run, outline.timezone)
        )
        # A command that names tiles means only those, even if there are no others yet.
        is_whole = len(days) == 1 and len(tiles) >= len(every_tile) and not terminal.source
        selected = context.selected_asset_keys
        work = Work(
            tiles,
            days,
            stages={stage for stage in Stage if keys[stage] in selected},
            checks={key.name for key in context.selected_asset_check_keys},
            # The source file may have gained its warehouse since the definitions were loaded.
            delivers=is_asked_for(context, delivered)
            if outline.delivers
            else keys[Stage.PUBLISHED] in selected,
            rereads_held=context.job_name != names.of_source(outline.name, "judge"),
            scheduled=outline.tiles if SCHEDULE_TAG in run.tags else (),
            takes_new=outline.discovers and (is_whole or not names_partitions(run.tags)),
        )
        done = yield from execute(context.op_execution_context, names, project, outline.name, work, terminal)
        yield from _outputs(
            context, [*(keys[stage] for stage in Stage if stage in done), *selected & {delivered}]
        )

    return stages


def _outputs(
    context: dg.AssetExecutionContext, keys: list[dg.AssetKey]
) -> Iterator[dg.DagsterEvent | dg.Output[None]]:
    """Dagster skips a downstream step unless these assets have an output.

    A `dg.Output` would also materialise the run's whole range, days with no archive included, so this sends only
    the event that announces one.
    """
    step, assets = context.get_step_execution_context(), context.assets_def
    for key in keys:
        name = assets.get_output_name_for_asset_key(key)
        # The UI cannot show the log of a run in which an output has no type check.
        passed = TypeCheckData(True, name)  # type: ignore[no-untyped-call]
        output = StepOutputData(StepOutputHandle(step.step.key, name), passed)
        yield dg.DagsterEvent.step_output_event(step, output)
    for name, spec in assets.check_specs_by_output_name.items():
        if spec.key in context.selected_asset_check_keys:
            yield dg.Output(None, name)


def source_file_asset(names: Names, outline: Outline) -> dg.AssetsDefinition:
    """Stands for a source file that did not load, so that the UI says why."""

    @dg.asset(
        key=names.asset_key(outline.name, SOURCE_FILE),
        group_name=names.group(outline.name),
        description="This source's file has a mistake. Fix it, and reload the definitions.",
        metadata={"error": outline.error},
        required_resource_keys={names.resource_key},
    )
    def source_file(context: dg.AssetExecutionContext) -> dg.MaterializeResult[None]:
        with plain_failures():
            project_of(context.op_execution_context, names).source(outline.name)
        return dg.MaterializeResult(metadata=metadata.MENDED)

    return source_file
