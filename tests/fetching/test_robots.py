import socket

import pytest

from scrapegate.resources.http.connections import is_public
from scrapegate.resources.http.robots import MAX_BYTES, Robots
from tests.fetching.harness import Shop, endings
from tests.server import Reply

pytestmark = pytest.mark.usefixtures("quick_backoff")


def test_our_group_wildcards_and_the_longest_match(site):
    rules = "\ufeffUser-agent: ScrapeGate\r\nDisallow: /p/\r\nAllow: /p/open\r\nDisallow: /*.pdf$\r\n"
    server, shop = site(lambda hit: "page", robots=rules + "\r\nUser-agent: *\r\nDisallow: /\r\n")
    captures = shop.fetch("/p/1", "/p/open", "/a.pdf", "/a.pdf?x", together=True)
    assert endings(captures) == ["blocked robots", "ok", "blocked robots", "ok"]
    assert sorted(hit.target for hit in server.log) == ["/a.pdf?x", "/p/open", "/robots.txt"]


def test_a_redirect_does_not_get_round_the_rules(site):
    server, shop = site(
        lambda hit: Reply("", 302, {"Location": "/private"}), "User-agent: *\nDisallow: /private"
    )
    assert endings(shop.fetch("/a")) == ["blocked robots"]
    assert server.paths() == ["/a"]


@pytest.mark.parametrize(
    ("reply", "ending"),
    [
        (Reply("", 404), "ok"),
        (Reply("", 403), "ok"),
        (Reply("", 503), "blocked robots"),
        (Reply("", 429), "blocked robots"),
        (Reply("User-agent: *\nDisallow: /", cut_after=13), "blocked robots"),
        (Reply("", 301, {"Location": "/rules"}), "blocked robots"),
        (Reply("User-agent: *\nCrawl-delay: 86400"), "blocked robots"),
    ],
)
def test_what_the_response_for_robots_txt_means(site, reply, ending):
    server, shop = site(lambda hit: "User-agent: *\nDisallow: /a", robots=reply)
    assert endings(shop.fetch("/a")) == [ending]
    assert ("/a" in server.paths()) == (ending == "ok")


def test_crawl_delay_slows_a_faster_source(site):
    server, shop = site(lambda hit: "page", robots="User-agent: *\nCrawl-delay: 0.1")
    shop.fetch("/a", "/b", "/c", "/d", together=True)
    assert server.log[-1].arrived - server.log[0].arrived > 0.3


def test_it_can_be_switched_off(site):
    server, shop = site(lambda hit: "page", robots="User-agent: *\nDisallow: /", http={"robots": False})
    assert endings(shop.fetch("/a")) == ["ok"]
    assert len(server.log) == 1


EVERYONE, US = "User-agent: *\n", "User-agent: scrapegate\n"


@pytest.mark.parametrize(
    ("text", "allowed", "disallowed"),
    [
        ("User-agent: scrape\nAllow: /\nUser-agent: scrapegate-x\nAllow: /\n" + EVERYONE + "Disallow: /a", "/b", "/a"),
        ("User-agent: ScrapeGate/1.0\nDisallow: /a\n" + EVERYONE + "Disallow: /", "/b", "/a"),
        (EVERYONE + "Disallow: /\nUser-agent: scrapegate", "/a", ""),
        (US + "Disallow: /a\nUser-agent: x\nDisallow: /c\n" + US + "Disallow: /b", "/c", "/a /b"),
        (EVERYONE + "Crawl-delay: 1\nSitemap: /s\nOther: x\n\nUser-agent: x\nDisallow: /a", "/b", "/a"),
        (EVERYONE + "Disallow:\nUser-agent: x\nDisallow: /", "/a", ""),
        ("Disallow: /a\n" + EVERYONE + "Disallow: /b", "/a", "/b"),
        ("user-agent : *\rDISALLOW:/a # why\r\n# \x85\u2028\x0bDisallow: /b\n\tdissallow /c", "/b /A", "/a /c"),
        (EVERYONE + "Disallow: /\nAllow: /d/index.html", "/d/index.html /robots.txt", "/d/ /"),
        (EVERYONE + "Disallow: /a\nAllow: /a\nAllow: /b?c\nDisallow: /b*cd", "/a /b?c", "/b?cd"),
        (EVERYONE + "Disallow: /a$\nDisallow: /*x*x$\nDisallow: /b$c", "/ab /a? /x /xxy", "/a /xx /xyxx /b$c"),
        (EVERYONE + "Disallow: /ツ\nDisallow: /%62az\nDisallow: /%e9", "/%E8", "/%e3%83%84 /baz /b%61z /%E9"),
        (EVERYONE + "Disallow: /a/b\nDisallow: /*?\nDisallow: /c%2fd", "/a%2Fb /x%3F /c/d", "/x? /c%2Fd"),
        (EVERYONE + "Disallow: /a-%2A.html\nDisallow: /b-%24", "/a-x.html /b-", "/a-*.html /b-$"),
        (EVERYONE + "Disallow: /a?u=https://x\nDisallow: /*v=%2F", "/a", "/a?u=https%3A%2F%2Fx /a?u=https://x /?v=%2f"),
        (EVERYONE + "Disallow: /" + "*a" * 500 + "b", "/" + "a" * 5000, ""),
    ],
    ids=range(16),
)  # fmt: skip
def test_rules(text, allowed, disallowed):
    robots = Robots(text.encode())
    assert [each for each in f"{allowed} {disallowed}".split() if robots.allows(each)] == allowed.split()


def test_a_crawl_delay_is_for_the_agents_just_above_it():
    assert Robots(b"User-agent: x\nCrawl-delay: 900\nUser-agent: *\nDisallow: /a").crawl_delay == 0
    assert (
        Robots(b"User-agent: *\nUser-agent: y\nCrawl-delay: 2\nUser-agent: x\nCrawl-delay: 9").crawl_delay
        == 2
    )


def test_a_rule_that_the_size_limit_cuts_is_left_out():
    end = b"\nDisallow: /a\nDisallow: /"
    robots = Robots(b"User-agent: *\n".ljust(MAX_BYTES - len(end), b"#") + end + b"private\n")
    assert (robots.allows("/a"), robots.allows("/b")) == (False, True)


def test_the_rules_apply_to_the_path_that_is_sent(site):
    server, shop = site(lambda hit: "page", robots=EVERYONE + "Disallow: /private")
    shop.fetch("/p/../private/1", "/p/%2E%2e/private/1", "/p\\..\\private", "/pri\tvate", "/private/../open")
    assert server.paths() == ["/open"]


def test_five_redirects_are_followed_to_another_host_which_is_sent_nothing_of_the_sources(site, serve):
    def handler(hit):
        step = int(hit.path[1:])
        return (
            Reply("", 302, {"Location": f"/{step + 1}", "Set-Cookie": "b=1"})
            if step < 5
            else "User-agent: *\nDisallow: /a"
        )

    other = serve(handler)
    moved = Reply("", 301, {"Location": other.url + "/1", "Set-Cookie": "a=1"})
    http = {"cookies": {"market": "de"}, "headers": {"Authorization": "Basic aGVsbG8=", "X-Shop": "7"}}
    _, shop = site(lambda hit: "page", robots=moved, http=http)
    assert endings(shop.fetch("/a", "/b", other.url + "/c")) == ["blocked robots", "ok", "failed off_site"]
    assert {name for hit in other.log for name in hit.headers} == {
        "Host",
        "User-Agent",
        "Accept",
        "Accept-Encoding",
    }


@pytest.mark.parametrize("name", ["127.0.0.1", "inside.example"])
def test_a_public_site_cannot_redirect_robots_txt_to_a_private_address(serve, tmp_path, monkeypatch, name):
    look_up = socket.getaddrinfo
    monkeypatch.setattr(socket, "getaddrinfo", lambda _, *rest, **how: look_up("127.0.0.1", *rest, **how))
    inside = serve(lambda hit: "")
    server = serve(lambda hit: "page", Reply("", 301, {"Location": f"http://{name}:{inside.server_port}/x"}))
    (capture,) = Shop(tmp_path, f"http://shop.example:{server.server_port}").fetch("/a")
    assert endings([capture]) == ["blocked robots"]
    assert "is at a private address. To allow it, add it to http.hosts" in capture.detail
    assert inside.log == server.hits() == []


def test_which_addresses_are_public():
    private = [
        "10.0.0.1",
        "100.64.0.1",
        "169.254.1.1",
        "0.0.0.0",
        "::ffff:10.0.0.1",
        "64:ff9b::a00:1",
        "fd00::1",
    ]
    assert list(filter(is_public, [*private, "93.184.216.34"])) == ["93.184.216.34"]
