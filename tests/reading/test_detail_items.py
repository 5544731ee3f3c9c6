"""How `detail_items` divides one page."""

import json

import pytest

from scrapegate import extract, extract_items, load_source
from scrapegate.errors import UnreadablePage, UsageError

FIELDS = """
  sku: {anchors: [{json: sku}, {css: .sku}, {column: SKU}]}
  price: {type: money, anchors: [{json: price}, {json: offers.price}, {css: .price}, {column: Price}, {label: Price}]}
  name: {scope: page, anchors: [{jsonld: Product.name}, {css: h1}]}
"""
OFFERS = [
    {"@type": "Offer", "sku": "S", "price": 5, "priceCurrency": "GBP", "url": "/p?variant=1"},
    {"@type": "Offer", "sku": "M", "url": "/p?variant=2"},
]
VARIANTS = [{"@type": "Product", "sku": each["sku"], "name": "Boot S", "offers": each} for each in OFFERS]
AGGREGATE = {"@type": "AggregateOffer", "price": 4, "offerCount": 9, "offers": OFFERS}
BOTH = [("S", "5", "Boot"), ("M", None, "Boot")]


def source(tmp_path, items, fields=FIELDS, listing="urls: [https://shop.example/p]"):
    path = tmp_path / "shop.yaml"
    path.write_text(f"locale: en_GB\nlisting: {{{listing}, detail_items: {items}}}\nfields:{fields}")
    return load_source(path)


def product(**properties):
    data = {"@context": "https://schema.org", "@type": "Product", "name": "Boot"} | properties
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def read(source, body, url="https://shop.example/p"):
    page = f'<h1>Boot</h1><p>Price: <b class="price">£99</b></p>{body}'
    return [tuple(field.text for field in each.values()) for each in extract_items(source, page, url)]


@pytest.mark.parametrize(
    ("items", "body"),
    [
        ("{jsonld: Product.offers}", product(offers=OFFERS)),
        (
            "{jsonld: Product.offers}",
            product(offers={"@type": "AggregateOffer", "price": 4, "offers": OFFERS}),
        ),
        ("{jsonld: Product.offers}", product(offers=OFFERS) + product(name="Hat", offers={"sku": "H"})),
        (
            "{jsonld: Product.offers}",
            product(offers=OFFERS, isRelatedTo={"@type": "Product", "offers": OFFERS}),
        ),
        ("{jsonld: ProductGroup.hasVariant}", product(hasVariant=VARIANTS, **{"@type": "ProductGroup"})),
        ("{jsonld: Product.hasVariant|offers}", product(hasVariant=VARIANTS, **{"@type": "ProductGroup"})),
        ("{jsonld: Product.hasVariant|offers}", product(offers=OFFERS)),
        (
            "{state: {script: data, path: variants}}",
            f"<script>var data = {json.dumps({'variants': OFFERS})}</script>",
        ),
        (
            "li",
            '<li><i class="sku">S</i><b class="price">£5</b></li><li><i class="sku">M</i> Price</li><li hidden>',
        ),
        ("{table: SKU}", "<table><tr><th>SKU<th>Price<tr><td>S<td>£5<tr><td>M<td></table>"),
    ],
    ids=range(10),
)
@pytest.mark.parametrize("query", ["", "?variant=2"])
def test_a_variant_without_a_price_takes_nobody_elses(tmp_path, items, body, query):
    found = read(source(tmp_path, items), body, f"https://shop.example/p{query}")
    assert [each[:2] for each in found] == [each[:2] for each in BOTH]
    assert {each[2] for each in found} == {"Boot"}


@pytest.mark.parametrize(
    ("items", "path", "body"),
    [
        ("Product.offers", "Product.offers.price", product(offers=OFFERS)),
        ("Offer", "Product.offers.price", product(offers=OFFERS)),
        ("Product.offers", "Product.offers.price", product(offers=[{"sku": "S", "price": 5}, {"sku": "M"}])),
        ("Product.offers", "Product.offers.price", product(offers=AGGREGATE)),
        ("Product.offers", "Offer.price", product(offers=AGGREGATE)),
        ("Product.hasVariant", "Product.offers.price", product(hasVariant=VARIANTS, offers={"price": 4})),
        ("Product.hasVariant", "Product.hasVariant.offers.price", product(hasVariant=VARIANTS)),
        ("Product.hasVariant.offers", "Product.*.offers.price", product(hasVariant=VARIANTS)),
    ],
    ids=range(8),
)
def test_a_path_through_the_variant_reads_only_its_own_value(tmp_path, items, path, body):
    fields = FIELDS.replace("{json: price}, {json: offers.price}", f"{{jsonld: {path}}}")
    assert read(source(tmp_path, f"{{jsonld: {items}}}", fields), body) == BOTH


def test_an_offer_has_the_currency_of_its_aggregate_but_not_the_sku_of_its_product(tmp_path):
    fields = FIELDS.replace("json: sku", "jsonld: Product.sku").replace("json: price", "jsonld: Offer.price")
    page = product(sku="P", offers=AGGREGATE | {"priceCurrency": "EUR", "offers": OFFERS[1] | {"price": 5}})
    (found,) = extract_items(source(tmp_path, "{jsonld: Product.offers}", fields), page)
    assert (found["sku"].text, found["price"].unit) == ("M", "EUR")


def test_one_offer_none_and_broken_data(tmp_path):
    offers = source(tmp_path, "{jsonld: Product.offers}")
    assert read(offers, product(offers=OFFERS[0])) == BOTH[:1]
    assert read(offers, product()) == []
    with pytest.raises(UnreadablePage, match="JSON-LD block is broken"):
        read(offers, '<script type="application/ld+json">{"@type": "Product", "offers": [}</script>')
    with pytest.raises(UsageError, match="Call extract_items"):
        extract(offers, product())


@pytest.mark.parametrize("kind", ["json: ", "microdata: Offer.", "jsonld: Offer."])
def test_microdata(tmp_path, kind):
    offer = (
        '<p itemprop="offers" itemscope itemtype="https://schema.org/Offer"><i itemprop="sku">{}</i>{}</p>'
    )
    offers = offer.format("S", '<b itemprop="price" content="5">five</b>') + offer.format("M", "")
    fields = FIELDS.replace("json: sku", f"{kind}sku").replace("json: price", f"{kind}price")
    page = f'<div itemscope itemtype="https://schema.org/Product">{offers}</div>'
    assert read(source(tmp_path, "{microdata: Product.offers}", fields), page) == BOTH


def test_references_and_entities_are_read_as_in_any_schema_org_data(tmp_path):
    variants = [{"@type": "Product", "sku": "S &amp; M", "offers": {"@id": "#offer"}}]
    page = product(hasVariant=variants) + product(**OFFERS[0], **{"@id": "#offer"})
    assert read(source(tmp_path, "{jsonld: Product.hasVariant}"), page) == [("S & M", "5", "Boot")]


def test_a_json_answer(tmp_path):
    variants = source(
        tmp_path, "product.variants", FIELDS.replace("jsonld: Product.name", "json: product.title")
    )
    found = extract_items(
        variants, json.dumps({"product": {"title": "Boot", "price": 9, "variants": OFFERS}})
    )
    assert [tuple(field.text for field in each.values()) for each in found] == BOTH


def test_a_page_with_variants_is_no_listing_for_its_related_products(tmp_path):
    both = source(
        tmp_path, "{jsonld: Product.offers}", listing="url: https://a.example/, items: li, detail_links: a"
    )
    assert read(both, product(offers=OFFERS) + '<li><a href="/hat">Hat</a></li>') == BOTH


def test_items_that_lead_to_no_page_are_refused(tmp_path):
    with pytest.raises(UsageError, match="Add `detail_links` or `detail_url`"):
        source(tmp_path, "li", listing="url: https://a.example/, items: li")
