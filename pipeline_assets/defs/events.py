"""Dagster events for one tile's day.

In a ranged run, a `MaterializeResult` or `AssetCheckResult` would mark the whole range, so each partition gets
events of its own.
"""

import re
from collections.abc import Collection, Iterator

import dagster as dg

# Private, and without it the partition grid of a check stays grey.
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from scrapegate.checks.judging.reasons import reason
from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.model.verdict import CheckState
from scrapegate.pipeline_assets.defs import metadata
from scrapegate.pipeline_assets.defs.names import asset_key
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.pipeline_assets.stages.run import Stage

Event = dg.AssetMaterialization | dg.AssetCheckEvaluation


def _escape_markdown(text: str) -> str:
    """A reason can quote a page. Only what is unsafe is escaped, since one of the UI's views shows the escapes."""
    return re.sub(r"[\\\[<*~]", r"\\\g<0>", text)


def materialisation(
    source: str, stage: Stage, result: DayResult, shown: metadata.Metadata
) -> dg.AssetMaterialization:
    return dg.AssetMaterialization(
        asset_key(source, stage), partition=partition_key(result.day, result.tile), metadata=shown
    )


def events_before_publishing(
    instance: dg.DagsterInstance,
    source: str,
    result: DayResult,
    stages: Collection[Stage],
    checks: Collection[str],
) -> Iterator[Event]:
    """The events of each of `stages` and `checks` that the day reached, other than `published`."""
    if result.gap and Stage.MANIFEST in stages:
        yield materialisation(source, Stage.MANIFEST, result, {"verdict": "never_ran", "reason": result.gap})
    if result.attempt and Stage.RAW_PAGES in stages:
        yield materialisation(source, Stage.RAW_PAGES, result, metadata.raw_pages(result))
    if result.day_rows and Stage.RECORDS in stages:
        yield materialisation(source, Stage.RECORDS, result, metadata.records(result))
    if result.judged and Stage.QUARANTINE in stages:
        yield materialisation(source, Stage.QUARANTINE, result, metadata.quarantine(result))
    if result.judged and Stage.MANIFEST in stages:
        yield materialisation(source, Stage.MANIFEST, result, metadata.manifest(result))
    if result.judged and checks:
        yield from _evaluations(instance, source, result, checks)


def _evaluations(
    instance: dg.DagsterInstance, source: str, result: DayResult, checks: Collection[str]
) -> Iterator[Event]:
    assert result.judged
    key, partition = asset_key(source, Stage.MANIFEST), partition_key(result.day, result.tile)
    found = instance.fetch_materializations(
        dg.AssetRecordsFilter(key, asset_partitions=[partition]), 1
    ).records
    target = next(
        (Target(storage_id=each.storage_id, run_id=each.run_id, timestamp=each.timestamp) for each in found),
        None,
    )
    verdict = result.judged.manifest.verdict
    for each in verdict.results:
        if each.check in checks:
            yield dg.AssetCheckEvaluation(
                key,
                each.check,
                passed=each.state not in (CheckState.FAILED, CheckState.WARNED, CheckState.MUTED),
                severity=dg.AssetCheckSeverity.WARN
                if each.state in (CheckState.WARNED, CheckState.MUTED)
                else dg.AssetCheckSeverity.ERROR,
                description=_escape_markdown(reason(verdict, each)),
                metadata=metadata.check(each, verdict),
                blocking=CHECKS[each.check].blocking,
                partition=partition,
                target_materialization_data=target,
            )
