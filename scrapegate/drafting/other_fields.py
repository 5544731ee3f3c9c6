"""Makes fields of the facts that differ from record to record, and joins those that are stated twice."""

from collections.abc import Sequence
from dataclasses import replace

from scrapegate.drafting.facts import Fact, facts
from scrapegate.drafting.sampling import MAY_BE_CONSTANT, FieldDraft, Sample, is_constant
from scrapegate.drafting.value_types import infer_type
from scrapegate.extraction.results import Agreement, FieldResult, Status
from scrapegate.repair.suggest.trials import TrialRecord
from scrapegate.values.text import folded

_MOST_FIELDS = 14
_CARDS_SEARCHED, _PAGES_SEARCHED = 20, 3
# A fact that fewer records have is seldom worth a column. A range of prices is.
_LEAST_SHARE = 0.3
_LONGEST_FACT = 300


def with_other_fields(fields: list[FieldDraft], sample: Sample) -> list[FieldDraft]:
    """`fields`, and after them those of the pages' and the cards' facts."""
    found = {field.name: field for field in fields}
    read = [field.read(side) for field in fields for side in (sample.cards, sample.pages)]
    for side, records, most in (
        ("detail", sample.pages, _PAGES_SEARCHED),
        ("listing", sample.cards, _CARDS_SEARCHED),
    ):
        scopes = [scope for record in records if (scope := record.card or record.page)]
        drafted = {repr(fact): fact for scope in scopes[:most] for fact in facts(scope, sample.frame(scope))}
        for fact in drafted.values():
            if not (field := _field_of(fact, records)):
                continue
            if sample.card_count and sample.page_count:
                field.settings |= {"from": side}
            if field.name in found:
                is_settled = any(field.name == each.name for each in fields)
                found[field.name] = (
                    found[field.name] if is_settled else _joined(found[field.name], field, sample)
                )
            elif len(found) < _MOST_FIELDS:
                results = field.read(records)
                if (fact.type) or not any(_repeats(results, other) for other in read):
                    found[field.name] = field
                    read.append(results)
    return list(found.values())


def _field_of(fact: Fact, records: Sequence[TrialRecord]) -> FieldDraft | None:
    """None unless enough records state the fact, and not all alike."""
    scopes = [scope for record in records if (scope := record.card or record.page)]
    choices = [
        FieldDraft(fact.name, {"type": fact.type} if fact.type else {}, [each]) for each in fact.anchors
    ]
    tried = [(field, field.read(records)) for field in choices]
    if not tried:
        return None
    field, results = max(tried, key=lambda each: sum(result.text is not None for result in each[1]))
    several = sum(result.status is Status.AMBIGUOUS for result in results)
    if several and fact.name in ("tags", "category", "author"):
        field = replace(field, settings={"type": "list[text]"})
        results = field.read(records)
    texts = [result.text for result in results if result.text is not None]
    if fact.type == "money":
        return field if texts else None
    is_the_site_s = is_constant(texts) and fact.name not in MAY_BE_CONSTANT
    if is_the_site_s or len(texts) <= _LEAST_SHARE * len(scopes) or len(texts) == 1 < len(scopes):
        return None
    if field.settings:
        return field
    if 4 * several > len(texts) or (
        fact.name not in ("description", "text") and max(map(len, texts)) > _LONGEST_FACT
    ):
        return None
    if all("T00:00:00" in text for text in texts):
        return replace(field, settings={"type": "date"})
    is_typed = all(result.tier == 1 for result in results if result.text)
    typed = infer_type(fact.name, texts, scopes[0].document.locale, typed=is_typed)
    return replace(field, settings=typed.settings, doubts=typed.doubts)


def _repeats(results: Sequence[FieldResult], others: Sequence[FieldResult]) -> bool:
    """Whether the fact is only another field again, perhaps with a label or a few more words."""
    pairs = [(one, other) for one, other in zip(results, others, strict=True) if one.text and other.text]

    def is_same(one: FieldResult, other: FieldResult) -> bool:
        shorter, longer = sorted((folded(each.raw or "") for each in (one, other)), key=len)
        return one.value == other.value or (shorter in longer and 2 * len(shorter) > len(longer))

    return 2 * len(pairs) > sum(each.text is not None for each in results) and all(
        is_same(*pair) for pair in pairs
    )


def _joined(first: FieldDraft, second: FieldDraft, sample: Sample) -> FieldDraft:
    """The first with the second's anchor too, if that confirms its values and changes none."""
    settings, anchors = dict(first.settings), second.anchors
    if is_elsewhere := settings.get("from") != second.settings.get("from"):
        if settings.pop("from", None) is None:
            return first
        anchors = [each | {"near": "heading"} for each in anchors]
    both = replace(
        first,
        settings=settings,
        anchors=first.anchors + [each for each in anchors if each not in first.anchors],
        comment="stated twice",
    )
    before, after = first.read(sample.records), both.read(sample.records)
    alone = replace(second, settings=settings | {"from": second.settings.get("from", "both")}).texts(
        sample.records
    )
    shared = [(old.text, text) for old, text in zip(before, alone, strict=True) if old.text and text]
    changes = any(old.text not in (None, new.text) for old, new in zip(before, after, strict=True))
    confirms = is_elsewhere or any(
        new.agreement is Agreement.AGREE and old.agreement is not Agreement.AGREE
        for old, new in zip(before, after, strict=True)
    )
    # A summary or a picture is often cut to fit its place, on some records only.
    is_cut = first.name in ("description", "image")
    return both if shared and confirms and not changes and not is_cut else first
