"""The tutorial's commands, run by a shell against the demo's shop."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.demo.shop import Shop
from scrapegate.resources.project import Project

TUTORIAL = Path(__file__).parents[2] / "docs" / "tutorial.md"


@pytest.mark.skipif(not shutil.which("curl"), reason="needs curl")
@pytest.mark.slow
def test_the_tutorial_ends_with_a_scheduled_source_that_has_published(tmp_path, monkeypatch):
    monkeypatch.setenv("SCRAPEGATE_NOW", "2026-12-31T09:00:00Z")
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("no_proxy", "*")
    script = "".join(re.findall(r"```sh\n(.*?)```", TUTORIAL.read_text(), re.DOTALL))
    with Shop() as shop:
        shop.start()
        script = re.sub(r"https://\w+\.example", shop.url, script).replace("minute: 30", "minute: 60000")
        ended = subprocess.run(["bash", "-ec", script], cwd=tmp_path, capture_output=True, text=True)
        shop.shutdown()
    assert ended.returncode == 0, ended.stdout + ended.stderr
    assert "jsonld: Product.offers.price" in ended.stdout.partition("first_page")[0]
    with (tmp_path / "prices" / "boots.csv").open(encoding="utf-8-sig") as file:
        rows = list(csv.DictReader(file))
    assert len(rows) == len([path for path in set(shop.requests) if path.startswith("/p/")]) > 30
    assert (rows[0]["sku"], rows[0]["price"]) == ("B101", "92.50")
    assert len(shop.alerts) == 1
    assert (
        project_definitions(Project(tmp_path / "prices")).resolve_schedule_def("shop_schedule").cron_schedule
        == "0 3 * * *"
    )
