"""A frozen copy is held on evidence, and a quiet day is not held."""

import pytest

from scrapegate.checks.structs.verdict import CheckState, Outcome
from tests.gates.shop import Shop, altered, reasons, result, warm


def stand_still(shop, days, **crawl):
    shop.edits = shop.churn = 0
    return [shop.see(shop.live(), **crawl).outcome.value for _ in range(days)]


def stamped(days, **options):
    shop = Shop(**options)
    for number in range(days):
        assert shop.see(shop.live(), updated=f"day {number}").outcome is Outcome.PUBLISHED
    return shop


def test_a_static_site_is_never_frozen():
    assert set(stand_still(warm(edits=0, churn=0), 30)) == {"published"}


def test_a_long_weekend_passes_and_a_longer_standstill_warns_once_and_then_holds():
    shop = warm()
    assert stand_still(shop, 8) == ["published"] * 4 + ["warned", "published", "held", "held"]
    assert "none of 70 records has changed in 8 days" in reasons(shop.verdict)["values"]
    shop.edits = 3
    shop.healthy()


def test_a_site_where_most_records_change_every_day_is_frozen_on_its_first_quiet_one():
    assert stand_still(warm(edits=50), 3) == ["held"] * 3


def test_one_busy_field_freezing_is_held():
    shop = warm(edits=60)
    prices = {item["sku"]: item["price"] for item in shop.seen}
    stale = altered(shop.live(), price=lambda item: prices.get(item["sku"], item["price"]))
    assert "price changed in none of 69 records" in reasons(shop.see(stale))["values"]


def test_a_timestamp_that_stands_still_settles_it():
    shop = stamped(8)
    assert stand_still(shop, 2, updated="day 7") == ["held", "held"]
    assert "nor has the site's own timestamp 'day 7'" in reasons(shop.verdict)["values"]
    assert stand_still(shop, 1, updated="day 10") == ["published"]


@pytest.mark.parametrize("edits", [3, 50])
def test_a_timestamp_that_moves_settles_it_too(edits):
    shop = stamped(8, edits=edits)
    assert {stand_still(shop, 1, updated=f"later {n}")[0] for n in range(20)} == {"published"}


def test_a_timestamp_may_stay_the_same_for_as_long_as_it_has_before():
    shop = stamped(5)
    assert stand_still(shop, 2, updated="day 4") == ["published"] * 2
    for number in range(7, 12):
        stand_still(shop, 1, updated=f"day {number}")
    assert stand_still(shop, 3, updated="day 11") == ["published", "published", "held"]


def test_pages_that_changed_even_on_quiet_days_are_a_timestamp():
    shop = Shop(edits=0, churn=0)
    for number in range(8):
        shop.see(altered(shop.live(), _sha256=str(number)))
    frozen = [shop.see(altered(shop.live(), _sha256="7")).outcome.value for _ in range(3)]
    assert frozen == ["published", "published", "held"]


def test_the_days_without_a_change_can_be_set():
    shop = warm()
    shop.configure(checks={"max_frozen_days": 1})
    assert stand_still(shop, 2) == ["published", "held"]


@pytest.mark.parametrize("age", [2, 7, 30])
def test_an_old_copy_is_held_for_as_long_as_it_is_served(age):
    shop = warm(churn=0)
    older = shop.seen
    shop.healthy(age - 1)
    for days in (1, 1, 40):
        shop.live(days)
        assert "all 70 records are again exactly as on 2026-11-08" in reasons(shop.see(older))["values"]


def test_one_acceptance_teaches_that_a_site_has_cycles():
    shop = Shop(churn=0)
    week = [shop.live() for _ in range(7)]
    outcomes = []
    for items in week * 3:
        shop.live()
        if (outcome := shop.see(items).outcome) is Outcome.HELD:
            assert result(shop.accept(), "values").state is CheckState.ACCEPTED
        outcomes.append(outcome)
    assert outcomes.count(Outcome.HELD) == 1
