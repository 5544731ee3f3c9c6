"""What a crawl starts from. The plan is stored with the attempt, so that the same crawl can be replayed."""

import json
from collections.abc import Mapping
from datetime import date
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import replace

from scrapegate.crawl.watermarks import since_value
from scrapegate.errors import UsageError
from scrapegate.page.response import Request
from scrapegate.source.crawl import origin_of, url_templates
from scrapegate.source.definition import Source
from scrapegate.source.incremental import Incremental
from scrapegate.source.listing import Listing
from scrapegate.source.pagination import Position
from scrapegate.source.placeholders import Scalar, Values, fill_url, with_secrets
from scrapegate.source.since import since_in
from scrapegate.source.tiles import Tile
from scrapegate.wording import command


class Plan(Struct, frozen=True, omit_defaults=True):
    """The inputs of one tile's crawl on one day.

    `listing` and `incremental` are those sections of the source file, as JSON. Secrets stay as `${NAME}`.
    """

    tile: str
    day: date
    values: dict[str, Scalar]
    listing: str
    incremental: str = ""
    watermarks: dict[str, str] = {}
    # An imported day may hold several runs' crawls. These are the watermarks of those before the last.
    earlier_watermarks: tuple[dict[str, str], ...] = ()
    # The run that started the crawl. An automatic retry of that run does not fetch the tile again.
    run: str = ""
    # The source's, for writing a watermark. Without it the watermark is written as it stands, as it once was.
    timezone: str = ""
    # The URLs of the vanished items to ask for. They are chosen once the listing has been crawled.
    probes: tuple[str, ...] = ()
    # `CrawlSummary.usual_ends` of the tile's last published day.
    usual_ends: tuple[str, ...] = ()
    # In place of a crawl: the URL of the file of rows that the run was given, and why its scraper stopped early.
    rows: str = ""
    incomplete: str = ""
    # The `values` are the site's own, so what looks like a credential in them is none of ours.
    discovered: bool = False

    @property
    def template_values(self) -> Values:
        return {"tile": self.tile, "day": self.day, **with_secrets(self.values)}


class ListingQuery(Struct, frozen=True):
    """One list to page through: one of the listing's URLs, with the values that fill its template."""

    listing: Listing
    url: str
    values: Values
    params: Values = {}
    # In a listing sorted newest first: a field, and the value below which every item is known already.
    stop_at_watermark: tuple[str, int | date] | None = None
    usual_ends: tuple[str, ...] = ()

    def request(self, position: Position, pass_number: int = 0) -> Request:
        """The request for the page at `position`."""
        listing, url = self.listing, self.url
        paginator, params = listing.paginate, {**self.params, **position.params}
        if paginator.first_page_url and position == paginator.first():
            url, params = paginator.first_page_url, {**self.params}
        request = listing.request(url, self.values, params, pass_number)
        if position.url is None:
            return request
        # A next link is a GET, except in a JSON API that takes POSTs, where the same body is sent again.
        if listing.json_body is None:
            return Request(position.url, pass_number=pass_number)
        return replace(request, url=position.url)


def nothing_to_crawl(source: Source) -> str:
    return (
        f"{source.path.name} has no `listing`, so there is nothing to crawl. Give it your own scraper's rows with "
        f"{command('run', source.name, '--rows', 'FILE')}, or add `listing:` with the `url:` where a crawl begins."
    )


def listing_of(source: Source) -> Listing:
    if source.listing is None:
        raise UsageError(nothing_to_crawl(source))
    return source.listing


def plan_for(source: Source, tile: str, day: date, watermarks: Mapping[str, str] | None = None) -> Plan:
    incremental = source.incremental.model_dump_json(exclude_defaults=True) if source.incremental else ""
    listing = listing_of(source).definition
    plan = Plan(tile, day, source.tiles[tile].values, listing, incremental, dict(watermarks or {}))
    plan = replace(plan, discovered=source.discover is not None)
    return replace(plan, timezone=source.timezone) if incremental else plan


def stored_listing(plan: Plan, folder: Path) -> Listing:
    """The listing as it was when the plan was made. `folder` is where its hooks are looked for."""
    return Listing.model_validate(json.loads(plan.listing), context={"folder": folder})


def listing_queries(plan: Plan, listing: Listing) -> list[ListingQuery]:
    """One query for each of the listing's URLs. An incremental tile asks for edits, and then for new items."""
    if not plan.incremental:
        values = plan.template_values
        return [ListingQuery(listing, url, values) for url in dict.fromkeys(listing.starts)]
    runs = (*plan.earlier_watermarks, plan.watermarks)
    return [query for reached in runs for query in _incremental_queries(reached, plan, listing)]


def _incremental_queries(reached: dict[str, str], plan: Plan, listing: Listing) -> list[ListingQuery]:
    """The queries of a run that starts from the watermarks `reached`, which are keyed by field."""
    marks = Incremental.model_validate_json(plan.incremental).watermarks
    unset = dict.fromkeys(mark.param for mark in marks.values() if mark.param)
    found: list[ListingQuery] = []
    for name, mark in reversed(marks.items()):
        since = since_value(mark, reached.get(mark.field))
        # The first crawl sees every item as it is now, so it need not ask for edits.
        if name == "edited" and "new" in marks and since is None and not reached:
            continue
        params = unset | ({mark.param: since_in(since, plan.timezone)} if mark.param else {})
        stop_at_watermark = None if mark.param or since is None else (mark.field, since)
        starts = [mark.url] if mark.url else dict.fromkeys(listing.starts)
        found += [
            ListingQuery(listing, url, plan.template_values, params, stop_at_watermark) for url in starts
        ]
    return found


def first_requests(plan: Plan, folder: Path = Path(), listing: Listing | None = None) -> list[Request]:
    """The first request of each query.

    `folder` is that of the source file, for a listing that names a hook. A caller that has loaded the plan's
    listing already can pass it as `listing`.
    """
    listing = listing or stored_listing(plan, folder)
    return [query.request(listing.paginate.first()) for query in listing_queries(plan, listing)]


def own_hosts(source: Source) -> set[str]:
    """The `host:port` of each URL that the source file spells out. A discovered link cannot add to them."""
    return _hosts(source, source.written_tiles, [source.discover.url] if source.discover else [])


def hosts_of_tile(source: Source, name: str) -> frozenset[str]:
    """The `host:port` of each URL that the source file gives the tile."""
    return frozenset(_hosts(source, {name: source.tiles[name]}, []))


def _hosts(source: Source, tiles: Mapping[str, Tile], other_urls: list[str]) -> set[str]:
    listing = listing_of(source)
    templates = [*url_templates(listing, source.incremental), listing.detail_url or "", *other_urls]
    hosts = set()
    for origin in set(map(origin_of, templates)):
        for name, tile in tiles.items():
            parts = urlsplit(fill_url(origin, {"tile": name, **tile.values}).partition("{")[0])
            if parts.hostname:
                hosts.add(f"{parts.hostname}:{parts.port or (443 if parts.scheme == 'https' else 80)}")
            if "{" not in origin:
                break
    return hosts
