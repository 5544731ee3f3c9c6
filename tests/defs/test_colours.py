"""Red means held or crashed, and green means published, whatever was launched and however it ended."""

import os
import random

import dagster as dg
import pytest
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run

from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.harness import MANIFEST, PUBLISHED, failure_of, materialised, only
from tests.pipeline.harness import day

HELD = {"2026-11-04|boots": "red", "2026-11-04|hats": "green"}


@pytest.fixture
def held(world, dagster, boots_cut):
    assert not dagster.materialise(4).success
    assert dagster.colours() == HELD


def test_days_with_no_archive_stay_grey_in_a_run_that_fails_for_a_hold(world, dagster):
    world.run(1, 2, 4, stages={Stage.RAW_PAGES})
    world.shop.keep_only("boots", 9)
    world.run(6, stages={Stage.RAW_PAGES})
    world.go_to(8)
    assert not dagster.materialise(1, 7).success
    dagster.assert_agrees_with_status()
    for stage in Stage:
        assert {key[8:10] for key in dagster.colours(stage)} == {"01", "02", "04", "06"}
    assert set(dagster.check_states("values")) == {"SUCCEEDED"}


def test_a_backfill_of_nothing_but_gaps_is_no_failure(world, dagster):
    world.go_to(5)
    for selection in only(*Stage), only("published"):
        result = dagster.materialise(1, 3, selection)
        assert result.success and not materialised(result)
    assert dagster.colours(Stage.MANIFEST) == {}


def test_a_typo_fails_the_run_in_our_words_and_changes_no_colour(world, dagster, held):
    world.edit("type: money", "type: mony")
    assert "shop.yaml:17: fields.price.type" in failure_of(dagster.materialise(4)).description
    assert dagster.colours() == HELD
    assert dagster.check_states("volume") == {
        "FAILED": {"2026-11-04|boots"},
        "SUCCEEDED": {"2026-11-04|hats"},
    }


def test_a_hold_that_is_found_without_selecting_published_turns_it_red(world, dagster, boots_cut):
    for stage in list(Stage)[:4]:
        dagster.materialise(4, selection=only(stage.value).without_checks())
    assert dagster.colours() == {"2026-11-04|boots": "red"}
    assert dagster.colours(Stage.MANIFEST) == HELD
    assert dagster.check_states("volume")["FAILED"] == {"2026-11-04|boots"}


def test_a_hold_that_ends_without_publishing_is_no_longer_red(world, dagster, held):
    world.shop.stock["boots"] = type(world.shop)().stock["boots"]
    assert dagster.materialise(4, selection=only("raw_pages")).success
    assert dagster.colours() == HELD
    assert dagster.materialise(4, selection=only("records")).success
    assert world.status().verdict == "pending" and dagster.colours() == {"2026-11-04|hats": "green"}


@pytest.mark.parametrize("end", ["report_run_failed", "report_run_canceled"])
def test_the_sensor_undoes_the_colours_of_a_run_that_never_started(world, dagster, instance, end):
    world.run(1, 2, 3, stages={Stage.RAW_PAGES})
    world.shop.keep_only("boots", 9)
    world.go_to(5)
    dagster.materialise(1, 5)
    assert dagster.sync() == []
    before = dagster.colours()
    run = instance.create_run_for_job(
        dagster.definitions.resolve_job_def("shop_run"), tags=dagster.tags(1, 5)
    )
    assert dagster.sync() == [] and set(dagster.colours().values()) == {"blue"}
    getattr(instance, end)(run)
    dagster.colours()
    assert dagster.sync() == []
    assert dagster.colours() == before
    dagster.assert_agrees_with_status()


def test_the_sensor_shows_days_that_ran_elsewhere_and_changes_no_data(world, dagster, boots_cut):
    world.run(4)
    stored = world.project.store.objects("ledgers")
    (first,) = dagster.sync()
    assert "16 to 24 expected" in failure_of(first).description
    dagster.assert_agrees_with_status()
    assert dagster.sync() == [] and world.project.store.objects("ledgers") == stored
    world.accept()
    (second,) = dagster.sync()
    assert second.success and {key for _, key in materialised(second)} == {"2026-11-04|boots"}
    dagster.assert_agrees_with_status()
    assert world.sql("SELECT count(*) FROM records", fresh=False) == [(29,)]


def test_a_file_that_is_broken_at_a_reload_is_red_and_keeps_its_assets_and_schedule(
    world, dagster, instance, held
):
    world.edit("type: money", "type: mony")
    dagster.reload()
    (result,) = dagster.sync()
    key = dg.AssetKey(["shop", "source_file"])
    assert "fields.price.type" in failure_of(result).description
    assert instance.get_latest_planned_materialization_info(key).run_id == result.run_id
    assert dagster.sync() == [] and dagster.colours() == HELD
    world.edit("type: mony", "type: money")
    assert ("source_file", "None") in materialised(dagster.sync()[0])
    world.go_to(5)
    dagster.run_schedule()
    assert world.status("hats").published_day == day(5)
    dagster.reload()
    assert dagster.sync() == [] and key not in instance.get_asset_keys()


def last_results(instance):
    keys = (dg.AssetCheckKey(MANIFEST, name) for name in ("volume", "values"))
    return [instance.get_latest_asset_check_evaluation_record(key).evaluation.passed for key in keys]


def overview(instance, key):
    shown = instance.get_latest_materialization_event(key).asset_materialization.metadata
    return {name: each.value for name, each in shown.items()}


def test_an_overview_speaks_for_the_whole_source(world, dagster, instance, held):
    assert overview(instance, MANIFEST)["tile's verdict"] == "held" and last_results(instance) == [
        False,
        True,
    ]
    assert overview(instance, PUBLISHED)["dagster/row_count"] == 40
    assert "1 held" in overview(instance, PUBLISHED)["all tiles"]
    assert dagster.materialise(4, tiles=["hats"]).success
    shown = overview(instance, MANIFEST)
    assert shown["all tiles"].startswith("After this run: 1 held, 1 published. 40 rows in all. See [boots]")
    assert "partition=2026-11-04%7Cboots" in shown["all tiles"]
    assert last_results(instance) == [False, True]


def test_a_run_that_waited_in_the_queue_has_the_last_word_on_its_checks(world, dagster, instance, held):
    job = dagster.definitions.resolve_job_def("shop_run")
    waiting = instance.create_run_for_job(job, tags=dagster.tags(4, tiles=["boots"]))
    assert dagster.materialise(4, tiles=["hats"]).success
    world.shop.stock["boots"] = type(world.shop)().stock["boots"]
    assert execute_run(InMemoryJob(job), waiting, instance).success
    assert dagster.check_states("volume") == {"SUCCEEDED": {"2026-11-04|boots", "2026-11-04|hats"}}
    assert last_results(instance) == [True, True]


def test_an_old_hold_does_not_make_the_overview_red(world, dagster, instance, held):
    world.shop.stock["boots"] = type(world.shop)().stock["boots"]
    world.go_to(5)
    assert dagster.materialise(5).success and not dagster.materialise(4).success
    assert last_results(instance) == [True, True]
    assert overview(instance, MANIFEST)["all tiles"] == "After this run: 2 published. 40 rows in all."
    assert "all tiles" not in overview(instance, PUBLISHED)


def test_a_later_day_that_a_decision_releases_turns_green_outside_the_run(world, dagster, instance, held):
    world.go_to(5)
    dagster.materialise(5)
    result = dagster.decide("accept", tile="boots", day=str(day(4)))
    assert result.success and {key for _, key in materialised(result)} == {"2026-11-04|boots"}
    for number in 4, 5:
        key = f"{day(number)}|boots"
        assert dagster.colours()[key] == "green"
        for asset in MANIFEST, PUBLISHED:
            run = instance.get_run_by_id(instance.get_latest_planned_materialization_info(asset, key).run_id)
            assert run is None or run.is_success


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(int(os.environ.get("SCRAPEGATE_TEST_LIVES", 1))))
def test_colours_agree_with_status_after_any_sequence(world, dagster, seed):
    chance, whole = random.Random(seed), {name: dict(each) for name, each in world.shop.stock.items()}
    world.run(1, 2, stages={Stage.RAW_PAGES})
    today, edit = 3, ["{jsonld: Product.name}, {css: h1}", "{css: main dd}"]
    world.go_to(today)
    for _ in range(12):
        tile, first = chance.choice(["boots", "hats"]), chance.randint(1, today)
        match chance.choice(
            ["day", "day", "cut", "mend", "backfill", "backfill", "accept", "edit", "elsewhere"]
        ):
            case "day":
                world.go_to(today := today + chance.randint(0, 2))
                dagster.materialise(today)
            case "cut":
                world.shop.keep_only(tile, 6)
                dagster.materialise(today)
            case "mend":
                world.shop.stock[tile] = dict(whole[tile])
                world.cli("run", "--tile", tile)
            case "backfill":
                stages = chance.sample(list(Stage), chance.randint(1, 5))
                dagster.materialise(
                    first, chance.randint(first, today), only(*stages), chance.choice([[tile], None])
                )
            case "accept":
                dagster.decide("accept", tile=tile)
            case "edit":
                world.edit(*edit)
                edit.reverse()
                dagster.materialise(first, today)
            case "elsewhere":
                world.reparse(*range(first, today + 1))
                dagster.sync()
        dagster.assert_agrees_with_status()
