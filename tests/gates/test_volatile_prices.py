"""Faults among prices that are much alike and all move a little each day, as rents do."""

from decimal import Decimal

import pytest

from scrapegate.checks.structs.verdict import Outcome
from tests.gates.shop import Shop, altered, reasons, times


def repriced(shop):
    for item in shop.items:
        item["price"] = times(item["price"], shop.random.uniform(0.98, 1.02))
    return shop.live()


def volatile(size):
    shop = Shop(size=size, edits=0, churn=0)
    altered(shop.items, price=lambda _: Decimal(shop.random.randrange(2000, 2600)))
    for _ in range(10):
        assert shop.see(repriced(shop)).outcome is not Outcome.HELD
    return shop


def from_neighbours(items, positions):
    prices = [item["price"] for item in items]
    for at in positions:
        items[at]["price"] = prices[at - 1]
    return items


def test_prices_taken_from_the_row_before_hold_until_they_end():
    shop = volatile(120)
    wrong = shop.random.sample(range(120), 36)
    for _ in range(6):
        reason = reasons(shop.see(from_neighbours(repriced(shop), wrong)))["values"]
        assert "price became the same as in the record before it" in reason
    assert shop.see(repriced(shop)).outcome is not Outcome.HELD


def test_they_add_up_when_they_spread():
    shop = volatile(200)
    order = shop.random.sample(range(200), 200)
    days = [shop.see(from_neighbours(repriced(shop), order[:count])) for count in range(4, 40, 4)]
    assert [each.outcome is Outcome.HELD for each in days[5:]] == [True] * 4
    assert shop.see(repriced(shop)).outcome is not Outcome.HELD


@pytest.mark.parametrize("seed", range(5))
def test_a_new_order_makes_no_neighbours_alike(seed):
    shop = volatile(30)
    shop.random.seed(seed)
    for _ in range(5):
        shop.random.shuffle(shop.items)
        altered(shop.items, stock=lambda _: shop.random.randrange(1, 3))
        assert "repeated" not in {each.measure for each in shop.see(repriced(shop)).findings}
    shop.items.sort(key=lambda item: item["stock"])
    assert "repeated" not in {each.measure for each in shop.see(repriced(shop)).findings}


def test_prices_that_converge_are_not_copied_from_neighbours():
    shop = volatile(200)
    rounded = altered(shop.live(), price=lambda item: item["price"] // 200 * 200 + 100)
    assert "repeated" not in {each.measure for each in shop.see(rounded).findings}


def test_a_hold_on_three_of_nine_rows_lasts_while_their_prices_move():
    shop = volatile(9)
    first = altered(shop.live(), 3, price=lambda item: times(item["price"], 1 / 1.2))
    assert "one and the same factor" in reasons(shop.see(first))["values"]
    for _ in range(4):
        later = altered(repriced(shop), 3, price=lambda item: times(item["price"], 1 / 1.2))
        assert shop.see(later).outcome is Outcome.HELD
    assert shop.see(repriced(shop)).outcome is not Outcome.HELD


@pytest.mark.parametrize(("size", "choices"), [(12, 60), (30, 10), (70, 10), (70, 60)])
def test_values_that_meet_by_chance_hold_nothing(size, choices):
    for seed in range(3):
        shop = Shop(size=size, seed=seed, edits=0, churn=0)
        for _ in range(35):
            shop.random.shuffle(some := list(shop.items))
            altered(some, size // 2, stock=lambda _, pick=shop.random: 100 + pick.randrange(choices))
            assert "repeated" not in {each.measure for each in shop.see(shop.live()).findings}
