"""Unusual clocks, names and values, through the commands."""

import signal
import subprocess
import sys
import threading

import dagster as dg
import pytest

from scrapegate.pipeline_assets.defs.builder import project_definitions
from tests.pipeline.harness import open_world, product_page


def small(world):
    world.edit("  hats: {category: hats}\n", "")
    world.shop.keep_only("boots", 3)


def test_a_second_attempt_counts_though_the_clock_went_back(world, monkeypatch):
    small(world)
    world.run(1)
    world.shop.stock["boots"]["B0"] = ("boots 0", "19.00")
    monkeypatch.setenv("SCRAPEGATE_NOW", "2026-11-01T02:00:00Z")
    world.stages([1])
    assert world.sql("SELECT price::TEXT FROM records WHERE sku = 'B0'") == [("19.0000",)]


def test_odd_names_of_tiles_and_folders(tmp_path, monkeypatch, capfd):
    names = ["no", "men's boots", "a/../b", "Köln 東京"]
    with open_world(tmp_path / 'it\'s "a" [project] #1 100%*', monkeypatch, capfd) as world:
        small(world)
        written = [name if name == "no" else f'"{name}"' for name in names]
        world.edit(
            "  boots: {category: boots}\n", "".join(f"  {each}: {{category: boots}}\n" for each in written)
        )
        ended = world.cli("run", "--json")
        assert (ended.status, [line["tile"] for line in ended.json]) == (0, names), ended.err
        assert world.sql("SELECT DISTINCT _tile FROM records ORDER BY 1", False) == sorted(zip(names))


@pytest.mark.parametrize("text", ["a\ud800b", "a\x00b"], ids=ascii)
def test_text_that_is_no_text_costs_no_other_record(world, text):
    small(world)
    world.edit(", {css: h1}", "")
    page = product_page("B1", "NAME", "23.50").replace("NAME", ascii(text)[1:-1].replace("x00", "u0000"), 1)
    world.shop.pages["/p/boots/B1"] = page
    result = world.run(1)["boots"]
    assert result.published, result.error
    assert world.sql("SELECT name, name_status FROM records WHERE sku = 'B1'") == [("ab", "found")]


def test_sources_whose_names_are_alike_stay_apart(world):
    for name in ("a-b", "a__b", "class", "1st", "店", "家"):
        world.path.with_stem(name).write_text(world.path.read_text())
    definitions = project_definitions(world.project)
    dg.Definitions.validate_loadable(definitions)
    assert len({key.path[0] for key in definitions.resolve_all_asset_keys()}) == 7


def test_a_folder_that_dagster_would_misread_is_refused(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path / "which?", monkeypatch, capfd) as world:
        ended = world.cli("run")
    assert ended.status == 2 and "set DAGSTER_HOME" in ended.err
    assert [each.name for each in tmp_path.iterdir()] == ["which?"]


def test_ctrl_c_ends_a_run_quietly_and_the_next_carries_on(world):
    stalled, released = threading.Event(), threading.Event()

    def stall_on_hats(hit):
        if hit.path == "/p/hats/H19":
            stalled.set()
            released.wait()
        return world.shop(hit)

    world.server.handler = stall_on_hats
    with subprocess.Popen([sys.executable, "-m", "scrapegate", "run"], stderr=subprocess.PIPE) as process:
        try:
            assert stalled.wait(120)
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=120)[1], process.returncode) == (b"", 130)
        finally:
            released.set()
            process.kill()
    world.server.log.clear()
    assert world.stages([1], tiles=["hats"])[0].published
    assert "/c/hats" not in [hit.path for hit in world.server.log]


USERS_SCRIPT = """
import checks, resources
from scrapegate.pipeline_assets.definitions import defs

result = defs.resolve_job_def("shop_run").execute_in_process(partition_key="2026-11-01|boots")
print(result.success, resources.OWNER, checks.OWNER)
"""


def test_a_users_own_resources_and_checks_modules_do_not_clash(world):
    small(world)
    for name in ("resources", "checks"):
        (world.project.home / f"{name}.py").write_text("OWNER = 'user'\n")
    # With `-c`, as in Dagster's code server, the current folder comes first on `sys.path`.
    shown = subprocess.check_output([sys.executable, "-c", USERS_SCRIPT], cwd=world.project.home, text=True)
    assert shown.split() == ["True", "user", "user"]
    assert world.sql("SELECT count(*) FROM records", fresh=False) == [(3,)]


def test_a_run_goes_on_when_nobody_reads_its_output(world):
    world.shop.keep_only("boots", 2)
    with subprocess.Popen([sys.executable, "-m", "scrapegate", "run"], stdout=subprocess.PIPE) as process:
        process.stdout.close()
    assert process.returncode == 0 and world.status("hats").verdict == "published"
