"""The morning's work at a terminal: reasons, `status` by cause, and `accept` for many tiles."""

import re
import sys
from datetime import timedelta

import pytest

from scrapegate.checks.model.phrases import advice_text
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.output import print_tile_table
from scrapegate.pipeline_assets.cli.status_text import SCREEN_LINES, print_status
from scrapegate.pipeline_assets.health.source import SourceHealth, project_health
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.operations.accepting import plan_acceptance, record_acceptance
from scrapegate.pipeline_assets.operations.review import approve_template
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, Stage
from scrapegate.pipeline_assets.stored.decisions import load_decisions
from scrapegate.pipeline_assets.stored.tile import TileStore
from tests.alerts.inbox import end_run, project_inbox
from tests.pipeline.harness import day, open_world
from tests.server import Reply

SOURCE = """\
schedule: "0 3 * * *"
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: [TILES]
listing: {url: "URL/{tile}", items: items, total: [{json: total}]}
key: sku
fields:
  sku: {anchors: [{json: sku}]}
  price: {type: money, currency: GBP, anchors: [{json: price}]}
"""
SALE, CUT, SHORT = "values.price.halved", "volume.fall", "completeness.short_of_total"


class Feed:
    """`faults[tile]` has any of `sale`, `cut` (the total agrees), `short` (it does not), `none` and `refused`."""

    def __init__(self):
        self.faults = {}

    def __call__(self, hit):
        faults = self.faults.get(hit.path[1:], "")
        if "refused" in faults:
            return Reply("Forbidden", 403)
        count = 0 if "none" in faults else 23 if "cut" in faults or "short" in faults else 40
        items = [
            {"sku": f"S{n}", "price": (30 + 3 * n) // (3 if "sale" in faults else 1)} for n in range(count)
        ]
        return {"items": items, "total": 40 if "short" in faults else count}


@pytest.fixture
def feed(tmp_path, monkeypatch, capfd):
    monkeypatch.setenv("COLUMNS", "100")
    with open_world(tmp_path / "project", monkeypatch, capfd, Feed()) as world:
        yield world


def begin(world, tiles, **faults):
    """A good first day, and a second with `faults`."""
    world.write(SOURCE.replace("TILES", ", ".join(tiles)))
    world.run(1)
    world.shop.faults = faults
    world.run(2)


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


def test_a_damaged_verdict_on_a_published_day_is_an_alert_as_it_is_a_crash(feed, monkeypatch):
    begin(feed, "a")
    verdict_id = TileStore.open(feed.project.store, "shop", "a").ledger.days[day(2)].verdict_ref.id
    for path in (feed.project.home / "data").rglob(f"*{verdict_id}*"):
        path.write_bytes(b"damaged")
    with project_inbox(monkeypatch) as inbox:
        feed.cli("alerts", "check")
        assert feed.status("a").verdict == "crashed" and "scrapegate verify shop" in inbox.only()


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


@pytest.mark.parametrize(
    ("fault", "state", "words"),
    [
        ("short", "short", "Only 23 rows of the 40 that the site states are published"),
        ("refused", "empty", "The published day has no rows"),
        ("cut", "published", "Nothing needs you"),
        ("none", "published", "Nothing needs you"),
    ],
)
def test_an_acceptance_gives_no_all_clear_over_missing_rows(feed, monkeypatch, fault, state, words):
    with project_inbox(monkeypatch) as inbox:
        begin(feed, "a", a=fault)
        end_run(feed)
        assert "1 tile held" in inbox.only()
        feed.accept(tile="a")
        end_run(feed, fetches=False)
        message = inbox.only()
        assert ("recovered" in message, words in message) == (state == "published", state != "published")
        feed.run(3)
        end_run(feed)
        assert inbox.take() == []
    shown = feed.cli("status")
    assert (feed.status("a").state, shown.status) == (state, 0) and words in shown.out


def test_a_broken_source_file_still_has_its_published_rows(feed):
    begin(feed, "ab", a="short")
    (source,) = project_health(feed.project)
    assert (source.state, source.age_days, source.rows_of_total, source.site_total) == ("held", 1, 80, 80)
    feed.edit("money", "mony")
    shown = feed.cli("status")
    assert "'mony'" in shown.out and "'mony'" in shown.err
    (source,) = project_health(feed.project, "shop")
    assert (source.state, source.published_rows, source.site_total) == ("broken", 80, 80)


@pytest.mark.parametrize(
    ("run_days", "states"),
    [
        ([1], {2: "published", 7: "old", 400: "old"}),
        ([1, 2, 3], {4: "published", 40: "old"}),
        ([1, 2, 3, 4, 5], {6: "published", 9: "old", 10: "stale"}),
        ([1, 8, 15, 22, 29], {36: "old", 43: "old", 44: "stale"}),
    ],
    ids=["once", "a trial by hand", "daily", "weekly"],
)
def test_a_source_with_no_schedule_goes_stale_by_its_own_rhythm(feed, run_days, states):
    feed.write(SOURCE.replace("TILES", "a").partition("\n")[2])
    feed.run(*run_days)
    for number, state in states.items():
        feed.go_to(number)
        assert feed.status("a").state == state
        assert ("up to date" in feed.cli("status").out) == (state == "published")


def test_a_day_that_has_only_begun_hides_no_hold_and_a_day_with_no_run_is_not_fine(feed):
    begin(feed, "a", a="sale")
    feed.run(3, stages={Stage.RAW_PAGES})
    assert (feed.status("a").verdict, feed.status("a").day, feed.status("a", 3).verdict) == (
        "held",
        day(2),
        "pending",
    )
    assert feed.cli("status", "--day", day(0)).out.startswith("On 2026-10-31: 1 tile never ran.")


@pytest.mark.parametrize("columns", [80, 100])
@pytest.mark.parametrize("causes", [0, 1, 5, 12, 40])
def test_forty_sources_fit_one_screen(capfd, monkeypatch, columns, causes):
    monkeypatch.setenv("COLUMNS", str(columns))
    sources = []
    for n in range(40):
        name, error = f"source-{n}", f"{'Very ' * n}Bad: it broke."
        tiles = [
            TileHealth(
                name,
                f"{'a-long-name-' * 4}{number}",
                day(2),
                TileState.PUBLISHED,
                published_day=day(2) - timedelta(1),
            )
            for number in range(60)
        ]
        for tile in tiles[: n + 1] if n < causes else ():
            tile.verdict, tile.error = TileState.CRASHED, error
        sources.append(SourceHealth(name, tiles=tiles))
    print_status(sources, None)
    lines = capfd.readouterr().out.splitlines()
    assert sum(max(1, -(-len(each) // columns)) for each in lines) <= SCREEN_LINES
    assert all(len(each) <= columns or "`scrapegate" in each for each in lines)
    assert lines[0].startswith(f"{causes} of 40 sources need" if causes else "Nothing needs you: 2,400 tiles")
    assert sum(each.startswith("crashed") for each in lines) == causes or "more causes: crashed." in "".join(
        lines
    )


def test_a_narrow_terminal_gets_a_line_for_each_tile_with_the_end_of_its_name(capsys, monkeypatch):
    monkeypatch.setenv("COLUMNS", "50")
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    rows = [
        ["lettings", f"england-greater-london-residential-{side}-district", day(1)]
        for side in ("north", "east")
    ]
    print_tile_table(["Source", "Tile", "Day"], rows)
    assert [line.split() for line in capsys.readouterr().out.splitlines()[2:]] == [
        ["…london-residential-north-district", "2026-11-01"],
        ["…london-residential-east-district", "2026-11-01"],
    ]
