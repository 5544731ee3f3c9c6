"""The source file for each shape of the shop. No threshold is set."""

import yaml

LABELLED = {
    "brand": {"type": "text", "anchors": [{"label": "Brand"}]},
    "weight": {"type": "quantity", "anchors": [{"label": "Weight"}]},
    "released": {"type": "date", "anchors": [{"label": "Released"}]},
    "stock": {"type": "integer", "anchors": [{"label": "Units left"}]},
    "rating": {"type": "decimal", "anchors": [{"css": '[itemprop="rating"]'}]},
}
ESSENTIAL = {
    "sku": {"type": "text", "required": True},
    "name": {"type": "text", "required": True},
    "price": {"type": "money", "required": True},
    "availability": {"type": "enum", "values": ["InStock", "OutOfStock"]},
}
PRICE = {"css": '[data-testid="price"]'}
ANCHORS = {
    "pages": {
        "sku": [{"jsonld": "Product.sku"}, {"label": "Item number"}],
        "name": [{"jsonld": "Product.name"}, {"css": "h1"}],
        "price": [
            {"jsonld": "Product.offers.price"},
            {"state": {"script": "__NEXT_DATA__", "path": "props.product.price"}},
            PRICE,
            {"label": "Price"},
        ],
        "availability": [{"jsonld": "Product.offers.availability"}],
    },
    "cards": {
        "sku": [{"label": "Item number"}],
        "name": [{"css": "h2"}],
        "price": [PRICE],
        "availability": [{"xpath": "./@data-availability"}],
    },
    "api": {name: [{"json": name}] for name in ESSENTIAL | LABELLED} | {"price": [{"json": "price.amount"}]},
}
NEXT_LINK = {"next_link": 'a[rel="next"]'}
LISTINGS = {
    "pages": {"paginate": NEXT_LINK, "detail_links": 'a[href*="/p/"]'},
    "cards": {"paginate": NEXT_LINK, "items": '[data-testid="card"]'},
    "api": {"paginate": {"cursor": {"path": "next", "param": "page"}}, "items": "items"},
}


def source_file(shape, total, urls):
    """`urls` gives each tile's first listing page."""
    fields = {name: dict(spec) for name, spec in (ESSENTIAL | LABELLED).items()}
    for name, anchors in ANCHORS[shape].items():
        fields[name]["anchors"] = anchors
    listing = {"url": "{first_page}", **LISTINGS[shape]}
    if total:
        listing["total"] = [{"json": "total"} if shape == "api" else {"pattern": r"([\d,]+) results"}]
    if shape == "api":
        fields["price"]["currency"] = [{"json": "price.currency"}]
    source = {
        "start_date": "2026-11-01",
        "locale": "en_GB",
        "politeness": {"requests_per_minute": 6_000_000, "concurrency": 4},
        "tiles": {tile: {"first_page": url} for tile, url in urls.items()},
        "listing": listing,
        "key": "sku",
        "fields": fields,
    }
    return yaml.safe_dump(source, sort_keys=False)
