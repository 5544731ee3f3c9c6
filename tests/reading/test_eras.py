"""One product page as its site changes, read by one unchanged source."""

import json

import pytest

import scrapegate
from tests.reading.pages import jsonld, shown, source_of

SOURCE = """
    name: {anchors: [{jsonld: Product.name}, {css: h1}]}
    sku: {anchors: [{jsonld: Product.sku}, {state: {script: __NEXT_DATA__, path: ..sku}}, {label: Item number}]}
    price:
      type: money
      anchors:
        - jsonld: Product.offers.price
        - state: {script: __NEXT_DATA__, path: props.product.price}
        - css: '[data-testid="price"]'
        - label: Price
"""
OFFER = {"@type": "Offer", "price": "24.50", "priceCurrency": "GBP"}
PRODUCT = {"@type": "Product", "name": "Steel Kettle", "sku": "K-17", "offers": OFFER}
BODY = """<h1 class="title">Steel Kettle</h1>{old}<p class="price" data-testid="price">£24.50</p>
    <dl class="specs"><dt>Item number</dt><dd>K-17</dd></dl>"""
NEXT = json.dumps({"props": {"product": {"sku": "K-17", "price": 24.5, "currency": "GBP"}}})
OLD_PRICE = '<p class="price" data-testid="price">£32.00</p>'

ERAS = {
    "original": jsonld(PRODUCT) + BODY.format(old=""),
    "classes_renamed": jsonld(PRODUCT)
    + '<h1 class="css-9x1k2">Steel Kettle</h1><p class="css-1q7z3"><b>Price:</b> £24.50</p><p>Item number: K-17</p>',
    "old_price_first": jsonld(PRODUCT) + BODY.format(old=OLD_PRICE),
    "new_framework": f"""<div id="__next"><h1>Steel <!-- -->Kettle</h1><div>
        <span>Price</span><span>£<!-- -->24.50</span>
        </div></div><script id="__NEXT_DATA__" type="application/json">{NEXT}</script>""",
    "data_reshaped": jsonld(
        {"@graph": [PRODUCT | {"offers": [{"@id": "#o"}]}, {"@id": "#o", "priceSpecification": OFFER}]}
    )
    + BODY.format(old=f"<del>{OLD_PRICE}</del>"),
}


@pytest.mark.parametrize("era", ERAS)
def test_right_in_every_era(era):
    fields = scrapegate.extract(source_of(SOURCE, "en_GB"), ERAS[era])
    assert [*map(shown, fields.values()), fields["price"].unit] == ["Steel Kettle", "K-17", "24.50", "GBP"]


def test_loudly_absent_where_nothing_tells_the_old_price_from_the_new():
    price = scrapegate.extract(source_of(SOURCE, "en_GB"), BODY.format(old=OLD_PRICE))["price"]
    assert (price.status, price.value, price.candidates) == ("ambiguous", None, ("£32.00", "£24.50"))
