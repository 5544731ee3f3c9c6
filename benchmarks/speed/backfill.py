"""Accepting the first day of a long hold, and re-parsing that history, as whole commands.

python -m benchmarks.speed.backfill [--days 120] [--rows 1000] [--format FORMAT] [--page-size 100] [--keep FOLDER]
"""

import argparse
from datetime import date, timedelta

import duckdb
import yaml

from benchmarks.speed.api import SOURCE, Catalogue
from benchmarks.speed.measuring import SCRAPEGATE, live_through, measure, project_folder, save_source
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.project import Project
from tests.server import Reply, Server

FIRST_DAY = date(2026, 1, 1)
DAYS_BEFORE_THE_DROP = 3
HELD = 3
# By format: the listing's `items`, and the anchor of a field.
FORMATS = {
    "json": ("$.items[*]", lambda name: {"json": name}),
    "csv": ({"table": "id"}, lambda name: {"column": name}),
    "table": ({"table": "id"}, lambda name: {"column": name}),
    "cards": ("div.card", lambda name: {"css": f".{name}"}),
}


def page(format, items):
    """All the items on one page."""
    names = list(items[0])
    rows = [["" if value is None else str(value) for value in item.values()] for item in items]
    if format == "csv":
        return Reply("\n".join(map(",".join, [names, *rows])).encode(), headers={"Content-Type": "text/csv"})
    if format == "table":
        lines = ["<th>".join(["<tr>", *names]), *("<td>".join(["<tr>", *row]) for row in rows)]
        return f"<table>{''.join(lines)}</table>"
    cards = ("".join(map('<span class="{}">{}</span>'.format, names, row)) for row in rows)
    return "".join(f'<div class="card">{card}</div>' for card in cards)


def source_for(format, url):
    source, (items, anchor) = yaml.safe_load(SOURCE.format(url=url)), FORMATS[format]
    if format != "json":
        source["listing"] = {"url": f"{url}/items", "items": items}
    for name, field in source["fields"].items():
        field["anchors"] = [anchor(name)]
    return source


def live(home, given, before, days):
    """The catalogue loses a third of its items after the days `before`, which holds all the other `days`."""
    catalogue = Catalogue(given.rows * 3 // 2, given.page_size)
    with Server(
        catalogue if given.format == "json" else lambda _: page(given.format, catalogue.items)
    ) as server:
        source = source_for(given.format, server.url)
        save_source(home, "shop", yaml.safe_dump(source, sort_keys=False))
        live_through(home, before, catalogue.next_day)
        del catalogue.items[given.rows :]
        catalogue.next_day()
        live_through(home, days, catalogue.next_day, published=False)
    return source


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=120)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--format", choices=FORMATS, default="json")
    parser.add_argument("--page-size", type=int, default=100, help="of the JSON API")
    parser.add_argument("--keep", help="a new folder in which the project stays")
    given = parser.parse_args()
    every_day = [FIRST_DAY + timedelta(number) for number in range(DAYS_BEFORE_THE_DROP + given.days)]
    days = every_day[DAYS_BEFORE_THE_DROP:]
    with project_folder(given.keep) as home:
        source = live(home, given, every_day[:DAYS_BEFORE_THE_DROP], days)

        def show(label, *command, status=0):
            save_source(home, "shop", yaml.safe_dump(source, sort_keys=False))
            print(f"{label:44}{measure([*SCRAPEGATE, *command], home, days[-1], status=status)}", flush=True)

        accept = ["accept", "shop", "all", "--day", days[0], "--reason", "A smaller range"]
        show("accept of the first held day", *accept)
        ledger = TileStore.open(Project(home).store, "shop", "all").ledger
        assert all(ledger.days[day].publication for day in days), "accept did not publish every day"
        show("backtest", "backtest", "shop")
        show("reparse, unchanged", "reparse", "shop")
        source["fields"]["first_word"] = {
            "anchors": [FORMATS[given.format][1]("name") | {"match": r"^(\w+)"}]
        }
        show("reparse --dry-run, with a new field", "reparse", "shop", "--dry-run")
        show("reparse, with a new field", "reparse", "shop")
        source["fields"]["price"]["currency"] = "EUR"
        show("reparse that changes values, and is held", "reparse", "shop", status=HELD)
        show("reparse --accept of that edit", "reparse", "shop", "--accept", "It was always euros")
        with duckdb.connect(home / "published" / "shop.duckdb", read_only=True) as published:
            found = published.execute(
                "SELECT price_unit, count(first_word) FROM records GROUP BY 1"
            ).fetchall()
        assert found == [("EUR", given.rows)], found


if __name__ == "__main__":
    main()
