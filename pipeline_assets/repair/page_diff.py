"""`diff`: compares two versions of a page by their fields, their embedded data and their markup."""

from functools import partial
from pathlib import Path
from typing import NamedTuple

from scrapegate.extraction.file_rows import parse_either
from scrapegate.extraction.questions import Ask
from scrapegate.extraction.records import read_page
from scrapegate.page.document import Document
from scrapegate.page.response import Page
from scrapegate.repair.diff.changes import PageChange, changes
from scrapegate.repair.diff.fields import FieldChange, record_changes
from scrapegate.repair.diff.outline import outline
from scrapegate.resources import clock
from scrapegate.resources.parsing.saved_pages import ask_for, read_body
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

_NO_CALLS = "No run has asked it about this text, and `diff` makes no call."


class PageVersion(NamedTuple):
    # A day, or a file's name.
    name: str
    page: Page


class PagePair(NamedTuple):
    old: PageVersion
    new: PageVersion
    # For archived pages: their tile, and the stored key or the URL that was asked for.
    tile: str | None = None
    key: str | None = None


class PageDiff(NamedTuple):
    # None if there is no source file to read the pages with.
    fields: list[FieldChange] | None
    changes: list[PageChange]
    # Why a page cannot be read. Data and markup are then not compared.
    problems: list[str]


def saved_versions(old_file: str, new_file: str) -> PagePair:
    old, new = (
        PageVersion(
            file.encode(errors="replace").decode(), Page(read_body(Path(file)), fetched_at=clock.now())
        )
        for file in (old_file, new_file)
    )
    return PagePair(old, new)


def compare_pages(project: Project, pages: PagePair, source: Source | None) -> PageDiff:
    parse = partial(parse_either, source) if source else Document
    documents = [(each.name, parse(each.page)) for each in (pages.old, pages.new)]
    problems = [f"{name}: {document.problem}." for name, document in documents if document.problem]
    found = [] if problems else changes(*(outline(document) for _, document in documents))
    fields = _field_changes(pages, source, ask_for(project, source, _NO_CALLS)) if source else None
    return PageDiff(fields, found, problems)


def _field_changes(pages: PagePair, source: Source, ask: Ask) -> list[FieldChange]:
    """Reads both pages with today's source file. If a page has the record asked for, the others are ignored."""
    before = read_page(source, pages.old.page, ask=ask)
    after = read_page(source, pages.new.page, before.kind, ask=ask)
    has_many = before.kind == "listing" or source.detail_items
    key_fields = tuple(name for name in source.key if name in source.fields) if has_many else None
    return list(record_changes(before.records, after.records, key_fields, pages.key))
