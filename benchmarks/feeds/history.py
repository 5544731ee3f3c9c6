"""Replays a feed's real days, with an operator who accepts each false hold and with nobody acting."""

from collections import Counter, defaultdict
from dataclasses import dataclass, field
from itertools import groupby

from benchmarks.feeds.feed import FeedProject
from scrapegate.checks.judging.messages import sentence
from scrapegate.checks.structs.verdict import CheckState
from scrapegate.pipeline_assets.health.rot import LOOKBACK_DAYS, Count, find_rise


@dataclass
class HistoryResult:
    counts: Counter = field(default_factory=Counter)
    # A line for each accept, and for each episode of broken days that was not held on its first.
    accepts: list = field(default_factory=list)
    late: list = field(default_factory=list)
    # A line for each field that the report would have called rotting on some day.
    rotting: list = field(default_factory=list)


def replay(home, feed, source_text=None):
    found, held, nulls = HistoryResult(), {}, defaultdict(list)
    operated, unattended = (
        FeedProject(home / name, feed, source_text) for name in ("operated", "unattended")
    )
    for each in (operated, unattended):
        each.archive(feed.responses)
    for day in feed.responses:
        verdict, healthy = operated.run(day).judged.manifest.verdict, day not in feed.broken
        held[day] = verdict.outcome == "held"
        found.counts["healthy" if healthy else "broken"] += 1
        found.counts["unattended"] += unattended.run(day).held and healthy
        found.counts["warnings"] += healthy and verdict.outcome == "warned"
        found.counts["caught"] += held[day] and not healthy
        if healthy and held[day]:
            assert operated.accept(day).published
            found.counts["accepts"] += 1
            first = next(each for each in verdict.findings if each.state is CheckState.FAILED)
            found.accepts.append(f"{feed.name} {day}: {sentence(first)}")
        for name, each in verdict.figures.fields.items() if healthy or not held[day] else ():
            if each.rows:
                nulls[name].append(Count(day, each.rows - each.statuses.get("found", 0), each.rows))
    found.counts["fields"] = len(nulls)
    found.counts["fields with nulls"] = sum(
        any(each.affected for each in counts) for counts in nulls.values()
    )
    found.rotting = [f"{feed.name} {name}: {line}" for name in nulls if (line := _rotting(nulls[name]))]
    for broken, days in groupby(held, feed.broken.__contains__):
        first, *_ = episode = list(days)
        if broken and not held[first]:
            count = sum(held[day] for day in episode)
            found.late.append(
                f"{feed.name} {first}, held on {count} of {len(episode)} days: {feed.broken[first]}"
            )
    return found


def _rotting(counts):
    """Asks on each published day, as a daily report would."""
    pasts = ([each for each in counts if 0 <= (last.day - each.day).days < LOOKBACK_DAYS] for last in counts)
    if not (rots := list(filter(None, map(find_rise, pasts)))):
        return None
    start, usual, peak = rots[0].counts[-1].day, rots[0].usual, max(each.now for each in rots)
    return f"on {len(rots)} of {len(counts)} days from {start}, from {usual:.0%} to {peak:.0%} null"
