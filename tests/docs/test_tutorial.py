"""The commands of the tutorial and the README, run by a shell against the demo's shop."""

import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.demo.shop import Shop
from scrapegate.resources.project import Project
from tests.docs.pages import ROOT, blocks

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.fixture
def shop(monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_NOW", "2026-12-31T09:00:00Z")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    with Shop() as shop:
        shop.start()
        yield shop
        shop.shutdown()


def on_loopback(text, shop):
    return re.sub(r"(minute:?) 30", r"\1 60000", re.sub(r"https://\w+\.example", shop.url, text))


def output_of(script, shop, folder):
    ended = subprocess.run(
        ["bash", "-ec", on_loopback(script, shop)], cwd=folder, capture_output=True, text=True
    )
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def lines_shown(block):
    return {line for line in block.splitlines() if not line.startswith(("$", "..."))}


@pytest.mark.slow
def test_the_readme_s_first_commands_print_what_it_shows(tmp_path, shop):
    session = blocks(ROOT / "README.md", "console")[0]
    new, run = re.findall(r"^\$ (.*)", session, re.MULTILINE)
    printed = output_of(f"{new} --requests-per-minute 30\n{run}", shop, tmp_path)
    assert [line for line in lines_shown(session) if line not in printed] == []


@pytest.mark.slow
def test_the_tutorial_ends_with_a_scheduled_source_that_has_published(tmp_path, shop):
    printed = output_of("".join(blocks(TUTORIAL, "sh")), shop, tmp_path)
    assert lines_shown(*blocks(TUTORIAL, "text")) <= set(printed.splitlines()) and "  item_number:" in printed
    shown = yaml.safe_load(on_loopback(*blocks(TUTORIAL, "yaml"), shop))
    assert shown.items() <= yaml.safe_load((tmp_path / "prices/sources/shop.yaml").read_text()).items()
    with (tmp_path / "prices" / "boots.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len([path for path in set(shop.requests) if path.startswith("/p/")]) > 30
    assert (rows[0]["sku"], rows[0]["price"]) == ("B101", "92.50")
    assert len(shop.alerts) == 1
    assert (
        project_definitions(Project(tmp_path / "prices")).resolve_schedule_def("shop_schedule").cron_schedule
        == "0 3 * * *"
    )
