"""How costs grow: with tiles, with history, with the pages of one tile, and with sources.

python benchmarks/speed/scale.py DATA_FOLDER [tiles] [history] [pages] [sources]
"""

import argparse
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

from measuring import FOLDERS, SCRAPEGATE, live_through, measure, write_source
from shop import serving

RUN = [*SCRAPEGATE, "run"]
ROWS_A_TILE = 10
FIRST_DAY = date(2025, 11, 1)


def tiles(pages, home):
    """Fetching and reading the tiles' few pages is counted as overhead too."""
    with serving(pages, ROWS_A_TILE) as url:
        for count in (1, 500):
            write_source(home / str(count), url, "small", count)
            for day in ("2026-11-01", "2026-11-02"):
                cost = measure(RUN, home / str(count), day)
                print(
                    f"run of {count:3} tiles on {day}{cost}  {cost.cpu_seconds / count:.3f} s CPU a tile",
                    flush=True,
                )


def history(pages, home, count=20):
    with serving(pages, ROWS_A_TILE) as url:
        for length in (30, 365):
            days = [FIRST_DAY + timedelta(number) for number in range(length + 2)]
            write_source(folder := home / str(length), url, "small", count)
            live_through(folder, days[:length])
            measure(RUN, folder, days[-2])
            print(f"run of {count} tiles after {length:3} days{measure(RUN, folder, days[-1])}", flush=True)


def one_tile(pages, home):
    for count in (20_000, 200_000):
        with serving(pages, count) as url:
            write_source(home / str(count), url, "small")
            for day in ("2026-11-01", "2026-11-02"):
                cost = measure(RUN, home / str(count), day)
                each = cost.wall_seconds * 1000 / count
                print(f"run of {count:7,} pages on {day}{cost}  {each:.2f} ms a page", flush=True)


def sources(pages, home):
    load = "from scrapegate.pipeline_assets.definitions import defs; defs.get_repository_def().load_all_definitions()"
    for count in (1, 200):
        for number in range(count):
            path = write_source(home / str(count), "http://127.0.0.1:1", "small", 10, f"shop{number}")
            path.write_text(f'schedule: "0 3 * * *"\n{path.read_text()}')
        print(f"definitions of {count:3} sources{measure([sys.executable, '-c', load], home / str(count))}")
        print(
            f"status of {count:3} sources     {measure([*SCRAPEGATE, 'status'], home / str(count))}",
            flush=True,
        )


if __name__ == "__main__":
    parts = {"tiles": tiles, "history": history, "pages": one_tile, "sources": sources}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("parts", nargs="*", help=f"any of: {', '.join(parts)}")
    given = parser.parse_args()
    for name in given.parts or parts:
        with tempfile.TemporaryDirectory() as home:
            parts[name](given.data.resolve() / FOLDERS["small"], Path(home))
