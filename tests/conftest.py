import os
from pathlib import Path

import loopback_only
import pytest
from alembic.script import ScriptDirectory
from hypothesis import settings

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"
os.environ["PYTHONPATH"] = os.pathsep.join(
    filter(None, [str(Path(loopback_only.__file__).parent), os.environ.get("PYTHONPATH")])
)
# This is no fixture, since those of a module or a session start before a test's own.
for variable in [name for name in os.environ if name.upper().endswith("_PROXY")]:
    del os.environ[variable]


@pytest.fixture(autouse=True)
def clean_environment(monkeypatch):
    for name in list(os.environ):
        if name.startswith("SCRAPEGATE_") or name == "DAGSTER_HOME":
            monkeypatch.delenv(name)


@pytest.fixture(autouse=True)
def no_waiting_for_the_disk(monkeypatch):
    """No test cuts the power. `tests/crashes/test_commits.py` checks when these calls are made."""
    monkeypatch.setattr(os, "fsync", lambda descriptor: None)


@pytest.fixture(autouse=True, scope="session")
def migrations_read_once():
    """Dagster imports all its migration scripts anew for each database that it opens, and each run has one."""
    read, known = ScriptDirectory.from_config, {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            ScriptDirectory,
            "from_config",
            lambda config: known.setdefault(config.get_main_option("script_location"), read(config)),
        )
        yield


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    from tests.pipeline.harness import open_world

    with open_world(tmp_path / "project", monkeypatch, capfd) as world:
        yield world


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    report = yield
    if report.skipped and item.config.getoption("--fail-skipped"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[-1]}, and --fail-skipped was given."
    return report


def pytest_addoption(parser):
    parser.addoption(
        "--fail-skipped", action="store_true", help="Fail a test that lacks a program that it needs."
    )
