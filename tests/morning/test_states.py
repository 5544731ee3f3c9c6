"""No state gives an all-clear over bad data."""

import pytest

from scrapegate.pipeline_assets.health.source import project_health
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.pipeline_assets.stored.tile import TileStore
from tests.alerts.inbox import end_run, project_inbox
from tests.morning.feed import SOURCE, begin
from tests.pipeline.harness import day


def test_a_damaged_verdict_on_a_published_day_is_an_alert_as_it_is_a_crash(feed, monkeypatch):
    begin(feed, "a")
    verdict_id = TileStore.open(feed.project.store, "shop", "a").ledger.days[day(2)].verdict_ref.id
    for path in (feed.project.home / "data").rglob(f"*{verdict_id}*"):
        path.write_bytes(b"damaged")
    with project_inbox(monkeypatch) as inbox:
        feed.cli("alerts", "check")
        assert feed.status("a").verdict == "crashed" and "scrapegate verify shop" in inbox.only()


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
