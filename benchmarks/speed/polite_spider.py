"""The peer for a polite fleet: Scrapy, with the same delay for each host.

python polite_spider.py DELAY OUTPUT URL...
"""

import sys

import scrapy
from scrapy.crawler import CrawlerProcess


class Shops(scrapy.Spider):
    name = "shops"

    async def start(self):
        for url in self.urls:
            yield scrapy.Request(url, meta={"download_slot": url})

    def parse(self, response):
        yield from response.follow_all(
            css="a.item", callback=self.item, meta={"download_slot": response.meta["download_slot"]}
        )

    def item(self, response):
        yield {name: response.css(f".{name}::text").get().lstrip("£") for name in ("sku", "name", "price")}


if __name__ == "__main__":
    delay, output, *urls = sys.argv[1:]
    process = CrawlerProcess(
        {
            "LOG_ENABLED": False,
            "TELNETCONSOLE_ENABLED": False,
            "REMOTE_CONTROL_ENABLED": False,
            "ROBOTSTXT_OBEY": True,
            "DOWNLOAD_DELAY": float(delay),
            "RANDOMIZE_DOWNLOAD_DELAY": False,
            # Enough for every host's requests to wait at once.
            "CONCURRENT_REQUESTS": 10_000,
            "FEEDS": {output: {"format": "jsonlines", "overwrite": True}},
        }
    )
    process.crawl(Shops, urls=urls)
    process.start()
