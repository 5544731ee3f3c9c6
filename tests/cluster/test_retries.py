"""What an automatic retry does, and what is worth one."""

import pytest
from dagster._core.definitions.job_base import InMemoryJob
from dagster._core.execution.api import execute_run_iterator

from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.pipeline_assets.defs.launch import open_instance
from scrapegate.pipeline_assets.defs.names import REQUESTED_TAG
from scrapegate.pipeline_assets.defs.partitions import range_tags
from scrapegate.pipeline_assets.stages.fetch import fetch_day
from tests.pipeline.harness import day

AUTOMATIC = {"dagster/retry_number": "1"}
WORTH_A_RETRY = "dagster/retry_on_asset_or_op_failure"


@pytest.fixture
def launch(world):
    """Runs the first day, as Dagster does for a new run or for the re-execution of `parent`."""
    (tags,) = range_tags(world.source.tiles, ["boots", "hats"], day(1), day(1), 100)
    tags[REQUESTED_TAG] = str(day(1))
    job = project_definitions(world.project).resolve_job_def("shop_run")
    with open_instance(world.project) as instance:

        def launch(parent=None, more_tags=None):
            family = {"parent_run_id": parent.run_id, "root_run_id": parent.run_id} if parent else {}
            run = instance.create_run_for_job(job, tags=tags | (more_tags or {}), **family)
            list(execute_run_iterator(InMemoryJob(job), run, instance))
            return instance.get_run_by_id(run.run_id)

        yield launch


def test_a_retry_after_midnight_fetches_only_what_the_first_try_did_not(world, launch, monkeypatch):
    with monkeypatch.context() as patch:
        # One tile crashes after its fetch, and the other before.
        patch.setattr("scrapegate.pipeline_assets.stages.run.extract_day", lambda *_: 1 / 0)
        patch.setattr(
            "scrapegate.pipeline_assets.stages.run.fetch_day",
            lambda tile, day, **how: fetch_day(tile, day, **how) if tile.name == "boots" else 1 / 0,
        )
        first = launch()
    assert first.is_failure and WORTH_A_RETRY not in first.tags
    world.go_to(2)
    world.server.log.clear()
    assert launch(first, AUTOMATIC).is_success
    assert {path.split("/")[2].partition("?")[0] for path in world.server.paths()} == {"hats"}
    assert world.sql("SELECT DISTINCT _tile, _day FROM records ORDER BY 1") == [
        ("boots", day(1)),
        ("hats", day(1)),
    ]


def test_a_hold_is_not_retried_and_a_re_execution_by_hand_fetches_again(world, launch):
    world.shop.keep_only("boots", 0)
    first = launch()
    assert first.is_failure and first.tags[WORTH_A_RETRY] == "false"
    fetched = sorted(world.server.paths())
    world.server.log.clear()
    launch(first)
    assert sorted(world.server.paths()) == fetched
