"""A shop's fields are drafted from some of its records, and the written file is tried on all of them."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal
from pathlib import Path
from typing import Any

import pytest

from scrapegate.drafting.fields.markup_fields import find_fields
from scrapegate.drafting.fields.sampling import telling_cards
from scrapegate.errors import UsageError
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.repair.suggest.trials import TrialRecord
from tests.drafting import themes
from tests.drafting.records import cards_of, document, drafted, rows, shop_pages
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


@pytest.mark.slow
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


@pytest.mark.slow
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


def test_cards_of_each_shape_are_opened() -> None:
    products = [*ORDINARY * 4, *UNUSUAL, *ORDINARY * 4]
    chosen = telling_cards(cards_of([THEMES["woocommerce"].card(each) for each in products]), 6)
    assert {products[at].name for at in chosen} >= {"Cast iron pot", "Bread knife", UNUSUAL[2].name}


def test_a_shop_s_file_extends_the_preset_and_checks_the_card_against_the_page(tmp_path: Path) -> None:
    records = records_of(THEMES["woocommerce"], CATALOGUE)
    draft = find_fields(records)
    assert draft.settings["extends"] == "product"
    assert draft.settings["fields"]["price"]["anchors"] == ["inherited", {"css": ".price", "near": "heading"}]
    assert [name for name, own in draft.settings["fields"].items() if own and own.get("required")] == ["name"]
    assert "are published without `price`, such as Mixing bowl" in draft.doubts[0]
    on_sale, sold_out, _, variable, _ = rows(draft, records, tmp_path)[5:]
    assert (on_sale["list_price"], on_sale["sku"]) == (60, UNUSUAL[0].sku)
    assert (sold_out["availability"], sold_out["list_price"]) == ("OutOfStock", None)
    assert (variable["price"], variable["low_price"], variable["high_price"]) == (None, 10, 20)


def test_structured_data_without_tax_is_left_out(tmp_path: Path) -> None:
    shop = THEMES["woocommerce"]
    theme = shop._replace(page=lambda product: shop.page(product).replace('"price": "', '"price": "1'))
    draft = find_fields(sampled(records_of(theme, CATALOGUE)))
    assert "inherited" not in draft.settings["fields"]["price"]["anchors"]
    assert misread(rows(draft, records_of(theme, CATALOGUE), tmp_path), CATALOGUE) == {}


@pytest.mark.parametrize(("name", "sides"), [("shopify", "both"), ("tables", "pages"), ("worded", "cards")])
def test_products_that_share_a_price_keep_it(name: str, sides: str, tmp_path: Path) -> None:
    draft = find_fields(
        records_of(THEMES[name], [each._replace(price="5.00") for each in ORDINARY[:3]], sides)
    )
    assert misread(rows(draft, records_of(THEMES[name], ORDINARY, sides), tmp_path), ORDINARY) == {}


@pytest.mark.parametrize(
    ("lang", "prices", "locale"),
    [
        ("en-GB", ["£1,299.00", "£5.50"], "en_GB"),
        ("en-US", ["19,90 €", "5,50 €"], "en_DE"),
        ("de-DE", ["€1,299.00", "€5.50"], "de"),
        ("", ["£1,299", "£5"], "en"),
        ("en-IE", ["€1.799", "€1.689"], "en_IE"),
    ],
)
def test_the_locale_fits_the_prices(lang: str, prices: list[str], locale: str) -> None:
    cards = cards_of([f"<li><h3>Item {at}</h3><p>{price}</p></li>" for at, price in enumerate(prices)], lang)
    assert find_fields([TrialRecord("", card=card) for card in cards]).settings["locale"] == locale


def test_examples_name_a_field_or_add_one(tmp_path: Path) -> None:
    records = records_of(THEMES["worded"], ORDINARY)
    draft = find_fields(records, parse_examples(["product=Oak board", "origin=Italien"]))
    row = rows(draft, records, tmp_path)[0]
    assert (row["product"], row["origin"], "name" in row) == ("Steel kettle", "Italien", False)
    assert "not_named" not in str(draft.settings)
    with pytest.raises(UsageError, match="No page that was fetched has the example 'Mauve' for colour"):
        drafted(records[:2], "colour=Mauve")


@pytest.mark.parametrize(
    ("usual", "on_sale"),
    [
        (
            '<p class="price">{now} <i class="price-tax">Ex Tax: $1.00</i></p>',
            '<b class="new">{now}</b><s>{was}</s>',
        ),
        ('<p class="price-and-shipping"><b class="price">{now}</b></p>', None),
        ("<p>Price: {now}</p>", "<p>Was {was} Now {now}</p>"),
        ('<p class="cost">Â{now}</p>', None),
    ],
)
def test_cards_with_other_amounts_and_marks(usual: str, on_sale: str | None, tmp_path: Path) -> None:
    def card(product: Product) -> str:
        price = ((product.was and on_sale) or usual).format(now=f"${product.price}", was=f"${product.was}")
        return f"<li><h3>{product.name}</h3>{price}</li>"

    products = [*ORDINARY[:3], UNUSUAL[0]]
    records = records_of(Theme(card, str), products, "cards")
    assert misread(rows(find_fields(records), records, tmp_path), products) == {}


def test_pages_with_no_names_in_their_markup(tmp_path: Path) -> None:
    page = (
        "<title>Shop</title><center><font size=5><b>{0.name}</b></font><br>A fine thing, made by hand in our own "
        "workshop.<br>Only £{0.price} each<br>Postage £3.50</center>"
    )
    records = records_of(Theme(lambda _: "<li></li>", page.format), ORDINARY, "pages")
    assert misread(rows(find_fields(records[:3]), records, tmp_path), ORDINARY) == {}


def test_a_name_is_read_whatever_typography_the_heading_gives_it(tmp_path: Path) -> None:
    shop = THEMES["woocommerce"]
    theme = shop._replace(page=lambda p: shop.page(p).replace("10x20</h1>", "10×20</h1>"))
    products = [*ORDINARY[:2], Product("Tray 10x20", "7.00")]
    records = records_of(theme, products)
    assert misread(rows(find_fields(records[:2]), records, tmp_path), products) == {}


@pytest.mark.parametrize(
    ("card", "page", "sides"),
    [
        (
            '<p class="text-sm font-bold">{0.name}</p><p class="mt-2">{0.brand}</p><p>${0.price}</p>',
            "",
            "cards",
        ),
        ('<h3>{0.name}</h3><p class="price">UGX {0.price}</p>', "", "cards"),
        ("", '<h1>{0.name}</h1><p class="price-and-shipping"><b class="price">${0.price}</b></p>', "pages"),
        (
            "<h3>{0.name}</h3>${0.price}",
            "<title>{0.name} | Hob</title><h1>{0.name} <i>#{0.sku}</i></h1>",
            "both",
        ),
    ],
    ids=["only_styling_classes", "rare_currency", "box_named_for_shipping", "code_in_the_heading"],
)
def test_shops_with_unusual_markup(card: str, page: str, sides: str, tmp_path: Path) -> None:
    records = records_of(Theme(f"<li>{card}</li>".format, page.format), ORDINARY[:3], sides)
    assert misread(rows(find_fields(records), records, tmp_path), ORDINARY[:3]) == {}


def test_stock_in_words_that_the_preset_passes_over_is_read(tmp_path: Path) -> None:
    page = '<h1>{0}</h1><p class="price">${1}</p><p class="availability">{2}</p>'.format
    records = shop_pages(page("Pan", 5, "In stock (3 available)"), page("Pot", 6, "Unavailable"))
    found = rows(find_fields(records), records, tmp_path)
    assert [row["availability"] for row in found] == ["InStock", "OutOfStock"]


def test_prices_that_no_anchor_can_tell_apart_are_reported() -> None:
    cards = cards_of([f"<li><h3>Pan {at}</h3><p><b>$3{at}</b></p><p><b>$2{at}</b></p></li>" for at in (1, 2)])
    assert "No price could be read" in find_fields([TrialRecord("", card=each) for each in cards]).doubts[0]


def test_classes_that_begin_like_styling_are_used() -> None:
    card = '<li><a href="/{0}"><i class="grid-item__title">Pan {0}</i> <i class="grid-item__price">${0}</i></a></li>'
    fields = drafted([TrialRecord("", card=each) for each in cards_of([card.format(at) for at in (1, 2)])])
    assert fields["name"]["anchors"] == [{"css": ".grid-item__title"}]


def test_a_name_that_reads_like_a_limit_costs_no_price(tmp_path: Path) -> None:
    products = [Product(f"Jumper {letter}", "20.00") for letter in "ABCDEFGHIJ"] + [
        Product("Pull Over", "25.00")
    ]
    card = '<li><a href="/{0.sku}"><h3>{0.name}</h3><span class="price">£{0.price}</span></a></li>'
    records = records_of(Theme(card.format, str), products, "cards")
    assert misread(rows(find_fields(records), records, tmp_path), products) == {}
