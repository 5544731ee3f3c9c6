"""The request behind a run. An automatic retry is the same request, and a hold is not retried."""

from datetime import UTC, date, datetime

import dagster as dg

from scrapegate.pipeline_assets.defs.names import LAUNCH_TAG, REQUESTED_TAG
from scrapegate.resources import clock

_RETRY_TAG = "dagster/retry_number"


def first_try(instance: dg.DagsterInstance, run: dg.DagsterRun) -> dg.DagsterRun:
    """The run that somebody asked for. A re-execution by hand is a request of its own."""
    while (
        _RETRY_TAG in run.tags and run.parent_run_id and (parent := instance.get_run_by_id(run.parent_run_id))
    ):
        run = parent
    return run


def launch_of(first: dg.DagsterRun) -> str:
    """What the runs of one command, backfill or schedule's tick have in common. `first` is a run's first try."""
    tags = {} if first.parent_run_id else first.tags
    # Ticks are numbered anew in a new instance.
    tick = "dagster/tick" in tags and f"{tags['dagster/tick']} {tags.get(REQUESTED_TAG)}"
    return tags.get(LAUNCH_TAG) or tags.get("dagster/backfill") or tick or first.run_id


def requested_on(instance: dg.DagsterInstance, run: dg.DagsterRun, timezone: str) -> date:
    """The day on which this run was asked for, however long it then waited."""
    run = first_try(instance, run)
    # A re-execution copies its parent's tags, and is a new request.
    if run.parent_run_id is None and REQUESTED_TAG in run.tags:
        return date.fromisoformat(run.tags[REQUESTED_TAG])
    # Dagster's times are those of the machine, and mean nothing to a clock that SCRAPEGATE_NOW has set.
    if clock.shift():
        return clock.today(timezone)
    if backfill := run.tags.get("dagster/backfill") and instance.get_backfill(run.tags["dagster/backfill"]):
        moment = datetime.fromtimestamp(backfill.backfill_timestamp, UTC)
    elif record := instance.get_run_record_by_id(run.run_id):
        moment = record.create_timestamp.replace(tzinfo=record.create_timestamp.tzinfo or UTC)
    else:
        moment = datetime.now(UTC)
    return clock.day_of(moment, timezone)


def forbid_retry(instance: dg.DagsterInstance, run: dg.DagsterRun) -> None:
    """For a run that is about to fail with a result, which another try would only repeat."""
    instance.add_run_tags(run.run_id, {"dagster/retry_on_asset_or_op_failure": "false"})
