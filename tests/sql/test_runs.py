"""Derived fields, `where` and `rules` through whole days. The shop's prices are 20.50, 23.50 and so on."""

from decimal import Decimal

import pytest

from tests.given.harness import give
from tests.pipeline.harness import open_world

CHANGES = (
    "SELECT event, cause, count(*) FROM changes WHERE day = '2026-11-0{}' AND field IS NULL GROUP BY ALL"
)


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd) as world:
        world.edit("  hats: {category: hats}\n", "")
        world.edit("key: sku", "key: sku\nwhere: price < 40")
        world.edit("  detail_links:", "  total: [{pattern: '(\\d+) results'}]\n  detail_links:")
        shop = world.shop
        world.server.handler = lambda hit: (
            f"<p>{len(shop.stock['boots'])} results</p>{shop(hit)}"
            if hit.path.startswith("/c/")
            else shop(hit)
        )
        yield world


def scale_prices(world, factor, which=slice(None)):
    stock = world.shop.stock["boots"]
    for sku, (name, price) in list(stock.items())[which]:
        stock[sku] = name, f"{Decimal(price) * Decimal(factor):.2f}"


def failed(world):
    return {each["check"]: each["reason"] for each in world.status().as_json()["failed"]}


@pytest.mark.slow
def test_rows_cross_the_filter_without_a_hold(world):
    world.edit("fields:\n", "fields:\n  code: {sql: lower(sku)}\n  with_tax: {sql: price * 1.2}\n")
    world.edit("key: sku", "key: code")
    world.run(1)
    assert world.sql("SELECT rows, record, filtered, found FROM manifest") == [(7, 7, 13, 20)]
    assert world.sql("SELECT with_tax, with_tax_unit FROM records WHERE code = 'b0'") == [
        (Decimal("24.6"), "GBP")
    ]
    assert world.sql("SELECT count(*) FROM quarantine") == [(0,)]

    usual = dict(world.shop.stock["boots"])
    scale_prices(world, "0.6", slice(6, 15))
    world.run(2)
    assert world.sql(CHANGES.format(2)) == [("added", "filter", 8)]
    assert world.sql("SELECT new_value FROM changes WHERE key = 'b6' AND field = 'with_tax'") == [("27.72",)]

    world.shop.stock["boots"] = usual
    world.run(3)
    assert world.sql(CHANGES.format(3)) == [("removed", "filter", 8)]
    assert (world.status().state, world.status().published_rows) == ("published", 7)
    assert (world.status().site_total, world.status().coverage) == (20, 1)
    explained = world.cli("explain", "shop", "b8").out
    assert "filtered on 2026-11-03" in explained and "`price < 40` is false: price = 44.50 GBP" in explained
    assert "sql: price * 1.2" in explained
    assert "13 filtered" in world.cli("status", "shop").out
    assert world.cli("report").status == 0


@pytest.mark.parametrize(("checks", "state"), [("", "published"), (", checks: {max_changed: 0.1}", "held")])
def test_a_number_that_follows_from_plausible_numbers_is_judged_through_them(world, checks, state):
    odd = "CASE WHEN sku > '' THEN nullif(cents, 0) END"
    world.edit("fields:\n", f"fields:\n  cents: {{sql: price % 1{checks}}}\n  odd:\n    sql: {odd}\n")
    world.run(1)
    stock = world.shop.stock["boots"]
    stock |= {sku: (name, price.replace(".50", ".00")) for sku, (name, price) in list(stock.items())[:8]}
    world.run(2)
    assert world.status().state == state


def test_sql_sees_a_rows_url_day_and_tile(world):
    world.edit("price < 40", "_url NOT LIKE '%B1%'")
    world.edit(
        "fields:\n", "fields:\n  origin: {sql: _tile || _url}\n  left: {sql: \"DATE '2026-11-03' - _day\"}\n"
    )
    world.run(1, 2)
    assert world.sql('SELECT origin = _tile || _url, "left", count(*) FROM records GROUP BY ALL') == [
        (True, 1, 9)
    ]


@pytest.mark.slow
def test_no_row_passing_is_no_fault(world):
    world.edit("price < 40", "price < 21")
    world.run(1)
    scale_prices(world, "1.05", slice(1))
    world.run(2, 3)
    assert (world.status().state, world.status().published_rows) == ("published", 0)
    assert world.sql("SELECT count(*) FROM records") == [(0,)]


@pytest.mark.parametrize(
    ("fault", "check"),
    [
        (lambda world: scale_prices(world, 100), "values"),
        (lambda world: world.shop.keep_only("boots", 8), "volume"),
    ],
)
def test_a_fault_does_not_hide_behind_the_filter(world, fault, check):
    world.run(1)
    fault(world)
    world.run(2)
    assert check in failed(world)
    assert world.sql("SELECT count(*) FROM records") == [(7,)]


def test_a_rule_quarantines_a_steady_few_rows_and_many_hold_the_tile(world):
    world.edit("where: price < 40", "rules: {under_limit: price < 74}")
    world.run(1, 2)
    assert (world.status().state, world.status().published_rows) == ("published", 18)
    [_, (key, reason, detail)] = world.sql(
        "SELECT key, reason, detail FROM quarantine WHERE day = '2026-11-02' ORDER BY key"
    )
    assert (key, reason) == ("B19", "under_limit") and "price = 77.50 GBP" in detail
    scale_prices(world, "1.2")
    world.run(3)
    assert "6 breaking the rule under_limit" in failed(world)["null_rates"]


@pytest.mark.slow
@pytest.mark.parametrize("edited", ["where: price < 36", "where: price < 40\nrules: {cheap: price < 36}"])
def test_an_edit_that_takes_records_away_must_be_accepted(world, edited):
    world.run(1)
    world.edit("where: price < 40", edited)
    assert "1 record lost: B6" in world.cli("reparse", "shop", "--dry-run").out
    world.reparse(1)
    world.run(2)
    assert "values" in failed(world) and world.sql("SELECT count(*) FROM records") == [(7,)]
    world.accept_edit()
    world.reparse(1, 2)
    assert not failed(world) and world.sql("SELECT count(*) FROM records") == [(6,)]


def test_an_accumulated_record_leaves_by_the_filter(world):
    world.edit("fields:\n", "fields:\n  number: {type: integer, anchors: [{url: 'B(\\d+)'}]}\n")
    world.edit("key: sku", "key: sku\nincremental: {new: number}")
    world.run(1)
    world.shop.stock["boots"] = {"B6": ("boots 6", "41.50")}
    world.run(2)
    assert world.sql("SELECT count(*), max(price) FROM records") == [(6, Decimal("35.5"))]
    assert world.sql(CHANGES.format(2)) == [("removed", "filter", 1)]


def test_the_filter_comes_before_keys_are_compared(world):
    world.shop.rewrite = lambda category, html: html.replace("B19", "B0")
    world.run(1, 2)
    assert world.sql("SELECT DISTINCT record, filtered, quarantined FROM manifest") == [(7, 13, 0)]
    assert world.sql(CHANGES.format(2)) == []


def test_extract_says_what_a_run_would_filter(world, tmp_path):
    (page := tmp_path / "page.html").write_text('<dl><dt>Item number<dd>A</dl><p data-testid="price">£45</p>')
    [line] = world.cli("extract", "shop", page, "--json").json
    assert (line["fate"], line["reason"]) == ("filtered", "where")


def test_given_rows_are_derived_filtered_and_tested(world):
    world.write(
        "key: sku\nwhere: stocked\nrules: {below_list: price <= list_price}\nfields:\n  sku: {}\n"
        "  stocked: {type: boolean}\n  price: {type: money, required: true}\n  list_price: {type: money}\n"
        "  saving: {sql: list_price - price}\n"
    )
    rows = [{"sku": f"A{n}", "stocked": True, "price": 10 + n, "list_price": 60} for n in range(45)]
    rows += [{"sku": "sold", "stocked": False}] * 2
    rows += [{"sku": "dear", "stocked": True, "price": 61, "list_price": 60}, {"sku": "unsure", "price": 5}]
    give(world, 1, rows)
    assert world.sql("SELECT record, filtered, duplicate, quarantined FROM manifest") == [(45, 1, 1, 2)]
    assert world.sql("SELECT saving FROM records WHERE sku = 'A1'") == [(49,)]
    assert sorted(world.sql("SELECT key, reason FROM quarantine")) == [
        ("dear", "below_list"),
        ("unsure", "where_undecided"),
    ]
