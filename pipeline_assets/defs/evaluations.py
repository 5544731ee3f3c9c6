"""A verdict's results, as the results of Dagster's asset checks."""

import re
from collections.abc import Collection

import dagster as dg

# Private, and without it the partition grid of a check stays grey.
from dagster._core.definitions.asset_checks.asset_check_evaluation import (
    AssetCheckEvaluationTargetMaterializationData as Target,
)

from scrapegate.checks.judging.reasons import reasons
from scrapegate.checks.judging.registry import CHECKS
from scrapegate.checks.structs.verdict import CheckResult, CheckState
from scrapegate.pipeline_assets.defs import hold_metadata, metadata, plans
from scrapegate.pipeline_assets.defs.partitions import partition_key
from scrapegate.pipeline_assets.defs.step import Step
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.run import Stage
from scrapegate.wording import one_line

# The other states pass.
_SEVERITIES = {
    CheckState.FAILED: dg.AssetCheckSeverity.ERROR,
    CheckState.WARNED: dg.AssetCheckSeverity.WARN,
    CheckState.MUTED: dg.AssetCheckSeverity.WARN,
}


def targets(step: Step, partitions: Collection[str]) -> dict[str, Target]:
    """By partition, the last materialisation of its manifest, which the results of its checks refer to."""
    found: dict[str, Target] = {}
    while missing := [each for each in partitions if each not in found]:
        wanted = dg.AssetRecordsFilter(step.asset_key(Stage.MANIFEST), asset_partitions=missing)
        if not (records := step.context.instance.fetch_materializations(wanted, len(missing)).records):
            break
        for each in records:
            target = Target(storage_id=each.storage_id, run_id=each.run_id, timestamp=each.timestamp)
            found.setdefault(str(each.partition_key), target)
    return found


def evaluations(
    step: Step, health: TileHealth, target: Target | None, checks: Collection[str] = tuple(CHECKS)
) -> list[dg.AssetCheckEvaluation]:
    """Those of the tile's day."""
    if health.day is None or health.checks is None:
        return []
    key, partition = step.asset_key(Stage.MANIFEST), partition_key(health.day, health.tile)
    verdict, all_reasons = health.checks, reasons(health.checks, *reversed(CheckState))

    def evaluation(result: CheckResult) -> dg.AssetCheckEvaluation:
        own = [each for each in all_reasons if each.check == result.check]
        return dg.AssetCheckEvaluation(
            key,
            result.check,
            passed=result.state not in _SEVERITIES,
            severity=_SEVERITIES.get(result.state, dg.AssetCheckSeverity.ERROR),
            description=_plain(result.all_well or " ".join(each.sentence for each in own)),
            metadata=metadata.check(result, verdict, own) | hold_metadata.for_check(step.names, health, own),
            blocking=CHECKS[result.check].blocking,
            partition=partition,
            target_materialization_data=target,
        )

    return [evaluation(each) for each in verdict.results if each.check in checks]


def show_gravest_results(step: Step, whole: SourceHealth) -> None:
    """Makes each check's last result that of the tile for which it is gravest, on that tile's latest day."""
    instance, gravity = step.context.instance, list(CheckState).index
    keys = {check: dg.AssetCheckKey(step.asset_key(Stage.MANIFEST), check) for check in CHECKS}
    records = instance.event_log_storage.get_latest_asset_check_execution_by_key(list(keys.values()))
    for check, key in keys.items():
        states = [
            (result.state, tile)
            for tile in whole.live_tiles
            for result in (tile.checks.results if tile.checks else ())
            if result.check == check
        ]
        if not states:
            continue
        state, tile = max(states, key=lambda each: gravity(each[0]))
        last = records[key].evaluation if key in records else None
        is_shown = isinstance(last, dg.AssetCheckEvaluation) and last.passed and state not in _SEVERITIES
        if is_shown or not tile.day:
            continue
        partition = partition_key(tile.day, tile.tile)
        for evaluation in evaluations(step, tile, targets(step, [partition]).get(partition), [check]):
            if evaluation != last:
                plans.remove_checks_outside_run(instance, evaluation.asset_key, [partition], [check])
                plans.report_check_outside_run(instance, evaluation)


def _plain(text: str) -> str:
    """Some of the UI's views read a description as Markdown and others as text, so it can have no escapes.

    It may quote a page. If any of it could be markup, all of it becomes a code span.
    """
    if not re.search(r"[\\\[<*~&@\n]|://|www\.|(?<!\w)_", text):
        return text
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    return f"{fence} {one_line(text)} {fence}"
