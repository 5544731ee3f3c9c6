"""Discovered tiles get their partitions and colours with no reload."""

import dagster as dg
import pytest

from scrapegate.pipeline_assets.defs.builder import build_definitions
from tests.defs.harness import failure_of, materialised
from tests.discovery.site import MenuShop, discovering
from tests.pipeline.harness import open_world

pytestmark = pytest.mark.slow


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    with open_world(tmp_path / "project", monkeypatch, capfd, MenuShop()) as world:
        world.write(discovering())
        yield world


def test_the_schedule_takes_new_tiles_from_its_first_tick_on(world, dagster):
    assert [each.success for each in dagster.run_schedule()] == [True]
    world.go_to(2)
    world.shop.link("/c/socks", "/c/boots")
    (run,) = dagster.run_schedule()
    assert "tile hats, 2026-11-02: vanished" in failure_of(run).description
    assert dagster.instance.get_dynamic_partitions("shop_tiles") == ["boots", "hats", "socks"]
    assert dagster.colours()["2026-11-02|socks"] == "green" and dagster.sync() == []
    assert "2026-11-02|socks" in dagster.check_states("completeness")["SUCCEEDED"]

    world.cli("retire", "shop", "hats")
    dagster.sync()
    assert dagster.instance.get_dynamic_partitions("shop_tiles") == ["boots", "socks"]


def test_only_a_run_for_all_of_today_looks_for_tiles(world, dagster):
    world.run(1, 2)
    dagster.sync()
    world.shop.link("/c/socks", "/c/boots", "/c/hats")
    world.server.log.clear()
    assert dagster.materialise(1).success and dagster.materialise(2, tiles=["hats"]).success
    assert dagster.run("shop_reparse", tags=dagster.tags(2)).success and "/" not in world.server.paths()
    assert ("published", "2026-11-02|socks") in materialised(dagster.materialise(2))


def test_a_new_instance_is_given_the_tiles_and_their_colours(world, dagster):
    world.run(1)
    world.shop.pages["/c/hats"] = None
    world.run(2)
    dagster.sync()
    dagster.assert_agrees_with_status()
    assert dagster.colours()["2026-11-02|hats"] == "red"


def test_embedded_definitions_have_partitions_of_their_own(world):
    definitions = build_definitions(world.project.home, key_prefix="web")
    dg.Definitions.validate_loadable(definitions)
    with dg.DagsterInstance.ephemeral() as instance:
        assert definitions.resolve_job_def("web_shop_run").execute_in_process(instance=instance).success
        assert instance.get_dynamic_partitions("web_shop_tiles") == ["boots", "hats"]
