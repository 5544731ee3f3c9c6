"""A source's rotting fields, each with its tiles and some pages to look at."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import date

from duckdb import DuckDBPyConnection

from scrapegate.pipeline_assets.health.rot import Rot, Symptom
from scrapegate.pipeline_assets.health.tile import TileHealth

# The rows of `evidence` that show a symptom most clearly come first.
_SHOWING = {
    Symptom.DISAGREEMENT: "agreement = 'disagree' ORDER BY key",
    Symptom.NULL: "status != 'found' ORDER BY key",
    Symptom.WEAKER_ANCHOR: "tier > 1 ORDER BY tier DESC, key",
}


@dataclass
class RottingField:
    # By tile, the worst first.
    tiles: dict[str, Rot] = field(default_factory=dict)
    # The keys and pages of a few published records of the worst tile that show it.
    examples: list[tuple[str, str]] = field(default_factory=list)

    @property
    def worst_tile(self) -> str:
        return next(iter(self.tiles))

    @property
    def worst(self) -> Rot:
        return self.tiles[self.worst_tile]

    @property
    def since(self) -> date:
        return min(each.rise.since for each in self.tiles.values())

    def add_examples(self, connection: DuckDBPyConnection) -> None:
        showing = _SHOWING[self.worst.symptom]
        query = f"SELECT key, url FROM evidence WHERE field = $1 AND tile = $2 AND {showing} LIMIT 3"
        self.examples = connection.execute(query, [self.worst.field, self.worst_tile]).fetchall()


def rotting_fields(tiles: Iterable[TileHealth]) -> list[RottingField]:
    """The worst first."""
    found: dict[str, RottingField] = {}
    rots = ((tile.tile, rot) for tile in tiles for rot in tile.rots)
    for tile, rot in sorted(rots, key=lambda each: -each[1].rise.size):
        found.setdefault(rot.field, RottingField()).tiles[tile] = rot
    return list(found.values())
