"""Many polite hosts against the time of one, beside Scrapy, and the CPU that many small sources cost.

python -m benchmarks.speed.fleet [polite] [small] [--hosts 12] [--pages 20] [--rate 60] [--sources 40]
"""

import argparse
import json
import sys
from contextlib import ExitStack, contextmanager
from itertools import pairwise

import duckdb

from benchmarks.speed.measuring import HERE, SCRAPEGATE, measure, project_folder, save_source
from tests.server import Server

SOURCE = """\
locale: en_GB
politeness: {{requests_per_minute: {rate}}}
tiles: {tiles}
listing: {{url: "http://127.0.0.1:{{port}}/", detail_links: a.item}}
key: sku
fields:
  sku: {{anchors: [{{css: .sku}}]}}
  name: {{anchors: [{{css: .name}}]}}
  price: {{type: money, required: true, anchors: [{{css: .price}}]}}
"""


@contextmanager
def shops(count, pages):
    def shop(hit):
        if hit.path == "/":
            return "".join(f'<a class="item" href="/p/{number}">Item</a>' for number in range(pages))
        port, number = hit.headers["Host"].partition(":")[2], int(hit.path.removeprefix("/p/"))
        return (
            f'<h1 class="name">Boot {number}</h1><p class="sku">{port}-{number}</p>'
            f'<p class="price">£{20 + 7 * number}.{int(port) % 100:02}</p>'
        )

    with ExitStack() as stack:
        yield [stack.enter_context(Server(shop)) for _ in range(count)]


def save_sources(home, groups, rate):
    """A source for each group of servers, with a tile for each server."""
    for number, servers in enumerate(groups):
        tiles = {f"host{each.server_port}": {"port": each.server_port} for each in servers}
        save_source(home, f"shop{number}", SOURCE.format(rate=rate, tiles=json.dumps(tiles)))


def published(home):
    rows = set()
    for path in (home / "published").glob("*.duckdb"):
        with duckdb.connect(path, read_only=True) as file:
            rows.update(file.execute("SELECT sku, name, price::DOUBLE FROM records").fetchall())
    return rows


def shortest_gap(servers):
    """The least time between two requests to one host, since this was last asked."""
    gap = min(after.arrived - before.arrived for each in servers for before, after in pairwise(each.hits()))
    for each in servers:
        each.log.clear()
    return gap


def polite(given):
    def scrapy(home, servers):
        urls = [f"{each.url}/" for each in servers]
        cost = measure(
            [sys.executable, HERE / "polite_spider.py", 60 / given.rate, "items.jsonl", *urls], home
        )
        items = map(json.loads, (home / "items.jsonl").read_text().splitlines())
        return cost, {(each["sku"], each["name"], float(each["price"])) for each in items}

    def run(home, groups):
        save_sources(home, groups, given.rate)
        return measure([*SCRAPEGATE, "run"], home), published(home)

    with shops(given.hosts, given.pages) as servers:
        cases = [
            ("Scrapy, one host", scrapy, servers[:1]),
            (f"Scrapy, {given.hosts} hosts", scrapy, servers),
            ("run, one host", run, [servers[:1]]),
            (f"run, {given.hosts} tiles", run, [servers]),
            (f"run, {given.hosts} sources", run, [[each] for each in servers]),
        ]
        one_host, rows_by_count = {}, {}
        for label, crawler, hosts in cases:
            with project_folder() as home:
                cost, rows = crawler(home, hosts)
            assert len(rows) == given.pages * sum(bool(each.log) for each in servers), label
            assert rows == rows_by_count.setdefault(len(rows), rows), f"{label} differs from Scrapy"
            ratio = cost.wall_seconds / one_host.setdefault(crawler, cost.wall_seconds)
            print(
                f"{label:20}{cost}  {ratio:5.2f}x one host, shortest gap {shortest_gap(servers):.2f} s",
                flush=True,
            )


def small(given):
    with shops(given.sources, 10) as servers, project_folder() as home:
        save_sources(home, [[each] for each in servers], 60_000_000)
        for day in ("2026-11-01", "2026-11-02"):
            cost = measure([*SCRAPEGATE, "run"], home, day)
            assert len(published(home)) == 10 * given.sources
            each = cost.cpu_seconds / given.sources
            print(f"run of {given.sources} sources on {day}{cost}  {each:.2f} s CPU a source", flush=True)


if __name__ == "__main__":
    parts = {"polite": polite, "small": small}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    parser.add_argument("--hosts", type=int, default=12)
    parser.add_argument("--pages", type=int, default=20, help="detail pages on each polite host")
    parser.add_argument("--rate", type=int, default=60, help="requests a minute to each polite host")
    parser.add_argument("--sources", type=int, default=40)
    given = parser.parse_args()
    for name in given.parts or parts:
        parts[name](given)
