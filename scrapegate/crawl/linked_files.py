"""Grades a crawl again once its detail pages have turned out to be CSV files or workbooks."""

from collections.abc import Iterable

from msgspec.structs import replace

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.crawl.listing_fetcher import failure_cause, failure_name
from scrapegate.crawl.summary import Completeness, CrawlSummary


def regrade_for_files(
    summary: CrawlSummary, items: Iterable[ListedItem], problems: dict[str, str]
) -> CrawlSummary:
    """A file lists any number of records, so losing one is like losing a listing page, and not like losing a row.

    `problems` says, by URL, why a file that arrived cannot be read. One that is gone has no records to lose.
    """
    if summary.completeness is Completeness.INCOMPLETE:
        return summary
    for capture in filter(None, (item.detail for item in items)):
        url = capture.request.url
        if capture.outcome in (FetchOutcome.BLOCKED, FetchOutcome.FAILED):
            ending, why = failure_name(capture), f"did not arrive: {failure_cause(capture)}"
        elif url in problems:
            ending, why = "unreadable", f"cannot be read: {problems[url]}"
        else:
            continue
        return replace(
            summary, completeness=Completeness.INCOMPLETE, ending=ending, reason=f"The file {url} {why}."
        )
    return summary
