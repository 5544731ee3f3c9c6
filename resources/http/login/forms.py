"""Picks the login form of a page, and fills it as a browser does."""

import re
import secrets
from collections.abc import Iterable, Mapping
from itertools import dropwhile
from typing import NamedTuple
from urllib.parse import urlencode

from lxml import etree, html
from w3lib.encoding import html_to_unicode

from scrapegate.page.response import Page, Request
from scrapegate.values.links import resolve

Pairs = list[tuple[str, str]]

_BUTTONS = ("submit", "image")
_NEVER_SENT = ("button", "reset", "file")
_OTHER_PURPOSE = re.compile(r"regist|sign[-_ ]?up|create|forgot|reset|subscri|cancel", re.IGNORECASE)


class Submission(NamedTuple):
    """Where and how a form is sent, with the values that it has of its own."""

    url: str
    method: str = "POST"
    defaults: tuple[tuple[str, str], ...] = ()
    is_multipart: bool = False
    encoding: str = "utf-8"

    def pairs(self, given: Mapping[str, str]) -> Pairs:
        """In the form's order. A field that the form lacks, such as one that a script adds, comes last."""
        left = dict(given)
        kept = [
            (name, left.pop(name, value))
            for name, value in self.defaults
            if name in left or name not in given
        ]
        return kept + list(left.items())

    def request(self, pairs: Pairs) -> Request:
        if self.method == "POST" and self.is_multipart:
            boundary = secrets.token_hex(16)
            parts = [
                f'--{boundary}\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
                for name, value in pairs
            ]
            body = "".join(parts) + f"--{boundary}--\r\n"
            return Request(self.url, "POST", body, f"multipart/form-data; boundary={boundary}")
        query = urlencode(pairs, encoding=self.encoding, errors="xmlcharrefreplace")
        if self.method == "GET":
            return Request(f"{self.url.partition('?')[0]}?{query}")
        return Request(self.url, "POST", query, "application/x-www-form-urlencoded")


class Form:
    def __init__(self, element: html.HtmlElement, base: str, encoding: str) -> None:
        self._element, self._base, self.encoding = element, base, encoding
        # A control may stand outside its form, and name it by id.
        self._controls = [
            each
            for each in element.getroottree().iter("input", "button", "select", "textarea")
            if (
                each.get("form") == element.get("id") if each.get("form") else element in each.iterancestors()
            )
        ]
        self.names = self.names_of(None)

    def names_of(self, kind: str | None) -> list[str]:
        """The names of the controls of one type, such as `password`, or of all."""
        return [name for each in self._controls if (name := each.get("name")) and kind in (None, _type(each))]

    def values_of(self, kind: str) -> Pairs:
        return [
            (each.get("name", ""), each.get("value", "")) for each in self._controls if _type(each) == kind
        ]

    def fit(self, given: Iterable[str]) -> tuple[int, ...] | None:
        """How well `given` fills it: the higher, the better. None if it is no form to log in with those."""
        given, passwords = set(given), self.names_of("password")
        if not (given.intersection(passwords) or given.issubset(self.names)):
            return None
        unfilled = {name for kind in ("text", "email", "password") for name in self.names_of(kind)} - given
        purpose = " ".join(self._element.get(name, "") for name in ("action", "id", "class", "name"))
        return (
            bool(passwords),
            len(given.intersection(self.names)),
            -len(passwords),
            not _OTHER_PURPOSE.search(purpose),
            -len(unfilled),
        )

    def submission(self, given: Iterable[str], page_url: str) -> Submission:
        """Presses the button that `given` names, or else the first after the password that is not for another purpose.

        An ASP.NET page is all one form, so an earlier button may be that of its search box.
        """
        given = set(given)
        buttons = [each for each in self._controls if _type(each) in _BUTTONS]
        after_password = list(dropwhile(lambda each: _type(each) != "password", self._controls))
        pressed = min(
            buttons,
            key=lambda each: (
                each.get("name") not in given,
                bool(_OTHER_PURPOSE.search(_label(each))),
                each not in after_password,
            ),
            default=None,
        )

        def setting(name: str) -> str:
            own = None if pressed is None else pressed.get(f"form{name}")
            return (own or self._element.get(name, "")).strip()

        action = setting("action").partition("#")[0]
        charset = self._element.get("accept-charset", "").lower()
        return Submission(
            resolve(self._base, action, self.encoding) if action else page_url,
            # A form with no method is sent by a script, and a password does not belong in a URL.
            "GET" if setting("method").upper() == "GET" else "POST",
            tuple(
                pair
                for each in self._controls
                if each is pressed or each not in buttons
                for pair in _values(each)
            ),
            setting("enctype").lower() == "multipart/form-data",
            "utf-8" if "utf-8" in charset or self.encoding.startswith("utf") else self.encoding,
        )


def forms_in(page: Page, encoding: str | None) -> list[Form]:
    """`encoding` is the source's setting."""
    content_type = f"text/html; charset={encoding}" if encoding else page.content_type
    used, markup = html_to_unicode(content_type, page.body)
    root = etree.fromstring(markup.encode(), html.HTMLParser(encoding="utf-8", huge_tree=True))
    if root is None:
        return []
    base = resolve(page.url, next((each.get("href", "") for each in root.iter("base")), ""))
    return [Form(each, base, used) for each in root.iter("form")]


def login_form(forms: Iterable[Form], given: Iterable[str]) -> Form | None:
    """The form that the fields `given` fill best. Of two as good, the first."""
    fits = [(fit, form) for form in forms if (fit := form.fit(given))]
    return max(fits, key=lambda each: each[0])[1] if fits else None


def _type(control: html.HtmlElement) -> str:
    usual = {"input": "text", "button": "submit"}.get(str(control.tag), str(control.tag))
    return control.get("type", usual).lower()


def _label(button: html.HtmlElement) -> str:
    return f"{button.get('name', '')} {button.get('value', '')} {button.text_content()}"


def _values(control: html.HtmlElement) -> Pairs:
    """What a control adds to its form's request, if nobody touches it."""
    name, kind = control.get("name"), _type(control)
    if not name or kind in _NEVER_SENT or control.get("disabled") is not None:
        return []
    if kind == "image":
        return [(f"{name}.x", "0"), (f"{name}.y", "0")]
    if kind in ("checkbox", "radio"):
        return [] if control.get("checked") is None else [(name, control.get("value", "on"))]
    if isinstance(control, html.SelectElement):
        chosen = control.value
        return [(name, each) for each in ([chosen] if isinstance(chosen, str) else chosen or ())]
    return [(name, control.text or "" if kind == "textarea" else control.get("value", ""))]
