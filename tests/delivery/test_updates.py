"""A file that is updated tile by tile is the file that would be built afresh, and costs what its changes cost."""

import os
import random
import shutil
import sys
from contextlib import ExitStack

import duckdb
import pytest

from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.delivery.querying import run_query
from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.pipeline_assets.operations.retiring import retire_tiles
from scrapegate.pipeline_assets.stages.run import REPARSE_STAGES
from scrapegate.resources.project import Project
from scrapegate.resources.published import current, spare
from scrapegate.resources.published.file import FILE_TABLES
from scrapegate.resources.published.frames import published
from scrapegate.resources.published.reader import open_reader
from scrapegate.resources.store.objects import Store
from scrapegate.resources.store.tables import Tables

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
@pytest.mark.parametrize("overlap", [False, True])
def test_records_is_a_table_that_sql_and_the_library_give_in_the_order_of_the_tiles(
    world, monkeypatch, overlap
):
    monkeypatch.setattr(current, "_MOST_SORTED", 0)
    Grid(world, 0, overlap).random.choice = lambda options: options[0]
    for number, tiles in enumerate([None, ["a"], ["b"], ["c"]], 1):
        world.go_to(number)
        world.stages([number], tiles=tiles)
        exported = [(row["_tile"], row["sku"]) for row in world.cli("export", "shop").json]
        assert sorted(world.sql("SELECT _tile, sku FROM records")) == sorted(exported)
    with run_query(world.project, world.source, "SELECT _tile, sku FROM records") as result:
        assert result.fetchall() == exported
    assert list(published("shop")[["_tile", "sku"]].itertuples(index=False, name=None)) == exported
    kinds = "SELECT table_schema, table_type FROM information_schema.tables WHERE table_name = 'records'"
    assert world.sql(kinds) == [("main", "BASE TABLE")]


@pytest.fixture
def update(tmp_path, monkeypatch):
    """Replaces the file `path` beside its `spare`, and gives the inode of the new one."""
    if sys.platform != "linux":
        pytest.skip("needs Linux")
    monkeypatch.setattr(spare, "_LEAST_BYTES", 0)
    # A container's file system counts as a local disk here.
    monkeypatch.setattr(os, "major", lambda device: 8)
    path, draft, second = (tmp_path / name for name in ("path", "draft", "spare"))

    def replace(content):
        spare.copy_to_draft(path, draft, second)
        assert draft.read_bytes() == path.read_bytes()
        draft.write_bytes(content)
        draft.replace(path)
        spare.renew_spare(path, second, is_wanted=True)
        assert second.read_bytes() == content and not second.is_symlink()
        return path.stat().st_ino

    path.write_bytes(b"zero")
    replace(b"first")
    return replace


def test_two_files_take_turns_and_nothing_relies_on_the_spare(update, tmp_path, monkeypatch):
    monkeypatch.delattr(shutil, "copyfile")
    (tmp_path / "spare").write_bytes(b"damaged" * 20_000)
    assert update(b"second") != update(b"third") == (tmp_path / "path").stat().st_ino


@pytest.mark.parametrize("name", ["path", "spare"])
@pytest.mark.parametrize("holder", ["reader", "hard link", "symbolic link"])
def test_a_file_that_someone_has_is_never_written_again(update, tmp_path, name, holder):
    file, backup = tmp_path / name, tmp_path / "backup"
    with ExitStack() as stack:
        read = backup.read_bytes
        if holder == "reader":
            read = stack.enter_context(file.open("rb")).read
        elif holder == "hard link":
            os.link(file, backup)
        else:
            file.symlink_to(file.rename(backup))
        for content in (b"second", b"third", b"fourth"):
            update(content)
        assert read() == b"first"


def test_a_spare_that_is_opened_while_it_is_written_is_let_go(update, tmp_path, monkeypatch):
    write, before = spare._write_differences, (tmp_path / "spare").stat().st_ino
    kept = os.open(tmp_path / "spare", os.O_PATH)

    def open_meanwhile(original, copy):
        with pytest.raises(BlockingIOError):
            os.open(tmp_path / "spare", os.O_RDONLY | os.O_NONBLOCK)
        write(original, copy)

    monkeypatch.setattr(spare, "_write_differences", open_meanwhile)
    assert update(b"second") != before and os.fstat(kept).st_nlink == 0
    os.close(kept)
