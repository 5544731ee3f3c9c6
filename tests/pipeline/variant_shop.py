"""A shop whose product pages each have several variants, and its source file."""

import json
from contextlib import contextmanager

from tests.pipeline.harness import open_world

LISTING = """{url: "URL/c", detail_links: a, total: [{pattern: '(\\d+) products'}], detail_items: ITEMS}"""
LISTED_URLS = f"{{urls: [{', '.join(f'URL/p/{n}' for n in range(30))}], detail_items: ITEMS}}"
SITEMAP = "{sitemap: URL/sitemap.xml, detail_items: ITEMS}"
CARDS = "{url: URL/c, items: li, detail_links: a, detail_items: ITEMS}"
SOURCE = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000, concurrency: 4}
http: {retries: 0}
tiles: {boots: {}}
listing: LISTING
key: sku
fields:
  sku: {anchors: [{json: sku}]}
  size: {anchors: [{json: name}]}
  price: {type: money, anchors: [{json: price}, {css: .price}]}
  name: {scope: page, anchors: [{jsonld: Product.name}, {css: h1}]}
"""
STATUSES = "record + duplicate + quarantined + gone + blocked + failed"


class VariantShop:
    """`stock[n]` has the offers of /p/n. `pages[path]` replaces a page."""

    def __init__(self):
        self.stock = {
            n: [
                {"sku": f"B{n}-{size}", "name": size, "price": f"{20 + n}.50", "priceCurrency": "GBP"}
                for size in "SML"
            ]
            for n in range(30)
        }
        self.pages, self.origin, self.property, self.aside = {}, "", "offers", ""

    def __call__(self, hit):
        if hit.path in self.pages:
            return self.pages[hit.path]
        if hit.path == "/sitemap.xml":
            urls = "".join(f"<url><loc>{self.origin}/p/{n}</loc></url>" for n in self.stock)
            return f'<?xml version="1.0"?><urlset>{urls}</urlset>'
        if hit.path == "/c":
            cards = (f'<li><a href="/p/{n}">Boot {n}</a><b class="price">£1.00</b></li>' for n in self.stock)
            return f"<h1>Boots</h1><p>{len(self.stock)} products</p><ul>{''.join(cards)}</ul>"
        if not hit.path.startswith("/p/") or (n := int(hit.path[3:])) not in self.stock:
            return None
        data = json.dumps({"@type": "Product", "name": f"Boot {n}", self.property: self.stock[n]})
        return f'<script type="application/ld+json">{data}</script><main><h1>Boot {n}</h1></main>{self.aside}'


def declare(world, listing):
    world.write(SOURCE.replace("LISTING", listing).replace("ITEMS", "{jsonld: Product.offers}"))


@contextmanager
def open_variant_shop(home, monkeypatch, capfd):
    with open_world(home, monkeypatch, capfd, VariantShop()) as world:
        world.shop.origin = world.server.url
        declare(world, LISTING)
        yield world


def events(world):
    return world.sql("SELECT event, key FROM changes WHERE day > '2026-11-01' ORDER BY ALL")


def failures(world):
    return {each["check"]: each["reason"] for each in world.cli("status", "--json").json[0]["failed"]}
