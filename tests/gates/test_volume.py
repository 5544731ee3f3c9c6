import math
import random
from datetime import date, timedelta

import pytest

from scrapegate.checks.backtest.volume_only import replay_counts
from scrapegate.checks.structs.verdict import CheckState, Outcome
from scrapegate.source.thresholds import Thresholds
from tests.gates.shop import Shop, reasons, result, said, warm

MONDAY = date(2026, 1, 5)


def replay(counts, **thresholds):
    series = {MONDAY + timedelta(i): round(rows) for i, rows in enumerate(counts) if rows is not None}
    return [day.verdict.value for day in replay_counts("t", series, Thresholds(**thresholds))]


def noisy(level, noise, days, weekend=1.0):
    pick = random.Random(5)
    return [level * (weekend if i % 7 > 4 else 1) * math.exp(pick.gauss(0, noise)) for i in range(days)]


@pytest.mark.parametrize(
    ("level", "today", "verdict"),
    [
        (4, 3, "published"),
        (4, 7, "warned"),
        (4, 1, "held"),
        (2, 0, "held"),
        (70, 63, "published"),
        (70, 56, "held"),
        (70, 140, "warned"),
        (70, 141, "held"),
        (400_000, 390_000, "published"),
        (400_000, 370_000, "held"),
    ],
)
def test_the_band_is_sound_at_every_size(level, today, verdict):
    assert replay([level] * 8 + [today])[-1] == verdict


@pytest.mark.parametrize(
    ("level", "noise", "weekend"), [(70, 0.02, 1), (120, 0.12, 1), (1000, 0.03, 0.3), (90, 0, 0)]
)
def test_a_tile_is_not_held_for_its_own_noise_or_weekends_but_is_for_a_loss(level, noise, weekend):
    counts = noisy(level, noise, 100, weekend)
    verdicts = replay([*counts, level * 0.4])
    assert "held" not in verdicts[:-1]
    assert verdicts[-1] == "held"


def test_a_loss_on_a_quiet_weekday_is_measured_against_that_weekday():
    assert replay([*noisy(1000, 0.02, 33, weekend=0.3), 200])[-1] == "held"


def test_a_noisy_feed_may_have_an_empty_day_but_not_three():
    assert (
        replay([30, 2, 55, 12, 80, 9, 41, 20, 66, 5, 38, 0, 0, 0, 0])[-4:] == ["published"] * 2 + ["held"] * 2
    )


def test_a_level_that_lasts_three_days_is_taken_as_accepted_and_zero_never_is():
    assert replay([100] * 8 + [50] * 5)[8:] == ["held", "held", "warned", "published", "published"]
    assert set(replay([100] * 8 + [0] * 200)[8:]) == {"held"}


def test_a_missing_day_is_not_a_zero():
    assert set(replay([100] * 8 + [None] * 30 + [98])) == {"published"}


def test_thresholds_can_be_changed():
    assert replay([100] * 8 + [60], max_fall="50%")[-1] == "published"
    assert replay([100] * 8 + [90], max_fall=0.05)[-1] == "held"
    assert replay([100] * 8 + [250], max_rise_factor=3)[-1] == "warned"


def test_with_counts_alone_decay_warns_before_a_tenth_is_gone_and_never_holds():
    counts = [rows * 0.96 ** (i / 30) for i, rows in enumerate(noisy(1000, 0.01, 200))]
    verdicts = replay(counts)
    assert 0.04 < 1 - 0.96 ** (verdicts.index("warned") / 30) < 0.10
    assert "held" not in verdicts


@pytest.mark.parametrize("confirmed", [False, True])
def test_a_fixed_range_that_decays_is_held_before_a_fifth_is_gone_unless_the_total_confirms_it(confirmed):
    shop, outcomes = warm(churn=0), []
    for rows in range(69, 56, -1):
        for _ in range(3):
            items = [item for at, item in enumerate(shop.live()) if at % 5 or at // 5 >= 70 - rows]
            outcomes.append((verdict := shop.see(items, total=rows if confirmed else None)).outcome)
    assert (Outcome.HELD in outcomes, outcomes.count(Outcome.WARNED)) == (
        not confirmed,
        2,
    )
    assert "rows; about 70 expected, a loss of 1" in said(verdict, "volume")
    shop.accept()
    shop.items = items
    assert shop.see(shop.live()).outcome is Outcome.PUBLISHED


def test_a_decline_among_items_that_come_and_go_warns_when_it_begins_and_when_it_has_doubled():
    shop, outcomes = warm(size=200, churn=4), []
    for _ in range(40):
        for _ in range(2):
            shop.items.pop(shop.random.randrange(len(shop.items)))
        outcomes.append(shop.see(shop.live()).outcome)
    assert (outcomes.count(Outcome.HELD), outcomes.count(Outcome.WARNED)) == (0, 3)
    assert result(shop.verdict, "volume").state is CheckState.ONGOING


def test_a_noisy_feed_does_not_collapse_unseen():
    pick = random.Random(3)
    counts = [pick.choice([8, 20, 35, 50, 60, 90, 140]) for _ in range(30)]
    assert replay([*counts, 2, 1])[-2:] == ["held", "held"]
    # One that has had such a day may have a day more, and no longer.
    assert replay([*counts[:5], 3, *counts[5:], 2, 1, 3])[-3:] == ["published", "published", "held"]


def test_a_confirmed_fall_has_more_room_but_holds_past_30_percent():
    shop = warm()
    assert result(shop.see(shop.live()[:50], total=50), "volume").state is CheckState.WARNED
    assert reasons(shop.see(shop.seen[:48], total=48))["volume"].startswith(
        "The tile has 48 rows; 60 to 80 expected, a fall of 31% "
        "that the site's own total of 48 confirms, but more than 30%."
    )
    assert "while the site states 70." in reasons(shop.see(shop.live()[:40], total=70))["volume"]


def test_a_catalogue_gets_no_allowance_on_its_first_weekend():
    shop = Shop().healthy(6)
    assert "30 rows; 60 to 80 expected, a fall of 57%." in reasons(shop.see(shop.live()[:30]))["volume"]
    assert shop.day.strftime("%A") == "Saturday"


def test_an_empty_first_day_needs_the_sites_word():
    shop = Shop(size=0)
    assert "the site does not say that the tile is empty" in reasons(shop.see(shop.live()))["volume"]
    assert shop.see([], total=0).outcome is Outcome.PUBLISHED


def test_an_incremental_tile_may_have_quiet_days_and_is_still_checked():
    shop = Shop(incremental=True).healthy()

    def increment(size, **price):
        shop.live()
        items = [shop.new_item() for _ in range(size)]
        return shop.see([item | {"price": {"value": item["price"]} | price} for item in items])

    for size in (3, 5, 0, 4, 1, 6, 2, 0, 12, 3):
        assert increment(size).outcome is Outcome.PUBLISHED
    assert "a currency that it never had" in reasons(increment(4, unit="USD"))["values"]
    assert [increment(0).outcome.value for _ in range(7)] == ["published"] * 6 + ["warned"]


def test_a_band_has_an_end_however_the_tile_has_swung():
    shop = Shop(size=2300, edits=0, churn=0).healthy()
    for _ in range(2):
        if shop.see(shop.live()[:0]).outcome is Outcome.HELD:
            shop.accept()
    for _ in range(3):
        if shop.see(shop.live()).outcome is Outcome.HELD:
            shop.accept()
        assert shop.verdict.figures.high < 2**63
