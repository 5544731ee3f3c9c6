"""Logging in for a token, and the settings of a login."""

import json
import secrets
from base64 import b64encode
from urllib.parse import parse_qsl, quote

import pytest

from scrapegate.errors import SourceConfigError, UsageError
from tests.fetching.harness import Shop, endings
from tests.server import Reply


class Api:
    """A token serves three pages. Each page repeats the token in a link, and the password as it came and in base64."""

    def __init__(self, header="Authorization", prefix="Bearer "):
        self.header, self.prefix, self.tokens, self.sent, self.left = header, prefix, [], [], 0
        self.refusal = None

    def __call__(self, hit):
        if hit.path == "/token":
            is_json = "json" in hit.headers["Content-Type"]
            self.sent.append(json.loads(hit.body) if is_json else dict(parse_qsl(hit.body.decode())))
            self.tokens += [f"{secrets.token_hex(12)}/+=", secrets.token_hex(12)]
            self.left, granted = 3, {"access_token": self.tokens[-2], "refresh_token": self.tokens[-1]}
            self.tokens.insert(0, again := secrets.token_hex(12))
            return self.refusal or {**granted, "data": granted, "again": again, "echo": self.sent[-1]}
        token, self.left = self.tokens[-2], self.left - 1
        if self.left < 0 or hit.headers[self.header] != self.prefix + token:
            return Reply({"error": "expired"}, 401)
        word = self.sent[-1]["p"]
        return {"next": f"/items?t={quote(token, safe='')}", "by": [word, b64encode(word.encode()).decode()]}


def shop_of(tmp_path, server, **login):
    return Shop(tmp_path, server.url, http={"login": {"url": server.url + "/token", **login}})


@pytest.mark.parametrize(
    ("settings", "api"),
    [
        ({"json": {"u": "me", "p": "Wr1tten-0ut", "ttl": 5}, "token": "data.access_token"}, {}),
        ({"json": {"p": "Wr1tten-0ut"}}, {}),
        ({"form": {"grant_type": "client_credentials", "p": "Wr1tten-0ut"}, "token": "access_token"}, {}),
        ({"json": {"p": "Wr1tten-0ut"}, "header": "X-Pass"}, {"header": "X-Pass", "prefix": ""}),
        ({"json": {"p": "Wr1tten-0ut"}, "header": "Authorization: Token {token}"}, {"prefix": "Token "}),
    ],
)
def test_a_token_is_sent_renewed_and_never_archived(serve, tmp_path, settings, api):
    server = serve(api := Api(**api))
    shop = shop_of(tmp_path, server, **settings)
    captures = shop.fetch(*(f"/items?page={n}" for n in range(4)), "/items?t=__secret_login_token__")
    assert set(endings(captures)) == {"ok"}
    assert api.sent == [settings.get("json") or settings["form"]] * 2
    assert json.loads(shop.body(captures[0]))["next"] == "/items?t=__secret_login_token__"
    assert server.log[-1].query == {"t": api.tokens[-2]}
    archived = shop.everything_archived().decode() + repr(shop.source)
    traces = ["Wr1tten", b64encode(b"Wr1tten-0").decode(), *(each[:24] for each in api.tokens)]
    assert not [each for each in traces if each in archived]


@pytest.mark.parametrize(
    "refusal", [Reply({"error": "invalid_client"}, 400), {"error": "no"}, {"other": "x"}]
)
def test_no_token_is_a_refusal(serve, tmp_path, refusal):
    server = serve(api := Api())
    api.refusal = refusal
    shop = shop_of(tmp_path, server, json={"p": "x"}, token="access_token")
    assert endings(shop.fetch("/a", "/b")) == ["blocked login_refused"] * 2
    assert server.paths() == ["/token"]


@pytest.mark.parametrize(("status", "tries"), [(500, 1), (503, 4)])
def test_a_login_that_the_site_may_have_counted_is_not_retried(serve, tmp_path, quick_backoff, status, tries):
    server = serve(lambda hit: Reply("", status))
    assert (
        endings(shop_of(tmp_path, server, json={"p": "x"}).fetch("/a", "/b")) == ["failed login_failed"] * 2
    )
    assert server.paths() == ["/token"] * tries


def test_an_ordinary_word_as_a_password_is_masked_in_the_login_and_left_alone_in_pages(serve, tmp_path):
    answer = {"token": "9f8e7d6c5b4a", "note": "Your word is leather"}
    server = serve(lambda hit: answer if hit.path == "/token" else {"value": "leather"})
    shop = shop_of(tmp_path, server, json={"password": "leather"})
    [capture] = shop.fetch("/a")
    assert json.loads(shop.body(capture)) == {"value": "leather"}
    assert shop.everything_archived().count(b"leather") == 1


def test_the_token_follows_no_redirect_to_another_host(serve, tmp_path):
    other, api = serve(lambda hit: "<h1>Boots</h1>"), Api()
    server = serve(lambda hit: api(hit) if hit.path == "/token" else Reply("", 302, {"Location": other.url}))
    http = {"login": {"url": server.url + "/token", "json": {"p": "x"}}, "hosts": [other.host]}
    assert endings(Shop(tmp_path, server.url, http=http).fetch("/a")) == ["ok"]
    assert not any("Authorization" in hit.headers for hit in other.log)


def test_a_variable_that_is_not_set_is_an_error_before_any_request(serve, tmp_path):
    server = serve(Api())
    with pytest.raises(UsageError, match="NO_SUCH_WORD is not set"):
        shop_of(tmp_path, server, json={"p": "${NO_SUCH_WORD}"}).fetch("/a")
    assert server.log == []


@pytest.mark.parametrize(
    ("login", "message"),
    [
        ({"url": "/login", "form": {"a": "b"}}, "must be a URL with its host"),
        ({"url": "https://me:hunter2@shop.example/", "form": {"a": "b"}}, "no user:password@"),
        ({"url": "https://shop.example/"}, "Give either `form` or `json`"),
        ({"url": "https://shop.example/", "json": {}, "header": "X Y"}, "it is no header"),
        ({"url": "https://shop.example/", "from": {"password": "hunter2"}}, "form"),
    ],
)
def test_mistakes_in_a_login(tmp_path, login, message):
    with pytest.raises(SourceConfigError, match=message) as raised:
        Shop(tmp_path, "https://shop.example", http={"login": login})
    assert "hunter2" not in str(raised.value)
