import asyncio
import gzip
import hashlib
import time
import zlib
from itertools import pairwise

import pytest

from scrapegate.errors import SourceConfigError
from scrapegate.page.response import Request
from scrapegate.resources.http.fetcher import GIVE_UP_AFTER
from scrapegate.resources.http.session import Session
from tests.fetching.harness import FAST, Shop, endings, product
from tests.server import Reply, Server

pytestmark = pytest.mark.usefixtures("quick_backoff")
PAGE = product(1).encode()


def in_sequence(*replies):
    remaining = iter(replies)
    return lambda hit: next(remaining)


def moved(location, status=302):
    return Reply("", status, {"Location": location})


def test_every_response_is_archived_with_its_request(site):
    _, shop = site(in_sequence(moved("/b", 307), Reply("busy", 503), Reply(PAGE, headers={"X-Aisle": "7"})))
    request = Request(shop.url + "/a", "POST", '{"q": 1}', "application/json")
    (capture,) = shop.fetch(request)
    assert (capture.outcome, capture.url, shop.body(capture)) == ("ok", shop.url + "/b", PAGE)
    robots, redirect, busy, page = shop.responses()
    assert [each.status for each in (robots, redirect, busy, page)] == [404, 307, 503, 200]
    assert (page.request.method, page.request.body) == ("POST", '{"q": 1}')
    assert ("X-Aisle", "7") in page.headers
    assert page.body.sha256 == hashlib.sha256(PAGE).hexdigest()
    assert shop.body(busy) == b"busy"
    assert shop.replay(request) == capture
    assert shop.attempt.statuses == {200: 1, 307: 1, 404: 1, 503: 1}


def test_method_body_and_pass_number_are_part_of_a_pages_identity(site):
    server, shop = site(lambda hit: hit.body + str(len(server.hits())).encode())
    first, second = (Request(shop.url + "/q", "POST", body) for body in ("a", "b"))
    again = Request(first.url, "POST", "a", pass_number=1)
    captures = shop.fetch(first, second, again, first)
    assert [shop.body(each) for each in captures] == [b"a1", b"b2", b"a3", b"a1"]
    assert endings([shop.replay("/q")]) == ["failed not_archived"]


def test_a_see_other_turns_a_post_into_a_get(site):
    server, shop = site(in_sequence(moved("/result", 303), PAGE))
    shop.fetch(Request(shop.url + "/search", "POST", "q=1"))
    assert [(hit.method, hit.body) for hit in server.hits()] == [("POST", b"q=1"), ("GET", b"")]


def test_escapes_in_a_url_are_sent_as_written_and_other_letters_are_escaped(site):
    server, shop = site(lambda hit: PAGE)
    shop.fetch("/a%2Fb?cursor=x%3A%2C%3D", "/café au lait#top")
    assert server.paths() == ["/a%2Fb?cursor=x%3A%2C%3D", "/caf%C3%A9%20au%20lait"]


@pytest.mark.parametrize(
    ("status", "ending", "requests"),
    [
        (404, "gone http_404", 1),
        (410, "gone http_410", 1),
        (401, "blocked http_401", 1),
        (400, "failed http_400", 1),
        (206, "failed http_206", 1),
        (302, "failed http_302", 1),
        (500, "failed http_500", 4),
    ],
)
def test_statuses(site, status, ending, requests):
    server, shop = site(lambda hit: Reply("no", status))
    assert endings(shop.fetch("/a")) == [ending]
    assert len(server.hits()) == requests


def test_back_off_doubles_and_retries_end_when_nothing_recovers(site):
    server, shop = site(lambda hit: Reply("", 500))
    shop.fetch(*(f"/{n}" for n in range(6)))
    gaps = [later.arrived - hit.answered for hit, later in pairwise(server.hits()[:4])]
    assert all(gap >= least for gap, least in zip(gaps, (0.01, 0.02, 0.04), strict=True))
    assert len(server.hits()) == 3 * 4 + 3


@pytest.mark.parametrize(("status", "requests"), [(403, 1), (429, 4)])
def test_a_refusal_stops_the_host_for_the_whole_run_and_no_longer(site, status, requests):
    server, shop = site(lambda hit: Reply("no", status), politeness=FAST | {"concurrency": 1})

    async def two_tiles():
        async with Session(shop.project) as session:
            return await shop.crawl(session, ["/a", "/b"], "one") + await shop.crawl(session, ["/c"], "two")

    captures = asyncio.run(two_tiles())
    assert endings(captures) == [f"blocked http_{status}", "blocked host_stopped", "blocked host_stopped"]
    assert f"answered {status}" in captures[2].detail
    assert server.paths() == ["/a"] * requests
    server.handler = lambda hit: PAGE
    assert endings(shop.fetch("/a")) == ["ok"]


def test_requests_that_were_waiting_for_the_rate_limit_are_not_sent_after_a_403(site):
    server, shop = site(lambda hit: Reply("no", 403), politeness=FAST | {"concurrency": 1})
    shop.fetch("/a", "/b", "/c", together=True)
    assert len(server.hits()) == 1


def test_max_requests_holds_across_tiles(site):
    server, shop = site(lambda hit: PAGE, politeness=FAST | {"max_requests": 3})

    async def two_tiles():
        async with Session(shop.project) as session:
            return [await shop.crawl(session, ["/a", "/b"], tile, together=True) for tile in ("one", "two")]

    assert endings(asyncio.run(two_tiles())[1]) == ["ok", "failed budget"]
    assert len(server.hits()) == 3


ZIPPED = gzip.compress(PAGE)
GZIP = {"Content-Encoding": "gzip"}
UNFRAMED = {"Content-Length": None}


@pytest.mark.parametrize(
    ("reply", "reason"),
    [
        (Reply(PAGE, cut_after=500), "cut_off"),
        (Reply(b"5\r\nhello\r\n", headers=UNFRAMED | {"Transfer-Encoding": "chunked"}), "cut_off"),
        (Reply(ZIPPED[:-20], headers=GZIP), "cut_off"),
        (Reply(PAGE[:-12], headers=UNFRAMED), "cut_off"),
        (Reply(PAGE, headers=GZIP), "undecodable"),
        (Reply(b"x" * 200_000), "too_large"),
        (Reply(gzip.compress(b"x" * 5_000_000), headers=GZIP), "too_large"),
    ],
    ids=["short", "chunks", "gzip", "unframed", "not_gzip", "large", "bomb"],
)
def test_a_body_that_is_not_whole_is_never_ok(site, reply, reason):
    _, shop = site(lambda hit: reply, http={"max_body_megabytes": 0.1})
    assert endings(shop.fetch("/a")) == [f"failed {reason}"]
    assert shop.responses()[-1].body_error == reason


def test_a_large_body_comes_through_its_temporary_file_whole_or_is_refused(site):
    body = PAGE * (3_000_000 // len(PAGE))
    replies = {"/whole": body, "/cut": Reply(body, cut_after=2_500_000), "/large": body * 2}
    _, shop = site(lambda hit: replies[hit.path], http={"max_body_megabytes": 4, "retries": 0})
    captures = shop.fetch(*replies)
    assert endings(captures) == ["ok", "failed cut_off", "failed too_large"]
    assert shop.body(captures[0]) == body and shop.responses()[-1].body.size == 64 * 1024


@pytest.mark.parametrize(
    "reply",
    [
        Reply(ZIPPED, headers=GZIP),
        Reply(gzip.compress(PAGE[:99]) + gzip.compress(PAGE[99:]), headers=GZIP),
        Reply(zlib.compress(PAGE), headers={"Content-Encoding": "deflate"}),
        Reply(zlib.compress(PAGE, wbits=-15), headers={"Content-Encoding": "deflate"}),
        Reply(PAGE, headers=UNFRAMED),
    ],
    ids=["gzip", "two_members", "deflate", "raw_deflate", "unframed"],
)
def test_a_whole_body_is_read_after_a_cut_one(site, reply):
    _, shop = site(in_sequence(Reply(PAGE, cut_after=9), reply))
    (capture,) = shop.fetch("/a")
    assert (capture.outcome, shop.body(capture)) == ("ok", PAGE)


def test_a_large_body_comes_back_exactly(site):
    large = b"".join(hashlib.sha256(b"%d" % n).digest() for n in range(40_000))
    _, shop = site(lambda hit: large + hit.path.encode())
    captures = shop.fetch("/a", "/b", "/c", together=True)
    assert [shop.body(each) for each in captures] == [large + path for path in (b"/a", b"/b", b"/c")]


def test_a_slow_response_times_out(site):
    _, shop = site(lambda hit: time.sleep(1), http={"timeout_seconds": 0.2, "retries": 0, "robots": False})
    assert endings(shop.fetch("/a")) == ["failed timeout"]


def test_a_site_that_is_down_and_urls_that_are_invalid(tmp_path):
    with Server(None) as server:
        shop = Shop(tmp_path, server.url)
    captures = shop.fetch("/a", "mailto:shop@shop.example", "http://[")
    assert endings(captures) == ["failed unreachable", "failed bad_url", "failed bad_url"]


def test_a_redirect_loop_ends(site):
    _, shop = site(lambda hit: moved("/again"))
    assert endings(shop.fetch("/a")) == ["failed redirect_loop"]


def test_a_site_that_only_sends_challenges_is_left_alone(site):
    server, shop = site(lambda hit: "<title>Just a moment...</title>")
    assert set(endings(shop.fetch(*(f"/{n}" for n in range(40))))) == {"blocked challenge"}
    assert len(server.hits()) == GIVE_UP_AFTER


def test_there_is_one_user_agent_no_netrc_and_no_proxy_for_loopback(site, serve, tmp_path, monkeypatch):
    proxy = serve(lambda hit: PAGE)
    (tmp_path / "netrc").write_text("default login me password hunter22")
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    monkeypatch.setenv("http_proxy", proxy.url)
    monkeypatch.setenv("no_proxy", "")
    server, shop = site(lambda hit: PAGE, http={"contact": "data@shop.example"})
    shop.fetch("/a")
    (agent,) = {hit.headers["User-Agent"] for hit in server.log}
    assert agent.startswith("scrapegate/") and agent.endswith(" (+data@shop.example)")
    assert "Authorization" not in server.hits()[0].headers
    assert proxy.log == []


@pytest.mark.parametrize(
    ("http", "advice"),
    [
        ({"headers": {"user-agent": "Mozilla/5.0"}}, "always says who it is"),
        ({"contact": "Mozilla/5.0 (X11)"}, "one URL or one e-mail address"),
        ({"headers": {"X-A": "1\r\nX-B: 2"}}, "line break"),
        ({"headers": {"Host": "other.example"}}, "set for each request"),
        ({"hosts": ["https://cdn.example/"]}, "without scheme or path"),
    ],
)
def test_settings_that_are_refused(tmp_path, http, advice):
    with pytest.raises(SourceConfigError, match=advice):
        Shop(tmp_path, "http://shop.example", http=http)
