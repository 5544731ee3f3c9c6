"""On the demo's shop: from an alert to a correct history, with no request to the shop."""

import re
import shlex
from datetime import timedelta
from textwrap import dedent, indent

import pytest

from scrapegate.pipeline_assets.demo.project import write_project
from scrapegate.pipeline_assets.demo.shop import Shop, catalogue
from tests.pipeline.harness import day


def next_command(text, name):
    return shlex.split(re.search(rf"`scrapegate ({name} [^`]*)`", text)[1])


@pytest.mark.slow
def test_from_an_alert_to_a_repaired_history(world):
    with Shop(breaks_on=day(5)) as shop:
        shop.start()
        write_project(world.project.home, shop, day(1))
        world.run(1, 2, 3, 4, 5)
        world.go_to(6)
        assert world.cli("run").status == 3
        (alert,) = shop.alerts
        assert "tile boots, 2026-11-06: held" in alert and "jackets" not in alert
        shop.requests.clear()
        suggested = world.cli(*next_command(alert, "suggest")).out
        assert next_command(suggested, "reparse") == ["reparse", "shop", "--dry-run"]

        (suggestion,) = world.cli(*next_command(alert, "suggest"), "--json").json
        price = indent(dedent(suggestion["yaml"]).removeprefix("fields:\n"), "  ")
        world.write(re.sub(r"  price:\n(    .*\n)+", lambda _: price.rstrip() + "\n", world.path.read_text()))

        tried = world.cli("reparse", "shop", "--dry-run", "--json")
        repaired = [each for each in tried.json if each["verdict_before"] == "held"]
        assert tried.status == 0 and [each["day"] for each in repaired] == ["2026-11-05", "2026-11-06"]
        assert all(each["published"] and each["values_changed"] == each["rows"] for each in repaired)
        assert world.status().verdict == "held"

        assert world.cli("reparse", "shop").status == 0
        assert shop.requests == []
        assert "recovered" in shop.alerts[1]
        shop.shutdown()

    history = world.cli(
        "sql", "shop", "SELECT _day, sku, price FROM history WHERE _tile = 'boots'", "--json"
    ).json
    days = [day(1) + timedelta(number) for number in range(6)]
    assert {(row["_day"], row["sku"], float(row["price"])) for row in history} == {
        (str(each), product.sku, float(product.price))
        for each in days
        for product in catalogue("boots", each)
    }
    assert world.sql("SELECT DISTINCT cause FROM changes") == [("site",)]
