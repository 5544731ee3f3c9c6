"""Which proxy a request goes through: the source's `http.proxy`, or else the environment's, as curl reads it."""

import os
import re
from base64 import b64encode
from contextlib import suppress
from dataclasses import dataclass, field
from ipaddress import ip_address, ip_network
from urllib.parse import quote, unquote, unquote_to_bytes

from yarl import URL

from scrapegate.config.credentials import SECRET
from scrapegate.config.secrets import Secret
from scrapegate.crawl.captures import FetchOutcome
from scrapegate.errors import UsageError
from scrapegate.resources.http.responses import FetchError, describe_status
from scrapegate.resources.http.secrets import Secrets, variable
from scrapegate.source.definition import Source

_PROXY_URL = re.compile(r"(?:(\w+)://)?(?:(\S*)@)?([\w.-]+|\[[\da-fA-F:.]+\])(?::(\d{1,5}))?/?")
_DEFAULT_PORTS = {"http": 1080, "https": 443}
_NO_PROXY_URL = "is not one HTTP or HTTPS proxy. Write it like http://proxy.example:3128."


@dataclass
class Proxy:
    """Its URL has no credentials, so no error of aiohttp's can quote them."""

    url: URL
    setting: str
    headers: dict[str, str] = field(repr=False)
    # Once it has refused its credentials it gets no more requests, since that could lock the account.
    refusal: FetchError | None = None

    def __str__(self) -> str:
        return f"proxy {self.url.host}:{self.url.port} ({self.setting})"

    def error_for(self, status: int, host: str) -> FetchError:
        """What it means that the proxy itself answered `status` to a request for `host`."""
        answer = f"The {self} answered {describe_status(status)}"
        if status == 407:
            detail = f"{answer}. Check the user and password in its URL."
            self.refusal = FetchError(FetchOutcome.FAILED, "proxy_refused", detail)
            return self.refusal
        if status >= 500:
            return FetchError(FetchOutcome.FAILED, "proxy", f"{answer} for {host}.")
        detail = f"{answer} for {host}. Ask whoever runs it to allow that host."
        return FetchError(FetchOutcome.FAILED, "proxy_refused", detail)


class Proxies:
    """One source's choice of proxy. Its password is masked in whatever comes back, and is never filled in."""

    def __init__(self, source: Source, secrets: Secrets) -> None:
        """Raises `UsageError` if `http.proxy` is no proxy."""
        self._secrets, self._written = secrets, source.http.proxy
        self._routes: dict[tuple[str, str], Proxy | FetchError | None] = {}
        self._by_setting: dict[str, Proxy | None] = {}
        if self._written:
            login, mark, address = self._written.rpartition("@")
            login = SECRET.sub(lambda found: quote(variable(source, found[1]), safe=""), login)
            address = SECRET.sub(lambda found: variable(source, found[1]), address)
            self._by_setting["http.proxy"] = self._proxy_at(login + mark + address, "http.proxy")
            if not self._by_setting["http.proxy"]:
                raise UsageError(f"{source.path}: http.proxy {_NO_PROXY_URL}")

    def route(self, url: URL) -> Proxy | FetchError | None:
        """The proxy for `url`, or why it cannot be used. None is a direct connection."""
        key = url.scheme, url.raw_host or ""
        if key not in self._routes:
            self._routes[key] = self._choose(*key)
        route = self._routes[key]
        return route.refusal or route if isinstance(route, Proxy) else route

    def _choose(self, scheme: str, host: str) -> Proxy | FetchError | None:
        if self._written is not None:
            return self._by_setting.get("http.proxy")
        name = _first_set(f"{scheme}_proxy", "all_proxy")
        if not name or is_exempt(host, os.environ.get(_first_set("no_proxy"), "")):
            return None
        if name not in self._by_setting:
            self._by_setting[name] = self._proxy_at(os.environ[name], name)
        detail = f"Not requested: {name} {_NO_PROXY_URL}"
        return self._by_setting[name] or FetchError(FetchOutcome.FAILED, "proxy_refused", detail)

    def _proxy_at(self, text: str, setting: str) -> Proxy | None:
        if not (parts := _PROXY_URL.fullmatch(text.strip())):
            return None
        scheme, login, host, port = (parts[1] or "http").lower(), *parts.groups("")[1:]
        if scheme not in _DEFAULT_PORTS or "://" in login or int(port or 0) > 65535:
            return None
        headers = {}
        if login:
            user, _, password = login.partition(":")
            basic = b64encode(unquote_to_bytes(f"{user}:{password}")).decode()
            headers["Proxy-Authorization"] = f"Basic {basic}"
            for value in (unquote(password or user), basic):
                self._secrets.add(Secret("proxy_password", value), filled=False)
        with suppress(ValueError):
            return Proxy(URL(f"{scheme}://{host}:{port or _DEFAULT_PORTS[scheme]}"), setting, headers)
        return None


def _first_set(*names: str) -> str:
    """The first of these variables that is not empty, in lower case or else in upper case."""
    return next((each for name in names for each in (name, name.upper()) if os.environ.get(each)), "")


def is_exempt(host: str, no_proxy: str) -> bool:
    """Whether `host` is this machine, or is listed in `no_proxy`. No name is looked up."""
    if no_proxy.strip() == "*":
        return True
    entries = no_proxy.lower().replace(",", " ").split()
    try:
        address = ip_address(host)
    except ValueError:
        domains = tuple(f".{each.strip('.')}" for each in (*entries, "localhost"))
        return f".{host.removesuffix('.')}".endswith(domains)
    for entry in (*entries, "127.0.0.0/8", "::1", "::ffff:127.0.0.0/104", "0.0.0.0"):
        with suppress(ValueError):
            if address in ip_network(entry, strict=False):
                return True
    return False
