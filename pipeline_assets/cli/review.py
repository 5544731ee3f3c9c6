"""`accept` and `approve`."""

import getpass
import sys
from collections import Counter
from datetime import date
from typing import TYPE_CHECKING, Annotated

import typer

from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.cli.deliver import deliver_and_print
from scrapegate.pipeline_assets.cli.launching import Launch, gravest, launch_and_print
from scrapegate.pipeline_assets.cli.options import SourceName, Who, day_option, load_sources
from scrapegate.pipeline_assets.cli.output import (
    HELD,
    AsJson,
    print_json,
    print_tile_table,
    say,
    warn,
    wrapped,
)
from scrapegate.resources.project import Project
from scrapegate.wording import counted, listed

if TYPE_CHECKING:
    from scrapegate.pipeline_assets.operations.accepting import AcceptancePlan


def accept(
    source: Annotated[
        str | None, typer.Argument(metavar="[SOURCE]", help="With --cause, the default is every source.")
    ] = None,
    tiles: Annotated[
        list[str] | None, typer.Argument(metavar="[TILE]...", help="The tiles that are held.")
    ] = None,
    causes: Annotated[
        list[str] | None,
        typer.Option(
            "--cause",
            metavar="NAME",
            help="All that this cause holds, as `status` names it. Can be repeated.",
        ),
    ] = None,
    reason: Annotated[str | None, typer.Option(help="Why the change is real.")] = None,
    day: Annotated[date | None, day_option("--day", "By default, each tile's latest day.")] = None,
    dry_run: Annotated[
        bool, typer.Option("--dry-run", help="Show what would be published, and write nothing.")
    ] = False,
    yes: Annotated[bool, typer.Option("--yes", help="With --cause, do not ask at a terminal.")] = False,
    who: Who = None,
    as_json: AsJson = False,
) -> None:
    """Publish held days whose change is real, and let such a change pass from now on."""
    from scrapegate.checks.judging.review import required_reason
    from scrapegate.pipeline_assets.operations.accepting import plan_acceptance, record_acceptance

    if not (tiles or causes):
        raise UsageError(
            "Name a source and its tiles, or give --cause. `scrapegate status` shows what is held."
        )
    if reason is None and not dry_run:
        raise UsageError("Say why the change is real with --reason, or look first with --dry-run.")
    why = "" if dry_run else required_reason(reason or "")
    project = Project.current()
    sources, broken = load_sources(project, source)
    plan = plan_acceptance(project, sources, tiles or (), causes or (), day, dry_run)
    if not as_json:
        _print_plan(plan, dry_run)
    elif dry_run:
        for each in plan.days:
            print_json(each.preview())
    for cause, count in Counter(each.cause for each in plan.left).items():
        names = listed([f"{each.source} {each.tile}" for each in plan.left if each.cause == cause], 3)
        warn(
            f"Not accepted: {counted(count, 'tile')} with another cause too ({names}). That takes --cause {cause}"
        )
    statuses = [broken, HELD if plan.left else 0]
    if not dry_run:
        # Tiles that were named have been chosen already. Those of a cause may come as a surprise.
        if causes and not (yes or as_json) and sys.stdin.isatty() and sys.stdout.isatty():
            typer.confirm(f"Publish {counted(len(plan.days), 'tile')}?", abort=True)
        to_judge = record_acceptance(project, plan, who or getpass.getuser(), why)
        launches = [Launch(each, *reviewed) for each in sources for reviewed in to_judge.get(each.name, ())]
        statuses.append(launch_and_print(project, "judge", launches, as_json))
    raise typer.Exit(gravest(statuses))


def _print_plan(plan: "AcceptancePlan", dry_run: bool) -> None:
    previews = [each.preview() for each in plan.days]
    rows, now = (sum(each.rows for each in previews), sum(each.published_rows for each in previews))
    verb = "would publish" if dry_run else "publishes"
    say(
        f"Accepting {counted(len(previews), 'tile')} {verb} {counted(rows, 'row')} in place of {now:,}.\n",
        bold=True,
    )
    print_tile_table(
        ["Source", "Tile", "Day", "Rows", "Before", "Added", "Removed", "Changed"],
        [
            [
                each.source,
                each.tile,
                each.day,
                each.rows,
                each.published_rows,
                each.added,
                each.removed,
                each.changed,
            ]
            for each in previews
        ],
    )
    say()
    waived = [reason for each in plan.days for reason in each.waived]
    for cause, count in Counter(each.cause for each in waived).items():
        example = next(each for each in waived if each.cause == cause)
        say(f"It waives {cause}{f' in {count:,} tiles, such as' if count > 1 else ''}:")
        say("\n".join(wrapped(f"{example.sentence} {example.evidence}", 2)))
    if short := sum(any(one.check == "completeness" for one in each.waived) for each in plan.days):
        lacking = (
            f"Accepting does not fetch what the crawl missed in {counted(short, 'tile')}. A new run may."
        )
        say("\n".join(wrapped(lacking)), "yellow")
    if later := [each.tile for each in previews if each.later_day]:
        say(f"`records` keeps the later rows of {listed(later, 5)}.")
    say()


def approve(
    source: SourceName,
    templates: Annotated[
        list[str], typer.Argument(metavar="TEMPLATE...", help="The ids that the `templates` check gives.")
    ],
    reason: Annotated[str, typer.Option(help="What you checked.")] = "",
    who: Who = None,
    as_json: AsJson = False,
) -> None:
    """Approve page layouts that you have reviewed, and release their records."""
    from scrapegate.pipeline_assets.operations.review import approve_template

    project = Project.current()
    loaded = project.source(source)
    reviewed = approve_template(project, loaded, templates, who or getpass.getuser(), reason)
    if not reviewed.days:
        from scrapegate.pipeline_assets.delivery.published_file import refresh

        refresh(project, loaded)
        if not as_json:
            for template in templates:
                say(f"{source}: template {template} is approved, and no record waits for it.")
        raise typer.Exit(deliver_and_print(project, loaded, as_json))
    raise typer.Exit(launch_and_print(project, "judge", [Launch(loaded, *reviewed)], as_json))
