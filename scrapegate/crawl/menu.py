"""Follows a site's menu down from its start page, to the links that are tiles."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from msgspec import Struct

from scrapegate.crawl.captures import Capture, Fetcher, FetchOutcome
from scrapegate.crawl.concurrency import map_concurrently
from scrapegate.page.document import Document
from scrapegate.page.response import Request
from scrapegate.source.definition import Source
from scrapegate.source.discovery import Discover
from scrapegate.source.page_links import likely_next_link, page_links
from scrapegate.source.tile_links import address_of, without_visit
from scrapegate.source.tiles import MAX_TILES
from scrapegate.wording import counted

# To follow such a link would end the run's session.
_LOGS_OUT = re.compile(r"[/=](?:log|sign)[-_]?(?:out|off)(?:$|[/?&.])", re.IGNORECASE)


class Link(Struct, frozen=True):
    url: str
    # The addresses of the pages that led to it, without the start page.
    parents: tuple[str, ...] = ()


@dataclass
class Menu:
    """Call `read`. Pages are known by their `address_of`."""

    source: Source
    discover: Discover
    fetcher: Fetcher
    # For pages that may well be refused or gone.
    prober: Fetcher
    # Whether a URL is on a host that the source may request.
    is_allowed: Callable[[str], bool]

    # The links of the last level, and those above it that lead to no more.
    leaves: dict[str, Link] = field(default_factory=dict)
    # The pages whose links are not known, since they did not arrive.
    unread: set[str] = field(default_factory=set)
    # The first level whose selector found nothing on any page, counted from 0.
    empty_level: int | None = None
    problems: list[str] = field(default_factory=list)

    async def read(self) -> None:
        """With a problem and no leaves, nothing at all is known."""
        start = await self.fetcher.fetch(Request(self.discover.url))
        urls = await self._links_from(start, self.discover.links[0])
        # A menu's other pages link back to these, and to the home page.
        seen = {"", self.address(self.discover.url), self.address(without_visit(start.url))}
        level = {address: Link(url) for address, url in self._new(urls or [], seen).items()}
        if urls is not None and not level:
            self.problems.append(self._no_link(urls))
        for number, selector in enumerate(self.discover.links[1:], 1):
            if len(level) + len(self.leaves) > MAX_TILES:
                break
            seen.update(level)
            level = await self._level_below(level, selector, seen)
            if not level and self.empty_level is None:
                self.empty_level = number
        self.leaves |= level

    def address(self, url: str) -> str:
        return address_of(url, self.discover.url)

    async def _level_below(self, level: dict[str, Link], selector: str, seen: set[str]) -> dict[str, Link]:
        """Adds the pages of `level` that have no links of their own to the leaves."""
        pages: dict[str, dict[str, str]] = {}
        captures = await fetch_pages(self.fetcher, (link.url for link in level.values()))
        for address, capture in zip(level, captures, strict=True):
            if (urls := await self._links_from(capture, selector)) is None:
                self.unread.add(address)
            else:
                pages[address] = self._new(urls, {address, self.address(without_visit(capture.url))})
        # What every page links to is the site's whole menu, and says nothing of any one page.
        shared = set.intersection(*map(set, pages.values())) if len(pages) > 1 else set()
        below: dict[str, Link] = {}
        for address, links in pages.items():
            own = [
                each
                for each in links
                if each.startswith(f"{address}/") or not (each in seen or each in shared)
            ]
            for each in own:
                if each not in seen:
                    below.setdefault(each, Link(links[each], (*level[address].parents, address)))
            if not own:
                self.leaves[address] = level[address]
        for each in sorted(shared - seen - below.keys()):
            first = next(iter(pages))
            below[each] = Link(pages[first][each], level[first].parents)
        return below

    async def _links_from(self, capture: Capture, selector: str) -> list[str] | None:
        """The links on a page, and on its next pages for as long as each has new ones. None if one cannot be read."""
        urls: list[str] = []
        seen: set[str] = set()
        while document := self._document(capture):
            urls += (found := page_links(document, selector))
            new = self._new(found, seen)
            seen.update(new)
            following = likely_next_link(document) if new and len(seen) <= MAX_TILES else None
            if not (following and self.is_allowed(following)):
                return urls
            capture = await self.prober.fetch(Request(following))
            # The next page may be one of products, which robots.txt forbids or an imported crawl left out.
            if capture.outcome is FetchOutcome.GONE or capture.reason in ("robots", "not_archived"):
                return urls
        return None

    def _document(self, capture: Capture) -> Document | None:
        """None if the page cannot be read, which is noted as a problem."""
        if capture.outcome is not FetchOutcome.OK:
            problem = f"{capture.outcome}: {capture.detail}"
        elif (document := self.source.parse(self.fetcher.page(capture))).problem:
            problem = f"unreadable: {document.problem}"
        else:
            return document
        self.problems.append(f"{capture.request.url} was not read ({problem.rstrip('.')}).")
        return None

    def _new(self, urls: list[str], seen: set[str]) -> dict[str, str]:
        """By address, the first spelling of each link on the site that is not among those `seen`."""
        found: dict[str, str] = {}
        for url in filter(self.is_allowed, map(without_visit, urls)):
            if (address := self.address(url)) not in seen and not _LOGS_OUT.search(address):
                found.setdefault(address, url)
        return found

    def _no_link(self, urls: list[str]) -> str:
        sentence = (
            f"`{self.discover.links[0]}` finds no link to another page of the site on {self.discover.url}."
        )
        if others := [url for url in urls if not self.is_allowed(url)]:
            example = without_visit(others[0])
            return f"{sentence} `http.hosts` lacks the host of {counted(len(others), 'link')}, such as {example}."
        return sentence


async def fetch_pages(fetcher: Fetcher, urls: Iterable[str]) -> list[Capture]:
    return await map_concurrently(fetcher.fetch, list(map(Request, urls)), fetcher.concurrency)
