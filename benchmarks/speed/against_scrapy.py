"""Whole commands beside Scrapy, on the same pages and fields, with the outputs compared.

python benchmarks/speed/against_scrapy.py DATA_FOLDER [--small 20000] [--large 3000]
"""

import argparse
import json
import sys
import tempfile
from collections import Counter
from decimal import Decimal
from pathlib import Path

from measuring import FOLDERS, HERE, SCRAPEGATE, measure, write_source
from shop import serving


def rows(path):
    return {row["item"]: row for row in map(json.loads, path.read_text().splitlines())}


def compare(ours, theirs):
    assert ours.keys() == theirs.keys(), f"{len(ours)} rows here, and {len(theirs)} from Scrapy"
    for field in [name for name in next(iter(theirs.values())) if name != "item"]:
        counts, read = Counter(), Decimal if field == "price" else str
        for item, row in theirs.items():
            our, their = (None if value is None else read(value) for value in (ours[item][field], row[field]))
            gap = "only ours" if their is None else f"{ours[item][f'{field}_status']} here"
            counts["same" if our == their else gap if None in (our, their) else "different"] += 1
        print(f"  {field}: {', '.join(f'{count} {kind}' for kind, count in counts.most_common())}")


def benchmark(data, size, count, home):
    print(f"\n{count:,} {size} pages")
    costs = {}

    def show(name, cost, peer=None):
        costs[name] = cost
        ratios = (
            f"  {costs[each].wall_seconds / cost.wall_seconds:.1f}x the speed of {each},"
            f" {cost.cpu_seconds / costs[each].cpu_seconds:.0%} of its CPU;"
            for each in ([peer, f"{peer}, selectors"] if peer else [])
        )
        print(f"{name:32}{cost}{''.join(ratios)}", flush=True)

    with serving(data / FOLDERS[size], count) as url:
        for kind, suffix in (("full", ""), ("selectors", ", selectors")):
            (folder := home / kind).mkdir()
            spider = [sys.executable, HERE / "spider.py", f"{url}/list/0/0", size, kind, "items.jsonl"]
            show(f"Scrapy{suffix}", measure(spider, folder))
            show(f"Scrapy's replay{suffix}", measure(spider, folder))
        source = write_source(home, url, size)
        show("run", measure([*SCRAPEGATE, "run"], home), "Scrapy")
        # A new locale or zone is a new definition of the source, so every page is read again.
        source.write_text(source.read_text() + "timezone: Europe/London\n")
        show("reparse, source changed", measure([*SCRAPEGATE, "reparse", "shop"], home), "Scrapy's replay")
        show("reparse, unchanged", measure([*SCRAPEGATE, "reparse", "shop"], home), "Scrapy's replay")
        show("run, pages unchanged", measure([*SCRAPEGATE, "run"], home, "2026-11-02"), "Scrapy")
    with (home / "ours.jsonl").open("w") as output:
        measure([*SCRAPEGATE, "export", "shop"], home, "2026-11-02", output)
    compare(rows(home / "ours.jsonl"), rows(home / "full" / "items.jsonl"))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--small", type=int, default=20_000)
    parser.add_argument("--large", type=int, default=3_000)
    given = parser.parse_args()
    for size in FOLDERS:
        if count := getattr(given, size):
            with tempfile.TemporaryDirectory() as home:
                benchmark(given.data.resolve(), size, count, Path(home))
