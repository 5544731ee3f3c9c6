"""Whether the site is serving a frozen copy, or an old one. One day without change shows neither."""

from collections.abc import Callable, Sequence
from datetime import date
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from scrapegate.checks.measures.growth import HEADROOM
from scrapegate.checks.structs.assessment import Assessment, Waivers
from scrapegate.checks.structs.baseline import Activity, Baseline
from scrapegate.checks.structs.phrases import quoted_value
from scrapegate.checks.structs.verdict import CheckState, Finding, FindingFigures, NextStep
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.checks.analysis.change_counts import ChangeCounts
    from scrapegate.checks.structs.check_input import CheckInput

FROZEN, OLD_COPY, UPDATED_MISSING = "frozen", "old_copy", "updated_missing"

KEPT_DAYS = 56
# A history needs this many days, since any six days running include a Saturday or a Sunday.
LEAST_DAYS = 6
WEEKEND_DAYS = 2
# An active tile changes on this share of its days.
ACTIVE_SHARE = 0.6
# A busy tile or field changes in this share of its records on every day.
BUSY_SHARE = 0.5
# Undoing an edit or two also restores an earlier day, so an old copy needs this many changed records.
LEAST_REVERTED = 3
# Fewer values than this may all stay the same by chance.
LEAST_VALUES = 20
# A run that comes sooner after the day before has not seen a whole day. A daily run may be a little early.
WHOLE_DAY_HOURS = 23.5


class _Unchanged(NamedTuple):
    """For how many days the site has not changed, after how many that warns, and after how many it holds."""

    days: int
    usual: int
    allowed: int


def assess_freshness(day: "CheckInput", changes: "ChangeCounts") -> Assessment:
    size, past, today = len(day.records), day.baseline.activity, _activity(day, changes)
    found: list[Finding | None] = []
    if past and size and day.elapsed_days and not day.extraction.incremental:
        if changes.records:
            found.append(_old_copy(day, today, past, changes.records))
            found += [_frozen_field(day, name, past) for name, count in changes.by_field.items() if not count]
        else:
            found.append(_frozen(day, today, past))
    listing = day.source.listing
    expects_timestamp = listing and listing.updated and day.extraction.definition == day.source.definition
    if expects_timestamp and size and not today.updated:
        found.append(Finding(UPDATED_MISSING, CheckState.WARNED, 1, pages=day.listing_pages))
    findings = [each for each in found if each and not _is_too_soon(day, each)]
    # If the day were remembered as one without change, a site that has really frozen would be allowed more of them.
    is_undecided = any(each and each not in findings for each in found)

    def remember(baseline: Baseline, waivers: Waivers) -> Baseline:
        if is_undecided or any(each.id in waivers.excused for each in findings):
            return baseline
        earlier = (each for each in past if each.day < today.day)
        return replace(baseline, activity=(*earlier, today)[-KEPT_DAYS:])

    return Assessment(findings, remember=remember)


def _is_too_soon(day: "CheckInput", finding: Finding) -> bool:
    """Whether the tile is frozen only if today counts, though the site's daily update may be yet to come."""
    return (
        finding.measure == FROZEN
        and day.is_within(WHOLE_DAY_HOURS)
        and finding.figures["days"] == finding.figures["allowed"] + 1
    )


def _activity(day: "CheckInput", changes: "ChangeCounts") -> Activity:
    size = len(day.records)
    busy = max(LEAST_VALUES, BUSY_SHARE * size)
    return Activity(
        day.extraction.day,
        changed=round(changes.records / max(1, size), 6),
        new=round((size - day.carried_over) / max(1, size), 6),
        gone=round(day.departed_share, 6),
        busy_fields=tuple(name for name, count in changes.by_field.items() if count >= busy),
        checksums=changes.checksums,
        pages_checksum=changes.pages_checksum,
        updated=day.extraction.crawl.updated,
    )


def _days_without_change(
    past: Sequence[Activity], today: date, changed: Callable[[Activity, Activity], bool]
) -> tuple[int, int]:
    """For how many days up to today nothing has `changed`, and the longest such run of days before that."""
    since, longest = past[0].day, 0
    for before, each in pairwise(past):
        if changed(before, each):
            since, longest = each.day, max(longest, (before.day - since).days)
    return (today - since).days, longest


def _records_changed(_: Activity, day: Activity) -> bool:
    return day.changed > 0


def _pages_changed(before: Activity, day: Activity) -> bool:
    return before.pages_checksum != day.pages_checksum


def _frozen(day: "CheckInput", today: Activity, past: Sequence[Activity]) -> Finding | None:
    """Judges a day on which no record has changed."""
    has_timestamp = bool(today.updated and past[-1].updated)
    most = day.thresholds.max_frozen_days
    if has_timestamp and today.updated != past[-1].updated:
        return None
    if most is not None:
        days, _ = _days_without_change(past, today.day, _records_changed)
        found = _Unchanged(days, most, most) if any(each.changed for each in past) else None
    elif has_timestamp:
        found = _by_timestamp(today, past)
    else:
        found = max(
            filter(None, [_by_records(today, past), _by_pages(today, past)]),
            key=lambda each: (each.days > each.allowed, each.days > each.usual),
            default=None,
        )
    if found is None or found.days <= found.usual:
        return None
    figures: FindingFigures = {"rows": len(day.records), "days": found.days, "allowed": found.allowed}
    if has_timestamp:
        figures["updated"] = str(today.updated)
    state = CheckState.FAILED if found.days > found.allowed else CheckState.WARNED
    return Finding(
        FROZEN, state, found.days, figures=figures, pages=day.listing_pages, step=NextStep.RUN_AGAIN
    )


def _by_timestamp(today: Activity, past: Sequence[Activity]) -> _Unchanged | None:
    """The site is frozen once its own timestamp has stayed the same for longer than it ever has."""
    stamped = [each for each in past if each.updated]
    if len({each.updated for each in stamped}) == 1:
        return None
    days, longest = _days_without_change(
        stamped, today.day, lambda before, day: before.updated != day.updated or day.changed > 0
    )
    allowed = longest if len(stamped) > LEAST_DAYS else max(longest, WEEKEND_DAYS)
    return _Unchanged(days, allowed, allowed)


def _by_pages(today: Activity, past: Sequence[Activity]) -> _Unchanged | None:
    """Pages whose bytes used to change even when no record did have a timestamp in them somewhere."""
    only_pages = sum(_pages_changed(before, day) and not day.changed for before, day in pairwise(past))
    if _pages_changed(past[-1], today) or only_pages < LEAST_DAYS:
        return None
    days, longest = _days_without_change(past, today.day, _pages_changed)
    allowed = max(WEEKEND_DAYS, 2 * longest)
    return _Unchanged(days, allowed, allowed)


def _by_records(today: Activity, past: Sequence[Activity]) -> _Unchanged | None:
    """A busy tile must change every day. An active one may pause for a long weekend, and any other for ever."""
    if len(past) > LEAST_DAYS and min(each.changed for each in past[1:]) >= BUSY_SHARE:
        return _Unchanged((today.day - past[-1].day).days, 0, 0)
    days, longest = _days_without_change(past, today.day, _records_changed)
    before = [each.changed > 0 for each in past[1:] if (today.day - each.day).days >= days]
    if len(before) < LEAST_DAYS or sum(before) < ACTIVE_SHARE * len(before):
        return None
    usual = max(longest, WEEKEND_DAYS) + 2
    return _Unchanged(days, usual, round(HEADROOM * usual))


def _frozen_field(day: "CheckInput", field: str, past: Sequence[Activity]) -> Finding | None:
    """Judges a field with no change, on a day when other fields have some."""
    busy = len(past) > LEAST_DAYS and all(field in each.busy_fields for each in past[1:])
    if not busy or day.carried_over < LEAST_VALUES or day.thresholds.max_frozen_days is not None:
        return None
    figures = {"rows": day.carried_over, "days": (day.extraction.day - past[-1].day).days, "allowed": 0}
    return Finding(
        FROZEN, CheckState.FAILED, 1, field, figures, pages=day.listing_pages, step=NextStep.REPAIR
    )


def _old_copy(day: "CheckInput", today: Activity, past: Sequence[Activity], changed: int) -> Finding | None:
    """A site that changes on most days does not return to exactly the values of an earlier day."""

    def has_todays_values(other: Activity) -> bool:
        shared = other.checksums.keys() & today.checksums.keys()
        return len(shared) > 1 and all(other.checksums[name] == today.checksums[name] for name in shared)

    then = next(filter(has_todays_values, reversed(past[:-1])), None)
    if then is None or changed < LEAST_REVERTED:
        return None
    changing = [each for each in past[1:] if each.changed]
    timestamp_went_back = bool(today.updated) and today.updated == then.updated != past[-1].updated
    has_cycles = len({tuple(each.checksums.items()) for each in changing}) < len(changing)
    if not timestamp_went_back and (has_cycles or len(changing) < max(LEAST_DAYS, ACTIVE_SHARE * len(past))):
        return None
    figures = {"rows": len(day.records), "day": str(then.day)}
    return Finding(
        OLD_COPY, CheckState.FAILED, 1, figures=figures, pages=day.listing_pages, step=NextStep.RUN_AGAIN
    )


def _frozen_sentence(finding: Finding) -> str:
    figures = finding.figures
    records = counted(figures["rows"], "record")
    if finding.field:
        return f"{finding.field} changed in none of {records}; it changes in most of them every day."
    said = f"The site may be serving a frozen copy: none of {records} has changed in {counted(figures['days'], 'day')}"
    if "updated" in figures:
        said += f", nor has the site's own timestamp {quoted_value(figures['updated'])}"
    return f"{said}."


def _old_copy_sentence(finding: Finding) -> str:
    records = counted(finding.figures["rows"], "record")
    return f"The site may be serving an old copy: all {records} are again exactly as on {finding.figures['day']}."


def _updated_missing_sentence(_: Finding) -> str:
    return "`listing.updated` matches nothing, so a frozen copy cannot be told from a quiet day."


SENTENCES = {
    FROZEN: _frozen_sentence,
    OLD_COPY: _old_copy_sentence,
    UPDATED_MISSING: _updated_missing_sentence,
}
