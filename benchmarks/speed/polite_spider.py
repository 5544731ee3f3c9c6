"""The peer for a polite fleet: Scrapy, with the same delay for each host.

python polite_spider.py DELAY OUTPUT URL...
"""

import sys
from urllib.parse import urlsplit

import scrapy
from scrapy.crawler import CrawlerProcess


class SlotByPort:
    """Scrapy tells hosts apart by name alone, and these differ only in their ports."""

    def process_request(self, request):
        request.meta["download_slot"] = urlsplit(request.url).netloc


class Shops(scrapy.Spider):
    name = "shops"

    def parse(self, response):
        yield from response.follow_all(css="a.item", callback=self.item)

    def item(self, response):
        yield {name: response.css(f".{name}::text").get().lstrip("£") for name in ("sku", "name", "price")}


if __name__ == "__main__":
    delay, output, *urls = sys.argv[1:]
    process = CrawlerProcess(
        {
            "LOG_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "DOWNLOADER_MIDDLEWARES": {SlotByPort: 1},
            "ROBOTSTXT_OBEY": True,
            "DOWNLOAD_DELAY": float(delay),
            "RANDOMIZE_DOWNLOAD_DELAY": False,
            # Enough for every host's requests to wait at once.
            "CONCURRENT_REQUESTS": 10_000,
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
        }
    )
    process.crawl(Shops, start_urls=urls)
    process.start()
