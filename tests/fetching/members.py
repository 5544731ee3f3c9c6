"""A shop that shows trade prices to those who have logged in."""

import secrets
from html import escape
from urllib.parse import parse_qsl

from tests.server import Reply

PASSWORD = "tr1cky &'pass\"/wörd"
LOGIN_FORM = """<form action="/session" method="post"><input type="hidden" name="csrf" value="{csrf}">
<input name="username"><input type="password" name="word" value="{echo}">
<button name="do" value="in">Go</button></form>"""
OTHER_FORMS = """<form action="/search"><input name="q"></form>
<form action="/news" method="post"><input name="username"></form>
<form action="/register" method="post"><input name="username"><input type="password" name="word">
<input type="password" name="again"></form>"""


def to(location, **headers):
    return Reply("", 302, {"Location": location, **headers})


def cookie(value):
    return {"Set-Cookie": f"shop={value}; Path=/; HttpOnly"}


class Members:
    """A session serves `lasts` pages. A guest gets `for_guests(self, hit)`, and a wrong password `for_wrong`."""

    def __init__(self, for_guests=lambda shop, hit: to("/login?next=x"), for_wrong=None, lasts=10**6):
        self.for_guests, self.for_wrong, self.lasts = for_guests, for_wrong, lasts
        self.password, self.tries, self.pages_left, self.csrf, self.handed_out = PASSWORD, [], {}, {}, []

    def new_value(self):
        self.handed_out.append(secrets.token_hex(16))
        return self.handed_out[-1]

    def login_page(self, echo=""):
        session, csrf = self.new_value(), self.new_value()
        self.csrf[session] = csrf
        form = LOGIN_FORM.format(csrf=csrf, echo=escape(echo).replace("&#x27;", "&#39;"))
        return Reply(f"<title>Trade</title>{OTHER_FORMS}{form}", headers=cookie(session))

    def page(self, hit, price, menu):
        links = (
            "".join(f'<a class="item" href="/p/{n}">{n}</a>' for n in range(4)) if "/c/" in hit.path else ""
        )
        return f"<html><nav>{menu}</nav><h1>Boot {hit.path}</h1><p>£{price}</p>{links}</html>"

    def __call__(self, hit):
        session = hit.headers.get("Cookie", "").partition("shop=")[2].partition(";")[0]
        if hit.path == "/login":
            return self.login_page()
        if hit.path == "/session":
            self.tries.append(sent := dict(parse_qsl(hit.body.decode())))
            if sent != {"csrf": self.csrf.get(session), "username": "me", "word": self.password, "do": "in"}:
                return self.for_wrong(self) if self.for_wrong else self.login_page(sent["word"])
            self.pages_left[session := self.new_value()] = self.lasts
            return to(f"/account?sid={session}", **cookie(session))
        if hit.path == "/account":
            return "<h1>Welcome</h1>"
        if self.pages_left.get(session, 0) <= 0:
            return self.for_guests(self, hit)
        self.pages_left[session] -= 1
        return self.page(hit, "8.00", f'<a href="/logout?s={session}">Log out</a>')
