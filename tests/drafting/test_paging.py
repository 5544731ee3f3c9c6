"""Each site is drafted from its first page, and then crawled for real with what was drafted."""

from urllib.error import HTTPError
from urllib.request import urlopen

import pytest

from scrapegate.drafting.paging.paginator import find_paging
from scrapegate.extraction.totals import read_total
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.source.listing import Listing
from tests.crawl.conftest import Crawler
from tests.crawl.sites import outcome
from tests.server import Reply, Server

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
DAWN = arrows(
    '<a class="pagination__item--prev pagination__item-arrow" aria-label="Next page" href="URL"><svg/></a>',
    '<a class="pagination__item--next pagination__item-arrow" aria-label="Previous page" href="URL"><svg/></a>',
)
DECOYS = (
    '<div class="carousel"><a class="next" href="/list?slide=2">›</a></div>'
    '<a rel="next" href="/another-list/">Next category</a><a href="/list?delivery=1">Next day delivery</a>'
)
PAGERS = {
    "class": (NEXT, "a.next"),
    "head": (arrows('<link rel="next" href="URL">'), 'link[rel~="next"]'),
    "label": (both(NUMBERS, DAWN), 'a[aria-label="Next page"]'),
    "shared_class": (
        arrows('<a class="arrow" href="URL">Weiter</a>', '<a class="arrow" href="URL">Zurück</a>'),
        'a:contains("Weiter")',
    ),
    "older_posts": (
        arrows(
            '<p class="nav-previous"><a href="URL">Older posts</a></p>',
            '<p class="nav-next"><a href="URL">Newer posts</a></p>',
        ),
        'a:contains("Older posts")',
    ),
    "icon": (
        arrows(
            '<a href="URL"><i class="fa-angle-right"></i></a>',
            '<a href="URL"><i class="fa-angle-left"></i></a>',
        ),
        "a:has(.fa-angle-right)",
    ),
    "button": (
        arrows('<button class="load-more" data-url="URL">More</button>'),
        "button.load-more::attr(data-url)",
    ),
    "hash_at_the_end": (
        arrows('<a class="next" href="URL">›</a>', end='<a class="next" href="#">›</a>'),
        "a.next",
    ),
    "disabled_at_the_end": (
        both(
            NUMBERS,
            arrows('<a class="next" href="URL">›</a>', end='<a class="next disabled" href="URL">›</a>'),
        ),
        "a.next:not(.disabled)",
    ),
    "decoys": (lambda *place: f'{DECOYS}<nav class="pager">{NEXT(*place)}</nav>', ".pager a.next"),
    "arrow_to_the_last_page": (
        lambda n, last, url: (
            f'<a href="{url(n + 1)}">&gt;</a><a href="{url(last)}">&gt;&gt;</a>' * (n < last)
        ),
        '//a[normalize-space()=">"]',
    ),
    "numbers": (NUMBERS, ".pagination li:has(.current) + li a"),
}


@pytest.mark.slow
@pytest.mark.parametrize(("pager", "selector"), PAGERS.values(), ids=PAGERS)
def test_a_next_link_leads_through_the_whole_listing(draft, pager, selector):
    drafted = draft(site(pager))
    assert drafted.listing["paginate"] == {"next_link": selector}
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])
    assert len(drafted.requests) <= 4


URLS = {
    "folders": lambda n: f"/shop/page/{n}/index.html" if n > 1 else "/shop/index.html",
    "hashed_mirror": lambda n: f"/all{n * 7919:04x}.html?page={n}" if n > 1 else "/all.html",
    "from_zero": lambda n: f"/list?page={n - 1}" if n > 1 else "/list",
    "named_in_the_file": lambda n: f"/all@page={n}.html" if n > 1 else "/all.html",
    "offsets": lambda n: f"/list?start={3 * n - 3}" if n > 1 else "/list",
}


@pytest.mark.slow
@pytest.mark.parametrize("url", URLS.values(), ids=URLS)
@pytest.mark.parametrize("start", [1, 3])
def test_the_crawl_begins_at_the_first_page_whatever_page_was_given(draft, url, start):
    drafted = draft(site(both(NUMBERS, NEXT), url=url, says="<p>{count} products</p>"), url(start))
    assert drafted.listing["url"].endswith(url(1))
    assert "total" in drafted.listing
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])


@pytest.mark.parametrize("later", ["/list/page/{}/index.html", "/list?page={}", "/list?p={}"])
def test_numbers_with_no_mark_on_the_current_page_are_counted(draft, later):
    def url(n):
        return later.format(n) if n > 1 else "/list"

    drafted = draft(site(numbers(*['<a href="{1}">{0}</a>'] * 2), url=url), url(1))
    assert "page_number" in drafted.listing["paginate"]
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.slow
@pytest.mark.parametrize(
    "url",
    [
        lambda n: f"/all{n * 7919:04x}.html",
        lambda n: f"/list/{n}",
        lambda n: f"/list?after={'abcdef'[n - 1]}",
    ],
)
@pytest.mark.parametrize("pager", [NEXT, both(NUMBERS, DAWN)])
def test_urls_need_not_name_a_page_number(draft, url, pager):
    first = url(1).partition("1")[0].partition("?")[0].rstrip("/") + ".html" * ("all" in url(1))
    drafted = draft(site(pager, url=lambda n: url(n) if n > 1 else first), first)
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])


def test_links_that_only_look_like_paging_are_not_followed(draft):
    drafted = draft(site(lambda *_: DECOYS + '<a href="/list?size=2">2</a>', count=3))
    assert (drafted.requests, drafted.doubts) == ([], [])


def test_a_number_that_does_not_choose_the_page_is_not_counted(draft):
    drafted = draft(site(numbers(*['<a href="{1}">{0}</a>'] * 2), url=URLS["hashed_mirror"]), "/all.html")
    assert "paginate" not in drafted.listing
    assert "no selector finds the next link" in drafted.doubts[0]


def test_a_script_button_is_tried_as_a_page_number(draft):
    drafted = draft(site(arrows("<button>Load more</button>")))
    assert drafted.listing["paginate"] == {"page_number": "page"}
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.parametrize(
    ("pager", "doubt"),
    [(NEXT, "gave no new items"), (arrows("<button>Load more</button>"), "with JavaScript")],
)
def test_pages_that_cannot_be_reached_are_a_doubt(draft, pager, doubt):
    whole = site(pager, says="<p>{count} products</p>")
    drafted = draft(lambda hit: None if hit.query else whole(hit))
    assert not drafted.listing.keys() & {"paginate", "total"}
    assert doubt in drafted.doubts[0]
    assert "'14 products', but that could not be checked" in drafted.doubts[1]


def test_a_link_onward_from_a_short_last_page_is_no_doubt(draft):
    link = '<a class="next" href="URL">Next</a>'
    drafted = draft(site(arrows(link, end=link), says="<p>{count} products</p>"))
    assert ("total" in drafted.listing, drafted.doubts, drafted.crawl()) == (True, [], (COMPLETE, 14))


def test_a_dead_last_page_is_a_doubt(draft):
    whole = site(both(NUMBERS, NEXT))
    [doubt] = draft(lambda hit: None if hit.query.get("page") == "5" else whole(hit)).doubts
    assert "/list?page=5, which gave no items" in doubt


def test_one_page_costs_no_request_and_is_reported_once_it_has_grown(draft):
    drafted = draft(site(NEXT, count=3))
    assert (drafted.requests, drafted.doubts, drafted.crawl()) == ([], [], (COMPLETE, 3))
    assert drafted.crawl(site(NEXT))[0] == ("approximate", "more_pages")


def test_one_page_with_a_total_is_held_once_it_has_grown(draft):
    says = "<p>Showing {start} to {end} of {count} entries</p>"
    drafted = draft(site(NEXT, count=3, says=says))
    assert drafted.crawl(site(NEXT, says=says))[0] == ("incomplete", "more_pages")


def test_pages_of_different_sizes_are_not_taken_for_a_loss(draft):
    drafted = draft(site(NEXT, sizes=[4, 2, 4, 4, 1]))
    assert drafted.listing["page_size"] == "varies"
    assert drafted.crawl() == (COMPLETE, 15)


OTHER_COUNTS = (
    '<div class="cart"><p>14 items</p></div><label>In stock (14 products)</label>'
    '<ul><li><a href="/new">New</a> <span class="count">(14)</span></li></ul>'
    "<p>3 products per page</p><p>Page 1 of 5</p><p>120 reviews</p><p>Product code: 46286</p>"
)


@pytest.mark.parametrize(
    ("says", "later", "total"),
    [
        ('<p class="result-count">Showing {start}–{end} of {count} results</p>', "Showing all 8 results", 8),
        (
            '<p class="result-count">Showing {start}–{end} of {count} results</p>',
            "1–3 of 1,234 results",
            1234,
        ),
        (
            '<p class="result-count">Ergebnisse {start} – {end} von {count} werden angezeigt</p>',
            "Alle 8 Ergebnisse",
            8,
        ),
        ('<p class="result-count"><b>{count}</b> results - showing {start} to {end}.</p>', "1 result.", 1),
        ('<p class="result-count">{count} Artikel</p>', "1.234 Artikel", 1234),
        ("<p>{count} produits</p>", "1\u202f234 produits", 1234),
        ('<p class="result-count">Items <i>{start}</i>-<i>{end}</i> of <i>{count}</i></p>', "8 Items", 8),
        ("<p>Showing {start} to {end} of {count} (5 Pages)</p>", "Showing 1 to 2 of 2 (1 Pages)", 2),
        ("<p>全{count}件</p>", "全1,234件", 1234),
        ("<p>Total: {count}</p>", "Total: 15", 15),
        ("<p>We have {count} teapots</p>", "We have 20 teapots", 20),
    ],
)
def test_the_total_is_found_among_other_counts_and_outlives_its_wording(draft, says, later, total):
    drafted = draft(site(both(NUMBERS, NEXT), says=OTHER_COUNTS + says))
    anchors = Listing.model_validate(drafted.listing).total
    assert [read_total(page, anchors)[0] for page in drafted.pages] == [14, 14]
    page = Document(
        Page(f'<html lang="en"><meta charset="utf-8"><p class="result-count">{later}</p>'.encode())
    )
    assert read_total(page, anchors)[0] == total


@pytest.mark.parametrize("count", [3, 14])
def test_other_counts_are_no_total_even_if_they_are_equal(draft, count):
    drafted = draft(site(both(NUMBERS, NEXT), count, says=OTHER_COUNTS.replace("14", str(count))))
    assert ("total" in drafted.listing, drafted.doubts) == (False, [])


def test_a_total_that_the_pages_contradict_is_a_doubt(draft):
    drafted = draft(site(both(NUMBERS, NEXT), says="<p>Over 5,000 products in stock</p>"))
    assert "but the count came to 14" in drafted.doubts[0]
    assert drafted.crawl() == (COMPLETE, 14)


@pytest.mark.parametrize(
    "says", ["<p>41 results</p>", "<form><b>41</b> results - showing {start} to {end}.</form>"]
)
def test_a_total_that_is_a_little_above_the_count_is_kept_for_runs_to_report(draft, says):
    drafted = draft(site(both(NUMBERS, NEXT), 40, 20, says))
    assert drafted.listing["total"] == [{"pattern": r"([\d,]+) results?"}]
    assert drafted.crawl() == (("approximate", "short_of_total"), 40)


def test_a_total_is_found_on_a_page_with_no_body_tag(draft):
    html = "<title>Shop</title><main><p>2 results</p><li class=card>Mug<li class=card>Jug</main>"
    assert "total" in draft(lambda hit: html).listing


def test_the_total_shows_where_the_last_page_is(draft):
    says = '<script type="application/ld+json">{{"@type": "ItemList", "numberOfItems": {count}}}</script>'
    drafted = draft(site(NEXT, count=100, says=says))
    assert drafted.listing["total"] == [{"jsonld": "ItemList.numberOfItems"}]
    assert drafted.requests == ["/list?page=2", "/list?page=34"]


def test_a_capped_listing_keeps_its_total(draft):
    drafted = draft(site(both(NUMBERS, NEXT), 100, 20, "<p>{start}-{end} of 950</p>"))
    assert "its pages end after 100 items" in drafted.doubts[0]
    assert drafted.crawl()[0] == ("incomplete", "cap")


def api(param, around, first=1, step=3, count=14):
    """`around(position, more)` is what the answer has beside its items. A `step` of 1 makes `param` an offset."""

    def handler(hit):
        position = int(hit.query.get(param, str(first)).removeprefix("c"))
        start = max(0, position - first) * step
        answer = {"data": [{"id": n} for n in range(count)[start : start + 3]]}
        answer |= around(position, start + 3 < count)
        return Reply(answer, headers={"Link": answer.pop("Link", None)})

    return handler


APIS = {
    "no_sign": (api("page", lambda n, more: {}), {"page_number": "page"}, None),
    "from_zero": (
        api("page", lambda n, more: {"nbHits": 14}, 0),
        {"page_number": {"param": "page", "start": 0}},
        "nbHits",
    ),
    "next_url": (
        api("page", lambda n, more: {"count": 14, "next": f"/api?page={n + 1}" if more else None}),
        {"next_link": "next"},
        "count",
    ),
    "link_header": (
        api(
            "page", lambda n, more: {"count": 3, "Link": f'</api?page={n + 1}>; rel="next"' if more else None}
        ),
        "link_header",
        None,
    ),
    "page_key": (
        api("pageNo", lambda n, more: {"meta": {"per_page": 3, "pageNo": n, "total_pages": 5, "total": 14}}),
        {"page_number": "pageNo"},
        "meta.total",
    ),
    "offset": (api("skip", lambda n, more: {"skip": n, "total": 14}, 0, 1), {"offset": "skip"}, "total"),
    "unnamed_offset": (api("offset", lambda n, more: {"total": 14}, 0, 1), {"offset": "offset"}, "total"),
    "token": (
        api("pageToken", lambda n, more: {"nextPageToken": f"c{n + 1}"} if more else {}),
        {"cursor": {"path": "nextPageToken", "param": "pageToken"}},
        None,
    ),
    "relay": (
        api("after", lambda n, more: {"pageInfo": {"endCursor": f"c{n + 1}", "hasNextPage": more}}),
        {"cursor": {"path": "pageInfo.endCursor", "param": "after", "has_more": "pageInfo.hasNextPage"}},
        None,
    ),
}


@pytest.mark.parametrize(("handler", "paginate", "total"), APIS.values(), ids=APIS)
def test_an_api_is_paged_to_its_end(draft, handler, paginate, total):
    drafted = draft(handler, "/api?limit=3", {"items": "data"})
    assert drafted.listing["paginate"] == paginate
    assert drafted.listing.get("total") == (total and [{"json": total}])
    assert (drafted.crawl(), drafted.doubts) == ((COMPLETE, 14), [])


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "query"),
    [("no_sign", "page=1"), ("no_sign", "page=3"), ("from_zero", "page=1"), ("offset", "skip=6")],
)
def test_an_api_is_read_from_its_start(draft, name, query):
    assert draft(APIS[name][0], f"/api?{query}&limit=3", {"items": "data"}).crawl() == (COMPLETE, 14)


def test_an_api_with_one_page_keeps_a_page_number_that_it_honours(draft):
    drafted = draft(api("page", lambda n, more: {}, count=2), "/api", {"items": "data"})
    assert drafted.crawl() == (COMPLETE, 2)
    assert drafted.crawl(APIS["no_sign"][0]) == (COMPLETE, 14)


def test_an_api_with_one_page_keeps_its_empty_next_link(draft):
    drafted = draft(lambda hit: {"data": [{"id": 1}], "next": None}, "/api", {"items": "data"})
    assert drafted.crawl() == (COMPLETE, 1)
    assert drafted.crawl(APIS["next_url"][0]) == (COMPLETE, 14)


def test_an_answer_that_ignores_the_page_number_costs_one_request(draft):
    drafted = draft(lambda hit: [{"id": 1}, {"id": 2}], "/api", {"items": "$"})
    assert ("paginate" in drafted.listing, drafted.requests, drafted.doubts) == (False, ["/api?page=2"], [])


def test_a_feed_is_paged_by_its_next_link(draft):
    def feed(hit):
        n = int(hit.query.get("page", 1))
        link = f'<link rel="next" href="/feed?page={n + 1}"/>' if n < 3 else ""
        body = (
            '<?xml version="1.0"?><feed xmlns="http://www.w3.org/2005/Atom" xmlns:os="http://a9.com/-/spec/opensearch/1.1/">'
            f"<os:totalResults>3</os:totalResults>{link}<entry><b>{n}</b></entry></feed>"
        )
        return Reply(body, headers={"Content-Type": "application/atom+xml"})

    drafted = draft(feed, "/feed", {"items": "entry"})
    assert "total" in drafted.listing
    assert drafted.crawl() == (COMPLETE, 3)
