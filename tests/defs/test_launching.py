"""Every way to launch a run does what was asked, also after the source file has changed without a reload."""

import dagster as dg
import pytest
from dagster._core.definitions.definitions_load_context import DefinitionsLoadContext, DefinitionsLoadType
from dagster._core.definitions.repository_definition.repository_definition import RepositoryLoadData

from scrapegate.pipeline_assets.defs.location import Location, save_location
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.harness import failure_of, materialised, only
from tests.pipeline.harness import day

HATS = "  hats: {category: hats}\n"


@pytest.fixture(autouse=True)
def small_shop(world):
    world.shop.keep_only("hats", 3)


def test_a_jobs_backfill_runs_its_range_and_not_its_first_partition(world, dagster):
    world.run(1, 2, 3, stages={Stage.RAW_PAGES})
    first_partition = {"dagster/partition/day": str(day(1)), "dagster/partition/tile": "boots"}
    result = dagster.run("shop_reparse", tags=dagster.tags(1, 3, ["hats"]) | first_partition)
    assert result.success and dagster.colours() == {f"{day(n)}|hats": "green" for n in (1, 2, 3)}


def test_a_run_of_one_partition_and_one_of_none(world, dagster):
    assert dagster.run(
        "shop_run", partition_key=dg.MultiPartitionKey({"day": str(day(1)), "tile": "hats"})
    ).success
    assert dagster.colours() == {"2026-11-01|hats": "green"}
    world.go_to(2)
    assert dagster.run("shop_run").success
    assert [world.status(tile).published_day for tile in ("boots", "hats")] == [day(2)] * 2


def test_a_good_run_logs_no_complaint_and_shows_no_hash_tags(world, dagster, instance):
    assert world.cli("run").status == 0
    (run,) = instance.get_runs()
    assert not [each for each in instance.all_logs(run.run_id) if "did not yield" in each.user_message]
    assert {tag for tag in run.tags if "dagster/" not in tag} == {
        "scrapegate/source",
        "scrapegate/requested_on",
    }


def test_a_commands_run_belongs_to_the_code_location_that_has_the_project(world, instance):
    world.cli("run", "--tile", "hats")
    save_location(instance, world.project, Location("analytics", names=Names.for_embedding("web")))
    world.cli("run", "--tile", "hats")
    theirs, ours = (
        (run.tags_for_storage()[".dagster/repository"], run.job_name) for run in instance.get_runs()
    )
    assert ours == ("__repository__@pipeline_assets.definitions", "shop_run")
    assert theirs == ("__repository__@analytics", "web_shop_run")
    assert instance.get_materialized_partitions(dg.AssetKey(["web", "shop", "published"])) == {
        "2026-11-01|hats"
    }


def test_a_schedule_runs_the_tiles_that_the_file_has_now(world, dagster):
    dagster.run_schedule()
    world.shop.stock["shoes"] = {"S1": ("Clog", "12.00")}
    world.edit(HATS, "  shoes: {category: shoes}\n")
    world.go_to(2)
    (result,) = dagster.run_schedule()
    assert [world.status(tile).published_day for tile in ("boots", "shoes")] == [day(2)] * 2
    assert "scrapegate retire shop hats" in failure_of(result).description
    assert "2026-11-02|hats" not in dagster.colours()
    dagster.reload()
    assert dagster.colours()["2026-11-02|shoes"] == "green"
    assert dagster.sync() == []


def test_a_schedule_that_has_left_the_file_launches_nothing(world, dagster):
    assert dagster.tick_schedule().run_requests
    world.edit('schedule: "0 3 * * *"\n', "")
    assert "Reload" in dagster.tick_schedule().skip_message
    world.path.unlink()
    assert not dagster.tick_schedule().run_requests


@pytest.mark.parametrize("edit", [(HATS, ""), ("tiles:\n", "tiles: [\n"), ("2026-11-01", "2026-11-02")])
def test_a_runs_process_gets_the_definitions_that_the_run_was_planned_with(world, dagster, edit):
    with DefinitionsLoadContext.scoped(DefinitionsLoadContext(DefinitionsLoadType.INITIALIZATION)) as loading:
        planned_with = dagster.partitions
    world.go_to(2)
    world.edit(*edit)
    data = RepositoryLoadData(reconstruction_metadata=loading.get_pending_reconstruction_metadata())
    with DefinitionsLoadContext.scoped(DefinitionsLoadContext(DefinitionsLoadType.RECONSTRUCTION, data)):
        dagster.reload()
    assert dagster.partitions == planned_with


def test_without_a_start_date_the_days_begin_with_the_first_run_of_any_tile(world, dagster):
    world.edit("start_date: 2026-11-01\n", "")
    world.go_to(20)
    assert dagster.partitions.get_first_partition_key() == "2026-11-20|boots"
    world.stages([20], tiles=["hats"])
    world.go_to(23)
    dagster.reload()
    assert dagster.partitions.get_first_partition_key() == "2026-11-20|boots"


def test_materialising_a_held_partition_after_a_mend_reads_it_again(world, dagster):
    world.run(1, 2, 3)
    world.shop.rewrite = lambda _, html: html.replace('"offers"', '"offer"').replace(
        'testid="price', 'testid="cost'
    )
    world.go_to(4)
    assert not dagster.materialise(4, tiles=["boots"]).success
    world.edit(
        """{css: '[data-testid="price"]'}""",
        """{css: '[data-testid="price"]'}, {jsonld: Product.offer.price}""",
    )
    world.server.log.clear()
    result = dagster.materialise(4, selection=only("published"), tiles=["boots"])
    assert (
        result.success
        and world.server.log == []
        and set(materialised(result)) == {("published", "2026-11-04|boots")}
    )
    assert dagster.colours() == dagster.colours(Stage.MANIFEST) == {"2026-11-04|boots": "green"}
