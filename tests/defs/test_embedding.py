"""The manual's example of a user's Dagster project, beside code of the user's that has the same names as ours."""

import json
import os
import re
import runpy
import subprocess
import sys
import warnings
from datetime import UTC, datetime
from pathlib import Path

import dagster as dg
import duckdb
import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets import build_definitions
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.harness import materialised
from tests.pipeline.harness import day, open_world

PAGE = Path(__file__).parents[2] / "docs" / "how-to" / "embed-in-dagster.md"
EXAMPLE = re.search(r"```python\n(.*?)```", PAGE.read_text(), re.DOTALL)[1]
RESOURCES = """
import dagster as dg

class Workspace(dg.ConfigurableResource):
    name: str
"""
THEIRS = """
import os
from resources import Workspace

@dg.asset(deps=[cheapest_price])
def note(workspace: Workspace):
    Path(__file__).with_name("note.txt").write_text(f"{workspace.name} {os.getpid()}")

@dg.op
def accept_held_day(): ...

@dg.job
def accept(): accept_held_day()

@dg.job
def approve(): accept_held_day()

@dg.sensor(job=accept)
def alerts_check(): ...

defs = dg.Definitions.merge(defs, dg.Definitions(
    assets=[note],
    jobs=[accept, approve, dg.define_asset_job("everything", dg.AssetSelection.assets(note).upstream())],
    sensors=[alerts_check],
    resources={"workspace": Workspace(name="theirs")},
    executor=dg.multiprocess_executor,
))
"""


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    (tmp_path / "definitions.py").write_text(EXAMPLE)
    with open_world(tmp_path / "scraping", monkeypatch, capfd) as world:
        yield world


@pytest.fixture
def defs(world, tmp_path):
    return runpy.run_path(str(tmp_path / "definitions.py"))["defs"]


def run(defs, instance, job, first, last=None, tiles=("boots", "hats")):
    tags = {
        "dagster/asset_partition_range_start": f"{day(first)}|{tiles[0]}",
        "dagster/asset_partition_range_end": f"{day(last or first)}|{tiles[-1]}",
    }
    return defs.resolve_job_def(job).execute_in_process(instance=instance, tags=tags, raise_on_error=False)


@pytest.mark.slow
def test_a_users_project_runs_ours_with_its_own_executor_and_resources(world, tmp_path):
    (tmp_path / "resources.py").write_text(RESOURCES)
    (tmp_path / "definitions.py").write_text(EXAMPLE + THEIRS)
    (home := tmp_path / "their_instance").mkdir()
    command = [sys.executable, "-m", "dagster", "job", "execute", "-f", "definitions.py", "-j", "everything"]
    command += ["--tags", json.dumps({"dagster/partition": "2026-11-01|boots"})]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"DAGSTER_HOME": str(home)}) as process:
        assert process.wait() == 0
    name, pid = (tmp_path / "note.txt").read_text().split()
    assert name == "theirs" and int(pid) != process.pid
    assert world.status().published_day == day(1) and not (home / "dagster.yaml").exists()


def test_it_takes_no_executor_name_or_warning_filter(world):
    before = list(warnings.filters)
    plain, prefixed = (
        build_definitions(world.project.home),
        build_definitions(str(world.project.home), ["a", "b"]),
    )
    assert warnings.filters == before and plain.executor is None and not plain.loggers
    assert isinstance(plain.resources["scrapegate"], dg.ConfigurableResource)
    names = [each.name for each in (*plain.jobs, *plain.sensors, *plain.schedules)]
    assert all(each.startswith(("shop_", "scrapegate")) for each in (*names, *plain.resources))
    both = dg.Definitions.merge(plain, prefixed)
    dg.Definitions.validate_loadable(both)
    assert both.resolve_job_def("a_b_shop_run").executor_def.name == "in_process"
    assert both.resolve_asset_graph().has(dg.AssetKey(["a", "b", "shop", "published"]))
    with pytest.raises(UsageError, match="key_prefix has the part 'a b'"):
        build_definitions(world.project.home, "a b")
    with pytest.raises(UsageError, match="`home` is the folder that has sources/"):
        build_definitions(world.path.parent)


@pytest.mark.parametrize(
    ("prefix", "key"), [("", []), ("3p", ["3p"]), ("eu/web-shops/", ["eu", "web-shops"])]
)
def test_forms_of_the_key_prefix(world, prefix, key):
    defs = build_definitions(world.project.home, prefix)
    dg.Definitions.validate_loadable(defs)
    assert defs.resolve_asset_graph().has(dg.AssetKey([*key, "shop", "published"]))


def test_a_store_that_is_down_does_not_stop_the_definitions_from_loading(world, monkeypatch):
    def first_partition():
        (assets,) = build_definitions(world.project.home).assets
        return assets.partitions_def.get_first_partition_key()

    world.edit("start_date: 2026-11-01\n", "")
    world.run(2, stages={Stage.RAW_PAGES})
    world.go_to(4)
    assert first_partition() == "2026-11-02|boots"
    monkeypatch.setenv("SCRAPEGATE_STORE", str(world.path))
    assert first_partition() == "2026-11-02|boots"
    (world.project.local("ui") / "outlines.json").unlink()
    assert first_partition() == "2026-11-04|boots"


def test_an_asset_in_the_same_job_runs_only_if_the_run_published_and_held_nothing(world, defs, instance):
    world.run(1, 2)
    world.go_to(4)
    assert ("cheapest_price", "None") not in materialised(run(defs, instance, "scrape_and_price", 3))
    shown = materialised(run(defs, instance, "scrape_and_price", 2, 4))
    assert shown["cheapest_price", "None"]["price"].value == 20.5
    assert {key[:10] for name, key in shown if name == "published"} == {"2026-11-02", "2026-11-04"}
    world.shop.keep_only("boots", 9)
    world.go_to(5)
    held = run(defs, instance, "scrape_and_price", 5)
    assert not held.success and ("cheapest_price", "None") not in materialised(held)


def test_automation_conditions_ask_for_what_was_published_and_not_for_what_is_held(world, defs, instance):
    world.run(1, 2, 3)
    world.go_to(4)
    cursor = None

    def requested():
        nonlocal cursor
        noon = dg.evaluate_automation_conditions(
            defs, instance, evaluation_time=datetime(2026, 11, 4, 12, tzinfo=UTC), cursor=cursor
        )
        cursor = noon.cursor
        return [noon.get_requested_partitions(dg.AssetKey(name)) for name in ("cheapest_price", "tile_size")]

    assert requested() == [set(), set()]
    world.shop.keep_only("boots", 9)
    run(defs, instance, "web_shop_run", 4, tiles=["boots"])
    assert requested() == [set(), set()]
    run(defs, instance, "web_shop_run", 4, tiles=["hats"])
    assert requested() == [{None}, {"2026-11-04|hats"}]
    assert requested() == [set(), set()]
    config = {"source": "shop", "tile": "boots", "who": "Ann", "reason": "The range was cut"}
    accept = defs.resolve_job_def("web_scrapegate_accept")
    assert accept.execute_in_process({"ops": {accept.nodes[0].name: {"config": config}}}, instance).success
    assert requested() == [{None}, {"2026-11-04|boots"}]
    tile = dg.MultiPartitionKey({"day": str(day(4)), "tile": "boots"})
    sized = defs.resolve_implicit_global_asset_job_def().execute_in_process(
        instance=instance, partition_key=tile, asset_selection=[dg.AssetKey("tile_size")]
    )
    assert materialised(sized)["tile_size", tile]["rows"].value == 9


def test_the_published_files_resource_is_read_only_and_blocks_no_run(world):
    resource = build_definitions(world.project.home).resources["shop_duckdb"]
    with pytest.raises(UsageError, match="Run the source first"), resource.get_connection():
        pass
    world.run(1)
    assert world.sql("SELECT count(*) FROM records") == [(40,)]
    with pytest.raises(duckdb.Error, match="read-only"), resource.get_connection() as connection:
        world.go_to(2)
        assert world.cli("run").status == 0
        connection.execute("DELETE FROM records")
    with resource.get_connection() as connection:
        assert connection.execute("SELECT DISTINCT _day FROM records").fetchall() == [(day(2),)]


def test_a_users_own_instance_is_given_no_settings(world, tmp_path, monkeypatch):
    monkeypatch.setenv("DAGSTER_HOME", str(tmp_path / "shared"))
    with open_instance(world.project) as instance:
        assert type(instance) is dg.DagsterInstance and not (tmp_path / "shared" / "dagster.yaml").exists()
