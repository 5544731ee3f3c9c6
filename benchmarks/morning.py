"""Builds a project of 40 sources on a bad morning, through the real stages, for looking at `status` and the report.

    python -m benchmarks.morning FOLDER
    SCRAPEGATE_HOME=FOLDER SCRAPEGATE_NOW=2026-12-22T08:00:00Z scrapegate report

Most sources are healthy. `SHOPS` says what happens to the others.
"""

import argparse
import json
import os
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date, timedelta
from html import escape
from pathlib import Path
from random import Random

from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.operations.review import accept_day
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, GATE_STAGES, run_stages
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import load_ledger, save_ledger
from tests.server import Reply, Server

TODAY = date(2026, 12, 22)
HOSTILE = '</script><img src=x onerror=alert(1)> `rm -rf` {{7*7}} \u202e"'
SOURCE = """\
locale: en_GB
politeness: {requests_per_minute: 6000000}
listing:
  url: "URL/{category}"
  items: li
  total: [{pattern: '(\\d+) results'}]
key: sku
fields:
  sku: {required: true, anchors: [{css: .sku}]}
  name: {anchors: [{css: h2}]}
  price: {type: money, required: true, anchors: [{css: .price}]}
  brand: {anchors: [{css: .brand}]}
  rating: {type: decimal, anchors: [{css: .rating}]}
"""
KINDS = [
    "boots",
    "jackets",
    "tents",
    "packs",
    "stoves",
    "gloves",
    "hats",
    "socks",
    "maps",
    "ropes",
    "lamps",
    "poles",
    "mats",
    "flasks",
    "knives",
    "tarps",
]


@dataclass
class Shop:
    name: str
    tiles: list[str]
    days: int = 12
    size: int = 40
    # Is given a tile's number, the day's age and its items. It edits them, or returns a reply in their place.
    fault: Callable = lambda tile, age, items: None
    last_run_age: int = 0
    accepted_age: int | None = None
    scheduled: bool = True

    def page(self, tile, age):
        items = []
        for n in range(self.size + Random(f"{self.name}{tile}{age // 2}").randrange(self.size // 25 + 1)):
            own = Random(f"{self.name}{tile}/{n}")
            items.append(
                {
                    "sku": f"{self.name[:2].upper()}{tile}-{n:03}",
                    "name": f"{own.choice(['Alpine', 'Trail', 'Summit', 'Fell'])} {own.randrange(100, 999)}",
                    "price": [round(own.lognormvariate(4, 0.6), 2)],
                    "brand": own.choice(["Rab", "Osprey", "Petzl", "Vango", "Scarpa"]),
                    "rating": own.randrange(25, 50) / 10 if own.random() < 0.6 else "",
                }
            )
        total = len(items)
        return self.fault(tile, age, items) or f"<p>{total} results</p><ul>{''.join(map(card, items))}</ul>"


def card(item):
    prices = (each if isinstance(each, str) else f"£{each:.2f}" for each in item["price"])
    return (
        f"<li><h2>{escape(item['name'])}</h2>"
        + "".join(f'<p class="{name}">{escape(str(item[name]))}</p>' for name in ("sku", "brand", "rating"))
        + "".join(f'<p class="price">{escape(each)}</p>' for each in prices)
        + "</li>"
    )


def two_causes(tile, age, items):
    if age < 2 and tile % 6 == 1:
        in_pence(0, 0, items)
    if age == 0 and tile % 10 == 4:
        del items[12:]


def in_pence(tile, age, items):
    for item in items[::2] if (tile, age) == (0, 0) else ():
        item["price"] = [item["price"][0] * 100]


def rotting(tile, age, items):
    """New items come without a brand, too slowly for any check to notice."""
    for item in items[: max(0, 50 - age) * len(items) // 150] if tile in (3, 7, 12) else ():
        item |= {"sku": f"{item['sku']}N", "brand": ""}


def short(tile, age, items):
    if tile == 0 and age <= 4:
        del items[23:]


def refused(tile, age, items):
    return Reply("Forbidden", 403) if tile == 1 and age <= 2 else None


def mixed_prices(tile, age, items):
    for n, item in enumerate(items[:14] if (tile, age) == (0, 0) else ()):
        item["price"] = [item["price"][0], 9.99] if n < 8 else [] if n < 12 else ["Call us"]


def old_outage(tile, age, items):
    return Reply("Gone", 404) if (tile, age) == (0, 7) else None


def hostile(tile, age, items):
    if age == 0:
        items[0] |= {"sku": HOSTILE, "price": [HOSTILE]}


def renamed(tile, age, items):
    for item in items[:30] if (tile, age) == (1, 0) else ():
        item["name"] = "Sign in to see this product"


DISTRICTS = [
    f"england-greater-london-residential-lettings-{side}-district-{n:02}"
    for side in ("north", "south", "east")
    for n in range(1, 21)
]
HEALTHY = [
    "alpkit",
    "basecamp",
    "bivouac",
    "cairn",
    "campfire",
    "contour",
    "crag",
    "dale",
    "fellside",
    "glen",
    "gorge",
    "harbour",
    "heath",
    "highland",
    "kestrel",
    "lakeland",
    "moorland",
    "northface-outlet",
    "outpost",
    "pinnacle",
    "ridgeway",
    "riverside",
    "scree",
    "tarn",
    "timberline",
    "torrent",
    "upland",
    "wayfarer",
]
SHOPS = [
    Shop("city-lettings", DISTRICTS, days=7, fault=two_causes),
    Shop("summit-store", KINDS, days=56, size=60, fault=rotting),
    Shop("trailhead", KINDS[:3], days=30, size=120, fault=in_pence),
    Shop("peak-outfitters", KINDS[:3], days=21, size=80),
    Shop("river-supply", KINDS[:2], last_run_age=6, scheduled=False),
    Shop("gear-exchange", KINDS[:2], fault=short, accepted_age=4),
    Shop("wild-camping", KINDS[:2], fault=refused, accepted_age=2),
    Shop("map-shop", KINDS[:2]),
    Shop("bargain-boots", KINDS[:2], fault=mixed_prices),
    Shop("hill-walker", KINDS[:2], fault=old_outage),
    Shop("flea-market", KINDS[:1], fault=hostile),
    Shop("members-club", KINDS[:2], fault=renamed),
    *(Shop(name, KINDS[: 1 + n % 2], days=8, size=30 + 37 * (n % 7)) for n, name in enumerate(HEALTHY)),
]


def live(project, shop):
    """Writes the shop's source file, and runs each of its days."""
    with Server(lambda hit: shop.page(int(hit.path[1:]), age)) as server:
        tiles = {tile: {"category": n} for n, tile in enumerate(shop.tiles)}
        (project.home / "sources" / f"{shop.name}.yaml").write_text(
            ('schedule: "0 3 * * *"\n' if shop.scheduled else "")
            + f"tiles: {json.dumps(tiles)}\n{SOURCE.replace('URL', server.url)}"
        )
        source = project.source(shop.name)
        for age in reversed(range(shop.last_run_age, shop.days)):
            day = TODAY - timedelta(age)
            os.environ["SCRAPEGATE_NOW"] = f"{day}T03:00:00Z"
            held = run(project, source, shop.tiles, day, ALL_STAGES)
            for tile in held if age == shop.accepted_age else ():
                accept_day(project, source, tile, day, "Ann", "The site has changed")
                run(project, source, [tile], day, GATE_STAGES)
    refresh(project, source)


def run(project, source, tiles, day, stages):
    """The tiles that were held."""
    with SourceContext(project, source, project.store) as work:
        return [each.tile for each in run_stages(work, tiles, [day], stages, day) if each.held]


def main():
    parser = argparse.ArgumentParser("python -m benchmarks.morning", description=__doc__)
    parser.add_argument("folder", type=Path, help="a new folder")
    project = Project(parser.parse_args().folder.resolve())
    (project.home / "sources").mkdir(parents=True)
    for shop in SHOPS:
        live(project, shop)
    # One tile crashes, and one source file gets a typo.
    ledger = load_ledger(project.store, "peak-outfitters", "jackets")
    del ledger.days[TODAY]
    ledger.entry(TODAY).fail("OSError: No space left on device")
    save_ledger(project.store, ledger)
    path = project.home / "sources" / "map-shop.yaml"
    path.write_text(path.read_text().replace("money", "mony"))


if __name__ == "__main__":
    main()
