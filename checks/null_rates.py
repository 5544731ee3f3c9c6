"""`null_rates`: how many rows were lost or quarantined, and how often each field has no value."""

from collections.abc import Iterator, Sequence

import pyarrow.compute as pc
from msgspec.structs import replace

from checks.assessment import Assessment
from checks.baseline import Baseline, Tally, extended
from checks.day import Day, among, counts_of, pages_of
from checks.surprise import rise_of
from checks.unseen import listing_tally, unseen_items
from checks.verdict import Finding, State
from checks.wording import part_of, percent
from scrapegate.results import Status
from scrapegate.summary import Fate
from scrapegate.wording import counted

LOST = (Fate.QUARANTINED, Fate.GONE, Fate.BLOCKED, Fate.FAILED)
ABSENT = (Status.MISSING, Status.AMBIGUOUS, Status.MALFORMED, Status.BLOCKED)
# Fewer values than this can all go on one day by chance.
A_FEW = 5


def allowed_loss(day: Day, unseen: int = 0) -> int:
    """How many of the rows that the walk found, and of those it should have, may be lost or quarantined."""
    found = day.found + unseen
    return int(day.baseline.accepted_thinning * found + max(1, day.limits.max_thinning * found) + 1e-9)


def null_rates(day: Day) -> Assessment:
    unseen = unseen_items(day)
    lost, allowed = sum(day.fates[fate] for fate in LOST) + unseen, allowed_loss(day, unseen)
    fates = {"rows": day.found, "quarantined": day.fates[Fate.QUARANTINED]} | listing_tally(day)
    thinning = lost / (day.found + unseen) if lost else 0.0
    findings = [finding for name in day.extraction.fields for finding in _absences(day, name)]
    summary = (
        f"{part_of(lost, day.found + unseen, 'row')} are lost or quarantined; at most {allowed:,} expected"
    )
    if lost > allowed:
        findings.insert(0, _loss(day, "thinning", summary, thinning, unseen))
    elif rise := rise_of("quarantined", "rows", fates, day.baseline.fates, day.limits.max_null_rise):
        findings.insert(0, _loss(day, "quarantined", f"Quarantine has {rise.worded('row')}", rise.share))

    def remember(baseline: Baseline, accepted: Sequence[Finding]) -> Baseline:
        rebase = any(finding.field is None for finding in accepted)
        standing = max(thinning, baseline.accepted_thinning) if rebase else baseline.accepted_thinning
        # What was accepted lapses once the site has recovered, so that the next loss is reviewed afresh.
        if not rebase and fates["rows"] and thinning <= standing / 2:
            standing = thinning if thinning > day.limits.max_thinning else 0.0
        return replace(baseline, fates=extended(baseline.fates, fates, rebase), accepted_thinning=standing)

    return Assessment(findings, f"{summary}.", remember)


def _loss(day: Day, kind: str, summary: str, size: float, unseen: int = 0) -> Finding:
    mask = among(day.rows["_fate"], *LOST)
    reasons = counts_of(pc.coalesce(day.rows["_reason"], day.rows["_fate"]).filter(mask))
    if unseen:
        by_total = day.extraction.walk.stated_total is not None
        reasons["short of the site's total" if by_total else "displaced by repeats on the listing"] = unseen
    causes = ", ".join(
        f"{count:,} {reason}" for reason, count in sorted(reasons.items(), key=lambda r: (-r[1], r[0]))
    )
    needed = [
        name for name, info in day.extraction.fields.items() if info.required or name in day.extraction.key
    ]
    gaps = {name: len(day.read) - day.rates(name).get(Status.FOUND, 0) for name in needed}
    worst = max(gaps, key=gaps.__getitem__, default="")
    remedy = (
        day.remedies.mend(worst) if 2 * gaps.get(worst, 0) >= reasons.total() else day.remedies.run_again()
    )
    pages = pages_of(day.rows, mask) or day.listing_pages
    return Finding(kind, State.FAILED, f"{summary} ({causes}).", size, None, pages, remedy)


def _absences(day: Day, name: str) -> Iterator[Finding]:
    today, history = day.rates(name), day.history(name).rates
    allowed = day.limits_for(name).max_null_rise
    rows = today["rows"]
    if today.get(Status.FOUND, 0) == rows:
        return

    def finding(kind: str, holds: bool, statuses: Sequence[Status], expected: str) -> Finding:
        count = sum(today.get(status, 0) for status in statuses)
        seen = " or ".join(status for status in statuses if status in today)
        return Finding(
            kind,
            State.FAILED if holds else State.WARNED,
            f"{name} is {seen} in {part_of(count, rows, 'row')}; {expected}.",
            count / rows,
            name,
            pages_of(day.read, among(day.read[f"{name}.status"], *statuses)),
            day.remedies.mend(name),
        )

    if history:
        rises = [(status, rise_of(status, "rows", today, history, allowed)) for status in ABSENT]
        found = [finding(s, True, [s], f"{percent(rise.usual)} expected") for s, rise in rises if rise]
        totals = [_with_absent(tally) for tally in history]
        if not found and (rise := rise_of("absent", "rows", _with_absent(today), totals, allowed)):
            found = [finding("absent", True, ABSENT, f"{percent(rise.usual)} expected")]
        if not found and _has_vanished(today, history, allowed):
            found = [
                finding("absent", True, ABSENT, f"it was found on {counted(len(history), 'day')} running")
            ]
        yield from found
        return

    # No rates to compare with. A repair may well find fewer values than the bug did, but not none.
    former = day.former_history(name)
    before = former.rates[-1] if former and former.rates else {}
    unusable = (Status.AMBIGUOUS, Status.MALFORMED)
    if today.get(Status.BLOCKED, 0) > max(1, allowed * rows):
        yield finding(Status.BLOCKED, True, [Status.BLOCKED], f"at most {percent(allowed)} expected")
    elif (
        Status.FOUND not in today
        and _share(before, Status.FOUND) > allowed
        and _share(before, Status.FOUND) * rows >= 2
    ):
        expected = f"it was found in {percent(_share(before, Status.FOUND))} before its definition changed"
        yield finding("absent", True, ABSENT, expected)
    elif _share(today, *unusable) > max(0.5, allowed) and rows >= A_FEW:
        holds = bool(before) and _share(today, *unusable) - _share(before, *unusable) > 0.25
        yield finding("unusable", holds, unusable, "under half expected")


def _has_vanished(today: Tally, history: Sequence[Tally], allowed: float) -> bool:
    """Even a rare field is not absent from every row, if it has been on a few of them every day."""
    least = min(_share(tally, Status.FOUND) for tally in history)
    return (
        Status.FOUND not in today and len(history) >= 3 and least > allowed and least * today["rows"] >= A_FEW
    )


def _with_absent(tally: Tally) -> Tally:
    return {"rows": tally["rows"], "absent": tally["rows"] - tally.get(Status.FOUND, 0)}


def _share(tally: Tally, *statuses: Status) -> float:
    return sum(tally.get(status, 0) for status in statuses) / tally["rows"] if tally else 0.0
