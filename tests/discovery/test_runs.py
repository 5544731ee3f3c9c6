"""Discovery through the commands that launch Dagster runs."""

import pytest

from tests.discovery.site import menu
from tests.fetching.members import PASSWORD, Members
from tests.server import Reply

pytestmark = pytest.mark.slow


def verdicts(ended):
    return [(each["tile"], each["verdict"]) for each in ended.json]


def test_tiles_join_vanish_and_retire(world):
    first = world.cli("run", "--json")
    assert (first.status, verdicts(first)) == (0, [("boots", "published"), ("hats", "published")])
    assert [hit.path for hit in world.server.log].count("/robots.txt") == 1

    world.go_to(2)
    world.shop.link("/c/socks", "/c/boots")
    second = world.cli("run", "--json")
    assert second.status == 3
    assert verdicts(second) == [("boots", "published"), ("socks", "published"), ("hats", "vanished")]
    assert world.sql("SELECT count(DISTINCT _tile) FROM records", fresh=False) == [(3,)]

    assert world.cli("retire", "shop", "hats").status == 0
    asked = len(world.server.log)
    again = world.cli("reparse", "shop", "--json")
    assert (again.status, {tile for tile, _ in verdicts(again)}) == (0, {"boots", "socks"})
    assert len(world.server.log) == asked


def test_a_first_discovery_that_fails_is_loud(world):
    world.shop.pages["/"] = Reply("No", 403)
    ended = world.cli("run")
    assert ended.status == 3
    assert "shop [discovery] 2026-11-01: held" in ended.out
    assert f"{world.server.url}/ was not read (blocked" in ended.out


def test_one_tile_can_be_run_before_any_is_known(world):
    assert verdicts(world.cli("run", "shop", "--tile", "hats", "--json")) == [("hats", "published")]
    unknown = world.cli("run", "shop", "--tile", "caps")
    assert unknown.status == 2
    assert "Its tiles are: boots, hats." in unknown.err


@pytest.mark.parametrize(
    ("password", "status", "tiles"), [(PASSWORD, 0, ["boots"]), ("wrong-one", 3, ["[discovery]"])]
)
def test_the_menu_and_the_tiles_share_one_login(world, monkeypatch, password, status, tiles):
    shop = world.server.handler = Members()
    page = shop.page
    shop.page = lambda hit, price, links: page(hit, price, links + menu("/c/boots", tag="b"))
    monkeypatch.setenv("PASSWORD", password)
    world.write("""
politeness: {requests_per_minute: 6000000}
http: {login: {url: URL/login, form: {username: me, word: "${PASSWORD}"}}}
tiles: {discover: {url: URL/, links: nav a}}
listing: {url: "{url}", detail_links: .item}
key: name
fields: {name: {anchors: [{css: h1}]}}
""")
    ended = world.cli("run", "--json")
    assert (ended.status, [each["tile"] for each in ended.json], len(shop.tries)) == (status, tiles, 1)
