"""Times `status`, `explain`, `sql` and `report` on a long history, beside the same commands on one tile.

    python benchmarks/history.py FOLDER [--tiles 500] [--days 90] [--rows 2000]

`--rows` is for each tile and day: 2000 gives a million current rows, and 23 a million over all days.
The projects are built in FOLDER, and used again if they are there.

No page is fetched or parsed. Generated rows of a few model tiles, some with faults, go through the real
checks and the real publishing, day by day. Every tile is then a copy of a model: its ledger, its change
events and the rows of its last two days are written with its own name and keys, and its older rows and its
manifests are hard links. The published file is built from all that by the real code.
"""

import argparse
import hashlib
import os
import random
import resource
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from datetime import UTC, date, datetime, timedelta
from pathlib import Path

import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.summary import Completeness, CrawlSummary
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, run_stages
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.archive.schema import new_id
from scrapegate.resources.project import Project
from scrapegate.resources.store.day_entry import DayEntry, RowsRef
from scrapegate.resources.store.ledger import Ledger, save_ledger
from scrapegate.resources.store.objects import digest
from scrapegate.source.definition import Source
from scrapegate.table.rows import schema
from scrapegate.table.summary import Extraction

LAST_DAY = date(2026, 12, 31)
SOURCE = """\
schedule: "0 3 * * *"
locale: en_GB
listing: {url: "https://shop.example/c/{category}", detail_links: a.product}
key: sku
fields:
  sku: {type: text, required: true, anchors: [{jsonld: Product.sku}, {label: Item number}]}
  name: {type: text, anchors: [{jsonld: Product.name}, {css: h1}]}
  brand: {type: text, anchors: [{jsonld: Product.brand}, {label: Brand}]}
  price: {type: money, required: true, anchors: [{jsonld: Product.offers.price}, {css: .price}]}
  stock: {type: integer, anchors: [{jsonld: Product.offers.inventoryLevel}, {label: In stock}]}
tiles:
"""
# Of every 50 tiles, one has each fault.
FAULTS = ["held-now", "held-once", "outage"]
MODEL = "MODEL"


def start_project(home: Path, tiles: list[str]) -> tuple[Project, Source]:
    (home / "sources").mkdir(parents=True)
    lines = "".join(f"  {tile}: {{category: {tile}}}\n" for tile in tiles)
    (home / "sources" / "shop.yaml").write_text(SOURCE + lines)
    return Project(home), Project(home).source("shop")


def generated_rows(source: Source, tile: str, day: date, count: int) -> pa.Table:
    """Every third day, one item in fifty changes its price. One in two hundred has none."""
    items, noise = range(count), random.Random(day.toordinal())
    values: dict[str, list[str | None]] = {
        "sku": [f"{MODEL}-{n}" for n in items],
        "name": [f"Item {n} of the winter range" for n in items],
        "brand": [f"Brand {n % 40}" if n % 9 else None for n in items],
        "price": [
            f"{20 + n % 180 + (day.toordinal() // 3 + n) // 50 % 2}.50" if n % 200 != 7 else None
            for n in items
        ],
        "stock": [str(n % 30) for n in items],
    }
    sound = [price is not None for price in values["price"]]
    columns: dict[str, list[object]] = {
        "_tile": [tile] * count,
        "_day": [day] * count,
        "_key": [*values["sku"]],
        "_fate": ["record" if each else "quarantined" for each in sound],
        "_reason": [None if each else "required_field" for each in sound],
        "_detail": [None if each else "The required field price is missing." for each in sound],
        "_url": [f"https://shop.example/p/{sku}" for sku in values["sku"]],
        "_listing_url": [f"https://shop.example/c/{MODEL}?page={n // 48}" for n in items],
        "_sha256": [noise.randbytes(32).hex() for _ in items],
        "_fetched_at": [datetime(day.year, day.month, day.day, 3, tzinfo=UTC)] * count,
        "_template": ["9f3c"] * count,
    }
    for name, texts in values.items():
        info = source.field_info[name]
        found = {"tier": 1, "anchor": f"jsonld: Product.{name}", "element": "script", "agreement": "agree"}
        found |= {"unit": "GBP"} if name == "price" else {}
        parts: dict[str, Sequence[object]] = {
            part: [text and value for text in texts] for part, value in found.items()
        }
        parts |= {"text": texts, "raw": texts, "other": texts, "note": [""] * count}
        parts["status"] = ["found" if text else "missing" for text in texts]
        parts["hash"] = [text and hashlib.sha256(text.encode()).hexdigest()[:16] for text in texts]
        parts |= {"type": [info.type] * count, "definition": [info.definition] * count}
        columns |= {f"{name}.{part}": [*column] for part, column in parts.items()}
    layout = schema(list(source.fields))
    return pa.table({name: columns.get(name, [None] * count) for name in layout.names}, layout)


def run_days(project: Project, source: Source, model: str, days: list[date], rows: int) -> None:
    tile = TileStore.open(project.store, source.name, model)
    ledger, tables = tile.ledger, tile.tables
    for day in days:
        age = (LAST_DAY - day).days
        if model == "outage" and 30 <= age < 34:
            continue
        count = rows // 2 if (model, age) in (("held-now", 0), ("held-once", 12)) else rows
        crawl = CrawlSummary(Completeness.COMPLETE, "last_page", "The last page was reached.", found=count)
        attempt = new_id(datetime(day.year, day.month, day.day, 3, tzinfo=UTC))
        records, layouts = RowsRef(digest(model, day), attempt), {"9f3c": Fingerprint((1, 2), (3, 4))}
        extraction = Extraction(
            source.name, model, day, records.attempt, crawl, source.key, source.field_info, layouts
        )
        tables.write(day, records.id, generated_rows(source, model, day, count))
        tables.save(day, records.id, extraction)
        ledger.days[day] = DayEntry(records)
    save_ledger(project.store, ledger)
    with SourceContext(project, source, project.store) as work:
        for result in run_stages(work, [model], ledger.days, GATE_STAGES):
            if result.error:
                raise result.error


def renamed(table: pa.Table, tile: str) -> pa.Table:
    for index, name in enumerate(table.column_names):
        if name in ("tile", "_tile"):
            table = table.set_column(index, name, pa.repeat(tile, len(table)))
        elif name.lstrip("_") in ("key", "url", "listing_url", "sku.text", "sku.raw", "sku.other"):
            table = table.set_column(index, name, pc.replace_substring(table[name], MODEL, tile))
    return table


def copy_model(models: Project, model: str, project: Project, tiles: list[str]) -> None:
    stored = TileStore.open(models.store, "shop", model)
    ledger, original = stored.ledger, stored.tables
    own = [(day, each.rows_ref.id) for day, each in sorted(ledger.days.items())[-2:] if each.rows_ref]
    own += [
        (day, id)
        for day, each in ledger.days.items()
        if each.publication and (id := each.publication.changes)
    ]
    tables = {place: original.read(*place) for place in own}
    for tile in tiles:
        copy = TileStore.open(project.store, "shop", tile).tables
        folders = Path(models.store.location, original.prefix), Path(project.store.location, copy.prefix)
        shutil.copytree(*folders, copy_function=os.link)
        for (day, id), table in tables.items():
            copy.write(day, id, renamed(table, tile))
        save_ledger(project.store, Ledger("shop", tile, ledger.days))


def build(folder: Path, tiles: int, days: int, rows: int) -> None:
    models, source = start_project(folder / "models", ["healthy", *FAULTS])
    for model in source.tiles:
        run_days(models, source, model, [LAST_DAY - timedelta(age) for age in range(days)][::-1], rows)
    for name, count in (("one", 1), ("many", tiles)):
        chosen = {f"t{n:03}": dict(enumerate(FAULTS, 1)).get(n % 50, "healthy") for n in range(count)}
        project, source = start_project(folder / name, list(chosen))
        for model in set(chosen.values()):
            copy_model(models, model, project, [tile for tile in chosen if chosen[tile] == model])
        refresh(project, source)


def timed(home: Path, arguments: list[str], statuses: tuple[int, ...]) -> tuple[float, float]:
    """The CPU and wall seconds of the quickest of three calls."""

    def cpu_seconds() -> float:
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    environment = os.environ | {"SCRAPEGATE_HOME": str(home), "SCRAPEGATE_NOW": f"{LAST_DAY}T12:00:00Z"}
    # With bytecode, as an installed copy has. The first call writes it.
    environment |= {"PYTHONDONTWRITEBYTECODE": "", "PYTHONPYCACHEPREFIX": str(home.parents[1] / "bytecode")}
    times = []
    for _ in range(3):
        cpu, wall = cpu_seconds(), time.perf_counter()
        command = [sys.executable, "-m", "scrapegate", *arguments]
        ended = subprocess.run(command, env=environment, cwd=home, capture_output=True, text=True)
        if ended.returncode not in statuses:
            raise SystemExit(f"{arguments} ended with {ended.returncode}: {ended.stderr}")
        times.append((cpu_seconds() - cpu, time.perf_counter() - wall))
    return min(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("folder", type=Path)
    for option, default in (("--tiles", 500), ("--days", 90), ("--rows", 2000)):
        parser.add_argument(option, type=int, default=default)
    given = parser.parse_args()
    folder = given.folder.resolve() / f"{given.tiles}x{given.days}x{given.rows}"
    if not Project(folder / "many").published_file("shop").exists():
        shutil.rmtree(folder, ignore_errors=True)
        build(folder, given.tiles, given.days, given.rows)
    print(f"{given.tiles} tiles by {given.days} days, with {given.rows} rows in each")
    print(f"{'Command':30} {'CPU s':>7} {'Wall s':>7} {'One tile':>9} {'Ratio':>6}")
    for command, statuses in {
        "status": (0, 3),
        "status --json": (0, 3),
        "explain shop t000-12": (0,),
        "explain shop no-such-key": (2,),
        f"sql shop \"SELECT avg(price) FROM history WHERE _tile = 't000' AND _day = '{LAST_DAY}'\"": (0,),
        "report": (0,),
    }.items():
        (cpu, wall), (small, _) = (
            timed(folder / name, shlex.split(command), statuses) for name in ("many", "one")
        )
        print(f"{command:30.30} {cpu:7.2f} {wall:7.2f} {small:9.2f} {cpu / small:6.1f}", flush=True)


if __name__ == "__main__":
    main()
