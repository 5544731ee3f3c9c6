"""The scenarios of benchmarks/faults, through the real stages. They share each site's eight days of history."""

from contextlib import ExitStack
from zlib import crc32

import pytest

from benchmarks.faults.scenario import Scenario
from benchmarks.faults.shop import Site
from benchmarks.faults.trial import SCENARIOS, QuickTrial

SITES = (Site("api"), Site("cards", "static", total=False), Site("pages"))


@pytest.fixture(scope="module")
def play(tmp_path_factory):
    with ExitStack() as stack:
        trials = {
            site: stack.enter_context(QuickTrial(tmp_path_factory.mktemp("shop"), site)) for site in SITES
        }
        yield lambda scenario, site: trials[site].play_alone(scenario)


def named(name):
    return next(scenario for scenario in SCENARIOS if scenario.name == name)


def site_for(scenario):
    """Spreads the scenarios over the sites that they fit. It goes by name, so a new scenario moves no other."""
    fitting = list(filter(scenario.fits, SITES))
    return fitting[crc32(scenario.name.encode()) % len(fitting)]


@pytest.mark.slow
@pytest.mark.parametrize("scenario", SCENARIOS, ids=lambda each: f"{each.name}-{site_for(each).shape}")
def test_no_fault_is_missed_and_no_harmless_change_is_stopped(play, scenario):
    outcome = play(scenario, site_for(scenario))
    assert not outcome.failure, (
        outcome.summary,
        outcome.changed.status.failed,
        outcome.healthy.status.failed,
    )


def test_repeats_that_displace_items_are_lost_rows_with_no_total_to_say_so(play):
    (failed,) = play(named("overlapping_pages"), SITES[1]).changed.status.failed
    assert "8 of 70 rows (11%) are lost" in failed["reason"] and "8 displaced by repeats" in failed["reason"]


def test_the_judging_can_fail(play):
    def one_wrong_price(shop):
        shop.misstate(1, lambda item: {"price": item.price + 1})

    assert play(Scenario(one_wrong_price, harmful=True), SITES[0]).failure == "missed"
    assert play(Scenario(named("pence").change, harmful=False), SITES[0]).failure == "stopped"
