"""Logs in once. The requests are archived with a mask for each value, and so is whatever repeats a secret."""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlsplit

from msgspec.structs import replace

from scrapegate.config.credentials import MASK, PARAMETER, mask_name
from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.jsonpath import JsonNode, follow
from scrapegate.page.response import Page, Request
from scrapegate.resources.http.downloader import Downloader
from scrapegate.resources.http.login.forms import Form, Submission, forms_in, login_form
from scrapegate.resources.http.login.signs import LoginPages, Look, reports_error, says_refused, shows
from scrapegate.resources.http.responses import FetchError, RawResponse
from scrapegate.source.login import Login, named_values

# What a URL that takes only a POST may answer to a GET.
_NO_PAGE_STATUSES = (400, 401, 403, 404, 405, 415, 422, 501)
_USUAL_TOKENS = ("access_token", "accessToken", "token")


class LoginExchange:
    """One try to log in. The transport calls `reveal` and `read` for each of its requests and responses."""

    def __init__(self, login: Login, downloader: Downloader) -> None:
        self._login, self._downloader = login, downloader
        self._secrets, self._transport = downloader.client.secrets, downloader.client.transport
        self._url = self._secrets.mask(login.url)
        self._urls, self.needs_https = [self._url], login.url.startswith("https:")
        # The request with the credentials, as it is archived and as it is sent.
        self._masked = self._sent = Request("")
        # The last response, with no masks.
        self._page, self._answer, self._token = Page(b""), None, ""
        self._forms: list[Form] = []
        self._status = 0

    @property
    def pages(self) -> LoginPages:
        return LoginPages(self._urls)

    @property
    def look(self) -> Look:
        """That of the page on which the login ended."""
        return self.pages.look_of(self._page.body if self._answer is None else b"")

    async def run(self) -> FetchError | None:
        """None if the transport is now logged in."""
        self._transport.end_session()
        request = await self._prepare()
        if isinstance(request, FetchError):
            return request
        self._sent, self._masked = request
        before = self._transport.login_cookies()
        origin = "{0.scheme}://{0.netloc}".format(urlsplit(self._urls[-1]))
        headers = {"Origin": origin, "Referer": self._urls[-1]} if len(self._urls) > 1 else {}
        if self._login.json_body is not None or self._login.token:
            headers["Accept"] = "application/json"
        capture = await self._download(self._downloader, self._masked, headers)
        if error := self._error_of(capture, got_cookie=bool(self._transport.login_cookies() - before)):
            return error
        self._transport.begin_session(self._login.header_with(self._token) if self._token else None)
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
        capture = await self._download(self._downloader.lenient, Request(self._url), {})
        if form := login_form(self._forms, given):
            self._urls.append(capture.url)
            for name in set(form.names_of("password")).intersection(given):
                self._secrets.hide(name, self._secrets.login_value(given[name]))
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

    async def _download(self, downloader: Downloader, request: Request, headers: dict[str, str]) -> Capture:
        capture, raw = await downloader.download(request, headers=headers, login=self)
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
        """Learns the secrets of a response before it is masked."""
        self._page, self._forms = Page(raw.body, url, raw.header_map.get("content-type", "")), []
        self._status = raw.status
        try:
            self._answer = json.loads(raw.body)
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
        self._secrets.learn_all(each for each in named_values(self._answer) if each[1] != self._token)

    def _error_of(self, capture: Capture, got_cookie: bool) -> FetchError | None:
        """Judges where the credentials' request ended. The page that it is redirected to may be missing or barred."""
        status, was_redirected = capture.status or 0, capture.url != capture.request.url
        if capture.reason in ("challenge", "blocked_text"):
            return self._refusal(capture.detail)
        if status in (401, 403, 429) or (400 <= status < 500 and not was_redirected):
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
        body = self._page.body if self._answer is None else b""
        look, text = self.look, self._login.logged_in
        if text and shows(self._page, text, self._downloader.client.encoding):
            return None
        form = login_form(self._forms, self._login.form or ())
        if not look.offers_logout:
            if form and form.names_of("password"):
                return self._refusal("The site showed the login form again.")
            if says_refused(body) or (not got_cookie and (look.offers_login or self.pages.led_to(capture))):
                return self._refusal("The site still asks for a login.")
            if not self._transport.login_cookies():
                return self._refusal(
                    "Its answer has no cookie and no token, so it may need a script or a `token`."
                )
        return None

    def _refusal(self, why: str) -> FetchError:
        detail = f"The login at {self._url} was refused. {why} Check http.login and its variables."
        return FetchError(FetchOutcome.BLOCKED, "login_refused", detail)

    def _failure(self, capture: Capture) -> FetchError:
        outcome = FetchOutcome.BLOCKED if capture.outcome is FetchOutcome.BLOCKED else FetchOutcome.FAILED
        return FetchError(outcome, "login_failed", f"The login at {self._url} failed. {capture.detail}")


def _mask(name: str) -> str:
    return MASK.format(f"login_{mask_name(name)}")


def _with_values(written: Any, name: str, change: Callable[[str, Any], Any]) -> Any:
    """`written` with `change(name, value)` in place of each value."""
    if isinstance(written, dict):
        return {key: _with_values(each, key, change) for key, each in written.items()}
    if isinstance(written, list):
        return [_with_values(each, name, change) for each in written]
    return change(name, written)
