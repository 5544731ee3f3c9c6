"""`new`: drafts a source from a live site, and saves it in the project with its first fixtures."""

import asyncio
import os
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

from scrapegate.crawl.plan import listing_of, own_hosts
from scrapegate.drafting.asked_fields import with_asked_fields
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.fallbacks import mended
from scrapegate.drafting.site import MAX_REQUESTS, Site
from scrapegate.drafting.source import Drafter
from scrapegate.drafting.start import Start, other_names
from scrapegate.drafting.text import source_text
from scrapegate.drafting.trial import NO_FIELDS, DraftTrial, load_draft
from scrapegate.errors import UsageError
from scrapegate.extraction.records import PageKind
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.repair.new_incident import add_incident
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.resources import clock
from scrapegate.resources.archive import Archive
from scrapegate.resources.http.session import Session
from scrapegate.resources.model.client import ModelClient
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import Store
from scrapegate.source.consistency import SOURCE_NAME
from scrapegate.source.definition import Source
from scrapegate.table.joined import wants_reading

_DETAIL_FIXTURES, _RECORDS_EXPECTED = 3, 5
_NOTE = "Saved by `scrapegate new`. It expects what the first draft read."


class NewSource(NamedTuple):
    trial: DraftTrial
    text: str
    doubts: list[str]
    requests: int
    # For fixtures: the listing's first page, and a few detail pages.
    listing_page: Page
    detail_pages: list[Page]


def fixture_names(name: str) -> list[str]:
    return [f"{name}_listing", *(f"{name}_page_{number + 1}" for number in range(_DETAIL_FIXTURES))]


def check_name(project: Project, name: str, may_exist: bool) -> None:
    """Raises `UsageError` unless a new source can have this name."""
    if not SOURCE_NAME.fullmatch(name):
        raise UsageError(
            "NAME comes before the URL, and takes up to 64 letters, digits, _ and -, with no _ or - first. "
            "Write it like `scrapegate new shop https://shop.example/c/boots`."
        )
    files = project.source_files()
    taken = [path for each in files if each.casefold() == name.casefold() for path in files[each]]
    taken += [path for each in fixture_names(name) if (path := project.home / "fixtures" / each).exists()]
    if taken and not may_exist:
        raise UsageError(
            f"Nothing is overwritten. Choose another name than {name}, or remove {', '.join(map(str, taken))}."
        )


def draft_source(
    project: Project,
    name: str,
    start: Start,
    base: Draft,
    examples: Sequence[ExampleValue],
    described: Sequence[ExampleValue],
    show: Progress,
) -> NewSource:
    """Writes nothing in the project. `base` has the user's settings, and `described` the fields to ask a model for."""
    os.environ.update(start.variables)
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, f"{name}.yaml")
        http = start.http | {"retries": 2, "hosts": other_names(start.url)}
        opening = base | Draft({"http": http, "listing": {"url": start.url}}) | NO_FIELDS
        if described:
            _check_questions(opening, described, path)
        first = load_draft(opening, path)
        with _open_site(project, first, show) as site:
            base |= Draft({"http": start.http} if start.http else {})
            trial = Drafter(site, base, examples, path).draft(start.url)
            if first.model:
                draft = with_asked_fields(trial, site, described, ModelClient(first.model))
                trial = mended(trial.of(draft))
            details = [each.detail for each in trial.items if each.detail and wants_reading(each)]
            spread = details[:: 1 + (len(details) - 1) // _DETAIL_FIXTURES] if details else []
            listing_page = site.page(next(iter(trial.crawled.items)).listing)
            pages = [site.page(each) for each in spread]
            draft = Draft(doubts=trial.forecast) | trial.draft | Draft(doubts=start.reminders)
            doubts = list(dict.fromkeys(draft.doubts))
            return NewSource(trial, source_text(draft), doubts, site.requests, listing_page, pages)


def _check_questions(draft: Draft, described: Sequence[ExampleValue], path: Path) -> None:
    """Raises `UsageError`, before any request, for a field or an endpoint that a source file cannot have."""
    fields = {
        name: {"type": kind or "text", "anchors": [{"model": texts[0]}]} for name, kind, texts in described
    }
    load_draft(draft | Draft({"fields": fields}), path)


@contextmanager
def _open_site(project: Project, source: Source, show: Progress) -> Iterator[Site]:
    """Fetches as a run does, but archives beside the source's scratch file."""
    scratch, day = source.path.parent, clock.today("UTC")
    # A project that has fetched before shares each host's rate limit with its runs.
    session = Session(project if (project.home / "data" / "hosts").is_dir() else Project(scratch))
    writer = Archive(Store(str(scratch / "store")), source.name).begin("draft", day, b"")
    with asyncio.Runner() as loop:
        loop.run(session.__aenter__())
        try:
            fetcher = session.fetcher(source, writer, own_hosts(source))
            yield Site(fetcher, loop, day, lambda done: show("Fetching", done, MAX_REQUESTS))
        finally:
            loop.run(session.__aexit__())
            writer.commit()  # or its timer would write while the folder is removed


def save_source(project: Project, new: NewSource) -> list[Path]:
    """Writes the source file and its fixtures, or none of them. Returns their paths, the file's first."""
    name = new.trial.source.name
    path, (listing_name, *names) = project.home / "sources" / f"{name}.yaml", fixture_names(name)
    path.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo:
        with path.open("x", encoding="utf-8") as file:
            undo.callback(path.unlink)
            file.write(new.text)
        source = project.source(name)
        folders = []

        def add(fixture: str, page: Page, kind: PageKind | None, first_records: int | None = None) -> None:
            folders.append(
                add_incident(project, source, name, fixture, page, kind, (), _NOTE, first_records).folder
            )
            undo.callback(shutil.rmtree, folders[-1])

        if listing_of(source).items:
            add(listing_name, new.listing_page, "listing", _RECORDS_EXPECTED)
        else:
            add(listing_name, new.listing_page, None, 0)
        for fixture, page in zip(names, new.detail_pages, strict=False):
            add(fixture, page, "detail")
        undo.pop_all()
    return [path, *folders]
