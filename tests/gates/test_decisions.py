"""Accepting, approving and muting."""

from datetime import date

import pytest
from pydantic import ValidationError

from checks.verdict import Outcome, State
from checks.wording import Remedies
from scrapegate.errors import UsageError
from scrapegate.source.thresholds import Mute, Thresholds
from scrapegate.summary import Completeness
from tests.gates.shop import Shop, altered, reasons, result, times, warm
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


def test_an_acceptance_covers_neither_another_attempt_nor_a_worse_reading():
    shop = warm()
    items = shop.live()
    shop.see(items[:40])
    shop.accept()
    assert shop.reparse(items[:42]).outcome is not Outcome.HELD
    assert "volume" in reasons(shop.reparse(items[:30]))
    assert list(reasons(shop.reparse(altered([dict(item) for item in items[:40]], price=0)))) == ["values"]
    assert "volume" in reasons(shop.see(items[10:50]))
    assert shop.see(items[:40][::-1]).outcome is not Outcome.HELD


def test_after_an_accepted_fall_a_further_fall_holds_and_a_return_does_not():
    shop = warm()
    shop.see(shop.live()[:25])
    shop.accept()
    assert "12 rows; 21 to 29 expected" in reasons(shop.see(shop.live()[:12]))["volume"]
    assert shop.healthy(2).verdict.outcome is Outcome.PUBLISHED


def test_one_accepted_repricing_does_not_excuse_the_next():
    shop = warm()
    for _ in range(2):
        altered(shop.items, 40, price=lambda item: times(item["price"], 1.05))
        assert "values" in reasons(shop.see(shop.live()))
        shop.accept()


def test_accepted_thinning_lapses_when_the_site_recovers():
    shop = warm()
    shop.see(altered(shop.live(), 7, _fate="gone"))
    shop.accept()
    assert "at most 10 expected" in reasons(shop.see(altered(shop.live(), 11, _fate="gone")))["null_rates"]
    shop.healthy()
    assert "at most 3 expected" in reasons(shop.see(altered(shop.live(), 7, _fate="gone")))["null_rates"]


def test_an_accepted_shortfall_stands_until_it_grows():
    shop, walk = warm(), {"completeness": Completeness.INCOMPLETE, "ending": "short_of_total"}
    shop.see(shop.live(), total=80, **walk)
    shop.accept()
    assert shop.see(shop.live(), total=80, **walk).outcome is Outcome.WARNED
    assert "completeness" in reasons(shop.see(shop.live(), total=100, **walk))


def test_an_accepted_frozen_site_may_stay_still():
    shop = warm()
    shop.edits = shop.churn = 0
    assert "values" in reasons(shop.see(shop.live()))
    shop.accept()
    shop.healthy(5)


def test_a_crashed_check_holds_and_cannot_be_accepted_or_muted(monkeypatch):
    shop = warm()
    shop.configure(mutes=[{"check": "values", "reason": "Noisy", "until": "2027-01-01"}])
    monkeypatch.setattr("checks.judge.values", lambda day: 1 / 0)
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
    assert "`scrapegate approve shop bbb`" in verdict.waiting["bbb"].reason
    verdict = shop.approve("bbb")
    assert (verdict.outcome, verdict.figures.rows, verdict.waiting) == (Outcome.PUBLISHED, 70, {})
    assert verdict.decisions == (
        "Template bbb approved by ada at 2026-11-09T12:00:00+00:00: New gift pages.",
    )
    assert list(shop.see(altered(shop.live(), 3, _template="ccc")).waiting) == ["ccc"]
    with pytest.raises(UsageError, match="has no template 'zzz'"):
        shop.approve("zzz")


def test_waiting_records_count_towards_thinning():
    shop = warm()
    items = altered(altered(shop.live(), 4, _template="bbb"), 2, _fate="gone")
    assert "(2 gone, 2 new_template)" in reasons(shop.see(items))["null_rates"]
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
    assert "stock is missing" in reasons(shop.see(altered(shop.live(), stock=None)))["null_rates"]
    muted = result(shop.see(altered(shop.live(0), brand=None)), "null_rates")
    assert muted.state is State.MUTED
    assert "Muted until 2026-11-10: Site is migrating." in muted.reason
    assert "null_rates" in reasons(shop.see(altered(shop.live(), brand=None)))


def test_settings_are_refused_with_the_fix():
    with pytest.raises(ValidationError, match="a mute needs a reason"):
        Mute(check="volume", reason=" ", until="2026-11-10")
    with pytest.raises(ValidationError, match="until"):
        Mute(check="volume", reason="Migration")
    with pytest.raises(ValidationError, match=r"15 is not a share between 0 and 1\. Write it like 15%"):
        Thresholds(max_fall=15)


def test_commands_are_quoted_for_the_shell():
    remedy = Remedies("shop", "men's boots", date(2026, 11, 9)).accept()
    assert """scrapegate accept shop 'men'"'"'s boots' --reason""" in remedy


def test_a_redesign_that_breaks_every_record_can_be_approved_before_the_repair():
    shop = warm()
    healthy = altered(shop.live(), _template="bbb")
    verdict = shop.see(altered([dict(item) for item in healthy], _fate="quarantined", price=None))
    assert "`scrapegate suggest shop --field price --tile boots`" in reasons(verdict)["null_rates"]
    assert verdict.waiting["bbb"].rows == 0
    assert shop.approve("bbb").outcome is Outcome.HELD
    assert shop.reparse(healthy).outcome is Outcome.PUBLISHED
