"""`detail_items`: the rows, events and verdicts of a shop with variants."""

import json

import pytest

from tests.pipeline.variant_shop import (
    CARDS,
    LISTED_URLS,
    LISTING,
    SITEMAP,
    STATUSES,
    declare,
    events,
    failures,
    open_variant_shop,
)
from tests.server import Hit, Reply


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_variant_shop(tmp_path, monkeypatch, capfd) as world:
        yield world


@pytest.mark.parametrize(
    "listing",
    [LISTING, *(pytest.param(each, marks=pytest.mark.slow) for each in (LISTED_URLS, SITEMAP, CARDS))],
    ids=range(4),
)
def test_only_a_variant_that_left_a_page_which_arrived_is_removed(world, listing):
    declare(world, listing)
    world.run(1)
    world.shop.pages["/p/3"] = Reply("Sorry", 500)
    world.shop.stock[4] = []
    del world.shop.stock[5][0]
    del world.shop.stock[6][0]["price"]
    world.run(2)
    assert not failures(world)
    assert events(world) == [("changed", "B6-S"), ("removed", "B5-S")]
    assert world.sql("SELECT size, name, price::FLOAT FROM records WHERE sku LIKE 'B6-%' ORDER BY 1") == [
        ("L", "Boot 6", 26.5),
        ("M", "Boot 6", 26.5),
        ("S", "Boot 6", None),
    ]
    assert world.status().coverage is None  # a total of products says nothing of rows
    counts = world.sql(f"SELECT listed, found, {STATUSES}, record, completeness FROM manifest ORDER BY day")
    assert counts == [(30, 90, 90, 90, "complete"), (30, 85, 85, 83, "complete")]


def test_products_that_never_had_items_are_counted_and_hold_nothing(world):
    for n in range(20):
        world.shop.stock[n] = []
    world.edit("  price: {type: money, anchors: [{json: price}, {css: .price}]}\n", "")  # like reviews
    world.run(1, 2)
    assert world.sql("SELECT DISTINCT verdict, record, quarantined FROM manifest") == [("published", 30, 20)]
    assert world.sql("SELECT DISTINCT reason FROM quarantine") == [("no_items",)]
    ended = world.cli("status")
    assert ended.status == 0
    assert "short" not in ended.out


@pytest.mark.slow
def test_many_products_without_an_offer_warn_once(world):
    world.run(1)
    world.shop.stock |= {n: [] for n in range(30, 36)}
    world.run(2)
    assert "finds nothing on 6 of 36 pages" in world.cli("status").out
    world.run(3)
    assert world.sql("SELECT verdict FROM manifest ORDER BY day") == [
        ("published",),
        ("warned",),
        ("published",),
    ]


def test_a_field_that_no_item_has_warns_on_its_first_day(world):
    world.edit("scope: page, ", "")
    world.run(1)
    page = world.path.with_name("page.html")
    page.write_text(world.shop(Hit("GET", "/p/2", None, b"", 0)))
    assert "None of the `detail_items` has name" in world.cli("status").out
    assert "None of the `detail_items` has name" in world.cli("extract", "shop", page).err
    world.run(2)
    assert world.status().verdict == "published"


@pytest.mark.parametrize(
    "page", [Reply("", 404), '<script type="application/ld+json">{"@type": "Product", [']
)
def test_an_unread_page_counts_as_the_items_of_an_average_page(world, page):
    world.shop.pages = {f"/p/{n}": page for n in range(3)}
    world.run(1)
    assert "9 of 90 rows (10%) are lost" in failures(world)["null_rates"]


@pytest.mark.slow
def test_a_few_failed_pages_are_no_great_loss_where_most_pages_have_no_items(world):
    world.shop.stock = {n: world.shop.stock[n][:1] if n < 10 else [] for n in range(40)}
    world.shop.pages = {f"/p/{n}": Reply("Sorry", 500) for n in (20, 30)}
    world.run(1)
    assert not failures(world)
    assert "short" not in world.cli("status").out


def test_pages_that_lose_all_their_items_hold_the_tile(world):
    world.run(1)
    for n in (3, 11, 25):
        world.shop.stock[n] = []
    world.run(2, 3)
    assert "9 on pages where `detail_items` now finds nothing" in failures(world)["null_rates"]


@pytest.mark.slow
def test_one_product_counts_as_one_however_many_variants_it_has(world):
    for n in (0, 1):
        world.shop.stock[n] = [world.shop.stock[n][0] | {"sku": f"B{n}-{size}"} for size in range(12)]
    world.run(1, 2, 3)
    world.shop.stock[1] = []
    for offer in world.shop.stock[0]:
        offer["price"] = "2050"
    world.run(4)
    assert not failures(world)
    for offer in (offer for n in range(2, 9) for offer in world.shop.stock[n]):
        offer["price"] = offer["price"].replace(".", "")
    world.run(5)
    assert "values" in failures(world)


@pytest.mark.slow
def test_price_rises_are_counted_by_product(world):
    for n in (0, 1):
        world.shop.stock[n] = [world.shop.stock[n][0] | {"sku": f"B{n}-{size}"} for size in range(12)]
    world.run(1, 2, 3, 4)
    for day, products in ((5, range(2)), (6, range(2, 20))):
        for n in products:
            for offer in world.shop.stock[n]:
                offer["price"] = f"{(20 + n) * 1.25 + n % 3:.2f}"
        world.run(day)
        assert ("values" in failures(world)) == (day == 6)


@pytest.mark.slow
def test_an_incremental_source_accumulates_variants(world):
    declare(world, CARDS)
    world.edit("key: sku", "key: sku\nincremental: {new: {field: id, param: since}}")
    world.edit("  size:", "  id: {type: integer, anchors: [{url: '/p/(\\d+)'}]}\n  size:")
    world.run(1)
    world.shop.stock = {30: [world.shop.stock[0][0] | {"sku": size} for size in "SM"], 31: []}
    world.run(2)
    assert events(world) == [("added", "M"), ("added", "S")]
    assert world.sql("SELECT count(*) FROM records") == [(92,)]


@pytest.mark.slow
def test_a_page_price_from_a_sidebar_is_site_wide_but_equal_variants_are_not(world):
    for offer in (offer for offers in world.shop.stock.values() for offer in offers):
        offer["price"] = "9.00"
    world.shop.aside = '<aside><h3>Bestseller</h3><b class="price">£9.00</b></aside>'
    world.run(1)
    assert not failures(world)
    world.edit("  size:", "  rrp: {type: money, scope: page, anchors: [{css: .price}]}\n  size:")
    world.run(2)
    assert "rrp" in failures(world)["values"]


def test_a_first_day_with_no_items_at_all_is_held(world):
    world.edit("Product.offers", "Product.review")
    world.run(1)
    assert "volume" in failures(world)
    assert "finds nothing on 30 of 30 pages" in world.cli("status", "shop").out


@pytest.mark.slow
def test_variants_of_an_api_in_minor_units(world):
    declare(world, '{url: URL/api, items: $, detail_url: "/{item.id}.js", detail_items: variants}')
    world.edit("type: money,", "type: money, minor_units: true, currency: GBP,")
    world.edit("{jsonld: Product.name}", "{json: title}")
    product = {"title": "Boot", "price": 1, "variants": [{"sku": "S", "price": 2450}, {"sku": "M"}]}
    world.shop.pages = {"/api": '[{"id": 7, "price": 2}]', "/7.js": json.dumps(product)}
    world.run(1)
    found = world.sql("SELECT sku, name, price::FLOAT FROM records ORDER BY 1")
    assert found == [("M", "Boot", None), ("S", "Boot", 24.5)]


@pytest.mark.slow
def test_the_total_confirms_withdrawn_products_but_not_lost_variants(world):
    world.run(1)
    whole = {n: list(offers) for n, offers in world.shop.stock.items()}
    for n in range(18):
        del world.shop.stock[n][n % 3]
    world.run(2)
    assert "volume" in failures(world)
    world.shop.stock = {n: offers for n, offers in whole.items() if n % 5}
    world.run(3)
    assert not failures(world)
    assert len(events(world)) == 18


@pytest.mark.slow
def test_a_page_for_each_variant_is_no_collapse_of_links_but_one_page_for_all_is(world):
    for n in range(30):
        world.shop.pages[f"/p/{n}"] = Reply("", 302, {"Location": f"/p/{100 + n // 3}"})
    stock = dict(world.shop.stock)
    world.shop.pages["/c"] = "30 products" + "".join(f'<a href="/p/{n}">x</a>' for n in range(30))
    world.shop.stock = {100 + n: stock[n] for n in range(10)}
    world.run(1)
    assert world.sql("SELECT verdict, record, duplicate FROM manifest") == [("published", 30, 60)]
    world.shop.pages |= {f"/p/{n}": Reply("", 302, {"Location": "/p/100"}) for n in range(15)}
    world.run(2)
    assert world.sql("SELECT ending FROM manifest WHERE verdict = 'held'") == [("links_collapsed",)]


@pytest.mark.slow
def test_probes_find_products_that_left_only_the_listing(world):
    declare(world, CARDS)
    world.run(1)
    world.shop.pages["/c"] = "".join(f'<li><a href="/p/{n}">x</a></li>' for n in range(30) if n % 10 != 4)
    world.run(2)
    assert "vanished items are still on the site" in failures(world)["volume"]
    assert world.sql("SELECT requests FROM manifest WHERE verdict = 'held'") == [(1 + 27 + 3,)]


def test_a_card_gives_its_fields_to_each_variant_only_when_asked(world):
    declare(world, CARDS)
    world.edit("  size:", "  aisle: {from: listing, scope: page, anchors: [{css: h1}]}\n  size:")
    world.edit("  size:", "  cheapest: {from: listing, type: money, anchors: [{css: .price}]}\n  size:")
    world.run(1)
    found = world.sql(
        "SELECT DISTINCT aisle, cheapest::FLOAT, name, price::FLOAT FROM records WHERE sku ^@ 'B2-'"
    )
    assert found == [("Boots", 1, "Boot 2", 22.5)]


def test_variants_that_share_a_key_are_quarantined(world):
    world.shop.stock[7][1]["sku"] = "B7-S"
    world.run(1)
    (found,) = world.sql("SELECT DISTINCT reason, detail FROM quarantine")
    assert found == (
        "key_conflict",
        f"Different records have the key 'B7-S': both are on {world.server.url}/p/7 .",
    )
