"""The world's project in a real Dagster instance, with its runs made in this process."""

import dagster as dg
from dagster._core.definitions.partitions.context import partition_loading_context
from dagster._core.storage.partition_status_cache import AssetPartitionStatus

from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.defs.partitions import range_tags
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.stages.run import Stage
from tests.pipeline.harness import day

MANIFEST, PUBLISHED = (dg.AssetKey(["shop", name]) for name in ("manifest", "published"))
_COLOURS = {
    AssetPartitionStatus.FAILED: "red",
    AssetPartitionStatus.MATERIALIZED: "green",
    AssetPartitionStatus.IN_PROGRESS: "blue",
    None: "grey",
}


def only(*stages):
    return dg.AssetSelection.assets(*(["shop", stage] for stage in stages))


def materialised(result):
    """By stage and partition, the metadata of what the run materialised."""
    events = (each.event_specific_data.materialization for each in result.get_asset_materialization_events())
    return {(each.asset_key.path[-1], str(each.partition)): each.metadata for each in events}


def failure_of(result):
    return result.get_step_failure_events()[0].step_failure_data.user_failure_data


def allowed_colours(health):
    """What `published` may show for a day that `status` describes thus. A pending day may have older rows."""
    if health.verdict in ("held", "crashed"):
        return {"red"}
    return (
        {"green"}
        if health.published_day == health.day
        else {"grey"}
        if health.verdict == "never_ran"
        else {"grey", "green"}
    )


class Dagster:
    """It keeps the definitions that it has loaded until `reload`, as the UI does."""

    def __init__(self, world, instance):
        self.world, self.instance = world, instance
        self._definitions, self._cursor, self._run_keys = None, None, set()

    @property
    def definitions(self):
        return self._definitions or self.reload()

    def reload(self):
        self._definitions = project_definitions(self.world.project)
        return self._definitions

    @property
    def partitions(self):
        return self.definitions.resolve_assets_def(PUBLISHED).partitions_def

    def tags(self, first, last=None, tiles=None):
        dimension = self.partitions.get_partitions_def_for_dimension("tile")
        every = dimension.get_partition_keys(dynamic_partitions_store=self.instance)
        (tags,) = range_tags(every, tiles or every, day(first), day(last or first), 1000)
        return tags

    def run(self, job, **options):
        found = self.definitions.resolve_job_def(job) if isinstance(job, str) else job
        return found.execute_in_process(instance=self.instance, raise_on_error=False, **options)

    def materialise(self, first, last=None, selection=None, tiles=None):
        job = dg.define_asset_job("chosen", selection or only(*Stage))
        job = dg.Definitions.merge(self.definitions, dg.Definitions(jobs=[job])).resolve_job_def("chosen")
        return self.run(job, tags=self.tags(first, last, tiles))

    def decide(self, job, **config):
        (op,) = self.definitions.resolve_job_def(job).nodes
        given = {"source": "shop", "who": "on call", "reason": "Checked"} | config
        return self.run(job, run_config={"ops": {op.name: {"config": given}}})

    def tick_schedule(self):
        context = dg.build_schedule_context(
            self.instance, repository_def=self.definitions.get_repository_def()
        )
        return self.definitions.resolve_schedule_def("shop_schedule").evaluate_tick(context)

    def run_schedule(self):
        named = {"dagster/schedule_name": "shop_schedule"}
        return [self.run("shop_run", tags=each.tags | named) for each in self.tick_schedule().run_requests]

    def sync(self):
        """A tick of the sensor, and the runs that it asks for."""
        context = dg.build_sensor_context(self.instance, self._cursor, definitions=self.definitions)
        tick = self.definitions.resolve_sensor_def("sync_partitions").evaluate_tick(context)
        requests = [each for each in tick.run_requests if each.run_key not in self._run_keys]
        self._cursor, self._run_keys = tick.cursor, self._run_keys | {each.run_key for each in requests}
        return [self.run("sync", run_config=each.run_config) for each in requests]

    def colours(self, stage=Stage.PUBLISHED):
        """Of the partitions that are not grey. It goes through Dagster's cache, as the UI does."""
        keys = self.partitions.get_partition_keys(dynamic_partitions_store=self.instance)
        found = self.instance.get_status_by_partition(
            dg.AssetKey(["shop", stage.value]), keys, self.partitions
        )
        return {str(key): _COLOURS[status] for key, status in (found or {}).items() if status}

    def check_states(self, check):
        key = dg.AssetCheckKey(MANIFEST, check)
        with partition_loading_context(dynamic_partitions_store=self.instance):
            state = self.instance.event_log_storage.get_asset_check_state([(key, self.partitions)])[key]
            found = {
                status.value: set(each.subset_value.get_partition_keys())
                for status, each in state.subsets.items()
            }
        return {status: keys for status, keys in found.items() if keys}

    def assert_agrees_with_status(self):
        world, shown = self.world, {stage: self.colours(stage) for stage in Stage}
        volume = self.check_states("volume")
        assert "EXECUTION_FAILED" not in volume
        for number in range(1, (world.today - day(0)).days + 1):
            for health in source_health(world.project.store, world.source, day(number)):
                key, allowed = f"{day(number)}|{health.tile}", allowed_colours(health)
                assert shown[Stage.PUBLISHED].get(key, "grey") in allowed, (key, health.verdict)
                red = {stage for stage in Stage if shown[stage].get(key) == "red"}
                assert red == ({Stage.MANIFEST, Stage.PUBLISHED} if "red" in allowed else set()), key
                if health.checks and not health.error:
                    fails = any(each["check"] == "volume" for each in health.failed + health.warnings)
                    assert key in volume["FAILED" if fails else "SUCCEEDED"]
