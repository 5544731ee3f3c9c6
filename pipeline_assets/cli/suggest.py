"""`scrapegate suggest`: anchors for a new field from examples, or for a broken one from its past values."""

from datetime import date
from pathlib import Path
from typing import Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.extract import UrlOption, checked_url
from scrapegate.pipeline_assets.cli.options import Examples, SomeTiles, day_option
from scrapegate.pipeline_assets.cli.output import AsJson, say
from scrapegate.pipeline_assets.cli.progress import progress_bars
from scrapegate.pipeline_assets.cli.suggestion_text import (
    print_advice,
    print_edit,
    print_next_step,
    print_suggestions,
)
from scrapegate.pipeline_assets.repair.from_examples import saved_cases, suggest_from_examples
from scrapegate.pipeline_assets.repair.from_model import paid_examples
from scrapegate.pipeline_assets.repair.from_published import RepairAdvice, suggest_from_published
from scrapegate.pipeline_assets.repair.source_edit import SourceEdit
from scrapegate.repair.suggest.examples import parse_examples
from scrapegate.resources.parsing.saved_pages import find_source
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source


def suggest(
    arguments: Annotated[
        list[str],
        typer.Argument(metavar="[SOURCE] [PAGE...]", help="A source to repair, or saved pages, or both."),
    ],
    examples: Examples = None,
    items: Annotated[
        str | None,
        typer.Option("--items", help="For saved listings: the selector or JSON path of the items."),
    ] = None,
    url: UrlOption = "",
    fields: Annotated[
        list[str] | None, typer.Option("--field", help="Only this field. Can be repeated.")
    ] = None,
    tiles: SomeTiles = None,
    day: Annotated[
        date | None, day_option("--day", "The day whose pages to look in. Default: the latest.")
    ] = None,
    write: Annotated[
        bool, typer.Option("--write", help="Apply the suggestion to the source file, keeping its comments.")
    ] = False,
    as_json: AsJson = False,
) -> None:
    """Propose anchors, from example values, those last published or a model's answers. No page is fetched."""
    project, first = Project.current(), arguments[0]
    has_pages = bool(
        examples or arguments[1:] or items or url or (Path(first).is_file() and not _is_yaml(first))
    )
    if has_pages and (tiles or day or (fields and examples)):
        raise UsageError(
            "--field, --tile and --day choose archived pages, so they do not go with saved ones."
        )
    url, parsed = checked_url(url), parse_examples(examples or [])
    source, files = _source_and_files(project, arguments) if has_pages else (project.source(first), [])
    edit, advice = _edit_of(source, items) if write else None, RepairAdvice()
    with progress_bars() as show:
        if examples:
            advice.suggestions = suggest_from_examples(parsed, files, source, items, url, show, project)
        elif source and not has_pages:
            advice = suggest_from_published(project, source, tiles or (), fields or (), day, show)
        else:
            advice.use(paid_examples(project, source, fields or (), saved_cases(files, source, items, url)))
    if edit:
        if advice.listing:
            edit.add_listing(advice.listing)
        edit.add_fields(advice.suggestions, from_examples=bool(examples))
        edit.save()
    if source and not has_pages:
        print_advice(advice, source, as_json, edit)
    else:
        print_suggestions(advice, {}, source, as_json, edit)
        if not (advice.suggestions or as_json):
            say("No field is left to the model on these pages, so it was not asked.")
    if edit:
        print_edit(edit, project, as_json)
    if not as_json:
        print_next_step(advice, source, edit)
    if not advice.is_solved or (edit and edit.refused):
        raise typer.Exit(1)


def _edit_of(source: Source | None, items: str | None) -> SourceEdit:
    if not source:
        raise UsageError("--write needs a source file to change. Give SOURCE before the pages.")
    if items and items != (source.listing and source.listing.items):
        raise UsageError(
            f"Anchors for --items would not fit the items of {source.path}. "
            "Set `listing.items` there, and leave out --items."
        )
    return SourceEdit(source)


def _source_and_files(project: Project, arguments: list[str]) -> tuple[Source | None, list[str]]:
    """The first argument is a source unless it looks like a saved page."""
    first, source = arguments[0], None
    if first in project.source_files() or _is_yaml(first) or not (Path(first).suffix or Path(first).exists()):
        source, arguments = find_source(project, first), arguments[1:]
    if not arguments:
        raise UsageError("--example, --items and --url need a saved page to look in. Give its path.")
    return source, arguments


def _is_yaml(argument: str) -> bool:
    return Path(argument).suffix.lower() in (".yaml", ".yml")
