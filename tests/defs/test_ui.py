"""`scrapegate ui` for real: the daemon fires a schedule, and completes a backfill launched in Chromium."""

import os
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import pytest
from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, InstigatorStatus, ScheduleInstigatorData
from playwright.sync_api import expect, sync_playwright

from scrapegate.pipeline_assets.defs.instance import dagster_home
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.stages.run import Stage
from tests.pipeline.harness import SOURCE, day

pytestmark = pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium on PATH")

PATIENCE_SECONDS = 200
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# The name under which 0.1.0 stored the state of schedules.
LOCATION = "pipeline_assets.definitions"
EVERY_MINUTE = "* * * * *"

# The daemon looks at backfills twice a minute, and has no setting for that.
SITECUSTOMIZE = """\
import sys

if "dagster._daemon" in sys.orig_argv:
    from dagster._daemon import controller

    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 2
"""


@pytest.fixture
def quick_daemon(world, tmp_path, monkeypatch):
    (tmp_path / "sitecustomize.py").write_text(SITECUSTOMIZE)
    monkeypatch.setenv("PYTHONPATH", str(tmp_path), prepend=os.pathsep)
    with (dagster_home(world.project) / "dagster.yaml").open("a") as settings:
        settings.write("run_queue: {dequeue_interval_seconds: 1}\n")


def store_schedule(instance, name, status):
    """As a daemon that stopped two minutes ago would have left it. If it is on, it is due at once."""
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    data = ScheduleInstigatorData(EVERY_MINUTE, time.time() - 120)
    origin = repository.get_instigator_origin(name)
    instance.add_instigator_state(InstigatorState(origin, InstigatorType.SCHEDULE, status, data))


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.5)
    return found


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_ui():
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "scrapegate", "ui", "--port", str(port)]
    with subprocess.Popen(command, start_new_session=True) as process:
        try:
            wait_for(lambda: listening(port) or process.poll() is not None)
            yield f"http://127.0.0.1:{port}"
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


@contextmanager
def browser_page(url):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET)
        page = browser.new_page(base_url=url, viewport={"width": 1700, "height": 900})
        page.route(lambda target: not target.startswith(url), lambda route: route.abort())
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        yield page


def launch_backfill(page, days):
    page.goto(f"/locations/{LOCATION}/asset-groups/shop")
    page.get_by_role("button", name="Materialize all").click()
    dialog = page.get_by_role("dialog")
    dialog.get_by_role("textbox").first.fill(days)
    dialog.get_by_role("textbox").first.press("Enter")
    dialog.get_by_role("button", name="All", exact=True).last.click()
    dialog.get_by_role("button", name="Launch").click()
    dialog.wait_for(state="hidden")


def check_result(page, tile):
    page.get_by_text(tile, exact=True).filter(visible=True).last.click()
    page.get_by_text(f"{day(4)}|{tile}").filter(visible=True).first.wait_for()
    return page.locator("body")


def test_the_daemon_and_the_ui(world, quick_daemon):
    scheduled = SOURCE.replace("URL", world.server.url).replace("0 3 * * *", EVERY_MINUTE)
    for name in ("hats", "stopped"):
        world.path.with_stem(name).write_text(scheduled.replace("  boots: {category: boots}\n", ""))
    (world.path.parent / "broken.yaml").write_text("fields: [\n")
    world.edit('schedule: "0 3 * * *"\n', "")
    world.run(1, 2, 3, stages={Stage.RAW_PAGES})
    world.shop.keep_only("boots", 9)
    world.go_to(4)
    world.server.log.clear()

    with open_instance(world.project) as instance:
        store_schedule(instance, "hats_schedule", InstigatorStatus.DECLARED_IN_CODE)
        store_schedule(instance, "stopped_schedule", InstigatorStatus.STOPPED)

    with open_instance(world.project) as instance, running_ui() as url:
        with browser_page(url) as page:
            launch_backfill(page, f"[{day(1)}...{day(4)}]")
            wait_for(
                lambda: (found := instance.get_backfills()) and found[0].status.value.startswith("COMPLETED")
            )
            assert world.sql("SELECT _tile, _day FROM records GROUP BY ALL ORDER BY 1", fresh=False) == [
                ("boots", day(3)),
                ("hats", day(4)),
            ]
            assert world.server.paths().count("/c/boots") == 1

            page.goto("/assets/shop/manifest?view=checks&checkDetail=volume")
            page.get_by_text("Latest execution").wait_for()
            page.get_by_role("tab", name="Partitions").last.click()
            expect(page.get_by_role("checkbox", name="Passed (7)")).to_be_attached(timeout=60_000)
            expect(page.get_by_role("checkbox", name="Failed (1)", exact=True)).to_be_attached()
            page.get_by_placeholder("Filter by day").fill(str(day(4)))
            page.get_by_text(str(day(4)), exact=True).filter(visible=True).last.click()
            expect(check_result(page, "boots")).to_contain_text(
                "scrapegate accept shop boots", timeout=60_000
            )
            expect(check_result(page, "hats")).to_contain_text("passed", timeout=60_000)

        fired = wait_for(
            lambda: [run for run in instance.get_runs() if run.job_name == "hats_run" and run.is_finished]
        )
        assert fired[0].is_success and fired[0].tags["dagster/schedule_name"] == "hats_schedule"
        assert world.cli("status", "hats", "--json").json[0]["published_day"] == str(day(4))
        assert "stopped_run" not in {run.job_name for run in instance.get_runs()}
        assert len(instance.all_instigator_state(instigator_type=InstigatorType.SCHEDULE)) == 2
