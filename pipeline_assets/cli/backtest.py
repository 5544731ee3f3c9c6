"""`scrapegate backtest`."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Annotated

import typer
from msgspec.structs import asdict
from w3lib.encoding import read_bom

from scrapegate.checks.backtest.counts import read_counts
from scrapegate.checks.backtest.replayed import Replayed
from scrapegate.checks.backtest.volume_only import replay_counts
from scrapegate.checks.structs.thresholds import thresholds_of
from scrapegate.checks.structs.verdict import Outcome
from scrapegate.config.paths import local_path
from scrapegate.errors import SourceConfigError, UsageError
from scrapegate.pipeline_assets.cli.output import AsJson, print_json, print_table, say, warn
from scrapegate.pipeline_assets.stored.decisions import load_decisions
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source
from scrapegate.source.thresholds import Thresholds
from scrapegate.wording import counted

MAX_COUNTS_MB = 100


def backtest(
    source: Annotated[
        str | None, typer.Argument(help="The source whose thresholds and history to use.")
    ] = None,
    counts: Annotated[
        Path | None, typer.Option(help="A CSV of tile,day,rows to judge in place of the project's history.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Show which past days the present thresholds would hold. Changes nothing."""
    project = Project.current()
    sources, broken = project.sources(source) if source or not counts else ([], {})
    if counts:
        replayed = (
            (source, day)
            for tile, series in read_counts(_text_of(local_path(counts, "--counts")), str(counts)).items()
            for day in replay_counts(
                tile, series, thresholds_of(sources[0], tile) if sources else Thresholds()
            )
        )
    else:
        replayed = ((each.name, day) for each in sources for day in _from_history(project, each))
    if as_json:
        for name, day in replayed:
            print_json(({"source": name} if name else {}) | asdict(day))
    else:
        _show(replayed)
    for error in broken.values():
        warn(error)
    if broken:
        raise typer.Exit(SourceConfigError.exit_status)


def _text_of(path: Path) -> str:
    try:
        if path.stat().st_size > MAX_COUNTS_MB * 1_000_000:
            raise UsageError(f"{path} is larger than {MAX_COUNTS_MB} MB. Split it by tile.")
        data = path.read_bytes()
        return data.decode(read_bom(data)[0] or "utf-8").removeprefix("\ufeff")
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        raise UsageError(f"{path} is not {error.encoding} text. Save it as CSV in UTF-8.") from None


def _from_history(project: Project, source: Source) -> Iterator[Replayed]:
    # It loads NumPy and Arrow, which --counts does not need.
    from scrapegate.checks.backtest.replay import replay_history

    for tile in source.tiles:
        decisions = load_decisions(project.store, source.name, tile)
        yield from replay_history(
            source, TileStore.open(project.store, source.name, tile).extracted_days(), decisions
        )


def _show(replayed: Iterator[tuple[str | None, Replayed]]) -> None:
    outcomes: Counter[Outcome] = Counter()
    # Days that are held one after another are one hold, with the reason of the first.
    holds: list[tuple[str, list[Replayed]]] = []
    held_tile = None
    for name, day in replayed:
        tile = f"{name}/{day.tile}" if name else day.tile
        outcomes[day.verdict] += 1
        if day.verdict is Outcome.HELD:
            if held_tile != tile:
                holds.append((tile, []))
            holds[-1][1].append(day)
        held_tile = tile if day.verdict is Outcome.HELD else None
    if not outcomes:
        say("There is no history to replay yet. Start one with `scrapegate run`, or give --counts.")
        return
    if holds:
        rows = [
            (
                tile,
                days[0].day,
                len(days),
                " ".join(f"{check}: {why}" for check, why in days[0].reasons.items()),
            )
            for tile, days in holds
        ]
        print_table(("Tile", "Held from", "Days", "Reason"), rows)
    totals = ", ".join(f"{outcomes[outcome]:,} {outcome}" for outcome in Outcome)
    say(f"{counted(outcomes.total(), 'day')}: {totals} in {counted(len(holds), 'hold')}.")
