"""What the tiles and sources of one run share."""

import threading
from contextlib import AsyncExitStack
from functools import cache
from typing import TYPE_CHECKING, Self

from scrapegate.crawl.captures import Fetcher
from scrapegate.resources.archive import AttemptWriter
from scrapegate.resources.http.allowed_hosts import AllowedHosts
from scrapegate.resources.http.connections import connect
from scrapegate.resources.http.downloader import Downloader
from scrapegate.resources.http.fetcher import LiveFetcher
from scrapegate.resources.http.hosts import Host, SourceClient
from scrapegate.resources.http.login.refusals import Refusals
from scrapegate.resources.http.login.session import LoginSession
from scrapegate.resources.http.proxies import Proxies
from scrapegate.resources.http.rate_limit.file_backend import FileBackend
from scrapegate.resources.http.rate_limit.limiter import RateLimitBackend, RateLimiter
from scrapegate.resources.http.secrets import Secrets
from scrapegate.resources.http.stalls import Stalls
from scrapegate.resources.http.transport import Connections, Transport
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import segment
from scrapegate.source.definition import Source

if TYPE_CHECKING:
    from scrapegate.resources.http.browser import Browser


class Session:
    """Connections, robots.txt files, stopped hosts and request counts. Use it with `async with`."""

    def __init__(self, project: Project, launch: str = "") -> None:
        """Runs that are given the same `launch` do not try a login that one of them was refused."""
        self._project, self._launch = project, launch
        self._logins: dict[str, LoginSession] = {}
        self._host_named = cache(self._open_host)
        self._clients: dict[str, SourceClient] = {}
        self._browser: Browser | None = None
        self._stalls: dict[tuple[str, frozenset[str]], Stalls] = {}
        self._exits, self._lock = AsyncExitStack(), threading.Lock()

    async def __aenter__(self) -> Self:
        enter = self._exits.enter_async_context
        self._connections = Connections(await enter(connect()), await enter(connect(public_only=True)))
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._exits.aclose()

    def _open_host(self, host: str) -> Host:
        backend: RateLimitBackend
        if url := self._project.redis_url:
            # Imported here because redis is an optional dependency.
            from scrapegate.resources.http.rate_limit.redis_backend import RedisBackend

            backend = RedisBackend(url, host)
        else:
            backend = FileBackend(self._project.local("hosts") / segment(host))
        self._exits.push_async_callback(backend.close)
        return Host(host, RateLimiter(backend))

    def requests_made(self, source: Source) -> int:
        return self._clients[source.name].requests if source.name in self._clients else 0

    def fetcher(
        self,
        source: Source,
        writer: AttemptWriter,
        hosts: set[str],
        for_probes: bool = False,
        tile_hosts: frozenset[str] = frozenset(),
    ) -> Fetcher:
        """A fetcher for one tile, which archives into `writer`. `hosts` are those of the source's own URLs.

        Any thread may ask for one, but it fetches in the session's event loop.
        Probes are not retried, and a refused one does not stop the host: some sites answer 403 for a withdrawn item.
        Raises `UsageError` if a secret is not set, or if the source needs a browser and there is none.
        """
        with self._lock:
            self._prepare_for(source)
        stalls = self._stalls.setdefault((source.name, tile_hosts), Stalls(source.http))
        login = source.http.login
        allowed = AllowedHosts({*hosts, login.host} if login else hosts, source.http.hosts)
        downloader = Downloader(
            self._host_named, self._clients[source.name], allowed, writer, stalls, for_probes
        )
        browser = self._browser if source.render == "browser" else None
        return LiveFetcher(downloader, browser, self._logins.get(source.name))

    def _prepare_for(self, source: Source) -> None:
        if source.name not in self._clients:
            secrets = Secrets(source)
            transport = Transport(self._connections, source.http, secrets, Proxies(source, secrets))
            self._clients[source.name] = SourceClient(
                source.politeness, source.http, source.encoding, secrets, transport
            )
        if (login := source.http.login) and source.name not in self._logins:
            refusals = Refusals(self._project, source.name, self._launch)
            self._logins[source.name] = LoginSession(login, self._clients[source.name], refusals)
        if source.render == "browser" and not self._browser:
            # Imported here because Playwright is an optional dependency.
            from scrapegate.resources.http.browser import Browser

            self._browser = Browser()
            self._exits.push_async_callback(self._browser.close)
