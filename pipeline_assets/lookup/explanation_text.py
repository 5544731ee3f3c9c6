"""An explanation as lines of text. Scraped text is quoted and kept to one line, so it cannot pass for a message."""

from collections.abc import Iterator

from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.lookup.explanation import (
    ChangeEvent,
    Explanation,
    FieldEvidence,
    RecordState,
    StoredRow,
)
from scrapegate.table.causes import Cause
from scrapegate.wording import one_line, quoted, truncated

_LONGEST_TEXT = 200
_CAUSES: dict[str, str] = {
    Cause.SITE: "on the site",
    Cause.REPARSE: "by a re-parse",
    Cause.SOURCE_FILE: "along with the source file",
    Cause.FILTER: "by the filter",
    Cause.BLOCKED: "as a page did not arrive on one of the two days",
}
_OTHER_SIDE_ABSENT = {
    "typed_only": "nothing usable on the visible page",
    "rendered_only": "nothing usable in the structured data",
}


def headline(explanation: Explanation) -> str:
    return f"{explanation.source} {explanation.tile} {one_line(explanation.key or '(no key)')}: {_state(explanation)}"


def _state(explanation: Explanation) -> str:
    if explanation.state is RecordState.PUBLISHED:
        return f"published for {explanation.published_day}"
    if explanation.state in (RecordState.REJECTED, RecordState.FILTERED):
        return (
            f"{explanation.unpublished[0].status} on {explanation.published_day}, so it is not in `records`"
        )
    if explanation.state is RecordState.UNPUBLISHED:
        return f"not published: it is only in the {explanation.verdict} day {explanation.day}"
    if explanation.state is RecordState.REMOVED and explanation.removed:
        return f"removed {_CAUSES[explanation.removed.cause]} on {explanation.removed.day}"
    return f"not seen on {explanation.published_day}, and not known to be removed"


def details(explanation: Explanation) -> Iterator[str]:
    """The lines below the headline: each row's page, and then each field."""
    if explanation.hidden:
        yield f"  {explanation.hidden}"
    if explanation.failed:
        has_key = any(each.day == explanation.day for each in explanation.unpublished)
        checks = ", ".join(each["check"] for each in explanation.failed)
        yield (
            f"  The rows of {explanation.day} are held by {checks}{'' if has_key else ', and lack this key'}. "
            f"See `scrapegate status {explanation.source}`."
        )
    current = explanation.state is RecordState.PUBLISHED
    rows = (
        [("published" if current else "last published", explanation.published)]
        if explanation.published
        else []
    )
    rows += [(_label(explanation, each), each) for each in explanation.unpublished]
    for label, each in rows:
        yield ""
        yield from _page(label, each)
    for name in dict.fromkeys(name for _, each in rows for name in each.fields):
        yield ""
        yield from _field(explanation, name, rows)


def _label(explanation: Explanation, row: StoredRow) -> str:
    return explanation.verdict.value if row.status == RowStatus.RECORD else row.status


def _page(label: str, row: StoredRow) -> Iterator[str]:
    yield f"{label.capitalize()}, {row.day}"
    yield from _facts(
        {
            "reason": row.reason and f"{row.reason}: {row.detail}",
            "page": row.url,
            "listed on": row.listing_url if row.listing_url != row.url else None,
            "fetched": f"{row.fetched_at:%Y-%m-%d %H:%M:%S} UTC",
            "sha256": row.sha256,
            "template": row.template,
        }
    )


def _field(explanation: Explanation, name: str, rows: list[tuple[str, StoredRow]]) -> Iterator[str]:
    """A field in the first of the labelled `rows`, its changes, and how the later rows differ."""
    readings = [(label, each, each.fields[name]) for label, each in rows if name in each.fields]
    _, row, first = readings[0]
    yield f"{name}: {_value(first.value, first.unit, first.status)}"
    yield from _evidence(first)
    if row is explanation.published:
        changes = explanation.changes.get(name, [])
        for label, change in zip(("changed", "before that"), changes, strict=False):
            yield from _facts({label: _change(change)})
        if not changes:
            since = (
                f"since it was added on {explanation.added.day}"
                if explanation.added
                else "in the days that are kept"
            )
            yield from _facts({"changed": f"not {since}"})
    for label, later, evidence in readings[1:]:
        if evidence == first:
            yield f"  {label}, {later.day}: the same"
        else:
            yield f"  {label}, {later.day}: {_value(evidence.value, evidence.unit, evidence.status)}"
            yield from (f"  {line}" for line in _evidence(evidence))


def _evidence(evidence: FieldEvidence) -> Iterator[str]:
    other = _OTHER_SIDE_ABSENT.get(evidence.agreement or "")
    if evidence.other is not None:
        remark = other or f"{evidence.agreement}s"  # "agrees" or "disagrees"
        other = f"{_quoted(evidence.other)} ({remark})"
    yield from _facts(
        {
            "anchor": evidence.anchor
            and evidence.anchor + (f" (tier {evidence.tier})" if evidence.tier else ""),
            "element": evidence.element,
            "raw text": evidence.raw and _quoted(evidence.raw),
            "other side": other,
            "candidates": ", ".join(map(_quoted, evidence.candidates or ())),
            "note": evidence.note,
        }
    )


def _change(change: ChangeEvent) -> str:
    old = _value(change.old_value, change.old_unit, change.old_status)
    return f"{change.day}, {_CAUSES[change.cause]}, from {old}" + (
        f" (run of {change.run_at:%Y-%m-%d %H:%M} UTC)" if change.run_at else ""
    )


def _value(value: str | None, unit: str | None, status: str | None) -> str:
    if value is None:
        return f"- ({status})"
    # A datetime's unit is its offset, which its text already has.
    return one_line(
        truncated(value, _LONGEST_TEXT)
        + (f" {unit}" if unit and not value.endswith(unit) and unit != "unknown" else "")
    )


def _facts(facts: dict[str, str | None]) -> Iterator[str]:
    """A labelled line for each fact that is not empty."""
    return (f"  {label:<12}{one_line(text)}" for label, text in facts.items() if text)


def _quoted(text: str) -> str:
    return quoted(text, _LONGEST_TEXT)
