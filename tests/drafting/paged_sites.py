"""Paged listings on loopback. Each is drafted from its first page, and then crawled for real with the draft."""

from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from scrapegate.drafting.paging.paginator import find_paging
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from tests.crawl.conftest import Crawler
from tests.crawl.sites import outcome
from tests.server import Server

CARDS = {"items": "li.card"}
COMPLETE = ("complete", "last_page")


@pytest.fixture(scope="module")
def server():
    with Server(lambda hit: None) as server:
        yield server


class Drafted:
    def __init__(self, crawler, handler, path, listing):
        self._crawler, self._handler = crawler, handler
        server, headers = crawler.server, {}
        server.handler = handler
        server.log.clear()

        def get(url):
            try:
                with urlopen(url) as response:
                    headers[url] = response.headers.get("Link", "")
                    return Document(Page(response.read(), url, response.headers["Content-Type"]))
            except HTTPError as error:
                error.close()
                return None

        listing = {"url": server.url + path, **listing}
        draft, self.pages = find_paging(
            get(listing["url"]), listing, get, lambda each: headers[each.page.url]
        )
        self.listing, self.doubts = listing | draft.settings.get("listing", {}), draft.doubts
        self.requests = server.paths()[1:]

    def crawl(self, handler=None):
        crawl = self._crawler(handler or self._handler, self.listing)
        return outcome(crawl), len(crawl.items)


@pytest.fixture
def draft(tmp_path, server):
    return lambda handler, path="/list", listing=CARDS: Drafted(
        Crawler(tmp_path, server), handler, path, listing
    )


def site(pager, count=14, size=3, says="", url=lambda n: f"/list?page={n}" if n > 1 else "/list", sizes=None):
    """`pager(n, last, url)` is the markup below the cards. `says` may use {start}, {end} and {count}."""
    sizes = sizes or [min(size, count - start) for start in range(0, count, size)]
    numbers = {url(n): n for n in range(1, len(sizes) + 1)}

    def handler(hit):
        if not (n := numbers.get(hit.target) or (hit.target == "/list?page=1")):
            return None
        start, end = sum(sizes[: n - 1]), sum(sizes[:n])
        cards = "".join(
            f'<li class="card"><a href="/item/{i}"><b>{i}</b></a></li>' for i in range(start, end)
        )
        above = says.format(start=start + 1, end=end, count=count)
        return f'<html lang="en"><body>{above}<ul>{cards}</ul>{pager(n, len(sizes), url)}</body></html>'

    return handler


def arrows(forward, back="", end=""):
    def pager(n, last, url):
        onward = forward if n < last else end
        return (back.replace("URL", url(n - 1)) if n > 1 else "") + onward.replace("URL", url(n + 1))

    return pager


def numbers(current, other):
    def pager(n, last, url):
        entries = ((current if i == n else other).format(i, url(i)) for i in range(1, last + 1))
        return f'<ul class="pagination">{"".join(entries)}</ul>'

    return pager


def both(*pagers):
    return lambda *place: "".join(pager(*place) for pager in pagers)


NEXT = arrows('<a class="next" href="URL">→</a>', '<a class="prev" href="URL">←</a>')
NUMBERS = numbers('<li><span class="current">{0}</span></li>', '<li><a href="{1}">{0}</a></li>')
