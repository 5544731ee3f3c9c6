"""A reason has one cause and one next step."""

import re

import pytest

from scrapegate.checks.structs.phrases import advice_text
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.operations.review import approve_template
from scrapegate.pipeline_assets.stages.run import GATE_STAGES
from scrapegate.pipeline_assets.stored.decisions import load_decisions
from tests.morning.feed import CUT, SHORT, begin


@pytest.mark.parametrize(
    ("fault", "step", "is_offered"),
    [
        ("sale", "accept shop a --reason", True),
        ("cut", "accept shop a --reason", True),
        ("short", "run shop --tile a", True),
        ("refused", "run shop --tile a", False),
    ],
)
def test_a_hold_has_one_step(feed, fault, step, is_offered):
    begin(feed, "a", a=fault)
    tile = feed.status("a")
    assert step in advice_text(tile.next_step) and tile.can_be_accepted == is_offered
    assert all(each["reason"].count("`scrapegate ") == 1 for each in tile.failed)
    _, group, *rest = feed.cli("status").out.split("\n\n")
    assert (
        group.count("`scrapegate ") == 1 and "".join([group, *rest]).count("scrapegate accept") == is_offered
    )


def test_a_group_is_named_for_the_cause_and_not_its_symptoms_and_runs_again_by_that_name(feed):
    begin(feed, "abc", a="short", b="short", c="refused")
    assert [each.cause for each in feed.status("a").failures] == [SHORT, CUT]
    shown = feed.cli("status").out
    assert f"held ({SHORT}): 2 tiles" in shown and f"`scrapegate run shop --cause {SHORT}`" in shown
    looked = feed.cli("accept", "--cause", SHORT, "--dry-run").out
    assert f"It waives {CUT} in 2" in looked and "does not fetch what the crawl missed in 2 tiles" in looked
    assert "held by another too" in feed.cli("accept", "--cause", CUT, "--dry-run").err
    feed.shop.faults = {}
    assert [(each["tile"], each["verdict"]) for each in feed.cli("run", "--cause", SHORT, "--json").json] == [
        ("a", "published"),
        ("b", "published"),
    ]
    assert "The causes are: completeness.blocked." in feed.cli("run", "--cause", SHORT).err


def test_five_new_templates_are_one_reason_with_one_step(world):
    world.run(1, 2)

    def redesign(category, html):
        if category != "boots":
            return html
        tag = ["center", "section", "article", "form", "fieldset"][int(re.search(r"<dd>B(\d+)", html)[1]) % 5]
        return html.replace("<main>", f"<{tag}><div>" * 4).replace("</main>", f"</div></{tag}>" * 4)

    world.shop.rewrite = redesign
    world.run(3)
    (reason,) = world.status().failures
    assert reason.sentence.startswith("20 of 20 rows (100%) come from 5 new page layouts")
    assert reason.text.count("`scrapegate ") == 1 and max(map(len, reason.text.splitlines())) < 120
    templates = reason.step[1].split()[3:]
    with pytest.raises(UsageError):
        approve_template(world.project, world.source, [*templates, "typo"], "Ann", "")
    assert not load_decisions(world.project.store, "shop", "boots").approvals
    approve_template(world.project, world.source, templates, "Ann", "")
    assert world.stages([3], GATE_STAGES, ["boots"])[0].published


def test_an_old_hold_that_later_days_have_overtaken_needs_nothing_until_the_source_file_changes(feed):
    begin(feed, "a", a="refused")
    feed.shop.faults = {}
    feed.run(3)
    old = feed.status("a", 2)
    assert old.next_step == ("There is nothing to do, since the later rows of 2026-11-03 are published.",)
    assert not old.can_be_accepted and feed.status("a").state == "published"
    feed.edit("{json: price}", "{json: price}, {json: cost}")
    feed.run(4)
    assert (
        feed.status("a", 2).next_step[1]
        == "scrapegate reparse shop --tile a --from 2026-11-02 --to 2026-11-02"
    )
    feed.reparse(2)
    assert "nothing to do" in feed.status("a", 2).next_step[0]
