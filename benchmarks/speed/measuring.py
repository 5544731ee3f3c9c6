"""Projects to measure, and what a whole command costs in them."""

import os
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.run import run_stages
from scrapegate.resources.project import Project

HERE = Path(__file__).resolve().parent
SCRAPEGATE = [sys.executable, "-m", "scrapegate"]
FOLDERS = {"small": "books/detail", "large": "products/pages"}

CRAWL = """\
start_date: 2025-01-01
politeness: {{requests_per_minute: 60000000, concurrency: 16}}
tiles: [{tiles}]
listing:
  url: "{url}/list/{{tile}}/0"
  paginate: {{next_link: 'a[rel="next"]'}}
  detail_links: a.item
"""


class Cost(NamedTuple):
    wall_seconds: float
    cpu_seconds: float
    # Of the command and its child processes together.
    peak_megabytes: float

    def __str__(self):
        return f"{self.wall_seconds:7.1f} s {self.cpu_seconds:7.1f} s CPU {self.peak_megabytes:6.0f} MB"


@contextmanager
def project_folder(keep=None):
    """A temporary folder, or the one to `keep`."""
    with tempfile.TemporaryDirectory() as folder:
        yield Path(keep or folder).resolve()


def save_source(home, name, text):
    path = home / "sources" / f"{name}.yaml"
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def write_source(home, url, size, tiles=1, name="shop"):
    crawl = CRAWL.format(url=url, tiles=", ".join(f'"{number}"' for number in range(tiles)))
    return save_source(home, name, crawl + (HERE / f"{size}.yaml").read_text())


def live_through(home, days, after_each=lambda: None, published=True):
    """Takes the source `shop` through the real stages on each day, without Dagster."""
    project = Project(home)
    source = project.source("shop")
    for day in days:
        os.environ["SCRAPEGATE_NOW"] = f"{day}T03:00:00Z"
        with SourceContext(project, source, project.store) as work:
            results = list(run_stages(work, list(source.tiles), [day], requested_on=day))
        assert all(result.judged and result.published == published for result in results), f"{day} went wrong"
        after_each()
    refresh(project, source)


def measure(command, home, day="2026-11-01", output=subprocess.DEVNULL, status=0):
    """Fails unless the command ends with that exit `status`, so that a hold cannot pass for speed."""
    environment = {name: value for name, value in os.environ.items() if name != "DAGSTER_HOME"}
    environment |= {"SCRAPEGATE_HOME": str(home), "SCRAPEGATE_NOW": f"{day}T03:00:00Z"}
    started, before, peak = time.perf_counter(), os.times(), 0
    with psutil.Popen(list(map(str, command)), cwd=home, env=environment, stdout=output) as process:
        while True:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_info().rss for each in [process, *process.children(True)]))
            with suppress(psutil.TimeoutExpired):
                ended = process.wait(0.1)
                break
    if ended != status:
        raise SystemExit(f"{' '.join(map(str, command))} ended with status {ended}")
    after = os.times()
    cpu = after.children_user + after.children_system - before.children_user - before.children_system
    return Cost(time.perf_counter() - started, cpu, peak / 1e6)
