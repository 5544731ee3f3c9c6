"""`null_rates`: few rows are lost, and no field loses its values.

This module judges row loss: rows that are quarantined, gone, blocked or failed, and items that the crawl never saw.
A page with no `detail_items` is a loss only of the records that it had when the tile was last published.
The measures `lost`, `emptied` and `absent` judge the fields.
"""

from collections import Counter
from collections.abc import Iterator
from functools import partial
from statistics import median
from typing import TYPE_CHECKING

from msgspec.structs import replace

from scrapegate.checks.rules import Check, CheckContext
from scrapegate.checks.structs.assessment import Assessment, Waivers
from scrapegate.checks.structs.baseline import Baseline
from scrapegate.checks.structs.phrases import count_among
from scrapegate.checks.structs.verdict import UNANSWERED, CheckState, Finding, FindingFigures, NextStep
from scrapegate.crawl.summary import NO_ITEMS, REJECTED, Completeness, RowStatus
from scrapegate.extraction.results import Status
from scrapegate.source.items import in_no_item
from scrapegate.source.sql import UNDECIDED_WHERE
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.checks.structs.check_input import CheckInput

# The finding's stored name.
ROW_LOSS = "thinning"
LOST = (*REJECTED, RowStatus.GONE)
_IN_NO_ITEM = "in_no_item"
# From this many pages without items, and this share of them, the check warns.
_LEAST_ITEMLESS, _ITEMLESS_SHARE = 3, 0.1
_CAUSE, _RULE = "cause:", "rule:"
_CAUSE_PHRASES = {
    "short_of_total": "short of the site's total",
    "required_field": "without a required field",
    "key": "without a key",
    "displaced": "displaced by repeats on the listing",
    "host_stopped": "not requested after refusals",
    "challenge": "behind a bot challenge",
    "login": "behind a login",
    "login_refused": "behind a login that was refused",
    "login_failed": "behind a login that failed",
    "proxy": "lost at the proxy",
    "proxy_refused": "refused by the proxy",
    "blocked_text": "behind a block page",
    "robots": "barred by robots.txt",
    "key_conflict": "sharing a key",
    UNDECIDED_WHERE: "for which `where` cannot be decided; the table `quarantine` says what to add to it",
    NO_ITEMS: "on pages where `detail_items` now finds nothing",
}


def assess(context: CheckContext) -> Assessment:
    day = context.day
    causes, without_rows = day.causes(*LOST), _losses_without_rows(day)
    causes.update(without_rows)
    lost, size = causes.total(), day.found + without_rows.total()
    allowed = day.allowed_row_loss(without_rows.total()) + usual_breaks(day)

    def remember(baseline: Baseline, waivers: Waivers) -> Baseline:
        if ROW_LOSS in waivers.excused:
            return baseline
        earlier = () if ROW_LOSS in waivers.accepted else baseline.listings[-2:]
        return replace(baseline, listings=(*earlier, {"rows": day.found} | _listing_counts(day)))

    findings = [_finding(day, +causes, size, allowed)] if lost > allowed else []
    all_well = f"{lost:,} of {counted(size, 'row')} are lost or quarantined; at most {allowed:,} expected."
    return Assessment([*_unanswered(day), *findings, *_item_warnings(day)], all_well, remember)


def _unanswered(day: "CheckInput") -> Iterator[Finding]:
    """Even one holds the tile, with or without history: the page may have the value, and a null would replace it."""
    if (usage := day.extraction.model) and usage.unanswered:
        figures: FindingFigures = {"count": usage.unanswered, "reason": usage.problem}
        yield Finding(UNANSWERED, CheckState.FAILED, 1.0, figures=figures, step=NextStep.REPARSE)


def _losses_without_rows(day: "CheckInput") -> Counter[str]:
    """By cause, the lost items that have no row of their own."""
    has_total = day.extraction.crawl.stated_total is not None
    losses = Counter({"short_of_total" if has_total else "displaced": unseen_items(day)})
    if pages := day.item_pages:
        losses.update(pages.correction)
        losses[NO_ITEMS] = len(pages.emptied)
    return losses


def unseen_items(day: "CheckInput") -> int:
    """How many items the crawl never saw.

    That is the shortfall from the site's total. With no total, it is the items whose place was taken by duplicates,
    as under an unstable sort. What the tile usually has does not count: some sites always overstate their total, or
    list a promoted item twice.
    """
    crawl, today, usual = day.extraction.crawl, _listing_counts(day), partial(_usual, day)

    # `completeness` judges an incomplete crawl, and a gap in an increment keeps the watermark back.
    if crawl.completeness is Completeness.INCOMPLETE or day.extraction.incremental:
        return 0
    if crawl.stated_total is not None:
        return crawl.as_rows(max(0, today.get("short", 0) - usual("short")))
    return max(0, min(today.get("repeats", 0) - usual("repeats"), usual("rows") - day.found))


def _usual(day: "CheckInput", name: str) -> int:
    return round(median([counts.get(name, 0) for counts in day.baseline.listings[-3:]] or [0]))


def usual_breaks(day: "CheckInput") -> int:
    """How many of the rows that break a rule are a site's steady few. A first day shows how many there are."""
    most = int(max(1, 2 * day.thresholds.max_row_loss * day.found))
    return min(_breaks(day), most, _usual(day, "breaks") if day.baseline.listings else most)


def _breaks(day: "CheckInput") -> int:
    causes = day.causes(RowStatus.QUARANTINED) if day.source.rules else {}
    return sum(count for cause, count in causes.items() if cause in day.source.rules)


def _listing_counts(day: "CheckInput") -> dict[str, int]:
    """The shortfall from the site's total, the duplicates and the rows that break a rule, under their stored names."""
    crawl = day.extraction.crawl
    counts = {
        "short": (crawl.stated_total or 0) - (crawl.found if day.source.detail_items else day.found),
        "repeats": crawl.repeats + day.status_counts[RowStatus.DUPLICATE],
        "breaks": _breaks(day),
    }
    return {name: count for name, count in counts.items() if count > 0}


def _finding(day: "CheckInput", causes: Counter[str], size: int, allowed: int) -> Finding:
    extraction, lost = day.extraction, causes.total()
    figures: FindingFigures = {"count": lost, "among": size, "allowed": allowed}
    for cause in sorted(causes, key=lambda cause: (-causes[cause], cause)):
        figures[f"{_CAUSE}{_RULE if cause in day.source.rules else ''}{cause}"] = causes[cause]

    # If one required field explains half of the loss, its anchors probably need a repair.
    required = [name for name, info in extraction.fields.items() if info.required or name in extraction.key]
    gaps = {name: len(day.read) - day.field_figures[name].statuses.get(Status.FOUND, 0) for name in required}
    worst, step = max(gaps, key=gaps.__getitem__, default=""), NextStep.RUN_AGAIN
    if 2 * gaps.get(worst, 0) >= lost:
        figures["repair"], step = worst, NextStep.REPAIR
    emptied = day.item_pages.emptied.unique()[:2].to_pylist() if day.item_pages else []
    pages = (*emptied, *day.pages_with(*LOST)) or day.listing_pages
    return Finding(ROW_LOSS, CheckState.FAILED, lost / size, figures=figures, pages=pages, step=step)


def _item_warnings(day: "CheckInput") -> Iterator[Finding]:
    """Signs that `detail_items` or its fields were never right, which no comparison with the past can show."""
    if not (pages := day.item_pages):
        return
    own = {name: spec for name, spec in day.source.read_fields.items() if spec.is_of_detail_item}
    count = len(pages.itemless)
    # Many products have no reviews, but nearly all have an offer.
    has_prices = any(spec.element_type.is_price for spec in own.values())
    is_many = has_prices and count >= max(_LEAST_ITEMLESS, _ITEMLESS_SHARE * pages.read_count)
    if is_many or 0 < count == pages.read_count:
        figures: FindingFigures = {"count": count, "among": pages.read_count}
        examples = tuple(pages.itemless["_url"][:2].to_pylist())
        yield Finding(NO_ITEMS, CheckState.WARNED, count / pages.read_count, figures=figures, pages=examples)
    published = day.past.records.column_names if day.past.records else ()
    for name in own:
        field = day.field_figures.get(name)
        if field and f"{name}.status" not in published and field.statuses.keys() == {Status.MISSING}:
            yield Finding(_IN_NO_ITEM, CheckState.WARNED, 1.0, name, pages=day.pages_with(*RowStatus)[:1])


def _no_items(finding: Finding) -> str:
    return (
        f"`detail_items` finds nothing on {count_among(finding.figures, 'page')}, which give no records. "
        "If they do have items, make it match those too."
    )


def _no_answer(finding: Finding) -> str:
    return f"The model has left {counted(finding.figures['count'], 'question')} unanswered."


def _cause_phrase(cause: str) -> str:
    if cause.startswith(_RULE):
        return f"breaking the rule {cause.removeprefix(_RULE)}"
    return _CAUSE_PHRASES.get(cause) or cause.replace("http_", "with HTTP ").replace("_", " ")


def _row_loss(finding: Finding) -> str:
    figures = finding.figures
    causes = {name.removeprefix(_CAUSE): count for name, count in figures.items() if name.startswith(_CAUSE)}
    listed = ", ".join(f"{count:,} {_cause_phrase(cause)}" for cause, count in causes.items())
    return f"{count_among(figures, 'row')} are lost or quarantined; at most {figures['allowed']:,} expected ({listed})."


CHECK = Check(
    "No field is absent more often than usual, and few rows are lost or quarantined.",
    assess,
    sentences={
        ROW_LOSS: _row_loss,
        UNANSWERED: _no_answer,
        NO_ITEMS: _no_items,
        _IN_NO_ITEM: lambda finding: in_no_item(str(finding.field)),
    },
    may_recur=[ROW_LOSS],
    position=3,
)
