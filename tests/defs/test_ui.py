"""The real daemon and Chromium. `make test-slow` runs this, and `make test` does not.

The tests share one UI and one project, and each starts where the last one ended. Days 1 to 3 are archived but not
read, day 4 has no archive, and on day 5, which is today, the shop has lost most of its boots.
"""

import io
import json
import os
import shutil
import subprocess
import sys
from collections import Counter
from contextlib import redirect_stdout, suppress

import dagster as dg
import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.scheduler.instigation import InstigatorStatus
from playwright.sync_api import expect

from scrapegate.pipeline_assets.cli.main import main
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.ui import Ui, browser_page, leave_due, running_ui, wait_for
from tests.pipeline.harness import day, open_world

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH"),
]

DAYS = [day(number) for number in range(1, 6)]
TODAY, TILES = DAYS[-1], ("boots", "hats", "caps")
COLOURS = {"held": "red", "crashed": "red", "published": "green", "warned": "green", "never_ran": "grey"}
BANNER = "did not materialize this asset"


@pytest.fixture(scope="module", autouse=True)
def clean_environment():
    """For the whole module, since the UI outlives each test."""
    with pytest.MonkeyPatch.context() as monkeypatch:
        for name in [each for each in os.environ if each.startswith("SCRAPEGATE_") or each == "DAGSTER_HOME"]:
            monkeypatch.delenv(name)
        yield monkeypatch


@pytest.fixture(scope="module")
def world(tmp_path_factory, clean_environment):
    with open_world(tmp_path_factory.mktemp("project"), clean_environment, None) as world:
        world.path.with_stem("hats").write_text(world.path.read_text().replace("boots", "socks"))
        (world.path.parent / "broken.yaml").write_text("fields: [\n")
        for name in ("caps", "socks"):
            world.shop.stock[name] = {f"{name}{n}": (f"{name} {n}", f"{9 + n}.00") for n in range(20)}
        world.edit("  hats: {category: hats}\n", "  hats: {category: hats}\n  caps: {category: caps}\n")
        world.run(1, 2, 3, stages={Stage.RAW_PAGES})
        world.shop.keep_only("boots", 9)
        world.go_to(5)
        world.server.log.clear()
        yield world


@pytest.fixture(scope="module")
def ui(world, tmp_path_factory):
    with open_instance(world.project) as instance:
        leave_due(world, instance, "hats", InstigatorStatus.DECLARED_IN_CODE)
        leave_due(world, instance, "shop", InstigatorStatus.STOPPED)
        with running_ui(world.project, tmp_path_factory.mktemp("site")) as url, browser_page(url) as page:
            yield Ui(page, instance)


def status(*arguments):
    with redirect_stdout(io.TextIOWrapper(io.BytesIO())) as out, suppress(SystemExit):
        main(["status", *map(str, arguments), "--json"])
    out.seek(0)
    return [json.loads(line) for line in out]


def colours_by_status(tiles=TILES):
    found = {(each, row["tile"]): row for each in DAYS for row in status("shop", "--day", each)}
    # A day that is only archived is not yet any colour.
    return {key: COLOURS.get(row["verdict"], "grey") for key, row in found.items() if key[1] in tiles}


def assert_shown(ui, colours):
    for asset in ("published", "manifest"):
        assert ui.colours(asset, DAYS) == colours, asset


def assert_agrees_with_status(ui, tiles=TILES, **counts):
    colours = colours_by_status(tiles)
    assert Counter(colours.values()) == counts
    assert_shown(ui, colours)


def test_a_backfill_from_a_jobs_page_processes_each_partition_once(world, ui):
    # Dagster warns that it has not seen `raw_pages`, which were archived outside it.
    runs = ui.backfill("jobs/shop_reparse", day(1), day(3), warns=True)
    expect(ui.page.get_by_text("100% completed")).to_be_visible()
    assert len(runs) > 1 and all(run.is_success for run in runs)
    ids = {run.run_id for run in runs}
    for stage in ("records", "manifest", "published"):
        events = ui.instance.fetch_materializations(dg.AssetKey(["shop", stage]), 100).records
        done = Counter(each.partition_key for each in events if each.run_id in ids)
        assert done == {f"{each}|{tile}": 1 for each in DAYS[:3] for tile in TILES}
    assert "/c/boots" not in world.server.paths()
    ui.page.goto(f"/runs/{runs[0].run_id}")
    expect(ui.page.get_by_text("RUN_SUCCESS")).to_be_visible()
    assert_agrees_with_status(ui, green=9, grey=6)


def test_a_due_schedule_has_fired_and_a_stopped_one_has_not(ui):
    (run,) = wait_for(lambda: ui.runs("hats_run"))
    assert run.is_success and run.tags["dagster/schedule_name"] == "hats_schedule"
    assert {each["published_day"] for each in status("hats")} == {str(TODAY)}
    assert not ui.instance.get_runs(dg.RunsFilter(job_name="shop_run"))
    assert len(ui.instance.all_instigator_state(instigator_type=InstigatorType.SCHEDULE)) == 2


def test_a_source_that_does_not_load_is_red(ui):
    wait_for(lambda: [run for run in ui.runs("sync") if run.tags["scrapegate/source"] == "broken"])
    ui.page.goto("/assets/broken/source_file")
    expect(ui.page.get_by_text("Failed in")).to_be_visible()
    expect(ui.page.get_by_text("broken.yaml").first).to_be_visible()


def test_a_day_with_no_archive_stays_grey_with_or_without_a_hold_in_its_run(world, ui):
    runs = ui.backfill("asset-groups/shop", day(2), TODAY)
    expect(ui.page.get_by_text("% completed")).to_have_text(["100% completed"] * 5)
    assert {run.tags["dagster/asset_partition_range_start"]: run.is_success for run in runs} == {
        f"{day(2)}|{tile}": tile != "boots" for tile in TILES
    }
    assert world.server.paths().count("/c/boots") == 1
    assert world.sql("SELECT _tile, _day FROM records GROUP BY ALL ORDER BY 1", fresh=False) == [
        ("boots", day(3)),
        ("caps", TODAY),
        ("hats", TODAY),
    ]
    assert_agrees_with_status(ui, green=11, grey=3, red=1)


def test_a_check_has_a_result_for_each_partition(ui):
    page = ui.page
    page.goto("/assets/shop/manifest?view=checks&checkDetail=volume")
    expect(page.get_by_role("link", name=f"partition={TODAY}%7Cboots")).to_be_visible()
    page.get_by_role("tab", name="Partitions").last.click()
    for label in ("Passed (11)", "Failed (1)", "Execution Failed (0)"):
        expect(page.get_by_role("checkbox", name=label, exact=True)).to_be_attached()
    page.get_by_placeholder("Filter by day").fill(str(TODAY))
    ui.row(TODAY).click()
    for tile, text in ("boots", "The tile has 9 rows"), ("hats", "passed"):
        ui.row(tile).click()
        page.get_by_text(f"{TODAY}|{tile}").filter(visible=True).first.wait_for()
        expect(page.locator("body")).to_contain_text(text)


def test_a_typo_fails_the_run_with_its_own_error_and_changes_no_colour(world, ui):
    colours = colours_by_status()
    world.edit("type: money", "type: mony")
    run = ui.launch_tick()
    ui.page.goto(f"/runs/{run.run_id}")
    expect(ui.page.get_by_text("fields.price.type: 'mony' is not known").first).to_be_visible()
    assert_shown(ui, colours)
    world.edit("type: mony", "type: money")
    assert colours_by_status() == colours


def test_a_hold_is_accepted_by_following_its_links(world, ui):
    page = ui.page
    page.goto(f"/assets/shop/published?view=partitions&partition={TODAY}|boots")
    expect(page.get_by_text(BANNER)).to_be_visible()
    page.get_by_role("tab", name="Overview").click()
    page.get_by_role("link", name="those that are held").click()
    ui.row(TODAY).click()
    ui.row("boots").click()
    expect(page.get_by_text("The tile has 9 rows")).to_be_visible()
    expect(page.get_by_role("link", name=f"{world.server.url}/c/boots").first).to_be_visible()
    page.get_by_role("link", name="accept this day").click()
    for name, text in ("who", "Ann"), ("reason", "The range was cut"):
        page.locator(".CodeMirror-line", has_text=f"{name}:").click()
        page.keyboard.press("End")
        page.keyboard.press("ArrowLeft")
        page.keyboard.insert_text(text)
    assert ui.launch("Launch Run", "accept").is_success
    # The run's page has followed its log, with no reload.
    expect(page.get_by_text("RUN_SUCCESS")).to_be_visible()
    assert_agrees_with_status(ui, green=12, grey=3)
    for asset in ("published", "manifest"):
        page.goto(f"/assets/shop/{asset}?view=partitions&partition={TODAY}|boots")
        expect(page.get_by_text(f"boots, on {TODAY}")).to_be_visible()
        assert BANNER not in page.locator("body").inner_text()


def test_a_schedule_leaves_out_a_removed_last_tile_and_takes_a_new_one(world, ui):
    world.edit("caps: {category: caps}", "socks: {category: socks}")
    world.server.log.clear()
    ui.launch_tick()
    assert {path for path in world.server.paths() if path.startswith("/c/") and "?" not in path} == {
        "/c/boots",
        "/c/hats",
        "/c/socks",
    }
    assert_agrees_with_status(ui, green=12, grey=3)
    ui.page.goto("/assets")
    ui.click("Reload definitions")
    expect(ui.page.get_by_text("reloaded")).to_be_visible()
    assert_agrees_with_status(ui, ["boots", "hats", "socks"], green=9, grey=6)


def test_a_terminals_run_is_on_the_jobs_page(ui):
    subprocess.run([sys.executable, "-m", "scrapegate", "run", "hats"], check=True)
    run = ui.runs("hats_run")[0]
    assert "dagster/schedule_name" not in run.tags
    ui.open("jobs/hats_run/runs")
    expect(ui.page.get_by_role("link", name=run.run_id[:8])).to_be_visible()
