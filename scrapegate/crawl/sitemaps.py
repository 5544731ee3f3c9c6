"""Crawls a sitemap, and every sitemap that it lists."""

from scrapegate.crawl.endings import Ending, ListingResult
from scrapegate.crawl.listed_items import ListedItems
from scrapegate.crawl.listing_fetcher import ListingFetcher
from scrapegate.crawl.plan import ListingQuery
from scrapegate.crawl.summary import Completeness, ListingPage
from scrapegate.page.response import Request
from scrapegate.source.pagination import Position
from scrapegate.wording import counted

MAX_DEPTH = 10
# Twice what the protocol allows in one index.
MAX_SITEMAPS = 100_000


async def crawl_sitemaps(fetcher: ListingFetcher, query: ListingQuery) -> ListingResult:
    """The pages that the sitemaps list. Each sitemap is read once, even if an index lists itself."""
    queue = [query.request(Position())]
    depths = {queue[0]: 1}
    items = ListedItems()
    pages: list[ListingPage] = []
    failures: list[Ending] = []
    all_empty = True
    for request in queue:
        fetched = await fetcher.fetch_listing(query.listing, request)
        if fetched.failure:
            failures.append(fetched.failure)
            continue
        page = fetched.page
        new = dict.fromkeys(each for each in map(Request, page.sitemaps) if each not in depths)
        if new and (depths[request] >= MAX_DEPTH or len(queue) + len(new) > MAX_SITEMAPS):
            limit = f"{MAX_DEPTH} levels" if depths[request] >= MAX_DEPTH else f"{MAX_SITEMAPS:,} sitemaps"
            reason = (
                f"The index {request.url} goes past the limit of {limit}. Narrow `listing.sitemap.follow`."
            )
            return ListingResult(Ending("endless", reason), items, pages)
        depths |= dict.fromkeys(new, depths[request] + 1)
        queue += new
        if not page.sitemaps:
            items.add(zip(fetched.identities, fetched.items, strict=True))
            pages.append(ListingPage(request.url, len(page.links)))
            all_empty &= page.empty

    figures = f"{counted(len(items), 'URL')} in {counted(len(pages), 'sitemap')}"
    if failures:
        first = failures[0]
        reason = f"{first.reason} Found {figures}, and could not read {len(failures):,} of {len(queue):,}."
        return ListingResult(Ending(first.name, reason), items, pages)
    if items:
        return ListingResult(Ending("listed", f"Found {figures}.", Completeness.COMPLETE), items, pages)
    if all_empty and pages:
        return ListingResult(
            Ending("empty", "The sitemap lists no pages.", Completeness.COMPLETE), items, pages, total=0
        )
    reason = f"No URL in {queue[0].url} is kept. Check `listing.sitemap.match` and `follow`."
    return ListingResult(Ending("nothing_matched", reason), items, pages)
