"""Sends one request and reads its response, with no redirect, retry or waiting."""

import asyncio
from contextlib import nullcontext
from dataclasses import dataclass
from importlib.metadata import version
from tempfile import TemporaryFile
from typing import NamedTuple, Protocol
from urllib.parse import quote

import aiohttp
from aiohttp.http import HttpProcessingError
from multidict import CIMultiDict
from yarl import URL

from scrapegate.config.credentials import CREDENTIAL_HEADER, PARAMETER, SECRET
from scrapegate.crawl.captures import Capture, FetchOutcome
from scrapegate.page.response import Request
from scrapegate.resources.http.allowed_hosts import host_of, origin_of, parse_url
from scrapegate.resources.http.conditional import RequestDigests, conditional_headers, confirms, settings_key
from scrapegate.resources.http.connections import (
    HEADERS_TOO_LARGE,
    MAX_HEADER_BYTES,
    connection_error_of,
    private_address_error,
    tls_context,
)
from scrapegate.resources.http.cookies import CookieJar
from scrapegate.resources.http.login_state import LoginState
from scrapegate.resources.http.proxies import Proxies, Proxy
from scrapegate.resources.http.responses import FetchError, RawResponse, raw_response_of
from scrapegate.resources.http.robots import AGENT
from scrapegate.resources.http.secrets import Secrets
from scrapegate.source.fetching import Http
from scrapegate.source.login import named_values

_SAMPLE_BYTES = 64 * 1024
# Many hosts may each be sending a large file. A body of more than this does not wait in memory.
SPOOL_BYTES = 2 * 1024 * 1024
_ASCII = bytes(range(128))


class LoginRequests(Protocol):
    """A login under way. Its requests hold masks, and its responses hand out secrets."""

    needs_https: bool

    def has_credentials(self, request: Request) -> bool: ...

    def reveal(self, request: Request) -> Request: ...

    def read(self, raw: RawResponse, url: str) -> None: ...


@dataclass(slots=True)
class PreparedRequest:
    """One request, ready to send. A redirect makes another."""

    request: Request
    url: URL
    with_credentials: bool
    headers: dict[str, str]
    is_robots: bool = False
    # A redirect of robots.txt may lead to a host that the source does not allow. That is sent nothing of the source's.
    is_off_site: bool = False
    public_only: bool = False
    # It is one of the source's own hosts, though a redirect from another may have led here.
    is_own_host: bool = False
    # A 403 does not stop the host.
    is_lenient: bool = False
    login: LoginRequests | None = None
    crawl_delay: float = 0.0
    # The archived page to ask about. `open` drops it if that page was fetched with another request.
    archived: Capture | None = None
    # Set by `open`: the `Capture.request_digest` of the response.
    digest: str = ""

    def confirmed_by(self, raw: RawResponse) -> Capture | None:
        """The archived page, if `raw` says that it has not changed."""
        return self.archived if self.archived and confirms(raw, self.archived) else None


class Connections(NamedTuple):
    anywhere: aiohttp.ClientSession
    public_only: aiohttp.ClientSession


def user_agent(http: Http) -> str:
    return f"{AGENT}/{version('scrapegate')}" + (f" (+{http.contact})" if http.contact else "")


class Transport:
    """Sends one source's requests. The cookies that a site sets are kept here, in memory, for one run."""

    def __init__(self, connections: Connections, http: Http, secrets: Secrets, proxies: Proxies) -> None:
        self._connections, self._secrets, self._http = connections, secrets, http
        self._proxies = proxies
        self._timeout = aiohttp.ClientTimeout(total=http.timeout_seconds)
        self._own_headers = CIMultiDict({"User-Agent": user_agent(http), "Accept-Encoding": "gzip"})
        self._public_headers, self._private_headers = self._own_headers.copy(), self._own_headers.copy()
        for name, value in http.headers.items():
            self._private_headers[name] = secrets.fill_header(value)
            if not SECRET.search(value) and not CREDENTIAL_HEADER.search(name):
                self._public_headers[name] = value
        cookies = [f"{name}={secrets.fill_header(value)}" for name, value in http.cookies.items()]
        if cookies:
            self._private_headers["Cookie"] = "; ".join(
                [*self._private_headers.getall("Cookie", []), *cookies]
            )
        self._jar = CookieJar()
        # What decides the page at a URL, without and with credentials. A 304 is not searched for `blocked_text`.
        self._settings = (
            repr((list(self._public_headers.items()), http.blocked_text)),
            repr((list(self._private_headers.items()), http.blocked_text, secrets.values)),
        )
        if login := http.login:
            account = [secrets.login_value(value) for _, value in named_values(login.form or login.json_body)]
            self._settings = (self._settings[0], repr((self._settings[1], account, login.logged_in)))
        self._has_secrets = bool(secrets or login) or self._private_headers != self._public_headers
        self.login_state = LoginState(self._jar, secrets)

    def _headers(self, prepared: PreparedRequest) -> CIMultiDict[str]:
        if prepared.is_off_site:
            return self._own_headers.copy()
        headers = (self._private_headers if prepared.with_credentials else self._public_headers).copy()
        if prepared.request.content_type:
            headers.setdefault("Content-Type", prepared.request.content_type)
        if prepared.with_credentials and (token_header := self.login_state.token_header):
            headers.update([token_header])
        for name, value in prepared.headers.items():
            headers.setdefault(name, self._secrets.fill_header(value) if prepared.with_credentials else value)
        if set_by_site := self._jar.pairs_for(prepared.url):
            configured = [pair.strip() for pair in headers.get("Cookie", "").split(";") if pair]
            names = {pair.partition("=")[0] for pair in configured}
            # The source's own cookies win. And a site may put a secret in a cookie for its whole domain.
            pairs = configured + [
                pair
                for pair in set_by_site
                if pair.partition("=")[0] not in names
                and (prepared.is_own_host or self._secrets.mask(ascii(pair)) == ascii(pair))
            ]
            if pairs:
                headers["Cookie"] = "; ".join(pairs)
        return headers

    async def open(
        self, prepared: PreparedRequest
    ) -> tuple[RawResponse, aiohttp.ClientResponse] | FetchError:
        """Sends the request, and returns once the headers have arrived. Pass the result to `read_body`."""
        request, url, private = prepared.request, prepared.url, prepared.with_credentials
        proxy = self._proxies.route(url)
        if isinstance(proxy, FetchError):
            return proxy
        body, headers = request.body, self._headers(prepared)
        key = settings_key(self._settings[private], url.raw_host, private and self._has_secrets)
        digests = RequestDigests(key, headers.get("Cookie", ""))
        if archived := prepared.archived:
            conditions = conditional_headers(archived) if digests.match(archived) else {}
            headers.update(conditions)
            prepared.archived = archived if conditions else None
        if private:
            if prepared.login and prepared.login.has_credentials(request):
                request = prepared.login.reveal(request)
                body = request.body
                headers.update({"Content-Type": request.content_type} if request.content_type else {})
            else:
                body = body and self._secrets.fill_body(body, request.content_type or "")
            if (filled := self._secrets.fill_url(request.url)) != prepared.request.url:
                url = parse_url(filled) or url
        response = await self._send(prepared, url, headers, body, proxy)
        if isinstance(response, FetchError):
            return response
        if sum(len(name) + len(value) for name, value in response.raw_headers) > MAX_HEADER_BYTES:
            response.close()
            return HEADERS_TOO_LARGE
        if "Set-Cookie" in response.headers and not prepared.is_off_site:
            self._keep_cookies(url, response, in_login=prepared.login is not None)
        if prepared.login:
            self._secrets.learn_all(PARAMETER.findall(response.headers.get("Location", "")))
        raw = raw_response_of(
            response.status, [_decoded(*each) for each in response.raw_headers], self._secrets
        )
        if proxy and url.scheme == "http":
            raw.proxy = str(proxy)
        prepared.digest = digests.of_response(raw, prepared.confirmed_by(raw))
        return raw, response

    async def _send(
        self,
        prepared: PreparedRequest,
        url: URL,
        headers: CIMultiDict[str],
        body: str | None,
        proxy: Proxy | None,
    ) -> aiohttp.ClientResponse | FetchError:
        client, is_https = self._connections.anywhere, url.scheme == "https"
        if prepared.public_only:
            if not proxy:
                client = self._connections.public_only
            elif refusal := await private_address_error(url.raw_host or "", proxy):
                return refusal
        if proxy and not is_https:
            headers.update(proxy.headers)
        try:
            response = await client.request(
                prepared.request.method,
                url,
                data=None if body is None else body.encode(errors="replace"),
                headers=headers,
                allow_redirects=False,
                timeout=self._timeout,
                ssl=tls_context() if is_https or (proxy and proxy.url.scheme == "https") else True,
                proxy=proxy.url if proxy else None,
                proxy_headers=proxy.headers if proxy and is_https else None,
            )
        except TimeoutError:
            through = f" through the {proxy}" if proxy else ""
            detail = f"No answer came{through} within http.timeout_seconds ({self._http.timeout_seconds:g})."
            return FetchError(FetchOutcome.FAILED, "timeout", detail)
        except (aiohttp.ClientError, ValueError) as error:
            return connection_error_of(error, host_of(origin_of(url)), self._secrets, proxy)
        if proxy and not is_https and response.status == 407:
            response.close()
            return proxy.error_for(407, host_of(origin_of(url)))
        return response

    def _keep_cookies(self, url: URL, response: aiohttp.ClientResponse, in_login: bool) -> None:
        for header, text in response.raw_headers:
            if header.lower() != b"set-cookie":
                continue
            cookie = self._jar.store(url, text, response.headers.get("Date", ""))
            if cookie and self._http.login:
                self.login_state.note_cookie(*cookie, in_login)

    async def read_body(self, raw: RawResponse, response: aiohttp.ClientResponse, seconds: float) -> None:
        """Sets `raw.body` or `raw.spool`, still encoded, and `raw.body_error` if it is not whole after `seconds`."""
        chunks, bytes_left, content = [], self._http.max_body_bytes, response.content
        try:
            # A timer would slow the many small responses that have arrived already.
            async with nullcontext() if content.is_eof() else asyncio.timeout(seconds):
                while bytes_left >= 0 and not content.at_eof():
                    chunks.append(await content.readany())
                    bytes_left -= len(chunks[-1])
                    if self._http.max_body_bytes - bytes_left > SPOOL_BYTES:
                        raw.spool = raw.spool or TemporaryFile()  # noqa: SIM115
                        raw.spool.writelines(chunks)
                        chunks.clear()
        except TimeoutError:
            raw.body_error = "timeout"
        except (aiohttp.ClientError, HttpProcessingError):
            raw.body_error = "cut_off"
        if bytes_left < 0:
            # A body over the limit is never parsed, so only enough is kept to show what it was.
            raw.body_error, chunks = "too_large", [each[:_SAMPLE_BYTES] for each in chunks[:1]]
            if raw.spool:
                raw.spool.truncate(_SAMPLE_BYTES)
        raw.body = b"".join(chunks)


def _decoded(name: bytes, value: bytes) -> tuple[str, str]:
    """A header is UTF-8 if it can be, and else Latin-1. But a URL's other bytes must go back to the site unchanged."""
    try:
        text = value.decode()
    except UnicodeDecodeError:
        text = quote(value, _ASCII) if name.lower() in (b"location", b"link") else value.decode("latin-1")
    return name.decode("latin-1"), text
