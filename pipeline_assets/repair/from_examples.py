"""`suggest --example`: anchors that find the given values in saved pages."""

from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path

from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.file_rows import parse_either
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.repair.suggest.examples import ExampleValue, builder_for
from scrapegate.repair.suggest.suggestion import Suggestion
from scrapegate.repair.suggest.trials import TrialRecord, fields_of
from scrapegate.resources import clock
from scrapegate.resources.parsing.saved_pages import read_body
from scrapegate.source.model import Source


def suggest_from_examples(
    examples: Sequence[ExampleValue],
    files: Sequence[str],
    source: Source | None,
    items: str | None,
    url: str,
    progress: Progress,
) -> list[Suggestion]:
    """A suggestion for each example. `items` selects a listing's items, in place of the source's selector."""
    # The pages are read again for each use, so that only one is in memory at a time.
    cases = partial(_saved_cases, files, source, items, url)
    has_items = items or (source and source.listing and (source.listing.items or source.detail_items))
    count = sum(1 for _ in cases()) if has_items else len(files)
    checks = {
        each.name: builder_for(each, fields_of(source) if source else {}, cases, count) for each in examples
    }
    for index, case in enumerate(cases()):
        for name, (check, values_by_case) in checks.items():
            if index in values_by_case:
                case.known[name] = values_by_case[index]
            check.add(case)
        progress("Checking", index + 1, count)
    return [check.suggestion() for check, _ in checks.values()]


def _saved_cases(
    files: Sequence[str], source: Source | None, items: str | None, url: str
) -> Iterator[TrialRecord]:
    """A case for each item of a listing or a detail page, or for the whole page if it has no items."""
    listing = source.listing if source else None
    selector = items or (listing.items if listing else None)
    for file in files:
        page = Page(read_body(Path(file)), url, fetched_at=clock.now())
        document = parse_either(source, page) if source else Document(page)
        place = file.encode(errors="replace").decode()
        if document.problem:
            raise UsageError(f"{file} cannot be read: {document.problem}.")
        try:
            on_page = None if items or not source else source.detail_items
            variants = find_items(document, on_page, is_detail=True) if on_page else []
            cards = find_items(document, selector) if selector and not variants else []
        except UnreadablePage as error:
            raise UsageError(f"{file} cannot be read: {error}") from None
        if items and not cards:
            raise UsageError(f"--items {items!r} matches nothing in {file}.")
        yield from [TrialRecord(place, card=card) for card in cards] or [
            TrialRecord(place, scope) for scope in variants or [document]
        ]
