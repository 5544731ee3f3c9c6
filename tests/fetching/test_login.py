"""Logging in with a form, and staying logged in."""

import shutil

import pytest

from tests.fetching.harness import Shop, endings
from tests.fetching.members import PASSWORD, Members, cookie, to
from tests.proxy import Proxy
from tests.server import Reply

PAGES = [f"/p/{n}" for n in range(12)]
GUESTS = {
    "redirect": lambda shop, hit: to("/login?next=x"),
    "401": lambda shop, hit: Reply("No", 401),
    "403": lambda shop, hit: Reply("No", 403),
    "form": lambda shop, hit: shop.login_page(),
    "guest prices and a link": lambda shop, hit: shop.page(hit, "10.00", '<a href="/login">Trade</a>'),
    "guest prices alone": lambda shop, hit: shop.page(hit, "10.00", ""),
    "guest prices and a new cookie": lambda shop, hit: Reply(shop.page(hit, "10.00", ""), 200, cookie("x")),
}


@pytest.fixture
def trade(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("WORD", PASSWORD)

    def start(handler, robots=None, http=None, **login):
        server = serve(handler, robots)
        login = {"url": server.url + "/login", "form": {"username": "me", "word": "${WORD}"}} | login
        return server, Shop(tmp_path, server.url, http={"login": login, **(http or {})})

    return start


def are_trade_pages(shop, captures):
    return set(endings(captures)) == {"ok"} and all("£8.00".encode() in shop.body(each) for each in captures)


def test_one_login_serves_every_request_and_leaves_no_secret(trade):
    server, shop = trade(members := Members())
    assert are_trade_pages(shop, shop.fetch(*PAGES, together=True))
    assert len(members.tries) == 1
    assert server.log[0].path == "/robots.txt"
    archived = shop.everything_archived().decode()
    assert "word=__secret_login_word__" in archived
    assert not [each for each in ("tr1cky", *members.handed_out) if each in archived]


@pytest.mark.parametrize("together", [False, True])
@pytest.mark.parametrize("guests", GUESTS)
def test_an_expired_session_is_renewed_once_each_time(trade, guests, together):
    _, shop = trade(members := Members(GUESTS[guests], lasts=5))
    assert are_trade_pages(shop, shop.fetch(*PAGES, together=together))
    assert len(members.tries) == 3


@pytest.mark.parametrize("guests", ["redirect", "401", "form"])
def test_a_session_that_never_works_is_renewed_only_once(trade, guests):
    _, shop = trade(members := Members(GUESTS[guests], lasts=0))
    assert {each.outcome for each in shop.fetch(*PAGES)} == {"blocked"}
    assert len(members.tries) == 2


def test_pages_that_the_account_may_not_see_cost_one_login_and_a_later_expiry_is_still_renewed(trade):
    members = Members(GUESTS["401"], lasts=8)
    _, shop = trade(lambda hit: Reply("Not for you", 401) if hit.path.startswith("/x") else members(hit))
    assert endings(shop.fetch("/p/a", "/x1", "/p/b", "/x2", "/x3", *PAGES[:8])) == [
        *("ok", "blocked http_401", "ok", "blocked http_401", "blocked http_401"),
        *["ok"] * 8,
    ]
    assert len(members.tries) == 3


def test_a_403_that_a_new_login_does_not_end_stops_the_host(trade):
    server, shop = trade(members := Members(GUESTS["403"], lasts=0))
    assert endings(shop.fetch(*PAGES[:3])) == ["blocked http_403", *["blocked host_stopped"] * 2]
    assert (len(members.tries), server.paths()[-1]) == (2, "/p/0")


def test_logged_in_keeps_out_guest_pages_that_nothing_else_gives_away(trade):
    _, shop = trade(Members(GUESTS["guest prices alone"], lasts=0), logged_in="Log out")
    [capture] = shop.fetch("/p/1")
    assert (capture.outcome, capture.reason) == ("blocked", "login")
    assert "http.login.logged_in" in capture.detail


def test_a_template_with_no_link_to_log_out_needs_no_new_login(trade):
    members = Members()
    _, shop = trade(lambda hit: members.page(hit, "8.00", "") if "/p/" in hit.path else members(hit))
    assert are_trade_pages(shop, shop.fetch("/c/boots", *PAGES))
    assert len(members.tries) == 1


@pytest.mark.parametrize(
    "answer",
    [
        None,
        lambda shop: to("/login?error=1"),
        lambda shop: to("/home"),
        lambda shop: Reply("No", 401),
        lambda shop: Reply("No", 403),
        lambda shop: Reply("Slow down", 429),
        lambda shop: Reply({"success": False}),
        lambda shop: Reply("<p>Wrong <b>password</b></p>", headers=cookie("flash")),
    ],
)
def test_a_refused_login_blocks_every_page_and_is_not_tried_again(trade, answer):
    members = Members(GUESTS["guest prices and a link"], answer)
    members.password = "another"
    server, shop = trade(members)
    captures = shop.fetch(*PAGES, together=True)
    assert set(endings(captures)) == {"blocked login_refused"}
    assert f"The login at {server.url}/login was refused." in captures[0].detail
    assert len(members.tries) == 1
    assert not set(PAGES).intersection(server.paths())
    assert b"tr1cky" not in shop.everything_archived()


def test_a_login_that_changes_nothing_is_refused_by_the_first_page(trade):
    members = Members(for_wrong=lambda shop: "<p>Sorry</p>")
    members.password = "another"
    assert set(endings(trade(members)[1].fetch(*PAGES, together=True))) == {"blocked login_refused"}
    assert len(members.tries) == 1


def test_a_renewal_that_is_refused_blocks_the_rest(trade):
    def change_password(shop, hit):
        shop.password = "another"
        return GUESTS["guest prices and a link"](shop, hit)

    _, shop = trade(members := Members(change_password, lasts=2))
    assert endings(shop.fetch(*PAGES[:5])) == ["ok", "ok", *["blocked login_refused"] * 3]
    assert len(members.tries) == 2


def test_robots_txt_can_bar_the_login(trade):
    server, shop = trade(Members(), robots="User-agent: *\nDisallow: /login")
    [capture] = shop.fetch("/p/1")
    assert (capture.outcome, server.paths()) == ("blocked", [])
    assert "The login at" in capture.detail
    assert "robots.txt" in capture.detail


@pytest.mark.parametrize("by_redirect", [False, True])
@pytest.mark.parametrize("allowed", [False, True])
def test_credentials_go_to_no_other_host(trade, serve, by_redirect, allowed):
    other = serve(lambda hit: "Thanks")
    action = "/on" if by_redirect else other.url
    form = f'<form method="post" action="{action}"><input name="username"><input type="password" name="word">'
    _, shop = trade(
        lambda hit: form if hit.path == "/login" else Reply("", 307, {"Location": other.url}),
        http={"hosts": [other.host] if allowed else []},
    )
    [capture] = shop.fetch("/p/1")
    assert (capture.reason, other.paths()) == ("login_failed", [])
    assert other.host in capture.detail


def test_a_form_with_other_fields_is_named_and_not_sent(trade):
    server, shop = trade(Members(), form={"email": "me", "pw": "${WORD}"})
    [capture] = shop.fetch("/p/1")
    assert "no form with the fields email, pw" in capture.detail
    assert "csrf, username, word, do" in capture.detail
    assert server.paths() == ["/login"]


def test_a_url_that_takes_only_the_post(trade):
    def handler(hit):
        if hit.path == "/login":
            return Reply("", 204, cookie("yes")) if b"word=tr1cky" in hit.body else Reply("", 405)
        return "<h1>Boots</h1>" if hit.headers["Cookie"] == "shop=yes" else Reply("", 401)

    assert endings(trade(handler)[1].fetch("/p/1")) == ["ok"]


def test_a_cookie_that_expires_ends_the_session_though_the_pages_look_the_same(trade):
    members = Members(GUESTS["guest prices alone"], lasts=2)

    def handler(hit):
        reply = members(hit)
        if isinstance(reply, str) and "£10.00" in reply:
            return Reply(reply, headers={"Set-Cookie": "shop=; Path=/; Max-Age=0"})
        return reply.replace("Log out", "").replace("/logout", "/") if isinstance(reply, str) else reply

    _, shop = trade(handler)
    assert are_trade_pages(shop, shop.fetch(*PAGES[:4]))
    assert len(members.tries) == 2


def test_a_script_that_knows_of_logging_out_is_no_sign_of_a_session(trade):
    script = "<script>const logout=()=>go('/logout')</script><style>.logout>a{}</style>"
    _, shop = trade(Members(lambda shop, hit: shop.page(hit, "10.00", script), lasts=2))
    assert are_trade_pages(shop, shop.fetch(*PAGES[:4]))


def test_a_site_whose_every_page_links_to_the_login_is_not_held(trade):
    members = Members()
    page = members.page
    members.page = lambda hit, price, menu: page(hit, price, '<a href="/login">Account</a>')
    _, shop = trade(members)
    assert are_trade_pages(shop, shop.fetch(*PAGES))
    assert len(members.tries) == 1


@pytest.mark.parametrize(
    ("member", "guest"),
    [
        ("", '<a href="../login">Trade</a>'),
        ("", "<p>Sign in for trade prices</p>"),
        ("", '<meta http-equiv="refresh" content="0;url=/login">'),
        ("<p>Signed in as Ann</p>", ""),
        ('<a href="/Account/LogOff">Leave</a>', ""),
        ('<a href="/logout">Leave</a>', '<a href="/catalog-outlet">Design outlet</a>'),
        ("", None),
    ],
)
def test_other_signs_of_a_guest(trade, member, guest):
    page = Members().page
    members = Members(lambda shop, hit: None if guest is None else page(hit, "10.00", guest), lasts=3)
    members.page = lambda hit, price, menu: page(hit, price, member)
    _, shop = trade(members)
    assert are_trade_pages(shop, shop.fetch(*PAGES[:5]))
    assert len(members.tries) == 2


@pytest.mark.parametrize(
    ("extra", "logins"),
    [
        ('<form><input type="password" name="word"><input type="password" name="again"></form>', 1),
        ('<form><input type="password" name="new_word"></form>', 1),
        ('<a href="/login">Log in</a>', 2),
    ],
)
def test_what_some_pages_of_each_category_have_costs_one_login_at_most(trade, extra, logins):
    members, page = Members(), Members().page
    members.page = lambda hit, price, menu: page(hit, price, extra * hit.path.endswith("2"))
    _, shop = trade(members)
    assert are_trade_pages(shop, shop.fetch(*(f"/{each}/{n}" for each in "xyz" for n in (1, 2))))
    assert len(members.tries) == logins


@pytest.mark.parametrize(("password", "logins"), [(PASSWORD, 2), ("another", 1)])
def test_a_link_to_log_out_that_guests_have_too_tells_nothing(trade, password, logins):
    members = Members(GUESTS["guest prices and a link"], lasts=2)
    members.password = password

    def handler(hit):
        reply = reply if isinstance(reply := members(hit), Reply) else Reply(reply)
        return Reply(reply.body + '<a hidden href="/logout">Log out</a>', reply.status, reply.headers)

    _, shop = trade(handler)
    captures = shop.fetch(*PAGES[:3])
    assert are_trade_pages(shop, captures) if logins == 2 else captures[0].reason == "login_refused"
    assert len(members.tries) == logins


def test_a_page_that_is_gone_costs_no_login(trade):
    members = Members()
    _, shop = trade(lambda hit: None if hit.path == "/p/1" else members(hit))
    assert (endings(shop.fetch(*PAGES[:3])), len(members.tries)) == (["ok", "gone http_404", "ok"], 1)


@pytest.mark.parametrize("account", [Reply("Staff only", 403), "<p>Last failed login: never</p>"])
def test_the_page_after_a_good_login_may_look_like_a_refusal(trade, account):
    members = Members()
    _, shop = trade(lambda hit: account if hit.path == "/account" else members(hit))
    assert are_trade_pages(shop, shop.fetch("/p/1"))


def test_a_wrong_password_that_leads_to_a_barred_page_is_tried_once(trade):
    members = Members(GUESTS["403"], lambda shop: to("/sorry", **cookie("flash")))
    members.password = "another"
    assert set(endings(trade(members)[1].fetch(*PAGES[:3]))) == {"blocked login_refused"}
    assert len(members.tries) == 1


def test_a_setting_in_a_cookie_is_not_masked_in_the_pages(trade):
    members, page = Members(), "<h1>Boot</h1><p>In stock at Manchester-North</p>"
    pages = {"/account": Reply("Hello", 200, {"Set-Cookie": "branch=Manchester-North"}), "/p/1": page}
    _, shop = trade(lambda hit: pages.get(hit.path) or members(hit))
    assert shop.body(shop.fetch("/p/1")[0]) == page.encode()


def test_an_items_id_on_the_page_after_the_login_is_not_masked(trade):
    members, item = (
        Members(),
        '<h1>Boot</h1><form><input type="hidden" name="variant" value="9f8e7d6c5b4a"></form>',
    )
    _, shop = trade(lambda hit: item if hit.path in ("/account", "/p/1") else members(hit))
    assert shop.body(shop.fetch("/p/1")[0]) == item.encode()


def test_a_cookie_that_changes_with_every_page_is_masked_in_each(trade):
    members = Members()

    def handler(hit):
        if not hit.path.startswith("/p/"):
            return members(hit)
        members.pages_left[session := members.new_value()] = 1
        return Reply(f"{members(hit)}<p>{session}</p>", headers=cookie(session))

    _, shop = trade(handler)
    assert are_trade_pages(shop, shop.fetch(*PAGES))
    assert not [each for each in members.handed_out if each.encode() in shop.everything_archived()]


@pytest.mark.parametrize("logged_in", [None, "Log out"])
def test_a_page_that_has_not_changed_is_reused_in_the_next_session(trade, logged_in):
    members = Members(GUESTS["guest prices alone"], lasts=1)

    def handler(hit):
        if isinstance(reply := members(hit), Reply) or "/p/" not in hit.path:
            return reply
        return Reply("", 304) if hit.headers["If-None-Match"] else Reply(reply, headers={"ETag": '"1"'})

    _, shop = trade(handler, logged_in=logged_in)
    shop.fetch("/p/1")
    captures = shop.fetch("/p/1", "/p/2")
    assert are_trade_pages(shop, captures)
    assert (captures[0].status, len(members.tries)) == (304, 3)


@pytest.mark.slow
@pytest.mark.skipif(not shutil.which("chromium"), reason="needs Chromium")
def test_the_browser_shares_the_session_and_renews_it(serve, tmp_path):
    members = Members(GUESTS["401"], lasts=1)
    app = "<body><script>fetch('/p/1').then(r => r.text()).then(t => document.body.innerHTML = t)</script>"
    server = serve(lambda hit: app if hit.path.startswith("/app") else members(hit))
    login = {
        "url": server.url + "/login",
        "form": {"username": "me", "word": PASSWORD},
        "logged_in": "Log out",
    }
    with Proxy({"shop": server}) as proxy:
        shop = Shop(tmp_path, server.url, render="browser", http={"login": login, "proxy": proxy.url})
        assert are_trade_pages(shop, shop.fetch("/app/1", "/app/2"))
    assert (len(members.tries), len(proxy.log)) == (2, len(server.log))
