"""A discovered tile from its first day to its retirement, in every command that launches no run."""

import json
import re
import shutil

import pytest

from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.discover import replay_discovery
from scrapegate.resources.archive import Archive
from scrapegate.resources.tile_list import tile_list_key
from scrapegate.source.discovery import DISCOVERY
from tests.alerts.inbox import end_run, project_inbox
from tests.discovery.site import discovering, menu
from tests.pipeline.harness import day

TILES = "SELECT DISTINCT _tile FROM records ORDER BY 1"


@pytest.fixture
def changed(world):
    """On day 2, hats have left the menu and socks have joined it."""
    world.run(1)
    world.shop.link("/c/boots", "/c/socks")
    world.run(2)
    return world


def states(world, *options):
    return {each["tile"]: each["state"] for each in world.cli("status", "--json", *options).json}


def report(world):
    path = world.project.home / "report.html"
    assert world.cli("report", "--output", path).status == 0
    return path.read_text()


def manifest(world):
    world.cli("export", "shop", "--format", "csv", "--output", world.project.home / "out" / "shop.csv")
    (path,) = (world.project.home / "out").glob("*.json")
    return json.loads(path.read_text())


@pytest.mark.slow
def test_a_source_that_has_never_run_says_how_to_start(world):
    status = world.cli("status")
    assert status.status == 0 and "Start it: `scrapegate run shop`" in status.out
    assert "No run has looked for tiles yet" in report(world)
    assert "Start with `scrapegate run shop`" in world.cli("reparse", "shop").err
    for command in ("verify", "prune", "backtest", "rebuild"):
        assert world.cli(command, "shop").status == 0, command


def test_a_tile_that_loses_its_link_is_crawled_and_reported_until_it_is_retired(changed, monkeypatch):
    world, step = changed, "scrapegate retire shop hats"
    assert states(world) == {"boots": "published", "hats": "vanished", "socks": "published"}
    assert world.status("hats").published_day == day(2)
    assert world.cli("status").status == 3 and step in report(world)
    assert [each["tile"] for each in manifest(world)["vanished"]] == ["hats"]
    with project_inbox(monkeypatch) as inbox:
        end_run(world)
        assert step in inbox.only()

    del world.shop.stock["hats"]
    world.run(3)
    assert (world.status("hats").verdict, world.status("hats").published_day) == ("vanished", day(2))
    assert "still linked to tile boots" in world.cli("retire", "shop", "boots").err
    assert world.cli("retire", "shop", "--all").out == "shop hats: retired\n"
    assert set(world.run(4)) == {"boots", "socks"}
    assert world.sql(TILES) == [("boots",), ("socks",)] and world.cli("status").status == 0


@pytest.mark.parametrize("retired", [False, True])
@pytest.mark.slow
def test_a_tile_comes_back_with_its_link(changed, retired):
    if retired:
        changed.cli("retire", "shop", "hats")
    changed.shop.link("/c/boots", "/c/socks", "/c/hats")
    changed.run(3)
    assert set(states(changed).values()) == {"published"} and len(changed.sql(TILES)) == 3


@pytest.mark.slow
def test_a_new_tile_has_no_gap_before_its_first_day(changed):
    assert changed.sql("SELECT day FROM manifest WHERE tile = 'socks'") == [(day(2),)]
    assert states(changed, "--day", day(1)) == {"boots": "published", "hats": "published"}
    assert "to 2026-11-01</title>" not in report(changed)


@pytest.mark.slow
def test_a_failed_discovery_is_loud_until_it_is_mended_with_no_request(world, monkeypatch):
    world.run(1)
    world.shop.pages["/"] = menu("/c/boots", "/c/hats", tag="header")
    assert all(each.published for each in world.run(2).values())
    assert states(world) == {DISCOVERY: "held", "boots": "published", "hats": "published"}
    assert world.cli("status").status == 3 and "finds no link" in report(world)
    assert not manifest(world)["complete"]
    with project_inbox(monkeypatch) as inbox:
        end_run(world)
        assert "the discovery of tiles failed" in inbox.only()
        world.edit("nav a", "header a")
        world.server.log.clear()
        with SourceContext(world.project, world.source, world.project.store) as work:
            replay_discovery(work)
        end_run(world)
        assert "its tiles are discovered again" in inbox.only()
    assert world.cli("status").status == 0 and world.server.log == []


def test_a_discovered_tile_has_its_own_checks_and_mutes(world):
    world.edit("listing:", "  hats: {checks: {max_row_loss: 0.5}}\nlisting:")
    world.edit("key:", "mutes: [{check: volume, tile: socks, reason: New, until: 2026-12-01}]\nkey:")
    world.run(1)
    assert [tile.checks.max_row_loss for tile in world.source.tiles.values()] == [0.05, 0.5]


@pytest.mark.slow
def test_a_damaged_list_is_made_again_with_the_same_names(world):
    world.run(1)
    world.shop.link("/sale/boots", "/c/boots")
    world.run(2)
    before = world.source.tile_list
    world.project.store.put(tile_list_key("shop"), b"damaged")
    assert "makes it again from the archive" in world.cli("verify", "shop").out
    assert set(world.source.tiles) == {"boots", "hats", "sale-boots"}
    with SourceContext(world.project, world.source, world.project.store) as work:
        replay_discovery(work)
    assert {name: tile.url for name, tile in world.source.tile_list.tiles.items()} == {
        name: tile.url for name, tile in before.tiles.items()
    }
    assert world.status("hats").vanished and world.cli("verify", "shop").status == 0


@pytest.mark.slow
def test_a_warc_carries_the_tiles_to_a_new_project(changed):
    world, warc = changed, changed.project.home / "shop.warc.gz"
    found, rows = world.source.tile_list, world.sql("SELECT _tile, _day, sku FROM records ORDER BY ALL")
    world.cli("export", "shop", "--format", "warc", "--output", warc)
    for folder in world.project.store.folder.glob("*/"):
        shutil.rmtree(folder)
    world.server.log.clear()
    for _ in range(2):
        assert world.cli("import", "shop", warc).status == 0
        assert world.source.tile_list == found
    world.reparse(1, 2)
    assert world.sql("SELECT _tile, _day, sku FROM records ORDER BY ALL") == rows and world.server.log == []


@pytest.mark.slow
def test_prune_drops_old_menus_and_rename_carries_the_list(changed):
    changed.go_to(9)
    assert changed.cli("prune", "shop", "--keep-days", 1).status == 0
    assert Archive(changed.project.store, "shop").days(DISCOVERY) == [day(2)]
    found = changed.source.tile_list
    assert changed.cli("rename", "shop", "store").status == 0
    assert changed.project.source("store").tile_list == found and changed.cli("verify", "store").status == 0


@pytest.mark.parametrize(
    ("tile", "url", "name"),
    [
        ("footwear: {url: URL/c/boots}", "{url}", "footwear"),
        ("boots: {id: boots}", "URL/c/{id}", "boots"),
        ("footwear: {id: boots}", "URL/c/{id}", "boots"),
    ],
)
@pytest.mark.slow
def test_a_source_keeps_its_history_when_it_starts_to_discover(world, tile, url, name):
    world.write(re.sub("discover: .*", tile, discovering()).replace("{url}", url))
    world.run(1)
    world.write(discovering())
    assert set(world.run(2)) == {name, "hats"}
    assert states(world, "--day", day(1)) == {name: "published"}
