import shutil
from contextlib import ExitStack
from functools import cache

import pytest
from lxml import html
from playwright.sync_api import sync_playwright

from tests.pipeline.harness import Shop, open_world


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    with open_world(tmp_path / "project", monkeypatch, capfd, Shop(12)) as world:
        yield world


@pytest.fixture
def read_report(world, tmp_path):
    """Writes the report. Gives a function from a CSS selector to the texts that it matches, as without JavaScript."""

    def read(*arguments, status=0):
        ended = world.cli("report", "--output", tmp_path / "report.html", *arguments)
        assert ended.status == status, ended.err
        page = html.fromstring((tmp_path / "report.html").read_text())

        def texts(selector, attribute=None):
            found = page.cssselect(selector)
            return [
                each.get(attribute) if attribute else " ".join(each.text_content().split()) for each in found
            ]

        return texts

    return read


@pytest.fixture
def open_report(world, read_report, tmp_path):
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

    def opened(*arguments, status=0, anchor=""):
        read_report(*arguments, status=status)
        page = browser().new_page(offline=True)
        for event in ("console", "pageerror", "dialog"):
            page.on(event, lambda happened: trouble.append(happened))
        page.on(
            "request", lambda request: request.url.startswith(path.as_uri()) or trouble.append(request.url)
        )
        page.goto(path.as_uri() + anchor)
        return page

    with ExitStack() as stack:
        yield opened
    assert not trouble
