"""The cookies that sites set, by RFC 6265.

aiohttp's jar puts quotes round values and drops names that browsers take, so it cannot be used.
"""

import math
import re
import time
from collections import defaultdict
from collections.abc import Container
from itertools import count
from typing import NamedTuple

from yarl import URL

from scrapegate.resources.http.responses import parse_http_date

# Chromium's limits. A larger cookie is ignored, and past the count a domain's oldest is dropped.
MAX_COOKIE_BYTES = 4096
MAX_COOKIES_PER_DOMAIN = 180
_CONTROL = re.compile(r"[\x00-\x08\x0a-\x1f\x7f]")
_IP_ADDRESS = re.compile(r"[\d.]+|.*:.*")
_BLANKS = " \t"


class _Identity(NamedTuple):
    name: str
    path: str
    host_only: bool


class _Cookie(NamedTuple):
    pair: str
    secure: bool
    expires: float
    # Its place in the order of creation. A cookie that replaces another takes that one's place.
    created: int


class CookieJar:
    """Unlike a browser's, it does not share cookies between ports, other than 80 and 443."""

    def __init__(self) -> None:
        # By domain and port.
        self._cookies: dict[tuple[str, int | None], dict[_Identity, _Cookie]] = defaultdict(dict)
        self._order = count()

    def store(self, url: URL, set_cookie: bytes, date_header: str) -> tuple[str, str] | None:
        """Takes one Set-Cookie header of a response from `url`. Returns the name and value, if it is kept."""
        text = set_cookie.decode(errors="surrogateescape")
        first, *rest = text.split(";")
        name, value = _split(first) if "=" in first else ("", first.strip(_BLANKS))
        size = len((name + value).encode(errors="surrogateescape"))
        if not 0 < size <= MAX_COOKIE_BYTES or _CONTROL.search(text):
            return None
        listed = [(key.lower(), given) for key, given in map(_split, rest)]
        attributes, host = dict(listed), url.raw_host or ""
        domain = attributes.get("domain", "").lower().removeprefix(".")
        if domain and domain not in _domains(host):
            return None
        path = attributes.get("path", "")
        if not path.startswith("/"):
            path = url.raw_path.rpartition("/")[0] or "/"
        identity = _Identity(name, path, host_only=not domain or bool(_IP_ADDRESS.fullmatch(host)))
        cookies, lifetime = self._cookies[domain or host, _port(url)], _lifetime(listed, date_header)
        if lifetime <= 0:
            cookies.pop(identity, None)
            return None
        pair = f"{name}={value}" if name else value
        # A cookie that is set again moves to the end, so a flood of others does not push it out.
        replaced = cookies.pop(identity, None)
        created = replaced.created if replaced else next(self._order)
        cookies[identity] = _Cookie(pair, "secure" in attributes, time.time() + lifetime, created)
        if len(cookies) > MAX_COOKIES_PER_DOMAIN:
            del cookies[next(iter(cookies))]
        return name, value

    def named(self, names: Container[str]) -> set[tuple[str, str]]:
        """The name and pair of each cookie of these names that has not expired."""
        now = time.time()
        return {
            (identity.name, cookie.pair)
            for cookies in self._cookies.values()
            for identity, cookie in cookies.items()
            if identity.name in names and cookie.expires > now
        }

    def forget(self, names: Container[str]) -> None:
        for cookies in self._cookies.values():
            for identity in [each for each in cookies if each.name in names]:
                del cookies[identity]

    def pairs_for(self, url: URL) -> list[str]:
        """Each `name=value` to send to `url`, as the site wrote it. Longer paths come first, then older cookies."""
        if not self._cookies:
            return []
        host, port, path, now = url.raw_host or "", _port(url), url.raw_path.removesuffix("?"), time.time()
        matching = [
            (identity.path, cookie)
            for domain in _domains(host)
            for identity, cookie in self._cookies.get((domain, port), {}).items()
            if (domain == host or not identity.host_only)
            and (path == identity.path or path.startswith(identity.path.removesuffix("/") + "/"))
            and (url.scheme == "https" or not cookie.secure)
            and cookie.expires > now
        ]
        return [
            cookie.pair for _, cookie in sorted(matching, key=lambda each: (-len(each[0]), each[1].created))
        ]


def _split(pair: str) -> tuple[str, str]:
    name, _, value = pair.partition("=")
    return name.strip(_BLANKS), value.strip(_BLANKS)


def _port(url: URL) -> int | None:
    return None if url.port in (80, 443) else url.port


def _domains(host: str) -> list[str]:
    """The host, and the domains above it other than the top-level one."""
    labels = [] if _IP_ADDRESS.fullmatch(host) else host.split(".")
    return [host, *(".".join(labels[start:]) for start in range(1, len(labels) - 1))]


def _lifetime(attributes: list[tuple[str, str]], date_header: str) -> float:
    """In seconds. The last valid Max-Age counts, or else the last valid Expires, by the server's clock."""
    for name, value in reversed(attributes):
        if name == "max-age" and re.fullmatch(r"-?[0-9]+", value):
            return float(value)
    for name, value in reversed(attributes):
        if name == "expires" and (until := parse_http_date(value.strip('"'))) is not None:
            return until - (parse_http_date(date_header) or time.time())
    return math.inf
