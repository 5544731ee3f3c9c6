"""The commands that run the pipeline and report on it."""

import os
import subprocess
import sys

import pytest

from scrapegate.pipeline_assets.cli.main import COMMANDS
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.resources.parsing.workers import Workers
from tests.pipeline.harness import SOURCE, day, product_page, redesigned


def test_run_holds_a_tile_and_accept_publishes_it_for_good(world):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    world.go_to(4)
    ran = world.cli("run")
    assert ran.status == 3
    assert (
        "shop boots 2026-11-04: held, 9 rows" in ran.out
        and "The rows of 2026-11-03 stay published." in ran.out
    )
    with open_instance(world.project) as instance:
        assert [(run.job_name, run.status.value) for run in instance.get_runs()] == [("shop_run", "FAILURE")]

    status = world.cli("status", "--json")
    boots, hats = status.json
    assert status.status == 3 and hats["verdict"] == "published"
    assert [boots[name] for name in ("source", "tile", "day", "verdict", "published_day")] == [
        *("shop", "boots", "2026-11-04", "held", "2026-11-03")
    ]
    (failed,), shown = boots["failed"], " ".join(world.cli("status").out.split())
    assert failed["check"] == "volume" and all(line in shown for line in failed["reason"].splitlines())

    assert (
        world.cli("accept", "shop", "boots", "--reason", "The range was cut", "--by", "on call").status == 0
    )
    world.edit("{css: h1}", "{css: main h1}")
    assert world.cli("reparse", "shop").status == 0
    assert world.run(5)["boots"].published
    ((decision,),) = world.sql(
        "SELECT decisions[1] FROM manifest WHERE tile = 'boots' AND day = '2026-11-04'"
    )
    assert decision.startswith("Accepted by on call at 2026-11-04T03:00") and "The range was cut" in decision


def test_an_acceptance_does_not_cover_a_worse_attempt(world):
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 12)
    world.run(4)
    assert world.cli("accept", "shop", "boots", "--reason", "Real").status == 0
    world.shop.keep_only("boots", 3)
    assert world.run(4)["boots"].held
    assert world.status().published_rows == 12


def test_approve_releases_a_templates_records(world):
    world.run(1, 2, 3)
    world.shop.pages["/p/boots/B4"] = redesigned(product_page("B4", "boots 4", "32.50"))
    (template,) = world.run(4)["boots"].judged.manifest.verdict.waiting
    assert world.sql("SELECT key, reason FROM quarantine") == [("B4", "new_template")]
    unknown = world.cli("approve", "shop", "nope")
    assert unknown.status == 2 and f"These do: {template}." in unknown.err
    assert world.cli("approve", "shop", template).status == 0
    assert world.sql("SELECT _day FROM records WHERE sku = 'B4'", fresh=False) == [(day(4),)]
    assert world.sql("FROM quarantine", fresh=False) == []


def test_a_tile_that_never_ran_appears_as_such(world):
    assert world.cli("run", "shop", "--tile", "hats").status == 0
    assert [each["verdict"] for each in world.cli("status", "--json").json] == ["never_ran", "published"]
    assert world.sql("SELECT tile, verdict, crawled, rows FROM manifest ORDER BY 1", fresh=False) == [
        ("boots", "never_ran", False, None),
        ("hats", "published", True, 20),
    ]


def test_one_broken_source_file_does_not_stop_the_others(world):
    (world.path.parent / "another.yaml").write_text(SOURCE.replace("type: money", "type: mony"))
    for command in ("run", "status"):
        ended = world.cli(command)
        assert ended.status == 2 and "another.yaml:" in ended.err and "published" in ended.out


def test_an_unset_secret_is_one_error_before_any_request(world):
    world.edit("key: sku", "key: sku\nhttp: {headers: {Authorization: '${SHOP_TOKEN}'}}")
    ended = world.cli("run")
    assert ended.status == 2 and ended.err.count("SHOP_TOKEN is") == 1 and world.server.log == []


def test_unchanged_pages_are_not_parsed_again_until_the_extractor_changes(world, monkeypatch):
    assert world.run(1)["boots"].pages_parsed == 23
    world.shop.stock["boots"]["B0"] = ("boots 0", "19.50")
    assert world.run(2)["boots"].pages_parsed == 1
    assert [result.pages_parsed for result in world.reparse(1, 2)] == [0, 0, 0, 0]
    for module in ("scrapegate.resources.parsing.cache", "scrapegate.pipeline_assets.stages.extract"):
        monkeypatch.setattr(f"{module}.extractor_version", lambda: "newer")
    assert [result.pages_parsed for result in world.reparse(1, 2)] == [23, 1, 23, 0]


def test_workers_give_the_same_rows_whatever_a_hook_prints(world, monkeypatch):
    (world.path.parent / "odd.py").write_text(
        "import os\n\ndef pid(page):\n    print('noise')\n    return os.getpid()\n"
    )
    alone = world.run(1)["boots"].day_rows.rows
    world.edit("  price:\n", "  pid: {type: integer, anchors: [{python: 'odd.py:pid'}]}\n  price:\n")
    monkeypatch.setattr("scrapegate.resources.parsing.workers._WORTH_WORKERS_BYTES", 0)
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "2")
    shared = world.reparse(1)[0].day_rows.rows
    assert shared.select(alone.column_names).equals(alone)
    assert not {None, str(os.getpid())} & set(shared["pid.text"].to_pylist())


def test_pages_are_read_while_the_crawl_goes_on_and_only_once(world, monkeypatch):
    world.shop.stock["boots"] = {f"B{n}": (f"boots {n}", f"{20 + n}.50") for n in range(96)}
    monkeypatch.setattr("scrapegate.resources.archive.journal.PART_BYTES", 5_000)
    monkeypatch.setattr("scrapegate.resources.parsing.workers._WORTH_WORKERS_BYTES", 0)
    monkeypatch.setenv("SCRAPEGATE_WORKERS", "2")
    submit, requests_by_then = Workers.submit, []
    monkeypatch.setattr(
        Workers, "submit", lambda *given: requests_by_then.append(len(world.server.log)) or submit(*given)
    )
    (result,) = world.stages([1], tiles=["boots"])
    assert requests_by_then[0] < len(world.server.log)
    assert result.pages_parsed == 96 + 12
    assert result.day_rows.rows["price.text"].to_pylist() == [f"{20 + n}.50" for n in range(96)]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("run shops", "There is no source 'shops'"),
        ("run --tile bots", "shop has no tile 'bots'. Its tiles are: boots, hats."),
        ("reparse shop", "Start with `scrapegate run shop`."),
        ("reparse shop --from 9/11/2026", "Write it like 2026-11-09."),
        ("reparse shop --from 2026-11-03 --to 2026-11-01", "Swap them."),
        ("accept shop boots --reason real", "has no verdict to accept."),
    ],
)
def test_a_wrong_call_says_what_to_change(world, monkeypatch, arguments, message):
    monkeypatch.setenv("COLUMNS", "200")
    ended = world.cli(*arguments.split())
    assert ended.status == 2 and message in ended.err


def test_init_starts_a_project_and_overwrites_nothing(world, tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_HOME", str(tmp_path / "new"))
    assert world.cli("init").status == 0
    assert "Write one with `scrapegate new NAME URL`" in world.cli("status").err
    example = tmp_path / "new" / "sources" / "example.yaml"
    example.write_text(edited := example.with_stem("_example").read_text().replace("boots", "hats"))
    assert "is a project already" in world.cli("init").out and example.read_text() == edited
    assert [each["tile"] for each in world.cli("status", "--json").json] == ["hats"]


def test_no_command_imports_dagster_before_it_launches_a_run(world):
    world.run(1)
    calls = [[name, "--help"] for name in COMMANDS] + [
        ["status"],
        ["export", "shop"],
        ["explain", "shop", "B1"],
        ["report"],
    ]
    code = (
        "import sys, contextlib\nfrom scrapegate.pipeline_assets.cli.main import main\n"
        f"for call in {calls}:\n    try: main(call)\n    except SystemExit as end: assert not end.code, call\n"
        "assert 'dagster' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", code], check=True, capture_output=True, cwd=world.project.home)


@pytest.mark.slow
def test_the_demo_tells_its_story_and_keeps_out_of_other_folders(world, tmp_path):
    assert "holds something other than the demo" in world.cli("demo", world.project.home).err
    command = [sys.executable, "-m", "scrapegate", "demo"]
    ended = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert ended.returncode == 0, ended.stderr
    held, repaired = ended.stdout.split("repairs the source file")
    assert ": held, " in held and "values: price" in held
    assert ": held, " not in repaired and "Requests that the shop received meanwhile: 0" in repaired
    assert (tmp_path / "scrapegate-demo" / "published" / "shop.duckdb").exists()
    assert not (world.project.home / "data").exists()
