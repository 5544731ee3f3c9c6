"""Accepting, approving and muting."""

from datetime import date

import pytest
from msgspec.structs import replace
from pydantic import ValidationError

from scrapegate.checks.structs.verdict import CheckState, Outcome, TileDay
from scrapegate.crawl.summary import Completeness
from scrapegate.errors import UsageError
from scrapegate.source.thresholds import Mute, Thresholds
from tests.gates.shop import Shop, altered, failing, reasons, result, said, times, warm
from tests.gates.test_faults import FAULTS

SIGNED = "Accepted by ada at 2026-11-09T12:00:00+00:00: Checked on the site."
LASTING = [name for name in FAULTS if "shifted" not in name and "swapped" not in name]


@pytest.mark.parametrize("name", LASTING)
def test_accepting_publishes_the_day_and_rebases_every_check_that_failed(name):
    shop, fault = warm(churn=0), FAULTS[name][0]
    assert shop.see(fault(shop.live())).outcome is Outcome.HELD
    verdict = shop.accept()
    assert verdict.outcome is not Outcome.HELD
    assert verdict.decisions == (SIGNED,)
    assert reasons(shop.see(fault(shop.live()))) == {}


def test_an_acceptance_covers_another_attempt_and_no_worse_one():
    shop = warm()
    items = shop.live()
    shop.see(items[:40])
    shop.accept()
    assert shop.reparse(items[:42]).outcome is not Outcome.HELD
    assert "30 rows; 60 to 80 expected, a fall of 57%" in reasons(shop.reparse(items[:30]))["volume"]
    assert list(reasons(shop.reparse(altered([dict(item) for item in items[:40]], price=0)))) == ["values"]
    assert "20 rows; 60 to 80 expected, a fall of 71%" in reasons(shop.see(items[:20]))["volume"]
    assert shop.see(items[:40][::-1]).outcome is not Outcome.HELD


def test_after_an_accepted_fall_a_further_fall_holds_and_a_return_does_not():
    shop = warm()
    shop.see(shop.live()[:25])
    shop.accept()
    assert "12 rows; 21 to 29 expected" in reasons(shop.see(shop.live()[:12]))["volume"]
    assert shop.healthy(2).verdict.outcome is Outcome.PUBLISHED


def priced(shop, factor, count=None):
    return shop.see(altered(shop.live(), count, price=lambda item: times(item["price"], factor)))


def test_accepting_a_sale_teaches_that_sale_and_nothing_worse():
    shop = warm(churn=0)
    assert priced(shop, 0.7, 50).outcome is Outcome.HELD
    shop.accept()
    assert {priced(shop, 0.7, 50).outcome for _ in range(5)} == {Outcome.PUBLISHED}
    shop.healthy(100)
    for factor, count in ((100, 50), (0.01, 50), (0.3, 50), (0.5, 50), (1.3, 50), (0.7, 70)):
        assert priced(shop.copy(), factor, count).outcome is Outcome.HELD, factor
    verdict = priced(shop, 0.7, 55)
    assert (verdict.outcome, verdict.decisions) == (Outcome.PUBLISHED, (SIGNED,))


def test_an_accepted_change_of_scale_makes_the_old_scale_the_fault():
    shop = warm(churn=0)
    priced(shop, 0.01)
    shop.accept()
    assert priced(shop, 0.01).outcome is Outcome.PUBLISHED
    assert "price grew or shrank twentyfold or more in 70 of 70" in reasons(priced(shop, 1))["values"]


def test_accepting_one_finding_leaves_other_suspects_suspect():
    shop = warm(churn=0)
    priced(shop, 100, 1)
    items = altered(shop.live(), 1, price=lambda item: times(item["price"], 100))
    altered(items[10:], price=lambda item: times(item["price"], 0.8))
    shop.see(items)
    shop.accept()
    assert [row["_key"] for row in shop.after.trusted.to_pylist() if row["suspect"]] == ["B1"]


def test_an_accepted_loss_of_rows_may_recur_and_not_grow():
    shop = warm()
    shop.see(altered(shop.live(), 7, _fate="gone"))
    shop.accept()
    assert (
        "11 of 70 rows (16%) are lost"
        in reasons(shop.see(altered(shop.live(), 11, _fate="gone")))["null_rates"]
    )
    assert reasons(shop.healthy().see(altered(shop.live(), 7, _fate="gone"))) == {}


@pytest.mark.parametrize(
    "name",
    [
        "prices_in_cents",
        "tax_added",
        "optional_field_gone",
        "keys_replaced",
        "a_fifth_lost",
        "sides_disagree",
    ],
)
@pytest.mark.parametrize("recovers", [True, False])
def test_a_mute_does_not_make_a_fault_the_normal(name, recovers):
    shop, (fault, check, measure, _) = warm(churn=0), FAULTS[name]
    shop.configure(
        mutes=[{"check": each, "reason": "Known", "until": "2026-12-13"} for each in (check, "volume")]
    )
    assert {shop.see(fault(shop.live(7))).outcome for _ in range(5)} == {Outcome.WARNED}
    items = shop.live()
    if recovers:
        assert reasons(shop.see(items)) == {}
    else:
        # After five weeks the band has widened, and the lost rows show as the listing's end.
        assert ("tail" if measure == "fall" else measure) in failing(shop.see(fault(items)), check)


def test_an_accepted_shortfall_stands_until_it_grows():
    shop, crawl = warm(), {"completeness": Completeness.INCOMPLETE, "ending": "short_of_total"}
    shop.see(shop.live(), total=80, **crawl)
    shop.accept()
    assert shop.see(shop.live(), total=80, **crawl).outcome is Outcome.WARNED
    assert failing(shop.see(shop.live(), total=100, **crawl), "completeness") == ["short_of_total"]


def test_an_accepted_frozen_site_may_stay_still():
    shop = warm(edits=50)
    shop.edits = shop.churn = 0
    assert failing(shop.see(shop.live()), "values") == ["frozen"]
    shop.accept()
    shop.healthy(20)


def test_a_crashed_check_holds_and_cannot_be_accepted_or_muted(monkeypatch):
    shop = warm()
    shop.configure(mutes=[{"check": "values", "reason": "Noisy", "until": "2027-01-01"}])
    monkeypatch.setattr("scrapegate.checks.rules.values.assess_freshness", lambda *_: 1 / 0)
    assert "The check raised ZeroDivisionError: division by zero." in reasons(shop.see(shop.live()))["values"]
    with pytest.raises(UsageError, match="cannot be accepted, since values did not run"):
        shop.accept()


def test_there_must_be_something_to_accept_and_a_reason():
    with pytest.raises(UsageError, match="nothing to accept"):
        warm().accept()
    with pytest.raises(UsageError, match="needs a reason"):
        warm().accept(" ")


def test_a_few_records_of_an_unseen_template_wait_until_it_is_approved():
    shop = warm()
    verdict = shop.see(altered(shop.live(), 3, _template="bbb"))
    assert (verdict.outcome, verdict.figures.rows) == (Outcome.WARNED, 67)
    assert verdict.figures.quarantine == {"new_template": 3}
    assert "`scrapegate approve shop bbb`" in said(verdict, "templates")
    verdict = shop.approve("bbb")
    assert (verdict.outcome, verdict.figures.rows, verdict.waiting) == (Outcome.PUBLISHED, 70, {})
    assert verdict.decisions == (
        "Template bbb approved by ada at 2026-11-09T12:00:00+00:00: New gift pages.",
    )
    assert list(shop.see(altered(shop.live(), 3, _template="ccc")).waiting) == ["ccc"]
    with pytest.raises(UsageError, match="has no template 'zzz'"):
        shop.approve("zzz")


def test_waiting_records_count_towards_row_loss():
    shop = warm()
    items = altered(altered(shop.live(), 4, _template="bbb"), 2, _fate="gone")
    assert "(2 gone, 2 new template)" in reasons(shop.see(items))["null_rates"]
    assert list(shop.accept().waiting) == ["bbb"]


def test_approving_a_template_does_not_approve_its_values():
    shop = warm()
    shop.see(altered(shop.live(), 30, _template="bbb", price=lambda item: times(item["price"], 100)))
    assert list(reasons(shop.approve("bbb"))) == ["values"]


def test_a_key_from_the_url_does_not_enrol_a_template():
    shop = Shop()
    bare = dict.fromkeys(("name", "brand", "price", "stock", "in_stock"))
    items = altered(
        shop.live(), 2, _template="bbb", sku=lambda i: {"value": i["sku"], "anchor": "url: x"}, **bare
    )
    verdict = shop.see(items)
    assert (verdict.enrolled, list(verdict.waiting)) == (("aaa",), ["bbb"])


def test_a_mute_covers_its_own_check_field_and_days_and_always_shows():
    shop = warm()
    shop.configure(
        mutes=[
            {"check": "null_rates", "field": "brand", "reason": "Site is migrating", "until": "2026-11-10"}
        ]
    )
    assert [mute.reason for mute in shop.see(shop.live()).mutes] == ["Site is migrating"]
    assert "stock has lost its value" in reasons(shop.see(altered(shop.live(), stock=None)))["null_rates"]
    muted = result(shop.see(altered(shop.live(0), brand=None)), "null_rates")
    assert muted.state is CheckState.MUTED
    assert "Muted until 2026-11-10: Site is migrating." in said(shop.verdict, "null_rates")
    assert "lost" in failing(shop.see(altered(shop.live(), brand=None)), "null_rates")


def test_settings_are_refused_with_the_fix():
    with pytest.raises(ValidationError, match="a mute needs a reason"):
        Mute(check="volume", reason=" ", until="2026-11-10")
    with pytest.raises(ValidationError, match="until"):
        Mute(check="volume", reason="Migration")
    with pytest.raises(ValidationError, match=r"15 is not a share between 0 and 1\. Write it like 15%"):
        Thresholds(max_fall=15)


def test_commands_are_quoted_for_the_shell():
    shop = warm()
    verdict = replace(shop.see(shop.live()[:20]), place=TileDay("shop", "men's boots", date(2026, 11, 9)))
    remedy = said(verdict, "volume")
    assert """`scrapegate run shop --tile 'men'"'"'s boots'`""" in remedy


def test_a_redesign_that_breaks_every_record_can_be_approved_before_the_repair():
    shop = warm()
    healthy = altered(shop.live(), _template="bbb")
    verdict = shop.see(altered([dict(item) for item in healthy], _fate="quarantined", price=None))
    assert "`scrapegate suggest shop --field price --tile boots`" in reasons(verdict)["null_rates"]
    assert verdict.waiting["bbb"].rows == 0
    assert shop.approve("bbb").outcome is Outcome.HELD
    assert shop.reparse(healthy).outcome is Outcome.PUBLISHED
