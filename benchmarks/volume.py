"""How often `volume` holds real daily counts, and how many injected losses it catches.

Usage: python benchmarks/volume.py DATA, where DATA/counts/series.csv has the columns tile, day and rows.
"""

import csv
import sys
from collections import Counter, defaultdict
from datetime import date
from itertools import pairwise
from pathlib import Path

from scrapegate.checks.backtest.volume_only import replay_counts
from scrapegate.checks.structs.verdict import Outcome
from scrapegate.source.thresholds import Thresholds

LOSS, LEAST_LEVEL, HISTORY_DAYS = 0.2, 30, 8


def held_days(tile, counts):
    return {each.day: each.verdict is Outcome.HELD for each in replay_counts(tile, counts, Thresholds())}


def inject(tile, counts, held):
    """Each of eight replays cuts every eighth day, so that each day is cut once."""
    days = sorted(counts)[HISTORY_DAYS:]
    tried = caught = 0
    for offset in range(8):
        cut = {day for day in days[offset::8] if counts[day] >= LEAST_LEVEL and not held[day]}
        altered = {day: round(rows * (1 - LOSS)) if day in cut else rows for day, rows in counts.items()}
        verdicts = held_days(tile, altered)
        tried, caught = tried + len(cut), caught + sum(verdicts[day] for day in cut)
    return tried, caught


def main(data):
    series = defaultdict(dict)
    with (data / "counts" / "series.csv").open(newline="") as file:
        for row in csv.DictReader(file):
            series[row["tile"]][date.fromisoformat(row["day"])] = int(row["rows"])
    totals = defaultdict(Counter)
    print(f"{'series':<14}{'days':>6}{'new holds':>11}{'held days':>11}{'losses held':>14}")
    for tile, counts in series.items():
        held, group = held_days(tile, counts), "jobs" if tile.startswith("jobs") else "others"
        holds = sum(today and not yesterday for yesterday, today in pairwise([False, *held.values()]))
        tried, caught = inject(tile, counts, held) if group == "jobs" else (0, 0)
        totals[group].update(days=len(counts), holds=holds, tried=tried, caught=caught)
        print(f"{tile:<14}{len(counts):>6}{holds:>11}{sum(held.values()):>11}{f'{caught}/{tried}':>14}")
        zeros = list(held)[next((i + 1 for i, day in reversed(list(enumerate(held))) if counts[day]), 0) :]
        if len(zeros) > 3:
            print(
                f"  falls to zero on {zeros[0]}: {sum(held[day] for day in zeros)} of {len(zeros)} days held"
            )
    for group, total in totals.items():
        print(
            f"{group}: a new hold on {total['holds']} of {total['days']} days "
            f"({total['holds'] / total['days']:.2%})"
        )
    jobs = totals["jobs"]
    print(
        f"jobs: {jobs['caught']} of {jobs['tried']} one-day losses of 20% held "
        f"({jobs['caught'] / jobs['tried']:.1%})"
    )


if __name__ == "__main__":
    main(Path(sys.argv[1]))
