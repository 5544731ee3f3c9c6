"""Book shops in the markup of common shop software and of pages made by hand. A model wrote the templates.

Books differ as real ones do: rows are optional, some have several authors, and some are on sale.
"""

# ruff: noqa: E501, SIM905 (markup reads best as shops write it)

import json
from collections.abc import Callable, Iterator
from decimal import Decimal
from html import escape
from random import Random
from types import SimpleNamespace
from typing import Any

TITLES = (
    "Emma|The Road: A Novel|War and Peace|1984|Birds of Kent - A Field Guide|"
    "Kim|Eat, Pray, Love|Dune (Book 1)|Catch-22|The Sea & the Mirror|"
    "A Room of One's Own|Middlemarch|Maps of Time|Stand by Me|On Liberty|"
    "Salt: A World History|Ulysses|North and South|Walden|The Art of War, Volume 2"
).split("|")
AUTHORS = [
    "Jane Austen",
    "Homer",
    "C. S. Lewis",
    "Leo Tolstoy",
    "Anne O'Neill",
    "Ursula K. Le Guin",
    "Jean-Paul Roux",
    "Mary Beard",
]
PUBLISHERS = [
    "Penguin",
    "Vintage",
    "Faber & Faber",
    "Oxford University Press",
    "Farrar, Straus and Giroux",
    "W. W. Norton",
]
Book = SimpleNamespace


def books() -> list[Book]:
    draw = Random(1)
    return [
        Book(
            id=100 + at,
            title=title,
            author=", ".join(draw.sample(AUTHORS, 2 if at % 5 == 4 else 1)),
            publisher=draw.choice(PUBLISHERS),
            isbn=None if at % 9 == 7 else f"978{draw.randrange(10**9, 10**10)}",
            pages=None if at % 7 == 5 else draw.randrange(48, 1300),
            binding=draw.choice(["Paperback", "Paperback", "Paperback", "Hardcover", "Spiral bound"]),
            year=draw.randrange(1950, 2025),
            series=at % 4 == 3,
            price=(price := Decimal(draw.randrange(5, 60)) + Decimal("0.95")),
            was=price + 6 if at % 4 == 2 else None,
            stock=draw.randrange(1, 30),
        )
        for at, title in enumerate(TITLES)
    ]


def rows(book: Book, form: str, **labels: str | None) -> str:
    """The book's facts in one form. `labels` renames a fact, or leaves it out."""
    names = {
        "author": "Author",
        "publisher": "Publisher",
        "isbn": "ISBN",
        "pages": "Pages",
        "binding": "Binding",
    }
    names = {"series": "Series", **names, "year": "Year", **labels}
    values = vars(book) | {"series": book.series and "Classics"}
    return "".join(
        form.format(label, escape(str(values[key]))) for key, label in names.items() if label and values[key]
    )


def links(names: str, href: str) -> str:
    return ", ".join(f'<a href="{href}{escape(name)}">{escape(name)}</a>' for name in names.split(", "))


def oscommerce(b: Book, others: list[Book]) -> str:
    price = f'<s>${b.was}</s> <span class="productSpecialPrice">${b.price}</span>' if b.was else f"${b.price}"
    return f"""<title>Old Mill Books</title><table><tr><td class="headerNavigation"><a href="/">Top</a> &raquo;
<a class="headerNavigation" href="product_info.php?products_id={b.id}">{b.isbn or ""}</a></td></tr></table>
<table><tr><td width="125"><table><tr><td class="infoBoxHeading">What's New?</td></tr><tr><td class="boxText">
<a href="product_info.php?products_id={others[0].id}">{escape(others[0].title)}</a><br>${others[0].price}</td></tr></table></td>
<td><form action="product_info.php?action=add_product"><table><tr><td><table><tr>
<td class="pageHeading" valign="top">{escape(b.title)}<br><span class="smallText">[B{b.id}]</span></td>
<td class="pageHeading" align="right" valign="top">{price}</td></tr></table></td></tr>
<tr><td class="main"><p>A fine copy, first printed in 1901.</p>{rows(b, "<b>{}:</b> {}<br>", publisher="Vendor", isbn="ISBN-13")}
<b>In stock:</b> {b.stock}<br></td></tr><tr><td class="main"><input type="image" alt="Add to Cart"></td></tr></table></form></td>
<td width="125"><table><tr><td class="boxText"><a href="index.php?vendor={escape(b.publisher.split()[0])}">Other products</a>
</td></tr></table></td></tr></table>"""


def zen_cart(b: Book, others: list[Book]) -> str:
    sale = f"""<span class="normalprice">${b.was} </span>&nbsp;<span class="productSpecialPrice">${b.price}</span>
<span class="productPriceDiscount"><br>Save:&nbsp;20% off</span>"""
    facts = rows(b, "{}: {}<br>\n", publisher=None, isbn=None)
    return f"""<title>{escape(b.title)} [{b.isbn}] - ${b.price} : Zen Books, The Art of Reading</title>
<div id="navBreadCrumb"><a href="/">Home</a> :: <a href="?cPath=1">Fiction</a> :: {escape(b.title)}</div>
<div id="productGeneral"><h1 id="productName" class="productGeneral">{escape(b.title)}</h1>
<h2 id="productPrices" class="productGeneral">{sale if b.was else f'<span class="productBasePrice">${b.price}</span>'}</h2>
<div id="productDescription" class="productGeneral biggerText">{"A long story. " * 30}<br><br>{facts}</div>
<ul id="productDetailsList">{f"<li>Model: {b.isbn}</li>" if b.isbn else ""}<li>{b.stock} Units in Stock</li>
<li>Manufactured by: {escape(b.publisher)}</li></ul></div>
<div class="rightBoxContainer" id="specials"><span class="productBasePrice">$3.50</span></div>"""


def x_cart(b: Book, others: list[Book]) -> str:
    form = '<tr><td class="property-name">{}</td><td class="property-value">{}</td></tr>'
    market = (
        f'<tr><td class="property-name">Market price:</td><td class="property-value">${b.was}</td></tr>'
        if b.was
        else ""
    )
    return f"""<title>Shelf :: Fiction :: {escape(b.title)}</title><h1>{escape(b.title)}</h1><table class="product-properties">
{rows(b, form, binding="Format", year=None, pages="Number of pages")}{form.format("Published", f"March {b.year}")}
{form.format("In stock", f"{b.stock} item(s) available")}{market}<tr><td class="property-name product-price">Our price:</td>
<td class="property-value"><span class="product-price-value">$<span id="product_price">{b.price}</span></span></td></tr></table>"""


def by_hand(b: Book, others: list[Book]) -> str:
    pages = f", {b.pages} pages" if b.pages else ""
    return f"""<title>{escape(b.title)} by {escape(b.author)}</title><table><tr><td><a href="/">Home</a><br>
<a href="/pb.html">Paperback</a><br><a href="/hc.html">Hardcover</a></td><td><font size="5"><b>{escape(b.title)}</b></font><br>
by {escape(b.author)}<br>{"Classics series<br>" if b.series else ""}Published by {escape(b.publisher)}, {b.year}<br>
{b.binding}{pages}<br>{f"ISBN {b.isbn}<br>" if b.isbn else ""}{"A long story. " * 30}<p>
{f"<strike>${b.was}</strike>" if b.was else ""} <font color="red">${b.price}</font> ({b.stock} in stock)</td></tr></table>"""


def woocommerce(b: Book, others: list[Book]) -> str:
    def price(of: Book) -> str:
        amount = '<span class="woocommerce-Price-amount amount"><bdi><span>$</span>{}</bdi></span>'.format
        return (
            f"""<del>{amount(of.was)}</del> <span class="screen-reader-text">Original price was: ${of.was}.</span>
<ins>{amount(of.price)}</ins>"""
            if of.was
            else amount(of.price)
        )

    data = {
        "@type": "Product",
        "name": b.title,
        "sku": b.isbn or b.id,
        "offers": [{"price": str(b.price), "priceCurrency": "USD"}],
    }
    form = '<tr class="attributes-item"><th>{}</th><td class="attributes-item__value"><p>{}</p></td></tr>'
    related = "".join(
        f'<li class="product"><a href="/product/{o.id}/"><h2>{escape(o.title)}</h2><span class="price">{price(o)}</span></a></li>'
        for o in others
    )
    return f"""<title>{escape(b.title)} – Woo Books</title><script type="application/ld+json">{json.dumps(data)}</script>
<div class="product format-{b.binding.split()[0].lower()}"><div class="summary"><h1 class="product_title">{escape(b.title)}</h1>
<p class="price">{price(b)}</p><p class="stock in-stock">{b.stock} in stock</p><div class="product_meta">
<span class="sku_wrapper">SKU: <span class="sku">{b.isbn or "N/A"}</span></span>
<span class="posted_in">{"Authors" if "," in b.author else "Author"}: {links(b.author, "/book-author/")}</span></div></div>
<table class="shop_attributes">{rows(b, form, author=None)}</table><section class="related"><ul>{related}</ul></section></div>"""


def shopify(b: Book, others: list[Book]) -> str:
    product = {
        "id": b.id,
        "vendor": b.publisher,
        "variants": [{"price": int(b.price * 100), "sku": b.isbn, "name": b.title}],
    }
    related = "".join(
        f'<div class="card"><a href="/products/{o.id}">{escape(o.title)}</a><span class="price-item">${o.price}</span></div>'
        for o in others
    )
    old = f'<s class="price-item price-item--regular">${b.was}</s>' if b.was else ""
    return f"""<title>{escape(b.title)} – Shop</title><meta property="og:title" content="{escape(b.title)}">
<meta property="og:price:amount" content="{b.price}"><script>var meta = {json.dumps({"product": product})};</script>
<main><div class="product__info"><p class="product__text"><a href="/collections/vendors?q={escape(b.publisher)}">
{escape(b.publisher)}</a></p><h1>{escape(b.title)}</h1><div class="price">{old}
<span class="price-item price-item--{"sale" if b.was else "regular"}">${b.price} USD</span></div>
<p class="product__inventory">Only {b.stock} left</p><div class="product__description rte"><p>{"A long story. " * 20}</p>
<p><strong>Author:</strong> <span>{escape(b.author)}</span></p>
<p><strong>{b.binding}:</strong> {f"{b.pages} pages" if b.pages else ""}</p>
<p><strong>Publisher:</strong> {escape(b.publisher)} (May 4, {b.year})</p><p><strong>Format:</strong> {b.binding}</p>
{f"<p><strong>ISBN-13:</strong> {b.isbn}</p>" if b.isbn else ""}</div></div><div class="grid">{related}</div></main>"""


def magento(b: Book, others: list[Book]) -> str:
    def price(of: Book) -> str:
        sale = f"""<p class="old-price"><span class="price-label">Regular Price:</span><span class="price">${of.was}</span></p>
<p class="special-price"><span class="price-label">Special Price</span><span class="price">${of.price}</span></p>"""
        usual = f'<span class="regular-price" id="product-price-{of.id}"><span class="price">${of.price}</span></span>'
        return f'<div class="price-box">{sale if of.was else usual}</div>'

    related = "".join(f'<li><a href="/{o.id}.html">{escape(o.title)}</a>{price(o)}</li>' for o in others)
    facts = rows(
        b, '<tr><th class="label">{}</th><td class="data">{}</td></tr>', author=None, binding="Cover"
    )
    return f"""<title>{escape(b.title)}</title><div class="breadcrumbs"><ul><li class="product"><strong>{escape(b.title)}</strong></ul></div>
<div class="product-view"><div class="product-shop"><div class="product-name"><h1>{escape(b.title)}</h1></div>
<div class="writers">By {links(b.author, "/catalogsearch/result/?author=")}</div>
<p class="availability in-stock">Availability: <span>{b.stock} left</span></p>{price(b)}</div>
<table id="product-attribute-specs-table">{facts}</table><div class="box-up-sell"><ul>{related}</ul></div></div>"""


TEMPLATES: list[Callable[[Book, list[Book]], str]] = [
    oscommerce,
    zen_cart,
    x_cart,
    by_hand,
    woocommerce,
    shopify,
    magento,
]
FIELDS = ("title", "author", "publisher", "isbn", "pages", "binding", "year", "price", "stock")


def shops() -> Iterator[tuple[str, list[tuple[bytes, dict[str, Any]]]]]:
    """Each shop's name, and its pages with their values."""
    stock = books()
    for template in TEMPLATES:
        pages = (template(book, (stock * 2)[at + 1 : at + 2 + at % 3]) for at, book in enumerate(stock))
        bodies = (f'<html lang="en-US"><meta charset="utf-8">{page}'.encode() for page in pages)
        yield (
            template.__name__,
            [
                (body, {name: vars(book)[name] for name in FIELDS})
                for body, book in zip(bodies, stock, strict=True)
            ],
        )
