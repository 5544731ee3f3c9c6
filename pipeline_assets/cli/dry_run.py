"""`reparse --dry-run`."""

from collections import Counter
from collections.abc import Sequence
from datetime import date
from typing import Any

from scrapegate.pipeline_assets.cli.launching import colour_of, exit_status, gravest, print_reasons
from scrapegate.pipeline_assets.cli.output import print_json, say
from scrapegate.pipeline_assets.cli.progress import progress_bars
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.operations.dry_run import DayPreview, Difference, FieldEdit, dry_run
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.wording import counted, quoted


def show_dry_run(
    project: Project, source: Source, tiles: Sequence[str], days: Sequence[date], as_json: bool
) -> int:
    """Prints what a re-parse would do, and returns the exit status that the re-parse itself would have."""
    previews = []
    with progress_bars() as progress:
        for preview in dry_run(project, source, tiles, days, progress):
            previews.append(preview)
            if as_json:
                print_json(_as_json(preview))
            elif _is_worth_showing(preview):
                _print(preview)
    if not as_json:
        say(f"{_summary(previews)}\nThis was a dry run, and nothing was written.")
    return gravest(exit_status(each.health.verdict) for each in previews)


def _as_json(preview: DayPreview) -> dict[str, Any]:
    health = preview.health
    return {
        "source": health.source,
        "tile": health.tile,
        "day": health.day,
        "verdict_before": preview.verdict_before,
        "verdict": health.verdict,
        "failed": health.failed,
        "warnings": health.warnings,
        "rejudged": preview.rejudged,
        "published_before": preview.published_before,
        "published": preview.published,
        "rows_before": preview.rows_before,
        "rows": health.rows,
        "values_changed": preview.count_values("changed"),
        "gaps_filled": preview.count_values("filled"),
        "values_lost": preview.count_values("lost"),
        "records_gained": preview.count_records("gained"),
        "records_lost": preview.count_records("lost"),
        "fields": preview.fields,
        "differences": preview.differences,
    }


def _is_worth_showing(preview: DayPreview) -> bool:
    verdict = preview.health.verdict
    return bool(
        preview.differences or preview.fields or verdict.is_failure or verdict != preview.verdict_before
    )


def _print(preview: DayPreview) -> None:
    def step(before: object, after: object) -> str:
        return str(after) if before in (after, None) else f"{before} -> {after}"

    health = preview.health
    parts = [step(preview.verdict_before.label, health.verdict.label)]
    if health.rows is not None:
        parts.append(f"{step(preview.rows_before, health.rows)} rows")
    if preview.rejudged:
        parts.append("judged again")
    say(f"{health.source} {health.tile} {health.day}: {', '.join(parts)}", colour_of(health.verdict))
    print_reasons(health)
    if preview.published_before and not preview.published:
        say("  The day would no longer be published.")
    elif preview.published_before and health.verdict is TileState.HELD:
        say("  The day's published rows would stay as they are.")
    for edit in preview.fields:
        say(f"  {_edit(edit)}")
    for difference in preview.differences:
        _print_difference(difference)


def _edit(edit: FieldEdit) -> str:
    if edit.new_type is None:
        return f"{edit.field}: field removed"
    what = f"retyped from {edit.old_type} to" if edit.old_type else "added as"
    return f"{edit.field}: field {what} {edit.new_type}, with {counted(edit.found, 'value')}"


def _print_difference(difference: Difference) -> None:
    def side(example: dict[str, str | None], which: str) -> str:
        value, unit = example[f"{which}_value"], example[f"{which}_unit"]
        return (
            f"({example[f'{which}_status']})" if value is None else f"{quoted(value)} {unit or ''}".rstrip()
        )

    if difference.field is None:
        keys = [str(each["key"]) for each in difference.examples]
        if difference.count > len(keys):
            keys.append("...")
        say(f"  {counted(difference.count, 'record')} {difference.kind}: {', '.join(keys)}")
        return
    noun = "missing value" if difference.kind == "filled" else "value"
    say(f"  {difference.field}: {counted(difference.count, noun)} {difference.kind}")
    for each in difference.examples:
        say(f"    {each['key']}: {side(each, 'old')} -> {side(each, 'new')}")


def _summary(previews: list[DayPreview]) -> str:
    totals = {
        ("value", "changed"): sum(each.count_values("changed") for each in previews),
        ("missing value", "filled"): sum(each.count_values("filled") for each in previews),
        ("value", "lost"): sum(each.count_values("lost") for each in previews),
        ("record", "gained"): sum(each.count_records("gained") for each in previews),
        ("record", "lost"): sum(each.count_records("lost") for each in previews),
    }
    figures = ", ".join(f"{counted(count, noun)} {verb}" for (noun, verb), count in totals.items())
    verdicts = ", ".join(
        f"{count:,} {name}" for name, count in Counter(each.health.verdict for each in previews).items()
    )
    return f"In {counted(len(previews), 'tile-day')} ({verdicts}): {figures}."
