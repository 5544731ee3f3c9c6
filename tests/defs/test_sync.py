"""The sensor that mends colours: it misses no change, does nothing twice, and leaves a user's own checks alone."""

from concurrent.futures import ThreadPoolExecutor

import dagster as dg
import pytest

from scrapegate.pipeline_assets.defs import execution, sync
from tests.defs.harness import MANIFEST, PUBLISHED, materialised, only

BOOTS = "2026-11-01|boots"


@pytest.fixture(autouse=True)
def one_tile(world):
    world.edit("  hats: {category: hats}\n", "")


@pytest.fixture
def meanwhile(monkeypatch):
    """Calls a function in the next run, once its days are stored and before they are reported as published."""

    def arrange(function):
        def interrupted(step):
            monkeypatch.setattr(execution, "refresh_file", sync.refresh_file)
            with ThreadPoolExecutor() as thread:
                thread.submit(function).result()
            return sync.refresh_file(step)

        monkeypatch.setattr(execution, "refresh_file", interrupted)

    return arrange


def test_it_leaves_today_to_a_run_that_was_launched_with_no_partition(dagster, meanwhile):
    launched = []
    meanwhile(lambda: launched.extend(dagster.sync()))
    assert dagster.run("shop_run").success and launched == []


def test_a_slow_run_cannot_leave_green_what_a_later_one_has_held(world, dagster, meanwhile):
    meanwhile(lambda: (world.shop.keep_only("boots", 9), dagster.materialise(1), dagster.sync()))
    assert dagster.materialise(1).success
    dagster.sync()
    assert world.status().verdict == "held" and dagster.colours() == {BOOTS: "red"}


def test_it_tries_again_once_a_mistake_that_stopped_it_is_mended(world, dagster):
    world.run(1)
    dagster.reload()
    world.edit("type: money", "type: mony")
    assert [each.success for each in dagster.sync()] == [False] and dagster.sync() == []
    world.edit("type: mony", "type: money")
    dagster.sync()
    assert dagster.colours() == {BOOTS: "green"}


def test_a_long_history_is_shown_in_several_runs_with_the_newest_days_first(world, dagster, monkeypatch):
    monkeypatch.setattr(sync, "_PARTITIONS_A_RUN", 1)
    world.run(1, 2)
    shown = [{key for run in dagster.sync() for _, key in materialised(run)} for _ in range(3)]
    assert shown == [{"2026-11-02|boots"}, {BOOTS}, set()]
    dagster.instance.wipe_assets([PUBLISHED])
    world.go_to(3)
    dagster.sync()
    assert dagster.colours() == {"2026-11-02|boots": "green"}


def test_a_users_own_check_that_crashed_keeps_its_result(dagster, instance):
    @dg.asset_check(asset=MANIFEST)
    def theirs():
        raise ZeroDivisionError

    own = dg.Definitions(
        asset_checks=[theirs], jobs=[dg.define_asset_job("both", only("manifest").upstream())]
    )
    job = dg.Definitions.merge(dagster.definitions, own).resolve_job_def("both")
    result = dagster.run(job, tags=dagster.tags(1))
    dagster.sync()
    assert instance.get_latest_asset_check_evaluation_record(theirs.check_key).run_id == result.run_id
