"""Which partitions are red.

Dagster has no event for a failed partition. It paints one red if the last run that planned to materialise it has
failed without doing so. A run covers many partitions, so one held tile would turn every day with no archive red as
well. Hence a held or crashed partition is planned once more, and every other plan that came to nothing is removed.

Dagster cannot remove a plan, so this module reaches into its tables, which is one reason why it is pinned.
"""

import logging
from collections.abc import Collection, Iterable
from contextlib import suppress

import dagster as dg
import sqlalchemy as sql
from dagster._core.events import AssetMaterializationPlannedData
from dagster._core.storage.event_log import SqlEventLogStorage
from dagster._core.storage.event_log.schema import AssetCheckExecutionsTable, SqlEventLogStorageTable
from sqlalchemy.exc import IntegrityError

from scrapegate.checks.judging.registry import CHECKS

_NO_RUN = ""
_VALUES_A_STATEMENT = 500


def plan(context: dg.OpExecutionContext, key: dg.AssetKey, partitions: Iterable[str | None]) -> None:
    """The partitions show as in progress, and turn red if the run fails before it has materialised them."""
    step = context.get_step_execution_context().step.key
    for partition in partitions:
        event = _planned(context.job_name, step, key, partition)
        context.instance.report_dagster_event(event, context.run_id, logging.DEBUG)


def report_outside_run(instance: dg.DagsterInstance, event: dg.AssetMaterialization) -> None:
    """It is planned first, since the UI would go on blaming the last run that planned it."""
    instance.report_dagster_event(_planned("", "", event.asset_key, event.partition), _NO_RUN, logging.DEBUG)
    instance.report_runless_asset_event(event)


def report_check_outside_run(instance: dg.DagsterInstance, result: dg.AssetCheckEvaluation) -> None:
    """Dagster's table has room for one such result for each partition, so `remove_checks_outside_run` first."""
    # Another run has just reported the same.
    with suppress(IntegrityError):
        instance.report_runless_asset_event(result)


def remove_checks_outside_run(
    instance: dg.DagsterInstance, key: dg.AssetKey, partitions: Collection[str], checks: Collection[str]
) -> None:
    """A run's result is dated from its plan, so one that was reported while the run waited would hide it."""
    executions = AssetCheckExecutionsTable.c
    statement = AssetCheckExecutionsTable.delete().where(
        executions.asset_key == key.to_string(),
        executions.check_name.in_(checks),
        executions.run_id == _NO_RUN,
        executions.partition.in_([str(each) for each in partitions]),
    )
    _execute(instance, statement)


def _planned(job: str, step: str, key: dg.AssetKey, partition: str | None) -> dg.DagsterEvent:
    data = AssetMaterializationPlannedData(key, partition)
    return dg.DagsterEvent.build_asset_materialization_planned_event(job, step, data)


def open_plans(instance: dg.DagsterInstance, key: dg.AssetKey) -> dict[str, dg.DagsterRun]:
    """By partition, the run that planned it last, where it has not been materialised since."""
    found = instance.event_log_storage.get_latest_asset_partition_materialization_attempts_without_materializations(
        key
    )
    runs = _runs(instance, {id for id, _ in found.values()})
    return {partition: runs[id] for partition, (id, _) in found.items() if id in runs}


def _runs(instance: dg.DagsterInstance, ids: Iterable[str]) -> dict[str, dg.DagsterRun]:
    found = (instance.get_runs(dg.RunsFilter(run_ids=each)) for each in _batches(ids))
    return {run.run_id: run for runs in found for run in runs}


def _batches(values: Iterable[str]) -> list[list[str]]:
    ordered = sorted(map(str, values))
    return [
        ordered[start : start + _VALUES_A_STATEMENT] for start in range(0, len(ordered), _VALUES_A_STATEMENT)
    ]


def remove_plans(
    instance: dg.DagsterInstance, key: dg.AssetKey, run_id: str, partitions: Collection[str]
) -> None:
    """The partitions get back the colour that they had before the run."""
    events = SqlEventLogStorageTable.c
    for batch in _batches(partitions):
        statement = SqlEventLogStorageTable.delete().where(
            events.asset_key == key.to_string(),
            events.dagster_event_type == dg.DagsterEventType.ASSET_MATERIALIZATION_PLANNED.value,
            events.partition.in_(batch),
            events.run_id == run_id,
        )
        _execute(instance, statement)


def remove_check_plans(instance: dg.DagsterInstance, key: dg.AssetKey, run_id: str = "") -> None:
    """Our checks of `key` that this run, or any that has ended, did not evaluate get back their last result."""
    executions = AssetCheckExecutionsTable.c
    planned = (
        executions.asset_key == key.to_string(),
        executions.check_name.in_(list(CHECKS)),
        executions.execution_status == "PLANNED",
    )
    ids = [run_id]
    if not run_id:
        found = _execute(instance, sql.select(executions.run_id).where(*planned).distinct())
        ids = [id for id, run in _runs(instance, found).items() if run.is_finished]
    for batch in _batches(ids):
        _execute(instance, AssetCheckExecutionsTable.delete().where(*planned, executions.run_id.in_(batch)))


def clear_red(instance: dg.DagsterInstance, key: dg.AssetKey, but: Collection[str] = ()) -> None:
    """Removes the open plans of runs that have ended, except those that make a partition in `but` red."""
    done: set[tuple[str, str]] = set()
    # Removing one failed plan can uncover an earlier one.
    while (
        red := {
            (run.run_id, partition)
            for partition, run in open_plans(instance, key).items()
            if run.is_finished and not (run.status is dg.DagsterRunStatus.FAILURE and partition in but)
        }
        - done
    ):
        for run_id in {run_id for run_id, _ in red}:
            remove_plans(instance, key, run_id, [partition for id, partition in red if id == run_id])
        done |= red
    if done:
        # Dagster's cache keeps a partition red until it is materialised.
        instance.wipe_asset_cached_status([key])


def _execute(instance: dg.DagsterInstance, statement: sql.Executable) -> list[str]:
    """Returns the first column, if there is one. It does nothing where Dagster's log is no database of our own."""
    if not isinstance(storage := instance.event_log_storage, SqlEventLogStorage):
        return []
    with storage.index_connection() as connection:
        result = connection.execute(statement)
        return list(result.scalars()) if result.returns_rows else []
