"""`suggest --example`: anchors that find the given values in saved pages."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from itertools import chain, islice
from pathlib import Path

from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.file_rows import parse_either
from scrapegate.extraction.item_scopes import find_items
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.repair.archived_cases import ArchivedCases
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.repair.suggest.examples import FURTHER_SAMPLED, ExampleValue, suggest_fields
from scrapegate.repair.suggest.suggestion import Suggestion
from scrapegate.repair.suggest.trials import TrialRecord, fields_of
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive
from scrapegate.resources.fixtures.incidents import incident_folders, load_incident
from scrapegate.resources.parsing.saved_pages import find_source, read_body
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

_ARCHIVED_TILES = 3


def suggest_from_examples(
    examples: Sequence[ExampleValue],
    files: Sequence[str],
    source: Source | None,
    items: str | None,
    url: str,
    progress: Progress,
    project: Project | None = None,
) -> list[Suggestion]:
    """A suggestion for each example. `items` selects a listing's items, in place of the source's selector.

    The drafts are also tried on some of the source's pages in the `project`: archived ones, and then fixtures.
    """
    further: list[TrialRecord] = []
    if project and source and not items:
        further += islice(chain(_archived(project, source), _in_fixtures(project, source)), FURTHER_SAMPLED)
    records, fields = _SavedRecords(files, source, items, url), fields_of(source) if source else {}
    return suggest_fields(examples, fields, records, further, partial(progress, "Checking"))


@dataclass
class _SavedRecords:
    """Reads the pages again for each iteration, so that they need not all be in memory."""

    files: Sequence[str]
    source: Source | None
    items: str | None
    url: str

    def __iter__(self) -> Iterator[TrialRecord]:
        return saved_cases(self.files, self.source, self.items, self.url)


def _archived(project: Project, source: Source) -> Iterator[TrialRecord]:
    """Records of the newest day of a few tiles. No store is made where there is none."""
    if not project.has_store:
        return
    newest = [
        (name, *max(days))
        for name, tile in all_tiles(project.store, source.name).items()
        if name in source.tiles
        and (
            days := [(day, each.rows_ref.attempt) for day, each in tile.ledger.days.items() if each.rows_ref]
        )
    ][:_ARCHIVED_TILES]
    for name, day, attempt in newest:
        with suppress(UsageError):  # its rows came from a file
            cases = ArchivedCases(Archive(project.store, source.name), source, name, day, attempt, None)
            yield from cases.sample(FURTHER_SAMPLED // len(newest))


def _in_fixtures(project: Project, source: Source) -> Iterator[TrialRecord]:
    for folder in incident_folders(project):
        with suppress(UsageError):  # `fixture test` reports a broken one
            incident = load_incident(folder)
            if find_source(project, incident.source, folder).path.resolve() == source.path.resolve():
                yield from saved_cases([str(folder / incident.page)], source, None, incident.url)


def saved_cases(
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
