"""The calls for notebooks and Scrapy callbacks: a source and a page's bytes in, fields out."""

from datetime import datetime
from functools import cache
from pathlib import Path

from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.questions import Ask, no_network
from scrapegate.extraction.records import read_page
from scrapegate.extraction.results import FieldResult
from scrapegate.page.response import Page
from scrapegate.source.definition import Source
from scrapegate.source.extending import preset_names
from scrapegate.source.loader import load_source


def extract(
    source: Source | str | Path,
    body: bytes | str,
    url: str = "",
    *,
    content_type: str = "",
    fetched_at: datetime | None = None,
    ask: Ask = no_network,
) -> dict[str, FieldResult]:
    """Every field of the source, read from the page of one record.

    On a challenge or login page every field is `blocked`, and on a page that cannot be read every field is
    `malformed`. A field that is `from: listing` is `missing`.

    `source` is a loaded source, a YAML file or a preset's name. `url` makes links absolute, `content_type`
    may name the encoding, and relative dates count from `fetched_at`. A field that is left to its `model`
    anchor is `blocked`, unless `ask` is a `ModelClient`.
    """
    source, page = _loaded(source), _page(body, url, content_type, fetched_at)
    if source.detail_items:
        raise UsageError(
            f"{source.path} has listing.detail_items, so a page has several records. Call extract_items."
        )
    return read_page(source, page, "detail", with_fingerprint=False, ask=ask).records[0]


def extract_items(
    source: Source | str | Path,
    body: bytes | str,
    url: str = "",
    *,
    content_type: str = "",
    fetched_at: datetime | None = None,
    ask: Ask = no_network,
) -> list[dict[str, FieldResult]]:
    """The fields of each of the source's `listing.items`, without those that are `from: detail`.

    For a detail page it gives each of the `listing.detail_items`, without the fields that are `from: listing`.

    A challenge or login page gives one item with every field `blocked`. A page that cannot be read raises
    `UnreadablePage`, because an empty list would look like a page without items.
    """
    source = _loaded(source)
    if source.listing is None or not (source.listing.items or source.detail_items):
        raise UsageError(
            f"{source.path} has no listing.items. Add it, or call extract for a page of one item."
        )
    found = read_page(
        source,
        _page(body, url, content_type, fetched_at),
        None if source.detail_items else "listing",
        ask=ask,
    )
    if found.problem:
        raise UnreadablePage(found.problem)
    names = [name for name, spec in source.fields.items() if spec.read_from in (found.kind, "both")]
    return [{name: record[name] for name in names} for record in found.records]


def _loaded(source: Source | str | Path) -> Source:
    if isinstance(source, Source):
        return source
    return _preset(source) if isinstance(source, str) and source in preset_names() else load_source(source)


_preset = cache(load_source)


def _page(body: bytes | str, url: str, content_type: str, fetched_at: datetime | None) -> Page:
    if isinstance(body, str):
        # The byte order mark outranks whatever encoding the text still declares.
        body = body.removeprefix("\ufeff").encode("utf-8-sig", errors="replace")
    return Page(bytes(body), url, content_type, fetched_at)
