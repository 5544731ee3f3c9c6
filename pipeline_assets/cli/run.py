"""`run` and `reparse`."""

import getpass
from datetime import date
from typing import Annotated

import typer

from scrapegate.crawl.plan import nothing_to_crawl
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.alerts import load_and_alert
from scrapegate.pipeline_assets.cli.deliver import deliver_and_print
from scrapegate.pipeline_assets.cli.launching import Launch, gravest, launch_and_print, print_result
from scrapegate.pipeline_assets.cli.options import AnySource, SomeTiles, SourceName, Who, day_option
from scrapegate.pipeline_assets.cli.output import HELD, AsJson, warn
from scrapegate.pipeline_assets.health.groups import with_cause
from scrapegate.pipeline_assets.health.source import gone_source_health, project_health, vanished_tiles
from scrapegate.pipeline_assets.health.tile import DELIVERY
from scrapegate.resources import clock
from scrapegate.resources.project import Project, chosen_tiles
from scrapegate.resources.store.ledger import ledger_keys
from scrapegate.source.definition import Source
from scrapegate.source.discovery import DISCOVERY
from scrapegate.wording import one_line


def run(
    source: AnySource = None,
    tiles: SomeTiles = None,
    cause: Annotated[
        str | None, typer.Option(metavar="NAME", help="Only the tiles that `status` shows with this cause.")
    ] = None,
    rows: Annotated[
        str | None,
        typer.Option(
            metavar="FILE",
            help="Your own scraper's JSON Lines, CSV or Parquet, in place of a crawl.",
        ),
    ] = None,
    incomplete: Annotated[
        str, typer.Option(metavar="REASON", help="The scraper of --rows stopped early, so hold the day.")
    ] = "",
    as_json: AsJson = False,
) -> None:
    """Fetch, check and publish today's tiles, as a Dagster run that the UI shows."""
    project, requested_at = Project.current(), clock.now()
    if rows is not None and (source is None or cause or len(tiles or ()) > 1):
        raise UsageError(
            "A file of rows is for one tile. Write `scrapegate run SOURCE --rows FILE [--tile T]`."
        )
    if incomplete and rows is None:
        raise UsageError("--incomplete says something of the file of --rows. Add that, or leave it out.")
    sources, status = load_and_alert(project, source)
    if rows is not None and sources:
        from scrapegate.pipeline_assets.cli.rows import given_rows

        loaded, tile, given = given_rows(project, sources[0], rows, tiles[0] if tiles else None, incomplete)
        today = [clock.today(loaded.timezone)]
        raise typer.Exit(launch_and_print(project, "run", [Launch(loaded, [tile], today, given)], as_json))
    found = with_cause(project_health(project, source), cause) if cause else []
    caused = {(each.name, tile.tile) for each in found for tile in each.tiles}
    if undelivered := [each for each in sources if (each.name, DELIVERY) in caused]:
        raise typer.Exit(
            gravest([status, *(deliver_and_print(project, each, as_json) for each in undelivered)])
        )
    for each in sources:
        if not each.listing:
            # Fields that are written for pages, in a source that has never had rows, show a forgotten listing.
            is_wrong = source or (_reads_pages(each) and not ledger_keys(project.store, each.name))
            status = UsageError.exit_status if is_wrong else status
            warn(
                nothing_to_crawl(each)
                if is_wrong
                else f"{each.name} is left out: it gets its rows from --rows."
            )
    sources = [each for each in sources if each.listing]
    if tiles:
        sources = _with_tiles_asked_for(project, sources, tiles)
    if tiles and source is None:
        # Each tile need only be in one of the sources.
        for tile in tiles if sources else ():
            chosen_tiles(next((each for each in sources if tile in each.tiles), sources[0]), [tile])
        plans = [(each, [tile for tile in tiles if tile in each.tiles]) for each in sources]
    else:
        plans = [(each, chosen_tiles(each, tiles)) for each in sources]
    if cause:
        plans = [(each, [tile for tile in chosen if (each.name, tile) in caused]) for each, chosen in plans]
    launches = []
    for each, chosen in plans:
        discovers = each.discover and not tiles and (not cause or (each.name, DISCOVERY) in caused)
        if chosen or discovers:
            today = [clock.day_of(requested_at, each.timezone)]
            launches.append(Launch(each, [] if discovers else chosen, today))
    statuses = [launch_and_print(project, "run", launches, as_json)]
    for name in project.gone_sources():
        if source in (None, name):
            statuses += [print_result(each, as_json) for each in gone_source_health(project.store, name)]
    raise typer.Exit(gravest([status, *statuses]))


def _reads_pages(source: Source) -> bool:
    return any(
        each.kind not in ("column", "json") for spec in source.fields.values() for each in spec.anchors
    )


def _with_tiles_asked_for(project: Project, sources: list[Source], tiles: list[str]) -> list[Source]:
    """A tile that no source has may be new on its site, so it is looked for there."""
    if not set(tiles).difference(*(each.tiles for each in sources)):
        return sources
    return [_rediscovered(project, each, live=True) for each in sources]


def _rediscovered(project: Project, source: Source, live: bool) -> Source:
    if not source.discover:
        return source
    from scrapegate.pipeline_assets.stages.context import SourceContext
    from scrapegate.pipeline_assets.stages.discover import discover_tiles, replay_discovery

    with SourceContext(project, source, project.store) as work:
        if live:
            discover_tiles(work, clock.today(source.timezone))
            for problem in work.source.tile_list.problems:
                warn(f"{source.name}: {one_line(problem)}")
        else:
            replay_discovery(work)
    return work.source


def reparse(
    source: SourceName,
    first: Annotated[date | None, day_option("--from", "By default, the first archived day.")] = None,
    last: Annotated[date | None, day_option("--to", "By default, the last archived day.")] = None,
    tiles: SomeTiles = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would change, and write nothing.")
    ] = False,
    accept: Annotated[
        str | None, typer.Option(metavar="REASON", help="Let the edited source file change published values.")
    ] = None,
    who: Who = None,
    as_json: AsJson = False,
) -> None:
    """Read archived days through today's source file, with no request."""
    from scrapegate.pipeline_assets.operations.review import accept_edit, archived_days
    from scrapegate.pipeline_assets.stages.days_ahead import warm_up
    from scrapegate.pipeline_assets.stages.renames import follow_renames
    from scrapegate.resources.parsing.head_start import head_start

    project = Project.current()
    loaded = project.source(source)
    if dry_run and accept is not None:
        raise UsageError(
            "--dry-run writes nothing, so it cannot accept an edit. Look first, then use --accept."
        )
    if first and last and first > last:
        raise UsageError(f"--from {first} is after --to {last}. Swap them.")
    if not dry_run:
        loaded = _rediscovered(project, loaded, live=False)
        follow_renames(project, loaded)
    archived = archived_days(project, loaded, tiles)
    every_day = sorted({day for each in archived.values() for day in each})
    days = [day for day in every_day if (first or date.min) <= day <= (last or date.max)]
    if not days:
        held = (
            f"It has {every_day[0]} to {every_day[-1]}."
            if every_day
            else f"Start with `scrapegate run {source}`."
        )
        raise UsageError(f"The archive of {source} has no such day. {held}")
    chosen = [tile for tile, each in archived.items() if any(days[0] <= day <= days[-1] for day in each)]
    if dry_run:
        from scrapegate.pipeline_assets.cli.dry_run import show_dry_run

        status, vanished = (
            show_dry_run(project, loaded, chosen, days, as_json),
            vanished_tiles(project.store, loaded),
        )
        for each in vanished:
            warn(f"{source} {each.tile}: {one_line(each.failures[0].text)}")
        raise typer.Exit(gravest([status, HELD if vanished else 0]))
    if accept is not None:
        accept_edit(project, loaded, who or getpass.getuser(), accept)
    with head_start(project.store, loaded, chosen[0], days[0]) as workers:
        warm_up(loaded, len(days), workers)
        raise typer.Exit(launch_and_print(project, "reparse", [Launch(loaded, chosen, days)], as_json))
