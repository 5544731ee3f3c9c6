"""Logs in once. The requests are archived with a mask for each value, and so is whatever repeats a secret."""

import json
import re
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from scrapegate.config.credentials import MASK, PARAMETER, is_login_secret, is_opaque, mask_name
from scrapegate.config.secrets import Secret, spellings
from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.jsonpath import JsonNode, follow
from scrapegate.page.response import Page, Request
from scrapegate.resources.http.downloader import Downloader
from scrapegate.resources.http.login.forms import Form, Pairs, Submission, forms_in, login_form
from scrapegate.resources.http.login.looks import Look
from scrapegate.resources.http.login.signs import LoginPages, reports_error, says_refused, shows
from scrapegate.resources.http.responses import FetchError, RawResponse
from scrapegate.source.login import Login, named_values

# The login's requests are archived as a pass of their own, so that an import takes none of them for a crawl's page.
LOGIN_PASS = 1000
# What a URL that takes only a POST may answer to a GET.
_NO_PAGE_STATUSES = (400, 401, 404, 405, 415, 422, 501)
_MIN_MASKED_LENGTH = 4
_LONG_WORD = re.compile(rb"[\w.+/=-]{16,}")
_USUAL_TOKENS = ("access_token", "accessToken", "token")


class LoginExchange:
    """One try to log in. The transport calls `reveal` and `read` for each of its requests and responses."""

    def __init__(self, login: Login, downloader: Downloader) -> None:
        self._login, self._downloader = login, downloader
        self._secrets, self._state = downloader.client.secrets, downloader.client.transport.login_state
        self._url = self._secrets.mask(login.url)
        self._urls, self.needs_https = [self._url], login.url.startswith("https:")
        # The request with the credentials, as it is archived and as it is sent.
        self._masked = self._sent = Request("")
        # The last response, with no masks.
        self._page, self._answer, self._token = Page(b""), None, ""
        self._forms: list[Form] = []
        self._status = 0
        # Set if the answer showed neither success nor failure, so that the first page must decide.
        self.refusal_unless_served: FetchError | None = None
        self._form: Form | None = None
        self._guests_have_logout = False
        self._given = [
            (name, self._secrets.login_value(value))
            for name, value in named_values(login.form or login.json_body)
        ]

    @property
    def pages(self) -> LoginPages:
        typed = self._form.names_of("text") + self._form.names_of("email") if self._form else []
        user = next((value for name, value in self._given if name in typed), "")
        return LoginPages(self._urls, self._secrets.mask(user), self._guests_have_logout)

    @property
    def look(self) -> Look:
        """That of the page on which the login ended."""
        return self.pages.look_of(self._page.body if self._answer is None else b"")

    async def run(self) -> FetchError | None:
        """None if the transport is now logged in."""
        self._state.clear()
        request = await self._prepare()
        if isinstance(request, FetchError):
            return request
        self._sent, self._masked = request[0], replace(request[1], pass_number=LOGIN_PASS)
        for name, value in self._given:
            # With no form to show which is the password, any value may be.
            if name in self._form.names_of("password") if self._form else is_login_secret(name, value):
                self._secrets.hide(name, value)
        before = self._state.cookies()
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(self._urls[-1]))
        headers = {"Origin": origin, "Referer": self._urls[-1]} if self._form else {}
        if self._login.json_body is not None or self._login.token:
            headers["Accept"] = "application/json"
        capture = await self._download(self._masked, headers)
        got_cookie = bool(self._state.cookies() - before)
        if error := self._error_of(capture, got_cookie):
            return error
        is_doubtful = not got_cookie or capture.status in (401, 403) or says_refused(self._page.body)
        if is_doubtful and not (self._token or self.look.offers_logout):
            self.refusal_unless_served = self._refusal("The site still asks for a login.")
        self._state.token_header = self._login.header_with(self._token) if self._token else None
        self._state.settle()
        return None

    async def _prepare(self) -> tuple[Request, Request] | FetchError:
        """The request that logs in, as it is sent and as it is archived."""
        login = self._login
        if login.form is None:
            sent = _with_values(login.json_body, "", lambda _, value: self._secrets.login_value(value))
            masked = _with_values(login.json_body, "", lambda name, _: _mask(name))
            request = Request(self._url, "POST", json.dumps(sent), "application/json")
            return request, replace(request, body=json.dumps(masked))
        submission = Submission(self._url) if login.token else await self._open_form(login.form)
        if isinstance(submission, FetchError):
            return submission
        pairs = submission.pairs({name: self._secrets.login_value(each) for name, each in login.form.items()})
        archived = submission._replace(url=self._secrets.mask(submission.url))
        return submission.request(pairs), archived.request([(name, _mask(name)) for name, _ in pairs])

    async def _open_form(self, given: dict[str, str]) -> Submission | FetchError:
        capture = await self._download(Request(self._url, pass_number=LOGIN_PASS), {})
        if form := login_form(self._forms, given):
            self._form, self._guests_have_logout = form, self.look.offers_logout
            self._urls.append(capture.url)
            submission = form.submission(given, self._page.url)
            self._secrets.learn_all(PARAMETER.findall(submission.url))
            return submission
        came = capture.outcome is FetchOutcome.OK or capture.reason == "login"
        if not came and (capture.status not in _NO_PAGE_STATUSES or capture.reason == "challenge"):
            return self._failure(capture)
        if alike := [each for each in self._forms if each.names_of("password")]:
            found = "; ".join(", ".join(each.names[:20]) for each in alike[:5])
            detail = (
                f"has no form with the fields {', '.join(given)}. Its forms with a password have: {found}."
            )
            return FetchError(FetchOutcome.FAILED, "login_failed", f"The login page {self._url} {detail}")
        return Submission(self._url)

    async def _download(self, request: Request, headers: dict[str, str]) -> Capture:
        capture, raw = await self._downloader.lenient.download(request, headers=headers, login=self)
        if raw is None:
            self._page, self._forms, self._answer = Page(b""), [], None
        return capture

    def has_credentials(self, request: Request) -> bool:
        """Also true where a 307 has passed them on."""
        return request == self._masked or request.body is not None

    def reveal(self, request: Request) -> Request:
        """`request` as it is sent."""
        if request == self._masked:
            return self._sent
        return replace(self._sent, url=request.url) if request.body else request

    def read(self, raw: RawResponse, url: str) -> None:
        """Keeps a response as it came, and learns its secrets before it is archived."""
        self._page, self._forms = Page(raw.body, url, raw.header_map.get("content-type", "")), []
        self._status, self._token = raw.status, ""
        self._learn_secrets()
        if self._sent.url:
            encoding = self._form.encoding if self._form else "utf-8"
            raw.body = _without_tokens(_without(self._given, self._secrets.mask_bytes(raw.body), encoding))

    def _learn_secrets(self) -> None:
        try:
            self._answer = json.loads(self._page.body)
        except (ValueError, RecursionError):
            self._answer = None
            with suppress(ValueError):
                self._forms = forms_in(self._page, self._downloader.client.encoding)
            self._secrets.learn_all(pair for form in self._forms for pair in form.values_of("hidden"))
            return
        paths = [self._login.token] if self._login.token else _USUAL_TOKENS
        found = (node.value for path in paths for node in follow(JsonNode(self._answer), path))
        token = next((each for each in found if isinstance(each, str) and each.isprintable()), "")
        self._token = token.removeprefix("Bearer ").strip()
        if self._token:
            carriers = (paths[0].rpartition(".")[2], self._login.header.partition(":")[0], *_USUAL_TOKENS)
            self._secrets.learn("login_token", self._token, carriers)
        self._secrets.learn_all(each for each in named_values(self._answer) if each[1] != token)

    def _error_of(self, capture: Capture, got_cookie: bool) -> FetchError | None:
        """Judges where the credentials' request ended. The page that it is redirected to may be missing or barred."""
        status, was_redirected = capture.status or 0, capture.url != capture.request.url
        if capture.reason in ("challenge", "blocked_text"):
            return self._refusal(capture.detail)
        moved_on = was_redirected and got_cookie and not self.pages.led_to(capture)
        if status == 429 or (
            400 <= status < 500 and not (moved_on if status in (401, 403) else was_redirected)
        ):
            return self._refusal(capture.detail)
        if capture.outcome is not FetchOutcome.OK and capture.reason != "login" and not was_redirected:
            return self._failure(capture)
        if self._status in (307, 308):
            return self._failure(capture)
        if reports_error(self._answer):
            return self._refusal("The site answered with an error.")
        if self._token:
            return None
        if self._login.token:
            return self._refusal(f"Its answer has no token at {self._login.token}.")
        why = self._guest_sign(capture, got_cookie, moved_on)
        return self._refusal(why) if why else None

    def _guest_sign(self, capture: Capture, got_cookie: bool, moved_on: bool) -> str:
        """Why the page on which a login with no token has ended is a guest's, if it is.

        `moved_on` says that the site set a cookie and redirected to another page than the login's.
        """
        look, text = self.look, self._login.logged_in
        if (
            shows(self._page, text, self._downloader.client.encoding)
            if text
            else look.offers_logout and got_cookie
        ):
            return ""
        asked_for = {name for name, _ in self._given if not self._form or name in self._form.names}
        if any(form.names_of("password") and asked_for.issubset(form.names) for form in self._forms):
            return "The site showed the login form again."
        if look.offers_logout:
            return ""
        # An account's own page may tell of the last failed login.
        is_account_page = moved_on and not (look.links_to_login or look.has_login_form)
        if self._answer is None and not is_account_page and says_refused(self._page.body):
            return "The site's answer says that it failed."
        if not got_cookie and (self.pages.led_to(capture) or (look.links_to_login and not text)):
            return "The site still asks for a login."
        return "" if self._state.cookies() else "Its answer has no cookie and no token."

    def _refusal(self, why: str) -> FetchError:
        detail = f"The login at {self._url} was refused. {why} Check http.login and its variables."
        return FetchError(FetchOutcome.BLOCKED, "login_refused", detail)

    def _failure(self, capture: Capture) -> FetchError:
        outcome = FetchOutcome.BLOCKED if capture.outcome is FetchOutcome.BLOCKED else FetchOutcome.FAILED
        return FetchError(outcome, "login_failed", f"The login at {self._url} failed. {capture.detail}")


def _mask(name: str) -> str:
    return MASK.format(f"login_{mask_name(name)}")


def _without(given: Pairs, body: bytes, encoding: str) -> bytes:
    """Nothing is read from the login's archived answers, so there even an ordinary word can be masked anywhere."""
    masks = {
        text.encode(each, "xmlcharrefreplace"): _mask(name).encode()
        for name, value in given
        if len(value) >= _MIN_MASKED_LENGTH
        for text in spellings(Secret(name, value))
        for each in ("utf-8", "ascii", encoding)
    }
    longest_first = sorted(masks, key=len, reverse=True)
    return re.sub(b"|".join(map(re.escape, longest_first)) or rb"(?!)", lambda found: masks[found[0]], body)


def _without_tokens(body: bytes) -> bytes:
    """Masks every word that looks random, since a site may hand out a token under any name."""
    mask = _mask("token").encode()
    return _LONG_WORD.sub(lambda word: mask if is_opaque("", word[0].decode()) else word[0], body)


def _with_values(written: Any, name: str, change: Callable[[str, Any], Any]) -> Any:
    """`written` with `change(name, value)` in place of each value."""
    if isinstance(written, dict):
        return {key: _with_values(each, key, change) for key, each in written.items()}
    if isinstance(written, list):
        return [_with_values(each, name, change) for each in written]
    return change(name, written)
