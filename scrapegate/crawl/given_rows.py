"""Another scraper's file in place of a crawl: a listing of one page, whose items are its rows."""

from urllib.parse import quote

from msgspec import Struct

from scrapegate.crawl.endings import Ending
from scrapegate.crawl.summary import Completeness, CrawlSummary, ListingPage
from scrapegate.extraction.given_file import GivenFile
from scrapegate.page.response import ROWS_SCHEME
from scrapegate.wording import counted


class GivenRows(Struct, frozen=True):
    """What a run is given. `name` is the file's own, with no folder."""

    name: str
    body: bytes
    # Why the scraper stopped before its end, if it did.
    incomplete: str = ""

    @property
    def url(self) -> str:
        return ROWS_SCHEME + quote(self.name, errors="replace")


def summary_of(file: GivenFile, url: str, incomplete: str) -> CrawlSummary:
    rows = counted(file.count, "row")
    if incomplete:
        ending = Ending(
            "unfinished", f"The scraper gave {rows}, and stopped early: {incomplete.rstrip('.')}."
        )
    elif file.is_cut_off:
        ending = Ending("unfinished", f"The file is cut off in the last of its {rows}, so more may be lost.")
    elif not file.count:
        ending = Ending("no_rows", "The file has no rows.")
    else:
        ending = Ending("given", f"The file has {rows}.", Completeness.COMPLETE)
    pages = (ListingPage(url, file.count),)
    footers = sum(len(table.footers.rows) for table in file.tables if table.footers)
    return CrawlSummary(
        ending.completeness,
        ending.name,
        ending.reason,
        found=file.count,
        pages=pages,
        is_given=True,
        extra_rows=footers,
    )


def place_url(file_url: str, place: str) -> str:
    """The URL of a row's own place in the file, such as `rows:items.jsonl#line=12`."""
    sheet, _, row = place.rpartition(", ")
    within = f"sheet={quote(sheet.removeprefix('sheet '))}&" if sheet else ""
    return f"{file_url}#{within}{row.replace(' ', '=')}"
