"""The body of a Dagster run: the stages for its partitions, their events, the published file and its end."""

import traceback
from collections.abc import Collection, Generator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from datetime import date

import dagster as dg

from scrapegate.checks.judging.registry import CHECKS
from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.defs.alerting import alert_at_end, alert_on_error, has_more_to_come
from scrapegate.pipeline_assets.defs.colours import RunColours
from scrapegate.pipeline_assets.defs.delivering import run_delivery
from scrapegate.pipeline_assets.defs.events import Event, RunEvents
from scrapegate.pipeline_assets.defs.hold_metadata import links_to_holds
from scrapegate.pipeline_assets.defs.liveness import lock_name
from scrapegate.pipeline_assets.defs.names import CELERY_TASK_TAG, Names
from scrapegate.pipeline_assets.defs.partitions import partition_key, show_tiles
from scrapegate.pipeline_assets.defs.refreshing import RefreshTimer
from scrapegate.pipeline_assets.defs.resource import connect_to_draft
from scrapegate.pipeline_assets.defs.retries import first_try, forbid_retry, launch_of, requested_on
from scrapegate.pipeline_assets.defs.step import Step, Terminal, plain_failures
from scrapegate.pipeline_assets.delivery.published_file import refresh
from scrapegate.pipeline_assets.health.alerts.state import SourceRun
from scrapegate.pipeline_assets.health.assessing import discovery_health
from scrapegate.pipeline_assets.health.source import vanished_tiles
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.context import SourceContext
from scrapegate.pipeline_assets.stages.discover import discover_tiles, unknown_tiles
from scrapegate.pipeline_assets.stages.memory import turn_to_compute
from scrapegate.pipeline_assets.stages.result import DayResult, health_after
from scrapegate.pipeline_assets.stages.run import NO_RECORDS, Stage, repair_source, run_tiles
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import DamagedObject
from scrapegate.wording import listed, printable

_PROBLEMS_SHOWN = 20


@dataclass(frozen=True)
class Work:
    """What a run is asked to do."""

    tiles: Sequence[str]
    days: Sequence[date]
    stages: Collection[Stage]
    checks: Collection[str] = tuple(CHECKS)
    # Whether publishing a held day first reads it again, if the source file has changed since.
    rereads_held: bool = False
    # In a scheduled run, the tiles that the schedule has shared out among its runs.
    scheduled: Sequence[str] = ()
    # Whether it is for all of a source that discovers its tiles, and so for those that Dagster does not know yet.
    takes_new: bool = False
    # Whether it ends with a delivery, if the source has a warehouse.
    delivers: bool = True


def execute(
    context: dg.OpExecutionContext,
    names: Names,
    project: Project,
    source: str,
    work: Work,
    terminal: Terminal = Terminal(),  # noqa: B008
) -> Generator[Event, None, set[Stage]]:
    """Returns the stages that it materialised for some partition.

    Raises `Failure` at the end if any tile was held or crashed, once its neighbours have published.
    """
    partitions = [partition_key(day, tile) for day in work.days for tile in work.tiles]
    with plain_failures(), RunColours(context, names, project, source, partitions, work.stages) as colours:
        step = Step(context, names, project, terminal.source or project.source(source), terminal)
        first = first_try(context.instance, context.run)
        with SourceContext(
            project,
            step.source,
            project.store,
            step.progress(),
            first.run_id,
            terminal.rows,
            launch_of(first),
        ) as shared:
            step = _with_discovered(step, work, shared)
            results = yield from _run(step, work, shared, RunEvents(step, colours, work.checks))
    # Days with nothing archived are no fault. It is one to ask only for days that have not been read yet.
    unread = [each for each in results if each.gap == NO_RECORDS]
    only_gaps = all(each.verdict is TileState.NEVER_RAN for each in results)
    fail_for(step, unread if only_gaps else [each for each in results if each.verdict.is_failure])
    return {stage for stage, done in colours.materialised.items() if done}


def _with_discovered(step: Step, work: Work, shared: SourceContext) -> Step:
    """A run that fetches all of today first looks for the source's tiles. Its crawls then go on in the same session."""
    context, source = step.context, step.source
    if not source.discover:
        return step
    today = requested_on(context.instance, context.run, source.timezone)
    if _takes_new(work) and Stage.RAW_PAGES in work.stages and today in work.days:
        run = SourceRun(lock_name(context.run_id), tuple(source.tiles), today, today, fetches=True)
        with alert_on_error(step.project, source, run, context.log.error):
            discover_tiles(shared, today)
        for sentence in unknown_tiles(shared.source):
            context.log.warning(printable(sentence))
            step.terminal.on_warning(sentence)
    show_tiles(context.instance, step.names.tile_partitions(source.name), shared.source.tile_list)
    return replace(step, source=shared.source)


def _takes_new(work: Work) -> bool:
    """A schedule may need many runs. The last takes the tiles that none was given."""
    return work.scheduled[-1] in work.tiles if work.scheduled else work.takes_new


def _run(
    step: Step, work: Work, shared: SourceContext, events: RunEvents
) -> Generator[Event, None, list[TileHealth]]:
    context, project, source, stages = step.context, step.project, step.source, work.stages
    today = requested_on(context.instance, context.run, source.timezone)
    # A command or a schedule may need many runs. The last speaks for the tiles that have vanished.
    is_last = _takes_new(work) if work.scheduled else not has_more_to_come(context.run)
    tiles = _tiles_in_file(step, work) if stages or work.checks else []
    # Checks that are run on their own need the verdict, just as the manifest does.
    needed = {*stages, *([Stage.MANIFEST] if work.checks else [])}
    fetches, timer = Stage.RAW_PAGES in stages and today in work.days, RefreshTimer()
    with alert_at_end(step, work.days, tiles, fetches) as results:
        with shared:
            for result in run_tiles(shared, tiles, work.days, needed, today, work.rereads_held):
                if result:
                    results.append((yield from _report(step, events, result)))
                    timer.tile_ended()
                more_to_come = len(shared.unfinished) > bool(result)
                if fetches and Stage.PUBLISHED in stages and more_to_come and timer.is_due(busy=bool(result)):
                    # Whatever is wrong comes again at the end, when it can be repaired or reported.
                    with timer.refreshing(), suppress(ScrapegateError, OSError):
                        yield from events.finish(_refresh(step))
                        events = RunEvents(step, events.colours, events.checks)
        if Stage.RECORDS in stages and Stage.PUBLISHED in stages and is_last:
            for health in [*vanished_tiles(project.store, source), *discovery_health(source)]:
                results.append(health)
                context.log.error(_sentence(health))
                step.terminal.on_result(health)
        yield from events.finish(refresh_file(step) if Stage.PUBLISHED in stages else None)
        undelivered = (yield from run_delivery(step)) if work.delivers and source.deliver else []
    return results + undelivered


def _report(step: Step, events: RunEvents, result: DayResult) -> Generator[Event, None, TileHealth]:
    health = health_after(step.project.store, step.source, result)
    yield from events.add(result, health)
    _log(step.context.log, result, health)
    # A tile that has lost its link is shown once, at the end, with the one step that it needs.
    if not (result.fetched and step.source.tile_list.vanished_on(result.tile)) or result.error:
        step.terminal.on_result(health)
    # Dagster keeps the variables of the frame that first makes an event, so `del` would not free these.
    result.day_rows = result.judged = None
    return health


def _tiles_in_file(step: Step, work: Work) -> list[str]:
    """The source file may have lost or gained tiles since Dagster loaded it. A schedule's run takes the new ones."""
    in_file, log = step.source.tiles, step.context.log
    known = set(work.scheduled or work.tiles)
    new = [tile for tile in in_file if tile not in known] if _takes_new(work) else []
    if gone := [tile for tile in work.tiles if tile not in in_file]:
        log.warning(f"Left out, since they are no longer in {step.source.path.name}: {listed(gone, 20)}.")
    if new and work.takes_new:
        log.info(f"New tiles: {listed(new, 20)}.")
    elif new:
        log.warning(
            f"Reload the definitions to see these new tiles, which this run takes too: {listed(new, 20)}."
        )
    return [tile for tile in work.tiles if tile in in_file] + new


def refresh_file(step: Step) -> int | None:
    """Rebuilds the published file, and returns how many records it has.

    That reads days which the run did not, so any damaged one is repaired first.
    """
    project, source = step.project, step.source
    try:
        return _refresh(step)
    except DamagedObject:
        with SourceContext(project, source, project.store) as shared:
            for result in repair_source(shared):
                _log(step.context.log, result, health_after(project.store, source, result))
        return _refresh(step)


def _refresh(step: Step) -> int | None:
    # Nobody reads a worker's copy. In a cluster, `scrapegate rebuild` makes the file where it is wanted.
    if CELERY_TASK_TAG in step.context.run.tags:
        return None
    with turn_to_compute():
        return refresh(step.project, step.source, connect_to_draft).records


def _place(health: TileHealth) -> str:
    return f"{health.source}, tile {health.tile}, {health.day}"


def _sentence(health: TileHealth) -> str:
    reasons = [f"{each['check']}: {each['reason']}" for each in health.failed + health.warnings]
    return printable(" ".join([f"{_place(health)}: {health.verdict.label}.", *reasons, health.note]).rstrip())


def _headline(health: TileHealth) -> str:
    """The UI cuts a long error short, and the links that settle a hold come after it. The log has the rest."""
    if health.verdict is not TileState.HELD:
        return _sentence(health)
    reasons = (f"{each.check}: {each.sentence}" for each in health.failures)
    return printable(" ".join([f"{_place(health)}: {health.verdict.label}.", *reasons]))


def _log(log: dg.DagsterLogManager, result: DayResult, health: TileHealth) -> None:
    """`scrapegate ui` and `scrapegate worker` show the log in their terminal."""
    if result.error and not isinstance(result.error, ScrapegateError):
        log.error(
            printable(f"{_place(health)} crashed.\n{''.join(traceback.format_exception(result.error))}")
        )
    elif result.error:
        log.error(printable(f"{_place(health)} stopped: {health.error}"))
    elif health.verdict.is_failure:
        log.error(_sentence(health))
    elif health.gap:
        log.warning(_sentence(health))


def fail_for(step: Step, problems: Sequence[TileHealth]) -> None:
    """Fails the run if there are any. Only a crash is worth a retry."""
    if not problems:
        return
    sentences = [_headline(each) for each in problems[:_PROBLEMS_SHOWN]]
    if len(problems) > _PROBLEMS_SHOWN:
        sentences.append(f"And {len(problems) - _PROBLEMS_SHOWN} more.")
    crashed = any(each.verdict is TileState.CRASHED for each in problems)
    if not crashed:
        forbid_retry(step.context.instance, step.context.run)
    raise dg.Failure("\n".join(sentences), links_to_holds(step.names, problems), allow_retries=crashed)
