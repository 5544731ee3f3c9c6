"""Each kind of anchor, on the forms in which sites write it."""

import pytest

from tests.reading.pages import jsonld, read, shown


def script(text, attributes='type="application/ld+json"'):
    return f"<script {attributes}>{text}</script>"


def product(**properties):
    return {"@type": "Product", **properties}


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (script('{"@type": "Product", "name": "Kettle",}'), "Kettle"),
        (script('<!-- {"@type": "Product", "name": "Kettle"} -->'), "Kettle"),
        (script('/*<![CDATA[*/{"@type": "Product", "name": "Kettle"}/*]]>*/'), "Kettle"),
        (script('{"@type": "Product", // it\'s ours\n "name": "Kettle"}'), "Kettle"),
        (script("{'@type': 'Product', 'name': 'Kettle'}"), "Kettle"),
        (script('{"@type": "WebSite"}{"@type": "Product", "name": "Kettle"}'), "Kettle"),
        (script('{"@type": "Product", "name": "Kettle"}}'), "Kettle"),
        (script(r'{"@type": "Product", "name": "Jo\'s \x26 Al"}'), "Jo's & Al"),
        (
            script('{"@type": "Product", "name": "Kettle"}', 'type="Application/LD+JSON; charset=utf-8"'),
            "Kettle",
        ),
        (script('{"@type": "Product", "name": "Ket'), "malformed"),
        (script('{"@type": "Product", "name": "12" pan"}'), "malformed"),
        (script('{"@type": "WebSite", "name": '), "missing"),
        (script(""), "missing"),
        (jsonld({"@type": ["Thing", "https://schema.org/Product"], "name": "Kettle"}), "Kettle"),
        (jsonld({"@type": "schema:Product", "schema:name": "Kettle"}), "Kettle"),
        (jsonld([{"@type": "ItemPage", "mainEntity": product(name="Kettle")}]), "Kettle"),
        (jsonld(product(name={"@value": "Kettle", "@language": "en"})), "Kettle"),
        (jsonld(product(name="Salt &amp;amp; Pepper")), "Salt & Pepper"),
        (jsonld(product(name="<b>Steel</b><br>Kettle")), "Steel Kettle"),
        (jsonld(product(name=None)), "missing"),
        (jsonld(product(name="Kettle"), product(name="Toaster")), "ambiguous"),
        (jsonld(product(name="Kettle"), product(name="Kettle")), "Kettle"),
        (jsonld(product(name="Toaster", url="/p/2"), product(name="Kettle", url="/p/1")), "Kettle"),
        (jsonld(product(name="Toaster"), product(name="Kettle")) + "<h1>Kettle</h1>", "Kettle"),
        (jsonld(product(isSimilarTo=product(name="Toaster"))), "missing"),
        (jsonld({"@type": "ItemList", "itemListElement": [{"item": product(name="Toaster")}]}), "missing"),
        (
            jsonld(product(name="Kettle", isRelatedTo={"@id": "#t"}), product(name="T", **{"@id": "#t"})),
            "Kettle",
        ),
        (jsonld(product(name="Kettle", review={"itemReviewed": product(name="A kettle")})), "Kettle"),
    ],
)
def test_jsonld(page, expected):
    assert shown(read("anchors: [{jsonld: Product.name}]", page)) == expected


@pytest.mark.parametrize("reference", ["#o", {"@id": "#o"}, [{"@id": "#o", "url": "/p"}]])
def test_a_reference_to_another_block(reference):
    page = jsonld(product(offers=reference), {"@id": "#o", "price": 5})
    assert read("anchors: [{jsonld: Product.offers.price}]", page).text == "5"


def test_jsonld_numbers_are_exact():
    page = script('{"@type": "Product", "weight": 0.10000000000000000001}')
    assert read("{type: decimal, anchors: [{jsonld: Product.weight}]}", page).text == "0.10000000000000000001"


def test_a_broken_block_is_noted_and_does_not_silence_microdata():
    broken = script('{"@type": "Product", "name": ')
    result = read("anchors: [{jsonld: Product.name}, {css: h1}]", broken + "<h1>Kettle</h1>")
    assert (result.text, result.agreement) == ("Kettle", "rendered_only")
    assert "JSON-LD block is broken" in result.note
    microdata = '<p itemscope itemtype="http://schema.org/Product"><b itemprop="name">Kettle</b></p>'
    assert read("anchors: [{jsonld: Product.name}, {microdata: Product.name}]", broken + microdata).tier == 1


def test_a_list_price_specification_is_struck():
    prices = [{"price": 30, "priceType": "https://schema.org/StrikethroughPrice"}, {"price": 24}]
    page = jsonld(product(offers={"priceSpecification": prices}))
    anchors = "anchors: [{jsonld: Product.offers.priceSpecification.price}]"
    assert read(f"{{type: money, {anchors}}}", page).text == "24"
    assert read(f"{{type: money, struck: true, {anchors}}}", page).text == "30"


def test_a_quantitative_value_brings_its_unit():
    page = jsonld(product(weight={"@type": "QuantitativeValue", "value": 1.5, "unitText": "kg"}))
    result = read("{type: quantity, anchors: [{jsonld: Product.weight}]}", page)
    assert (result.text, result.unit) == ("1.5", "kg")


OFFER = '<div itemprop="offers" itemscope itemtype="https://schema.org/Offer">{}</div>'
PRODUCT = '<div itemscope itemtype="https://schema.org/Product" {}>{}</div>'


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (PRODUCT.format("", OFFER.format('<b itemprop="price">1.299,00 €</b>')), "1299.00"),
        (PRODUCT.format("", OFFER.format('<b itemprop="price">1.299 €</b>')), "1299"),
        (PRODUCT.format("", OFFER.format('<b itemprop="price" hidden>19.90</b>')), "19.90"),
        (PRODUCT.format("", OFFER.format('<s itemprop="price">30 €</s><b itemprop="price">24 €</b>')), "24"),
        (PRODUCT.format("", OFFER.format('<b itemprop="price">24<sup>99</sup> €</b>')), "24.99"),
        (
            PRODUCT.format('itemref="o"', "")
            + OFFER.replace("<div", '<div id="o"').format('<b itemprop="price">5 €</b>'),
            "5",
        ),
        (
            PRODUCT.format(
                "", PRODUCT.format('itemprop="isRelatedTo"', OFFER.format('<b itemprop="price">5 €</b>'))
            ),
            "missing",
        ),
    ],
)
def test_microdata(page, expected):
    assert (
        shown(read("{type: money, anchors: [{microdata: Product.offers.price}]}", page, "de_DE")) == expected
    )


def test_meta_brings_its_currency():
    page = '<meta property="product:price:amount" content="19.90"><meta name="product:price:currency" content="CHF">'
    result = read("{type: money, anchors: [{meta: 'product:price:amount'}]}", page, "de_DE")
    assert (result.text, result.unit, result.tier) == ("19.90", "CHF", 1)


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        (script('{"a": {"b": 7}}', 'id="DATA" type="application/json"'), "7"),
        (script('window.other = {"a": {"b": 7}};', 'id="DATA"'), "7"),
        (script('var x = 1; window["DATA"]={a:{b:7,c:!0,d:void 0}}; go({})', ""), "7"),
        (script(r'DATA = JSON.parse("{\"a\":{\"b\":7}}");', ""), "7"),
        (script("""DATA = JSON.parse('{"a":{"b":7,"c":"it\\'s"}}');""", ""), "7"),
        (script("DATA = DATA || {}; DATA = {a: {b: 7}}", ""), "7"),
        (script("OLD_DATA = {a: {b: 7}}", ""), "missing"),
        (script("DATA = {a: {b: variable}}", ""), "missing"),
        (script("DATA = {a: {b: call(x)}}", ""), "missing"),
        (script("DATA = {a: {b: undefined}}", ""), "missing"),
        (script("DATA = {a: {b: 7}}; DATA = {a: {b: 8}}", ""), "ambiguous"),
        (script("DATA = {a: {b: 7", ""), "malformed"),
        (script("DATA = {a: {b: {c: 7}}}", ""), "malformed"),
    ],
)
def test_state(page, expected):
    assert shown(read("anchors: [{state: {script: DATA, path: a.b}}]", page)) == expected


@pytest.mark.parametrize(
    ("path", "expected"),
    [
        ("$.item.id", "0"),
        ("item.sale", "false"),
        ("item.specs[1].value", "L"),
        ("item.specs.0.value", "Red"),
        ("item.specs[name=size].value", "L"),
        ("item.specs[*].value", "ambiguous"),
        ("item['a.b']", "dot"),
        ("..id", "0"),
        ("*.id", "0"),
        ("item.uid|id", "0"),
        ("item.gone", "missing"),
    ],
)
def test_json_paths(path, expected):
    page = """{"item": {"id": 0, "sale": false, "gone": null, "a.b": "dot",
               "specs": [{"name": "Colour", "value": "Red"}, {"name": "Size", "value": "L"}]}}"""
    assert shown(read({"anchors": [{"json": path}]}, page)) == expected


@pytest.mark.parametrize(
    ("anchor", "expected"),
    [
        ({"css": "h1"}, "Steel Kettle"),
        ({"css": "h1::text"}, "Steel"),
        ({"css": "a::attr(data-ID)"}, "7"),
        ({"css": "//a/@data-id"}, "7"),
        ({"css": "title"}, "Shop"),
        ({"css": "option[selected]"}, "M"),
        ({"css": "select"}, "M"),
        ({"css": "a[href$='/7']:not(.x), #none"}, "go"),
        ({"xpath": "//html/@lang"}, "en"),
        ({"xpath": "count(//option)"}, "2"),
        ({"xpath": "normalize-space(//h1/b)"}, "Kettle"),
        ({"xpath": "//h1/following-sibling::a[1]"}, "go"),
        ({"xpath": "//a[re:test(@href, '\\d$')]"}, "go"),
        ({"xpath": "//a[unknown()]"}, "malformed"),
        ({"named": r"\bgo link\b"}, "go"),
        ({"url": r"/p/(\d+)"}, "1"),
        ({"pattern": r"Steel (\w+)"}, "Kettle"),
        ({"pattern": r"secret"}, "missing"),
    ],
)
def test_rendered_anchors(anchor, expected):
    page = """<html lang="en"><title>Shop</title><h1>Steel
        <b>Kettle</b></h1><script>secret</script><a href="/x/7" data-id="7" class="Nav_goLink__x7Qa2">go</a>
        <select><option>S<option selected>M</select>"""
    assert shown(read({"anchors": [anchor]}, page)) == expected


def test_a_pattern_that_matches_two_values_picks_neither():
    result = read(r"{type: integer, anchors: [{pattern: '(\d+) left'}]}", "<p>3 left</p><p>4 left</p>")
    assert (result.status, result.candidates) == ("ambiguous", ("3", "4"))


@pytest.mark.parametrize(
    "anchor", [{"css": "#a"}, {"css": "#img"}, {"css": "dd"}, {"label": "Manual"}, {"label": "PDF"}]
)
def test_a_url_field_reads_the_link_and_not_its_caption(anchor):
    page = """<dl><dt>Manual<dd><a id="a" href="/m.pdf">Download</a></dl><a id="img" href="/m.pdf"><img></a>
        <p><b>PDF:</b> <a href="/m.pdf">Here</a><br><b>Help:</b> <a href="/help">There</a></p>"""
    assert shown(read({"type": "url", "anchors": [anchor]}, page)) == "https://shop.example/m.pdf"
