"""Our event log stores what Dagster's own would, with fewer statements."""

import json
import sqlite3
import threading
import time
from contextlib import closing

import dagster as dg
import pytest
from dagster._core.events import StepMaterializationData
from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy.exc import DatabaseError

from scrapegate.pipeline_assets.defs.databases import EVENTS
from scrapegate.pipeline_assets.defs.event_log import PooledEventLog
from scrapegate.pipeline_assets.defs.launch import CommandRuns
from scrapegate.pipeline_assets.defs.step import Terminal
from scrapegate.resources.threads import side_by_side
from tests.pipeline.harness import day

pytestmark = pytest.mark.slow


def contents(path):
    """The schema and every row, less the times of insertion and the partitions that a check's plan repeats."""

    def plain(row):
        kept = {name: row[name] for name in row.keys() if name != "create_timestamp"}  # noqa: SIM118
        if kept.get("execution_status") == "PLANNED":
            event = kept["evaluation_event"] = json.loads(kept["evaluation_event"])
            event["dagster_event"]["event_specific_data"]["partitions_subset"] = None
        return kept

    with closing(sqlite3.connect(path)) as database:
        database.row_factory = sqlite3.Row
        found = {"schema": {each["sql"] for each in database.execute("SELECT sql FROM sqlite_master")}}
        found["journal"] = database.execute("PRAGMA journal_mode").fetchone()[0]
        for table in ("event_logs", "asset_event_tags", "asset_check_executions", "alembic_version"):
            found[table] = [plain(row) for row in database.execute(f"SELECT * FROM {table}")]
        assets = database.execute("SELECT * FROM asset_keys ORDER BY asset_key")
        return found | {"asset_keys": [plain(row) | {"id": None} for row in assets]}


def test_the_files_are_those_that_dagster_would_write(world, dagster, boots_cut, tmp_path, monkeypatch):
    events, store = [], PooledEventLog.store_event
    with monkeypatch.context() as patch:
        patch.setattr(
            PooledEventLog, "store_event", lambda log, event: (events.append(event), store(log, event))
        )
        assert not dagster.materialise(3, 5).success
        dagster.decide("accept", tile="boots")
        asset = dg.asset(lambda: None, name="own")
        check = dg.asset_check(asset=asset, name="own")(lambda: dg.AssetCheckResult(passed=True))
        dg.materialize([asset, check], instance=dagster.instance)
    # Dagster's has room for one result outside a run for each check and partition.
    events = [each for each in events if each.run_id or "CHECK" not in each.dagster_event_type.value]
    for log in (SqliteEventLogStorage(str(tmp_path / "theirs")), PooledEventLog(str(tmp_path / "ours"))):
        for event in events:
            log.store_event(event)
        log.dispose()
    files = sorted(each.name for each in (tmp_path / "theirs").glob("*.db"))
    assert len(files) >= 4 and files == sorted(each.name for each in (tmp_path / "ours").glob("*.db"))
    for name in files:
        assert contents(tmp_path / "ours" / name) == contents(tmp_path / "theirs" / name)


def test_an_event_that_nothing_follows_reaches_other_processes(world, instance):
    instance.report_runless_asset_event(dg.AssetMaterialization("last"))
    for timer in [each for each in threading.enumerate() if isinstance(each, threading.Timer)]:
        timer.join()
    stored = contents(world.project.home / "data" / "dagster" / EVENTS)
    assert [each["asset_key"] for each in stored["asset_keys"]] == ['["last"]']


def test_sources_that_are_launched_at_once_each_get_their_own_run_and_log(world, instance):
    world.shop.keep_only("hats", 3)
    names = [f"shop{number}" for number in range(6)]
    for name in names:
        world.path.with_stem(name).write_text(world.path.read_text())
    together = threading.Barrier(len(names), timeout=120)

    def launch(name):
        def log_while_all_are_at_work(health):
            together.wait()
            dg.get_dagster_logger().info(f"From {name}")
            together.wait()

        terminal = Terminal(world.project.source(name), on_result=log_while_all_are_at_work)
        yield runs.launch(terminal, "run", ["hats"], day(1), day(1))

    with CommandRuns(world.project, demo=False) as runs:
        list(side_by_side(map(launch, names), len(names), grace_seconds=1))
    assert sorted(run.job_name for run in instance.get_runs() if run.is_success) == [
        f"{each}_run" for each in names
    ]
    for run in instance.get_runs():
        logged = instance.all_logs(run.run_id, dg.DagsterEventType.ASSET_MATERIALIZATION)
        sources = [each.asset_materialization.asset_key.path[0] for each in logged]
        assert sources == [run.tags["scrapegate/source"]] * 5
        lines = [each.user_message for each in instance.all_logs(run.run_id)]
        assert [each for each in lines if each.startswith("From ")] == [f"From {sources[0]}"]


def test_events_that_could_not_be_written_are_written_later_and_only_once(tmp_path):
    def event(run_id, name):
        data = StepMaterializationData(dg.AssetMaterialization(name))
        inner = dg.DagsterEvent("ASSET_MATERIALIZATION", "job", event_specific_data=data)
        return dg.EventLogEntry(None, "INFO", "", run_id, time.time(), dagster_event=inner)

    def line(run_id):
        return dg.EventLogEntry(None, "INFO", "A line.", run_id, time.time())

    log = PooledEventLog(str(tmp_path))
    assert log.get_logs_for_run("a") == log.get_logs_for_run("b") == []
    with closing(sqlite3.connect(tmp_path / "index.db", isolation_level=None)) as index:
        index.execute("CREATE TRIGGER full BEFORE INSERT ON event_logs BEGIN SELECT raise(FAIL, 'full'); END")
        log.store_event(event("a", "first"))
        log.store_event(event("b", "second"))
        with pytest.raises(DatabaseError, match="full"):
            log.store_event(line("b"))
        log.dispose()
        index.execute("DROP TRIGGER full")
    log.store_event(line("a"))
    log.dispose()
    stored = {name: contents(tmp_path / f"{name}.db")["event_logs"] for name in ("a", "b", "index")}
    assert {name: [row["asset_key"] for row in rows] for name, rows in stored.items()} == {
        "a": ['["first"]', None],
        "b": ['["second"]', None],
        "index": ['["first"]', '["second"]'],
    }
