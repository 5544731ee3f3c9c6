"""Drafts the fields that matter most: a record's name or title, its price, and the price before a sale."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal

from scrapegate.drafting.fields.known_values import Known, anchored, ladder_for
from scrapegate.drafting.fields.sampling import FieldDraft, Sample, is_constant
from scrapegate.drafting.fields.shown_prices import Amount, amounts, possible_prices, prices
from scrapegate.drafting.fields.shown_titles import card_titles, page_titles
from scrapegate.extraction.results import Agreement, FieldResult, Status
from scrapegate.extraction.site_wide import site_wide_place
from scrapegate.page.markup import Element
from scrapegate.page.markup.regions import boxes_around, is_buy_box_of
from scrapegate.repair.suggest.trials import FieldDefinition

# Shop software shows 0 for a price that it does not give.
_NOT_ZERO = ".*[1-9].*"


def title_field(sample: Sample, preset: FieldDraft) -> FieldDraft | None:
    """`preset` is the field as a preset reads it on the pages."""
    on_cards = card_titles([record.card for record in sample.records])
    field = anchored(preset, sample, on_cards, page_titles(sample, preset, on_cards), preset.anchors)
    if field and all(field.texts(sample.opened or sample.records)):
        field.settings = field.settings | {"required": True}
    return field


def price_fields(sample: Sample, preset: FieldDraft, is_shop: bool) -> list[FieldDraft]:
    """`price` and `list_price`. Nothing if few records have a price, unless the pages say that they are products'."""
    locale = sample.scopes[0].document.locale
    on_cards = prices([possible_prices(amounts(record.card, sample), locale) for record in sample.records])
    on_pages = _page_prices(sample, preset, on_cards, locale)
    shows_prices = (
        3 * sum(map(bool, on_cards)) > sample.card_count or 2 * sum(map(bool, on_pages)) > sample.page_count
    )
    priced = replace(preset, settings=preset.settings | {"match": _NOT_ZERO})
    if not (price := shows_prices and anchored(priced, sample, on_cards, on_pages, preset.anchors)):
        doubt = "No price could be read on the pages that were fetched. Give one with --example price=..."
        return [replace(preset, doubts=[doubt])] if is_shop or shows_prices else []
    if price.anchors == preset.anchors:
        del price.settings["match"]
    whole = sample.opened or sample.records
    if gaps := [each.place for each, text in zip(whole, price.texts(whole), strict=True) if text is None]:
        such_as = f", such as {gaps[0]}" if gaps[0] else ""
        price.doubts = [
            f"Records with a range of prices, or with none, are published without `price`{such_as}"
        ]
    former = _list_price(sample, on_cards if any(on_cards) else on_pages, any(on_cards), locale)
    return [price, *filter(None, [former])]


def _page_prices(sample: Sample, preset: FieldDraft, on_cards: Known, locale: str | None) -> Known:
    """Each page's price: the one that it states twice, or its card's, or the preset's, or else one that it shows."""
    read = preset.read(sample.pages)
    shown = [amounts(record.page, sample) for record in sample.records]
    stated, own = [result.value for result in read], _own_prices(shown, locale)
    if not any(on_cards) and is_constant(own) and not all(map(_begins_a_buy_box, sample.landmarks.values())):
        own = [None] * len(own)
    if is_constant(stated) and _is_the_site_s(sample, preset, read, on_cards if any(on_cards) else own):
        own = [None if each in stated else each for each in own]
        stated = [None] * len(stated)
    is_preset_enough = 2 * sum(map(bool, stated)) > sample.page_count
    known: list[str | Decimal | None] = []
    for at, card in enumerate(on_cards):
        is_on_page = card and any(each.number(locale) == card and not each.is_struck for each in shown[at])
        is_confirmed = stated[at] and read[at].agreement is Agreement.AGREE
        # On the page of a product that has no price, the nearest amount is something else's.
        has_none = (any(on_cards) and not card) or (is_preset_enough and read[at].status is Status.MISSING)
        known.append(
            card if is_on_page and not is_confirmed else stated[at] or (None if has_none else own[at])
        )
    return known


def _own_prices(shown: Sequence[Sequence[Amount]], locale: str | None) -> list[Decimal | None]:
    """An amount that all the pages show beside one that varies is a banner's, such as the cost of delivery."""
    numbers = {
        frozenset(each.number(locale) for each in page if not each.is_former) for page in shown if page
    }
    everywhere = frozenset.intersection(*numbers) if len(numbers) > 1 else frozenset()
    return prices(
        [[each for each in possible_prices(page, locale) if each not in everywhere] for page in shown]
    )


def _is_the_site_s(sample: Sample, preset: FieldDraft, read: Sequence[FieldResult], others: Known) -> bool:
    """Whether the one price that the preset reads on all pages is not theirs. `others` are from another reading."""
    number = next(result.value for result in read if result.text)
    rivals = {each for each, record in zip(others, sample.records, strict=True) if each and record.page} - {
        number
    }
    if any(result.agreement is Agreement.AGREE for result in read) and not sample.card_count:
        rivals = set()
    spec = FieldDefinition(preset.name, preset.settings).spec(preset.anchors)
    pages = [page.document for page in sample.landmarks]
    is_on_cards = sample.card_count and number in others
    return bool(rivals or (not is_on_cards and site_wide_place(spec, str(number), pages)))


def _begins_a_buy_box(landmarks: Sequence[Element]) -> bool:
    return any(is_buy_box_of(box, each) for each in landmarks for box in boxes_around(each)[1:4])


def _list_price(sample: Sample, paid: Known, on_cards: bool, locale: str | None) -> FieldDraft | None:
    """From the cards if they have prices, since the sample has more of those."""
    records = sample.cards if on_cards else sample.pages
    formers = [
        [
            each
            for each in amounts(record.card or record.page, sample)
            if isinstance(price, Decimal) and each.is_former and (each.number(locale) or 0) > price
        ]
        for record, price in zip(records, paid, strict=True)
    ]
    struck = {"struck": True} if any(each.is_struck for found in formers for each in found) else {}
    where = {"from": "listing" if on_cards else "detail"} if sample.card_count and sample.page_count else {}
    field = FieldDraft("list_price", {"type": "money"} | where | struck, [], "the price before a sale")
    anchors = ladder_for(field, records, [found[0].number(locale) if found else None for found in formers])
    return replace(field, anchors=anchors) if anchors else None
