"""`raw_pages` for a run that is given another scraper's file: it is archived as an attempt with one page."""

from collections.abc import Iterator
from datetime import date
from hashlib import sha256

import msgspec

from scrapegate.crawl.captures import Capture, DamagedPage, FetchOutcome
from scrapegate.crawl.given_rows import GivenRows, items_of, summary_of
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.plan import Plan
from scrapegate.crawl.summary import DAMAGED, Completeness, CrawlSummary
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.given_file import open_given
from scrapegate.page.response import Request
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.resources import clock
from scrapegate.resources.archive import Attempt, Response
from scrapegate.resources.archive.replay import page_of


def archive_rows(tile: TileContext, day: date, rows: GivenRows) -> None:
    source, request, now = tile.source, Request(rows.url), clock.now()
    # By the listing, a tile is known again after a rename.
    listing = source.listing.definition if source.listing else ""
    values = source.tiles[tile.name].values
    plan = Plan(
        tile.name, day, values, listing, run=tile.shared.run, rows=rows.url, incomplete=rows.incomplete
    )
    writer = tile.shared.archive.begin(
        tile.name, day, msgspec.json.encode(plan), sha256(rows.body).hexdigest()
    )
    body = writer.store(rows.body)
    writer.add_response(Response(request, now, 200, [], body))
    writer.add_capture(
        Capture(request, FetchOutcome.OK, now, rows.url, status=200, body=body, whatwg_links=True)
    )
    writer.finish()


def replay_rows(tile: TileContext, attempt: Attempt, plan: Plan) -> tuple[CrawlSummary, Iterator[ListedItem]]:
    """The items come one at a time, since a million of them with their evidence would take gigabytes."""
    archive, source = tile.shared.archive, tile.source
    (capture,) = (entry.capture for entry in archive.entries(attempt) if entry.capture)
    try:
        file = open_given(source, page_of(capture, archive.body))
    except DamagedPage as error:
        return _without_rows(DAMAGED, f"The file {plan.rows} is damaged in the archive: {error}")
    except UnreadablePage as error:
        return _without_rows("unreadable", f"The file {plan.rows} cannot be read: {error}.")
    return summary_of(file, plan.rows, plan.incomplete), items_of(source, file, capture)


def _without_rows(ending: str, reason: str) -> tuple[CrawlSummary, Iterator[ListedItem]]:
    return CrawlSummary(Completeness.INCOMPLETE, ending, reason, is_given=True), iter(())
