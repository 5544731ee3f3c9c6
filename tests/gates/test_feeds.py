"""What real feeds do, through the real stages: fields that share a value, sales, groups and timestamps."""

from datetime import timedelta

import pytest

from tests.pipeline.harness import day

SOURCE = """\
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: [boots]
listing: {url: URL/feed, items: cars}
key: [dealer, vin]
fields:
  dealer: {anchors: [{json: dealer}]}
  vin: {anchors: [{json: vin}]}
  trim: {anchors: [{json: trim}]}
  price: {type: money, currency: GBP, anchors: [{json: price}]}
  was: {type: money, currency: GBP, anchors: [{json: was}]}
  as_of: {type: date, anchors: [{json: as_of}]}
  edited: {type: datetime, anchors: [{json: edited}]}
"""


class Feed:
    def __init__(self, world):
        self.world, self.number, self.stamp = world, 0, None
        self.cars = [
            {"dealer": f"D{n % 10}", "vin": f"V{n}", "trim": f"Trim {n % 7} AWD", "price": 20_000 + 173 * n}
            for n in range(100)
        ]
        for n, car in enumerate(self.cars):
            car |= {"was": car["price"], "edited": f"{day(0) - timedelta(n)}T09:00:00Z"}
        world.write(SOURCE)

    def live(self, cars=None, **changes):
        self.number += 1
        cars = [{"as_of": str(day(self.number))} | car | changes for car in cars or self.cars]
        self.world.server.handler = lambda _: {"cars": cars, "stamp": self.stamp}
        self.world.run(self.number)
        return self.world.status()

    def settle(self, days=8):
        assert {self.live().verdict for _ in range(days)} == {"published"}


@pytest.fixture
def feed(world):
    return Feed(world)


def test_a_shared_date_a_bulk_edit_and_a_deep_sale_with_its_end_all_publish(feed):
    feed.settle()
    assert feed.live(edited=f"{day(9)}T01:00:00Z").verdict == "published"
    feed.cars = [car | {"edited": f"{day(9)}T01:00:00Z"} for car in feed.cars]
    sale = [car | {"price": car["price"] * (25, 50, 67)[n % 3] / 100} for n, car in enumerate(feed.cars)]
    assert [feed.live(cars).verdict for cars in (sale, sale, feed.cars)] == ["published"] * 3
    assert feed.live([car | {"price": car["price"] / 10} for car in feed.cars]).verdict == "held"


def test_one_dealer_is_lost_or_its_trims_become_one_word(feed):
    feed.settle(4)
    (failed,) = feed.live([car for car in feed.cars if car["dealer"] != "D3"]).failed
    assert failed["reason"].startswith(
        "10 of 100 items (10%) vanished as a group, those whose dealer is 'D3';"
    )
    (failed,) = feed.live(
        [car | {"trim": "AWD"} if car["dealer"] == "D3" else car for car in feed.cars]
    ).failed
    assert failed["findings"] == [
        {
            "measure": "same_value",
            "field": "trim",
            "state": "failed",
            "figures": {"count": 10, "among": 100, "allowed": 0.07},
            "keys": ['["D3","V3"]', '["D3","V13"]'],
            "pages": [f"{feed.world.server.url}/feed"],
            "next_step": "repair",
        }
    ]
    assert feed.live().verdict == "published"


def test_a_suspect_is_listed_beside_its_trusted_value_until_it_returns(feed):
    feed.settle(2)
    absurd = [feed.cars[0] | {"price": 2001}, *feed.cars[1:]]
    assert [feed.live(absurd).verdict for _ in range(2)] == ["warned", "published"]
    query = "SELECT key, field, measure, value, trusted_value, since, day, url FROM suspects"
    assert feed.world.sql(query) == [
        ('["D0","V0"]', "price", "halved", "2001", "20000", day(3), day(4), f"{feed.world.server.url}/feed")
    ]
    assert feed.world.cli("sql", "shop", "SELECT count(*) AS n FROM suspects", "--json").json == [{"n": 1}]
    feed.live()
    assert feed.world.sql(query) == []


def test_the_sites_own_timestamp_is_read_from_the_listing(feed):
    feed.world.edit("items: cars}", "items: cars, updated: [{json: stamp}]}")
    assert "`listing.updated` matches nothing" in feed.live(as_of=None).warnings[0]["reason"]
    for number in range(8):
        feed.stamp = f"{number + 1:02}/11/2026 00:05"
        assert feed.live(as_of=None).verdict == "published"
    assert "nor has the site's own timestamp '08/11/2026 00:05'" in feed.live(as_of=None).failed[0]["reason"]


def test_a_table_that_gains_a_column_on_a_new_page_reads_as_before(world):
    world.write(
        """
        politeness: {requests_per_minute: 6000000}
        tiles: [boots]
        listing: {url: URL/cases, items: {table: Board}}
        key: board
        fields:
          board: {anchors: [{column: Board}]}
          cases: {type: integer, anchors: [{column: Cases}]}
        """
    )

    def table(head="", cell=""):
        rows = "".join(f"<tr><td>Board {n}</td><td>{40 + n}</td>{cell}</tr>" for n in range(12))
        return f"<table><tr><th>Board</th><th>Cases</th>{head}</tr>{rows}</table>"

    world.shop.pages["/cases"] = f"<main><h1>Cases</h1><p>Today</p>{table()}</main>"
    world.run(1, 2)
    wider = table("<th>In hospital</th>", "<td>3</td>")
    world.shop.pages["/cases"] = (
        f"<div><section><header><h2>Cases</h2></header><figure>{wider}</figure></section></div>"
    )
    result = world.run(3)["boots"]
    assert result.published and len(result.judged.manifest.verdict.enrolled) == 1
