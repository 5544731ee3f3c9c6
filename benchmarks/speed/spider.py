"""The peer: tuned Scrapy, reading the same fields by the same anchors as small.yaml and large.yaml.

python spider.py URL small|large full|selectors OUTPUT, in a folder that keeps its HTTP cache.
"""

import sys

import scrapy
from price_parser import Price
from scrapy.crawler import CrawlerProcess

STARS = {"One": 1, "Two": 2, "Three": 3, "Four": 4, "Five": 5}


def first(value):
    return value[0] if isinstance(value, list) and value else value


def products(response):
    """extruct's two extractors, on the tree that parsel has built, so that the page is parsed once."""
    from extruct.jsonld import JsonLdExtractor
    from extruct.w3cmicrodata import MicrodataExtractor

    root = response.selector.root
    try:
        blocks = JsonLdExtractor().extract_items(root)
    except ValueError:
        blocks = []
    for block in blocks:
        for node in block.get("@graph", [block]) if isinstance(block, dict) else []:
            if isinstance(node, dict) and node.get("@type") == "Product":
                yield node
    for item in MicrodataExtractor().extract_items(root, response.url):
        if str(item.get("type")).endswith("/Product"):
            yield item.get("properties", {})


def structured(response):
    product = next(iter(list(products(response))), {})
    offer = first(product.get("offers"))
    offer = offer.get("properties", offer) if isinstance(offer, dict) else {}
    return {
        "name": first(product.get("name")),
        "sku": first(product.get("sku")),
        "price": first(offer.get("price")),
    }


def small(response):
    def cell(label):
        return response.xpath("//th[text()=$label]/following-sibling::td/text()", label=label)

    return {
        "name": response.css("h1::text").get(),
        "sku": cell("UPC").get(),
        "price": response.css(".product_main .price_color::text").get(),
        "stock": int(cell("Availability").re_first(r"(\d+) available")),
        "rating": STARS[
            response.css(".product_main .star-rating::attr(class)").re_first(r"star-rating (\w+)")
        ],
    }


def large(response):
    return {
        "name": response.css("h1").xpath("string()").get(),
        "sku": None,
        "price": response.css('meta[property="product:price:amount"]::attr(content)').get(),
    }


class Shop(scrapy.Spider):
    name = "shop"

    def parse(self, response):
        for link in response.css("a.item::attr(href)").getall():
            yield response.follow(link, self.item)
        if more := response.css('a[rel="next"]::attr(href)').get():
            yield response.follow(more)

    def item(self, response):
        fields = self.select(response)
        if self.full:
            fields |= {name: value for name, value in structured(response).items() if value}
            fields["price"] = Price.fromstring(str(fields["price"] or "")).amount
        fields["name"] = " ".join(str(fields["name"] or "").split()) or None
        yield {"item": response.css('meta[name="item"]::attr(content)').get(), **fields}


if __name__ == "__main__":
    url, size, kind, output = sys.argv[1:]
    process = CrawlerProcess(
        {
            "LOG_ENABLED": False,
            "LOG_LEVEL": "CRITICAL",
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "COOKIES_ENABLED": False,
            "HTTPCACHE_ENABLED": True,
            "CONCURRENT_REQUESTS": 16,
            "CONCURRENT_REQUESTS_PER_DOMAIN": 16,
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
        }
    )
    process.crawl(Shop, start_urls=[url], select={"small": small, "large": large}[size], full=kind == "full")
    process.start()
