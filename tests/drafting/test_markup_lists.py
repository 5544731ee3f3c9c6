from collections.abc import Iterable
from urllib.parse import urljoin

import pytest

from scrapegate.anchors.selector_checks import check_selector
from scrapegate.drafting.lists.markup_lists import ListDraft, find_lists, for_all_pages
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.source.page_links import page_links
from tests.drafting.list_themes import THEMES, card_url, framed, grid, listing

URL = "https://shop.example/shop/index.html"
WOO = THEMES["woocommerce"]
PROSE = "<p>The kiln was built by hand, over one <a href='/summer'>long summer</a>, and is still in use.</p>"


def parsed(html: str, url: str = URL) -> Document:
    return Document(Page(html.encode(), url, "text/html; charset=utf-8"))


def lists_of(html: str, *examples: str) -> list[ListDraft]:
    return find_lists(parsed(html), parse_examples(examples))


def best(html: str, *examples: str) -> dict[str, str]:
    settings: dict[str, str] = lists_of(html, *examples)[0].settings["listing"]
    return settings


def repeated(markup: str, count: int = 8) -> str:
    return "".join(markup.format(n=n) for n in range(1, count + 1))


@pytest.mark.parametrize("name", THEMES)
def test_selectors_find_each_item_and_its_page_on_every_page_of_the_listing(name: str) -> None:
    theme = THEMES[name]
    first = listing(theme, range(1, 8), theme.tiles)
    draft = lists_of(first)[0]
    items, link = map(check_selector, draft.settings["listing"].values())

    assert (draft.count, draft.is_sure, draft.doubts) == (7, True, [])
    for html, numbers in ((first, range(1, 8)), (listing(theme, [20]), [20])):
        found = [page_links(card, link)[0] for card in find_items(parsed(html), items)]
        assert found == [urljoin(URL, card_url(theme, n)) for n in numbers]


@pytest.mark.parametrize(
    ("name", "items", "link"),
    [
        ("woocommerce", "li.type-product", "a.woocommerce-LoopProduct-link"),
        ("dawn", ".product-card-wrapper", "h3 a"),
        ("css_modules", '[class*="ProductCard_card__"]', "a"),
        ("blog", "article.post", "h2 a"),
    ],
)
def test_selectors_are_short_where_nothing_else_matches_them(name: str, items: str, link: str) -> None:
    html = f"<main>{grid(THEMES[name], range(1, 8), THEMES[name].tiles)}</main>"

    assert best(html) == {"items": items, "detail_links": link}


@pytest.mark.parametrize(
    ("markup", "expected"),
    [
        (
            '<div class="dish"><h3>Dish {n}</h3><span>{n},50 €</span></div>',
            {"items": "main .dish"},
        ),
        (
            '<div class="quote"><q>A saying, {n}</q><small>Someone</small><a href="/tag/life">life</a></div>',
            {"items": "main .quote"},
        ),
        (
            '<article><h2><a href="https://s{n}.example/">Story {n}</a></h2><a href="/c/{n}">Talk</a></article>',
            {"items": "article"},
        ),
        ("<dt>Term {n}</dt><dd>What it means</dd>", {"items": "main > dt"}),
        (
            '<h3><a href="/events/{n}">Concert {n}</a></h3><p>In the hall, on {n} May 2026</p>',
            {"items": "main > h3", "detail_links": "a"},
        ),
        (
            '<a href="/reports/{n}">The yearly report, number {n}</a><br>',
            {"items": "main > a", "detail_links": "a"},
        ),
    ],
    ids=["no_links", "no_prices", "other_sites", "definitions", "headings", "bare_links"],
)
def test_lists_without_pages_or_wrappers(markup: str, expected: dict[str, str]) -> None:
    assert best(f"<main><h1>All</h1>{repeated(markup)}</main>") == expected


@pytest.mark.parametrize(
    "content",
    [
        "",
        f"<article><h1>Our kiln</h1>{repeated('<h2>Part {n}</h2>' + PROSE * 8)}</article>",
        f"<h1>About us</h1>{PROSE * 12}<ul>{repeated('<li>We care, {n}</li>')}</ul>",
        f"<h1>Blue mug</h1><p>£9.50</p><button>Add to cart</button><div>{grid(WOO, range(1, 9))}</div>",
        f"<h1>Blue mug</h1><section class='related'>{grid(WOO, range(1, 5))}</section>",
        f"<h1>News</h1>{PROSE}<ol class='comment-list'>{repeated('<li><b>Reader {n}</b>' + PROSE)}</ol>",
        f"<ul>{repeated('<li><a href=/p{n}>Page {n}</a></li>')}</ul>",
        f"<table><tr><th>Name<th>Price{repeated('<tr><td><a href=/p{n}>Mug {n}</a><td>£{n}')}</table>",
        f"<pre>{repeated('<span class=line><span>echo</span> <span>${n}</span></span>', 30)}</pre>",
        f'<script type="application/ld+json">{{"@type": "Recipe", "name": "Soup"}}</script>{grid(WOO, range(1, 5))}',
    ],
    ids=[
        "shell",
        "article",
        "about",
        "product",
        "related",
        "comments",
        "navigation",
        "data_table",
        "code",
        "recipe",
    ],
)
def test_a_page_that_is_no_listing_has_no_list(content: str) -> None:
    assert lists_of(framed(WOO, content)) == []


def test_a_response_that_is_not_html_has_no_list() -> None:
    assert lists_of('[{"a": 1}, {"a": 2}]') == []


def test_an_example_chooses_between_lists() -> None:
    html = listing(WOO, range(1, 8))

    assert lists_of(html, "name=Stoneware piece 132")[0].count == 3
    assert lists_of(html, "name=stoneware piece 6", "price=6.50")[0].count == 7
    assert lists_of(html, "sku=only on a detail page")[0].count == 7


def test_a_page_of_category_tiles_is_doubted() -> None:
    (draft,) = lists_of(framed(WOO, f"<h1>Shop</h1>{grid(WOO, [], WOO.tiles)}"))

    assert not draft.is_sure
    assert draft.doubts == ["The items look like categories. For what is in one, give that category's URL."]


@pytest.mark.parametrize(
    "content",
    [
        "<h1>Mugs</h1><p>Free shipping over $50</p>{grid}",
        "<h1>Mugs</h1><div class='price-range'><span>$0</span><span>$90</span></div>{grid}",
        "<h1>Mugs</h1><p><b>$0</b> to <b>$90</b> <button>Apply</button></p>{grid}",
        "<h1>Mugs</h1>{grid}" + PROSE * 40,
        "<h1>Mugs</h1><div class='col-right'>{grid}</div>",
        "<h1>Best sellers</h1><div class='desktop'>{grid}</div><div class='phone'>{grid}</div>",
    ],
    ids=["banner", "price_filter", "unnamed_filter", "long_text", "named_like_a_sidebar", "copy_for_phones"],
)
def test_a_grid_is_found_whatever_stands_around_it(content: str) -> None:
    html = framed(WOO, content.format(grid=grid(WOO, range(1, 8))))

    assert len(find_items(parsed(html), best(html)["items"])) == 7


def test_a_card_that_is_shown_large_is_an_item() -> None:
    large = "<li class='product featured'><a href='../product/urn/'><figure><b>Urn</b> <i>£90</i></figure></a></li>"

    assert lists_of(listing(WOO, range(1, 8), large))[0].count == 8


def test_cards_with_no_name_deep_in_a_page_are_told_by_their_parts() -> None:
    html = "<div>" * 8 + f"<a href='/'>Home</a>{grid(THEMES['tailwind'], range(1, 8))}"

    assert best(html) == {"items": "a:has(h3)", "detail_links": "a"}


def test_cards_that_share_no_class_are_one_list() -> None:
    card = "<li class={0}><a href=/{0}/{{n}}><img>Title {{n}}</a><span>£3</span></li>"
    cards = repeated(card.format("book") + card.format("film"), 4)

    assert best(f"<ul id=shelf>{cards}</ul>") == {"items": "#shelf > li", "detail_links": "a"}


def test_a_few_links_to_other_sites_are_doubted() -> None:
    cards = grid(WOO, range(1, 8)).replace(card_url(WOO, 2), "https://maker.example/mug")

    assert lists_of(cards)[0].doubts == ["`listing.detail_links` leads to other sites for 1 of the items."]


CARD = '<div class="card{more}"><a class="{link}" href="/p/{n}"><img><h3>Mug {n}</h3></a><p>£{n}.50</p></div>'


def cards_of(numbers: Iterable[int], more: str = "", link: str = "") -> str:
    return "".join(CARD.format(n=n, more=more, link=link) for n in numbers)


@pytest.mark.parametrize(
    ("box", "last"),
    [
        ("latest", cards_of([9], " product-bundle", "buyable")),
        ("latest", cards_of([9], " product-simple", "gone")),
        ("older", cards_of([9])),
    ],
    ids=["card", "link", "box"],
)
def test_selectors_are_drafted_again_if_a_further_page_has_other_classes(box: str, last: str) -> None:
    usual = cards_of(range(1, 5), " product-simple", "buyable")
    (found,) = lists_of(f"<main><div class=latest>{usual}</div></main>")
    same, other = (parsed(f"<main><div class={box}>{usual}{each}</div></main>") for each in ("", last))

    assert for_all_pages(found, [same]) is None
    wider = for_all_pages(found, [same, other])
    assert wider
    items, link = wider.settings["listing"].values()
    assert [len(page_links(card, link)) for card in find_items(other, check_selector(items))] == [1] * 5


def test_a_home_page_s_sections_are_one_list_though_they_repeat_items() -> None:
    sections = {
        "Featured products": [1, 2, 3],
        "New products": [4, 5, 1],
        "Best sellers": [6, 1, 7],
        "Sale": [1, 2],
    }
    html = "".join(
        f"<section><h2>{name}</h2><div>{cards_of(each)}</div></section>" for name, each in sections.items()
    )
    (draft,) = find_lists(parsed(f"<main>{html}</main>", "https://shop.example/"), [])

    assert draft.settings["listing"] == {"items": "section .card", "detail_links": "a:has(h3)"}
    assert (draft.count, draft.doubts) == (7, [])


def test_sections_of_other_products_are_no_items() -> None:
    strips = (
        f"<section><h2>Best sellers</h2><div>{cards_of(range(n, n + 4))}</div></section>" for n in (1, 5, 9)
    )

    assert lists_of(f"<main><h1>Our kiln</h1>{PROSE}{''.join(strips)}</main>") == []


def test_priced_rows_are_told_from_a_page_builder_s_other_rows() -> None:
    row = '<div class="x-row"><div class="x-text">{}</div><div class="x-text">{}</div></div>'
    others = f"<section>{row.format('How we invest', 'For the long term') * 8}</section>"
    values = row.format("Portfolio", "Value") + repeated(row.format("Fund {n}", "${n},000"))
    html = f"<main>{others}<section id=values>{values}</section></main>"

    assert len(find_items(parsed(html), best(html)["items"])) == 8


def test_unlinked_cards_are_items_though_many_are_sold() -> None:
    card = "<div class=pot><img><h3>Pot {{n}}</h3><p>{}</p></div>"
    html = f"<main>{repeated(card.format('£{n}') + card.format('Sold'), 4)}</main>"

    assert lists_of(html)[0].count == 8


def test_links_are_no_key_if_several_products_have_none() -> None:
    unlinked = cards_of([7, 8]).replace("href", "title")

    assert best(f"<main>{cards_of(range(1, 7))}{unlinked}</main>") == {"items": "main .card"}


def test_a_page_may_leave_out_its_body_tag() -> None:
    assert best(f"<title>Shop</title><main>{grid(WOO, range(1, 8))}</main>")["items"] == "li.product"
