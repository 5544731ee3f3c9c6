"""The daemon's sensors, on a real Dagster instance."""

import subprocess
import sys
import threading

import dagster as dg
import pytest

from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.defs.liveness import fail_dead_runs, lock_step
from scrapegate.pipeline_assets.defs.names import REQUESTED_TAG
from scrapegate.pipeline_assets.defs.partitions import range_tags
from tests.alerts.inbox import run_days


@pytest.fixture
def instance(world):
    with open_instance(world.project) as instance:
        yield instance


@pytest.fixture
def definitions(world):
    return project_definitions(world.project)


@pytest.fixture
def tick(definitions, instance):
    def tick(name):
        return definitions.resolve_sensor_def(name)(dg.build_sensor_context(instance))

    return tick


@pytest.fixture
def notice_failure(definitions, instance):
    def notice_failure():
        (run,) = instance.get_runs(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]), limit=1)
        (entry,) = instance.all_logs(run.run_id, dg.DagsterEventType.RUN_FAILURE)
        context = dg.build_run_status_sensor_context("failed", entry.dagster_event, instance, run)
        definitions.resolve_sensor_def("alerts_failed_runs")(context.for_run_failure())

    return notice_failure


@pytest.fixture
def fail_to_start(world, definitions, instance):
    def fail_to_start():
        (tags,) = range_tags(world.source.tiles, ["boots", "hats"], world.today, world.today, 100)
        job = definitions.resolve_job_def("shop_run")
        run = instance.create_run_for_job(job, tags=job.run_tags | tags | {REQUESTED_TAG: str(world.today)})
        instance.report_run_failed(run, "No worker took it.")

    return fail_to_start


def test_the_sensors_are_on_by_default(definitions):
    assert [each.default_status for each in definitions.sensors] == [dg.DefaultSensorStatus.RUNNING] * 4


def test_the_daemon_reports_a_missed_run_and_shows_a_failed_alert(world, inbox, tick, set_time):
    run_days(world, 1)
    assert tick("alerts_check").skip_message == "Nothing new."
    set_time(2, "06:00")
    inbox.status = 503
    with pytest.raises(dg.Failure, match="could not be sent"):
        tick("alerts_check")
    inbox.status = 200
    assert "never started" in tick("alerts_check").skip_message
    tick("alerts_check")
    assert "never started" in inbox.only()


def test_a_failure_that_the_run_reported_is_not_reported_again(world, inbox, boots_cut, tick, notice_failure):
    assert world.cli("run").status == 3
    notice_failure()
    tick("alerts_check")
    tick("alerts_killed_runs")
    assert "1 tile held" in inbox.only()


def test_a_run_that_could_not_start_alerts_until_one_does(world, inbox, fail_to_start, notice_failure):
    fail_to_start()
    notice_failure()
    assert "It could not start: No worker took it." in inbox.only()
    run_days(world, 1)
    assert "recovered" in inbox.only()


def test_a_failed_run_of_a_users_asset_under_the_sources_name_is_not_ours(inbox, instance, notice_failure):
    theirs = dg.asset(key=["shop", "forecast"])(lambda: 1 / 0)
    job = dg.Definitions([theirs]).resolve_implicit_global_asset_job_def()
    job.execute_in_process(instance=instance, asset_selection=[theirs.key], raise_on_error=False)
    notice_failure()
    assert inbox.take() == []


def test_a_file_that_broke_under_the_daemon_alerts_once(world, inbox, tick, fail_to_start, notice_failure):
    fail_to_start()
    world.edit("type: money", "type: mony")
    notice_failure()
    tick("alerts_check")
    assert "fields.price.type" in inbox.only()


def test_a_killed_run_is_failed_and_alerts_once(world, inbox, instance, tick, notice_failure):
    fetching, released = threading.Event(), threading.Event()
    world.server.handler = lambda hit: fetching.set() or str(released.wait())
    with subprocess.Popen([sys.executable, "-m", "scrapegate", "run"]) as process:
        try:
            assert fetching.wait(120)
            tick("alerts_killed_runs")
            assert instance.get_runs()[0].status is dg.DagsterRunStatus.STARTED and inbox.take() == []
        finally:
            process.kill()
    released.set()
    tick("alerts_killed_runs")
    assert instance.get_runs()[0].status is dg.DagsterRunStatus.FAILURE
    notice_failure()
    tick("alerts_check")
    assert "it was killed" in inbox.only()


def test_a_run_that_the_daemon_launched_is_dead_only_if_its_step_never_ended(world, definitions, instance):
    run_id = instance.create_run_for_job(definitions.resolve_job_def("shop_run")).run_id
    assert fail_dead_runs(world.project, instance) == []
    with lock_step(world.project, instance, run_id):
        tags_if_killed = instance.get_run_by_id(run_id).tags
        assert fail_dead_runs(world.project, instance) == []
    assert fail_dead_runs(world.project, instance) == []
    re_execution = instance.create_run_for_job(definitions.resolve_job_def("shop_run"), tags=tags_if_killed)
    instance.add_run_tags(run_id, tags_if_killed)
    assert [run.run_id for run in fail_dead_runs(world.project, instance)] == [run_id]
    assert not instance.get_run_by_id(re_execution.run_id).is_finished
