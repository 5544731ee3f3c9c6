import pytest

from tests.discovery.site import MenuShop, discovering
from tests.pipeline.harness import open_world


@pytest.fixture
def world(tmp_path, monkeypatch, capfd, clean_environment):
    with open_world(tmp_path / "project", monkeypatch, capfd, MenuShop()) as world:
        world.write(discovering())
        yield world
