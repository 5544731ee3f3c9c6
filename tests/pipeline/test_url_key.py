"""`key: _url`."""

import pytest

from scrapegate.errors import UsageError
from tests.given.harness import FED, give, products
from tests.pipeline.harness import open_world, product_page
from tests.server import Reply


def listing(suffix="", count=20):
    return "".join(f'<li><a href="/p/boots/B{n}{suffix}">B{n}</a></li>' for n in range(count))


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd) as world:
        world.edit("key: sku", "key: _url")
        world.edit("  hats: {category: hats}\n", "")
        yield world


def later_events(world):
    return world.sql("SELECT event, key FROM changes WHERE day > '2026-11-01'")


def test_the_key_outlasts_tracking_sessions_fragments_and_redirects(world):
    world.shop.pages["/c/boots"] = listing("?utm_source=monday#top")
    world.run(1)
    world.shop.pages["/c/boots"] = (
        listing("?gclid=7&sessionid=9f8e7d6c5b4a39281706") + '<a href="/p/old">x</a>'
    )
    world.shop.pages["/p/old"] = Reply("", 301, {"Location": "/p/boots/B2"})
    world.shop.pages["/p/boots/B1"] = Reply("", 301, {"Location": "/moved"})
    world.shop.pages["/moved"] = product_page("B1", "boots 1", "22.00")
    world.run(2)
    key = f"{world.server.url}/p/boots/B1"
    assert later_events(world) == [("changed", key)]
    assert world.sql("SELECT record, duplicate FROM manifest ORDER BY day") == [(20, 0), (20, 1)]
    (found,) = world.cli("explain", "shop", f"{key}?utm_medium=mail", "--json").json
    assert (found["key"], found["published"]["fields"]["price"]["value"]) == (key, "22.00")
    assert len(world.cli("export", "shop").json) == 20


def test_a_page_that_fails_is_no_record_and_is_not_removed(world):
    world.path.write_text(
        world.path.read_text().replace("required: true", "required: false") + "http: {retries: 0}"
    )
    world.run(1)
    world.shop.pages["/p/boots/B3"] = Reply("", 500)
    del world.shop.stock["boots"]["B4"]
    world.run(2)
    assert later_events(world) == [("removed", f"{world.server.url}/p/boots/B4")]
    assert world.sql("SELECT record, failed, probed FROM manifest WHERE day = '2026-11-02'") == [(18, 1, 1)]


def test_overlapping_tiles_show_a_page_once(world):
    world.edit("tiles:\n", "overlap: true\ntiles:\n  sale: {category: sale}\n")
    world.shop.pages["/c/sale"] = listing("?utm_campaign=sale", 5)
    world.run(1)
    assert world.sql("SELECT count(*) FROM records") == [(20,)]


def test_changing_the_key_to_the_url_makes_no_record_new(world):
    world.edit("key: _url", "key: sku")
    world.run(1)
    world.edit("key: sku", "key: [_url, sku]")
    assert world.run(2)["boots"] and world.status().verdict == "published"
    assert not later_events(world)
    assert len(world.cli("explain", "shop", f"{world.server.url}/p/boots/B1", "--json").json) == 1


def test_a_card_with_no_link_is_quarantined(world):
    world.edit("  detail_links", "  items: li\n  detail_links")
    world.shop.pages["/c/boots"] = listing() + "<li>Soon</li>"
    world.run(1)
    assert world.sql("SELECT detail FROM quarantine") == [
        ("The key _url is missing: the item has no URL of its own.",)
    ]


def test_another_scrapers_rows_are_keyed_by_their_url_column(world):
    world.write(FED.replace("key: sku", "key: _url"))
    rows = [each | {"url": f"https://shop.example/{each['sku']}?utm_source=x"} for each in products()]
    give(world, 1, [*rows, *products(1)])
    assert world.sql("SELECT min(key), count(DISTINCT key) FROM changes") == [("https://shop.example/B0", 20)]
    assert world.sql("SELECT reason FROM quarantine") == [("key",)]


@pytest.mark.parametrize(
    ("new", "advice"),
    [("items:", "no page of their own"), ("detail_items: li\n  detail_links:", r"like \[_url, size\]")],
)
def test_rows_that_share_a_url_are_refused(world, new, advice):
    world.edit("detail_links:", new)
    with pytest.raises(UsageError, match=advice):
        world.run(1)
