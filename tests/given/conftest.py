import pytest

from tests.given.harness import FED


@pytest.fixture
def fed(world):
    """A project whose one source has nothing to crawl."""
    world.write(FED)
    return world
