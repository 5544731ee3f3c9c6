"""A paged JSON API into DuckDB, beside dlt, on a first day and the next, with the tables compared.

python -m benchmarks.speed.against_dlt [--rows 300000] [--page-size 1000] [--keep FOLDER] [--alone]
"""

import argparse
import sys

import duckdb

from benchmarks.speed.api import SOURCE, Catalogue
from benchmarks.speed.measuring import HERE, SCRAPEGATE, measure, project_folder, save_source
from tests.server import Server

VALUES = "id, name, category, price::DOUBLE, rating::DOUBLE, stock, on_sale, epoch(updated)"


def compare(home, count):
    with duckdb.connect() as both:
        both.execute(f"ATTACH '{home}/published/shop.duckdb' AS ours (READ_ONLY)")
        both.execute(f"ATTACH '{home}/peer.duckdb' AS theirs (READ_ONLY)")
        shared = f"SELECT {VALUES} FROM ours.records INTERSECT SELECT {VALUES} FROM theirs.feed.items"
        sizes = [
            f"(SELECT count(*) FROM {each})" for each in ("ours.records", "theirs.feed.items", f"({shared})")
        ]
        found = both.execute(f"SELECT {', '.join(sizes)}").fetchone()
    assert found == (count,) * 3, f"{found} rows here, from dlt and in both"
    print(f"  all {count:,} rows are the same")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=300_000)
    parser.add_argument("--page-size", type=int, default=1_000)
    parser.add_argument("--keep", help="a new folder in which the project stays")
    parser.add_argument("--alone", action="store_true", help="leave dlt out")
    given = parser.parse_args()
    catalogue = Catalogue(given.rows, given.page_size)
    with project_folder(given.keep) as home, Server(catalogue) as server:
        save_source(home, "shop", SOURCE.format(url=server.url))
        for label, day in {"first day": "2026-11-01", "next day": "2026-11-02"}.items():
            ours = measure([*SCRAPEGATE, "run"], home, day)
            print(f"{'run, ' + label:20}{ours}", flush=True)
            if not given.alone:
                peer = measure([sys.executable, HERE / "dlt_pipeline.py", server.url], home)
                ratio = peer.wall_seconds / ours.wall_seconds
                print(f"{'dlt, ' + label:20}{peer}  run has {ratio:.2f}x its speed")
                compare(home, given.rows)
            catalogue.next_day()


if __name__ == "__main__":
    main()
