"""The paginator of an API or a feed is drafted from its URL and its answer."""

import pytest

from tests.drafting.paged_sites import COMPLETE
from tests.drafting.paged_sites import draft as draft
from tests.drafting.paged_sites import server as server
from tests.server import Reply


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
