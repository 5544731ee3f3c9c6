"""The sensors that send the alerts which no run can send itself."""

import dagster as dg

from scrapegate.errors import SourceConfigError
from scrapegate.pipeline_assets.defs.alerting import has_more_to_come
from scrapegate.pipeline_assets.defs.jobs import JOBS
from scrapegate.pipeline_assets.defs.liveness import fail_dead_runs, lock_name, step_has_begun
from scrapegate.pipeline_assets.defs.names import REQUESTED_TAG, Names
from scrapegate.pipeline_assets.defs.partitions import days_and_tiles
from scrapegate.pipeline_assets.health.alerts.notifier import Notifier
from scrapegate.pipeline_assets.health.alerts.state import SourceRun
from scrapegate.pipeline_assets.health.alerts.tracker import AlertTracker, trackers_for
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.resources import clock
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

_CHECK_SECONDS = 300
_DEAD_RUNS_SECONDS = 30


def alert_sensors(project: Project, names: Names) -> list[dg.SensorDefinition]:
    """Like a run, each reads the source files as they are now, and not as they were when the daemon started."""

    on = dg.DefaultSensorStatus.RUNNING

    @dg.sensor(name=names.shared("alerts_check"), minimum_interval_seconds=_CHECK_SECONDS, default_status=on)
    def alerts_check(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Alerts of missed runs, stale data and source files that do not load, and retries failed alerts."""
        failures: list[str] = []
        notifier = Notifier(failures.append)
        notifier.check_sources(trackers_for(project, *project.sources(), with_gone=True))
        if failures:
            raise dg.Failure("\n".join(failures))
        return dg.SkipReason("; ".join(message.title for _, message in notifier.sent) or "Nothing new.")

    @dg.sensor(
        name=names.shared("alerts_killed_runs"),
        minimum_interval_seconds=_DEAD_RUNS_SECONDS,
        default_status=on,
    )
    def alerts_killed_runs(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Fails the runs whose process has died, which would otherwise keep their place in the queue."""
        dead = fail_dead_runs(project, context.instance)
        for run in dead:
            Notifier(context.log.error).check_sources(
                trackers_for(project, *_sources_of(project, names, run))
            )
        return dg.SkipReason(f"Runs that had died: {len(dead)}.")

    @dg.run_failure_sensor(name=names.shared("alerts_failed_runs"), default_status=on)
    def alerts_failed_runs(context: dg.RunFailureSensorContext) -> None:
        """Alerts of runs that failed without saying so themselves: those that could not start, or were killed."""
        run, notifier = context.dagster_run, Notifier(context.log.error)
        sources, broken = _sources_of(project, names, run)
        if not step_has_begun(project, run):
            for source in sources:
                tracker = AlertTracker(project, source.name, source)
                notifier.run_ended(tracker, _unstarted(run, names, source), _error_of(context))
            notifier.check_sources(trackers_for(project, [], broken))
        elif not has_more_to_come(run):
            # If the run sent its own message, nothing is left to send.
            notifier.check_sources(trackers_for(project, sources, broken))

    return [alerts_check, alerts_killed_runs, alerts_failed_runs]


def _sources_of(
    project: Project, names: Names, run: dg.DagsterRun
) -> tuple[list[Source], dict[str, SourceConfigError]]:
    """Those whose own job the run is, or whose own assets it selects. A user's asset beside them does not count."""
    sources, broken = [], {}
    for name in project.source_files():
        jobs, keys = (
            {names.of_source(name, each) for each in JOBS},
            {names.asset_key(name, each) for each in Stage},
        )
        if run.job_name in jobs or not keys.isdisjoint(run.asset_selection or ()):
            try:
                sources.append(project.source(name))
            except SourceConfigError as error:
                broken[name] = error
    return sources, broken


def _unstarted(run: dg.DagsterRun, names: Names, source: Source) -> SourceRun:
    today = clock.today(source.timezone)
    days, tiles = days_and_tiles(run.tags, list(source.tiles), today)
    fetches = REQUESTED_TAG in run.tags or (
        days[-1] == today and names.asset_key(source.name, Stage.RAW_PAGES) in (run.asset_selection or ())
    )
    return SourceRun(lock_name(run.run_id), tuple(tiles), days[0], days[-1], fetches)


def _error_of(context: dg.RunFailureSensorContext) -> str:
    error = getattr(context.failure_event.event_specific_data, "error", None)
    return f"It could not start: {error.message if error else context.failure_event.message}"
