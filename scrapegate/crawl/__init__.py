"""Crawls one tile: finds the items on its listing, fetches their detail pages, and grades the result.

This package does no I/O. A crawl depends only on its plan and on what its `Fetcher` returns, so the same
code runs against the live site and against the archive.

From the outside in:

    tile.py             A whole crawl, live or replayed. Start here.
    plan.py             What the crawl starts from, and the listing queries that follow from it.
    splitting.py        Divides a query whose results the site caps.
    moving_lists.py     Repeats a pass when the list changed during it.
    listing_pass.py     One pass over a query's pages, from the first to the last.
    pass_state.py       What a pass has seen so far, and what the overlap between pages shows.
    page_problems.py    Whether an empty, repeated or missing page means that the list has ended.
    empty_pages.py      Whether a page without items is the end of the list, or an error page.
    completeness.py     Whether a finished pass saw the whole list.
    caps.py             Whether a count of items looks like the site's limit on results.
    details.py          Fetches the detail pages, and says when too many were lost.
    probes.py           Asks for a few of the pages that have left the listing.
    duplicate_links.py  Grades the crawl again, once detail pages show that some links were one item.

Before that, `discovery.py` may find the tiles themselves, among the links that `menu.py` follows.
"""
