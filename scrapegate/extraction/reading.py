"""Reads a source's fields from a page. No content of a page makes these functions raise."""

import hashlib
from collections.abc import Callable, Container

from msgspec.structs import replace

from scrapegate.errors import UnreadablePage
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.file_rows import parse_for
from scrapegate.extraction.item_columns import Specs, read_file, read_json
from scrapegate.extraction.item_scopes import find_items
from scrapegate.extraction.known_items import Fields, read_each
from scrapegate.extraction.results import Item, Reading, Status
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import TableDocument
from scrapegate.page.fingerprint import Fingerprint
from scrapegate.page.response import Page
from scrapegate.page.templates import fingerprint
from scrapegate.source.definition import Source
from scrapegate.source.items import Items


def read_detail(source: Source, page: Page, *, with_fingerprint: bool = True) -> Reading:
    """A detail page's one item, or its `detail_items`, without the fields that are `from: listing`."""
    document, specs = parse_for(source, page, source.detail_items), source.fields_on("detail")
    if isinstance(document, TableDocument):
        reading = read_file(document, specs)
        return replace(reading, items=list(reading.items)) if source.asked_fields else reading
    scopes: list[Scope] = [document]
    if items := source.detail_items:
        try:
            scopes = find_items(document, items, source.fields.values(), is_detail=True)
        except UnreadablePage as error:
            return Reading([], problem=str(error))
    return _reading(document, scopes, specs, with_fingerprint)


def read_items(
    source: Source,
    document: Document,
    items: Items,
    link: Callable[[Scope], str | None] | None = None,
    left_out: Container[str] = (),
) -> Reading:
    """The items of a listing, without the fields that are `from: detail`. `link` gives an item's detail URL.

    JSON and files come in columns, unless a detail page or a model may add to their items. JSON in columns lacks the
    fields in `left_out`.
    """
    specs, are_whole = source.fields_on("listing"), not (link or source.asked_fields)
    try:
        if are_whole and isinstance(document, TableDocument):
            return read_file(document, specs)
        if are_whole and document.kind == "json":
            return read_json(document, items, {name: specs[name] for name in specs if name not in left_out})
        scopes = find_items(document, items, source.fields.values())
    except UnreadablePage as error:
        return Reading([], problem=str(error))
    if link:
        for scope in scopes:
            scope.link = link(scope)
    if isinstance(document, TableDocument):
        reading = read_file(document, specs, [scope.link for scope in scopes])
    else:
        reading = _reading(document, scopes, specs)
    reading.items = list(reading.items)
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


def _reading(document: Document, scopes: list[Scope], specs: Specs, with_fingerprint: bool = True) -> Reading:
    shared = {name: read_field(document, spec) for name, spec in specs.items() if scopes and spec.is_of_page}
    own = {name: spec for name, spec in specs.items() if name not in shared}

    def read(scope: Scope) -> Fields:
        return {name: read_field(scope, spec) for name, spec in own.items()}

    items = [
        Item({name: shared.get(name) or fields[name] for name in specs} if shared else fields, scope.link)
        for scope, fields in zip(scopes, read_each(document, scopes, own.values(), read), strict=True)
    ]
    root = document.root if with_fingerprint and document.kind == "html" else None
    structure = Fingerprint() if root is None else fingerprint(root, document.matched, document.tagged("h1"))
    return Reading(items, structure, document.problem, document.timed)
