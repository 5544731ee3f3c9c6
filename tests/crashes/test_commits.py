"""A commit is on the disk before anything says so, and a command that is killed after one can be repeated."""

import os
import shutil
from pathlib import Path

import pytest

from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.operations.review import accept_day, approve_template
from scrapegate.pipeline_assets.stages.run import GATE_STAGES
from scrapegate.resources.store import disk
from tests.pipeline.harness import product_page
from tests.pipeline.test_commands import redesigned

COMMITS = ("ledgers", "spare_ledgers", "attempts", "decisions")


class PowerCuts:
    """Follows which names and bytes a power cut could still take, and fails if anything relies on them."""

    def __init__(self, monkeypatch):
        self.flushed, self.unsafe, self.seen = set(), set(), set()
        for name in ("fsync", "replace", "mkdir", "unlink"):
            monkeypatch.setattr(os, name, self._watching(getattr(self, name), getattr(os, name)))

    def _watching(self, note, call):
        def watched(*arguments, **options):
            call(*arguments, **options)
            if not options.get("dir_fd"):
                note(*arguments)

        return watched

    def fsync(self, descriptor):
        path = Path(f"/proc/self/fd/{descriptor}").readlink()
        self.flushed.add(path)
        self.unsafe -= {each for each in self.unsafe if each.parent == path}

    def mkdir(self, path, *_):
        if {"store", "published", "exports"} & set(Path(path).parts) and not Path(path).name.startswith("."):
            self.unsafe.add(Path(path))

    def replace(self, draft, path):
        path = Path(path)
        assert Path(draft) in self.flushed, f"{path} was named before its bytes were flushed"
        self.flushed.remove(Path(draft))
        if kinds := set(COMMITS).intersection(path.parts):
            self.seen |= kinds
            assert self.unsafe <= set(path.parents), f"{path} was committed too early"
        self.unsafe.add(path)

    def unlink(self, path):
        if "store" in Path(path).parts:
            self.seen.add("deletion")
            assert not self.unsafe, f"{path} was deleted too early"


@pytest.mark.skipif(not Path("/proc/self/fd").exists(), reason="needs Linux")
def test_files_and_their_folders_are_flushed_before_whatever_relies_on_them(world, monkeypatch):
    cuts = PowerCuts(monkeypatch)
    steps = [
        lambda: world.run(1, 2),
        lambda: world.shop.keep_only("boots", 8),
        lambda: world.run(3),
        lambda: accept_day(world.project, world.source, "boots", None, "Ann", "Real"),
        lambda: world.stages([3], GATE_STAGES),
        lambda: refresh(world.project, world.source),
        lambda: world.cli("prune", "--keep-days", 0),
        lambda: world.cli("export", "shop", "--format", "parquet"),
    ]
    for step in steps:
        step()
        assert not cuts.unsafe
    assert cuts.seen == {*COMMITS, "deletion"} and world.status().published_rows == 8
    assert (world.project.home / "exports/shop.parquet").exists()


def decisions(world):
    return len(world.project.store.objects("decisions"))


@pytest.mark.parametrize("committed", [False, True], ids=["after the decision", "after the ledger"])
def test_accept_finishes_the_work_of_one_that_was_killed(world, committed):
    world.shop.keep_only("hats", 2)
    world.run(1)
    world.shop.keep_only("boots", 8)
    world.run(2)
    count = "SELECT count(*) FROM records WHERE _tile = 'boots'"
    assert world.sql(count) == [(20,)]
    accept_day(world.project, world.source, "boots", None, "Ann", "Real")
    if committed:
        world.stages([2], GATE_STAGES, ["boots"])
    assert world.cli("accept", "shop", "boots", "--reason", "Real", "--by", "Ann").status == 0
    assert world.sql(count, fresh=False) == [(8,)] and decisions(world) == 1
    assert world.cli("accept", "shop", "hats", "--reason", "Real").status == 2


def test_approve_finishes_the_work_of_one_that_was_killed(world):
    world.edit("  hats: {category: hats}\n", "")
    world.run(1, 2, 3)
    world.shop.pages["/p/boots/B4"] = redesigned(product_page("B4", "boots 4", "32.50"))
    (template,) = world.run(4)["boots"].judged.manifest.verdict.waiting
    assert len(world.sql("FROM quarantine")) == 1
    for _ in range(2):
        approve_template(world.project, world.source, template, "Ann", "")
    world.stages([4], GATE_STAGES, ["boots"])
    assert world.cli("approve", "shop", template).status == 0
    assert world.sql("FROM quarantine", fresh=False) == [] and decisions(world) == 1


def test_a_flush_passes_over_a_folder_that_another_tile_removes_meanwhile(tmp_path, monkeypatch):
    files, flushed, real_flush = disk.Disk(tmp_path), [], disk.flush
    files.write("boots/journal/1", b"page")
    files.write("hats/ledger", b"day")

    def flush(folder):
        if folder.name == "journal":
            shutil.rmtree(folder)
        real_flush(folder)
        flushed.append(folder)

    monkeypatch.setattr(disk, "flush", flush)
    files.flush()
    assert tmp_path / "hats" in flushed
