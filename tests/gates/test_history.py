"""What the checks learn from published days, and what they must not."""

import dataclasses

import msgspec
import pytest

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.structs.verdict import CheckState, Outcome
from scrapegate.crawl.summary import Completeness
from tests.gates.shop import Shop, altered, reasons, result, said, times, warm


def in_cents(item):
    return times(item["price"], 100)


def test_a_first_day_is_warming_up_and_still_judged():
    shop = Shop()
    verdict = shop.see(shop.live())
    assert (verdict.outcome, verdict.warming_up, verdict.enrolled) == (Outcome.PUBLISHED, True, ("aaa",))
    assert [each.check for each in verdict.results] == list(CHECKS)
    assert list(CHECKS)[:3] == ["completeness", "volume", "null_rates"]
    assert "warming up, with 0 published days" in said(verdict, "volume")
    failed = shop.see(altered(shop.live(0), 10, _fate="failed"))
    assert "10 of 70 rows (14%) are lost or quarantined" in reasons(failed)["null_rates"]
    fresh = Shop()
    assert (
        "price is zero or negative in 70 of 70"
        in reasons(fresh.see(altered(fresh.live(), price=0)))["values"]
    )
    assert (
        "brand has no value, since its page was refused, in 9 of 70"
        in reasons(fresh.see(altered(fresh.live(), 9, brand={"status": "blocked"})))["null_rates"]
    )


def test_a_verdict_names_its_history_and_is_reproducible():
    shop = warm()
    verdict = shop.see(shop.live())
    assert (str(verdict.baseline_day), verdict.baseline_days, verdict.warming_up) == ("2026-11-08", 8, False)
    assert shop.reparse() == verdict
    assert (verdict.figures.rows, verdict.figures.low, verdict.figures.high) == (70, 60, 80)
    assert verdict.figures.fields["price"].tiers == {1: 70}


def test_a_baseline_stops_growing():
    shop = Shop(size=10, edits=1, churn=0).healthy(90)
    size = len(msgspec.json.encode(shop.verdict.baseline))
    assert len(msgspec.json.encode(shop.healthy(20).verdict.baseline)) < 1.05 * size


def test_an_incomplete_crawl_holds_and_an_approximate_one_warns():
    shop = warm()
    crawl = {"ending": "repeated_page", "reason": "Page 3 repeats page 1"}
    verdict = shop.see(shop.live(), completeness=Completeness.INCOMPLETE, **crawl)
    assert reasons(verdict) == {
        "completeness": "The crawl did not see the whole listing.\n"
        "Page 3 repeats page 1.\nSee https://shop.example/c/boots\n"
        "Once the cause is gone: `scrapegate run shop --tile boots`."
    }
    assert shop.see(shop.seen, completeness=Completeness.APPROXIMATE).outcome is Outcome.WARNED
    assert "72 hours old" in said(shop.see(shop.seen, oldest_copy_seconds=72 * 3600), "completeness")


def test_a_small_tile_may_lose_one_row_and_no_more():
    shop = warm(size=6, edits=0, churn=0)
    assert reasons(shop.see(altered(shop.live(), 1, _fate="quarantined"))) == {}
    assert (
        "at most 1 expected" in reasons(shop.see(altered(shop.live(), 2, _fate="quarantined")))["null_rates"]
    )


def test_a_rare_field_may_not_vanish():
    shop = Shop(churn=0)
    altered(shop.items, 65, brand=None)
    shop.healthy(8)
    assert (
        "brand has lost every value that it had"
        in reasons(shop.see(altered(shop.live(), brand=None)))["null_rates"]
    )


def test_tier_drift_warns_without_holding():
    shop = warm()
    fallen = altered(
        shop.live(), price=lambda i: {"value": i["price"], "tier": 3, "agreement": "rendered_only"}
    )
    verdict = shop.see(fallen)
    assert verdict.outcome is Outcome.WARNED
    assert "price is read by a weaker anchor than usual in 70 of 70" in said(verdict, "tier_drift")
    assert [each.measure for each in verdict.findings] == ["lower_tier", "one_side"]
    again = altered(
        shop.live(), price=lambda i: {"value": i["price"], "tier": 3, "agreement": "rendered_only"}
    )
    assert shop.see(again).outcome is Outcome.PUBLISHED


def test_a_field_that_changes_daily_may_do_so_but_not_all_one_way():
    shop = warm(edits=70)
    verdict = shop.see(altered(shop.live(), price=lambda i: times(i["price"], 1.2)))
    assert reasons(verdict)["values"].startswith("price rose by a tenth or more in 69 of 69 records")


def test_a_sale_may_also_flip_a_flag():
    shop = warm()
    sale = altered(
        shop.live(), 17, price=lambda i: times(i["price"], 0.7), in_stock=lambda i: not i["in_stock"]
    )
    assert reasons(shop.see(sale)) == {}
    shop.healthy()


def test_a_feed_whose_keys_never_return_is_judged_by_its_spread():
    shop = Shop()

    def fresh(factor=1):
        shop.live()
        return shop.see(
            altered([shop.new_item() for _ in range(70)], price=lambda i: times(i["price"], factor))
        )

    assert {fresh().outcome for _ in range(9)} == {Outcome.PUBLISHED}
    assert "price is five times beyond what any other record has had" in reasons(fresh(100))["values"]
    assert "price is beyond its usual range" in reasons(fresh(4))["values"]


@pytest.mark.parametrize(
    ("field", "value", "wording"),
    [
        ("brand", None, "brand has lost its value and is missing"),
        ("stock", {"status": "malformed"}, "stock has lost its value and is malformed"),
        ("name", "Our shop", "name was rewritten in 69 of 69"),
        ("name", "CafÃ©", "name became garbled"),
        ("price", 0, "price became zero"),
    ],
)
def test_a_new_definition_that_ruins_a_field_is_held(field, value, wording):
    shop = warm()
    shop.definitions = {field: "second"}
    assert wording in " ".join(reasons(shop.see(altered(shop.live(), **{field: value}))).values())


def test_thresholds_narrow_from_source_to_tile_to_field():
    shop = warm()
    items = altered(shop.live(), 20, brand=None)
    tiles = {"boots": {"category": "boots", "checks": {"max_null_rise": "10%"}}}
    shop.configure(checks={"max_null_rise": 0.5})
    assert result(shop.see(items), "null_rates").state is CheckState.WARNED
    shop.configure(checks={"max_null_rise": 0.5}, tiles=tiles)
    assert result(shop.see(items), "null_rates").state is CheckState.FAILED
    shop.configure(tiles=tiles, field_checks={"brand": {"max_null_rise": 0.4}})
    assert result(shop.see(items), "null_rates").state is CheckState.WARNED


def test_a_reason_with_several_findings_gives_each_page_and_command_once():
    shop = warm(churn=0)
    shop.configure(mutes=[{"check": "null_rates", "field": "name", "reason": "Known", "until": "2027-01-01"}])
    items = altered(shop.live(), brand=None, stock=None)
    altered(items[30:], name=None)
    assert reasons(shop.see(items))["null_rates"] == (
        "brand has lost its value and is missing in 70 of 70 records (100%); at most 8% expected.\n"
        "For example, 'B1' went from 'Acme' to nothing.\n"
        "See https://shop.example/p/1\nSee https://shop.example/p/2\n"
        "stock has lost its value and is missing in 70 of 70 records (100%); at most 8% expected.\n"
        "For example, 'B1' went from '35' to nothing.\n"
        "name has lost its value and is missing in 40 of 70 records (57%); at most 8% expected.\n"
        f"For example, 'B31' went from {shop.items[30]['name']!r} to nothing. Muted until 2027-01-01: Known.\n"
        "See https://shop.example/p/31\nSee https://shop.example/p/32\n"
        "If the page changed: `scrapegate suggest shop --field brand --field stock --tile boots`."
    )


def test_a_cut_on_half_of_the_prices_shows_where_most_change_daily():
    shop = warm(edits=45)
    cut = altered(shop.live(), 35, price=lambda item: times(item["price"], 0.88))
    assert "price fell by a tenth or more" in reasons(shop.see(cut))["values"]
    shop = warm(edits=45)
    assert reasons(shop.see(altered(shop.live(), 17, price=lambda item: times(item["price"], 0.8)))) == {}


@pytest.mark.parametrize(("sold_out", "outcome"), [(6, Outcome.HELD), (3, Outcome.PUBLISHED)])
def test_the_few_that_were_sold_out_do_not_all_return_at_once(sold_out, outcome):
    shop = Shop(churn=0)
    altered(altered(shop.items, in_stock=True), sold_out, in_stock=False)
    assert shop.healthy(8).see(altered(shop.live(), in_stock=True)).outcome is outcome


def test_a_total_that_is_always_a_little_high_is_no_loss():
    shop = Shop()
    for _ in range(4):
        shop.see(shop.live(), total=73)
    assert reasons(shop.see(altered(shop.live(), 3, _fate="gone"), total=73)) == {}
    short = altered(shop.live()[:68], 2, _fate="gone")
    assert "(2 gone, 2 short of the site's total)" in reasons(shop.see(short, total=73))["null_rates"]


def test_an_increment_may_consist_of_a_sale():
    shop = Shop(size=200, edits=0, churn=0, incremental=True).healthy()
    accumulated = shop.rows
    for factor in (1.02, 0.98, 1.01, 0.7, 1.2):
        shop.after = dataclasses.replace(shop.after, records=accumulated)
        edited = altered(shop.live()[:20], price=lambda item: times(item["price"], factor))  # noqa: B023
        assert reasons(shop.see(edited)) == {}


def test_a_threshold_on_any_change_can_be_set():
    shop = warm()
    assert reasons(shop.see(altered(shop.live(), 20, name=lambda item: item["name"].upper()))) == {}
    shop.configure(field_checks={"name": {"max_changed": "10%"}})
    assert "name changed in 20 of 69 records" in reasons(shop.reparse())["values"]
