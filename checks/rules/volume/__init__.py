"""`volume`: the number of records is what the tile's history leads one to expect.

`band` computes the expected range, and `count` judges the day's count against it. `unlisted` tells a shrinking
crawl from a shrinking market. The measures `group`, `tail` and `run` find parts of the listing that vanish while the
count stays in the band.
"""

import dataclasses
from statistics import fmean

from msgspec.structs import replace

from scrapegate.checks.measures.growth import WEEK
from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.rules.volume.count import CountRule
from scrapegate.checks.rules.volume.unlisted import highest_level, unlisted, unlisted_sentence
from scrapegate.checks.structs.assessment import Assessment, Waivers
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.phrases import percent
from scrapegate.checks.structs.verdict import SAME_SIZE, SMALL_INCREMENT, UNLISTED, Finding
from scrapegate.wording import counted


def assess(context: CheckContext) -> Assessment:
    day = context.day
    # The first day is left out, since all its keys are new.
    earlier = day.baseline.activity[1:]
    rule = CountRule(
        day.baseline,
        day.extraction.day,
        len(day.records),
        day.thresholds,
        stated_total=day.extraction.crawl.stated_total,
        confirmed=day.is_confirmed,
        is_catalogue=day.is_catalogue,
        turnover=fmean(each.new for each in earlier) if earlier else None,
        usual_departures=len(earlier) >= WEEK
        and day.departed_share <= SAME_SIZE * max(each.gone for each in earlier),
        incremental=day.extraction.incremental,
        is_early=day.is_within(hours=12),
        pages=day.listing_pages,
        still_holds=day.still_holds,
        # Records are also lost while their items stay listed, and probes say nothing of those.
        probes_confirm=day.probes.are_real and day.probes.departed >= day.departed / 2,
        confirmed_decline=day.probes.gone,
    )
    count = rule.assess()

    def remember(baseline: Baseline, waivers: Waivers) -> Baseline:
        decline = max(0, highest_level(day, rule.band) - len(day.records))
        # `tail` can hold a tile for the same live items, a day or two sooner.
        for_live_items = "tail" in waivers.accepted and 2 * len(day.probes.live) > day.probes.answered
        probes = day.probes.remembered(UNLISTED in waivers.accepted or for_live_items, decline)
        return replace(count.remember(baseline, waivers), probes=probes)

    return dataclasses.replace(
        count, findings=[*unlisted(day, rule.band), *count.findings], remember=remember
    )


def _rows_and_band(finding: Finding) -> str:
    figures = finding.figures
    return (
        f"The tile has {counted(figures['rows'], 'row')}; {figures['low']:,} to {figures['high']:,} expected"
    )


def _share_lost(finding: Finding) -> str:
    if "confirmed" in finding.figures:
        return (
            f"{percent(finding.size)} that the site's own total of {finding.figures['confirmed']:,} confirms"
        )
    if finding.figures.get("pages") == "kept":
        return f"{percent(finding.size)} on a site that keeps the pages of withdrawn items"
    if "pages" in finding.figures:
        return f"{percent(finding.size)} that probes of the vanished items confirm"
    return percent(finding.size)


def _fall(finding: Finding) -> str:
    figures = finding.figures
    if "low" not in figures:
        return "The tile has 0 rows; at least 1 expected, since the site does not say that the tile is empty."
    said = f"{_rows_and_band(finding)}, a fall of {_share_lost(finding)}"
    if "allowed" in figures:
        return f"{said}, but more than {percent(figures['allowed'])}."
    if "arrivals" in figures:
        return f"{said}, though no more items left than usual."
    if "first" in figures:
        return f"{said}, in the tile's first {figures['first']}."
    if "stated" in figures:
        return f"{said}, while the site states {figures['stated']:,}."
    return f"{said}."


def _rise(finding: Finding) -> str:
    return f"{_rows_and_band(finding)}, {finding.size:.1f} times the usual count."


def _decay(finding: Finding) -> str:
    return (
        f"The tile has slowly shrunk to {counted(finding.figures['level'], 'row')}; "
        f"about {finding.figures['usual']:,} expected, a loss of {_share_lost(finding)}."
    )


def _quiet(finding: Finding) -> str:
    figures = finding.figures
    return f"No rows have come on {figures['days']} days running; about {figures['usual']:,} a day expected."


def _small_increment(finding: Finding) -> str:
    return f"{_rows_and_band(finding)} in this increment, so the next run asks again from the same watermark."


CHECK = Check(
    "The number of records is within the tile's own band, and no group or stretch of them has vanished.",
    assess,
    sentences={
        "fall": _fall,
        "rise": _rise,
        "decay": _decay,
        "quiet": _quiet,
        UNLISTED: unlisted_sentence,
        SMALL_INCREMENT: _small_increment,
    },
    may_recur=["fall", "rise"],
    position=2,
)
