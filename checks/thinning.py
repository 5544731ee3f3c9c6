"""How many rows were lost on the way: quarantined, gone, blocked, failed, or never seen by the walk."""

from statistics import median

import pyarrow.compute as pc
from msgspec.structs import replace

from checks.assessment import Assessment, Settled
from checks.baseline import Baseline
from checks.day import Day, among, counts_of, pages_of
from checks.verdict import Finding, State, Step
from scrapegate.results import Status
from scrapegate.summary import Completeness, Fate
from scrapegate.wording import counted

LOST = (Fate.QUARANTINED, Fate.GONE, Fate.BLOCKED, Fate.FAILED)


def allowed_loss(day: Day, unseen: int = 0) -> int:
    """How many of the rows that the walk found, and of those it should have, may be lost or quarantined."""
    return int(max(1, day.limits.max_thinning * (day.found + unseen)) + 1e-9)


def thinning(day: Day) -> Assessment:
    unseen = _unseen_items(day)
    lost, allowed = sum(day.fates[fate] for fate in LOST) + unseen, allowed_loss(day, unseen)

    def remember(baseline: Baseline, settled: Settled) -> Baseline:
        if "thinning" in settled.excused:
            return baseline
        earlier = () if "thinning" in settled.accepted else baseline.listings[-2:]
        return replace(baseline, listings=(*earlier, {"rows": day.found} | _listing_tally(day)))

    rows = counted(day.found + unseen, "row")
    all_well = f"{lost:,} of {rows} are lost or quarantined; at most {allowed:,} expected."
    return Assessment([_finding(day, lost, unseen, allowed)] if lost > allowed else [], all_well, remember)


def _finding(day: Day, lost: int, unseen: int, allowed: int) -> Finding:
    mask = among(day.rows["_fate"], *LOST)
    causes = counts_of(pc.coalesce(day.rows["_reason"], day.rows["_fate"]).filter(mask))
    if unseen:
        causes["short_of_total" if day.extraction.walk.stated_total is not None else "displaced"] = unseen
    extraction, size = day.extraction, day.found + unseen
    needed = [name for name, info in extraction.fields.items() if info.required or name in extraction.key]
    gaps = {name: len(day.read) - day.field_figures[name].statuses.get(Status.FOUND, 0) for name in needed}
    worst = max(gaps, key=gaps.__getitem__, default="")
    figures: dict[str, int | float | str] = {"count": lost, "among": size, "allowed": allowed}
    figures |= {
        f"cause:{cause}": count for cause, count in sorted(causes.items(), key=lambda c: (-c[1], c[0]))
    }
    if broken := 2 * gaps.get(worst, 0) >= causes.total():
        figures["repair"] = worst
    pages, step = pages_of(day.rows, mask) or day.listing_pages, Step.REPAIR if broken else Step.RUN_AGAIN
    return Finding("thinning", State.FAILED, lost / size, None, figures, (), pages, step)


def _listing_tally(day: Day) -> dict[str, int]:
    """How far the distinct items are short of the stated total, and how many were listed again."""
    walk = day.extraction.walk
    tally = {
        "short": (walk.stated_total or 0) - day.found,
        "repeats": walk.repeats + day.fates[Fate.DUPLICATE],
    }
    return {measure: count for measure, count in tally.items() if count > 0}


def _unseen_items(day: Day) -> int:
    """By the site's total, or else by repeats that took the place of items, as under an unstable sort.

    Only what is beyond the usual counts: some sites always overstate their total, or repeat a promotion.
    """
    walk, history, today = day.extraction.walk, day.baseline.listings[-3:], _listing_tally(day)

    def usual(measure: str) -> int:
        return round(median([tally.get(measure, 0) for tally in history] or [0]))

    # `completeness` judges an incomplete walk, and an increment's gap keeps its watermark back.
    if walk.completeness is Completeness.INCOMPLETE or day.extraction.incremental:
        return 0
    if walk.stated_total is not None:
        return max(0, today.get("short", 0) - usual("short"))
    return max(0, min(today.get("repeats", 0) - usual("repeats"), usual("rows") - day.found))
