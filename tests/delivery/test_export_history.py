import csv
import json
from decimal import Decimal

import pyarrow.parquet as pq

from tests.pipeline.harness import day

HISTORY = "export", "shop", "--table", "history"


def test_history_has_every_published_day_and_no_held_one(world, tmp_path):
    world.run(1, 2)
    world.shop.stock["hats"]["H0"] = ("hats 0", "20.12345")
    world.shop.keep_only("boots", 5)
    assert world.run(3)["boots"].held

    def days(*options):
        return sorted({(row["_tile"], int(row["_day"][-2:])) for row in world.cli(*HISTORY, *options).json})

    assert days() == [("boots", 1), ("boots", 2), ("hats", 1), ("hats", 2), ("hats", 3)]
    assert days("--from", day(2), "--tile", "hats") == [("hats", 2), ("hats", 3)]
    assert days("--to", day(1)) == [("boots", 1), ("hats", 1)]
    assert days("--day", day(3)) == [("hats", 3)]

    assert world.cli(*HISTORY, "--format", "parquet", "--from", day(1), "-o", tmp_path).status == 0
    path = tmp_path / "shop-history-from-2026-11-01.parquet"
    rows = pq.read_table(path).to_pylist()
    assert [str(row["price"]) for row in rows if row["sku"] == "H0"] == ["20.50000", "20.50000", "20.12345"]
    manifest = json.loads(path.with_name(f"{path.name}.manifest.json").read_text())
    assert (manifest["table"], manifest["rows"], manifest["from"]) == ("history", 100, "2026-11-01")
    cells = list(csv.DictReader(world.cli(*HISTORY, "--format", "csv").out.splitlines()))
    assert [Decimal(row["price"]) for row in cells] == [row["price"] for row in rows]


def test_a_range_of_days_must_make_sense(world):
    for arguments, said in [
        (("export", "shop", "--from", day(1)), "go with `--table history`"),
        ((*HISTORY, "--from", day(1), "--day", day(1)), "without --day"),
        ((*HISTORY, "--from", day(2), "--to", day(1)), "Swap them"),
    ]:
        ended = world.cli(*arguments)
        assert ended.status == 2 and said in ended.err
