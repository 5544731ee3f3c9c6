"""Each case drafts a source from a response, and reads that response with it."""

import json
from pathlib import Path

import pytest

from scrapegate.drafting.data.fields import MAX_FIELDS, find_data_fields
from scrapegate.drafting.data.lists import find_data_lists
from scrapegate.errors import UsageError
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.records import read_page
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.source.loader import load_source
from tests.files.samples import workbook, zipped

URL = "https://shop.example/list"
THINGS = [{"id": 7, "name": "Kettle", "price": 24.5}, {"id": 9, "name": "Mug", "price": 4}]
THREE = [*THINGS, {"id": 11, "name": "Pan", "price": 30}]
FIRST = {"id": "7", "name": "Kettle", "price": "24.5"}
FACETS = [{"id": n, "name": f"Colour {n}", "count": n} for n in range(9)]


def page_of(body):
    body = json.dumps(body) if isinstance(body, dict | list) else body
    return Page(url=URL, body=body.encode() if isinstance(body, str) else body)


@pytest.fixture
def drafted(tmp_path: Path):
    def load(settings):
        path = tmp_path / "shop.yaml"
        path.write_text(json.dumps(settings, ensure_ascii=False))
        return load_source(path)

    def draft_and_read(body, *given):
        page, examples = page_of(body), parse_examples(given)
        draft = find_data_lists(Document(page), examples)[0]
        draft.settings["listing"]["url"] = URL
        bare = load(draft.settings | {"fields": {"a": {"anchors": [{"url": "."}]}}})
        items = find_items(parse_for(bare, page, bare.listing.items), bare.listing.items)
        draft |= find_data_fields(items, examples)
        read = read_page(load(draft.settings), page)
        kept = (each for each, out in zip(read.records, read.exclusions, strict=True) if not out)
        return draft, [
            {name: " ".join(filter(None, (each.text, each.unit))) for name, each in record.items()}
            for record in kept
        ]

    return draft_and_read


@pytest.mark.parametrize(
    ("body", "items"),
    [
        (THINGS, "$"),
        (
            {"facets": FACETS, "included": FACETS, "categories": FACETS, "data": {"found": THINGS}},
            "data.found",
        ),
        ({"things": {"edges": [{"cursor": "a", "node": each} for each in THINGS]}}, "things.edges.node"),
        ({"things": {str(each["id"]): each for each in THINGS}}, "things.*"),
        ({"aisles": [{"title": "Kitchen", "things": THINGS}]}, "aisles.things"),
        (
            {"categories": [{"id": n, "name": "Hob", "things": [THINGS[n]]} for n in (0, 1)]},
            "categories.things",
        ),
        ([["id", "name", "price"], *(list(each.values()) for each in THINGS)], "$"),
        ([{"page": 1, "pages": 1}, THINGS], "[1]"),
        ({"section": {"a.b": THINGS}}, "$.section['a.b']"),
        ({"columns": ["id", "name", "price"], "data": [list(each.values()) for each in THINGS]}, "data"),
    ],
)
def test_the_records_of_an_api(drafted, body, items):
    draft, rows = drafted(body)
    assert (draft.settings["listing"]["items"], draft.settings["key"]) == (items, "id")
    assert (rows[0], len(rows)) == (FIRST, 2)


def test_geojson(drafted):
    features = [{"geometry": {"coordinates": [-1, 51.5]}, "properties": each} for each in THINGS]
    draft, rows = drafted({"features": features})
    assert rows[0] == FIRST | {"longitude": "-1", "latitude": "51.5"}
    assert draft.settings["fields"]["longitude"]["type"] == "decimal"


def test_shopify_has_its_prices_in_variants(drafted):
    variants = [{"id": n, "title": f"{n} l", "price": f"2{n}.50", "grams": 5} for n in range(9)]
    products = [
        {"id": n, "title": "Kettle", "body_html": "<p>Boils</p>", "tags": ["a", "b"], "variants": variants}
        for n in (1, 2)
    ]
    draft, rows = drafted({"products": products})
    assert rows[1] == {
        "id": "2",
        "title": "Kettle",
        "description": "Boils",
        "tags": '["a","b"]',
        "price": "20.50",
    }
    assert draft.settings["fields"]["title"] == {}
    assert "Nothing names the currency of price" in draft.doubts[0]


@pytest.mark.parametrize(
    "priced",
    [
        {"prices": {"price": "2450", "currency_code": "GBP", "currency_minor_unit": 2}},
        {"price": 2450, "price_formatted": "£24.50", "currency": "GBP"},
        {"price": {"centAmount": 2450, "currencyCode": "GBP", "fractionDigits": 2}},
        {"price": {"amount": "24.50", "currencyCode": "GBP"}},
        {"unit_amount": 2450, "currency": "gbp"},
        {"price": 24.50, "price_currency": "GBP"},
    ],
)
def test_a_price_has_its_decimals_and_currency(drafted, priced):
    _, rows = drafted([{"id": 1, "name": "Tea &#8211; green"} | priced])
    assert rows[0].get("price", rows[0].get("unit_amount")) in ("24.50 GBP", "24.5 GBP")
    assert rows[0]["name"] == "Tea – green"


def test_whole_prices_are_in_doubt_until_an_example_shows_cents(drafted):
    body = [{"id": 1, "amount": 2450, "currency": "GBP"}]
    assert "If they count cents" in drafted(body)[0].doubts[0]
    assert drafted(body, "price=24.50")[1][0]["price"] == "24.50 GBP"


def test_what_says_nothing_is_left_out_and_a_wide_record_is_cut(drafted):
    records = [
        {"shop": "Hob", "note": "", "in_stock": True}
        | {f"k{at}": f"v{n}" for at in range(40)}
        | {"sku": f"A{n}"}
        for n in range(10)
    ]
    draft, rows = drafted(records)
    assert len(rows[0]) == MAX_FIELDS
    assert {"shop", "note", "in_stock", "sku"} & rows[0].keys() == {"in_stock", "sku"}
    assert "30 fields: k28, k29" in draft.doubts[-1]


def test_examples_choose_the_list_and_name_its_fields(drafted):
    body = {"results": FACETS, "offers": THINGS}
    assert drafted(body, "product=mug", "cost=24.50")[1][0] == {
        "id": "7",
        "product": "Kettle",
        "cost": "24.5",
    }
    with pytest.raises(UsageError, match="No record has the example 'Pan' for name"):
        drafted(body, "name=Pan")


def test_a_merchant_feed(drafted):
    item = (
        "<item><g:id>0{0}</g:id><title>Kettle</title><g:price>24.50 GBP</g:price><category>Hob</category>"
        "<description>&lt;p&gt;Boils&lt;/p&gt;</description><pubDate>05 Mar 2024 10:00 GMT</pubDate></item>"
    )
    feed = (
        f"<rss xmlns:g='urn:g'><channel><title>Shop</title>{item.format(1)}{item.format(2)}</channel></rss>"
    )
    draft, rows = drafted(feed)
    assert (draft.settings["listing"]["items"], draft.settings["key"]) == ("//channel/item", "id")
    assert rows[1] == {
        "id": "02",
        "title": "Kettle",
        "price": "24.50 GBP",
        "category": '["Hob"]',
        "description": "Boils",
        "published": "2024-03-05T10:00:00+00:00 +00:00",
    }


def test_an_atom_feed_of_one_entry(drafted):
    _, rows = drafted(
        "<feed xmlns='http://www.w3.org/2005/Atom'><link href='/a'/><link href='/b'/><entry><id>urn:1</id>"
        "<title type='text'>News</title><link rel='alternate' href='/1'/><link rel='edit' href='/e'/>"
        "<author><name>Ann</name></author></entry></feed>"
    )
    site = "https://shop.example"
    assert rows == [
        {"id": "urn:1", "title": "News", "link": f"{site}/1", "edit": f"{site}/e", "author_name": "Ann"}
    ]


def table(*rows, header="th"):
    cells = ["".join(f"<{'td' if at else header}>{text}" for text in row) for at, row in enumerate(rows)]
    return f"<html lang=en-GB><table><tr>{'<tr>'.join(cells)}</table>"


@pytest.mark.parametrize("header", ["th", "td"])
def test_a_table_with_links_and_totals(drafted, header):
    draft, rows = drafted(
        table(
            ("#", "Health board*", "Cases"),
            (1, "<a href=/fife>Fife</a>", "1,200"),
            (2, "<a href=/skye>Skye</a>", 7),
            header=header,
        )
    )
    assert rows[0] == {
        "number": "1",
        "health_board": "Fife",
        "url": "https://shop.example/fife",
        "cases": "1200",
    }
    assert draft.settings["key"] == "url"
    draft, rows = drafted(table(("Board", "Cases"), ("Fife", 5), ("Skye", 7), ("Total", 12), header=header))
    assert [row["board"] for row in rows] == ["Fife", "Skye"]
    assert draft.settings["fields"] == {"board": {}, "cases": {"type": "integer"}}


def test_a_cell_with_no_link_gives_no_url(drafted):
    _, rows = drafted(table(("Board", "Cases"), ("<a href=/fife>Fife</a>", 5), ("Skye", 7)))
    assert [row["url"] for row in rows] == ["https://shop.example/fife", ""]


def test_a_caption_is_no_url_but_an_address_is(drafted):
    links = ("<a href=/a>Site</a><sup><a href=#note>1</a></sup>", "example.com", "https://b.example/")
    rows = ((f"<a href=/{at}>B{at}</a>", each) for at, each in enumerate(links))
    _, rows = drafted(table(("Board", "Site"), *rows))
    assert [row["site_url"] for row in rows] == ["https://shop.example/a", "", "https://b.example/"]


@pytest.mark.parametrize(("ids", "key"), [((70, 31), "id"), ((1, 2), ["board", "status"])])
def test_rows_that_look_alike_are_known_by_an_id_in_their_markup(drafted, ids, key):
    cells = [f"Fife <a href=#more id=a{each}>Show more</a>" for each in ids]
    draft, rows = drafted(table(("Board", "Status"), *zip(cells, ("Open", "Shut"), strict=True)))
    assert (draft.settings["key"], rows[0]["board"]) == (key, "Fife")


def test_sort_marks_footnotes_and_buttons_are_no_part_of_a_table(drafted):
    buy = "<a href='?action=buy_now&id={}'>Buy</a>"
    draft, rows = drafted(
        table(
            ("Name+", "⇅ Sold", ""),
            ("Kettle", "1,200<sup><a href=#a>[a]</a></sup>", buy.format(1)),
            ("Mug", 7, buy.format(2)),
        )
    )
    assert draft.settings["listing"]["items"] == {"table": "Name*"}
    assert rows[0] == {"name": "Kettle", "sold": "1200"}


def test_a_price_list_needs_no_header(drafted):
    _, rows = drafted(table(*((f"Kettle {n}", f"£{n}.50") for n in range(4)), header="td"))
    assert (rows[0], len(rows)) == ({"name": "Kettle 0", "price": "0.50 GBP"}, 4)


@pytest.mark.parametrize(
    ("body", "row"),
    [
        (
            {"A1": {"stock": 1, "sold": 2}, "B2": {"stock": 3, "sold": 2}},
            {"key": "A1", "stock": "1", "sold": "2"},
        ),
        ([{"_links": {"self": {"href": "/1"}}, "sold": 2}], {"url": "https://shop.example/1", "sold": "2"}),
        ([{"id": 1, "specs": [{"name": "Lid type", "value": "Flat"}]}], {"id": "1", "lid_type": "Flat"}),
    ],
)
def test_what_an_api_says_outside_of_plain_keys(drafted, body, row):
    assert drafted(body)[1][0] == row


@pytest.mark.parametrize(
    ("written", "shown"),
    [
        ("<p>Use &lt;b&gt; here</p>", "Use <b> here"),
        ("&lt;p&gt;Tea &amp;amp; cake&lt;/p&gt;", "Tea & cake"),
        ("<img src=a.png>Tea", "Tea"),
        ("<think>a</think> &amp; Vec<T>?a=1&copy=2", "<think>a</think> & Vec<T>?a=1&copy=2"),
    ],
)
def test_strip_html_loses_no_text(drafted, written, shown):
    assert drafted([{"id": 1, "note": written}])[1][0]["note"] == shown


def test_a_workbook(drafted):
    prices = [["Prices"], ["Item", "Item", "SKU", "Price"], ["a", "b", 7, 1.299], ["c", "d", 8, 4]]
    draft, rows = drafted(workbook(Notes=[["Item", "Note"], ["a", "Sold"]], Prices=prices))
    assert rows == [{"sku": "7", "price": "1.299"}, {"sku": "8", "price": "4"}]
    assert "no anchor gives a single value: item" in draft.doubts[-1]


@pytest.mark.parametrize("pack", [str, lambda text: zipped({"prices.csv": text})])
def test_a_csv_file_with_a_title(drafted, pack):
    draft, rows = drafted(pack("Prices, March\n\nКод;Name;Price (EUR)\n007;Kettle;1.024,50\n008;Mug;1.200\n"))
    assert rows[1] == {"код": "008", "name": "Mug", "price_eur": "1200 EUR"}
    assert draft.settings["key"] == "код"


@pytest.mark.parametrize(
    "script",
    [
        f"<script id=__NEXT_DATA__>{json.dumps({'props': {'menu': FACETS, 'things': THREE}})}</script>",
        f"<script>window.STATE = {json.dumps({'things': THREE})};</script>",
        f"<div data-things='{json.dumps(THREE)}'></div>",
        "<script type=application/ld+json>"
        + json.dumps(
            {"@type": "ItemList", "itemListElement": [{"@type": "ListItem", "item": e} for e in THREE]}
        )
        + "</script>",
    ],
)
def test_a_list_that_a_page_embeds(drafted, script):
    assert drafted(f"<html><body>{script}")[1][0] == FIRST


@pytest.mark.parametrize(
    "body",
    [
        {"results": [], "facets": FACETS},
        {"errors": [{"message": "No such field", "code": 4}]},
        {"id": 7, "name": "Kettle", "size": {"width": 1, "height": 2}, "reviews": FACETS},
        "Not found, sorry.\nTry again later.\n",
        "<urlset><url><loc>/a</loc></url><url><loc>/b</loc></url></urlset>",
        table(("Colour", "Red"), ("Weight", "2 kg"), ("Height", 30), header="td"),
        table(("Attribute", "Value"), ("Weight", "2 kg"), ("Height", 30)),
        table(("Size", "S", "M", "L", "XL"), ("Chest", 1, 2, 3, 4), ("Waist", 1, 2, 3, 4)),
        "<script type=application/ld+json>"
        + json.dumps({"@type": "BreadcrumbList", "itemListElement": [{"position": 1} | e for e in THREE]})
        + "</script>",
        table("MTWTFSS", *(range(at, at + 7) for at in (1, 8, 15, 22))),
        table(("Size", "Chest"), ("S", 90), ("L", 99))
        + '<script type=application/ld+json>{"@type":"Product","name":"Tee"}</script>',
    ],
)
def test_what_is_no_list(body):
    assert find_data_lists(Document(page_of(body)), []) == []
