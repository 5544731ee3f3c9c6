"""The real daemon, with six sources that are due at once. Each site keeps its request waiting until it is released."""

import os
import signal
import threading
from contextlib import ExitStack

import dagster as dg
import pytest
from dagster._core.scheduler.instigation import InstigatorStatus

from scrapegate.pipeline_assets.defs.launch import open_instance
from tests.defs.ui import PATIENCE_SECONDS, leave_due, running_ui, wait_for
from tests.server import Server

pytestmark = pytest.mark.slow

NAMES = [f"site{number}" for number in range(6)]
SOURCE = """\
schedule: "0 3 * * *"
listing: {{url: "{url}/list", items: li}}
key: name
fields:
  name: {{anchors: [{{css: b}}]}}
"""


class Site(Server):
    def __init__(self):
        self.released = threading.Event()
        super().__init__(lambda hit: self.released.wait(PATIENCE_SECONDS) and "<li><b>Boot</b></li>")


def test_scheduled_sources_crawl_at_once_in_one_process_and_end_one_by_one(world, tmp_path_factory):
    def run_of(name):
        (run,) = instance.get_runs(dg.RunsFilter(job_name=f"{name}_run"))
        return run

    def ending_of(name):
        wait_for(lambda: run_of(name).is_finished)
        return run_of(name).status.value

    def process_of(name):
        events = instance.all_logs(run_of(name).run_id, dg.DagsterEventType.STEP_START)
        return events[0].dagster_event.pid

    with ExitStack() as stack:
        instance = stack.enter_context(open_instance(world.project))
        sites = {name: stack.enter_context(Site()) for name in NAMES}
        world.path.unlink()
        for name, site in sites.items():
            stack.callback(site.released.set)
            world.path.with_stem(name).write_text(SOURCE.format(url=site.url))
            leave_due(world, instance, name, InstigatorStatus.DECLARED_IN_CODE)
        stack.enter_context(running_ui(world.project, tmp_path_factory.mktemp("site")))
        wait_for(lambda: all("/list" in site.paths() for site in sites.values()))
        (process,) = {process_of(name) for name in NAMES}

        assert instance.run_launcher.terminate(run_of("site0").run_id)
        assert ending_of("site0") == "CANCELED"
        for name in NAMES[1:4]:
            sites[name].released.set()
        assert [ending_of(name) for name in NAMES[1:4]] == ["SUCCESS"] * 3
        assert instance.get_materialized_partitions(dg.AssetKey(["site1", "published"]))
        assert not run_of("site4").is_finished

        os.kill(process, signal.SIGKILL)
        assert [ending_of(name) for name in NAMES[4:]] == ["FAILURE"] * 2
