"""Finds a source's tiles on its site, live into an attempt of their own or replayed from an archived one."""

import json
from collections.abc import Iterator
from datetime import date
from functools import partial

import msgspec

from scrapegate.config.did_you_mean import choose_from
from scrapegate.crawl.captures import Fetcher
from scrapegate.crawl.discovery import updated_list, with_earlier
from scrapegate.crawl.menu import Menu
from scrapegate.crawl.plan import Plan, own_hosts
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename
from scrapegate.resources import clock
from scrapegate.resources.http.allowed_hosts import AllowedHosts, host_of, origin_of, parse_url
from scrapegate.resources.locks.project_locks import tile_lock
from scrapegate.resources.tile_list import load_tile_list, save_tile_list
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY, TileList


def discover_tiles(work: SourceContext, day: date) -> None:
    """Reads the live site's menu, and gives `work` the source with its new tiles. `day` is today.

    What is wrong with the site is noted in the list, and is never raised.
    """
    if not (source := work.source).discover:
        return
    refuse_unfinished_rename(work.store, source.name)
    work.progress("Discovering tiles", 0, 1)
    with tile_lock(work.project, source.name, DISCOVERY):
        session = work.session
        writer = work.archive.begin(DISCOVERY, day, discovery_plan(source, day))
        try:
            fetcher = partial(session.fetcher, source, writer, own_hosts(source))
            known = load_tile_list(work.store, source)
            found = _read_menu(work, known, fetcher(), fetcher(for_probes=True), day)
        except BaseException:
            writer.commit()
            raise
        writer.finish()
        _save(work, found)
    work.progress("Discovering tiles", 1, 1)


def replay_discovery(work: SourceContext, day: date | None = None) -> None:
    """Reads the archived menu of `day`, by default the last, through today's source file, with no request.

    Without `day`, a reading with problems leaves a stored list as it is, since the archive may only lack the pages.
    """
    if not (source := work.source).discover:
        return
    with tile_lock(work.project, source.name, DISCOVERY):
        today = clock.today(source.timezone)
        read = day or max((each for each in work.archive.days(DISCOVERY) if each <= today), default=None)
        if read is None:
            return
        known, attempt = load_tile_list(work.store, source), work.archive.attempts(DISCOVERY, read)[-1]
        fetcher = work.archive.replay(attempt)
        found = _read_menu(work, known, fetcher, fetcher, read)
        if day or known.day is None or not found.problems:
            _save(work, with_earlier(known, found) if known.day and read < known.day else found)


def unknown_tiles(source: Source) -> Iterator[str]:
    """A warning for each tile that the source file names and the site has never had. It may be misspelt."""
    assert source.discovered_tiles
    found = source.tile_list.tiles
    for name in dict.fromkeys([*source.discovered_tiles.names, *(mute.tile for mute in source.mutes)]):
        if found and name and name not in found:
            yield (
                f"{source.path.name} has settings for a tile {name!r}, which has not been discovered. "
                f"{choose_from(name, source.tiles)}"
            )


def discovery_plan(source: Source, day: date) -> bytes:
    assert source.discover
    return msgspec.json.encode(Plan(DISCOVERY, day, {}, json.dumps({"url": source.discover.url})))


def _read_menu(
    work: SourceContext, known: TileList, fetcher: Fetcher, prober: Fetcher, day: date
) -> TileList:
    source = work.source
    assert source.discover
    hosts = AllowedHosts(own_hosts(source), source.http.hosts)

    def is_allowed(url: str) -> bool:
        parsed = parse_url(url)
        return parsed is not None and hosts.allows(host_of(origin_of(parsed)))

    menu = Menu(source, source.discover, fetcher, prober, is_allowed)
    return work.crawl(updated_list(known, menu, day))


def _save(work: SourceContext, found: TileList) -> None:
    save_tile_list(work.store, work.source.name, found)
    work.source = work.source.with_tiles(found)
