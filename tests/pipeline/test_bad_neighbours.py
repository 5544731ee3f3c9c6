"""Whatever is wrong with one source, the others run, and the fault is reported."""

import os

import pytest

from scrapegate.pipeline_assets.defs import builder
from scrapegate.pipeline_assets.defs.builder import project_definitions
from scrapegate.source import loader


def failing_for(name, function):
    def failing(first, *others, **options):
        if any(getattr(each, "name", "").startswith(name) for each in (first, *others)):
            raise RuntimeError("unforeseen")
        return function(first, *others, **options)

    return failing


@pytest.fixture
def neighbours(world, monkeypatch):
    """Four bad sources that come before the good one. Two of them fail in ways that no check foresees."""
    world.shop.keep_only("boots", 2)
    good = world.path.read_text()
    world.path.with_name("cron.yaml").write_text(good.replace("0 3 * * *", "0 3 * * 1#1,3"))
    for name in (os.fsdecode(b"caf\xe9"), "load", "define"):
        world.path.with_name(f"{name}.yaml").write_text(good)
    monkeypatch.setattr(loader, "read_extended", failing_for("load", loader.read_extended))
    monkeypatch.setattr(builder, "source_schedule", failing_for("define", builder.source_schedule))


def test_run_reports_each_bad_source_and_publishes_the_good_one(world, neighbours):
    ended = world.cli("run", "--tile", "boots")
    assert ended.status == 2 and "shop boots 2026-11-01: published, 2 rows" in ended.out
    for words in (
        "cron.yaml:2: schedule:",
        "Rename the file to caf.yaml",
        "load.yaml: reading it raised RuntimeError",
        "The run of define crashed: RuntimeError: unforeseen",
    ):
        assert words in ended.err


def test_dagster_shows_each_bad_source_and_schedules_the_good_one(world, neighbours):
    repository = project_definitions(world.project).get_repository_def()
    assert [each.name for each in repository.schedule_defs] == ["shop_schedule"]
    said = [
        each.metadata["error"]
        for each in repository.asset_graph.asset_nodes
        if each.key.path[1] == "source_file"
    ]
    assert len(said) == 4 and any("Dagster refuses the source define" in each for each in said)
    assert "".join(said).encode()
