"""Replays real feeds day by day through the pipeline, with no threshold set, and lays faults over them."""

import argparse
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import yaml

from benchmarks.feeds.feed import RealFeed
from benchmarks.feeds.history import replay
from benchmarks.feeds.overlays import FAULTS
from benchmarks.feeds.trials import run_trials


def options():
    parser = argparse.ArgumentParser("python -m benchmarks.feeds", description=__doc__)
    parser.add_argument(
        "history", type=Path, help="a folder for each feed: source.yaml, days.tar.xz, labels.json"
    )
    parser.add_argument("--feeds", nargs="+", help="only these")
    parser.add_argument("--apart", nargs="+", default=[], help="report these apart from the others")
    parser.add_argument("--only", choices=["history", "faults"])
    parser.add_argument("--updated", nargs="+", default=[], metavar="FEED=PATH", help="add `listing.updated`")
    parser.add_argument("--seed", type=int, default=1, help="draws where the faults start, and their sizes")
    given = parser.parse_args()
    known = sorted(each.parent.name for each in given.history.glob("*/days.tar.xz"))
    if not known:
        parser.error(f"{given.history} has no folder with a days.tar.xz.")
    if unknown := {*(given.feeds or ()), *given.apart} - set(known):
        parser.error(f"there is no feed {min(unknown)!r}. Choose from: {', '.join(known)}.")
    given.feeds = given.feeds or known
    return given


def history_of(given, name):
    feed = RealFeed(given.history / name)
    source = yaml.safe_load(feed.source_text)
    if path := dict(each.split("=") for each in given.updated).get(name):
        source["listing"]["updated"] = [{"json": path}]
    with TemporaryDirectory() as home:
        return replay(Path(home), feed, yaml.safe_dump(source, sort_keys=False) if path else None)


def trials_of(given, name):
    with TemporaryDirectory() as home:
        return list(run_trials(Path(home), RealFeed(given.history / name), given.seed))


def part(count, whole):
    return f"{count:,} of {whole:,} ({count / whole:.1%})" if whole else "-"


def print_history(found, groups):
    print(
        "| Feed | Accepts | Warnings | Held with nobody acting | Broken days held |\n| --- | --: | --: | --: | --: |"
    )
    for label, names in {**{name: [name] for name in found}, **groups}.items():
        counts = sum((found[name].counts for name in names), Counter())
        cells = [part(counts[each], counts["healthy"]) for each in ("accepts", "warnings", "unattended")]
        print(f"| {label} | {' | '.join(cells)} | {part(counts['caught'], counts['broken'])} |")
    for label, names in groups.items():
        fields = sum((found[name].counts for name in names), Counter())
        print(f"\n{label}: {part(fields['fields with nulls'], fields['fields'])} fields are ever null.")
    for heading, lines in (
        ("Accepted", "accepts"),
        ("Not held on their first day", "late"),
        ("Rotting", "rotting"),
    ):
        print(
            f"\n{heading}:",
            *(f"- {line}" for each in found.values() for line in getattr(each, lines)),
            sep="\n",
        )


def print_trials(found, groups):
    trials = [trial for each in found.values() for trial in each]
    rows = {fault: [each for each in trials if each.overlay.fault == fault] for fault in FAULTS}
    rows |= {label: [each for each in trials if each.feed in names] for label, names in groups.items()}
    print(
        "\n| Fault | Sudden, stopped | Spreading, stopped | All, stopped | Recovered |\n| --- | --: | --: | --: | --: |"
    )
    for label, chosen in rows.items():
        kinds = [
            [each.stopped for each in chosen if each.overlay.sudden in ways] for ways in ([1], [0], [0, 1])
        ]
        kinds.append([each.recovered for each in chosen if each.recovered is not None])
        print(f"| {label} | {' | '.join(part(sum(each), len(each)) for each in kinds)} |")
    print()
    for each in (each for each in trials if not each.stopped or each.recovered is False):
        overlay = each.overlay
        print(
            f"- {each.feed} {each.start}: {overlay.fault} on {overlay.share:.0%}{'' if overlay.sudden else ' a day'}, "
            f"{each.worst:.0%} published{', not recovered' if each.recovered is False else ''}"
        )


def main():
    given = options()
    groups = {"**All**": given.feeds}
    if given.apart:
        groups = {"**Tuned on**": set(given.feeds) - set(given.apart), "**Set apart**": given.apart} | groups
    with ProcessPoolExecutor(mp_context=get_context("fork")) as pool:
        for name, work, show in (("history", history_of, print_history), ("faults", trials_of, print_trials)):
            if given.only in (None, name):
                show(dict(zip(given.feeds, pool.map(partial(work, given), given.feeds), strict=True)), groups)


if __name__ == "__main__":
    main()
