"""`raw_pages` for a run that is given another scraper's file: it is archived as an attempt with one page."""

from collections.abc import Iterator
from datetime import date
from hashlib import sha256

import msgspec

from scrapegate.crawl.captures import Capture, DamagedPage, FetchOutcome
from scrapegate.crawl.given_rows import GivenRows, summary_of
from scrapegate.crawl.plan import Plan
from scrapegate.crawl.summary import DAMAGED, Completeness, CrawlSummary
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.given_file import open_given
from scrapegate.extraction.given_items import given_items
from scrapegate.page.response import Request
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.resources import clock
from scrapegate.resources.archive import Attempt, Response
from scrapegate.resources.archive.replay import page_of
from scrapegate.table.joined import Joiner, PageRows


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


def replay_rows(
    tile: TileContext, attempt: Attempt, plan: Plan, joiner: Joiner
) -> tuple[CrawlSummary, Iterator[PageRows]]:
    """The rows come a batch at a time, since a million of them with their evidence would take gigabytes."""
    archive, source = tile.shared.archive, tile.source
    (capture,) = (entry.capture for entry in archive.entries(attempt) if entry.capture)
    try:
        file = open_given(source, page_of(capture, archive.body))
    except DamagedPage as error:
        return _without_rows(DAMAGED, f"The file {plan.rows} is damaged in the archive: {error}")
    except UnreadablePage as error:
        return _without_rows("unreadable", f"The file {plan.rows} cannot be read: {error}.")
    return summary_of(file, plan.rows, plan.incomplete), joiner.given(capture, given_items(source, file))


def _without_rows(ending: str, reason: str) -> tuple[CrawlSummary, Iterator[PageRows]]:
    return CrawlSummary(Completeness.INCOMPLETE, ending, reason, is_given=True), iter(())
