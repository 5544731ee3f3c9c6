import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from playwright.sync_api import sync_playwright

from tests.pipeline.harness import Shop, open_world


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    with open_world(tmp_path / "project", monkeypatch, capfd, Shop(12)) as world:
        yield world


@pytest.fixture
def open_report(world, tmp_path):
    """Writes the report and opens it. Any error, breach of its policy or request fails the test."""
    path, trouble = tmp_path / "report.html", []

    # Not before the test's runs are over, since Playwright keeps an event loop running.
    @cache
    def browser():
        if not shutil.which("chromium"):
            pytest.skip("needs chromium on PATH")
        return stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium")
        )

    def opened(*arguments, status=0):
        ended = world.cli("report", "--output", path, *arguments)
        assert ended.status == status, ended.err
        page = browser().new_page(offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))
        page.goto(path.as_uri())
        return page

    with ExitStack() as stack:
        yield opened
    assert not trouble
