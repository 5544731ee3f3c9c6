"""Fields are drafted from some of a site's records, and the written file is tried on all of them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest
import yaml

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fields import find_fields
from scrapegate.drafting.sampling import telling_cards
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.joining import join
from scrapegate.extraction.results import Item
from scrapegate.page.document import Document, Scope
from scrapegate.page.response import Page
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.repair.suggest.trials import TrialRecord
from scrapegate.source.loader import load_source
from tests.drafting import themes
from tests.drafting.themes import ORDINARY, UNUSUAL, Product, Theme

CATALOGUE = ORDINARY + UNUSUAL
THEMES = {
    "woocommerce": themes.woocommerce(),
    "woocommerce_without_data": themes.woocommerce(has_data=False),
    "woocommerce_in_euros": themes.woocommerce(themes.euros),
    "shopify": themes.shopify(),
    "older_shopify": themes.shopify(regular_is_former=True),
    "tables": themes.tables(),
    "worded": themes.worded(),
}


def document(markup: str, lang: str = "en", url: str = "https://shop.example/") -> Document:
    return Document(Page(f'<html lang="{lang}"><meta charset="utf-8">{markup}'.encode(), url=url))


def cards_of(markups: Sequence[str], lang: str = "en") -> list[Scope]:
    listing = document(f"<ul>{''.join(markups)}</ul>", lang)
    cards = [Scope(listing, element) for element in listing.query("body > ul > li")]
    for card in cards:
        card.link = next(iter(card.links("a")), None)
    return cards


def records_of(theme: Theme, products: Sequence[Product], sides: str = "both") -> list[TrialRecord]:
    cards = cards_of([theme.card(each) for each in products], theme.lang)
    return [
        TrialRecord(
            each.name,
            None if sides == "cards" else document(theme.page(each), theme.lang, card.link or ""),
            None if sides == "pages" else card,
        )
        for each, card in zip(products, cards, strict=True)
    ]


def rows(draft: Draft, records: Sequence[TrialRecord], folder: Path) -> list[dict[str, Any]]:
    """The records as the file reads them, once it has been written and loaded."""
    path = folder / "shop.yaml"
    path.write_text(yaml.safe_dump(draft.settings, sort_keys=False), encoding="utf-8")
    source = load_source(path)

    def item(scope: Scope | None, other: str) -> Item | None:
        if scope is None:
            return None
        scope.document.locale, scope.document.locale_is_guessed = source.locale, False
        specs = source.read_fields.items()
        return Item({name: read_field(scope, spec) for name, spec in specs if spec.read_from != other})

    joined = (join(source, item(each.card, "detail"), item(each.page, "listing"))[0] for each in records)
    return [{name: result.value for name, result in fields.items()} for fields in joined]


def misread(
    found: Sequence[dict[str, Any]], products: Sequence[Product]
) -> dict[str, tuple[str, Decimal | None]]:
    """A product with variants may have the price that its page opens with, or none."""
    return {
        product.name: (row["name"], row["price"])
        for row, product in zip(found, products, strict=True)
        if row["name"] != product.name
        or row["price"] not in (product.price and Decimal(product.price), *[None] * bool(product.up_to))
    }


def sampled(records: list[TrialRecord], count: int = 6) -> list[TrialRecord]:
    opened = telling_cards([each.card for each in records if each.card], count)
    return [replace(each, page=each.page if at in opened else None) for at, each in enumerate(records)]


def drafted(records: Sequence[TrialRecord], *examples: str) -> dict[str, Any]:
    fields: dict[str, Any] = find_fields(records, parse_examples(examples)).settings["fields"]
    return fields


@pytest.mark.parametrize("name", THEMES)
def test_names_and_prices_are_read_from_cards_and_some_pages(name: str, tmp_path: Path) -> None:
    records = records_of(THEMES[name], CATALOGUE)
    assert misread(rows(find_fields(sampled(records)), records, tmp_path), CATALOGUE) == {}


@pytest.mark.parametrize(
    ("name", "sides"),
    [("woocommerce", "cards"), ("older_shopify", "cards"), ("tables", "pages"), ("worded", "pages")],
)
def test_cards_or_pages_alone_are_enough(name: str, sides: str, tmp_path: Path) -> None:
    records = records_of(THEMES[name], CATALOGUE, sides)
    assert misread(rows(find_fields(records), records, tmp_path), CATALOGUE) == {}


@pytest.mark.parametrize(
    "name", ["woocommerce_without_data", "woocommerce_in_euros", "shopify", "older_shopify"]
)
def test_anchors_hold_on_kinds_of_product_that_the_sample_lacks(name: str, tmp_path: Path) -> None:
    draft = find_fields(records_of(THEMES[name], ORDINARY[:3]))
    assert misread(rows(draft, records_of(THEMES[name], UNUSUAL), tmp_path), UNUSUAL) == {}


def test_a_sale_in_unknown_markup_gives_no_price_and_not_the_old_one(tmp_path: Path) -> None:
    draft = find_fields(records_of(THEMES["tables"], ORDINARY[:3]))
    found = rows(draft, records_of(THEMES["tables"], UNUSUAL), tmp_path)
    assert misread(found, UNUSUAL) == {"Cast iron pot": ("Cast iron pot", None)}
