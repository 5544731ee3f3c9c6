"""The shop's pages. `typed` is an item as the embedded data has it, and `shown` as a visitor sees it."""

import json
from html import escape

SIGNS = {"GBP": "£", "EUR": "€", "USD": "US$"}


def frame(main, head=""):
    return (
        f'<!doctype html><html lang="en-GB"><head><title>Hill and Dale</title>{head}</head><body>'
        '<header class="top"><a href="/">Hill and Dale</a><nav><ul><li><a href="/new">New in</a></li>'
        '<li><a href="/help">Help</a></li></ul></nav><form><input name="q"></form></header>'
        f"<main>{main}</main><footer><ul><li><a href='/terms'>Terms</a></li></ul><p>© Hill and Dale</p>"
        "</footer></body></html>"
    )


def money(item):
    return f"{SIGNS[item.currency]}{item.price:,}"


def facts(item):
    known = {
        "Item number": item.sku,
        "Brand": item.brand,
        "Weight": f"{item.weight} {item.weight_unit}",
        "Released": f"{item.released:%d/%m/%Y}",
        "Units left": item.stock,
    }
    return {label: escape(str(value)) for label, value in known.items() if value is not None}


def embedded(item):
    offer = {
        "@type": "Offer",
        "price": str(item.price),
        "priceCurrency": item.currency,
        "availability": f"https://schema.org/{item.availability}",
    }
    product = {"@type": "Product", "sku": item.sku, "name": item.name, "offers": offer}
    state = {"props": {"product": {"price": str(item.price)}}}
    return (
        f'<script type="application/ld+json">{json.dumps(product, ensure_ascii=False)}</script>'
        f'<script id="__NEXT_DATA__" type="application/json">{json.dumps(state)}</script>'
    )


def _essentials(item, heading):
    rating = f'<span itemprop="rating">{item.rating}</span>' if item.rating is not None else ""
    pairs = "".join(f"<dt>{label}</dt><dd>{value}</dd>" for label, value in facts(item).items())
    return (
        f'<{heading} class="title">{escape(item.name)}</{heading}><div class="buy">'
        f'<span class="now" data-testid="price">{money(item)}</span>{rating}<button>Add</button></div>'
        f'<dl class="facts">{pairs}</dl>'
    )


def detail(typed, shown):
    main = (
        '<ol class="trail"><li><a href="/">Home</a></li></ol><article class="product">'
        f'<figure><img src="/i/{shown.sku}.jpg"></figure>{_essentials(shown, "h1")}'
        '<section class="about"><h2>About</h2><p>Made for the hills.</p></section></article>'
    )
    return frame(main, embedded(typed))


def marketplace_detail(item):
    """Another template inside the same header and footer, whose price is for a pack of six."""
    rows = "".join(f"<tr><th>{label}</th><td>{value}</td></tr>" for label, value in facts(item).items())
    return frame(
        f"<div><div><aside><h3>Sold by a partner</h3><ul><li><em>Packs of six</em></li></ul></aside><div>"
        f"<hgroup><h1>{escape(item.name)}</h1></hgroup><table><tbody>{rows}"
        f"<tr><th>Price</th><td>£{item.price * 6:,}</td></tr></tbody></table></div></div></div>"
    )


def link(item, href):
    return f'<li class="card"><a href="{href}">{escape(item.name)}</a></li>'


def card(item):
    return (
        f'<li class="card" data-testid="card" data-availability="{item.availability}">'
        f"{_essentials(item, 'h2')}</li>"
    )


def listing(entries, total, next_page):
    count = "" if total is None else f'<p class="count">{total:,} results</p>'
    onward = f'<a rel="next" href="?page={next_page}">Next</a>' if next_page else ""
    return frame(f'<h1>Outdoors</h1>{count}<ul class="grid">{"".join(entries)}</ul><nav>{onward}</nav>')


def api_item(item):
    return {
        "sku": item.sku,
        "name": item.name,
        "price": {"amount": str(item.price), "currency": item.currency},
        "availability": item.availability,
        "stock": item.stock,
        "weight": f"{item.weight} {item.weight_unit}",
        "released": str(item.released),
        "brand": item.brand,
        "rating": item.rating and float(item.rating),
    }
