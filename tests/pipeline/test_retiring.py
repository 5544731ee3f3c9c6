"""Nothing leaves `records` by accident: a tile or a source that vanishes keeps its rows until it is retired."""

import json

import pytest

from scrapegate.pipeline_assets.operations.retiring import retire_tiles
from tests.alerts.inbox import end_run, project_inbox
from tests.crashes.files import follow_feed
from tests.pipeline.harness import day

HATS = "  hats: {category: hats}\n"
BY_TILE = "SELECT _tile, count(*) FROM records GROUP BY ALL ORDER BY ALL"
EVENTS = "SELECT day, event, cause, count(*) FROM changes WHERE tile = 'hats' GROUP BY ALL ORDER BY ALL"
AREAS = """\
politeness: {requests_per_minute: 6000000}
tiles: TILES
listing: {url: "URL/near?at=WHERE", items: places, paginate: none}
key: id
fields: {id: {anchors: [{json: id}]}}
"""


@pytest.fixture
def inbox(monkeypatch, clean_environment):
    with project_inbox(monkeypatch) as inbox:
        yield inbox


@pytest.fixture
def without_hats(world):
    for category in ("boots", "hats"):
        world.shop.keep_only(category, 5)
    world.run(1)
    world.edit(HATS, "")
    world.go_to(2)
    return world


def areas(world, tiles, where):
    """Each tile has two records of its own."""
    world.server.handler = lambda hit: {"places": [{"id": f"{hit.query['at']}/{n}"} for n in range(2)]}
    world.write(AREAS.replace("TILES", tiles).replace("WHERE", where))


def manifest(world, *options):
    path = world.project.home / "out.jsonl"
    assert world.cli("export", "shop", "-o", path, *options).status == 0
    return json.loads(path.with_name("out.jsonl.manifest.json").read_text())


def test_lines_that_a_tiles_csv_loses_keep_their_rows_and_are_reported_until_retired(world, inbox):
    table = world.path.with_name("towns.csv")
    table.write_text("name\nbath\nhull\nleeds\nyork\n")
    areas(world, "towns.csv", "{tile}")
    world.run(1)
    table.write_text("name\nbath\n")
    world.go_to(2)

    ran = world.cli("run", "--json")
    verdicts = {"bath": "published", "hull": "vanished", "leeds": "vanished", "york": "vanished"}
    assert ran.status == 3 and {each["tile"]: each["verdict"] for each in ran.json} == verdicts
    assert world.sql("SELECT count(*) FROM records", fresh=False) == [(8,)]
    alert = inbox.only()
    assert "3 tiles vanished" in alert and "`scrapegate retire shop hull`" in alert
    status = world.cli("status", "--json")
    assert status.status == 3 and {each["tile"]: each["verdict"] for each in status.json} == verdicts
    assert status.json[1]["failed"] == ran.json[1]["failed"] and not status.json[1]["retired"]
    exported = manifest(world)
    assert (exported["rows"], exported["complete"], len(exported["vanished"])) == (8, False, 3)
    assert manifest(world, "--day", day(1))["complete"]
    report = world.project.home / "report.html"
    assert "3 of 4 tiles vanished" in world.cli("report", "-o", report).out
    assert "scrapegate retire shop hull" in report.read_text()

    assert world.cli("retire", "shop", "hull", "leeds").status == 0
    assert world.sql(BY_TILE, fresh=False) == [("bath", 2), ("york", 2)]
    assert world.cli("reparse", "shop").status == world.cli("reparse", "shop", "--dry-run").status == 3
    assert world.cli("retire", "shop", "--all").out == "shop york: retired\n"
    assert world.cli("status").status == 0 and manifest(world)["complete"]
    assert manifest(world, "--day", day(1))["rows"] == 8
    assert end_run(world) == [] and inbox.take() == []


def test_the_cells_that_a_grid_loses_keep_their_rows(world):
    areas(world, "{grid: {south: 0, west: 0, north: 1, east: 3, step: 1}}", "{south},{west}")
    assert len(world.run(1)) == 3
    world.edit("east: 3", "east: 1")
    world.run(2)
    shown = world.cli("status").out
    assert len(world.sql(BY_TILE)) == 3 and "2 tiles of shop: 0N_1E, 0N_2E" in shown
    assert "`scrapegate retire shop 0N_1E 0N_2E`" in shown
    assert len(retire_tiles(world.project, "shop", [], "Ann", "")) == 2 and len(world.sql(BY_TILE)) == 1


def test_a_tile_that_is_put_back_carries_on(without_hats, inbox):
    world = without_hats
    end_run(world)
    assert "1 tile vanished" in inbox.only()
    world.edit("listing:", f"{HATS}listing:")
    assert world.run(2)["hats"].published and world.sql(EVENTS) == [(day(1), "added", "site", 5)]
    end_run(world)
    assert "recovered" in inbox.only()


@pytest.mark.parametrize("back_on", [2, 4])
def test_changes_follow_a_tile_out_of_records_and_back(without_hats, back_on):
    world, first = without_hats, (day(1), "added", "site", 5)
    for _ in range(2):
        assert world.cli("retire", "shop", "hats").status == 0
    retired = [first, (day(2), "removed", "retired", 5)]
    assert world.sql(EVENTS, fresh=False) == retired and world.sql(BY_TILE) == [("boots", 5)]
    world.run(2)
    assert len(world.cli("export", "shop", "--table", "changes", "--day", day(2)).json) == 5
    assert world.cli("prune").status == 0 and world.cli("verify").status == 0
    world.edit("listing:", f"{HATS}listing:")
    world.run(back_on)
    assert world.sql(EVENTS) == ([first] if back_on == 2 else [*retired, (day(4), "added", "site", 5)])
    world.edit(HATS, "")
    assert world.status("hats").verdict == "vanished" and len(world.sql(BY_TILE)) == 2


def test_all_accumulated_records_leave_and_return(world):
    feed = follow_feed(world)
    world.edit("{boots: {}}", "{boots: {}, hats: {}}")
    for number, feed.count in ((1, 10), (2, 13)):
        world.run(number)
    world.edit(", hats: {}", "")
    retire_tiles(world.project, "shop", ["hats"], "Ann", "")
    world.edit("{boots: {}}", "{boots: {}, hats: {}}")
    feed.count = 16
    world.run(3)
    assert world.sql(EVENTS)[2:] == [(day(2), "removed", "retired", 13), (day(3), "added", "site", 16)]


def test_retiring_a_tile_does_not_end_its_hold(world):
    world.shop.keep_only("boots", 2)
    world.run(1)
    world.shop.keep_only("hats", 5)
    assert world.run(3)["hats"].held
    world.edit(HATS, "")
    retire_tiles(world.project, "shop", ["hats"], "Ann", "")
    world.edit("listing:", f"{HATS}listing:")
    assert world.run(4)["hats"].held


def test_retiring_the_old_name_of_a_renamed_tile_keeps_its_rows(without_hats):
    world = without_hats
    world.edit("listing:", "  caps: {category: hats}\nlisting:")
    for _ in range(2):
        ended = world.cli("retire", "shop", "hats")
        assert (ended.status, ended.out) == (0, "shop hats: renamed to caps, which has its rows\n")
    assert world.sql(BY_TILE, fresh=False) == [("boots", 5), ("caps", 5)]


def test_a_vanished_tile_whose_ledger_is_lost_is_still_reported(without_hats):
    for path in without_hats.project.store.folder.glob("*ledgers/shop/hats.*"):
        path.write_bytes(b"")
    ended = without_hats.cli("status")
    assert ended.status == 1 and "hats.json.zst is damaged" in " ".join(ended.out.split())
    assert "the tile must be in the source file" in without_hats.cli("verify").out


def test_a_tile_that_never_published_has_nothing_to_retire(world):
    world.shop.pages["/c/hats"] = None
    assert world.run(1)["hats"].held
    world.edit(HATS, "")
    assert world.cli("status").status == 0


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["shop", "hats", "boots"], "Tile boots is still in shop.yaml"),
        (["shop", "hats", "caps"], "no stored tile 'caps'. These have vanished: hats."),
        (["shop"], "or give --all"),
        (["shops", "hats"], "There is no source 'shops'"),
    ],
)
def test_a_wrong_call_retires_nothing(without_hats, arguments, words):
    ended = without_hats.cli("retire", *arguments)
    assert ended.status == 2 and words in ended.err and without_hats.status("hats").verdict == "vanished"


def test_a_source_whose_file_is_gone_is_reported_until_it_is_retired(without_hats, inbox):
    world = without_hats
    assert len(world.sql(BY_TILE)) == 2
    text = world.path.read_text()
    world.path.unlink()
    for command in (["run", "shop"], ["run"], ["status"], ["status", "shop"]):
        ended = world.cli(*command)
        assert ended.status == 3 and "`scrapegate retire shop --all`" in ended.out
    assert "2 tiles vanished" in inbox.only() and len(world.sql(BY_TILE, fresh=False)) == 2
    assert "shop: 2 tiles vanished" in world.cli("report", "-o", world.project.home / "report.html").out
    assert "Its data is still stored" in world.cli("export", "shop").err
    ended = world.cli("retire", "shop", "hats")
    assert ended.status == 0 and "stays as it is until every tile is retired" in ended.err
    assert [each["tile"] for each in world.cli("status", "--json").json] == ["boots"]
    assert len(world.sql(BY_TILE, fresh=False)) == 2
    for tiles in ("boots", "--all"):
        assert world.cli("retire", "shop", tiles).status == 0
    assert world.project.gone_sources() == [] and not world.project.published_file("shop").exists()
    world.path.write_text(text)
    assert world.sql(BY_TILE) == [("boots", 5)]
