"""A run soon after midnight is compared with one of a few hours before, and has not seen a whole day's changes."""

import pytest

from tests.pipeline.harness import day, open_world

SOURCE = """
locale: en_GB
politeness: {requests_per_minute: 6000000}
listing: {url: URL/rates, items: {json: "$[*]"}}
key: id
fields:
  id: {type: integer, anchors: [{json: id}]}
  rate: {type: integer, anchors: [{json: rate}]}
  views: {type: integer, anchors: [{json: views}]}
"""


def rates(version, ids=range(30)):
    return [{"id": id, "rate": 1000 + id + version, "views": 500} for id in ids]


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd) as world:
        world.write(SOURCE)

        def verdict_at(number, hour, items):
            world.go_to(number)
            monkeypatch.setenv("SCRAPEGATE_NOW", f"{day(number)}T{hour:02}:00:00Z")
            world.server.handler = lambda hit: items
            world.stages([number])
            return world.status("all").verdict

        world.verdict_at = verdict_at
        yield world


@pytest.mark.parametrize("views", [500, pytest.param(501, marks=pytest.mark.slow)])
def test_a_site_is_frozen_only_once_its_daily_update_is_overdue(world, views):
    for number in range(1, 8):
        world.verdict_at(number, 23, rates(number))
    assert world.verdict_at(8, 1, rates(7)) == "published"
    assert world.verdict_at(8, 23, rates(8)) == "published"

    frozen = [rates(8)[0] | {"views": views}, *rates(8)[1:]]
    verdicts = [world.verdict_at(*time, frozen) for time in [(9, 12), (9, 23), (10, 0)]]
    assert verdicts == ["published", "held", "held"]


def test_an_increment_is_small_only_once_half_the_day_has_passed(world):
    world.write(SOURCE + "incremental: {new: {field: id, param: since}}")
    for number in range(1, 6):
        world.verdict_at(number, 23, rates(0, range(100 * number, 100 * number + 100)))
    verdicts = [world.verdict_at(6, hour, rates(0, [600])) for hour in (1, 20)]
    assert verdicts == ["published", "warned"]
