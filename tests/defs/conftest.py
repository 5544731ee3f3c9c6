import shutil

import pytest

from scrapegate.pipeline_assets.defs.database_setup import create_storage
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.stages.run import Stage
from tests.defs.harness import Dagster


@pytest.fixture(scope="session")
def empty_databases(tmp_path_factory):
    create_storage(folder := tmp_path_factory.mktemp("dagster"))
    return folder


@pytest.fixture
def instance(world, empty_databases):
    shutil.copytree(empty_databases, world.project.home / "data" / "dagster")
    with open_instance(world.project) as instance:
        yield instance


@pytest.fixture
def dagster(world, instance):
    return Dagster(world, instance)


@pytest.fixture
def boots_cut(world):
    """Three good days, and a fourth whose boots are read but not judged."""
    world.run(1, 2, 3)
    world.shop.keep_only("boots", 9)
    world.run(4, stages={Stage.RAW_PAGES, Stage.RECORDS})
