"""A price that is the site's, and no record's, holds a tile on its first day. Equal prices of their own do not."""

import pytest

from scrapegate.extraction.site_wide import site_wide_place
from scrapegate.page.response import Page
from tests.pipeline.harness import open_world
from tests.reading.pages import jsonld, source_of

SOURCE = """\
start_date: 2026-11-01
locale: en_GB
politeness: {requests_per_minute: 6000000}
tiles: {boots: {}}
listing: {url: "URL/c/boots", detail_links: 'a[href*="/p/"]'}
key: sku
fields:
  sku: {anchors: [{url: '/p/boots/(\\w+)'}]}
  price: {type: money, anchors: [{css: .price}]}
"""
PRICE = '<span class="price">£9.00</span>'
ABOUT = "<p>All about NAME.</p>"
BUY = "<button>Add to basket</button>"
CSS, PATTERN = {"css": ".price"}, {"pattern": r"£9\.\d\d"}
DATA = {"jsonld": "Product.offers.price"}


def product(name):
    return jsonld({"@type": "Product", "name": name, "offers": {"price": 9}})


def place(layout, *anchors):
    source = source_of({"price": {"type": "money", "anchors": anchors}}, "en_GB")
    pages = [f"<title>Hob</title><body>{layout}".replace("NAME", f"Boot {n}") for n in range(3)]
    return site_wide_place(source.fields["price"], "9.00", [source.parse(Page(p.encode())) for p in pages])


@pytest.mark.parametrize("anchor", [CSS, PATTERN])
@pytest.mark.parametrize("heading", ["<h1>NAME</h1>", "<font><b>NAME</b></font>"])
@pytest.mark.parametrize(
    "layout",
    [
        f"<header>Basket {PRICE}</header><main>%s</main>",
        f"<main>%s</main><aside>{PRICE}</aside>",
        f"<main>%s</main><div>{PRICE}</div>",
        f'<div>%s</div><div class="footer">{PRICE}</div>',
        f"<p>Free delivery over {PRICE}</p>%s",
        f"<h1>Hob</h1><table><tr><td>Offer of the week {PRICE}</td><td>%s</td></tr></table>",
        f'<table><tr><td>%s</td><td><a href="/p/2">Hat</a>{PRICE}{BUY}</td></tr></table>',
        f"<table><tr><td>%s<b>£24.00</b></td></tr><tr><td>Gift cards {PRICE}</td></tr></table>",
        f"<main><div>%s</div><div><h2>Best sellers</h2>Hat {PRICE}</div></main>",
    ],
)
def test_a_price_outside_the_main_content(layout, heading, anchor):
    assert place(layout % (heading + ABOUT), anchor).startswith("in ")


@pytest.mark.parametrize("anchor", [CSS, PATTERN])
@pytest.mark.parametrize("heading", ["<h1>NAME</h1>", "<font><b>NAME</b></font>"])
@pytest.mark.parametrize(
    "layout",
    [
        f"%s{PRICE}",
        f"<main><p>Now only {PRICE}</p>%s</main>",
        f"<div>%s</div><div>{PRICE}</div>",
        f"<div>%s</div><aside>{PRICE}{BUY}</aside>",
        f"<div>%s</div><main>{PRICE}</main>",
        f"<article><header>{PRICE}</header>%s</article>",
        f"<aside>Hat {PRICE}</aside><main>%s{PRICE}</main>",
        f'<table><tr><td><a href="/">Home</a></td><td>%s<table><tr><td>Price:</td><td>{PRICE}</td></tr></table>',
        f'<table><tr><td>%s</td><td align="right">{PRICE}</td></tr></table>',
    ],
)
def test_a_price_of_the_page_s_own(layout, heading, anchor):
    assert place(layout % (heading + ABOUT), anchor) == ""


def test_structured_data_is_the_page_s_own_unless_it_names_another_product():
    page = f"<aside>{PRICE}</aside><h1>NAME</h1>"
    assert place(product("NAME") + page, DATA, CSS) == ""
    assert place(f'<meta name="price" content="9">{page}', {"meta": "price"}, CSS) == ""
    assert place(product("Gift card") + page, DATA) == "in the structured data of 'Gift card'"


@pytest.fixture
def world(tmp_path, monkeypatch, capfd):
    with open_world(tmp_path, monkeypatch, capfd) as world:
        world.write(SOURCE)
        yield world


def test_it_is_held_from_the_first_day_until_accepted(world):
    world.shop.rewrite = lambda _, page: page.replace("<main>", f'<div id="left">Offer {PRICE}</div><main>')
    for day in (1, 2):
        world.run(day)
        (failed,) = world.cli("status", "--json").json[0]["failed"]
        assert failed["reason"].startswith(
            "price is '9.00 GBP' in 8 of 8 records (100%), and seems to be the site's and not theirs: it stands "
            f"in div#left, beside the main content.\nSee {world.server.url}/p/boots/B0\n"
        )
    world.accept()
    world.run(3, 90)
    assert world.sql("SELECT count(*), max(_day) FROM records") == [(8, world.today)]


def test_a_shop_where_everything_costs_the_same_publishes(world):
    world.shop.rewrite = lambda _, page: page.replace("</main>", f"{PRICE}</main>")
    world.run(1)
    assert world.sql("SELECT count(*) FROM records WHERE price = 9") == [(8,)]
