"""Several runs of a tile on one day, each of which adds its events to `changes`."""

import shutil
from datetime import UTC, datetime

import pytest

from scrapegate.resources.store.ledger import load_ledger
from scrapegate.resources.store.tables import Tables
from tests.pipeline.harness import Shop, day, open_world

EVENTS = """
    SELECT hour(run_at), key, event, cause, old_value, new_value FROM changes
    WHERE day > '2026-11-01' ORDER BY day, run_at, key
"""
SALE = [(9, "B1", "changed", "site", "11.00", "9.50"), (15, "B1", "changed", "site", "9.50", "11.00")]


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd, Shop(12)) as world:
        world.edit("  hats: {category: hats}\n", "")
        world.stock = world.shop.stock["boots"]
        world.stock["B1"] = ("boots 1", "11.00")
        world.run(1)

        def run_at(number, hour, **prices):
            world.go_to(number)
            monkeypatch.setenv("SCRAPEGATE_NOW", f"{day(number)}T{hour:02}:00:00Z")
            world.stock |= {sku: (f"boots {sku[1:]}", price) for sku, price in prices.items()}
            (result,) = world.stages([number])
            assert result.error is None
            return result.published

        world.run_at = run_at
        yield world


@pytest.fixture
def sale(world):
    for hour, price in {3: "11.00", 9: "9.50", 12: "9.50", 15: "11.00"}.items():
        assert world.run_at(2, hour, B1=price)
    return world


def files_of(world, number):
    store = world.project.store
    return Tables(store, "shop", "boots"), load_ledger(store, "shop", "boots").days[day(number)].publication


def test_a_price_that_comes_back_within_a_day_leaves_both_events(sale):
    assert sale.sql(EVENTS) == SALE
    assert sale.sql("SELECT verdict FROM manifest WHERE day = '2026-11-02'") == [("published",)]
    exported = sale.cli("export", "shop", "--table", "changes", "--day", day(2)).json
    times = [datetime.fromisoformat(each["run_at"]) for each in exported]
    assert [(each.hour, each.tzinfo) for each in times] == [(9, UTC), (15, UTC)]
    assert "from 9.50 GBP (run of 2026-11-02 15:00 UTC)" in sale.cli("explain", "shop", "B1").out
    sale.run_at(3, 3)
    assert sale.sql(EVENTS) == SALE


def test_a_held_run_has_no_events_even_after_a_reparse(world):
    world.run_at(2, 3)
    whole = dict(world.stock)
    world.stock["B1"] = ("boots 1", "9.50")
    for sku in list(world.stock)[3:]:
        del world.stock[sku]
    assert not world.run_at(2, 9)
    world.stock |= whole
    assert world.run_at(2, 15, B1="10.00")
    world.write(world.path.read_text() + "mutes: [{check: volume, until: 2026-11-09, reason: A trial}]\n")
    world.edit("{css: h1}", "{css: main h1}")
    assert all(each.published for each in world.reparse(1, 2))
    assert world.sql(EVENTS) == [(15, "B1", "changed", "site", "11.00", "10.00")]


def test_an_item_that_lasts_a_morning_is_added_and_removed_once(world):
    world.run_at(2, 9, B20="30.00", B21="31.00")
    del world.stock["B20"]
    world.shop.pages["/p/boots/B21"] = "<html><body><main><h1>boots 21</h1></main></body></html>"
    assert world.run_at(2, 15)
    world.shop.pages.clear()
    world.run_at(3, 3)
    assert [each[:3] for each in world.sql(EVENTS)] == [
        (9, "B20", "added"),
        (9, "B21", "added"),
        (15, "B20", "removed"),
    ]


def test_a_reparse_reads_each_run_again_with_no_request(sale):
    requests = len(sale.server.log)
    sale.write(sale.path.read_text() + "  cost: {type: decimal, anchors: [{jsonld: Product.offers.price}]}\n")
    assert all(each.published for each in sale.reparse(1, 2))
    assert sale.sql(EVENTS.replace("WHERE", "WHERE field = 'price' AND")) == SALE
    assert sale.sql("SELECT hour(run_at) FROM changes WHERE field = 'cost' ORDER BY 1") == [(9,), (15,)]
    assert len(sale.server.log) == requests


@pytest.mark.slow
def test_the_archive_alone_gives_the_same_events(sale):
    everything = sale.sql("SELECT * EXCLUDE (_batch) FROM changes ORDER BY ALL")
    for folder in ("ledgers", "spare_ledgers", "tables"):
        shutil.rmtree(sale.project.store.folder / folder)
    sale.reparse(1, 2)
    assert sale.sql("SELECT * EXCLUDE (_batch) FROM changes ORDER BY ALL") == everything


@pytest.mark.slow
def test_lost_events_are_made_again_and_prune_keeps_them(sale):
    assert sale.cli("prune").status == 0
    assert sale.cli("verify").status == 0
    tables, publication = files_of(sale, 2)
    (morning,) = filter(None, publication.earlier_runs.values())
    sale.project.store.delete(tables.table_key(day(2), morning))
    assert sale.cli("verify").status != 0
    sale.reparse(2)
    assert sale.sql(EVENTS) == SALE


@pytest.mark.slow
def test_the_events_of_a_run_whose_pages_are_lost_stay(sale):
    attempts = sorted((sale.project.store.folder / f"archive/shop/attempts/boots/{day(2)}").iterdir())
    attempts[1].unlink()
    sale.edit("{css: h1}", "{css: main h1}")
    assert all(each.published for each in sale.reparse(1, 2))
    assert sale.sql(EVENTS) == SALE


def test_a_day_that_is_accepted_late_takes_its_events_from_the_next_days_first_run(world):
    kept = dict(world.stock)
    for sku in list(world.stock)[3:]:
        del world.stock[sku]
    assert not world.run_at(2, 3, B1="9.50")
    world.stock |= kept
    world.run_at(3, 9, B1="9.50")
    world.run_at(3, 15, B1="11.00")
    world.accept(2)
    assert [each for each in world.sql(EVENTS) if each[1] == "B1"] == [(3, *SALE[0][1:]), SALE[1]]
    assert world.sql("SELECT count(*) FROM changes WHERE event = 'added' AND hour(run_at) = 9") == [(9,)]


@pytest.mark.parametrize("loses_pages", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_events_add_up_to_the_records_though_a_late_day_would_hold_the_next(world, loses_pages):
    world.stock |= {f"B{n}": (f"boots {n}", f"{20 + n}.50") for n in range(12, 20)}
    world.run_at(1, 4)
    kept = dict(world.stock)
    for sku in list(world.stock)[3:]:
        del world.stock[sku]
    assert not world.run_at(2, 3)
    world.stock |= kept
    world.run_at(3, 9)
    world.run_at(3, 15, B1="9.50")
    if loses_pages:
        min((world.project.store.folder / f"archive/shop/attempts/boots/{day(3)}").iterdir()).unlink()
    world.accept(2)
    counts = "SELECT day(day), hour(run_at), event, count(*) FROM changes WHERE day(day) > 1 GROUP BY ALL"
    assert set(world.sql(counts)) == {
        (2, 3, "removed", 17),
        (3, 15 if loses_pages else 9, "added", 17),
        (3, 15, "changed", 1),
    }
