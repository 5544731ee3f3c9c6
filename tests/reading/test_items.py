"""Many records in one response, and their detail pages."""

import pytest

import scrapegate
from scrapegate.extraction.joining import join
from scrapegate.extraction.listing import read_listing
from scrapegate.extraction.reading import read_detail
from scrapegate.page.response import Page
from tests.reading.pages import jsonld, rows, shown, source_of


def test_cards_keep_their_own_values():
    page = """<h3>Boots</h3><div class="card"><h3>A</h3><p>Price: $5</p></div><div class="card"><h3>B</h3></div>
        <template><div class="card"><h3>{{name}}</h3></div></template>"""
    fields = "{name: {anchors: [{xpath: //h3}]}, price: {type: money, anchors: [{label: Price}]}}"
    assert rows(".card", fields, page) == [("A", "5"), ("B", "missing")]


@pytest.mark.parametrize(
    ("page", "expected"),
    [
        ("<h2>2020</h2><ul><li>a<li>b</ul><h2>2021</h2><ul><li>c</ul>", ["2020", "2020", "2021"]),
        ("<ul><li>a</ul><h2>2021</h2><ul><li>b</ul>", ["missing", "2021"]),
        ("<div><h2>2020</h2><ul><li>a</ul></div><div><ul><li>b</ul></div>", ["2020", "missing"]),
        ("<div><ul><li>a</ul><h2>2020</h2></div><div><ul><li>b</ul><h2>2021</h2></div>", ["2020", "2021"]),
        ("<h2>2020</h2><ul><li><h2>own</h2><li>b</ul>", ["2020", "2020"]),
    ],
)
def test_scope_parent_takes_the_heading_over_each_item(page, expected):
    assert rows("li", "year: {anchors: [{css: h2, scope: parent}]}", page) == [(year,) for year in expected]


def test_scope_page_and_a_named_ancestor():
    fields = """
        shop: {scope: page, anchors: [{css: h1}]}
        group: {scope: section, anchors: [{css: 'section::attr(id)'}]}
        category: {scope: page, anchors: [{url: '/c/(\\w+)'}]}
        sku: {anchors: [{url: '/p/(\\w+)'}]}"""
    page = '<h1>Hob</h1><section id="x"><li><a href="/p/1">a</a></section><section id="y"><li>b</section>'
    assert rows("li", fields, page, detail_links="a") == [
        ("Hob", "x", "boots", "1"),
        ("Hob", "y", "boots", "missing"),
    ]


CASES = (
    "{board: {anchors: [{column: Board}]}, cases: {type: integer, anchors: [{column: [Cases, '* cases *']}]}}"
)


@pytest.mark.parametrize(
    "table",
    [
        "<thead><tr><th>Board<th>Cases</thead><tr><td>Fife<td>7<tfoot><tr><td>Total<td>7",
        "<tr><td><b>CASES*</b><td>Beds<td> board:<tr><td>7<td>2<td>Fife<tr><td>&nbsp;<td><td>",
        "<tr><th colspan=2>Cases<tr><td>Board<td>All cases so far<tr><th>Fife<td>7<tr><td>Board<td>All cases so far",
        "<tr><th rowspan=2>Board<th colspan=2>Today<tr><th>Beds<th>Cases<tr><td>Fife<td>2<td>7",
        "<tr><th colspan=2>Place<th>Board<th>Cases<tr><td colspan=4>East<tr><td>a<td>b<td>Fife<td>7",
        "<tr><td>Board<td>Cases<td>More<tr><td>Fife<td>7<td><table><tr><td>x<td>9</table>",
        "<tr><th>Board<th>Cases<tr><td>Fife<td>7<tr hidden><td>Old<td>1",
    ],
)
def test_a_table_chosen_by_its_header(table):
    page = f"<table><tr><th>Day<th>Cases<tr><td>Board<td>1</table><table>{table}</table>"
    assert rows("{table: Board}", CASES, page) == [("Fife", "7")]


def test_a_cell_that_spans_rows_belongs_to_each():
    page = "<table><tr><th>Board<th>Cases<tr><td rowspan=2>Fife<td>7<tr><td>*<tr><td>Tay</table>"
    expected = [("Fife", "7"), ("Fife", "malformed"), ("Tay", "missing")]
    assert rows("{table: Board}", CASES, page) == rows("table tr", CASES, page) == expected


def test_stacked_headers_tell_like_columns_apart():
    page = (
        "<table><tr><th rowspan=2>Board<th>2020<th>2021<tr><th>Cases<th>Cases<tr><td>Fife<td>7<td>9</table>"
    )
    fields = "{any: {anchors: [{column: Cases}]}, one: {anchors: [{column: 2021 Cases}]}}"
    assert rows("{table: Board}", fields, page) == [("ambiguous", "9")]


def test_json_items_with_their_parent_and_page():
    page = """{"currency": "EUR", "name": "All",
        "groups": [{"name": "A", "items": [{"p": 1.50}, {}]}, {"items": [{"p": 2}]}]}"""
    fields = """
        price: {type: money, anchors: [{json: p}]}
        group: {scope: parent, anchors: [{json: name}]}
        currency: {scope: page, anchors: [{json: currency}]}"""
    expected = [("1.50", "A", "EUR"), ("missing", "A", "EUR"), ("2", "missing", "EUR")]
    assert rows("groups[*].items", fields, page) == expected


@pytest.mark.parametrize(
    ("items", "page"),
    [
        ("$", '\ufeff [{"id": 1}, {"id": 2}]'),
        ("results[0].hits", '{"results": [{"hits": [{"id": 1}, {"id": 2}]}]}'),
        ("{state: {script: S, path: list}}", "<script>S = {list: [{id: 1}, {id: 2}]}</script>"),
        ("{css: 'p::attr(data-all)', path: $}", """<p data-all='[{"id": 1}, {"id": 2}]'>"""),
        (
            "{jsonld: ItemList.itemListElement}",
            jsonld({"@type": "ItemList", "itemListElement": [{"id": 1}, {"id": 2}]}),
        ),
    ],
)
def test_items_in_json_wherever_it_is(items, page):
    assert rows(items, "id: {anchors: [{json: id}]}", page) == [("1",), ("2",)]


def test_xml_keeps_letter_case_prefixes_and_its_encoding():
    page = """<?xml version="1.0" encoding="ISO-8859-1"?><feed xmlns="urn:a" xmlns:g="urn:g">
        <entry><title><![CDATA[Crème & co]]></title><g:title>x</g:title><g:Price>1.50</g:Price>
        <link>/a</link></entry></feed>"""
    fields = """
        title: {anchors: [{css: title}]}
        css: {anchors: [{css: g|Price}]}
        xpath: {anchors: [{xpath: 'g:Price'}]}
        link: {type: url, anchors: [{css: link}]}"""
    assert rows("//feed/entry", fields, page.encode("latin-1")) == [
        ("Crème & co", "1.50", "1.50", "https://shop.example/a")
    ]


@pytest.mark.parametrize(
    ("items", "page", "reason"),
    [
        ("list", '{"list": [{"id": 1}, {"id"', "not valid JSON"),
        ("item", "<?xml version='1.0'?><rss><item/><item>", "not valid XML"),
        ("{state: {script: S}}", "<script>S = [{id: 1}, {id</script>", "S is not valid JSON"),
    ],
)
def test_a_cut_off_listing_is_not_a_short_one(items, page, reason):
    with pytest.raises(scrapegate.UnreadablePage, match=reason):
        rows(items, "id: {anchors: [{json: id}]}", page)


FIELDS = """
    sku: {anchors: [{label: SKU}]}
    name: {required: true, anchors: [{css: b}]}
    price: {type: money, anchors: [{css: i}]}
    rank: {from: listing, anchors: [{css: u}]}"""


def joined(card, detail):
    source = source_of(
        FIELDS, key="sku", listing={"url": "https://a.example/", "items": "li", "detail_links": "a"}
    )
    [item] = read_listing(source, source.listing, Page(f"<li>{card}</li>".encode())).reading.items
    fields, wrong = join(source, item, read_detail(source, Page(detail.encode())).items[0])
    return tuple(map(shown, fields.values())), wrong


@pytest.mark.parametrize(
    ("card", "detail", "expected"),
    [
        ("<b>Kettle</b><u>1</u>", "<p>SKU: 7</p><i>$5</i><u>9</u>", ("7", "Kettle", "5", "1")),
        (
            "<b>Steel Ket...</b><i>$5</i>",
            "<b>Steel Kettle</b><i>CAD 5</i>",
            ("missing", "Steel Kettle", "5", "missing"),
        ),
        (
            "<p>SKU: 7</p><b>A</b><i>$5</i>",
            "<p>SKU: 7</p><b>B</b><i>$6</i>",
            ("7", "ambiguous", "ambiguous", "missing"),
        ),
        ("<i>$5</i>", "<i>$5.00</i><i>$6.00</i>", ("missing", "missing", "5", "missing")),
        ("<i>$5</i>", "<i>$7</i><i>$6</i>", ("missing", "missing", "ambiguous", "missing")),
    ],
)
def test_a_listing_joined_to_its_detail_page(card, detail, expected):
    assert joined(card, detail) == (expected, "")


def test_the_wrong_item_is_told_by_its_key_or_its_required_texts():
    assert joined("<p>SKU: 7</p><b>A</b>", "<p>SKU: 8</p><b>A</b>")[1] == (
        "The link led to the wrong item: as sku, the listing has '7', but the detail page has '8'."
    )
    assert "as name" in joined("<b>Kettle</b>", "<p>SKU: 8</p><b>Toaster</b>")[1]


def test_a_card_s_microdata_may_refer_to_an_offer_outside_it():
    page = """<p class="card" itemscope itemtype="Product" itemref="o"><i><b itemprop="name">A</b></i></p>
        <p id="o" itemprop="offers" itemscope><i itemprop="seller" itemscope><b itemprop="price">1</b></i>
        <i><b itemprop="price">5</b></i></p>"""
    fields = "{name: {anchors: [{microdata: Product.name}]}, price: {anchors: [{microdata: Product.offers.price}]}}"
    assert rows(".card", fields, page) == [("A", "5")]
