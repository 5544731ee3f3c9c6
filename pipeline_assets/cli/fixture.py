"""`scrapegate fixture`: a project's regression suite, one incident a folder."""

from datetime import date, datetime
from pathlib import Path
from typing import Annotated

import typer

from scrapegate.config.did_you_mean import choose_from
from scrapegate.errors import UsageError
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.cli.extract import (
    FetchedAtOption,
    KindOption,
    SourceArgument,
    UrlOption,
    checked_url,
    fetch_time,
    print_records,
)
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, print_table, say, warn
from scrapegate.pipeline_assets.lookup.keys import describe_place, is_url
from scrapegate.pipeline_assets.repair.new_incident import add_incident
from scrapegate.resources.fixtures.incidents import incident_folders, run_incident
from scrapegate.resources.parsing.saved_pages import find_source, read_body
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

fixture = typer.Typer(no_args_is_help=True, help="Keep pages that once went wrong, and test them offline.")


@fixture.command()
def add(
    source_name: SourceArgument,
    name: Annotated[str, typer.Option("--name", help="What happened, like price_moved.")],
    place: Annotated[
        str | None, typer.Argument(metavar="[PAGE]", help="A saved page's file, or an archived page's URL.")
    ] = None,
    key: Annotated[
        str | None, typer.Option(help="Take the archived page of the record with this key.")
    ] = None,
    day: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="Default: the newest.")] = None,
    tile: Annotated[str | None, typer.Option(help="Look only in this tile's archive.")] = None,
    url: UrlOption = "",
    fetched_at: FetchedAtOption = None,
    kind: KindOption = None,
    expect: Annotated[
        list[str] | None,
        typer.Option(
            metavar="FIELD=VALUE", help="The right value or status, where today's reading is wrong."
        ),
    ] = None,
    note: Annotated[str, typer.Option(help="A sentence on what happened.")] = "",
) -> None:
    """Turn a saved or archived page into an incident, with its expected values and no credentials."""
    project = Project.current()
    source = find_source(project, source_name)
    if key is not None and place is None:
        page = _archived_page(project, source, tile, day.date() if day else None, key=key)
    elif key is not None or not (place := place or url):
        raise UsageError(
            "Say which page, with one of: a saved page's file, an archived page's URL, or --key."
        )
    elif is_url(place):
        page = _archived_page(project, source, tile, day.date() if day else None, url=place)
    else:
        page = Page(read_body(Path(place)), checked_url(url), fetched_at=fetch_time(fetched_at))
    added = add_incident(project, source, source_name, name, page, kind, expect or (), note)
    print_records(added.records)
    redaction = " Credentials were taken out of its page or URL." if added.was_redacted else ""
    say(f"Added {added.folder}.{redaction}")
    if added.failing:
        say(f"It fails until the source file reads {', '.join(added.failing)} as expected.", "yellow")
    else:
        say("It expects today's reading. Check that against the page, and correct incident.yaml if need be.")


def _archived_page(
    project: Project, source: Source, tile: str | None, day: date | None, key: str = "", url: str = ""
) -> Page:
    # Saved pages and `fixture test` start a tenth of a second sooner without DuckDB and the archive.
    from scrapegate.pipeline_assets.lookup.finder import open_finder

    with open_finder(project.store, source) as finder:
        found = finder.page_at_url(url, tile, day) if url else finder.page_of_record(key, tile, day)
    if found:
        return found.page
    archive = f"The archive of {describe_place(source, tile, day)}"
    if url:
        raise UsageError(f"{archive} has no page at that URL. Copy it from a record's `_url`.")
    raise UsageError(f"{archive} has no page with the key {key!r}. Give the page's URL instead.")


@fixture.command()
def test(
    names: Annotated[list[str] | None, typer.Argument(metavar="[NAME]...", help="Default: all.")] = None,
    as_json: AsJson = False,
) -> None:
    """Read each incident's page with today's source file. Exits 1 if a field differs."""
    project = Project.current()
    folders = {each.name: each for each in incident_folders(project)}
    if not folders:
        raise UsageError(
            f"There are no incidents in {project.home / 'fixtures'}. Add one with `fixture add`."
        )
    names = [Path(name).name for name in names or folders]
    if unknown := [name for name in names if name not in folders]:
        raise UsageError(f"There is no incident {unknown[0]!r}. {choose_from(unknown[0], folders)}")
    results, broken = [], 0
    for name in names:
        try:
            results += [(name, each) for each in run_incident(project, folders[name])]
        except UsageError as error:
            warn(f"{name} could not be run: {error}")
            broken += 1
    failed = sum(not each.passed for _, each in results)
    if as_json:
        for name, each in results:
            print_json({"incident": name, **each._asdict()})
    else:
        rows = [
            (
                name,
                each.field,
                "passed" if each.passed else "FAILED",
                each.expected,
                "" if each.passed else each.got,
            )
            for name, each in results
        ]
        print_table(("incident", "field", "result", "expected", "got"), rows)
        summary = f"{len(results) - failed} passed, {failed} failed"
        if broken:
            summary += f", {broken} could not be run"
        say(f"Incidents: {len(names)}. Results: {summary}.", "red" if failed or broken else "green")
    if broken or failed:
        raise typer.Exit(UsageError.exit_status if broken else 1)
