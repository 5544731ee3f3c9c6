"""What a source file may say about anchors, and what it is told otherwise."""

import pickle

import pytest
from lxml import etree
from pydantic import TypeAdapter

import scrapegate
from scrapegate.anchors import Anchors
from scrapegate.anchors.selector_checks import generated_part, positional_part
from scrapegate.page.markup.queries import query


def load(tmp_path, text):
    path = tmp_path / "shop.yaml"
    path.write_text(text, encoding="utf-8")
    return scrapegate.load_source(path)


@pytest.mark.parametrize(
    "selector",
    [
        "li:nth-child(2)",
        "p:NTH-LAST-OF-TYPE(1)",
        "td:first-child",
        "//div[3]",
        "(//p)[ 1 ]",
        "//li[last()]",
        "//dt/following-sibling::dd[2]",
        "//li[position() < 3]",
    ],
)
def test_positional(selector):
    assert positional_part(selector)


@pytest.mark.parametrize(
    "selector",
    [
        ".css-1x2y3z",
        "div.sc-bdVaJa > p",
        ".jsx-2849503",
        ".Price_root__3xK9a",
        "._2hG7s",
        ".jss42",
        ".kXyZab",
        "#ember123",
        "[data-v-1a2b3c4d]",
        "[class*='css-1x2y3z']",
        "//p[contains(@class, 'css-1x2y3z')]",
        "//p[@class='a svelte-1k9zq2']",
        "//p[contains(concat(' ', normalize-space(@class), ' '), ' css-1x2y3z ')]",
        ".css-qwhxpz",
        ".x1lliihq",
    ],
)
def test_generated(selector):
    assert generated_part(selector)


@pytest.mark.parametrize(
    "selector",
    [
        ".col-md-6 .price_color",
        ".product__price",
        ".productPrice",
        ".b2b-price",
        ".mp3player",
        "#gtin13",
        ".css-grid",
        ".card__title",
        ".a-size-base",
        "[class*='Price_root']",
        "[data-sku='a1b2c3d4']",
        "a[title='[3]']",
        "//th[.='UPC']/following-sibling::td[1]",
        "//p/preceding::h2[@id][1]",
        ".img-300x250",
        ".pdpSKU",
        ".sc-product",
        ".h1",
        ".item__col12",
        ".text-2xl",
        ".isNew",
        ".price__isVAT",
        "a[href$='.x1y2z3']",
    ],
)
def test_sturdy(selector):
    assert (positional_part(selector), generated_part(selector)) == (None, None)


def test_a_brittle_selector_is_refused_with_its_line_and_advice(tmp_path):
    text = "fields:\n  price:\n    anchors:\n      - label: Price\n      - css: 'p:nth-child(2)'\n"
    with pytest.raises(scrapegate.SourceConfigError, match=r"shop.yaml:5.*positional.*data-testid.*brittle:"):
        load(tmp_path, text)
    source = load(tmp_path, text + "    brittle: the cells have no names\n")
    assert scrapegate.extract(source, b"<p>a<p>b")["price"].text == "b"


def test_a_listing_s_selector_gives_its_reason_in_a_comment(tmp_path):
    text = "extends: product\nlisting: {url: 'https://a.example/', items: 'li:last-child%s'}"
    with pytest.raises(scrapegate.SourceConfigError, match="positional"):
        load(tmp_path, text % "")
    source = load(tmp_path, text % " /* only the last is real */")
    assert len(scrapegate.extract_items(source, b"<li>a<li>b")) == 1


@pytest.mark.parametrize(
    ("field", "message"),
    [
        ("anchors: [{ccs: h1}]", "'ccs' is no kind of anchor. Did you mean css?"),
        ("anchors: [h1]", "'h1' is no anchor"),
        ("anchors: []", "there is no anchor"),
        ("anchors: [{css: h1, label: Name}]", "this has css and label"),
        ("anchors: [{css: 'h1['}]", "is not valid CSS"),
        ("anchors: [{css: 'h1::txt'}]", "::text and ::attr"),
        ("anchors: [{xpath: '//h1['}]", "is not valid XPath"),
        ("anchors: [{css: h1, macth: x}]", "macth.*match"),
        ("anchors: [{pattern: '('}]", "is no regular expression"),
        ("anchors: [{jsonld: offers.price}]", "does not start with a schema.org type"),
        ("anchors: [{json: 'a[?(@.b)]'}]", "is not a JSON path"),
        ("anchors: [{state: DATA}]", "script"),
        ("anchors: [{css: h1, scope: listing}]", "from: listing"),
        ("anchors: [{css: h1, currency: USD}]", "an anchor's currency: a text field has no use for it"),
        ("currency: {css: b}, anchors: [{css: h1}]", "a text field has no unit"),
        ("brittle: true, anchors: [{css: 'p:first-child'}]", "needs a reason in words"),
        ("anchors: [{python: 'hooks.py:read'}]", "hooks.py cannot be read"),
    ],
)
def test_mistakes(tmp_path, field, message):
    with pytest.raises(scrapegate.SourceConfigError, match=message):
        load(tmp_path, f"fields: {{name: {{{field}}}}}")


def test_anchors_survive_a_dump_and_a_pickle():
    adapter = TypeAdapter(Anchors)
    anchors = adapter.validate_python([{"state": {"script": "S"}, "unit": {"label": "Unit"}}, {"json": "a"}])
    assert adapter.validate_json(adapter.dump_json(anchors)) == anchors
    source = scrapegate.load_source("product")
    fields = scrapegate.extract(source, b"<h1>Kettle</h1>")
    assert scrapegate.extract(pickle.loads(pickle.dumps(source)), b"<h1>Kettle</h1>") == fields


@pytest.mark.parametrize(
    "xpath",
    [
        '//p[@class="a"]',
        "//*[@lang]",
        "//p[contains(@class, 'a')] | //div[not(@id)]",
        "//p[@class][1]",
        "//p[@class] [last()]",
        "(//p[@class])[2]",
        "//p[not(position() = 1)]",
        "//p[count(b)]",
    ],
)
def test_a_rewritten_xpath_finds_what_the_written_one_does(xpath):
    root = etree.HTML("<html lang=en>" + "<div><p class=a><b>1</b><p class=b>2<p class=a>3</div>" * 2)
    assert query(root, xpath) == root.xpath(xpath) != []
