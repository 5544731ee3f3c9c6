"""What the Dagster UI shows for a held or crashed day: why, the pages, sample rows, and how to settle it there."""

from collections.abc import Iterator, Sequence
from urllib.parse import quote

import dagster as dg
import yaml

from scrapegate.checks.judging.reasons import MOST_PAGES, Reason, first_step
from scrapegate.checks.structs.verdict import CheckState, NextStep
from scrapegate.pipeline_assets.defs import metadata, previews
from scrapegate.pipeline_assets.defs.names import DECISION_OPS, Names
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.result import DayResult
from scrapegate.pipeline_assets.stages.run import Stage

_HOLDS_LINKED = 5
_AGAIN = {
    NextStep.REPAIR: "Once you have mended the source file, materialise {published}.",
    NextStep.REPARSE: "Once that is fixed, materialise {published}.",
    NextStep.ACCEPT_EDIT: "If the edit is wrong, undo it and materialise {published}.",
    NextStep.RUN_AGAIN: "To fetch the tile again, materialise today's partition of all five assets.",
}


def describe(names: Names, result: DayResult, health: TileHealth) -> metadata.Metadata:
    found = health.failures
    findings = [finding for each in found for finding in each.findings]
    examples = [
        {"field": finding.field, "key": each.key, "before": each.before, "now": each.after}
        for finding in findings
        for each in finding.examples
        if each.before or each.after
    ]
    rows = result.judged.rows if result.judged else None
    keys = [each.key for finding in findings for each in finding.examples if each.key]
    ways = "\n\n".join(_ways_to_settle(names, health))
    return metadata.known(
        {
            "tile's verdict": health.verdict.label,
            **{f"why: {each.cause}": f"{each.sentence} {each.evidence}".rstrip() for each in found},
            "meanwhile": health.note or None,
            "what to do": dg.MetadataValue.md(ways) if ways else None,
            **_step_and_pages(found),
            "changed values": previews.table(examples),
            "sample rows": previews.records(rows, keys) if rows else None,
            "quarantined rows": previews.rejected(rows) if rows else None,
        }
    )


def for_check(names: Names, health: TileHealth, found: Sequence[Reason]) -> metadata.Metadata:
    """A check's page folds Markdown away, so a check that holds the day links to the red partition."""
    holds = any(each.state is CheckState.FAILED for each in found)
    return _step_and_pages(found) | links_to_holds(names, [health] if holds else [])


def _step_and_pages(found: Sequence[Reason]) -> metadata.Metadata:
    pages = dict.fromkeys(page for each in found for page in each.pages if _is_web_address(page))
    links = {f"page {n}": dg.MetadataValue.url(page) for n, page in enumerate(list(pages)[:MOST_PAGES], 1)}
    # A full stop would be copied with the command.
    return metadata.known({"with a terminal": "".join(first_step(found)).removesuffix(".") or None, **links})


def links_to_holds(names: Names, problems: Sequence[TileHealth]) -> metadata.Metadata:
    """For a failed run's log, which is where a red partition's banner leads."""
    days = [each for each in problems if each.verdict is TileState.HELD and not each.undiscovered][
        :_HOLDS_LINKED
    ]
    return {
        f"settle {each.tile}, {each.day}": dg.MetadataValue.url(metadata.page_of_day(names, each))
        for each in days
    }


def _is_web_address(page: str) -> bool:
    return page.lower().startswith(("http://", "https://"))


def _ways_to_settle(names: Names, health: TileHealth) -> Iterator[str]:
    """In Markdown, with no scraped text. Each link opens a Launchpad that lacks only a name and a reason."""

    def link(text: str, job: str, **config: object) -> str:
        given = {"source": health.source, **config, "who": "", "reason": ""}
        run_config = {"ops": {names.shared(DECISION_OPS[job]): {"config": given}}}
        encoded = quote(yaml.safe_dump(run_config, sort_keys=False), safe="")
        return f"[{text}](/guess/{names.shared(job)}/playground/setup?config={encoded})"

    action, day = health.failures[0].action, str(health.day)
    if action in _AGAIN:
        page = metadata.page_of_day(names, health, Stage.PUBLISHED)
        yield _AGAIN[action].format(published=f"[this day's published asset]({page})")
    if action is NextStep.ACCEPT_EDIT:
        yield f"If it is right: {link('accept the edit', 'accept_edit')}."
    if action is NextStep.APPROVE and health.checks:
        templates = " ".join(health.checks.waiting)
        yield f"If the records are right: {link('approve their templates', 'approve', template=templates)}."
    elif health.can_be_accepted:
        yield f"If the change is real: {link('accept this day', 'accept', tile=health.tile, day=day)}."
