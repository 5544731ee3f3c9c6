"""The signs that a site has refused a login, or asks for one."""

import re
from collections.abc import Iterable
from urllib.parse import urlsplit

from w3lib.html import remove_tags, remove_tags_with_content

from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.block_signs import LOGIN_PATH
from scrapegate.page.markup.body import as_utf8
from scrapegate.page.response import Page
from scrapegate.resources.http.login.looks import LookReader

# The reasons for which a page may be missing only because the session has expired. 419 is Laravel's, and 440 is IIS's.
TURNED_AWAY = ("login", "http_401", "http_403", "http_419", "http_440")
_FAILURE = r"(?:invalid|incorrect|wrong|failed|locked|not recogni[sz]ed|denied|bad|unknown)"
_SUBJECT = r"(?:password|credentials?|log[ -]?in|sign[ -]?in|user ?name|account|authentication)"
_SAYS_REFUSED = re.compile(
    rf"\b{_FAILURE}\b[^.!]{{0,30}}\b{_SUBJECT}|{_SUBJECT}\b[^.!]{{0,30}}\b{_FAILURE}\b"
)


class LoginPages:
    """The URLs at which a site asks for the login."""

    def __init__(self, urls: Iterable[str], user: str = "", guests_have_logout: bool = False) -> None:
        self._places = set(map(_place, urls))
        self.look_of = LookReader((path for _, path in self._places), user, guests_have_logout).look_of

    def led_to(self, capture: Capture) -> bool:
        """Whether the request was redirected to one of them."""
        return capture.url != capture.request.url and _place(capture.url) in self._places

    def turned_away(self, capture: Capture, body: bytes) -> bool:
        """Whether the site asked for a login in place of the page."""
        if capture.outcome is FetchOutcome.OK:
            # The login may share its path with other pages, as it does on a home page or at /index.php.
            return self.led_to(capture) and self.look_of(body).has_login_form
        if capture.reason == "off_site" and capture.url != capture.request.url:
            return bool(LOGIN_PATH.search(urlsplit(capture.url).path.lower()))
        return capture.reason in TURNED_AWAY or self.led_to(capture)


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
