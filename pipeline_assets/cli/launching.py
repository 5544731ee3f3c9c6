"""Launches Dagster runs for a command, prints each tile's result as it comes, and works out the exit status."""

import os
import signal
import sys
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from datetime import date
from importlib import import_module
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from scrapegate.checks.judging.reasons import first_step
from scrapegate.checks.structs.phrases import advice_text
from scrapegate.config.credentials import without_credentials
from scrapegate.crawl.summary import RowStatus
from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.cli.imports import lasting_imports
from scrapegate.pipeline_assets.cli.output import (
    HELD,
    even_if_unread,
    print_json,
    printing,
    say,
    warn,
    wrapped,
)
from scrapegate.pipeline_assets.cli.progress import source_bars
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.progress import TILES, Progress
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.wording import counted

if TYPE_CHECKING:
    from scrapegate.crawl.given_rows import GivenRows
    from scrapegate.pipeline_assets.defs.launch import CommandRuns

_JSON_KEYS = (
    "source", "tile", "day", "verdict", "published_day", "failed", "warnings", "rows", "filtered", "lost",
    "warming_up", "note",
)  # fmt: skip
# In a log, a sentence stays on one line, where it can be searched for.
_LOG_WIDTH = 160
# After an interrupt, each source gets this long to stop its crawls, record its run and send its alert.
_GRACE_SECONDS = 10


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


class Launch(NamedTuple):
    """A source's `tiles`, from the first of `days` to the last. With none, the run discovers them and takes all."""

    source: Source
    tiles: Sequence[str]
    days: Sequence[date]
    rows: "GivenRows | None" = None


def launch_and_print(
    project: Project, purpose: str, launches: Sequence[Launch], as_json: bool = False
) -> int:
    """Returns the exit status. Sources that are crawled go side by side, and the others one after another."""
    if not launches:
        return 0
    with _ending_on_interrupt(), source_bars([each.source.name for each in launches]) as progress:
        for each in launches:
            progress[each.source.name](TILES, 0, len(each.tiles) or 1)
        # Dagster takes a second to import, and `status` shares this module.
        with lasting_imports():
            from scrapegate.pipeline_assets.defs.launch import CommandRuns
            from scrapegate.pipeline_assets.demo.project import is_demo
            from scrapegate.pipeline_assets.stages.memory import hosts_at_once
            from scrapegate.resources.parsing.pool import shared_pool
            from scrapegate.resources.threads import side_by_side

        with CommandRuns(project, is_demo(project.home)) as runs, shared_pool():
            jobs = [_launch(runs, purpose, each, progress[each.source.name], as_json) for each in launches]
            if purpose != "run" or len(jobs) == 1:
                return gravest(chain(*jobs))
            # The first source would otherwise lose its lead while it imports this.
            import_module("scrapegate.resources.http.session")
            with closing(side_by_side(jobs, hosts_at_once(), _GRACE_SECONDS)) as statuses:
                return gravest(filter(None, statuses))


@contextmanager
def _ending_on_interrupt() -> Iterator[None]:
    """SIGTERM is taken as Ctrl-C. Work that does not stop in time is killed, or Python would wait for it."""
    from scrapegate.resources.threads import has_abandoned_jobs, interrupting_on

    try:
        with interrupting_on(signal.SIGTERM):
            yield
    except KeyboardInterrupt:
        if has_abandoned_jobs():
            os._exit(128 + signal.SIGINT)
        raise


def _launch(
    runs: "CommandRuns", purpose: str, launch: Launch, progress: Progress, as_json: bool
) -> Generator[int, None, None]:
    """Yields the exit status that the source calls for."""
    from scrapegate.pipeline_assets.defs.step import Terminal
    from scrapegate.pipeline_assets.stages.memory import turn_to_compute
    from scrapegate.pipeline_assets.stages.result import describe_error

    source, tiles, days, rows = launch
    statuses = []

    def on_result(health: TileHealth) -> None:
        with printing:
            statuses.append(print_result(health, as_json))

    def on_warning(sentence: object) -> None:
        with printing:
            warn(sentence)

    def on_delivery(sentence: str) -> None:
        if not as_json:
            with printing, even_if_unread():
                say(sentence)

    def on_progress(doing: str, done: int, total: int) -> None:
        starting.close()
        progress(doing, done, total)

    try:
        # Sources that start in turn also end in turn, and each does its computing while the others wait for sites.
        with ExitStack() as starting:
            starting.enter_context(turn_to_compute())
            terminal = Terminal(source, on_progress, on_result, on_warning, on_delivery, rows)
            runs.launch(terminal, purpose, tiles, min(days), max(days))
    except ScrapegateError as error:
        on_warning(error)
        statuses.append(error.exit_status)
    except Exception as error:
        # Whatever stopped this source, the command's other sources still run.
        on_warning(f"The run of {source.name} crashed: {without_credentials(describe_error(error))}")
        statuses.append(1)
    progress(TILES, len(tiles), len(tiles))
    yield gravest(statuses)
