"""Makes fields of the facts that differ from record to record, and joins those that are stated twice."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

import regex

from scrapegate.drafting.field_names import field_name
from scrapegate.drafting.fields.facts import USUAL_NAMES, Fact, facts
from scrapegate.drafting.fields.sampling import MAY_BE_CONSTANT, FieldDraft, Sample, is_constant
from scrapegate.drafting.value_types import infer_type
from scrapegate.extraction.results import Agreement, FieldResult, Status
from scrapegate.extraction.titles import is_cut_from
from scrapegate.page.document import Scope
from scrapegate.repair.suggest.captions import kept_to_its_line
from scrapegate.repair.suggest.trials import FieldDefinition, TrialRecord
from scrapegate.values.text import folded

_MOST_FIELDS = 14
_SEARCHED = {"detail": 3, "listing": 20}
_AMOUNT = regex.compile(r".{0,20}(?:\p{Sc} ?\d|\d ?\p{Sc})")
_LISTS = ("tags", "category", "author")
_PROSE = ("description", "text")
# A fact that fewer records have is seldom worth a column.
_LEAST_SHARE = 0.3
_LONGEST_FACT = 300


def with_other_fields(fields: list[FieldDraft], sample: Sample) -> list[FieldDraft]:
    """`fields` as they are, and after them those of the pages' and the cards' facts."""
    settled = {field.name: field for field in fields}
    found: dict[str, FieldDraft] = {}
    read = [field.read(side) for field in fields for side in (sample.cards, sample.pages)]
    for side, records in (("detail", sample.pages), ("listing", sample.cards)):
        scopes = [scope for record in records if (scope := record.card or record.page)]
        stated = (fact for scope in scopes[: _SEARCHED[side]] for fact in facts(scope, sample.frame(scope)))
        for fact in {repr(fact): fact for fact in stated}.values():
            if fact.name == "availability" and fact.name in settled:
                settled[fact.name] = _filled(settled[fact.name], fact, sample)
            if fact.name in settled or not (field := _field_of(fact, records, scopes)):
                continue
            if sample.card_count and sample.page_count:
                field.settings |= {"from": side}
            results = field.read(records)
            if fact.name in found:
                found[fact.name] = _joined(found[fact.name], field, sample)
            elif fact.type or not any(_repeats(results, other) for other in read):
                found[fact.name] = replace(field, name=field_name(fact.name, [*settled, *found]))
                read.append(results)
    usual_first = sorted(found.values(), key=lambda field: field.name not in USUAL_NAMES)
    return [*settled.values(), *usual_first][:_MOST_FIELDS]


def _filled(field: FieldDraft, fact: Fact, sample: Sample) -> FieldDraft:
    """A preset's field with one more anchor, if that gives more values, as for an item that is `Unavailable`."""
    longer = (replace(field, anchors=[*field.anchors, each]) for each in fact.anchors if "near" in each)
    return max([field, *longer], key=lambda each: sum(map(bool, each.texts(sample.opened))))


def _field_of(fact: Fact, records: Sequence[TrialRecord], scopes: Sequence[Scope]) -> FieldDraft | None:
    """None unless enough records state the fact, and not all alike."""
    if not (field := max(_choices(fact), key=lambda each: sum(map(bool, each.texts(records))), default=None)):
        return None
    several = sum(result.status is Status.AMBIGUOUS for result in field.read(records))
    if several and fact.name in _LISTS:
        field.settings = {"type": "list[text]"}
    texts = list(filter(None, field.texts(records)))
    if fact.type == "money":  # the ends of a range, which few products have
        return field if texts else None
    is_rare = len(texts) <= _LEAST_SHARE * len(scopes) or len(texts) == 1 < len(scopes)
    if is_rare or (is_constant(texts) and fact.name not in MAY_BE_CONSTANT):
        return None
    if field.settings:
        return field
    if 4 * several > len(texts) or (fact.name not in _PROSE and max(map(len, texts)) > _LONGEST_FACT):
        return None
    # An amount with no label is the price again, or a part of it.
    if (
        "css" in field.anchors[0]
        and fact.name != "salary"
        and 2 * sum(map(bool, map(_AMOUNT.match, texts))) > len(texts)
    ):
        return None
    if all("T00:00:00" in text for text in texts):
        return replace(field, settings={"type": "date"})
    is_typed = field.anchors[0].keys().isdisjoint({"css", "xpath", "label"})
    typed = infer_type(fact.name, texts, scopes[0].document.locale, typed=is_typed)
    if FieldDefinition(fact.name, typed.settings).base.element_type.is_prose:
        field.anchors = [kept_to_its_line(each, scopes[: _SEARCHED["detail"]]) for each in field.anchors]
    return replace(field, settings=typed.settings, doubts=typed.doubts)


def _choices(fact: Fact) -> Iterator[FieldDraft]:
    settings = {"type": fact.type} if fact.type else {}
    for anchor in fact.anchors:
        with suppress(ValueError):  # the loader refuses it, as it would a label with no words
            FieldDefinition(fact.name, settings).spec([anchor])
            yield FieldDraft(fact.name, dict(settings), [anchor])


def _repeats(results: Sequence[FieldResult], others: Sequence[FieldResult]) -> bool:
    """Whether the fact is only another field again, perhaps with a label or a few more words."""

    def is_same(one: FieldResult, other: FieldResult) -> bool:
        shorter, longer = sorted((folded(each.raw or "") for each in (one, other)), key=len)
        is_most_of = shorter in longer and 2 * len(shorter) > len(longer)
        return one.value == other.value or is_most_of or is_cut_from(one.text or "", other.text or "")

    same = [
        is_same(one, other) for one, other in zip(results, others, strict=True) if one.text and other.text
    ]
    # Only some cards have their page at hand, so the other field may have fewer values.
    ours, theirs = (sum(each.text is not None for each in side) for side in (results, others))
    return all(same) and 2 * len(same) > min(ours, max(theirs, 3))


def _joined(first: FieldDraft, second: FieldDraft, sample: Sample) -> FieldDraft:
    """The first with the second's anchor too, if that confirms its values and changes none."""
    # A summary or a picture is often cut to fit its place, and only on some records.
    if first.name in (*_PROSE, "image"):
        return first
    if second.settings.get("type") == "list[text]" != first.settings.get("type"):
        return second
    settings, (anchor,) = dict(first.settings), second.anchors
    is_on_the_card = settings.get("from") == "detail" and second.settings["from"] == "listing"
    if is_on_the_card:
        del settings["from"]
        anchor = anchor | {"near": "heading"}
    anchors = first.anchors + [anchor] * (anchor not in first.anchors)
    both = replace(first, settings=settings, anchors=anchors, comment="stated twice")
    before, after = first.read(sample.records), both.read(sample.records)
    if any(old.text not in (None, new.text) for old, new in zip(before, after, strict=True)):
        return first
    if is_on_the_card:
        confirms = any(old.text and text for old, text in zip(before, both.texts(sample.cards), strict=True))
    else:
        confirms = _agreements(after) > _agreements(before)
    return both if confirms else first


def _agreements(results: Sequence[FieldResult]) -> int:
    return sum(result.agreement is Agreement.AGREE for result in results)
