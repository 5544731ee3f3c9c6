"""Reads fields with their `model` anchors. A model may point at visible text, and nothing else that it says counts."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

import regex
from msgspec.structs import replace

from scrapegate.anchors import Anchor, Match
from scrapegate.anchors.base import BLANK
from scrapegate.extraction.deciding import read_quotations
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.questions import Answer, Ask, Query, Question, Unanswered
from scrapegate.extraction.results import FieldResult, FieldResults, Item, Status
from scrapegate.extraction.surroundings import find_in_scope
from scrapegate.page.document import Scope
from scrapegate.page.passage import Passage
from scrapegate.page.response import Page
from scrapegate.source.fields import FieldSpec
from scrapegate.source.model import Source
from scrapegate.source.model_settings import ModelSettings
from scrapegate.values.text import is_blank
from scrapegate.wording import quoted

# A page or an item, and the fields that are wanted from it.
Wanted = tuple[Scope, Mapping[str, FieldSpec]]

_NO_TEXT = "there is no visible text to ask the model about"
_SIGN_BEFORE = regex.compile(r"(?<!\d ?)\b[A-Z]{1,3}\p{Sc} ?\Z|(?<!\d ?)\p{Sc} ?\Z")
_SIGN_AFTER = regex.compile(r" ?\p{Sc}(?! ?\d)")


def to_ask(source: Source, record: FieldResults, card: Item | None) -> dict[str, FieldSpec]:
    """The fields to ask of a record's `card`, or else of its detail page: those with no candidate so far.

    A field that both could have is asked of the detail page.
    """
    read_from = ("detail", "both") if card is None else ("listing",) if card.link else ("listing", "both")
    return {
        name: spec
        for name, spec in source.asked_fields.items()
        if spec.read_from in read_from and record[name].status is Status.MISSING
    }


def answer_page(
    source: Source, page: Page, is_detail: bool, items: list[Item], records: list[FieldResults], ask: Ask
) -> None:
    """Fills in the `records` that were made of one page's `items`."""
    assert source.model
    specs = [
        to_ask(source, record, None if is_detail else item)
        for item, record in zip(items, records, strict=True)
    ]
    if any(specs):
        wanted = list(zip(scopes_in(source, page, is_detail), specs, strict=True))
        for record, results in zip(records, ask_fields(source.model, wanted, ask), strict=True):
            record |= results


def scopes_in(source: Source, page: Page, is_detail: bool) -> list[Scope]:
    """The scope of each item that an earlier reading of the page gave."""
    items = source.listing.items if source.listing and not is_detail else source.detail_items
    document = parse_for(source, page, items)
    return find_items(document, items, source.fields.values(), is_detail=is_detail) if items else [document]


def ask_fields(settings: ModelSettings, wanted: Sequence[Wanted], ask: Ask) -> list[FieldResults]:
    """For each scope, the results of its fields. All the questions about one text go in one query."""
    asked = [
        {name: (_passage(scope, spec, settings), _question(name, spec)) for name, spec in specs.items()}
        for scope, specs in wanted
    ]
    by_text = defaultdict[str, list[Question]](list)
    for fields in asked:
        for passage, question in fields.values():
            if passage.text:
                by_text[passage.text].append(question)
    queries = [Query(text, tuple(dict.fromkeys(questions))) for text, questions in by_text.items()]
    answers = dict(zip(by_text, ask(queries), strict=True)) if queries else {}
    return [
        {
            name: _result(scope, specs[name], passage, answers[passage.text][question])
            if passage.text
            else FieldResult(Status.MISSING, type=specs[name].type_name, note=_NO_TEXT)
            for name, (passage, question) in fields.items()
        }
        for (scope, specs), fields in zip(wanted, asked, strict=True)
    ]


def _question(name: str, spec: FieldSpec) -> Question:
    assert spec.asked
    return Question(name, spec.asked.target, spec.is_list)


def _passage(scope: Scope, spec: FieldSpec, settings: ModelSettings) -> Passage:
    def whole(_: Anchor, region: Scope) -> list[Match]:
        return [Match("", region.element)]

    assert spec.asked
    regions = tuple(
        each.element for each in find_in_scope(spec.asked, scope, whole) if each.element is not None
    )
    text_filter = spec.asked.text_filter(scope)
    return scope.document.once(
        (Passage, regions, text_filter), lambda: Passage.of(regions, text_filter, settings.max_characters)
    )


def _result(scope: Scope, spec: FieldSpec, passage: Passage, answer: Answer | Unanswered) -> FieldResult:
    assert spec.asked
    gap = FieldResult(Status.BLOCKED, type=spec.type_name, anchor=spec.asked.name)
    if isinstance(answer, Unanswered):
        return replace(gap, note=f"the model gave no answer. {answer.reason}")
    matches = [_quotation(each, spec, passage) for each in answer.quotations]
    result = read_quotations(scope, spec, [Match("", problem=answer.problem)] if answer.problem else matches)
    # The rest of the page may have the value, or more of a list.
    if passage.is_cut and (result.status is Status.MISSING or (spec.is_list and result.text)):
        note = (
            f"the model was sent only {len(passage.text):,} of the page's {len(passage.whole):,} characters; "
            "raise model.max_characters, or give the anchor a `scope`"
        )
        return replace(gap, status=Status.MALFORMED, note=note)
    if result.status is Status.MISSING:
        return replace(
            gap, status=Status.MISSING, note=result.note or "the model says that it is not on the page"
        )
    return result


def _quotation(answer: str, spec: FieldSpec, passage: Passage) -> Match:
    """The page's own text as a match, or a match whose `problem` is that the answer is no quotation."""
    if is_blank(answer) or answer.casefold().rstrip(".") == "not on the page":
        return Match(answer, skipped=BLANK)
    kind, found = spec.element_type, list(passage.occurrences(answer))
    if kind.is_number:
        found = [each for each in found if not re.search(r"\d\n[.,]?\d|\d[.,]\n\d", each[0])]
    said = f"the model answered {quoted(answer, 200)}"
    if not found:
        return Match(answer, problem=f"{said}, which is no quotation of the visible text")
    if kind.is_link and not answer.startswith(("http://", "https://")):
        return Match(answer, problem=f"{said}, which is no whole URL; it sees a link's text, not its target")
    is_bare = kind.is_price and not answer.strip("0123456789.,' ")
    signs = set(filter(None, map(_sign_beside, found))) if is_bare else set()
    return Match(found[0][0], unit=signs.pop() if len(signs) == 1 else None)


def _sign_beside(number: re.Match[str]) -> str | None:
    """The currency sign that a quotation of the bare number leaves out."""
    text, (start, end) = number.string, number.span()
    sign = _SIGN_BEFORE.search(text[max(0, start - 8) : start]) or _SIGN_AFTER.match(text[end : end + 4])
    return sign[0].strip() if sign else None
