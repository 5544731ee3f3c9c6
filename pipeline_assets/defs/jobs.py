"""A source's jobs and its schedule."""

from collections.abc import Iterator
from typing import Any

import dagster as dg

from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.pipeline_assets.defs.names import DELIVERED, REQUESTED_TAG, SOURCE_TAG, Names
from scrapegate.pipeline_assets.defs.outlines import Outline
from scrapegate.pipeline_assets.defs.partitions import PARTITIONS_A_RUN, range_tags
from scrapegate.pipeline_assets.stages.run import ALL_STAGES, GATE_STAGES, REPARSE_STAGES
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.source.cron import with_steps_listed

JOBS = {
    "run": (ALL_STAGES, "Fetches today's tiles, reads them, checks them and publishes those that pass."),
    "reparse": (REPARSE_STAGES, "Reads archived days through today's source file. It makes no request."),
    "judge": (GATE_STAGES, "Judges the stored records again, and publishes those that pass."),
}
# In a full queue, every source gets one scheduled run before any gets a second, and before any backfill.
_FIRST = {"dagster/priority": "1"}


def source_jobs(names: Names, outline: Outline) -> list[Any]:
    source, last = outline.name, [DELIVERED] if outline.delivers else []
    return [
        dg.define_asset_job(
            names.of_source(source, purpose),
            dg.AssetSelection.assets(*(names.asset_key(source, each) for each in [*sorted(stages), *last])),
            description=description,
            run_tags={SOURCE_TAG: source},
            # Each has one step, which a second process would only delay.
            executor_def=dg.in_process_executor,
        )
        for purpose, (stages, description) in JOBS.items()
    ]


def source_schedule(project: Project, names: Names, outline: Outline, cron: str) -> dg.ScheduleDefinition:
    @dg.schedule(
        with_steps_listed(cron),
        name=names.of_source(outline.name, "schedule"),
        job_name=names.of_source(outline.name, "run"),
        execution_timezone=outline.timezone,
        default_status=dg.DefaultScheduleStatus.RUNNING,
        description=f"Runs every tile of {outline.name} for the day.",
    )
    def schedule() -> Iterator[dg.RunRequest | dg.SkipReason]:
        if not _is_scheduled(project, outline.name):
            yield dg.SkipReason("The source file, or its schedule, has been removed. Reload the definitions.")
            return
        # The day of the request and not of the tick, which a daemon that was down may be catching up on.
        today = clock.today(outline.timezone)
        requested = {REQUESTED_TAG: today.isoformat()}
        if outline.discovers:
            # It names no partitions, since only the run will know them.
            yield dg.RunRequest(today.isoformat(), tags=requested | _FIRST)
        for number, tags in enumerate(
            range_tags(outline.tiles, outline.tiles, today, today, PARTITIONS_A_RUN)
        ):
            yield dg.RunRequest("..".join(tags.values()), tags=tags | requested | ({} if number else _FIRST))

    return schedule


def _is_scheduled(project: Project, source: str) -> bool:
    try:
        return project.source(source).schedule is not None
    except SourceConfigError:
        return True  # Its run fails, and says why.
    except UsageError:
        return False
