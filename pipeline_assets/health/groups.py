"""What is not plainly fine, grouped by cause. One fault often holds many tiles, and takes one decision."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from scrapegate.checks.judging.reasons import Reason, first_step
from scrapegate.checks.model.phrases import Advice, call, how_to_accept
from scrapegate.checks.model.verdict import NextStep
from scrapegate.pipeline_assets.health.source import SourceHealth
from scrapegate.pipeline_assets.health.state import TileState
from scrapegate.pipeline_assets.health.tile import TileHealth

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
        if action is not NextStep.RUN_AGAIN:
            return step
        source = self.sources[0]
        own = [each.tile for each in self.tiles if each.source == source]
        scope = [word for tile in own if len(own) <= _TILES_NAMED for word in ("--tile", tile)]
        others = ", and likewise for the other sources." if self.sources[1:] else "."
        return step[0], call("run", source, *scope), others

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
        return how_to_accept(*([] if self.sources[1:] else self.sources), "--cause", self.cause, day=day)


def group_by_cause(sources: Iterable[SourceHealth]) -> list[CauseGroup]:
    """The gravest first, then the largest. Tiles that are plainly fine or retired are in no group."""
    groups: dict[tuple[TileState, str, str], CauseGroup] = {}
    for source in sources:
        if reason := source.reason:
            key = source.state, reason.cause, source.name
            groups[key] = CauseGroup(source.state, reason.cause, [reason], [source.name])
            continue
        for tile in source.live_tiles:
            if tile.state is TileState.PUBLISHED or not tile.cause:
                continue
            # The step of one hold may not suit another with the same cause, as when only one is overtaken.
            kind = str(bool(tile.overtaken_by)) if tile.verdict is TileState.HELD else ""
            new = CauseGroup(tile.state, tile.cause, tile.main_reasons, is_past=source.day is not None)
            group = groups.setdefault((tile.state, tile.cause, kind), new)
            group.tiles.append(tile)
            if source.name not in group.sources:
                group.sources.append(source.name)
    return sorted(groups.values(), key=lambda group: (group.state.rank, -len(group.tiles)))


def is_named(cause: str, names: Sequence[str]) -> bool:
    """Whether one of `names` is `cause` or its beginning, as `values` and `values.price` are of `values.price.cut`."""
    return any(f"{cause}.".startswith(f"{name}.") for name in names)
