"""The command, the library call and a real Scrapy spider, each the whole way through Dagster."""

import asyncio
import io
import os
import subprocess
import sys

import dagster as dg
import pandas as pd
import pytest

import scrapegate
from scrapegate.pipeline_assets import build_definitions
from scrapegate.pipeline_assets.defs.launch import open_instance
from tests.alerts.inbox import project_inbox
from tests.given.harness import give, lines, products

pytestmark = pytest.mark.slow

SPIDER = """
from dataclasses import dataclass

import scrapy
from scrapy.exceptions import DropItem


@dataclass
class Product:
    sku: str
    name: list
    price: str
    url: str


class Tidy:
    def process_item(self, item):
        if item.sku == "B0":
            raise DropItem("a sample")
        item.name = [item.name[0].title()]
        return item


class Shop(scrapy.Spider):
    name = "shop"
    start_urls = ["URL/c/boots"]
    custom_settings = {"ITEM_PIPELINES": {Tidy: 900}, "CONCURRENT_REQUESTS": 1}

    def parse(self, response):
        yield from response.follow_all(css='a[href*="/p/"]', callback=self.product)
        yield from response.follow_all(css='a[rel="next"]')

    def product(self, response):
        css = response.css
        yield Product(css("dd::text").get(), css("h1::text").getall(), css("span::text").get(), response.url)
"""


@pytest.fixture
def crawl(fed):
    """`scrapy crawl shop`, in a Scrapy project that has the one setting."""
    home = fed.project.home
    (home / "scrapy.cfg").write_text("[settings]\ndefault = settings\n")
    (home / "spider.py").write_text(SPIDER.replace("URL", fed.server.url))
    (home / "settings.py").write_text(
        'ADDONS = {"scrapegate.scrapy.Addon": 0}\n'
        'SPIDER_MODULES, LOG_LEVEL, TELNETCONSOLE_ENABLED, REMOTE_CONTROL_ENABLED = ["spider"], "INFO", False, False\n'
    )

    def crawl(day, *settings):
        fed.go_to(day)
        command = [sys.executable, "-m", "scrapy", "crawl", "shop", *(f"--set={each}" for each in settings)]
        environment = {name: value for name, value in os.environ.items() if name != "SCRAPEGATE_HOME"}
        return subprocess.run(command, cwd=home, env=environment, capture_output=True, text=True)

    return crawl


def test_a_spider_s_bad_day_is_held(fed, crawl):
    good = crawl(1)
    assert good.returncode == 0 and "shop all 2026-11-01: published, 19 rows" in good.stderr, good.stderr
    query = "SELECT name, price::DOUBLE, _day::TEXT, _url FROM records WHERE sku = 'B1'"
    published = [("Boots 1", 23.5, "2026-11-01", f"{fed.server.url}/p/boots/B1")]
    assert fed.sql(query, fresh=False) == published

    fed.shop.rewrite = lambda category, html: html.replace("<p>", "<p><span>£4.99</span> a month")
    bad = crawl(2)
    assert bad.returncode == 1 and "'scrapegate/verdict': 'held'" in bad.stderr
    assert "ERROR: shop all 2026-11-02: held" in bad.stderr and "price fell" in bad.stderr
    assert fed.sql(query, fresh=False) == published
    assert not list(fed.project.local("scrapy").iterdir())


def test_a_spider_that_stops_early_publishes_nothing(fed, crawl):
    ended = crawl(1, "CLOSESPIDER_ITEMCOUNT=5")
    assert ended.returncode == 1 and "closespider_itemcount" in fed.status("all").failures[0].text


def test_a_spider_that_is_interrupted_publishes_nothing(fed, crawl):
    spider = fed.project.home / "spider.py"
    interrupt = (
        "        if 'B3' in response.url:\n            __import__('signal').raise_signal(2)\n        css = "
    )
    spider.write_text(spider.read_text().replace("        css = ", interrupt))
    assert crawl(1).returncode != 0
    assert "the reason shutdown" in fed.status("all").failures[0].text


def test_a_paused_job_is_published_whole(fed, crawl):
    assert "until the job is resumed" in crawl(1, "JOBDIR=job", "CLOSESPIDER_ITEMCOUNT=5").stderr
    assert "published, 19 rows" in crawl(1, "JOBDIR=job").stderr


def test_a_wrong_source_stops_the_spider_before_its_first_request(fed, crawl):
    ended = crawl(1, "SCRAPEGATE_SOURCE=shoop")
    assert ended.returncode == 1 and "There is no source 'shoop'" in ended.stderr
    assert not fed.server.hits()


def test_a_spider_with_no_source_runs_as_before_beside_one_that_has(fed, crawl):
    home = fed.project.home
    with (home / "spider.py").open("a") as file:
        file.write("class Market(Shop):\n    name = 'market'\n")
    (home / "sources/shop.yaml").rename(home / "sources/market.yaml")
    ended = crawl(1)
    assert ended.returncode == 0 and "WARNING: The items of shop are not checked" in ended.stderr
    assert "'item_scraped_count': 19" in ended.stderr


def test_the_items_are_kept_if_publishing_fails(fed, crawl):
    fed.edit("  price:", "  cost:")
    ended = crawl(1)
    (kept,) = fed.project.local("scrapy").rglob("*.jsonl")
    assert ended.returncode == 1 and f"scrapegate run shop --rows {kept}" in ended.stderr
    assert len(kept.read_text().splitlines()) == 19


def test_the_library_call_works_in_a_running_event_loop(fed, monkeypatch):
    async def notebook(rows):
        return scrapegate.publish("shop", rows)

    good = asyncio.run(notebook(pd.DataFrame(products())))
    assert good and (good.verdict, good.rows, good.held) == ("published", 20, False)
    fed.go_to(2)
    with project_inbox(monkeypatch) as inbox:
        bad = scrapegate.publish("shop", products(8))
        assert "held" in str(inbox.only())
    assert not bad and bad.held and bad.published_day == good.day and "volume: " in str(bad)
    with pytest.raises(scrapegate.UsageError, match=r"nowhere\.csv cannot be read"):
        scrapegate.publish("shop", "nowhere.csv")


def test_the_command_makes_a_run_that_dagster_shows(fed, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(lines(products()))))
    ended = fed.cli("run", "shop", "--rows", "-", "--json")
    assert (ended.status, ended.json[0]["verdict"], ended.json[0]["rows"]) == (0, "published", 20)
    with open_instance(fed.project) as instance:
        for asset in ("raw_pages", "published"):
            assert len(instance.get_materialized_partitions(dg.AssetKey(["shop", asset]))) == 1
    assert not build_definitions(fed.project.home).schedules


def rows_file(fed):
    (path := fed.project.home / "items.jsonl").write_bytes(lines(products()))
    return str(path)


def test_materialising_with_nothing_to_crawl_reads_the_day_s_file_or_leaves_it_grey(fed):
    def materialise():
        job = build_definitions(fed.project.home).resolve_job_def("shop_run")
        with open_instance(fed.project) as instance:
            assert job.execute_in_process(instance=instance, partition_key=f"{fed.today}|boots").success
            return instance.get_materialized_partitions(dg.AssetKey(["shop", "published"]))

    assert fed.cli("run", "shop", "--rows", rows_file(fed), "--tile", "boots").status == 0
    fed.go_to(2)
    assert materialise() == {"2026-11-01|boots"}
    assert str(fed.status("boots").day) == "2026-11-01"
    give(fed, 2, products(), tile="boots")
    assert materialise() == {"2026-11-01|boots", "2026-11-02|boots"}


def test_a_feed_that_stops_is_alerted(fed, monkeypatch):
    give(fed, 1, products())
    fed.go_to(3)
    with project_inbox(monkeypatch) as inbox:
        assert fed.cli("alerts", "check").status == 0
        assert "--rows FILE" in str(inbox.only())


def test_the_library_call_counts_filtered_rows_apart_from_lost_ones(world):
    world.write(world.path.read_text() + "where: price < 40\n")
    result = scrapegate.publish("shop", [*products(), {"name": "no key", "price": "1.00"}], tile="boots")
    assert (result.rows, result.filtered, result.lost) == (7, 13, {"quarantined": 1})
    assert str(result).endswith("published, 7 rows, 13 filtered, 1 quarantined")
