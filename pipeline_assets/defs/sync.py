"""Brings Dagster's colours into line with the store, after what no run of this instance could report.

That is a run which was killed or could not start, one that went into another instance, a renamed tile, or a source
file that does not load.
"""

import time
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import dagster as dg
import msgspec
from dagster._core.definitions.data_version import DATA_VERSION_TAG

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs import metadata, plans
from scrapegate.pipeline_assets.defs.colours import RED_STAGES, RunColours, clear_false_red
from scrapegate.pipeline_assets.defs.events import Event, RunEvents
from scrapegate.pipeline_assets.defs.execution import fail_for, refresh_file
from scrapegate.pipeline_assets.defs.location import Location, save_location
from scrapegate.pipeline_assets.defs.names import SOURCE_FILE, SOURCE_TAG, Names
from scrapegate.pipeline_assets.defs.outlines import Outline
from scrapegate.pipeline_assets.defs.partitions import partition_key, show_tiles
from scrapegate.pipeline_assets.defs.step import Step, plain_failures, project_of
from scrapegate.pipeline_assets.health.assessing import tile_health
from scrapegate.pipeline_assets.health.state import day_state
from scrapegate.pipeline_assets.stages.result import stored_result
from scrapegate.pipeline_assets.stages.run import ALL_STAGES
from scrapegate.pipeline_assets.stored.tile import TileStore, readable_tiles
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import StoredObject, digest, segment
from scrapegate.resources.tile_list import tile_list_folder

_EVERY_SECONDS = 30
# About a minute's work. The sensor launches another run for the rest.
_PARTITIONS_A_RUN = 1_000
# In the sensor's cursor, it marks the sources that have a `source_file` asset.
_BROKEN = "broken "


class SyncConfig(dg.Config):
    source: str


def out_of_date(
    instance: dg.DagsterInstance, names: Names, project: Project, outline: Outline
) -> list[tuple[TileStore, date]]:
    """The newest days that Dagster does not show as the ledgers have them, but for those that a run is at work on."""
    keys = [names.asset_key(outline.name, stage) for stage in RED_STAGES]
    planned = [plans.open_plans(instance, key) for key in keys]
    manifests, publications = (_versions(instance, key) for key in keys)
    found, shown = [], set(outline.tiles_in(instance, names))
    for name, tile in readable_tiles(project.store, outline.name)[0].items():
        for day, entry in tile.ledger.days.items() if name in shown else ():
            partition, state = partition_key(day, name), day_state(entry)
            runs = [each.get(partition) for each in planned]
            if entry.pruned or day < outline.start or any(run and not run.is_finished for run in runs):
                continue
            # An event of 0.1.0 has no version.
            current = ("", entry.verdict_ref.id) if entry.verdict_ref and not entry.error else None
            is_red = all(run and run.status is dg.DagsterRunStatus.FAILURE for run in runs)
            if (
                (state.is_failure and not is_red)
                or (current and manifests.get(partition) not in current)
                or (current and state.is_published and publications.get(partition) not in current)
            ):
                found.append((tile, day))
    return sorted(found, key=lambda each: each[1])[-_PARTITIONS_A_RUN:]


def _versions(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[str, str]:
    """By materialised partition, the id of the verdict that it shows."""
    tags = instance.event_log_storage.get_latest_tags_by_partition(
        key, dg.DagsterEventType.ASSET_MATERIALIZATION, [DATA_VERSION_TAG]
    )
    return {
        each: tags.get(each, {}).get(DATA_VERSION_TAG, "")
        for each in instance.get_materialized_partitions(key)
    }


def sync_job(names: Names, outlines: dict[str, Outline]) -> dg.JobDefinition:
    @dg.op(name=names.shared("show_stored_days"), out={}, required_resource_keys={names.resource_key})
    def show_stored_days(context: dg.OpExecutionContext, config: SyncConfig) -> Iterator[Event]:
        project, outline = project_of(context, names), outlines[config.source]
        file_key = names.asset_key(outline.name, SOURCE_FILE)
        if outline.error:
            plans.plan(context, file_key, [None])
        with plain_failures():
            step = Step(context, names, project, project.source(outline.name))
        if outline.error:
            yield dg.AssetMaterialization(file_key, metadata=metadata.MENDED)
        days = out_of_date(context.instance, names, project, outline)
        partitions, results = [partition_key(day, tile.name) for tile, day in days], []
        with RunColours(context, names, project, outline.name, partitions, ALL_STAGES) as colours:
            events = RunEvents(step, colours, CHECKS)
            for tile, day in days:
                results.append(health := tile_health(step.source, tile, day))
                yield from events.add(stored_result(tile, day), health)
            yield from events.finish(refresh_file(step) if days else None)
        fail_for(step, [each for each in results if each.verdict.is_failure])

    @dg.job(
        name=names.shared("sync"),
        description="Shows in Dagster what is stored, and changes no data. It fails if it has a held day or a broken "
        "source file to show. A sensor launches it.",
        executor_def=dg.in_process_executor,
    )
    def sync() -> None:
        show_stored_days()

    return sync


def sync_sensor(
    project: Project, names: Names, outlines: dict[str, Outline], job: dg.JobDefinition
) -> dg.SensorDefinition:
    @dg.sensor(
        name=names.shared("sync_partitions"),
        job_name=job.name,
        minimum_interval_seconds=_EVERY_SECONDS,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def sync_partitions(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Keeps each partition's colour in line with `scrapegate status`."""
        instance = context.instance
        if context.code_location_origin and context.repository_name:
            location = Location(context.code_location_origin.location_name, context.repository_name, names)
            save_location(instance, project, location)
        seen, requests = msgspec.json.decode(context.cursor or "{}", type=dict[str, str]), []
        deadline = time.monotonic() + _EVERY_SECONDS
        for name in [each for each in seen if seen[each].startswith(_BROKEN)]:
            if name not in outlines or not outlines[name].error:
                # The catalog goes on listing an asset that has events, even when it is no longer defined.
                instance.wipe_assets([names.asset_key(name, SOURCE_FILE)])
                del seen[name]
        for name, change in _changes(instance, names, project, outlines).items():
            if seen.get(name) != change and time.monotonic() < deadline:
                seen[name] = change
                if outlines[name].discovers:
                    # A file that no longer loads is reported elsewhere.
                    with suppress(UsageError):
                        show_tiles(instance, names.tile_partitions(name), project.source(name).tile_list)
                clear_false_red(instance, names, project, name)
                if request := _request(instance, names, project, outlines[name], job):
                    requests.append(request)
        return dg.SensorResult(requests, cursor=msgspec.json.encode(seen).decode())

    return sync_partitions


def _changes(
    instance: dg.DagsterInstance, names: Names, project: Project, outlines: dict[str, Outline]
) -> dict[str, str]:
    """By source, a digest that changes whenever its colours may have gone wrong. It reads no ledger."""
    ended_badly = [
        each.storage_id
        for kind in (dg.DagsterEventType.RUN_FAILURE, dg.DagsterEventType.RUN_CANCELED)
        for each in instance.fetch_run_status_changes(kind, limit=1).records
    ]
    ledgers: dict[str, list[StoredObject]] = {}
    for each in project.store.objects("ledgers"):
        ledgers.setdefault(each.key.split("/")[1], []).append(each)

    def change(outline: Outline) -> str:
        records = instance.get_asset_records([names.asset_key(outline.name, stage) for stage in RED_STAGES])
        shown = sorted(each.asset_entry.last_materialization_storage_id or 0 for each in records)
        found = project.store.objects(tile_list_folder(outline.name)) if outline.discovers else []
        stored = ledgers.get(segment(outline.name), []) + found
        return digest(outline, stored, shown, ended_badly, _occasion(project, outline))

    return {name: (_BROKEN if each.error else "") + change(each) for name, each in outlines.items()}


def _occasion(project: Project, outline: Outline) -> tuple[date, list[int]]:
    """Today, and when the source's file was last saved. What a run could not mend is tried again when this changes."""
    paths = project.source_files().get(outline.name, [])
    return clock.today(outline.timezone), [path.stat().st_mtime_ns for path in paths if path.exists()]


def _request(
    instance: dg.DagsterInstance, names: Names, project: Project, outline: Outline, job: dg.JobDefinition
) -> dg.RunRequest | None:
    days = out_of_date(instance, names, project, outline)
    if not days and not outline.error:
        return None
    work = [(tile.name, day, tile.ledger.days[day]) for tile, day in days]
    return dg.RunRequest(
        run_key=digest(outline.name, work, _occasion(project, outline)),
        run_config={"ops": {job.nodes[0].name: {"config": {"source": outline.name}}}},
        # Runs that fetch go first.
        tags={SOURCE_TAG: outline.name, "dagster/priority": "-1"},
    )
