"""Decodes and masks a response, and decides whether it is the real page. Live and imported pages share this."""

import gzip
import re
from collections.abc import Callable
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import lru_cache
from http import HTTPStatus
from sys import intern
from typing import IO, NamedTuple

from msgspec import Struct

from scrapegate.config.credentials import CREDENTIAL_HEADER
from scrapegate.crawl.captures import BodyRef, Capture, FetchOutcome
from scrapegate.page.block_pages import block_page_kind, blocked_text_in
from scrapegate.page.response import Page, Request
from scrapegate.resources.archive import Response
from scrapegate.resources.http.encoding import GZIP_START, BodyError, decode
from scrapegate.resources.http.secrets import Secrets
from scrapegate.source.fetching import Http
from scrapegate.source.pagination import CURSOR_HEADER
from scrapegate.values.links import resolve

MAX_REDIRECTS = 10
# The headers that describe a body in transit. They no longer apply once it is decoded.
FRAMING_HEADERS = ("content-length", "transfer-encoding", "content-encoding")
_REDIRECT_STATUSES = frozenset({301, 302, 303, 307, 308})
_PROXY_STATUSES = (403, 502, 503, 504)
_LIST_HEADERS = ("link", "content-encoding", "vary", "cache-control")
_PAGING_HEADER = re.compile(
    r"(?<![a-z])(?:next(?:-?(?:page|batch|offset))?|continu(?:e|ation)|cursor|marker|bookmark|(?:x|search)-after"
    r"|(?:page|pagination|paging|scroll|resume)(?=-?(?:token|id)))"
    r"(?:-?(?:token|key|id|url|link|cursor))?$",
    re.IGNORECASE,
)
_HTML_START = re.compile(rb"<html", re.IGNORECASE)
_HTML_END = re.compile(rb"</(?:html|body)\s*>", re.IGNORECASE)
BODY_ERRORS = {
    "cut_off": "The body stopped before its end.",
    "timeout": "The body did not finish within http.timeout_seconds, or the shorter wait for a site that stalls.",
    "too_large": "The body is larger than http.max_body_megabytes allows.",
    "undecodable": "The body does not match its Content-Encoding.",
}
_BLOCK_PAGES = {
    "challenge": "The site sent a bot challenge in place of the page.",
    "login": "The site sent a login page in place of the page.",
}


class RawResponse(Struct, gc=False):
    """A response in memory, before it is archived."""

    status: int
    headers: list[tuple[str, str]]
    # The headers by lower-case name. Repeats of a list-valued header are joined.
    header_map: dict[str, str]
    body: bytes = b""
    # A key of `BODY_ERRORS`, if the body is not whole.
    body_error: str = ""
    # The proxy that may have given this answer in the site's place. One that only opened a tunnel cannot have.
    proxy: str = ""
    # A large body is downloaded into this temporary file, and `decode_body` takes it from there.
    spool: IO[bytes] | None = None

    @property
    def is_html(self) -> bool:
        return "html" in self.header_map.get("content-type", "html").lower()


class FetchError(NamedTuple):
    """Why a request gave no page. This is a value to return, not an exception."""

    outcome: FetchOutcome
    reason: str
    detail: str

    def capture(self, request: Request, url: str, when: datetime) -> Capture:
        return Capture(request, self.outcome, when, url, self.reason, self.detail)


_is_paging = lru_cache(1024)(_PAGING_HEADER.search)


@lru_cache(1024)
def _is_credential(name: str) -> bool:
    """`X-Next-Page-Token` is none, but `X-Auth-Next-Token` is."""
    return bool(CREDENTIAL_HEADER.search(_PAGING_HEADER.sub("", name)))


def raw_response_of(status: int, headers: list[tuple[str, str]], secrets: Secrets) -> RawResponse:
    """A response with no body yet. Cookie and credential headers are dropped, and secrets are masked."""
    cursor = secrets.cursor_header
    kept = [
        (name, secrets.mask(value))
        for name, value in headers
        if not _is_credential(name) or name.lower() == cursor
    ]
    header_map: dict[str, str] = {}
    for name, value in kept:
        name = name.lower()
        header_map[name] = (
            f"{header_map[name]}, {value}" if name in header_map and name in _LIST_HEADERS else value
        )
    if cursor in header_map:
        header_map[CURSOR_HEADER] = header_map[cursor]
    return RawResponse(status, kept, header_map)


def decode_body(
    raw: RawResponse, http: Http, secrets: Secrets, before_masking: Callable[[], None] | None = None
) -> None:
    """Decodes the body in place and masks its secrets. A body that cannot be decoded is left as it came."""
    header_map = raw.header_map
    if spool := raw.spool:
        with spool:
            spool.seek(0)
            raw.body, raw.spool = spool.read(), None
    try:
        raw.body = decode(raw.body, header_map.get("content-encoding", ""), http.max_body_bytes)
    except BodyError as error:
        raw.body_error = raw.body_error or str(error)
    # With no framing header, a dropped connection looks like the body's end. Only the markup shows the cut.
    unframed = raw.is_html and header_map.keys().isdisjoint(FRAMING_HEADERS)
    if unframed and _HTML_START.search(raw.body, 0, 4096) and not _HTML_END.search(raw.body):
        raw.body_error = raw.body_error or "cut_off"
    if before_masking:
        before_masking()
    if secrets:
        raw.body = _masked(raw.body, secrets, http.max_body_bytes)


def _masked(body: bytes, secrets: Secrets, limit: int) -> bytes:
    """Also masks inside a gzip file, such as a sitemap. Unreadable gzip may hide a secret, so it is dropped."""
    if not body.startswith(GZIP_START):
        return secrets.mask_bytes(body)
    try:
        plain = decode(body, "gzip", limit)
    except BodyError:
        return b""
    masked = secrets.mask_bytes(plain)
    return body if masked == plain else gzip.compress(masked, mtime=0)


def redirect_target(request: Request, raw: RawResponse) -> Request | None:
    """The request that `raw` redirects to, if any."""
    if raw.status in _REDIRECT_STATUSES and (location := raw.header_map.get("location")):
        with suppress(ValueError):
            url = resolve(request.url, location.strip()).partition("#")[0]
            if raw.status in (307, 308):
                return Request(url, request.method, request.body, request.content_type, request.pass_number)
            return Request(url, pass_number=request.pass_number)
    return None


def describe_status(status: int) -> str:
    with suppress(ValueError):
        return f"{status} {HTTPStatus(status).phrase}"
    return str(status)


def parse_http_date(text: str) -> float | None:
    """The Unix time of a date in a header, or None if the text is not a date."""
    try:
        moment = parsedate_to_datetime(text)
    except (ValueError, OverflowError):
        return None
    return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()


def fetch_error_of(
    raw: RawResponse, requested_url: str, url: str, http: Http, encoding: str | None
) -> FetchError | None:
    """Why `raw` is not the whole, real page, or None if it is. `url` is where the redirects ended."""
    status, header_map = raw.status, raw.header_map
    if "cf-mitigated" in header_map or "x-amzn-waf-action" in header_map:
        return FetchError(FetchOutcome.BLOCKED, "challenge", _BLOCK_PAGES["challenge"])
    if not 200 <= status < 300 or status == 206:
        outcome = {404: FetchOutcome.GONE, 410: FetchOutcome.GONE}.get(status, FetchOutcome.FAILED)
        if status in (401, 403, 429, 451):
            outcome = FetchOutcome.BLOCKED
        reason, answer = f"http_{status}", f"answered {describe_status(status)}"
        if raw.proxy and status in _PROXY_STATUSES:
            detail = f"The {raw.proxy} {answer}. The answer may be its own, or one that it passed on."
            return FetchError(outcome, "proxy" if status >= 500 else reason, detail)
        return FetchError(outcome, reason, f"The site {answer}.")
    if raw.body_error:
        return FetchError(FetchOutcome.FAILED, raw.body_error, BODY_ERRORS[raw.body_error])
    content_type = header_map.get("content-type", "")
    if text := blocked_text_in(Page(raw.body, url, content_type), http.blocked_text, encoding):
        detail = f"The page says {text!r}, which http.blocked_text lists."
        return FetchError(FetchOutcome.BLOCKED, "blocked_text", detail)
    if raw.is_html and (kind := block_page_kind(raw.body, content_type, requested_url, url)):
        return FetchError(FetchOutcome.BLOCKED, kind, _BLOCK_PAGES[kind])
    return None


def archived_response_of(request: Request, raw: RawResponse, when: datetime, body: BodyRef) -> Response:
    return Response(request, when, raw.status, raw.headers, body, raw.body_error)


def capture_of(
    request: Request, response: Response, header_map: dict[str, str], error: FetchError | None
) -> Capture:
    """`response` is where the redirects from `request` ended, and `header_map` are its headers."""
    outcome, reason, detail = error or (FetchOutcome.OK, "", "")
    age = header_map.get("age", "")
    return Capture(
        request,
        outcome,
        response.fetched_at,
        response.request.url,
        reason,
        detail,
        response.status,
        content_type=intern(header_map.get("content-type", "")),
        link_header=header_map.get("link", ""),
        age_seconds=int(age[:12]) if age.isdecimal() else None,
        body=response.body,
        date_header=intern(header_map.get("date", "")),
        etag=header_map.get("etag", ""),
        last_modified=intern(header_map.get("last-modified", "")),
        whatwg_links=True,
        paging_headers=tuple([each for each in header_map.items() if _is_paging(each[0])]),
    )
