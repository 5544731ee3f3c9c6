"""Puts quiet faults and harmless changes through the pipeline, and prints the table of outcomes.

Each scenario has a tile of its own, on a kind of site that is drawn by the seed unless options fix it.
"""

import argparse
import sys
from collections import Counter
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

from benchmarks.faults.catalogue import PACES
from benchmarks.faults.scenario import SHAPES
from benchmarks.faults.shop import Site
from benchmarks.faults.trial import SCENARIOS, QuickTrial, Trial


def options():
    parser = argparse.ArgumentParser("python -m benchmarks.faults", description=__doc__)
    parser.add_argument("names", nargs="*", help="only these scenarios")
    parser.add_argument("--seeds", nargs="+", type=int, default=range(1, 11), help="by default, 1 to 10")
    parser.add_argument("--shape", nargs="+", choices=SHAPES, default=SHAPES)
    parser.add_argument("--pace", nargs="+", choices=PACES, default=PACES)
    parser.add_argument("--quick", action="store_true", help="share history, and leave out Dagster")
    given = parser.parse_args()
    known = [scenario.name for scenario in SCENARIOS]
    if unknown := set(given.names) - set(known):
        parser.error(f"there is no scenario {min(unknown)!r}. Choose from: {', '.join(known)}.")
    return given


def draw_sites(given, seed):
    """By the name of each scenario that is asked for, and that can happen on such a site."""
    kinds = product(given.shape, given.pace, (True, False))
    choices = [Site(*kind, seed=100 * seed + number) for number, kind in enumerate(kinds)]
    sites = {}
    for scenario in SCENARIOS:
        fitting = list(filter(scenario.fits, choices))
        if fitting and (not given.names or scenario.name in given.names):
            sites[scenario.name] = Random(f"{seed} {scenario.name}").choice(fitting)
    return sites


def play_together(home, scenarios, sites):
    with Trial(home, sites, [name for name, scenario in scenarios.items() if scenario.refuses]) as trial:
        trial.live_history()
        return trial.play(scenarios)


def play_quickly(home, scenarios, sites):
    outcomes = {}
    for site in dict.fromkeys(sites.values()):
        with QuickTrial(home / str(site.seed), site) as trial:
            outcomes |= {name: trial.play_alone(scenarios[name]) for name in sites if sites[name] == site}
    return [outcomes[name] for name in scenarios]


def play(given, seed):
    """Each scenario's outcome, with its site."""
    sites = draw_sites(given, seed)
    scenarios = {scenario.name: scenario for scenario in SCENARIOS if scenario.name in sites}
    print(f"Playing {len(scenarios)} scenarios with seed {seed}.", file=sys.stderr)
    with TemporaryDirectory() as home:
        outcomes = (play_quickly if given.quick else play_together)(Path(home), scenarios, sites)
    return [(outcome, sites[outcome.scenario.name]) for outcome in outcomes]


def print_table(heading, outcomes):
    print(f"| {heading} | Outcomes |\n| --- | --- |")
    for scenario in dict.fromkeys(outcome.scenario for outcome in outcomes):
        counts = Counter(each.summary for each in outcomes if each.scenario == scenario).most_common()
        print(
            f"| `{scenario.name}`: {scenario.change.__doc__} | {'; '.join(f'{n} {said}' for said, n in counts)} |"
        )
    print()


def main():
    given = options()
    played = [each for seed in given.seeds for each in play(given, seed)]
    outcomes = [outcome for outcome, _ in played]
    faults = [outcome for outcome in outcomes if outcome.scenario.harmful]
    changes = [outcome for outcome in outcomes if not outcome.scenario.harmful]
    print_table("Fault", faults)
    print_table("Harmless change", changes)
    for outcome, site in (each for each in played if each[0].failure):
        failed = (outcome.changed if outcome.failure == "stopped" else outcome.healthy).status.failed
        print(
            f"- `{outcome.scenario.name}` on {site}: {outcome.failure}.",
            *(each["reason"].splitlines()[0] for each in failed),
        )
    failures = [outcome.failure for outcome in outcomes]
    print(
        f"{failures.count('missed')} of {len(faults)} faults were missed, and "
        f"{failures.count('stopped')} of {len(changes)} harmless changes were stopped. "
        f"{sum(outcome.healthy.is_whole for outcome in outcomes)} of {len(outcomes)} healthy days published."
    )
    return any(failures)


if __name__ == "__main__":
    sys.exit(main())
