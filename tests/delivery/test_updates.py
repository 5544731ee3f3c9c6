"""A file that is updated tile by tile is the file that would be built afresh, and costs what its changes cost."""

import os
import random
import shutil
import sys

import duckdb
import pytest

from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.pipeline_assets.operations.retiring import retire_tiles
from scrapegate.pipeline_assets.stages.run import REPARSE_STAGES
from scrapegate.resources.project import Project
from scrapegate.resources.published import spare
from scrapegate.resources.published.file import FILE_TABLES
from scrapegate.resources.published.reader import open_reader
from scrapegate.resources.store.objects import Store
from scrapegate.resources.store.tables import Tables
from tests.pipeline.harness import day

SOURCE = """\
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: [TILES]
overlap: OVERLAP
listing: {url: "URL/feed?tile={tile}", items: items, paginate: none}
key: sku
fields:
  sku: {anchors: [{json: sku}]}
  price: {type: decimal, required: true, anchors: [{json: price}]}
"""
OPTIONAL_FIELDS = (
    "",
    "  size: {type: integer, anchors: [{json: size}]}\n",
    "  size: {type: decimal, anchors: [{json: size}]}\n",
    "  size: {anchors: [{json: size}]}\n  sizes: {type: 'list[decimal]', anchors: [{json: sizes}]}\n",
)


class Grid:
    """Tiles that share some of their items with their neighbours."""

    def __init__(self, world, seed, overlap):
        self.world, self.random, self.overlap = world, random.Random(seed), overlap
        self.tiles, self.fields, self.today, self.items = ["c", "a", "d", "b"], OPTIONAL_FIELDS[1], 1, 12
        world.server.handler = self.serve
        self.write()

    def serve(self, hit):
        first, choice = 7 * (ord(hit.query["tile"]) - ord("a")) + self.random.randrange(3), self.random.choice
        items = [
            {
                "sku": f"S{n}",
                "price": f"{n + 10}.5",
                "size": choice([n] * 30 + [None, "big"]),
                "sizes": [n, 1.5],
            }
            for n in range(first, first + self.items)
        ]
        items[3]["price"] = choice([items[3]["price"] + end for end in ("", "", "0", "00001")] + [None])
        return {"items": items}

    def write(self):
        text = SOURCE.replace("TILES", ", ".join(self.tiles)).replace("OVERLAP", str(self.overlap).lower())
        self.world.write(text + self.fields)

    def run(self):
        self.world.stages([self.today], tiles=self.random.sample(self.tiles, self.random.randint(1, 2)))

    def run_later(self):
        self.today += self.random.randint(1, 2)
        self.world.go_to(self.today)
        self.run()

    def hold(self):
        self.items = 4
        self.run_later()
        self.items = 12

    def edit_fields(self):
        self.fields = self.random.choice(OPTIONAL_FIELDS)
        self.write()

    def reparse(self):
        self.world.stages(
            [self.random.randint(1, self.today)], REPARSE_STAGES, [self.random.choice(self.tiles)]
        )

    def list_other_tiles(self):
        self.tiles = self.random.sample("abcde", 4)
        self.write()

    def retire(self):
        if gone := SourceTables.open(self.world.project.store, self.world.source).tile_names()[4:]:
            retire_tiles(self.world.project, "shop", gone[:1], "Ann", "Closed")

    def prune(self):
        assert self.world.cli("prune", "--keep-days", 2).status == 0


def rows_in(connection, query):
    return sorted(map(repr, connection.execute(query).fetchall())), connection.description


def tables_of(project):
    refresh(project, project.source("shop"))
    with duckdb.connect() as connection:
        connection.execute(f"ATTACH '{project.published_file('shop')}' AS other_name (READ_ONLY)")
        tables = {name: rows_in(connection, f"FROM other_name.{name}") for name in FILE_TABLES}
        return tables | {"order": connection.execute("SELECT _tile, sku FROM other_name.records").fetchall()}


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_a_file_that_was_kept_up_equals_one_that_is_built_afresh(world, tmp_path, seed):
    grid, project = Grid(world, seed, overlap=bool(seed % 2)), world.project
    steps = [grid.run, grid.run_later] * 3
    steps += [grid.hold, grid.edit_fields, grid.reparse, grid.list_other_tiles, grid.retire, grid.prune]
    for number, step in enumerate([grid.run, *grid.random.sample(steps * 2, len(steps) * 2)]):
        step()
        kept_up = tables_of(project)
        afresh = shutil.copytree(project.home, tmp_path / str(number), ignore=lambda *_: ["published"])
        assert kept_up == tables_of(Project(afresh)), (number, step.__name__)
        tables = SourceTables.open(project.store, world.source)
        with open_reader() as reader:
            evidence = tables.evidence()
            query = evidence.query(reader, list(evidence.batches.values()))
            assert kept_up["evidence"] == rows_in(reader.connection, query)
            assert kept_up["records"] == rows_in(reader.connection, tables.records().select(reader))


@pytest.mark.parametrize("overlap", [False, True])
def test_an_update_reads_only_the_tile_that_changed(world, monkeypatch, overlap):
    Grid(world, 0, overlap).random.choice = lambda options: options[0]
    world.run(1)
    refresh(world.project, world.source)
    world.go_to(2)
    world.stages([2], tiles=["b"])
    read, source, load, file = [], world.source, Store.load, Tables.file
    monkeypatch.setattr(Store, "load", lambda store, key, kind: read.append(key) or load(store, key, kind))
    monkeypatch.setattr(Tables, "file", lambda tables, *id: read.append(tables.prefix) or file(tables, *id))
    assert refresh(world.project, source) == (
        True,
        world.sql("SELECT count(*) FROM records", fresh=False)[0][0],
    )
    assert {key.split("/")[2][0] for key in read if "/" in key} == {"b"}
    assert world.sql(
        "SELECT tile, crawled FROM manifest WHERE day = '2026-11-02' ORDER BY 1", fresh=False
    ) == [
        ("a", False),
        ("b", True),
        ("c", False),
        ("d", False),
    ]


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")
def test_a_replaced_file_is_written_again_only_if_nobody_has_it(world, tmp_path, monkeypatch):
    monkeypatch.setattr(spare, "_LEAST_BYTES", 0)
    # A container's file system counts as a local disk here.
    monkeypatch.setattr(os, "major", lambda device: 8)
    world.run(1)
    refresh(world.project, world.source)
    path, second = world.project.published_file("shop"), world.project.home / "data/spare/shop"

    def update(number):
        world.go_to(number)
        world.stages([number], tiles=["hats"])
        assert world.sql("SELECT max(_day), count(*) FROM records") == [(day(number), 40)]

    with path.open("rb") as reader:
        first, unread = path.read_bytes(), second.stat().st_ino
        second.write_bytes(b"damaged" * 1_000_000)
        update(2)
        assert path.stat().st_ino == unread and second.stat().st_ino == os.fstat(reader.fileno()).st_ino
        os.link(path, backup := tmp_path / "backup")
        linked = backup.read_bytes()
        update(3)
        update(4)
        assert reader.read() == first and backup.read_bytes() == linked
