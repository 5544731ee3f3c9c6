"""What is not plainly fine, grouped by cause. One fault often holds many tiles, and takes one decision."""

import re
import shlex
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace

from scrapegate.checks.judging.reasons import Reason, first_step
from scrapegate.checks.structs.phrases import Advice, call, how_to_accept
from scrapegate.checks.structs.verdict import NextStep
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.health.reasons import UNLINKED, VANISHED
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.wording import listed

_TILES_NAMED = 3


@dataclass
class CauseGroup:
    """The tiles, of any source, that are in one state for the same causes."""

    state: TileState
    cause: str
    # Those of the first tile, which stands for the others.
    reasons: list[Reason]
    sources: list[str] = field(default_factory=list)
    # There are none if the cause is the source's own, such as a file that does not load.
    tiles: list[TileHealth] = field(default_factory=list)
    # Whether the tiles are shown as of a past day, which a command then has to name.
    is_past: bool = False

    @property
    def step(self) -> Advice:
        """The first tile's step, widened to the whole group where one command can do that."""
        step, action = first_step(self.reasons), self.reasons[0].action
        if len(self.tiles) < 2 or not step:
            return step
        if action is NextStep.ACCEPT:
            return self._accept or step
        source, others = self.sources[0], self.sources[1:]
        own = [each.tile for each in self.tiles if each.source == source]
        if any("--rows" in each for each in step[1::2]):
            return (*step[:-1], ". Likewise for the other tiles.")
        if action is NextStep.RUN_AGAIN and not self.is_past:
            return step[0], call("run", *self._selection), "."
        if action is NextStep.REPAIR:
            # Without tiles, `suggest` takes those that are held.
            step = step[0], step[1].removesuffix(f" --tile {shlex.quote(own[0])}"), "."
        elif self.cause in (VANISHED, UNLINKED) and own[1:]:
            opening = "Put them back, or" if self.cause == VANISHED else "If they are gone for good,"
            step = (
                f"{opening} take their rows out of `records` with ",
                call("retire", source, *(own if len(own) <= _TILES_NAMED else ["--all"])),
                ".",
            )
        return (*step[:-1], f". Likewise for {listed(others, 2)}.") if others and step[1:] else step

    @property
    def _selection(self) -> list[str]:
        """The arguments with which a command takes the whole group."""
        return [*([] if self.sources[1:] else self.sources), "--cause", self.cause]

    @property
    def accept(self) -> Advice:
        """How to accept the whole group, unless that is its step already, or is not worth offering."""
        return () if self.reasons[0].action is NextStep.ACCEPT else self._accept

    @property
    def _accept(self) -> Advice:
        if not self.tiles or not all(each.can_be_accepted for each in self.tiles):
            return ()
        first = self.tiles[0]
        day = first.day if self.is_past else None
        if len(self.tiles) == 1:
            return how_to_accept(first.source, first.tile, day=day)
        return how_to_accept(*self._selection, day=day)


def group_by_cause(sources: Iterable[SourceHealth]) -> list[CauseGroup]:
    """The gravest first, then the largest. Tiles that are plainly fine or retired are in no group."""
    groups: dict[tuple[TileState, str, object], CauseGroup] = {}
    tiles: list[tuple[SourceHealth, TileHealth]] = []
    for source in sources:
        if reason := source.reason:
            # Sources that extend one broken file have one mistake.
            new = CauseGroup(source.state, reason.cause, [reason])
            groups.setdefault((new.state, new.cause, reason.evidence), new).sources.append(source.name)
        else:
            tiles += [(source, tile) for tile in source.live_tiles if tile.cause]
    # The first tile gives a group its step, which must not be to accept them all if one of them needs a repair.
    for source, tile in sorted(tiles, key=lambda each: each[1].main_reasons[0].action is NextStep.ACCEPT):
        new = CauseGroup(tile.state, tile.cause, tile.main_reasons, is_past=source.day is not None)
        group = groups.setdefault((new.state, new.cause, _kind(tile)), new)
        group.tiles.append(tile)
        if source.name not in group.sources:
            group.sources.append(source.name)
    return sorted(groups.values(), key=lambda group: (group.state.rank, -len(group.tiles)))


def _kind(tile: TileHealth) -> object:
    """What else tiles with one cause must share, for the first to stand for the others."""
    if tile.state is TileState.CRASHED:
        return without_figures(tile.main_reasons[0].sentence)
    return bool(tile.overtaken_by)


def without_figures(error: str) -> str:
    """The same for two errors that differ only in their numbers, ids and paths."""
    return re.sub(r"\S*[\d/]\S*", "", error)


def with_cause(sources: Sequence[SourceHealth], name: str) -> list[SourceHealth]:
    """The sources that have the cause `name`, with only the tiles that do. Raises `UsageError` if there is none."""
    found = []
    for each in sources:
        if each.reason:
            found += [each] if has_cause([each.reason], name) else []
        elif tiles := [tile for tile in each.live_tiles if has_cause(tile.main_reasons, name)]:
            found.append(replace(each, tiles=tiles))
    if not found:
        known = sorted({group.cause for group in group_by_cause(sources)})
        raise UsageError(f"No tile has the cause {name!r}. The causes are: {listed(known, 12) or 'none'}.")
    return found


def has_cause(found: Sequence[Reason], name: str) -> bool:
    """Whether each cause in `name`, which may join several with `+`, is among those `found`."""
    return all(any(is_named(each.cause, [part]) for each in found) for part in name.split("+"))


def is_named(cause: str, names: Sequence[str]) -> bool:
    """Whether one of `names` is `cause` or its beginning, as `values` and `values.price` are of `values.price.cut`."""
    return any(f"{cause}.".startswith(f"{name}.") for name in names)
