"""Re-parsing a long history, and accepting its first day, as whole commands.

python -m benchmarks.speed.backfill [--days 120] [--rows 1000] [--keep FOLDER]
"""

import argparse
from datetime import date, timedelta

import duckdb

from benchmarks.speed.api import SOURCE, Catalogue
from benchmarks.speed.measuring import SCRAPEGATE, live_through, measure, project_folder, save_source
from tests.server import Server

FIRST_DAY = date(2026, 1, 1)
NEW_FIELD = "  first_word: {anchors: [{json: name, match: '^(\\w+)'}]}\n"
HELD = 3


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--days", type=int, default=120)
    parser.add_argument("--rows", type=int, default=1_000)
    parser.add_argument("--keep", help="a new folder in which the project stays")
    given = parser.parse_args()
    days = [FIRST_DAY + timedelta(number) for number in range(given.days)]
    catalogue = Catalogue(given.rows, page_size=100)
    with project_folder(given.keep) as home:
        with Server(catalogue) as server:
            save_source(home, "shop", text := SOURCE.format(url=server.url))
            live_through(home, days, catalogue.next_day)

        def show(label, *command, status=0):
            print(f"{label:44}{measure([*SCRAPEGATE, *command], home, days[-1], status=status)}", flush=True)

        show("reparse, unchanged", "reparse", "shop")
        save_source(home, "shop", text := text + NEW_FIELD)
        show("reparse --dry-run, with a new field", "reparse", "shop", "--dry-run")
        show("reparse, with a new field", "reparse", "shop")
        save_source(home, "shop", text.replace("GBP", "EUR"))
        show("reparse that changes values, and is held", "reparse", "shop", status=HELD)
        # Every later day is judged again, and stays held by the edit.
        accept = ["accept", "shop", "all", "--day", FIRST_DAY, "--reason", "It was euros then"]
        show("accept of the first day", *accept, status=HELD)
        show("reparse --accept of the others", "reparse", "shop", "--accept", "It was always euros")
        with duckdb.connect(home / "published" / "shop.duckdb", read_only=True) as published:
            found = published.execute(
                "SELECT price_unit, count(first_word) FROM records GROUP BY 1"
            ).fetchall()
        assert found == [("EUR", given.rows)], found


if __name__ == "__main__":
    main()
