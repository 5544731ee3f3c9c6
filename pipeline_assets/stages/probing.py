"""Picks the vanished items whose pages a run asks for, after its crawl."""

from datetime import date

from scrapegate.config.secrets import SecretSet
from scrapegate.crawl.probes import choose_probes
from scrapegate.crawl.summary import Completeness
from scrapegate.crawl.tile import Crawl
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.resources.store.objects import DamagedObject


def urls_to_probe(tile: TileContext, day: date, crawl: Crawl) -> tuple[str, ...]:
    """None after an incomplete crawl, which holds the tile anyway, and none in a feed, whose items always leave."""
    source = tile.source
    last = tile.ledger.published_before(day) or tile.ledger.published_until(day)
    if not (last and source.can_probe) or crawl.summary.completeness is Completeness.INCOMPLETE:
        return ()
    last_day, verdict_ref = last[0], last[1].verdict_ref
    try:
        baseline, records = (
            tile.verdict(last_day, verdict_ref).baseline,
            tile.before_filter(last_day, verdict_ref, ()),
        )
    except DamagedObject:
        return ()  # The checks report it.
    if baseline.is_feed:
        return ()
    pages = zip(records["_url"].to_pylist(), records["_listing_url"].to_pylist(), strict=True)
    # Rows that an earlier version published may have a credential in their URL.
    mask = SecretSet(source.credentials).mask
    before = [mask(page) for page in dict.fromkeys(page for page, listing in pages if page != listing)]
    listed = [item.detail.request.url for item in crawl.items if item.detail]
    departed = _unlisted(before, listed)
    watched = _unlisted([each.url for each in baseline.probes.watched], listed)
    if not (departed or watched):
        return ()
    limit = min(source.politeness.max_probes, tile.shared.spare_requests(tile.name))
    return choose_probes(departed, watched, limit, day)


def _unlisted(urls: list[str], listed: list[str]) -> list[str]:
    """Those of `urls` that are not listed, even with another query if paths alone tell the items apart.

    Such a query has the item's position or a visit's id, and the sample would go to items that have never left.
    """
    paths = set(map(_path, listed))
    if len(paths) == len(set(listed)) > 1 and len(set(map(_path, urls))) == len(urls):
        return [url for url in urls if _path(url) not in paths]
    whole = set(listed)
    return [url for url in urls if url not in whole]


def _path(url: str) -> str:
    return url.partition("?")[0]
