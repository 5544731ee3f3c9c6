"""Listing pages in the manner of common shop and blog themes, with the usual distractions around the list."""

from collections.abc import Sequence
from typing import NamedTuple


class Theme(NamedTuple):
    # `{cards}` stands for the cards.
    grid: str
    # `{n}`, `{name}`, `{url}`, `{price}` and `{state}` differ between cards.
    card: str
    # What the grid holds beside the items, on the first page only.
    tiles: str = ""
    # Cards come in rows of three, in this wrapper.
    row: str = "{cards}"
    folder: str = "product"


_WOO_CLASSES = "product type-product post-{n} status-publish {state} product_cat-c{n} purchasable"
_WOO_TILE = """<li class="product-category product"><a href="/product-category/{0}/"><img src="c.jpg">
<h2 class="woocommerce-loop-category__title">{0} <mark class="count">(4)</mark></h2></a></li>"""
_WOO_BUY = '<a href="?add-to-cart={n}" class="button add_to_cart_button" rel="nofollow">Add to cart</a>'

THEMES = {
    "woocommerce": Theme(
        '<ul class="products columns-4">{cards}</ul>',
        f"""<li class="{_WOO_CLASSES}"><a href="{{url}}" class="woocommerce-LoopProduct-link
        woocommerce-loop-product__link"><img src="p.jpg"><h2 class="woocommerce-loop-product__title">{{name}}</h2>
        <span class="price">{{price}}</span></a>{_WOO_BUY}</li>""",
        "".join(map(_WOO_TILE.format, ("mugs", "jugs", "pots", "pans", "cups", "lids", "urns", "tins"))),
    ),
    "flatsome": Theme(
        '<div class="products row row-small large-columns-3">{cards}</div>',
        f"""<div class="product-small col has-hover {_WOO_CLASSES}"><div class="col-inner">
        <div class="badge-container"></div><div class="product-small box"><div class="box-image">
        <a href="/wishlist/?add_to_wishlist={{n}}" class="add_to_wishlist">Wishlist</a>
        <div class="image-fade_in_back"><a href="{{url}}"><img src="p.jpg"></a></div>
        <a class="quick-view" href="#quick-view">Quick View</a></div><div class="box-text">
        <p class="category"><a href="/product-category/c{{n}}/">Kind {{n}}</a></p>
        <p class="name product-title"><a href="{{url}}">{{name}}</a></p>
        <span class="price">{{price}}</span></div></div></div></div>""",
        """<div class="product-category col product"><div class="col-inner"><a href="/mugs/"><div class="box">
        <div class="box-image"><img src="c.jpg"></div><div class="box-text"><h5>Mugs</h5><p>4 products</p></div>
        </div></a></div></div>""",
    ),
    "woocommerce_blocks": Theme(
        """<div class="wp-block-woocommerce-product-collection">
        <ul class="wc-block-product-template is-flex-container columns-3">{cards}</ul></div>""",
        f"""<li class="wc-block-product {_WOO_CLASSES}"><div class="wc-block-components-product-image">
        <a href="{{url}}"><img src="p.jpg"></a></div><h3 class="has-text-align-center wp-block-post-title">
        <a href="{{url}}">{{name}}</a></h3><div class="wp-block-woocommerce-product-price">{{price}}</div>
        <div class="wp-block-button"><button>Add to cart</button></div></li>""",
    ),
    "dawn": Theme(
        """<div class="facets-vertical page-width"><div id="ProductGridContainer"><div class="collection">
        <ul id="product-grid" class="grid product-grid grid--4-col-desktop">{cards}</ul></div></div></div>""",
        """<li class="grid__item scroll-trigger animate--slide-in"><div class="card-wrapper product-card-wrapper">
        <div class="card card--standard {state}"><div class="card__inner"><img src="p.jpg"><div class="card__content">
        <h3 class="card__heading"><a href="{url}" id="CardLink-{n}" class="full-unstyled-link">{name}</a></h3></div>
        </div><div class="card__content"><h3 class="card__heading h5"><a href="{url}" class="full-unstyled-link">
        {name}</a></h3><div class="price"><span class="visually-hidden">Regular price</span>
        <span class="price-item">{price}</span></div></div></div></div></li>""",
        '<li class="grid__item"><a class="promo" href="/pages/gifts"><img src="g.jpg"><p>Gifts from $5</p></a></li>',
        folder="collections/all/products",
    ),
    "debut": Theme(
        '<div id="Collection"><ul class="grid grid--uniform grid--view-items">{cards}</ul></div>',
        """<li class="grid__item small--one-half"><div class="grid-view-item product-card {state}">
        <a class="grid-view-item__link" href="{url}"><img src="p.jpg"></a><div class="h4">No. {n}</div>
        <dl class="price"><dt>Regular price</dt><dd>{price}</dd><dt>Sale price</dt><dd>{price}</dd>
        <dt>Unit price</dt><dd>{price}</dd></dl></div></li>""",
        folder="products",
    ),
    "horizon": Theme(
        '<results-list><ul class="product-grid" data-testid="product-grid">{cards}</ul></results-list>',
        """<li id="template--1__main-{n}" class="product-grid__item product-grid__item--{n}" data-product-id="{n}">
        <product-card class="product-card"><a href="{url}" class="product-card__link"><span class="visually-hidden">
        {name}</span></a><slideshow-component class="slider"><img src="1.jpg"><img src="2.jpg"><img src="3.jpg">
        </slideshow-component><a class="contents" href="{url}"><p>{name}</p></a><product-price>{price}</product-price>
        <ul class="swatches"><li><a href="{url}?variant=1"><img src="r.jpg">Red</a></li>
        <li><a href="{url}?variant=2"><img src="b.jpg">Blue</a></li></ul></product-card></li>""",
        folder="products",
    ),
    "halves": Theme(
        '<div class="results">{cards}</div>',
        """<div class="result"><div class="part"><a href="{url}"><img src="1.jpg"><img src="2.jpg"></a></div>
        <div class="part"><a href="{url}">{name}</a> <span>{price}</span></div></div>""",
    ),
    "old_table": Theme(
        '<table width="100%">{cards}</table>',
        """<td align="center"><a href="{url}"><img src="p.jpg"></a><br><a href="{url}">{name}</a><br>
        <font>{price}</font><br><a href="/index.php?action=buy_now&id={n}"><img src="buy.gif"></a></td>""",
        row="<tr>{cards}</tr>",
    ),
    "brooklyn": Theme(
        '<div class="grid"><div class="grid__item"><div class="grid-uniform">{cards}</div></div></div>',
        """<div class="grid__item grid-product medium--one-half {state}"><div class="grid-product__wrapper">
        <a class="grid-product__image-link" href="{url}"><img src="p.jpg"></a>
        <a href="{url}" class="grid-product__meta"><span class="grid-product__title">{name}</span>
        <span class="grid-product__price">{price}</span></a>
        <a href="/collections/vendors?q=V{n}">Vendor {n}</a></div></div>""",
        folder="products",
    ),
    "magento": Theme(
        '<div class="products wrapper grid"><ol class="products list items product-items">{cards}</ol></div>',
        """<li class="item product product-item"><div class="product-item-info" id="product-item-info_{n}">
        <a href="/catalog/product_compare/add/product/{n}/" class="action tocompare">Add to Compare</a>
        <a href="{url}" class="product photo product-item-photo"><img src="p.jpg"></a>
        <strong class="product name product-item-name"><a class="product-item-link" href="{url}">{name}</a></strong>
        <a class="action view" href="{url}#reviews">3 Reviews</a><div class="price-box">{price}</div></div></li>""",
    ),
    "rows": Theme(
        '<div id="catalogue">{cards}</div>',
        """<div class="col-md-4 {state}"><div class="thumbnail"><a href="/img/{n}.jpg"><img src="p.jpg"></a>
        <h4>{name}</h4><p>{price}</p><a class="btn" href="{url}">Details</a></div></div>""",
        row='<div class="row">{cards}</div>',
    ),
    "tailwind": Theme(
        '<div class="mx-auto max-w-7xl"><div class="grid grid-cols-1 gap-6 lg:grid-cols-4">{cards}</div></div>',
        """<a href="{url}" class="group relative"><img src="p.jpg" class="aspect-square w-full">
        <h3 class="mt-4 text-sm">{name}</h3><p class="mt-1 text-lg font-medium">{price}</p></a>""",
    ),
    "css_modules": Theme(
        '<div class="Grid_root__a8Xk2">{cards}</div>',
        """<div class="ProductCard_card__3xK9a css-1x2y3z"><a href="{url}"><img src="p.jpg">
        <span class="ProductCard_cardTitle__9Zq1b">{name}</span></a><span class="css-9k2j1h">{price}</span></div>""",
    ),
    "webflow": Theme(
        '<div class="w-dyn-list"><div role="list" class="collection-list w-dyn-items">{cards}</div></div>',
        """<div role="listitem" class="w-dyn-item w-col w-col-4"><a href="{url}" class="w-inline-block">
        <img src="p.jpg"><div class="text-block-3">{name}</div><div class="text-block-4">{price}</div></a></div>""",
    ),
    "blog": Theme(
        "{cards}",
        """<article id="post-{n}" class="post-{n} post type-post hentry category-c{n} tag-sidebar">
        <header class="entry-header"><a href="/category/c{n}/" rel="category tag">A long name of a topic {n}</a>
        <h2 class="entry-title"><a href="{url}" rel="bookmark">{name}</a></h2><time>3 May 2026</time></header>
        <p>We wrote about it, as did <a href="/older-{n}/">an older post</a> of ours, at length.</p>
        <footer><a href="/author/a{n}/">Writer {n}</a></footer></article>""",
        folder="2026/05",
    ),
    "jobs": Theme(
        '<div id="openings">{cards}</div>',
        """<div class="opening {state}"><a href="/companies/c{n}"><img src="logo.png">Company {n}</a>
        <a class="opening-title" href="{url}">{name}</a><span class="location">Leeds, or anywhere</span></div>""",
        row="<section><h2>Department</h2>{cards}</section>",
        folder="jobs",
    ),
}

_STATES = ("first instock", "instock sale featured", "last outofstock sold-out")
_PAGER = '<nav class="pagination"><a href="?page=1">1</a> <a href="?page=2">2</a></nav>'


def card_url(theme: Theme, number: int) -> str:
    return f"../{theme.folder}/item-{number}/index.html"


def grid(theme: Theme, numbers: Sequence[int], tiles: str = "") -> str:
    """Every fifth card has no price."""
    cards = [
        theme.card.format(
            n=n,
            name=f"Stoneware piece {n}",
            url=card_url(theme, n),
            price=f"<bdi><span>£</span>{n}.50</bdi>" if n % 5 else "Sold out",
            state=_STATES[n % 3],
        )
        for n in numbers
    ]
    rows = (theme.row.format(cards="".join(cards[at : at + 3])) for at in range(0, len(cards), 3))
    return theme.grid.format(cards=tiles + "".join(rows))


def framed(theme: Theme, content: str) -> str:
    """The content, among a menu, a sidebar and a strip that all have the theme's cards too."""
    theme = theme._replace(grid=theme.grid.replace(" id=", " data-was="))
    links = "".join(f'<li><a href="/pages/p{n}">A page of the site, {n}</a></li>' for n in range(20))
    return f"""<html><body class="archive has-sidebar">
    <header><nav><ul>{links}</ul><div class="mega-menu">{grid(theme, range(101, 113))}</div></nav></header>
    <div class="site-content sidebar-left"><main>{content}
    <section class="recently-viewed"><h2>Recently viewed</h2>{grid(theme, range(121, 124))}</section></main>
    <div class="sidebar"><h2>Top rated</h2>{grid(theme, range(131, 134))}</div></div>
    <template>{grid(theme, [141])}</template><footer><ul>{links}</ul></footer></body></html>"""


def listing(theme: Theme, numbers: Sequence[int], tiles: str = "") -> str:
    filters = "".join(f'<li><a href="?max={n}">Up to £{n}</a> <span>(3)</span></li>' for n in range(10, 19))
    hidden = f'<div class="d-none">{grid(theme, numbers)}</div>'
    cards = grid(theme, numbers, tiles)
    return framed(theme, f'<h1>Shop</h1><ul class="filters">{filters}</ul>{cards}{hidden}{_PAGER}')
