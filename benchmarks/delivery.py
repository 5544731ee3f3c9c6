"""What the published file and the exports cost, beside reading the same stored tables whole.

    python -m benchmarks.delivery [--tiles 500] [--rows 2000] [--overlap]

The rows are those that benchmarks/history.py generates, on two days. Each step is a process of its own.
One tile's update is set beside the same update in a source that has only that tile.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from datetime import timedelta
from pathlib import Path
from typing import NamedTuple

from benchmarks.history import LAST_DAY, copy_model, run_days, start_project
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import Ledger, save_ledger

OPEN = "from scrapegate.resources.project import Project\n"
OPEN += "project = Project.current(); source = project.source('shop')\n"
REFRESH = (
    OPEN + "from scrapegate.pipeline_assets.delivery.published_file import refresh; refresh(project, source)"
)
READ = f"""{OPEN}import pyarrow.parquet as pq
for path in project.store.folder.glob('tables/shop/*/{LAST_DAY}/*.parquet'): pq.ParquetFile(path).read()"""
# A child's own `ru_maxrss` starts from its parent's, so the rows are generated in a process of their own.
BUILD = "import sys; from benchmarks.delivery import build; build(sys.argv[1], *map(int, sys.argv[2:]))"


def build(folder: str, tiles: int, rows: int) -> None:
    models, source = start_project(Path(folder, "models"), ["healthy"])
    run_days(models, source, "healthy", [LAST_DAY - timedelta(1), LAST_DAY], rows)
    project, source = start_project(Path(folder, "project"), [f"t{n:03}" for n in range(tiles)])
    copy_model(models, "healthy", project, list(source.tiles))


class Cost(NamedTuple):
    cpu_seconds: float
    wall_seconds: float
    memory_mb: int
    written_mb: int


def cost(home: Path, *arguments: str) -> Cost:
    environment, start = os.environ | {"SCRAPEGATE_HOME": str(home)}, time.perf_counter()
    child = subprocess.Popen([sys.executable, *arguments], env=environment, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(child.pid, 0)
    if status:
        raise SystemExit(f"{arguments} failed")
    cpu, wall = usage.ru_utime + usage.ru_stime, time.perf_counter() - start
    return Cost(cpu, wall, usage.ru_maxrss // 1024, usage.ru_oublock // 2048)


def show(step: str, project: Project, *arguments: str) -> None:
    print("{:32} {:6.2f} {:7.2f} {:6} {:10}".format(step, *cost(project.home, *arguments)), flush=True)


def on_first_day(folder: Path, tiles: int, rows: int, overlap: bool) -> tuple[Project, list[Ledger]]:
    """A project whose tiles have only their first day, and the ledgers that have the second too."""
    project = Project(folder / "project")
    cost(project.home, "-c", BUILD, str(folder), str(tiles), str(rows))
    path = project.home / "sources" / "shop.yaml"
    path.write_text(f"overlap: {str(overlap).lower()}\n{path.read_text()}")
    ledgers = [tile.ledger for tile in all_tiles(project.store, "shop").values()]
    for each in ledgers:
        first = min(each.days)
        save_ledger(project.store, Ledger(each.source, each.tile, {first: each.days[first]}))
    return project, ledgers


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tiles", type=int, default=500)
    parser.add_argument("--rows", type=int, default=2000)
    parser.add_argument("--overlap", action="store_true")
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project, ledgers = on_first_day(Path(scratch, "all"), given.tiles, given.rows, given.overlap)
        alone, [only] = on_first_day(Path(scratch, "alone"), 1, given.rows, given.overlap)
        print(f"{'Step':32} {'CPU s':>6} {'Wall s':>7} {'MB':>6} {'MB written':>10}")
        show("Read the stored tables", project, "-c", READ)
        show("Published file, first build", project, "-c", REFRESH)
        save_ledger(project.store, ledgers[0])
        show("One tile's next day", project, "-c", REFRESH)
        cost(alone.home, "-c", REFRESH)
        save_ledger(alone.store, only)
        show("The same with that tile alone", alone, "-c", REFRESH)
        for each in ledgers:
            save_ledger(project.store, each)
        show("The other tiles' next day", project, "-c", REFRESH)
        for format in ("jsonl", "csv", "parquet"):
            show(
                f"export {format}",
                project,
                "-m",
                "scrapegate",
                "export",
                "shop",
                "-o",
                f"{scratch}/out.{format}",
            )


if __name__ == "__main__":
    main()
