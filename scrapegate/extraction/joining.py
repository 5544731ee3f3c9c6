"""Joins an item of a listing (its card) and the item's detail page into one record."""

from msgspec.structs import replace

from scrapegate.extraction.results import Agreement, FieldResult, Item, Status
from scrapegate.extraction.sides import agreed
from scrapegate.extraction.titles import is_cut_from
from scrapegate.source.definition import Source
from scrapegate.source.fields import FieldSpec
from scrapegate.values.currencies import shared_sign_in
from scrapegate.values.parsing import parse_value, same
from scrapegate.values.value import Ambiguous, Malformed, ParseContext, Value
from scrapegate.wording import quoted


def join(source: Source, listed: Item | None, detail: Item | None) -> tuple[dict[str, FieldResult], str]:
    """Every field of the source, and a sentence if the card and the page are of different items."""
    fields = {}
    conflicts: dict[str, bool] = {}
    for name, spec in source.fields.items():
        card = listed.fields.get(name) if listed else None
        page = detail.fields.get(name) if detail else None
        if card is None or page is None:
            fields[name] = page or card or FieldResult(Status.MISSING, type=spec.type_name)
        elif card.status is page.status is Status.FOUND:
            both = _reconciled(card, page, spec)
            conflicts[name] = both is None
            fields[name] = both or _conflict(card, page)
        else:
            fields[name] = _either(card, page, spec, source.locale)
    if (row := detail if detail and detail.place else listed) and row.place:
        for name, result in row.fields.items():
            if result.element and fields[name].element is result.element:
                fields[name] = replace(fields[name], element=f"{row.place}, {result.element}")
    return fields, _wrong_item(source, conflicts, fields) if conflicts else ""


def _reconciled(card: FieldResult, page: FieldResult, spec: FieldSpec) -> FieldResult | None:
    """The result where both have a value. None if the values differ."""
    ours, theirs = _value(page, spec), _value(card, spec)
    if value := agreed(ours, theirs, spec):
        return replace(page, text=value.text, unit=value.unit, hash=value.hash)
    return page if spec.element_type.is_prose and is_cut_from(theirs.text, ours.text) else None


def _value(result: FieldResult, spec: FieldSpec) -> Value:
    # A card's `$5` took its currency from the locale, which yields to the detail page's CAD.
    sign = shared_sign_in(result.raw or "") if spec.element_type.is_price and result.tier != 1 else None
    return Value(result.text or "", result.unit, result.hash or "", sign=sign)


def _conflict(card: FieldResult, page: FieldResult) -> FieldResult:
    listed, shown = card.raw or "", page.raw or ""
    return replace(
        page,
        status=Status.AMBIGUOUS,
        text=None,
        unit=None,
        hash=None,
        agreement=Agreement.DISAGREE,
        other=listed,
        candidates=(shown, listed),
        note=f"the listing has {quoted(listed)}, but the detail page has {quoted(shown)}",
    )


def _either(card: FieldResult, page: FieldResult, spec: FieldSpec, locale: str | None) -> FieldResult:
    """The result where at most one of the two has a value.

    That value is kept, unless the detail page is ambiguous and the card's value is not among its candidates.
    """
    found, other = (card, page) if card.status is Status.FOUND else (page, card)
    if found.status is not Status.FOUND:
        return card if page.status is Status.MISSING else page
    if other.status is Status.AMBIGUOUS and other is page:
        among = page.agreement is not Agreement.DISAGREE and any(
            _card_equals(card, raw, spec, locale) for raw in page.candidates
        )
        return card if among else page
    if other.status is Status.MALFORMED:
        place = "detail page" if other is page else "listing"
        return replace(found, note=found.note or f"on the {place} it is malformed: {other.note}")
    return found


def _card_equals(card: FieldResult, raw: str, spec: FieldSpec, locale: str | None) -> bool:
    try:
        return raw == card.raw or bool(
            same(_value(card, spec), parse_value(raw, spec, ParseContext(locale)), spec)
        )
    except (Ambiguous, Malformed):
        return False


def _wrong_item(source: Source, conflicts: dict[str, bool], fields: dict[str, FieldResult]) -> str:
    """A sentence if the keys differ. Where only one page has the key, all shared required texts must differ."""
    if keys := [name for name in source.inputs_of(source.key) if name in conflicts]:
        differing = [name for name in keys if conflicts[name]]
    else:
        texts = [
            name
            for name in conflicts
            if source.fields[name].required and source.fields[name].element_type.is_prose
        ]
        differing = texts if all(conflicts[name] for name in texts) else []
    return (
        f"The link led to the wrong item: as {differing[0]}, {fields[differing[0]].note}."
        if differing
        else ""
    )
