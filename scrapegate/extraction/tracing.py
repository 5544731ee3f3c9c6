"""What every anchor matched, so that a user can see why a field is empty."""

from typing import Literal

from msgspec import Struct

from scrapegate.anchors import Anchor, Match
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.deciding import MAX_CANDIDATES, MAX_RAW_LENGTH
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.results import FieldResult
from scrapegate.extraction.sides import matches_for, normalise
from scrapegate.page.document import Scope
from scrapegate.page.markup.visible import describe
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.source.items import Items
from scrapegate.values.spec import ValueSpec


class MatchTrace(Struct, frozen=True):
    raw: str
    element: str | None
    # The value, or why there is none.
    outcome: str


class AnchorTrace(Struct, frozen=True):
    anchor: str
    tier: int
    side: Literal["typed", "rendered"]
    # Whether it decided its side, as the first anchor there with a candidate, or cross-checked that one.
    used: bool
    matches: list[MatchTrace]
    note: str = ""


def trace(
    source: Source, page: Page, items: Items | None = None, *, is_detail: bool = False
) -> dict[str, list[AnchorTrace]]:
    """What every anchor of every field matched, even unused anchors. With `items`, in the first item."""
    document = parse_for(source, page, items)
    scope: Scope = document
    problem = document.problem
    if items is not None:
        try:
            scope = find_items(document, items, source.fields.values(), is_detail=is_detail)[0]
        except IndexError:
            problem = "`items` matched nothing"
        except UnreadablePage as error:
            problem = str(error)
    return {name: _trace_field(scope, spec, problem) for name, spec in source.read_fields.items()}


def trace_model(anchor: Anchor, result: FieldResult) -> AnchorTrace:
    """A model is not asked again for a trace, so this is made of the field's result."""
    is_used = result.anchor == anchor.name
    outcome = (
        f"{result.text} {result.unit or ''}".rstrip() if result.text else f"{result.status}: {result.note}"
    )
    matches = [MatchTrace(result.raw, None, outcome)] if is_used and result.raw else []
    note = "" if matches else result.note if is_used else "not asked"
    return AnchorTrace(anchor.name, anchor.tier, "rendered", bool(matches), matches, note)


def _trace_field(scope: Scope, spec: FieldSpec, problem: str) -> list[AnchorTrace]:
    traces = []
    for anchors in spec.ladder:
        kinds_read: set[str] = set()
        for anchor, parsing in anchors:
            matches = [] if problem else matches_for(spec, anchor, scope)
            is_due = not kinds_read or bool(anchor.cross_check and anchor.kind not in kinds_read)
            if used := is_due and any(not match.skipped for match in matches):
                kinds_read.add(anchor.kind)
            shown = sorted(matches, key=lambda match: bool(match.skipped))[:MAX_CANDIDATES]
            note = "" if matches else "no match"
            if more := len(matches) - len(shown):
                note = f"and {more} more"
            traces.append(
                AnchorTrace(
                    anchor.name,
                    anchor.tier,
                    "typed" if anchor.tier == 1 else "rendered",
                    used,
                    [_trace_match(match, anchor, parsing or spec, scope) for match in shown],
                    problem or note,
                )
            )
    return traces


def _trace_match(match: Match, anchor: Anchor, spec: ValueSpec, scope: Scope) -> MatchTrace:
    if match.skipped:
        outcome = f"skipped: {match.problem or match.skipped}"
    elif value := (candidate := normalise(match, anchor, spec, scope)).value:
        outcome = f"{value.text[:MAX_RAW_LENGTH]} {value.unit or ''}".rstrip()
    else:
        outcome = f"{candidate.status}: {candidate.note}"
    element = None if match.element is None else describe(match.element)
    return MatchTrace(text_of(match.raw)[:MAX_RAW_LENGTH], element, outcome)
