"""Items that the site has and the walk never saw, in a walk that is otherwise good enough to publish."""

from statistics import median

from checks.baseline import Tally
from checks.day import Day
from scrapegate.summary import Completeness, Fate


def listing_tally(day: Day) -> Tally:
    """How far the distinct items are short of the stated total, and how many were listed again."""
    walk = day.extraction.walk
    tally = {
        "short": (walk.stated_total or 0) - day.found,
        "repeats": walk.repeats + day.fates[Fate.DUPLICATE],
    }
    return {measure: count for measure, count in tally.items() if count > 0}


def unseen_items(day: Day) -> int:
    """By the site's total, or else by repeats that took the place of items, as under an unstable sort.

    Only what is beyond the usual counts: some sites always overstate their total, or repeat a promotion.
    """
    walk, history, today = day.extraction.walk, day.baseline.fates[-3:], listing_tally(day)

    def usual(measure: str) -> int:
        return round(median([tally.get(measure, 0) for tally in history] or [0]))

    # `completeness` judges an incomplete walk, and an increment's gap keeps its watermark back.
    if walk.completeness is Completeness.INCOMPLETE or day.extraction.incremental:
        return 0
    if walk.stated_total is not None:
        return max(0, today.get("short", 0) - usual("short"))
    return max(0, min(today.get("repeats", 0) - usual("repeats"), usual("rows") - day.found))
