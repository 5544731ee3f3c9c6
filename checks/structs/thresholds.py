"""Which thresholds apply to a tile."""

from scrapegate.source.definition import Source
from scrapegate.source.thresholds import Thresholds


def thresholds_of(source: Source, tile: str) -> Thresholds:
    """The source's thresholds, overridden by the tile's own if the source still has that tile."""
    known = source.tiles.get(tile)
    return source.checks.overridden_by(known.checks) if known else source.checks
