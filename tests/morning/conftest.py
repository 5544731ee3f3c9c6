import pytest

from tests.morning.feed import Feed
from tests.pipeline.harness import open_world


@pytest.fixture
def feed(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("COLUMNS", "100")
    with open_world(tmp_path / "project", monkeypatch, capfd, Feed()) as world:
        yield world
