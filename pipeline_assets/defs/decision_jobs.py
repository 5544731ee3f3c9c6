"""`accept`, `approve` and `reparse --accept` as jobs, for the Launchpad of the Dagster UI."""

from collections.abc import Iterator
from datetime import date

import dagster as dg
from pydantic import Field

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs.events import Event
from scrapegate.pipeline_assets.defs.execution import execute
from scrapegate.pipeline_assets.defs.resource import ScrapegateResource, connect_to_draft
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.operations.accepting import DaysToJudge
from scrapegate.pipeline_assets.operations.review import (
    accept_day,
    accept_edit,
    approve_template,
    archived_days,
)
from scrapegate.pipeline_assets.stages.run import GATE_STAGES, REPARSE_STAGES
from scrapegate.source.model import Source


class DecisionConfig(dg.Config):
    source: str = Field(description="The source's name.")
    who: str = Field(description="Your name, for the record.")
    reason: str = Field(description="Why, for the record.")


class AcceptConfig(DecisionConfig):
    tile: str = Field(description="The tile that is held.")
    day: str | None = Field(None, description="The day, as YYYY-MM-DD. By default, the tile's latest.")


class ApproveConfig(DecisionConfig):
    template: str = Field(description="The template's id, as the `templates` check gives it.")


def _publish(
    context: dg.OpExecutionContext, resource: ScrapegateResource, source: Source, reviewed: DaysToJudge
) -> Iterator[Event]:
    if reviewed.days:
        yield from execute(context, resource, source, reviewed.days, reviewed.tiles, GATE_STAGES, CHECKS)
    else:
        refresh(resource.project, source, connect_to_draft)


@dg.op(out={})
def accept_held_day(
    context: dg.OpExecutionContext, config: AcceptConfig, scrapegate: dg.ResourceParam[ScrapegateResource]
) -> Iterator[Event]:
    source = scrapegate.project.source(config.source)
    try:
        day = date.fromisoformat(config.day) if config.day else None
    except ValueError:
        raise UsageError(f"day is {config.day!r}. Write it like 2026-11-09.") from None
    reviewed = accept_day(scrapegate.project, source, config.tile, day, config.who, config.reason)
    yield from _publish(context, scrapegate, source, reviewed)


@dg.op(out={})
def approve_waiting_template(
    context: dg.OpExecutionContext, config: ApproveConfig, scrapegate: dg.ResourceParam[ScrapegateResource]
) -> Iterator[Event]:
    source = scrapegate.project.source(config.source)
    reviewed = approve_template(scrapegate.project, source, config.template, config.who, config.reason)
    yield from _publish(context, scrapegate, source, reviewed)


@dg.op(out={})
def accept_source_edit(
    context: dg.OpExecutionContext, config: DecisionConfig, scrapegate: dg.ResourceParam[ScrapegateResource]
) -> Iterator[Event]:
    project, source = scrapegate.project, scrapegate.project.source(config.source)
    accept_edit(project, source, config.who, config.reason)
    archived = {tile: days for tile, days in archived_days(project, source).items() if days}
    if not archived:
        raise UsageError(f"Nothing is archived for {source.name} yet, so there is nothing to read again.")
    days = sorted({day for each in archived.values() for day in each})
    yield from execute(context, scrapegate, source, days, list(archived), REPARSE_STAGES, CHECKS)


@dg.job(
    name="accept_edit",
    description="Lets an edited source file change published values, and re-parses every day.",
)
def accept_edit_job() -> None:
    accept_source_edit()


@dg.job(description="Publishes a held day whose change is real, and lets such a change pass from now on.")
def accept() -> None:
    accept_held_day()


@dg.job(description="Approves a page layout that has been reviewed, and releases its records.")
def approve() -> None:
    approve_waiting_template()
