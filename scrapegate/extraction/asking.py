"""Reads fields with their `model` anchors. A model may point at visible text, and nothing else that it says counts."""

from collections import defaultdict
from collections.abc import Mapping, Sequence

from msgspec.structs import replace

from scrapegate.anchors import Anchor, Match
from scrapegate.extraction.deciding import read_quotations
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.questions import Answer, Ask, Query, Question, Unanswered
from scrapegate.extraction.quotations import matches_of
from scrapegate.extraction.results import FieldResult, FieldResults, Item, Status
from scrapegate.extraction.surroundings import find_in_scope
from scrapegate.page.document import Scope
from scrapegate.page.passage import Passage
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.source.model_settings import ModelSettings

# A page or an item, and the fields that are wanted from it.
Wanted = tuple[Scope, Mapping[str, FieldSpec]]

_NO_TEXT = "there is no visible text to ask the model about"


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
    matches = matches_of(answer.quotations, scope, spec, passage)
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
