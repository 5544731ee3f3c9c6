"""A project with one source, and the loopback shop that it scrapes, for tests of the whole pipeline."""

import json
from contextlib import contextmanager
from dataclasses import dataclass
from datetime import date, timedelta

import duckdb

from scrapegate.pipeline_assets.cli.main import main
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.operations.review import accept_day, accept_edit
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.discover import discover_tiles
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, GATE_STAGES, REPARSE_STAGES, Stage, run_stages
from scrapegate.resources.project import Project
from tests.server import Server

SOURCE = """\
start_date: 2026-11-01
schedule: "0 3 * * *"
locale: en_GB
politeness: {requests_per_minute: 6000000, concurrency: 4}
tiles:
  boots: {category: boots}
  hats: {category: hats}
listing:
  url: "URL/c/{category}"
  paginate: {next_link: 'a[rel="next"]'}
  detail_links: 'a[href*="/p/"]'
key: sku
fields:
  sku: {type: text, required: true, anchors: [{jsonld: Product.sku}, {label: Item number}]}
  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}
  price:
    type: money
    required: true
    anchors: [{jsonld: Product.offers.price}, {css: '[data-testid="price"]'}]
"""


def day(number):
    """Day 1 is the source's start date."""
    return date(2026, 10, 31) + timedelta(number)


def product_page(sku, name, price):
    offer = {"price": price, "priceCurrency": "GBP"}
    data = json.dumps({"@type": "Product", "sku": sku, "name": name, "offers": offer}).replace("<", "\\u003c")
    return (
        f'<html><head><script type="application/ld+json">{data}</script></head><body><main>'
        f'<h1>{name.replace("<", "&lt;")}</h1><p><span data-testid="price">£{price}</span></p>'
        f"<dl><dt>Item number</dt><dd>{sku}</dd></dl></main></body></html>"
    )


def redesigned(html):
    wrapped = "".join(
        f"<section><article><ol><li><{tag}><em>x</em></{tag}></li></ol></article></section>"
        for tag in ("b", "i", "u")
    )
    return html.replace("<main>", f"<table><tr><td><form>{wrapped}").replace(
        "</main>", "</form></td></tr></table>"
    )


class Shop:
    """`stock[category][sku]` is (name, price). `pages[path]` replaces a page, and `rewrite` edits each one."""

    def __init__(self, size=20):
        self.stock = {
            category: {
                f"{category[0].upper()}{n}": (f"{category} {n}", f"{20 + 3 * n}.50") for n in range(size)
            }
            for category in ("boots", "hats")
        }
        self.pages = {}
        self.rewrite = lambda category, html: html

    def keep_only(self, category, count):
        self.stock[category] = dict(list(self.stock[category].items())[:count])

    def __call__(self, hit):
        if hit.path in self.pages:
            return self.pages[hit.path]
        _, kind, category, *sku = hit.path.split("/")
        stock = self.stock[category]
        if kind == "p":
            return self.rewrite(category, product_page(sku[0], *stock[sku[0]])) if sku[0] in stock else None
        page = int(hit.query.get("page", 1))
        links = "".join(
            f'<a href="/p/{category}/{each}">{each}</a>' for each in list(stock)[(page - 1) * 8 : page * 8]
        )
        return links + (f'<a rel="next" href="?page={page + 1}">Next</a>' if page * 8 < len(stock) else "")


@dataclass
class Ended:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return [json.loads(line) for line in self.out.splitlines()]


class World:
    """`run` and `reparse` call the stages directly, which is quick. `cli` goes the whole way, through Dagster."""

    def __init__(self, home, server, monkeypatch, capfd):
        self.project, self.server, self.shop = Project(home), server, server.handler
        self._monkeypatch, self._capfd = monkeypatch, capfd
        self.path = home / "sources" / "shop.yaml"
        self.path.parent.mkdir(parents=True, exist_ok=True)
        self.write(SOURCE)
        monkeypatch.setenv("SCRAPEGATE_HOME", str(home))
        self.go_to(1)

    @property
    def source(self):
        return self.project.source("shop")

    def write(self, text):
        self.path.write_text(text.replace("URL", self.server.url))

    def edit(self, old, new):
        text = self.path.read_text()
        assert old in text
        self.path.write_text(text.replace(old, new))

    def go_to(self, number):
        self.today = day(number)
        self._monkeypatch.setenv("SCRAPEGATE_NOW", f"{self.today}T03:00:00Z")

    def stages(self, numbers, stages=ALL_STAGES, tiles=None):
        days = list(map(day, numbers))
        with SourceContext(self.project, self.source, self.project.store) as work:
            if not tiles and Stage.RAW_PAGES in stages and self.today in days:
                discover_tiles(work, self.today)
            return list(run_stages(work, tiles or list(work.source.tiles), days, stages, self.today))

    def run(self, *numbers, stages=ALL_STAGES):
        """Lives through each day in turn, and gives the last one's results by tile."""
        for number in numbers:
            self.go_to(number)
            results = self.stages([number], stages)
        return {result.tile: result for result in results}

    def reparse(self, *numbers):
        return self.stages(numbers, REPARSE_STAGES)

    def accept(self, number=None, tile="boots"):
        reviewed = accept_day(self.project, self.source, tile, number and day(number), "Ann", "Checked")
        return self.stages([(each - day(0)).days for each in reviewed.days], GATE_STAGES, [tile])

    def accept_edit(self):
        accept_edit(self.project, self.source, "Ann", "The edit is right")

    def status(self, tile="boots", number=None):
        found = source_health(self.project.store, self.source, number and day(number))
        return next(each for each in found if each.tile == tile)

    def sql(self, query, fresh=True):
        if fresh:
            refresh(self.project, self.source)
        with duckdb.connect(self.project.published_file("shop"), read_only=True) as connection:
            return connection.execute(query).fetchall()

    def cli(self, *arguments):
        self._capfd.readouterr()
        status = 0
        try:
            main(list(map(str, arguments)))
        except SystemExit as end:
            status = end.code or 0
        return Ended(status, *self._capfd.readouterr())


@contextmanager
def open_world(home, monkeypatch, capfd, handler=None):
    with Server(handler or Shop()) as server:
        yield World(home, server, monkeypatch, capfd)
