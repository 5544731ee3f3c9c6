"""`status`, alerts and the report say the same of a tile."""

import pytest

from tests.alerts.inbox import run_days

SCHEDULE = 'schedule: "0 3 * * *"'
WEEKLY = 'schedule: "0 3 * * sun"'


def views(world):
    """The first tile in `status --json`, the text of `status`, and the source's state in the report."""
    assert world.cli("alerts", "check").status == 0
    [report] = world.cli("report", "--json", "--output", world.project.home / "report.html").json
    return world.cli("status", "--json").json[0], world.cli("status").out, report["need"]


@pytest.mark.parametrize(
    ("settings", "last_fresh", "first_stale"),
    [
        (SCHEDULE, (3, "04:59"), (3, "05:01")),
        (f"{SCHEDULE}\nalerts: {{late_after_hours: 6}}", (3, "08:59"), (3, "09:01")),
        (f"{SCHEDULE}\nalerts: {{stale_after_days: 5}}", (6, "23:58"), (7, "00:00")),
        (WEEKLY, (15, "04:59"), (15, "05:01")),
        ("alerts: {stale_after_days: 1}", (2, "23:58"), (3, "00:00")),
        ("", (400, "12:00"), None),
    ],
    ids=["daily", "allowed to be late", "days override the schedule", "weekly", "days alone", "neither"],
)
def test_a_tile_goes_stale_everywhere_at_once(world, inbox, set_time, settings, last_fresh, first_stale):
    world.edit(SCHEDULE, settings)
    world.edit("  hats: {category: hats}\n", "")
    world.shop.keep_only("boots", 2)
    run_days(world, 1)
    set_time(*last_fresh)
    status, table, report = views(world)
    titles = " ".join(each["title"] for each in inbox.take())
    assert (status["stale"], "; stale" in table, "stale" in titles) == (False, False, False)
    assert status["state"] == ("late" if "schedule" in settings else "published" if settings else "old")
    assert report == status["state"].replace("published", "healthy")
    assert ("a run never started" in titles) == (report == "late")
    if first_stale:
        set_time(*first_stale)
        status, table, report = views(world)
        assert (status["stale"], "old; stale" in table, report) == (True, True, "stale")
        assert status["verdict"] == "published" and "1 tile stale" in inbox.only()
        assert not world.cli("status", "--json", "--day", "2026-11-01").json[0]["stale"]


def test_a_held_tile_that_is_also_stale_is_held_everywhere(world, inbox, boots_cut, set_time):
    run_days(world, 4)
    inbox.take()
    set_time(5, "12:00")
    status, _, report = views(world)
    assert (status["verdict"], status["stale"], report) == ("held", True, "held")
    message = inbox.only()
    assert "1 tile held" in message and "2 days old and stale" in message and "tile stale" not in message


def test_a_held_tile_whose_verdict_is_damaged_alerts_as_status_shows_it(world, inbox, boots_cut):
    verdict_id = world.run(4)["boots"].judged.verdict_ref.id
    [manifest] = world.project.store.folder.rglob(f"{verdict_id}*.json.zst")
    manifest.write_text("{")
    assert world.status().verdict == "crashed"
    world.cli("alerts", "check")
    message = inbox.only()
    assert "1 tile crashed" in message and "scrapegate verify shop" in message
