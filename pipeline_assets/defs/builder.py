"""All the Dagster definitions of one project."""

import os
import warnings
from collections.abc import Sequence

import dagster as dg

from scrapegate.config.paths import local_path
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs.assets import source_assets, source_file_asset
from scrapegate.pipeline_assets.defs.decision_jobs import decision_jobs
from scrapegate.pipeline_assets.defs.jobs import source_jobs, source_schedule
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.defs.outlines import Outline, load_outlines
from scrapegate.pipeline_assets.defs.resource import PublishedFileResource, ScrapegateResource
from scrapegate.pipeline_assets.defs.sensors import alert_sensors
from scrapegate.pipeline_assets.defs.step import Terminal
from scrapegate.pipeline_assets.defs.sync import sync_job, sync_sensor
from scrapegate.pipeline_assets.stages.result import describe_error
from scrapegate.resources.project import Project


def build_definitions(
    home: str | os.PathLike[str], key_prefix: str | Sequence[str] | None = None
) -> dg.Definitions:
    """The assets, checks, jobs, schedules, sensors and resources of the project in the folder `home`.

    Merge them with your own `Definitions`. `key_prefix` goes before every asset key and every name.
    """
    project = Project(local_path(os.fspath(home), "home").expanduser().resolve())
    if not (project.home / "sources").is_dir():
        raise UsageError(
            f"There is no folder {project.home / 'sources'}. `home` is the folder that has sources/."
        )
    return _definitions(project, Names.for_embedding(key_prefix))


def project_definitions(project: Project) -> dg.Definitions:
    """For a code location that has nothing else. There, a run launched from an asset needs no second process."""
    return dg.Definitions.merge(
        _definitions(project, Names()), dg.Definitions(executor=dg.in_process_executor)
    )


def source_job(
    project: Project, names: Names, outline: Outline, purpose: str, terminal: Terminal
) -> dg.JobDefinition:
    """One job, without the cost of defining the project's other sources."""
    parts = _source_definitions(project, names, outline, terminal), _project_resource(names, project)
    return dg.Definitions.merge(*parts).resolve_job_def(names.of_source(outline.name, purpose))


def _source_definitions(
    project: Project, names: Names, outline: Outline, terminal: Terminal
) -> dg.Definitions:
    """The source's assets, jobs and schedule."""
    # Partitioned checks are a preview, which is why Dagster is pinned.
    with warnings.catch_warnings(action="ignore", category=dg.PreviewWarning):
        return dg.Definitions(
            assets=[source_assets(names, outline, terminal)],
            jobs=source_jobs(names, outline),
            schedules=[source_schedule(project, names, outline, outline.schedule)]
            if outline.schedule
            else [],
        )


def _project_resource(names: Names, project: Project) -> dg.Definitions:
    return dg.Definitions(resources={names.resource_key: ScrapegateResource(home=str(project.home))})


def _definitions(project: Project, names: Names) -> dg.Definitions:
    """A source that cannot be loaded or defined gets an asset that says why, and the others load as usual."""
    outlines, parts = {each.name: each for each in load_outlines(project)}, []
    for name, outline in outlines.items():
        try:
            parts += [_source_definitions(project, names, outline, Terminal())] if outline.has_loaded else []
        except Exception as error:
            outlines[name] = Outline(
                name, error=f"Dagster refuses the source {name}: {describe_error(error)}"
            )
    sync = sync_job(names, outlines)
    shared = dg.Definitions(
        assets=[source_file_asset(names, each) for each in outlines.values() if each.error],
        jobs=[*decision_jobs(names), sync],
        sensors=[*alert_sensors(project, names), sync_sensor(project, names, outlines, sync)],
        # Only a user's own assets would ask for these, and each adds to every job's size.
        resources={
            names.duckdb_key(name): PublishedFileResource.at(project.published_file(name))
            for name in outlines
            if names.embedded
        },
    )
    return dg.Definitions.merge(*parts, shared, _project_resource(names, project))
