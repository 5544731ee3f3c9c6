"""The definitions, run in a real Dagster instance as the UI, schedules and backfills run them."""

from datetime import UTC, datetime, timedelta

import dagster as dg
import pytest

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.defs.names import REQUESTED_TAG
from scrapegate.pipeline_assets.defs.partitions import MAX_PARTITIONS, first_day, range_tags
from scrapegate.pipeline_assets.defs.retries import requested_on
from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.harness import MANIFEST, materialised, only
from tests.pipeline.harness import SOURCE, day

ROWS = "SELECT _tile, _day, count(*) FROM records GROUP BY ALL ORDER BY 1"


def test_each_source_has_five_described_assets_and_its_checks(world):
    world.edit("locale:", "description: Boots and hats.\nlocale:")
    graph = project_definitions(world.project).resolve_asset_graph()
    assert {key.path[1] for key in graph.get_all_asset_keys()} == set(Stage)
    for node in graph.asset_nodes:
        assert node.description.startswith("Boots and hats.")
        assert node.partitions_def.partition_dimension_names == ["day", "tile"]
    blocking = {key.name: graph.get_check_spec(key).blocking for key in graph.asset_check_keys}
    assert blocking == {name: name != "tier_drift" for name in CHECKS}


def test_a_held_tile_is_red_with_its_reason_and_its_neighbour_green(world, dagster, boots_cut):
    result = dagster.materialise(4)
    assert not result.success
    assert dagster.check_states("volume") == {
        "FAILED": {"2026-11-04|boots"},
        "SUCCEEDED": {"2026-11-04|hats"},
    }
    shown = materialised(result)
    assert ("published", "2026-11-04|boots") not in shown
    assert shown["published", "2026-11-04|hats"]["dagster/partition_row_count"].value == 20
    assert shown["records", "2026-11-04|boots"]["preview"].records[0].data["price"] == "20.50 GBP"
    assert "The tile has 9 rows" in shown["manifest", "2026-11-04|boots"]["why: volume.fall"].value


@pytest.mark.parametrize(
    "selection",
    [
        only("published"),
        dg.AssetSelection.all().without_checks(),
        only("manifest", "published").without_checks(),
    ],
    ids=["only published", "without checks", "both without checks"],
)
def test_no_selection_publishes_a_bad_tile(world, dagster, boots_cut, selection):
    assert not dagster.materialise(4, selection=selection).success
    assert world.sql(ROWS, fresh=False) == [("boots", day(3), 20), ("hats", day(4), 20)]


@pytest.mark.parametrize(
    "crashing",
    ["scrapegate.checks.rules.null_rates.unseen_items", "scrapegate.pipeline_assets.stages.check.judge"],
)
def test_a_check_that_raises_publishes_nothing(world, dagster, monkeypatch, crashing):
    world.run(1)
    world.go_to(2)
    with monkeypatch.context() as patch:
        patch.setattr(crashing, lambda *_: 1 / 0)
        assert not dagster.materialise(2).success
    assert world.sql(ROWS, fresh=False) == [("boots", day(1), 20), ("hats", day(1), 20)]
    assert "ZeroDivisionError" in world.status().failed[0]["reason"]
    assert dagster.colours() == {"2026-11-02|boots": "red", "2026-11-02|hats": "red"}
    assert dagster.materialise(2, selection=only("published")).success


def test_each_asset_can_be_materialised_alone(world, dagster):
    assert not dagster.materialise(1, selection=only("published")).success
    for stage in Stage:
        requests = len(world.server.log)
        result = dagster.materialise(1, selection=only(stage.value).without_checks())
        assert result.success
        assert {name for name, _ in materialised(result)} == {stage}
        assert (len(world.server.log) > requests) == (stage is Stage.RAW_PAGES)
        assert (world.status().verdict == "published") == (stage is Stage.PUBLISHED)
    assert dagster.materialise(1, selection=dg.AssetSelection.checks_for_assets(MANIFEST)).success
    assert dagster.check_states("values") == {"SUCCEEDED": {"2026-11-01|boots", "2026-11-01|hats"}}


def test_a_backfill_of_all_five_assets_over_past_days_makes_no_request(world, dagster):
    world.run(1, 3, stages={Stage.RAW_PAGES})
    world.go_to(5)
    world.server.log.clear()
    result = dagster.materialise(1, 4)
    assert result.success and world.server.log == []
    assert {key[:10] for _, key in materialised(result)} == {"2026-11-01", "2026-11-03"}
    assert world.sql(ROWS, fresh=False) == [("boots", day(3), 20), ("hats", day(3), 20)]


def test_a_backfill_in_reverse_order_leaves_the_newest_day_current(world, dagster):
    world.run(1, 2, 3, stages={Stage.RAW_PAGES})
    world.go_to(4)
    for number in (3, 2, 1):
        assert dagster.materialise(number).success
        assert world.sql(ROWS, fresh=False) == [("boots", day(3), 20), ("hats", day(3), 20)]
    assert world.sql("SELECT baseline_days FROM manifest WHERE tile = 'boots' ORDER BY day") == [
        (0,),
        (1,),
        (2,),
    ]


def test_the_schedule_asks_for_today_in_ranges(world, dagster):
    tiles = "".join(f"  t{n}: {{category: boots}}\n" for n in range(148))
    world.edit("tiles:\n", f"tiles:\n{tiles}")
    world.go_to(9)
    requests = dagster.tick_schedule().run_requests
    assert [each.run_key for each in requests] == [
        "2026-11-09|t0..2026-11-09|t99",
        "2026-11-09|t100..2026-11-09|hats",
    ]


def test_of_a_schedules_runs_the_last_fails_for_a_tile_that_has_vanished(world, instance):
    world.shop.keep_only("boots", 3)
    world.run(1)
    world.edit("  hats: {category: hats}\n", "  shoes: {category: boots}\n")
    world.go_to(2)
    job = project_definitions(world.project).resolve_job_def("shop_run")
    first, last = (
        job.execute_in_process(
            instance=instance, tags=tags | {"dagster/schedule_name": "shop_schedule"}, raise_on_error=False
        )
        for tags in range_tags(world.source.tiles, ["boots", "shoes"], day(2), day(2), 1)
    )
    assert first.success and not last.success and world.status("shoes").published_day == day(2)
    assert "scrapegate retire shop hats" in last.get_step_failure_events()[0].step_failure_data.error.message


def test_a_run_queued_across_midnight_fetches_for_the_day_it_was_requested_on(world, instance, monkeypatch):
    job = project_definitions(world.project).resolve_job_def("shop_run")
    (tags,) = range_tags(world.source.tiles, ["boots"], day(1), day(1), 100)
    world.go_to(2)
    assert job.execute_in_process(instance=instance, tags=tags | {REQUESTED_TAG: "2026-11-01"}).success
    assert (world.status().day, world.status().rows) == (day(1), 20)

    monkeypatch.delenv("SCRAPEGATE_NOW")
    first = instance.create_run_for_job(job, tags=tags | {REQUESTED_TAG: "2026-11-01"})
    again = instance.create_run_for_job(
        job, tags=first.tags, parent_run_id=first.run_id, root_run_id=first.run_id
    )
    created = instance.get_run_record_by_id(again.run_id).create_timestamp.replace(tzinfo=UTC)
    monkeypatch.setattr("scrapegate.resources.clock.now", lambda: datetime.now(UTC) + timedelta(days=1))
    assert requested_on(instance, again, "UTC") == created.date()


def test_a_broken_source_file_does_not_take_the_others_down(world):
    (world.path.parent / "bad-one.yaml").write_text("fields: {price: {type: mony}}\n")
    for awkward in ("type", "2nd-shop"):
        (world.path.parent / f"{awkward}.yaml").write_text(SOURCE.replace("URL", world.server.url))
    definitions = project_definitions(world.project)
    dg.Definitions.validate_loadable(definitions)
    graph = definitions.resolve_asset_graph()
    assert len(graph.get_all_asset_keys()) == 16
    assert (
        "bad-one.yaml:1: fields.price.type"
        in graph.get(dg.AssetKey(["bad__one", "source_file"])).metadata["error"]
    )


def test_the_window_that_dagster_sees_is_bounded(world):
    world.edit("tiles:\n", "tiles:\n" + "".join(f"  t{n}: {{category: boots}}\n" for n in range(998)))
    world.go_to(400)
    assert 90_000 < ((day(400) - first_day(world.project, world.source)).days + 1) * 1000 <= MAX_PARTITIONS
