"""What the pipeline promises, shown through the stages. tests/defs/ shows the same through Dagster."""

import hashlib
import shutil
import subprocess
import sys
from itertools import permutations

import pytest

from scrapegate.pipeline_assets.stages.run import GATE_STAGES, Stage
from scrapegate.resources.archive import Archive
from scrapegate.resources.project import Project
from tests.pipeline.harness import day, product_page
from tests.server import Reply

FETCH_ONLY = {Stage.RAW_PAGES}
BOOTS = "SELECT _day, count(*) FROM records WHERE _tile = 'boots' GROUP BY ALL"


def test_pages_are_archived_exactly_even_when_reading_them_crashes(world, monkeypatch):
    monkeypatch.setattr("scrapegate.resources.parsing.workers.read_detail", lambda *_: 1 / 0)
    assert isinstance(world.run(1)["boots"].error, ZeroDivisionError)
    archive = Archive(world.project.store, "shop")
    (attempt,) = archive.attempts("boots", day(1))
    responses = {
        each.response.request.url: each.response for each in archive.entries(attempt) if each.response
    }
    page, response = (
        product_page("B3", "boots 3", "29.50").encode(),
        responses[f"{world.server.url}/p/boots/B3"],
    )
    assert archive.body(response.body) == page
    assert (response.status, response.body.sha256) == (200, hashlib.sha256(page).hexdigest())
    assert (world.status().verdict, world.status().failed[0]["reason"]) == (
        "crashed",
        "ZeroDivisionError: division by zero",
    )


def test_an_earlier_day_is_read_from_the_archive_or_is_a_gap(world):
    world.run(1, stages=FETCH_ONLY)
    world.go_to(3)
    world.server.log.clear()
    first, second = world.stages([1, 2], tiles=["boots"])
    assert first.published and not second.published
    assert second.gap.startswith("Nothing was archived on 2026-11-02")
    assert world.server.log == []


def test_running_today_again_makes_a_new_attempt(world):
    world.run(1)
    world.shop.stock["boots"]["B0"] = ("boots 0", "19.00")
    world.run(1)
    assert len(Archive(world.project.store, "shop").attempts("boots", day(1))) == 2
    assert world.sql("SELECT price::TEXT FROM records WHERE sku = 'B0'") == [("19.0000",)]


def test_a_reparse_goes_back_to_the_newest_complete_attempt(world):
    world.run(1)
    good = world.status().rows
    world.shop.pages["/c/boots"] = Reply("", 404)
    assert world.run(1)["boots"].held
    assert (world.status().verdict, world.status().published_day) == ("held", day(1))
    assert world.reparse(1)[0].published
    assert (world.status().verdict, world.status().rows) == ("published", good)


def test_the_same_archive_and_source_file_give_the_same_rows(world, tmp_path):
    world.edit("  price:\n", "  added: {type: date, anchors: [{label: Added}]}\n  price:\n")
    world.shop.rewrite = lambda _, html: html.replace("</dl>", "<dt>Added</dt><dd>2 days ago</dd></dl>")
    live = world.run(1, 2)["boots"].day_rows.rows
    assert set(live["added.text"].to_pylist()) == {"2026-10-31"}
    for derived in ("ledgers", "spare_ledgers", "tables", "cache"):
        shutil.rmtree(world.project.home / "data" / "store" / derived)
    world.project = Project(shutil.move(world.project.home, tmp_path / "moved"))
    world.go_to(40)
    assert world.reparse(2)[0].day_rows.rows.equals(live)


def test_a_held_tile_keeps_its_last_good_rows_and_its_neighbour_publishes(world):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    results = world.run(4)
    assert results["boots"].held and results["hats"].published
    assert world.sql("SELECT _tile, _day, count(*) FROM records GROUP BY ALL ORDER BY 1") == [
        ("boots", day(3), 20),
        ("hats", day(4), 20),
    ]


def test_a_passing_verdict_does_not_cover_other_records(world):
    world.run(1, 2, 3)
    assert world.run(4, stages=set(Stage) - {Stage.PUBLISHED})["boots"].judged.passed
    world.shop.keep_only("boots", 9)
    world.run(4, stages={Stage.RAW_PAGES, Stage.RECORDS})
    assert world.run(4, stages={Stage.PUBLISHED})["boots"].held
    assert world.sql(BOOTS) == [(day(3), 20)]


def test_a_passing_verdict_does_not_outlive_the_history_that_it_used(world):
    world.run(1, 2, 3, stages={Stage.RAW_PAGES, Stage.RECORDS})
    world.shop.keep_only("boots", 9)
    assert world.run(4, stages=set(Stage) - {Stage.PUBLISHED})["boots"].judged.passed
    world.stages([1, 2, 3], GATE_STAGES)
    assert world.run(4, stages={Stage.PUBLISHED})["boots"].held


def test_a_reparse_that_fails_leaves_the_published_day(world):
    world.run(1, 2)
    world.edit("{jsonld: Product.offers.price}, {css: '[data-testid=\"price\"]'}", "{css: .nothing}")
    assert all(result.held for result in world.reparse(1, 2))
    assert (world.status().verdict, world.status().published_day) == ("held", day(2))
    assert world.sql("SELECT count(price) FROM records") == [(40,)]


def test_a_reparse_of_all_history_cannot_blank_an_optional_field(world):
    world.run(1, 2)
    world.edit("{jsonld: Product.name}, {css: h1}", "{jsonld: Product.nmae}")
    assert all(result.held for result in world.reparse(1, 2))
    assert "loses name in 20 of 20 records" in world.status(number=1).failed[0]["reason"]
    assert world.sql("SELECT count(name) FROM records") == [(40,)]


def test_stricter_thresholds_withdraw_nothing(world):
    world.run(1, 2, 3)
    world.shop.stock["boots"] |= {f"N{n}": (f"new {n}", f"{30 + n}.50") for n in range(8)}
    assert world.run(4)["boots"].published
    world.edit("key: sku", "key: sku\nchecks: {max_rise_factor: 1.1}")
    assert world.reparse(4)[0].held
    assert world.sql(BOOTS) == [(day(4), 28)]


def test_every_order_of_runs_ends_in_the_same_verdicts(world, tmp_path):
    world.edit("  hats: {category: hats}\n", "")
    stock = dict(world.shop.stock["boots"])
    for number, count in enumerate((20, 20, 20, 9), 1):
        world.shop.stock["boots"] = dict(list(stock.items())[:count])
        world.run(number, stages={Stage.RAW_PAGES, Stage.RECORDS})
    fetched, endings = world.project.home, set()
    for index, order in enumerate([*list(permutations((1, 2, 3, 4)))[::-3], (1, 2, 3, 4)]):
        world.project = Project(shutil.copytree(fetched, tmp_path / str(index)))
        for number in order:
            world.reparse(number)
        days = [world.status(number=number) for number in (1, 2, 3, 4)]
        endings.add(repr([(each.verdict.value, each.published_day, each.failed) for each in days]))
    assert len(endings) == 1
    assert (days[3].verdict, days[3].published_day) == ("held", day(3))


def test_a_held_day_never_enters_the_baseline(world):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    verdict = world.run(4, 5, 6, 7)["boots"].judged.manifest.verdict
    assert (verdict.outcome, verdict.baseline_day, verdict.figures.expected) == ("held", day(3), 20)


def test_a_repair_that_changes_values_needs_one_acceptance(world):
    world.shop.rewrite = lambda _, html: html.replace("</dl>", "<dt>Postage</dt><dd>£2.99</dd></dl>")
    world.edit("{jsonld: Product.offers.price}, {css: '[data-testid=\"price\"]'}", "{label: Postage}")
    world.run(1, 2, 3, 4)
    world.edit("{label: Postage}", "{jsonld: Product.offers.price}")
    assert world.run(5)["boots"].held
    world.accept_edit()
    assert all(each.published for each in world.run(5).values())


def test_every_url_ends_somewhere_and_the_manifest_adds_up(world):
    world.shop.stock["boots"] = {f"B{n}": (f"boots {n}", f"{20 + n}.50") for n in range(100)}
    world.edit("key: sku", "key: sku\nhttp: {retries: 0}")
    world.shop.pages = {
        "/p/boots/B1": product_page("B0", "boots 0", "20.50"),
        "/p/boots/B2": product_page("B2", "boots 2", "on request"),
        "/p/boots/B3": Reply("", 410),
        "/p/boots/B4": Reply("", 401),
        "/p/boots/B5": Reply("", 500),
    }
    world.run(1)
    assert world.sql(
        "SELECT found, record, duplicate, quarantined, gone, blocked, failed FROM manifest WHERE tile = 'boots'"
    ) == [(100, 95, 1, 1, 1, 1, 1)]
    assert world.sql(
        "SELECT fate, right(url, 2), fields->>'$.price.status' FROM quarantine ORDER BY url"
    ) == [
        ("quarantined", "B2", "malformed"),
        ("blocked", "B4", "blocked"),
        ("failed", "B5", "blocked"),
    ]


@pytest.mark.parametrize("read_only", [True, False])
def test_a_reader_neither_blocks_nor_breaks_publishing(world, read_only):
    world.run(1)
    assert world.sql(BOOTS) == [(day(1), 20)]
    path = world.project.published_file("shop")
    path.chmod(0o644)
    scribble = "" if read_only else "c.execute('CREATE TABLE notes AS SELECT 1');"
    code = (
        f"import duckdb, sys; c = duckdb.connect(sys.argv[1], read_only={read_only}); {scribble}"
        "print(flush=True); input();"
        "print(c.execute('SELECT max(_day)::TEXT FROM records').fetchone()[0], flush=True); input()"
    )
    with subprocess.Popen([sys.executable, "-c", code, path], stdin=-1, stdout=-1, text=True) as reader:
        reader.stdout.readline()
        world.go_to(2)
        assert world.cli("run").status == 0
        assert world.sql(BOOTS, fresh=False) == [(day(2), 20)]
        print(file=reader.stdin, flush=True)
        assert reader.stdout.readline().strip() == "2026-11-01"
        reader.kill()
    assert world.sql(BOOTS, fresh=False) == [(day(2), 20)]


def test_nothing_is_sent_anywhere_else(world):
    from scrapegate.pipeline_assets.defs.launch import open_instance
    from scrapegate.resources.published.database import connect

    with open_instance(world.project) as instance:
        assert not instance.telemetry_enabled
    assert connect().execute("SELECT current_setting('autoinstall_known_extensions')").fetchone() == (False,)
