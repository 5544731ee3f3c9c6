"""One catalogue in the markup of several kinds of shop."""

import json
from collections.abc import Callable
from decimal import Decimal
from html import escape
from typing import NamedTuple


class Product(NamedTuple):
    name: str
    price: str | None
    was: str | None = None
    # The dearest variant's price, where they differ.
    up_to: str | None = None
    in_stock: bool = True

    @property
    def sku(self) -> str:
        return f"K-{sum(map(ord, self.name))}"

    @property
    def brand(self) -> str:
        return ("Hob", "Ladle & Co", "Ferro")[len(self.name) % 3]


ORDINARY = [
    Product("Steel kettle", "24.50"),
    Product("Oak board", "18.00"),
    Product("Linen apron", "32.00"),
    Product("Salt & pepper mill", "9.99"),
    Product("Copper pan, 24 cm", "120.00"),
]
UNUSUAL = [
    Product("Cast iron pot", "45.00", was="60.00"),
    Product("Bread knife", "27.00", in_stock=False),
    Product("Range cooker with two ovens and a warming drawer", "1299.00"),
    Product("Mixing bowl", "10.00", up_to="20.00"),
    Product("Fitted kitchen", None),
]
NEIGHBOURS = [Product("Tea towel", "4.00"), Product("Egg cup", "3.00", was="5.00")]


class Theme(NamedTuple):
    card: Callable[[Product], str]
    page: Callable[[Product], str]
    lang: str = "en-US"


def pounds(amount: str) -> str:
    return f"£{Decimal(amount):,}"


def euros(amount: str) -> str:
    return f"{Decimal(amount):,} €".translate(str.maketrans(",.", ".,"))


def _link(product: Product) -> str:
    return f'href="/p/{product.sku}"'


def _jsonld(product: Product, offers: object, **more: object) -> str:
    data = {
        "@context": "https://schema.org",
        "@type": "Product",
        "name": product.name,
        "offers": offers,
        **more,
    }
    return f'<script type="application/ld+json">{json.dumps(data)}</script>'


def _offer(product: Product, price: str | None, currency: str) -> dict[str, object]:
    stock = f"https://schema.org/{'InStock' if product.in_stock else 'OutOfStock'}"
    return {"@type": "Offer", "price": price, "priceCurrency": currency, "availability": stock}


def woocommerce(money: Callable[[str], str] = pounds, has_data: bool = True) -> Theme:
    def amount(text: str) -> str:
        return f'<span class="woocommerce-Price-amount amount"><bdi>{money(text)}</bdi></span>'

    def price(p: Product) -> str:
        if p.price and p.was:
            return (
                f'<del aria-hidden="true">{amount(p.was)}</del> '
                f'<span class="screen-reader-text">Original price was: {money(p.was)}.</span>'
                f'<ins aria-hidden="true">{amount(p.price)}</ins>'
                f'<span class="screen-reader-text">Current price is: {money(p.price)}.</span>'
            )
        return " &ndash; ".join(map(amount, filter(None, (p.price, p.up_to))))

    def card(p: Product) -> str:
        state = ("instock" if p.in_stock else "outofstock") + " sale" * bool(p.was)
        return (
            f'<li class="product type-product {state}"><a {_link(p)} class="woocommerce-LoopProduct-link">'
            f'<img src="/{p.sku}.jpg"><h2 class="woocommerce-loop-product__title">{escape(p.name)}</h2>'
            + '<span class="onsale">Sale!</span>' * bool(p.was)
            + f'<span class="price">{price(p)}</span></a><a href="?add-to-cart=1" class="button">Add to cart</a></li>'
        )

    def page(p: Product) -> str:
        offer = _offer(p, p.price, "GBP" if money is pounds else "EUR")
        if p.up_to:
            offer |= {"@type": "AggregateOffer", "lowPrice": offer.pop("price"), "highPrice": p.up_to}
        return (
            f'<title>{escape(p.name)} – Hob Shop</title><header><a class="cart-contents">{amount("0.00")}</a></header>'
            f'<main><div class="product"><div class="summary"><h1 class="product_title">{escape(p.name)}</h1>'
            f'<p class="price">{price(p)}</p><form class="cart"><button name="add-to-cart">Add to cart</button></form>'
            f'<div class="product_meta"><span class="sku_wrapper">SKU: <span class="sku">{p.sku}</span></span></div>'
            f'</div><section class="related"><h2>Related products</h2><ul>{"".join(map(card, NEIGHBOURS))}</ul>'
            f"</section></div></main>{_jsonld(p, [offer], sku=p.sku) if has_data and p.price else ''}"
        )

    return Theme(card, page)


def shopify(regular_is_former: bool = False) -> Theme:
    """A linked style sheet hides one of the two blocks of prices. Older themes strike out the regular one."""

    def price(p: Product, start: str = "") -> str:
        now, was = f"{start}${Decimal(p.price or '0.00'):,}", f"${p.was}" if p.was else ""
        label = '<span class="visually-hidden">{} price</span>'.format
        struck = "" if regular_is_former else f'<s class="price-item price-item--regular">{was}</s>'
        return (
            f'<div class="price {"price--on-sale" * bool(was)}"><div class="price__regular">{label("Regular")}'
            f'<span class="price-item price-item--regular">{(regular_is_former and was) or now}</span></div>'
            f'<div class="price__sale">{label("Regular")}{struck}{label("Sale")}'
            f'<span class="price-item price-item--sale">{now}</span></div></div>'
        )

    def card(p: Product) -> str:
        heading = f'<h3 class="card__heading"><a {_link(p)}>{escape(p.name)}</a></h3>'
        return (
            f'<li class="grid__item"><div class="card-wrapper product-card-wrapper">{heading}'
            + '<span class="badge">Sold out</span>' * (not p.in_stock)
            + f'{heading}<div class="card-information">{price(p, "From " * bool(p.up_to))}</div></div></li>'
        )

    def page(p: Product) -> str:
        offers = [_offer(p, each, "USD") for each in (p.price or "0.00", p.up_to) if each]
        return (
            f'<title>{escape(p.name)} – Hob Shop</title><meta property="og:title" content="{escape(p.name)}">'
            f'<meta property="og:price:amount" content="{Decimal(p.price or 0):,}">'
            '<div class="announcement-bar">Free shipping over $50</div><main><section class="product">'
            f'<h1>{escape(p.name)}</h1>{price(p)}<form action="/cart/add"><button>Add to cart</button></form>'
            f"</section><h2>You may also like</h2><ul>{''.join(map(card, NEIGHBOURS))}</ul></main>"
            + _jsonld(p, offers, brand={"@type": "Brand", "name": p.brand})
        )

    return Theme(card, page, "en")


def tables() -> Theme:
    """No structured data, a logo in the `h1`, a sidebar with a price, and titles that the cards cut short."""

    def price(p: Product) -> str:
        if not p.price:
            return '<span class="c1">Please call</span>'
        if p.was:
            return f'<span class="c1">{pounds(p.was)}</span> <span class="hot">{pounds(p.price)}</span>'
        return f'<span class="c1">{"From " * bool(p.up_to)}{pounds(p.price)}</span>'

    def card(p: Product) -> str:
        return f"<li><a {_link(p)}>{escape(p.name[:20])}</a><br>{price(p)}</li>"

    def page(p: Product) -> str:
        return (
            '<title>Hob Shop</title><meta property="og:title" content="Hob Shop"><h1>Hob Shop</h1><table><tr>'
            '<td><b>Offer of the week</b><a href="/p/1">Egg cup</a><span class="price">£3.00</span></td>'
            f'<td class="middle"><div class="big">{escape(p.name)}</div><p>{price(p)}</p>'
            f"<p><b>Vendor:</b> {escape(p.brand)}<br><b>Item:</b> {p.sku}<br><b>Delivery:</b> £4.95</p>"
            '<input type="submit" value="Buy"></td></tr></table>'
        )

    return Theme(card, page, "")


def worded() -> Theme:
    """Prices in running text, with and without tax, and a price by weight."""

    def price(p: Product) -> str:
        if not p.price:
            return "<p class='cost'>Preis auf Anfrage</p>"
        was = f'<span class="old-price">{euros(p.was)}</span> ' if p.was else ""
        return (
            f'<p class="cost">{was}<strong>{"ab " * bool(p.up_to)}{euros(p.price)}</strong></p>'
            f'<p class="base">({euros(str(Decimal(p.price) * 2))} / kg)</p>'
        )

    def card(p: Product) -> str:
        return f'<li><h4 class="maker">{escape(p.brand)}</h4><h3><a {_link(p)}>{escape(p.name)}</a></h3>{price(p)}</li>'

    def page(p: Product) -> str:
        return (
            f"<title>Hob Shop: {escape(p.name)}</title><header><h1>Hob Shop</h1>Versand: 4,95 €</header>"
            f"<div id='content'><h2>{escape(p.name)}</h2>{price(p)}"
            f"<dl><dt>Gewicht</dt><dd>{len(p.name)} kg</dd><dt>Herkunft</dt><dd>Italien</dd></dl></div>"
        )

    return Theme(card, page, "de")
