"""A whole tile's crawl, live or from the archive."""

from msgspec import Struct
from msgspec.structs import replace
from pydantic import ValidationError

from scrapegate.crawl.captures import Capture, Fetcher
from scrapegate.crawl.details import fetch_all, fetch_details, lost_details
from scrapegate.crawl.endings import Ending, ListingResult, severity, worst
from scrapegate.crawl.listed_items import ListedItem, ListedItems
from scrapegate.crawl.listing_fetcher import ListingFetcher, OnDetail, OnProgress, ReadListing
from scrapegate.crawl.moving_lists import crawl_query
from scrapegate.crawl.plan import ListingQuery, Plan, listing_of, listing_queries, stored_listing
from scrapegate.crawl.probes import fetch_probes
from scrapegate.crawl.sitemaps import crawl_sitemaps
from scrapegate.crawl.splitting import SplitCrawl
from scrapegate.crawl.summary import Completeness, CrawlSummary
from scrapegate.source.definition import Source
from scrapegate.source.listing import Listing
from scrapegate.source.pagination import Position
from scrapegate.wording import counted

# Such a day is held, so the site is not asked for every page that the list named.
_DETAILS_OF_AN_ENDLESS_LIST = 1_000
# A site whose lists end in more ways than this has no usual one.
_MAX_USUAL_ENDS = 20


class Crawl(Struct, frozen=True):
    """How a tile's crawl ended, and the items that it found."""

    summary: CrawlSummary
    items: list[ListedItem]
    probes: list[Capture] = []
    # The totals and notes of its files, which are no items.
    footers: list[ListedItem] = []

    def __repr__(self) -> str:
        """Short, because `asyncio.run` formats its result, which would cost more than the crawl."""
        return f"<Crawl {self.summary.ending}, {counted(len(self.items), 'item')}>"


async def crawl_tile(
    source: Source,
    plan: Plan,
    fetcher: Fetcher,
    read: ReadListing,
    on_progress: OnProgress | None = None,
    on_detail: OnDetail | None = None,
) -> Crawl:
    """Crawls the plan's listing, and then fetches the detail pages without parsing them."""
    listing = listing_of(source)
    if listing.definition != plan.listing:
        listing = _planned_listing(source, plan) or listing
    return await _crawl(
        ListingFetcher(fetcher, read, source.inputs_of(source.key), on_progress, on_detail), plan, listing
    )


async def with_probes(crawl: Crawl, plan: Plan, fetcher: Fetcher) -> Crawl:
    probes = await fetch_probes(fetcher, plan.probes)
    summary = replace(crawl.summary, requests=crawl.summary.requests + len(probes))
    return replace(crawl, summary=summary, probes=probes)


async def replay_tile(source: Source, stored_plan: Plan, fetcher: Fetcher, read: ReadListing) -> Crawl:
    """Crawls an archived day again, with no request.

    The source file may have changed since that day. Its current `listing` is used, unless the listing with
    which the pages were fetched fits them better.
    """
    listing, tile = listing_of(source), source.tiles.get(stored_plan.tile)
    plan = replace(stored_plan, values=(tile.values if tile else {}) | stored_plan.values)
    crawl = await _crawl(ListingFetcher(fetcher, read, source.inputs_of(source.key), None), plan, listing)
    if listing.definition != plan.listing and (planned := _planned_listing(source, plan)):
        original = await _crawl(
            ListingFetcher(fetcher, read, source.inputs_of(source.key), None), plan, planned
        )
        if _old_listing_fits_better(original.summary, crawl.summary):
            crawl = original
    return await with_probes(crawl, plan, fetcher)


def _planned_listing(source: Source, plan: Plan) -> Listing | None:
    """The plan's listing. None if it no longer loads, as when it names a hook that has been deleted."""
    try:
        return stored_listing(plan, source.path.parent)
    except ValidationError:
        return None


def _old_listing_fits_better(old: CrawlSummary, new: CrawlSummary) -> bool:
    """Whether to prefer the crawl with the old listing, as when the site's markup or URLs changed since.

    The new listing wins if it finds more items, if it exposes a loss that the old listing missed, or if it
    was narrowed on purpose: it finds fewer items in a complete crawl of at least as many pages.
    """
    worse_by = severity(new.completeness) - severity(old.completeness)
    # A plain list of URLs has no listing pages. Only the URLs that it had on the day were fetched.
    if not old.pages and not new.pages:
        return True
    if old.found > new.found:
        narrowed = new.completeness is Completeness.COMPLETE and len(new.pages) >= len(old.pages)
        return worse_by >= 0 and not narrowed
    return worse_by > 0 and old.found == new.found and new.ending in ("not_archived", "total_missing")


async def _crawl(fetcher: ListingFetcher, plan: Plan, listing: Listing) -> Crawl:
    queries = [replace(query, usual_ends=plan.usual_ends) for query in listing_queries(plan, listing)]
    if listing.lists_items or listing.sitemap:
        result = await crawl_queries(fetcher, queries, is_incremental=bool(plan.incremental))
        items = list(result.items)
        if result.ending.name == "endless" and any(item.link for item in items):
            del items[_DETAILS_OF_AN_ENDLESS_LIST:]
        details = await fetch_details(fetcher, items, plan.template_values if listing.detail_url else None)
    else:
        # The source file lists the records' own pages.
        details = await fetch_all(fetcher, list(dict.fromkeys(each.request(Position()) for each in queries)))
        items = [ListedItem(capture, detail=capture, link=capture.request.url) for capture in details]
        reason = f"The source file lists {counted(len(items), 'URL')}."
        result = ListingResult(Ending("listed", reason, Completeness.COMPLETE))
    ending = worst(filter(None, [result.ending, lost_details(details)]))
    ends = fetcher.ends if ending.completeness is Completeness.COMPLETE else ()
    summary = CrawlSummary(
        ending.completeness,
        ending.name,
        ending.reason,
        stated_total=0 if ending.name == "empty" else result.total,
        found=len(items),
        repeats=result.items.repeats,
        pages=tuple(result.pages),
        requests=fetcher.requests,
        oldest_copy_seconds=fetcher.oldest_copy_seconds,
        updated=next(filter(None, (fetcher.updated.get(page.url) for page in result.pages)), None),
        usual_ends=tuple(sorted(ends or plan.usual_ends)) if len(ends) <= _MAX_USUAL_ENDS else (),
    )
    footers = [each for page in sorted(fetcher.footers) for each in fetcher.footers[page]]
    return Crawl(summary, items, footers=footers)


async def crawl_queries(
    fetcher: ListingFetcher, queries: list[ListingQuery], is_incremental: bool
) -> ListingResult:
    async def crawl(query: ListingQuery) -> ListingResult:
        if query.listing.sitemap:
            return await crawl_sitemaps(fetcher, query)
        if query.listing.split:
            return await SplitCrawl(fetcher, query, query.listing.split).run()
        return await crawl_query(fetcher, query)

    if is_incremental:
        # One after another, so that a later query has the newer version of an item.
        results = [await crawl(query) for query in queries]
    else:
        results = await fetcher.map_concurrently(crawl, queries)
    return results[0] if len(results) == 1 else _combine(results, is_incremental)


def _combine(results: list[ListingResult], is_incremental: bool) -> ListingResult:
    """The results of several queries as one, with the worst of their endings."""
    items = ListedItems()
    for result in results:
        if is_incremental:
            items.update(result.items)
        else:
            items.merge(result.items)
    pages = [page for result in results for page in result.pages]
    ending = worst(result.ending for result in results)
    if items and ending.completeness is Completeness.COMPLETE:
        name = next(result.ending.name for result in results if result.items)
        reason = (
            f"Found {counted(len(items), 'item')} on {counted(len(pages), 'page')} of {len(results):,} lists."
        )
        ending = Ending(name, reason, Completeness.COMPLETE)
    # The totals add up only if every list states one, and no item is in two lists.
    totals = [result.total for result in results if result.total is not None]
    adds_up = len(totals) == len(results) and len(items) == sum(len(result.items) for result in results)
    return ListingResult(ending, items, pages, sum(totals) if adds_up else None)
