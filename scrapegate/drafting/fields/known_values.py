"""Turns values that are known for the sample into a field's anchors, on the cards and on the pages."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from decimal import Decimal
from itertools import product
from typing import NamedTuple

from scrapegate.drafting.fields.sampling import FieldDraft, Sample
from scrapegate.extraction.results import FieldResult, Status
from scrapegate.repair.suggest.drafts import drafts_for
from scrapegate.repair.suggest.naming import affinity
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition, Trial, TrialRecord
from scrapegate.values.text import folded
from scrapegate.values.value import value_of

# For each record, its value. None says that it has no single one.
Known = Sequence[str | Decimal | None]

_SCHEMA_KINDS = ("jsonld", "microdata", "meta")
_VISIBLE_KINDS = ("css", "label", "pattern")
# For a card's price that has no element of its own.
_ONLY_AMOUNT = ({"pattern": r"\p{Sc} ?\d[\d.,]*"}, {"pattern": r"\d[\d.,]*(?: \d{3}[\d.,]*)* ?\p{Sc}"})
# In a card with nothing but styling classes, only its font sets the title apart.
_FONT = re.compile(r"(?<!\S)(?:font-[a-z]+|text-(?:sm|base|lg|xl))(?!\S)")
_RECORDS_DRAFTED_FROM = 4
# A few records may seem to have no value and yet have one, as when words beside it read like a limit.
_STRAY_SHARE = 0.1


def _is_right(result: FieldResult, known: str | Decimal | None) -> bool:
    if result.text is None:
        return False
    return folded(result.text) == folded(known) if isinstance(known, str) else result.value == known


def tally(field: FieldDraft, records: Sequence[TrialRecord], known: Known) -> tuple[int, int]:
    """How many records the field reads right, and how many wrong."""
    results = field.read(records)
    right = sum(map(_is_right, results, known))
    return right, sum(result.text is not None for result in results) - right


class _Tried(NamedTuple):
    """An anchor, and the indexes of the records in which it matches, gives a value, and gives the known value."""

    anchor: AnchorDraft
    matched: set[int]
    found: set[int]
    right: set[int]
    # Higher for one that is likelier to hold on other records.
    merit: tuple[int, ...]


def ladder_for(field: FieldDraft, records: Sequence[TrialRecord], known: Known) -> list[AnchorDraft]:
    """One or two anchors that read the most known values and no wrong one. Records are all cards or all pages.

    A side is decided by its first anchor that matches, so a sale's `.special` can go before the usual `.price`.
    """
    tried: dict[str, _Tried] = {}
    best: tuple[_Tried, ...] = ()
    unread = wanted = {at for at, value in enumerate(known) if value is not None}
    for _ in range(_RECORDS_DRAFTED_FROM):
        if not unread:
            break
        for anchor in _drafts(field, records[at := min(unread)], str(known[at])):
            if repr(anchor) not in tried:
                tried[repr(anchor)] = _try(replace(field, anchors=[anchor]), records, known)
        # Words that stand beside the value in one record only are that record's, such as its name.
        usable = [
            each for each in tried.values() if len(each.right) > (len(wanted) > 1 and _is_worded(each.anchor))
        ]
        firsts = [each for each in usable if each.found == each.right]
        ladders = [*((each,) for each in usable), *product(firsts, usable)]
        sound = (
            each
            for each in ladders
            if wanted.isdisjoint(_stray(each)) and len(_stray(each)) <= _STRAY_SHARE * len(_right(each))
        )
        best = max(sound, key=_rank, default=())
        unread = unread - {at} - _right(best)
    return [each.anchor for each in best]


def _right(ladder: Sequence[_Tried]) -> set[int]:
    return ladder[0].right | (ladder[-1].right - ladder[0].matched) if ladder else set()


def _stray(ladder: Sequence[_Tried]) -> set[int]:
    """The records in which the ladder gives another value than the known one."""
    return (ladder[0].found | (ladder[-1].found - ladder[0].matched)) - _right(ladder)


def _rank(ladder: Sequence[_Tried]) -> tuple[object, ...]:
    plain = sum(each.anchor.keys().isdisjoint({"match", "pattern"}) for each in ladder) - len(ladder)
    return (
        len(_right(ladder)) - 3 * len(_stray(ladder)),
        plain,
        -len(ladder),
        sorted(each.merit for each in ladder),
    )


def _is_bare(anchor: AnchorDraft) -> bool:
    """Whether it might match anything on a page, as a card's `a` or its pattern would."""
    return "pattern" in anchor or ("css" in anchor and not re.search(r"[.#[]|\bh\d|::attr", anchor["css"]))


def _is_worded(anchor: AnchorDraft) -> bool:
    words = " ".join(anchor.get(key, "") for key in ("label", "match", "pattern"))
    return bool(words.strip()) and not re.search(r"(?i)price|now\b", words)


def _try(field: FieldDraft, records: Sequence[TrialRecord], known: Known) -> _Tried:
    results, (anchor,) = field.read(records), field.anchors
    written = next(anchor[kind] for kind in _VISIBLE_KINDS if kind in anchor)
    return _Tried(
        anchor,
        {at for at, result in enumerate(results) if result.status is not Status.MISSING},
        {at for at, result in enumerate(results) if result.text is not None},
        {at for at, result in enumerate(results) if _is_right(result, known[at])},
        (
            any(result.unit for result in results),
            "::attr" not in written,
            "match" not in anchor,
            "near" in anchor,
            affinity(field.name, written) > 0,
            "css" in anchor,
            not written.isalpha(),
            -len(written),
        ),
    )


def _drafts(field: FieldDraft, record: TrialRecord, text: str) -> Iterator[AnchorDraft]:
    """The anchors on the visible page that read the value. On a page, they keep to the main content if they can."""
    definition = FieldDefinition(field.name, field.settings)
    for scope in record.scopes(definition.base):
        anchors = [
            anchor
            for anchor, _ in drafts_for(definition, value_of(text, None), scope)
            if "path" not in anchor and anchor.keys() & _VISIBLE_KINDS and anchor.get("css") != "body"
        ]
        if record.card and definition.base.element_type.is_price:
            anchors += _ONLY_AMOUNT
        elif record.card and not anchors:
            anchors = [{"css": f".{name}"} for name in _FONT.findall(" ".join(scope.select("::attr(class)")))]
        for anchor in anchors:
            near = anchor | {"near": "heading"}
            may_be_near = record.page and "pattern" not in anchor and not field.settings.get("title")
            yield near if may_be_near and Trial(definition, [near]).read(record).text else anchor


def anchored(
    field: FieldDraft, sample: Sample, on_cards: Known, on_pages: Known, inherited: Sequence[AnchorDraft]
) -> FieldDraft | None:
    """The field with the anchors that read the most records right, on both cards and pages if those agree.

    `inherited` are a preset's anchors for the pages. They know shapes of page that the sample lacks, so they are
    kept unless they misread it.
    """
    cards = ladder_for(field, sample.cards, on_cards) if sample.card_count else []
    if not sample.page_count:
        return replace(field, anchors=cards) if cards else None
    opened = [at for at, record in enumerate(sample.records) if record.page]
    records = [sample.records[at] for at in opened]
    known = [on_cards[at] if on_pages[at] is None else on_pages[at] for at in opened]
    # On a page, a card's selector would match the cards of related items.
    guarded = [anchor | {"near": "heading"} for anchor in cards]

    def choices(pages: list[AnchorDraft]) -> Iterator[FieldDraft]:
        if pages and cards:
            anchors = pages + [each for each in guarded if each not in pages]
            both = replace(field, anchors=anchors, comment="card and page must agree")
            if not any(map(_is_bare, cards)) and not tally(both, sample.cards, on_cards)[1]:
                yield both
        if pages:
            only = {"from": "detail"} if sample.card_count else {}
            yield replace(field, settings=field.settings | only, anchors=pages)

    def score(choice: FieldDraft) -> tuple[int, int, bool]:
        right, wrong = tally(choice, records, known)
        # A bare `p` is safer on cards, which are all alike and were all tried, than on pages.
        is_safe = choice.settings.get("from") == "listing" or not any(map(_is_bare, choice.anchors))
        return -wrong, right, is_safe

    found = list(choices(list(inherited)))
    if (0, len(known) - known.count(None), True) not in map(score, found):
        for pages in _with_own_anchors(field, sample, on_pages, inherited):
            found += choices(pages)
        if cards:
            found.append(replace(field, settings=field.settings | {"from": "listing"}, anchors=cards))
    best = max(found, key=score, default=None)
    return best if best and score(best)[1] else None


def _with_own_anchors(
    field: FieldDraft, sample: Sample, known: Known, inherited: Sequence[AnchorDraft]
) -> Iterator[list[AnchorDraft]]:
    """Anchors for this site's pages: before a preset's, or with only the structured data that agrees with them."""
    if not (own := ladder_for(field, sample.pages, known)):
        return

    def misses_and_mistakes(anchors: Sequence[AnchorDraft]) -> tuple[int, int]:
        right, wrong = tally(replace(field, anchors=list(anchors)), sample.pages, known)
        return len(known) - known.count(None) - right, wrong

    if inherited and not misses_and_mistakes(inherited)[1]:
        yield [*own, *inherited]
    stated = [{kind: each[kind]} for each in field.anchors for kind in _SCHEMA_KINDS if kind in each]
    yield [*[each for each in stated if not any(misses_and_mistakes([each]))][:1], *own]
