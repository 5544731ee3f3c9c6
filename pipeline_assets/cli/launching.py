"""Launches Dagster runs for a command, prints each tile's result as it comes, and works out the exit status."""

import sys
from collections.abc import Iterable, Sequence
from datetime import date
from typing import TYPE_CHECKING

from scrapegate.checks.judging.reasons import first_step
from scrapegate.checks.structs.phrases import advice_text
from scrapegate.config.credentials import without_credentials
from scrapegate.crawl.summary import RowStatus
from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.cli.output import HELD, even_if_unread, print_json, say, warn, wrapped
from scrapegate.pipeline_assets.cli.progress import progress_bars
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.crawl.given_rows import GivenRows

_JSON_KEYS = (
    "source", "tile", "day", "verdict", "published_day", "failed", "warnings", "rows", "filtered", "lost",
    "warming_up", "note",
)  # fmt: skip
# In a log, a sentence stays on one line, where it can be searched for.
_LOG_WIDTH = 160


def gravest(statuses: Iterable[int]) -> int:
    """The exit status to end with. A wrong call or source file outranks a crash, which outranks a hold."""
    return max(statuses, key=[0, HELD, 1, 2].index, default=0)


def exit_status(verdict: TileState) -> int:
    return {TileState.HELD: HELD, TileState.VANISHED: HELD, TileState.CRASHED: 1}.get(verdict, 0)


def colour_of(state: TileState) -> str:
    if state is TileState.PUBLISHED:
        return "green"
    return "red" if state.is_failure or state is TileState.BROKEN else "yellow"


def print_reasons(health: TileHealth) -> None:
    """Each reason with its evidence, and then the one next step."""
    found, said = [*health.failures, *health.cautions], set()
    width = None if sys.stdout.isatty() else _LOG_WIDTH
    for each in found:
        label = each.check if each in health.failures else f"{each.check} (warning)"
        lines = wrapped(f"{label}: {each.sentence}", 2, 4, width)
        lines += [line for text in each.lines[1:] if text not in said for line in wrapped(text, 4, 4, width)]
        said.update(each.lines)
        say("\n".join(lines))
    for line in wrapped(advice_text(first_step(found)), 2, 4, width):
        say(line)


def _left_out(health: TileHealth) -> dict[str, int]:
    """How many of the items that the crawl found became no record, by row status."""
    counts = health.checks.figures.fates if health.checks else {}
    return {status: count for status, count in counts.items() if count and status != RowStatus.RECORD}


def _print_text(health: TileHealth) -> None:
    parts = [health.verdict.label]
    if health.rows is not None:
        parts.append(counted(health.rows, "row"))
    parts += [f"{count:,} {status}" for status, count in _left_out(health).items()]
    if health.warming_up:
        parts.append("warming up")
    say(f"{health.source} {health.tile} {health.day}: {', '.join(parts)}", colour_of(health.verdict))
    print_reasons(health)
    if health.note:
        say(f"  {health.note}")


def _print_json(health: TileHealth) -> None:
    lost = _left_out(health)
    filtered = lost.pop(RowStatus.FILTERED, 0)
    whole = health.as_json() | {"filtered": filtered, "lost": lost, "note": health.note}
    print_json({key: whole[key] for key in _JSON_KEYS})


def print_result(health: TileHealth, as_json: bool) -> int:
    """Returns the exit status that the result calls for."""
    if health.verdict is not TileState.NEVER_RAN:
        with even_if_unread():
            (_print_json if as_json else _print_text)(health)
    return exit_status(health.verdict)


def launch_and_print(
    project: Project,
    source: Source,
    purpose: str,
    tiles: Sequence[str],
    days: Sequence[date],
    as_json: bool = False,
    rows: "GivenRows | None" = None,
) -> int:
    """Runs `tiles` from the first of `days` to the last, and returns the exit status.

    With no `tiles`, the run discovers them and takes them all.
    """
    statuses = []

    def on_result(health: TileHealth) -> None:
        statuses.append(print_result(health, as_json))

    def on_delivery(sentence: str) -> None:
        if not as_json:
            with even_if_unread():
                say(sentence)

    with progress_bars() as progress:
        progress("Tiles", 0, len(tiles))
        # Dagster takes a second to import, and `status` shares this module.
        from scrapegate.pipeline_assets.defs.launch import CommandRuns
        from scrapegate.pipeline_assets.defs.step import Terminal
        from scrapegate.pipeline_assets.demo.project import is_demo
        from scrapegate.pipeline_assets.stages.result import describe_error

        try:
            terminal = Terminal(source, progress, on_result, warn, on_delivery, rows)
            with CommandRuns(project, is_demo(project.home)) as runs:
                runs.launch(terminal, purpose, tiles, min(days), max(days))
        except ScrapegateError as error:
            warn(error)
            statuses.append(error.exit_status)
        except Exception as error:
            # Whatever stopped this source, the command's other sources still run.
            warn(f"The run of {source.name} crashed: {without_credentials(describe_error(error))}")
            statuses.append(1)
    return gravest(statuses)
