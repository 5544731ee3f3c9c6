import pytest

from tests.delivery.kinds import publish
from tests.pipeline.harness import day
from tests.server import Reply

LENIENT = "key: sku\nmutes: [{check: completeness, reason: test, until: 2027-01-01}]"


def events(world, number):
    return world.sql(
        "SELECT key, event, cause, field, old_value, new_value FROM changes "
        f"WHERE day = '{day(number)}' AND tile != 'hats' ORDER BY ALL"
    )


def whole(key, event, cause="site"):
    return key, event, cause, None, None, None


def test_added_removed_and_changed_by_normalised_value(world):
    world.run(1)
    boots = world.shop.stock["boots"]
    boots |= {"B0": ("boots  0", "20.5"), "B1": ("boots 1", "24.00"), "B99": ("boots 99", "30.50")}
    del boots["B2"]
    world.run(2)
    assert len(events(world, 1)) == 20
    assert events(world, 2) == [
        ("B1", "changed", "site", "price", "23.50", "24.00"),
        whole("B2", "removed"),
        whole("B99", "added"),
    ]


@pytest.mark.parametrize(
    "page", [Reply("Sorry", 400), "<html><body><main><h1>No key</h1></main></body></html>"]
)
def test_an_unread_item_is_not_removed_however_long_it_lasts(world, page):
    world.edit("key: sku", LENIENT)
    world.run(1)
    world.shop.pages["/p/boots/B3"] = page
    assert world.run(2, 3)["boots"].published
    assert events(world, 2) == events(world, 3) == []
    world.shop.pages.clear()
    world.shop.stock["boots"]["B3"] = ("boots 3", "30.00")
    world.run(4)
    assert events(world, 4) == [("B3", "changed", "site", "price", "29.50", "30.00")]


def test_a_quarantined_item_is_removed_when_it_leaves_the_listing(world):
    world.run(1)
    world.shop.stock["boots"]["B3"] = ("boots 3", "soon")
    world.run(2)
    del world.shop.stock["boots"]["B3"]
    world.run(3)
    assert (events(world, 2), events(world, 3)) == ([], [whole("B3", "removed")])


def test_nothing_is_removed_until_a_crawl_is_complete(world):
    world.edit("key: sku", LENIENT)
    world.run(1)
    del world.shop.stock["boots"]["B0"]
    shop = world.shop
    world.server.handler = lambda hit: Reply("Sorry", 400) if hit.query.get("page") == "3" else shop(hit)
    assert world.run(2)["boots"].published
    world.server.handler = shop
    world.run(3)
    assert (events(world, 2), events(world, 3)) == ([], [whole("B0", "removed")])


def test_a_listing_item_that_lost_its_key_is_not_removed(world):
    items = [{"sku": f"S{n}", "name": f"item {n}"} for n in range(30)]
    publish(world, items, {"sku": "text", "name": "text"})
    del items[0]["sku"], items[1]
    assert world.run(2)["all"].published
    assert events(world, 2) == [whole("S1", "removed")]


def test_a_field_whose_page_was_refused_is_no_change_on_the_site(world):
    items = [{"sku": f"B{n}", "link": f"/p/boots/B{n}"} for n in range(20)]
    world.shop.pages["/items"] = {"items": items}
    world.write(
        'politeness: {requests_per_minute: 6000000}\nlisting: {url: "URL/items", items: items, detail_links: link}\n'
        f"{LENIENT}\nfields:\n  sku: {{anchors: [{{json: sku}}]}}\n  name: {{anchors: [{{css: h1}}]}}\n"
    )
    world.run(1)
    world.shop.pages["/p/boots/B3"] = Reply("Sorry", 400)
    world.run(2)
    assert events(world, 2) == [("B3", "changed", "blocked", "name", "boots 3", None)]


def test_a_second_attempt_adds_to_the_days_events(world):
    world.run(1)
    world.shop.stock["boots"]["B1"] = ("boots 1", "24.00")
    world.run(2)
    assert len(events(world, 2)) == 1
    world.shop.stock["boots"]["B1"] = ("boots 1", "25.00")
    world.run(2)
    assert events(world, 2) == [
        ("B1", "changed", "site", "price", "23.50", "24.00"),
        ("B1", "changed", "site", "price", "24.00", "25.00"),
    ]


def test_our_corrections_are_marked_apart(world):
    world.run(1, 2)
    world.edit("name: {type: text,", "name: {type: text, map: {boots 1: first},")
    world.accept_edit()
    world.reparse(2)
    corrected = ("B1", "changed", "reparse", "name", "boots 1", "first")
    assert events(world, 2) == [corrected, ("B1", "changed", "source_file", "name", "boots 1", "first")]
    world.reparse(1, 2)
    assert events(world, 2) == [corrected] and corrected in events(world, 1)


def test_a_reparse_that_quarantines_an_item_does_not_remove_it(world):
    world.run(1)
    world.edit("type: money", "type: money\n    min: 21")
    world.accept_edit()
    assert world.reparse(1)[0].judged.verdict_ref.rows == 19
    assert world.sql("SELECT count(*) FROM records WHERE sku = 'B0'") == [(0,)]
    assert world.sql("FROM changes WHERE event = 'removed'") == []


def test_a_key_that_is_read_another_way_is_no_news(world):
    world.run(1)
    world.edit("sku: {type: text,", "sku: {type: text, map: {B1: first},")
    world.accept_edit()
    world.run(2)
    assert events(world, 2) == [whole("B1", "removed", "source_file"), whole("first", "added", "source_file")]
