"""`scrapegate ui` with its daemon, and Chromium to work it as a person would."""

import os
import re
import shutil
import signal
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta

from dagster._core.definitions.run_request import InstigatorType
from dagster._core.remote_origin import RegisteredCodeLocationOrigin, RemoteRepositoryOrigin
from dagster._core.scheduler.instigation import InstigatorState, ScheduleInstigatorData
from playwright.sync_api import expect, sync_playwright

from scrapegate.pipeline_assets.defs.instance import dagster_home

PATIENCE_SECONDS = 200
# The name under which 0.1.0 stored the state of schedules.
LOCATION = "pipeline_assets.definitions"
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]

# The daemon looks at backfills twice a minute, and has no setting for that.
SITECUSTOMIZE = """\
import sys

import loopback_only

if "dagster._daemon" in sys.orig_argv:
    from dagster._daemon import controller

    controller.DEFAULT_DAEMON_INTERVAL_SECONDS = 1
"""
# Each row of the lists of days and tiles, with the colour of its last dot.
DOTS = """rows => rows.map(row => [row.dataset.tooltip, row.parentElement.lastChild.style.background])"""


def wait_for(condition):
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.25)
    return found


def leave_due(world, instance, source, state):
    """As a daemon would have left the source's daily schedule, had it stopped just before it was due."""
    due, path = datetime.now(UTC) - timedelta(minutes=1), world.path.with_stem(source)
    cron = f"{due.minute} {due.hour} * * *"
    path.write_text(path.read_text().replace("0 3 * * *", cron))
    repository = RemoteRepositoryOrigin(RegisteredCodeLocationOrigin(LOCATION), "__repository__")
    origin = repository.get_instigator_origin(f"{source}_schedule")
    data = ScheduleInstigatorData(cron, due.timestamp() - 120)
    instance.add_instigator_state(InstigatorState(origin, InstigatorType.SCHEDULE, state, data))


def listening(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


@contextmanager
def running_ui(project, scratch):
    (scratch / "sitecustomize.py").write_text(SITECUSTOMIZE)
    with (dagster_home(project) / "dagster.yaml").open("a") as settings:
        settings.write("run_queue: {dequeue_interval_seconds: 1}\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [sys.executable, "-m", "scrapegate", "ui", "--port", str(port)]
    path = os.pathsep.join(filter(None, [str(scratch), os.environ.get("PYTHONPATH")]))
    with subprocess.Popen(command, env=os.environ | {"PYTHONPATH": path}, start_new_session=True) as process:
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
        page = browser.new_page(base_url=url, viewport={"width": 1500, "height": 900})
        page.set_default_timeout(PATIENCE_SECONDS * 1000)
        expect.set_options(timeout=PATIENCE_SECONDS * 1000)
        yield page


class Ui:
    """`instance` is only for waiting until runs have ended, and for counting their events."""

    def __init__(self, page, instance):
        self.page, self.instance = page, instance

    def open(self, path):
        self.page.goto(f"/locations/{LOCATION}/{path}")

    def click(self, button):
        self.page.get_by_role("button", name=button).click()

    def row(self, name):
        """In the list of days or of tiles."""
        return self.page.locator(f'[class*="assetListRow"] [data-tooltip="{name}"]')

    def backfill(self, path, first, last, warns=False):
        """Of every tile. Returns its runs once it has ended, and leaves its page open."""
        before = len(self.instance.get_backfills())
        self.open(path)
        self.click("Materialize all")
        if warns:
            self.click("Confirm")
        dialog = self.page.get_by_role("dialog")
        # Its placeholder has a day once the partitions have loaded.
        dialog.get_by_placeholder(re.compile(r"ex: \d{4}")).fill(f"[{first}...{last}]")
        self.page.keyboard.press("Enter")
        dialog.get_by_role("button", name="All", exact=True).last.click()
        dialog.get_by_role("button", name="Launch").click()
        wait_for(lambda: len(self.instance.get_backfills()) > before)
        backfill = self.instance.get_backfills()[0].backfill_id
        wait_for(lambda: self.instance.get_backfill(backfill).status.value.startswith("COMPLETED"))
        self.page.goto(f"/runs/b/{backfill}")
        return [run for run in self.instance.get_runs() if run.tags.get("dagster/backfill") == backfill]

    def launch(self, button, job):
        """Returns the run once it has ended."""
        before = {run.run_id for run in self.runs(job)}
        self.click(button)
        (run,) = wait_for(lambda: [each for each in self.runs(job) if each.run_id not in before])
        return run

    def runs(self, job):
        """Those that have ended, newest first."""
        return [run for run in self.instance.get_runs() if run.job_name == job and run.is_finished]

    def launch_tick(self):
        self.open("schedules/shop_schedule")
        self.click("Preview tick result")
        self.click("Continue")
        return self.launch("Launch all", "shop_run")

    def colours(self, asset, days):
        """By day and tile, the colour of each dot. It also checks that every other day is grey."""
        page, found = self.page, {}
        wait_for(lambda: all(run.is_finished for run in self.instance.get_runs()))
        page.goto(f"/assets/shop/{asset}?view=partitions&partition={days[0]}")
        for day in days:
            if day != days[0]:
                self.row(day).click()
            page.locator(f'[class*="assetListRowFocused"] [data-tooltip="{day}"]').wait_for()
            for name, dot in page.locator('[class*="assetListRow"] [data-tooltip]').evaluate_all(DOTS):
                if not name[0].isdigit():
                    found[day, name] = re.search(r"accent-(\w+)", dot)[1].replace("gray", "grey")
        text, colours = page.locator("body").inner_text(), list(found.values())
        for label, colour in ("Failed", "red"), ("Materialized", "green"), ("Materializing", "blue"):
            assert f"{label} ({colours.count(colour)})" in text
        return found
