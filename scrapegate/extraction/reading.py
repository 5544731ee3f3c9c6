"""Reads a source's fields from a page. No content of a page makes these functions raise."""

import hashlib
from collections.abc import Callable, Sequence
from typing import cast

from scrapegate.errors import UnreadablePage
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import as_footers, parse_for, read_rows
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.results import Item, Reading, Status
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import Row, TableDocument
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.response import Page
from scrapegate.page.templates import fingerprint
from scrapegate.source.definition import Source
from scrapegate.source.items import Items


def read_detail(source: Source, page: Page, *, with_fingerprint: bool = True) -> Reading:
    """A detail page's one item, or its `detail_items`, without the fields that are `from: listing`."""
    document = parse_for(source, page, source.detail_items)
    scopes: list[Scope] = [document]
    if items := source.detail_items:
        try:
            scopes = find_items(document, items, source.fields.values(), is_detail=True)
        except UnreadablePage as error:
            return Reading([], problem=str(error))
    return _reading(source, document, scopes, "listing", with_fingerprint)


def read_items(
    source: Source, document: Document, items: Items, link: Callable[[Scope], str | None] | None = None
) -> Reading:
    """The items of a listing, without the fields that are `from: detail`. `link` gives an item's detail URL."""
    try:
        scopes = find_items(document, items, source.fields.values())
    except UnreadablePage as error:
        return Reading([], problem=str(error))
    if link:
        for scope in scopes:
            scope.link = link(scope)
    reading = _reading(source, document, scopes, skip_from="detail")
    if source.asked_fields:
        _mark_for_model(source, reading.items, scopes)
    return reading


def _mark_for_model(source: Source, items: list[Item], scopes: list[Scope]) -> None:
    """Until the model has answered, only its text tells such an item from another."""
    for index, (item, scope) in enumerate(zip(items, scopes, strict=True)):
        if any(
            name in source.asked_fields and each.status is Status.MISSING
            for name, each in item.fields.items()
        ):
            item.index = index
            item.text_hash = hashlib.sha256(text.encode()).hexdigest()[:16] if (text := scope.text) else None


def _read_each(source: Source, scopes: Sequence[Scope], skip_from: str) -> list[Item]:
    specs = [(name, spec) for name, spec in source.read_fields.items() if spec.read_from != skip_from]
    if scopes and isinstance(scopes[0], Row):
        return read_rows(cast(list[Row], scopes), specs)
    shared = {
        name: read_field(scopes[0].document, spec) for name, spec in specs if scopes and spec.is_of_page
    }
    return [
        Item({name: shared.get(name) or read_field(scope, spec) for name, spec in specs}, scope.link)
        for scope in scopes
    ]


def _reading(
    source: Source, document: Document, scopes: list[Scope], skip_from: str, with_fingerprint: bool = True
) -> Reading:
    items, footers = _read_each(source, scopes, skip_from), []
    if isinstance(document, TableDocument) and (rows := document.footers()):
        footers = as_footers(rows, _read_each(source, rows, skip_from))
    root = document.root if with_fingerprint and document.kind == "html" else None
    structure = Fingerprint() if root is None else fingerprint(root, document.matched, document.tagged("h1"))
    return Reading(items, structure, document.problem, document.timed, footers)
