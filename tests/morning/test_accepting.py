"""`accept` for several tiles, or for all that a cause holds."""

import pytest

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.source import project_health
from scrapegate.pipeline_assets.operations.accepting import plan_acceptance, record_acceptance
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, Stage
from scrapegate.pipeline_assets.stored.decisions import load_decisions
from tests.morning.feed import CUT, SALE, begin
from tests.pipeline.harness import day


def accepted(world, tiles):
    return [each for each in tiles if load_decisions(world.project.store, "shop", each).acceptances]


def test_sixteen_tiles_held_by_two_causes_take_one_screen_and_two_commands(feed):
    tiles = [f"t{n}" for n in range(24)]
    begin(feed, tiles, **{each: "sale" if n < 10 else "cut" for n, each in enumerate(tiles[:16])})
    shown = feed.cli("status")
    lines = shown.out.splitlines()
    assert shown.status == 3 and len(lines) < 25 and max(map(len, lines)) <= 100
    assert lines[0] == "shop needs you: 16 tiles held." and "Fine: 8 tiles with 320 rows." in lines
    assert [each for each in lines if each.startswith("held")] == [
        f"held ({SALE}): 10 tiles of shop: {', '.join(tiles[:10])}",
        f"held ({CUT}): 6 tiles of shop: {', '.join(tiles[10:16])}",
    ]
    assert [shown.out.count(f"`scrapegate accept shop --cause {each} --reason") for each in (SALE, CUT)] == [
        1,
        1,
    ]
    assert (
        "t23" not in shown.out
        and "t23" in feed.cli("status", "shop").out
        and "t23" in feed.cli("status", "--all").out
    )
    assert [each["tile"] for each in feed.cli("status", "--cause", "volume", "--json").json] == tiles[10:16]

    looked = feed.cli("accept", "--cause", CUT, "--dry-run", "--json")
    assert looked.json[0] == {
        "source": "shop", "tile": "t10", "day": "2026-11-02", "rows": 23, "published_day": "2026-11-01",
        "published_rows": 40, "added": 0, "removed": 17, "changed": 0, "waived": [CUT], "later_day": None,
    }  # fmt: skip
    assert len(looked.json) == 6 and not accepted(feed, tiles)
    done = feed.cli("accept", "shop", "--cause", SALE, "--reason", "A sale")
    assert done.status == 0 and done.out.startswith("Accepting 10 tiles publishes 400 rows in place of 400.")
    assert done.out.index(f"It waives {SALE} in 10 tiles") < done.out.index("shop t0 2026-11-02: published")
    assert [each.tile for each in project_health(feed.project)[0].tiles if each.verdict == "held"] == tiles[
        10:16
    ]


def test_another_cause_is_not_waived_along_with_the_one_that_was_named(feed):
    begin(feed, "abc", a="sale", b="sale cut", c="cut")

    def chosen(*causes):
        plan = plan_acceptance(feed.project, [feed.source], causes=causes)
        return [each.tile for each in plan.days], [each.tile for each in plan.left]

    assert chosen(SALE) == chosen("values") == chosen("values.price") == (["a"], ["b"])
    assert chosen(f"{SALE}+{CUT}") == (["b"], []) and chosen(SALE, CUT) == (["a", "b", "c"], [])
    ended = feed.cli("accept", "shop", "--cause", SALE, "--dry-run")
    assert ended.status == 3 and f"(shop b). That takes --cause {SALE}+{CUT}" in ended.err
    ended = feed.cli("accept", "shop", "b", "--cause", SALE, "--reason", "A sale")
    assert ended.status == 2 and "held by another too" in ended.err and not accepted(feed, "abc")


def test_nothing_is_recorded_unless_all_can_be_accepted(feed):
    begin(feed, "ab", a="sale")
    for arguments, words in [
        (("shop", "a", "b", "--reason", "x"), "nothing to accept in shop, tile b"),
        (("shop", "a", "z", "--reason", "x"), "has no tile 'z'"),
        (("shop", "a", "--reason", " "), "needs a reason"),
        (("shop", "a", "--reason", "x", "--by", " "), "needs the name"),
        (("shop", "a"), "with --reason"),
        (("shop", "--reason", "x"), "or give --cause"),
        (("--cause", SALE, "--cause", "value", "--reason", "x"), f"These causes do: {SALE}."),
    ]:
        ended = feed.cli("accept", *arguments)
        assert ended.status == 2 and words in ended.err and not accepted(feed, "ab")
    plan = plan_acceptance(feed.project, [feed.source], ["a"])
    with pytest.raises(UsageError) as error:
        record_acceptance(feed.project, plan, "Ann", "")
    assert "--" not in str(error.value)


def test_tiles_held_on_different_days_are_each_judged_on_their_own(feed):
    begin(feed, "ab", a="sale", b="sale")
    feed.go_to(3)
    feed.stages([3], tiles=["b"])
    feed.shop.faults = {}
    feed.stages([3], {Stage.RAW_PAGES, Stage.RECORDS}, ["a"])
    plan = plan_acceptance(feed.project, [feed.source], causes=[SALE])
    to_judge = record_acceptance(feed.project, plan, "Ann", "A sale")["shop"]
    assert to_judge == [(["a"], [day(2)]), (["b"], [day(3)])]
    for tiles, (when,) in to_judge:
        feed.stages([(when - day(0)).days], GATE_STAGES, tiles)
    assert [feed.status(tile, number).verdict for tile in "ab" for number in (2, 3)] == [
        *("published", "pending", "held", "published")
    ]


def test_accepting_a_cause_can_be_repeated_wherever_it_was_killed(feed):
    begin(feed, "abc", a="sale", b="sale", c="sale")

    def accept():
        plan = plan_acceptance(feed.project, [feed.source], causes=[SALE])
        return sorted(record_acceptance(feed.project, plan, "Ann", "A sale")["shop"][0].tiles)

    assert accept() == accept() == ["a", "b", "c"]
    feed.stages([2], GATE_STAGES, ["a"])
    assert accept() == ["b", "c"]
    feed.stages([2], GATE_STAGES)
    assert accept() == ["a", "b", "c"]
    assert len(load_decisions(feed.project.store, "shop", "a").acceptances) == 1
    feed.run(3)
    with pytest.raises(UsageError, match="No tile is held"):
        accept()
