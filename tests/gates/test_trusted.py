"""Slow faults add up against trusted values, holds last, and ordinary life passes."""

import random
from decimal import Decimal

import pytest

from scrapegate.checks.structs.verdict import CheckState, Outcome
from tests.gates.shop import Shop, altered, reasons, result, said, times, warm


def by(factor):
    return {"price": lambda item: times(item["price"], factor)}


SLOW = {
    "a_third": by(1 / 3),
    "cents": by(100),
    "zero": {"price": 0},
    "tax_added": by(1.2),
    "tax_lost": by(1 / 1.2),
    "list_price": {"price": lambda item: times(item["price"], 1.15 + int(item["sku"][1:]) % 30 / 100)},
    "lost": {"brand": None},
    "placeholder": {"name": "See details"},
}


@pytest.mark.parametrize("daily", [2, 6])
@pytest.mark.parametrize("name", [*SLOW, "cap", "alternate_days"])
def test_a_fault_that_spreads_is_held_before_an_eighth_is_wrong_and_until_it_ends(name, daily):
    shop = warm(size=200, edits=10, churn=0)
    for count in range(daily, 40, daily):
        items = shop.live()
        if name == "cap":
            items = items[:-count]
        elif name == "alternate_days" and count // daily % 2:
            shop.see(items)
            continue
        else:
            altered(items, count, **SLOW.get(name, by(1 / 3)))
        outcome = shop.see(items).outcome
        assert count < 24 or outcome is Outcome.HELD, count
    shop.healthy(2)


@pytest.mark.parametrize("factor", [1 / 3, 1.15, 0.6])
def test_a_hold_does_not_run_out_on_a_site_where_prices_move(factor):
    shop = warm(edits=6, churn=0)
    for days in (1, 1, 1, 1, 10, 10, 10):
        assert (
            shop.see(altered(shop.live(days), 14 if factor != 0.6 else 35, **by(factor))).outcome
            is Outcome.HELD
        )
    shop.healthy()


def test_going_wrong_in_another_way_is_no_recovery():
    shop = warm(churn=0)
    assert shop.see(altered(shop.live(), 16, **by(1.2))).outcome is Outcome.HELD
    assert "are still not as they were" in reasons(shop.see(altered(shop.live(), 16, **by(0.8))))["values"]
    shop.healthy()


def test_a_hold_outlives_the_keys_that_began_it():
    shop = warm()
    shop.see(altered(shop.live(), **by(1 / 3)))
    shop.items = [shop.new_item() for _ in range(70)]
    assert "no record is left to show" in reasons(shop.see(altered(shop.live(60), **by(1 / 3))))["values"]


@pytest.mark.parametrize("factor", [1 / 3, 100, 1.2, 0.8])
def test_a_second_day_is_judged(factor):
    shop = Shop().healthy()
    assert shop.see(altered(shop.live(), **by(factor))).outcome is Outcome.HELD
    shop.healthy(3)


def test_a_suspect_value_warns_once_and_keeps_its_trusted_value_for_four_weeks():
    shop = warm(edits=0, churn=0)
    price = shop.items[0]["price"]
    altered(shop.items, 1, **by(0.1))
    verdict = shop.see(shop.live())
    assert verdict.outcome is Outcome.WARNED
    assert f"'B1' went from '{price} GBP' to '{times(price, 0.1)} GBP'" in said(verdict, "values")
    for _ in range(27):
        assert shop.see(shop.live()).outcome is Outcome.PUBLISHED
        assert shop.after.trusted.select(["_key", "suspect", "trusted"]).to_pylist() == [
            {"_key": "B1", "suspect": True, "trusted": str(price)}
        ]
    assert len(shop.healthy().after.trusted) == 0


def test_the_return_of_a_suspect_value_is_no_news():
    shop = warm(churn=0)
    shop.see(altered(shop.live(), 1, **by(100)))
    assert shop.see(shop.live()).outcome is Outcome.PUBLISHED
    assert not any(shop.after.trusted["suspect"].to_pylist())


def test_a_tile_that_often_has_deep_cuts_stops_warning_of_them():
    shop, outcomes = warm(churn=0), []
    for number in range(12):
        items = shop.live()
        altered(items[number:], 1, **by(0.25))
        outcomes.append(shop.see(items).outcome.value)
    assert outcomes == ["warned"] * 2 + ["published"] * 10


def test_repricing_comes_in_bursts():
    shop = warm(edits=0, churn=0)
    for count in (40, 0, 0, 70, 65, 0):
        altered(shop.items, count, price=lambda item: item["price"] + Decimal("0.02"))
        assert shop.see(shop.live()).outcome is Outcome.PUBLISHED


def test_an_optional_field_that_swings_is_learnt_in_a_week():
    shop, pick = Shop(churn=0), random.Random(1)
    for count in (20, 22, 20, 45, 25, 50, 20, 30, 48, 22, 52, 25):
        items = shop.live()
        altered(pick.sample(items, count), brand=None)
        assert reasons(shop.see(items)) == {}


def test_a_group_or_a_stretch_that_vanishes_is_held_while_the_count_stays_in_its_band():
    shop = warm(size=300, churn=0)
    items = shop.live()
    assert (
        "24 of 300 items (8%) vanished from one stretch"
        in reasons(shop.see(items[:90] + items[114:]))["volume"]
    )
    assert (
        result(shop.see([item for at, item in enumerate(items) if at % 12]), "volume").state
        is CheckState.PASSED
    )


def test_a_fault_that_comes_only_with_new_keys_adds_up_too():
    shop, outcomes = warm(size=100, churn=3), []
    for _ in range(4):
        items = [
            altered([item], **by(100))[0] if int(item["sku"][1:]) > 124 else item for item in shop.live()
        ]
        outcomes.append(shop.see(items).outcome.value)
    assert (outcomes[0], outcomes[-1]) == ("warned", "held")
    shop.healthy(2)


def test_accepting_low_prices_in_a_feed_does_not_excuse_high_ones():
    shop = Shop()

    def fresh(factor=1, count=None):
        shop.live()
        return shop.see(altered([shop.new_item() for _ in range(70)], count, **by(factor))).outcome

    assert {fresh() for _ in range(8)} == {Outcome.PUBLISHED}
    assert fresh(100, 17) is Outcome.HELD and fresh(0.1) is Outcome.HELD
    shop.accept()
    if fresh() is Outcome.HELD:
        shop.accept()
    assert {fresh() for _ in range(4)} == {Outcome.PUBLISHED}
    assert fresh(100) is Outcome.HELD


@pytest.mark.parametrize("factor", [100, 1 / 3])
def test_a_value_that_was_away_comes_back_beside_its_trusted_one(factor):
    shop = warm(size=100, churn=0)
    assert shop.see([item for at, item in enumerate(shop.live()) if at % 8]).outcome is not Outcome.HELD
    items = shop.live()
    altered(items[::8], **by(factor))
    assert shop.see(items).outcome is Outcome.HELD
    shop.healthy().see(altered(shop.live(), price=None))
    shop.accept()
    assert shop.see(altered(shop.live(), **by(factor))).outcome is Outcome.HELD
    shop.healthy()


def test_one_absurd_count_is_named():
    shop = warm(edits=0, churn=0)
    shop.items[0]["stock"] = 5931
    assert "stock grew or shrank eightfold or more in 1 of 70" in said(shop.see(shop.live()), "values")


def test_a_lost_stretch_stays_held_while_other_items_come_and_go():
    shop = warm(size=400, churn=8)
    for days in (1, 10, 10, 10):
        items = shop.live(days)
        assert shop.see(items[:100] + items[140:]).outcome is Outcome.HELD
    shop.healthy()
