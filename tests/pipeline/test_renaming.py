"""A renamed tile or source has all its rows once, and keeps its hold, wherever the rename is killed."""

import shutil
from contextlib import contextmanager, suppress
from itertools import count

import duckdb
import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.health.alerts.notifier import Notifier
from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker
from scrapegate.pipeline_assets.health.assessing import source_health
from scrapegate.pipeline_assets.operations import renaming
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.renames import follow_renames
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, REPARSE_STAGES, run_stages
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import Store
from tests.alerts.inbox import end_run, project_inbox
from tests.pipeline.harness import day

ROWS = "SELECT * FROM records ORDER BY _tile, sku"


def run(project, name, numbers, stages=ALL_STAGES):
    source, days = project.source(name), list(map(day, numbers))
    with SourceContext(project, source, project.store) as work:
        return list(run_stages(work, list(source.tiles), days, stages, days[-1]))


def published(project, name, query):
    with duckdb.connect(project.published_file(name), read_only=True) as connection:
        return connection.execute(query).fetchall()


def keys(project):
    return [each.key for each in project.store.objects("")]


def hold_boots(world):
    """Hats have an accepted fall, and boots a fall that holds them."""
    world.run(1)
    world.shop.keep_only("hats", 8)
    world.run(2)
    world.accept(tile="hats")
    world.shop.keep_only("boots", 8)
    assert world.run(3)["boots"].held
    return world.sql(ROWS)


def check_renamed(world, rows):
    project = world.project
    assert list(project.source_files()) == ["store"] and project.gone_sources() == []
    assert published(project, "store", ROWS) == rows and not project.published_file("shop").exists()
    assert published(project, "store", "SELECT DISTINCT source FROM manifest") == [("store",)]
    assert [key for key in keys(project) if "shop" in key] == ["renames/shop.json.zst"]
    status = world.cli("status")
    assert status.status == 3 and "scrapegate accept store boots" in status.out
    requests = len(world.server.log)
    held = [(each.tile, each.day) for each in run(project, "store", [1, 2, 3], REPARSE_STAGES) if each.held]
    assert held == [("boots", day(3))] and len(world.server.log) == requests
    refresh(project, project.source("store"))
    assert published(project, "store", ROWS) == rows and world.cli("verify").status == 0


def test_rename_carries_the_file_the_hold_decisions_alerts_and_fixtures(world, monkeypatch):
    rows = hold_boots(world)
    assert world.cli("fixture", "add", "shop", "--key", "B1", "--name", "plain").status == 0
    with project_inbox(monkeypatch) as inbox:
        end_run(world)
        assert "1 tile held" in inbox.only()
        for _ in range(2):
            assert world.cli("rename", "shop", "store").status == 0
        Notifier(pytest.fail).check_sources(
            [AlertTracker(world.project, "store", world.project.source("store"))]
        )
        assert inbox.take() == []
    check_renamed(world, rows)
    assert world.cli("fixture", "test").status == 0


def test_a_renamed_file_does_not_start_afresh_but_waits_for_rename(world):
    rows = hold_boots(world)
    world.path.rename(world.path.with_name("store.yml"))
    world.go_to(4)
    requests, ended = len(world.server.log), world.cli("run", "store")
    assert ended.status == 3 and "`scrapegate rename shop store`" in ended.err
    assert len(world.server.log) == requests and world.cli("status", "store").status == 3
    assert world.cli("rename", "shop", "store").status == 0
    check_renamed(world, rows)


def test_a_wrong_rename_changes_nothing(world):
    world.run(1)
    other = world.path.with_name("other.yaml")
    shutil.copy(world.path, other)
    run(world.project, "other", [1])
    before = keys(world.project)

    def refusal(old, new):
        ended = world.cli("rename", old, new)
        assert ended.status == 2 and keys(world.project) == before
        return ended.err

    assert "The name other is in use" in refusal("shop", "other")
    assert "cannot be the new name" in refusal("shop", "../store")
    assert "There is no source 'shops'" in refusal("shops", "store")
    other.unlink()
    assert "two histories cannot be merged" in refusal("shop", "other")
    assert "There is no source 'store'" in refusal("other", "store")


@pytest.fixture
def killed_copies(world, tmp_path, monkeypatch):
    """Yields copies of a small project, in which `work` was stopped at one write after another."""
    world.edit("  hats: {category: hats}\n", "")
    world.shop.keep_only("boots", 3)
    world.run(1)

    @contextmanager
    def stopping(writes):
        left = [writes]

        def dying(change):
            def changed(*arguments, **options):
                left[0] -= 1
                if left[0] < 0:
                    raise KeyboardInterrupt
                change(*arguments, **options)

            return changed

        with monkeypatch.context() as patch, suppress(KeyboardInterrupt):
            for name in ("put", "copy", "delete"):
                patch.setattr(Store, name, dying(getattr(Store, name)))
            yield left

    def copies(work):
        for writes in count():
            copy = Project(shutil.copytree(world.project.home, tmp_path / str(writes)))
            with stopping(writes) as left:
                work(copy)
            yield copy
            if left[0] >= 0:
                assert writes > 8
                return

    return copies


def rows_by_tile(project, name):
    health = source_health(project.store, project.source(name))
    return {each.tile: each.published_rows for each in health if each.published_rows and not each.retired}


def test_a_killed_rename_stops_runs_and_is_finished_by_repeating_it(killed_copies, monkeypatch):
    # The file is built from the ledgers, and the tests above read it.
    monkeypatch.setattr(renaming, "refresh", lambda *_: None)
    ends, refused = set(), 0
    for copy in killed_copies(lambda copy: renaming.rename_source(copy, "shop", "store")):
        (name,) = copy.source_files()
        assert rows_by_tile(copy, name) == {"boots": 3}
        try:
            follow_renames(copy, copy.source(name))
        except UsageError as error:
            refused += "Finish that with `scrapegate rename shop store`" in str(error)
        renaming.rename_source(copy, "shop", "store")
        assert rows_by_tile(copy, "store") == {"boots": 3}
        ends.add(tuple(keys(copy)))
    assert len(ends) == 1 and refused > 8


def test_a_renamed_tiles_rows_are_neither_doubled_nor_lost_by_a_kill(world, killed_copies):
    world.edit("  boots:", "  shoes:")
    source, ends = world.source, set()
    for copy in killed_copies(lambda copy: follow_renames(copy, source)):
        assert rows_by_tile(copy, "shop") in ({"boots": 3}, {"shoes": 3})
        follow_renames(copy, source)
        assert rows_by_tile(copy, "shop") == {"shoes": 3}
        ends.add(tuple(key for key in keys(copy) if not key.startswith("spare")))
    assert len(ends) == 1
    assert world.run(2)["shoes"].published and world.cli("status").status == 0
    assert world.sql("SELECT _tile, count(*) FROM records GROUP BY ALL") == [("shoes", 3)]
