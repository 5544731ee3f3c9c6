"""Opens a page as a file of rows, if the source looks for a table's rows on it."""

from scrapegate.extraction.cells import column_anchors
from scrapegate.page.document import Document
from scrapegate.page.files.document import open_table
from scrapegate.page.files.headers import WantedTable
from scrapegate.page.markup.tables import Header
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.items import Items, TableRows


def parse_for(source: Source, page: Page, items: Items | None) -> Document:
    """The page, parsed so that these items can be found. Only where they are rows can it be a file."""
    if not isinstance(items, TableRows):
        return source.parse(page)
    wanted = WantedTable(
        Header(items.table) if items.table else None,
        tuple(dict.fromkeys(each.header for spec in source.fields.values() for each in column_anchors(spec))),
        Header(items.sheet) if items.sheet else None,
    )
    return open_table(page, wanted, source.locale, source.timezone, source.encoding)


def parse_either(source: Source, page: Page) -> Document:
    """Like `parse_for`, for a page that may be a listing or a detail page."""
    listed = source.listing.items if source.listing else None
    if not isinstance(source.detail_items, TableRows):
        return parse_for(source, page, listed)
    document = parse_for(source, page, source.detail_items)
    return parse_for(source, page, listed) if document.problem and isinstance(listed, TableRows) else document
