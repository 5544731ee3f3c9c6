"""What tells a guest's page from one that is served to a logged-in visitor."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import urlsplit

from w3lib.html import remove_tags, remove_tags_with_content

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.block_signs import LOGIN_PATH
from scrapegate.page.markup.body import as_utf8
from scrapegate.page.response import Page

# The reasons for which a page may be missing only because the session has expired.
TURNED_AWAY = ("login", "http_401", "http_403")
# These are matched against lower-case markup. Those for a whole page start with plain text, which is quick to find.
_LOGOUT_WORDS = (
    re.compile(rb"out(?:(?<=logout)|(?<=signout)|(?<=log[ _-]out)|(?<=sign[ _-]out))"),
    re.compile(rb"abmelden"),
)
# What comes before such a word in a link's address or a button's text, and not in a script or a style.
_IN_A_CONTROL = re.compile(
    rb"(?:\s(?:href|action)=[\"']?[^\"'<>\s]*|<(?:a|button|span)\b[^<>]*>[\w\s-]{0,40})\Z"
)
_PASSWORD_INPUT = re.compile(rb"type=[\"']?password(?![\"']?\])")
_FAILURE = r"(?:invalid|incorrect|wrong|failed|locked|not recogni[sz]ed|denied|bad|unknown)"
_SUBJECT = r"(?:password|credentials?|log[ -]?in|sign[ -]?in|user ?name|account|authentication)"
_SAYS_REFUSED = re.compile(
    rf"\b{_FAILURE}\b[^.!]{{0,30}}\b{_SUBJECT}|{_SUBJECT}\b[^.!]{{0,30}}\b{_FAILURE}\b"
)


class Look(NamedTuple):
    """What a page offers its visitor."""

    offers_login: bool = False
    asks_password: bool = False
    offers_logout: bool = False
    is_html: bool = True


class KnownLooks:
    """How the pages of a session have looked. A kind of page is known by the start and the depth of its path."""

    def __init__(self) -> None:
        self.after_login = Look()
        self._by_kind: dict[tuple[str, int], set[Look]] = defaultdict(set)
        self._all: set[Look] = set()
        self._of_guests: set[Look | None] = set()

    def add(self, url: str, look: Look) -> None:
        if look.is_html:
            self._by_kind[_kind(url)].add(look)
            self._all.add(look)

    def knows(self, url: str) -> bool:
        return _kind(url) in self._by_kind

    def is_new(self, url: str, look: Look) -> bool:
        if not self._all:
            first = self.after_login
            return look.asks_password > first.asks_password or (
                first.offers_logout and look.offers_login > first.offers_login
            )
        return look.is_html and look not in self._by_kind.get(_kind(url), self._all)

    def rule_out(self, look: Look | None) -> None:
        """Notes the look of a page that has turned out to be a guest's."""
        self._of_guests.add(look)

    def is_ruled_out(self, look: Look) -> bool:
        return look in self._of_guests


def _kind(url: str) -> tuple[str, int]:
    folders = url.partition("?")[0].rstrip("/").split("/")[3:-1]
    return folders[0] if folders else "", len(folders)


class LoginPages:
    """The URLs at which a site asks for the login."""

    def __init__(self, urls: Iterable[str]) -> None:
        self._places = set(map(_place, urls))
        paths = [re.escape(path.lower().encode()) for _, path in self._places if path]
        self._link = re.compile(rb"(?:%s)/?[\"'?]" % (b"|".join(paths) or rb"(?!)"))

    def led_to(self, capture: Capture) -> bool:
        """Whether the request was redirected to one of them."""
        return capture.url != capture.request.url and _place(capture.url) in self._places

    def turned_away(self, capture: Capture, body: bytes) -> bool:
        """Whether the site asked for a login in place of the page."""
        if capture.outcome is FetchOutcome.OK:
            # The login may share its path with other pages, as it does on a home page or at /index.php.
            return self.led_to(capture) and self.look_of(body).asks_password
        if capture.reason == "off_site" and capture.url != capture.request.url:
            return bool(LOGIN_PATH.search(urlsplit(capture.url).path.lower()))
        return capture.reason in TURNED_AWAY or self.led_to(capture)

    def look_of(self, body: bytes) -> Look:
        markup = body.lower()
        logout_words = (found.start() for each in _LOGOUT_WORDS for found in each.finditer(markup))
        return Look(
            offers_login=bool(self._link.search(markup)),
            asks_password=bool(_PASSWORD_INPUT.search(markup)),
            offers_logout=any(_IN_A_CONTROL.search(markup, max(0, at - 300), at) for at in logout_words),
        )


def _place(url: str) -> tuple[str, str]:
    parts = urlsplit(url)
    return parts.netloc.lower(), parts.path.partition(";")[0].rstrip("/")


def shows(page: Page, text: str, encoding: str | None) -> bool:
    """Whether the page's markup holds `text`. `encoding` is the source's setting."""
    return text.encode() in (page.body if text.isascii() else as_utf8(page, encoding))


def says_refused(body: bytes) -> bool:
    """Whether the text of a login's answer is like "Wrong password"."""
    markup = remove_tags_with_content(
        body[:1_000_000].decode(errors="replace"), ("script", "style", "template")
    )
    return bool(_SAYS_REFUSED.search(remove_tags(markup.replace("<", " <")).lower()))


def reports_error(answer: object) -> bool:
    """Whether a JSON answer says that it is a failure, whatever its status."""
    if not isinstance(answer, dict):
        return False
    return (
        bool(answer.get("error") or answer.get("errors"))
        or any(answer.get(name) is False for name in ("ok", "success", "authenticated"))
        or answer.get("status") in ("error", "fail", "failed")
    )
