"""Finds a source's tiles on its site, live into an attempt of their own or replayed from an archived one."""

import json
from datetime import date

import msgspec

from scrapegate.crawl.captures import Fetcher
from scrapegate.crawl.discovery import updated_list, with_earlier
from scrapegate.crawl.menu import Menu
from scrapegate.crawl.plan import Plan, own_hosts
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.fetch import default_interrupt_handler
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename
from scrapegate.resources.http.allowed_hosts import AllowedHosts, host_of, origin_of, parse_url
from scrapegate.resources.locks.project_locks import tile_lock
from scrapegate.resources.tile_list import load_tile_list, save_tile_list
from scrapegate.source.discovery import DISCOVERY, TileList
from scrapegate.source.model import Source


def discover_tiles(work: SourceContext, day: date) -> None:
    """Reads the live site's menu, and gives `work` the source with its new tiles. `day` is today.

    What is wrong with the site is noted in the list, and is never raised.
    """
    if not (source := work.source).discover:
        return
    refuse_unfinished_rename(work.store, source.name)
    with tile_lock(work.project, source.name, DISCOVERY):
        session = work.session
        writer = work.archive.begin(DISCOVERY, day, discovery_plan(source, day))
        try:
            with default_interrupt_handler():
                fetcher = session.fetcher(source, writer, own_hosts(source))
                found = _read_menu(work, load_tile_list(work.store, source.name), fetcher, day)
        except BaseException:
            writer.commit()
            raise
        writer.finish()
        _save(work, found)


def replay_discovery(work: SourceContext, day: date | None = None) -> None:
    """Reads the archived menu of `day`, by default the last, through today's source file, with no request.

    Without `day`, a reading with problems leaves a stored list as it is, since the archive may only lack the pages.
    """
    if not (source := work.source).discover:
        return
    with tile_lock(work.project, source.name, DISCOVERY):
        is_asked_for, day = day is not None, day or max(work.archive.days(DISCOVERY), default=None)
        if day is None:
            return
        known, attempt = load_tile_list(work.store, source.name), work.archive.attempts(DISCOVERY, day)[-1]
        found = _read_menu(work, known, work.archive.replay(attempt), day)
        if is_asked_for or known.day is None or not found.problems:
            _save(work, with_earlier(known, found) if known.day and day < known.day else found)


def discovery_plan(source: Source, day: date) -> bytes:
    assert source.discover
    return msgspec.json.encode(Plan(DISCOVERY, day, {}, json.dumps({"url": source.discover.url})))


def _read_menu(work: SourceContext, known: TileList, fetcher: Fetcher, day: date) -> TileList:
    source = work.source
    assert source.discover
    hosts = AllowedHosts(own_hosts(source), source.http.hosts)

    def is_allowed(url: str) -> bool:
        parsed = parse_url(url)
        return parsed is not None and hosts.allows(host_of(origin_of(parsed)))

    return work.loop.run(updated_list(known, Menu(source, source.discover, fetcher, is_allowed), day))


def _save(work: SourceContext, found: TileList) -> None:
    save_tile_list(work.store, work.source.name, found)
    work.source = work.source.with_tiles(found)
