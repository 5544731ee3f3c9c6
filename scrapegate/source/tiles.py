"""`tiles:`, the units of a source's crawl: a list, a mapping, a CSV file, a geographic grid or the site's own links."""

import re
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

from pydantic import BeforeValidator, Field, ValidationInfo, model_validator

from scrapegate.config.section import Section
from scrapegate.source.grid import Grid
from scrapegate.source.list_files import read_tile_table
from scrapegate.source.placeholders import Scalar
from scrapegate.source.thresholds import Thresholds

MAX_TILES = 10_000
MAX_NAME_LENGTH = 100
# Dagster joins the parts of a partition key with `|`, and writes ranges with the others.
UNSAFE_IN_NAME = re.compile(r"[|,\[\]\x00-\x1f\x7f-\x9f]|\.\.\.")


class Tile(Section):
    """In the file, a tile's values stand directly under its name, beside any `checks:` of its own."""

    values: dict[str, Scalar] = Field(default_factory=dict)
    checks: Thresholds = Field(default_factory=Thresholds)
    # Whether it is a cell of a grid, whose neighbours may list the same items.
    grid: bool = False

    @model_validator(mode="before")
    @classmethod
    def _gather_values(cls, written: object) -> object:
        if isinstance(written, _Cell):
            return {"values": dict(written), "grid": True}
        if not isinstance(written, dict):
            raise ValueError(f"{written!r} has no name to use in the URL. Write `{{category: {written}}}`.")
        values = {name: _plain(name, value) for name, value in written.items() if name != "checks"}
        return {"values": values} | ({"checks": written["checks"]} if "checks" in written else {})


class _Cell(dict[str, Scalar]):
    """The values of a grid's cell."""


class _Gridded(Section):
    grid: Grid


class _Table(Section):
    csv: Path
    name: str | None = None


def _plain(name: str, value: object) -> Scalar:
    """One value of a tile. A number such as `1.50` becomes text, since a URL may need its last zero."""
    if not isinstance(value, Scalar):
        raise ValueError(f"`{name}` is {value!r}. Give it one text or number.")
    if not isinstance(value, float):
        return value
    return float(value) if str(value) == str(float(value)) else str(value)


def is_discovering(written: object) -> bool:
    """Whether the section has `discover`, which could otherwise be a tile's name."""
    if not isinstance(written, dict) or "discover" not in written:
        return False
    settings = written["discover"] or {}
    if not isinstance(settings, dict):
        return len(written) == 1
    # A start page alone is taken for a mistake, or else the whole source would be that page.
    return "links" in settings or (len(written) == 1 and "url" in settings)


def _expand(written: object, info: ValidationInfo) -> dict[str, object]:
    if is_discovering(written):
        return {}
    if isinstance(written, str):
        written = {"csv": written}
    if isinstance(written, list):
        return _by_name(map(_listed, written))
    if not isinstance(written, dict):
        raise ValueError(
            "write a list of names, a mapping of names to values, a CSV file's path, `grid:` or `discover:`."
        )
    if isinstance(written.get("csv"), str):
        table = _Table.model_validate(written)
        return _by_name(read_tile_table((info.context or {}).get("folder", Path()) / table.csv, table.name))
    if written.keys() == {"grid"}:
        grid = _Gridded.model_validate(written).grid
        _check_count(grid.shape[0] * grid.shape[1])
        return _by_name((name, _Cell(values)) for name, values in grid.cells().items())
    return _by_name((str(name), {} if tile is None else tile) for name, tile in written.items())


def _listed(entry: object) -> tuple[str, object]:
    if isinstance(entry, Scalar):
        return str(entry).lower() if isinstance(entry, bool) else str(entry), {}
    if isinstance(entry, dict) and "name" in entry:
        return str(entry["name"]), entry
    raise ValueError(f"{entry!r} has no name. Write a name alone, or `{{name: NAME, ...}}`.")


def _by_name(tiles: Iterable[tuple[str, object]]) -> dict[str, object]:
    named: dict[str, object] = {}
    # Two names that differ only in case would share their files on some disks.
    folded: set[str] = set()
    for name, tile in tiles:
        check_tile_name(name)
        if name.casefold() in folded:
            raise ValueError(f"two tiles are called {name!r}, letter case aside. Rename or remove one.")
        folded.add(name.casefold())
        named[name] = tile
    _check_count(len(named))
    return named


def check_tile_name(name: str) -> None:
    if unsafe := UNSAFE_IN_NAME.search(name):
        raise ValueError(
            f"the tile name {name!r} holds {unsafe[0]!r}, which a Dagster partition cannot. "
            f"Call it {UNSAFE_IN_NAME.sub('-', name)!r}, and keep the exact text as one of its values."
        )
    if not any(map(str.isalnum, name)) or len(name) > MAX_NAME_LENGTH:
        raise ValueError(f"{name!r} is no tile name. Give it 1 to {MAX_NAME_LENGTH} letters or digits.")


def _check_count(count: int) -> None:
    if count == 0:
        raise ValueError("there is no tile. Name one, or remove `tiles` to crawl the source as a whole.")
    if count > MAX_TILES:
        raise ValueError(
            f"there are {count:,} tiles, and a source may have {MAX_TILES:,}. "
            "Use larger tiles with `listing.split`, or several sources."
        )


Tiles = Annotated[dict[str, Tile], BeforeValidator(_expand)]

DEFAULT_TILE = "all"
DEFAULT_TILES = {DEFAULT_TILE: Tile.model_construct()}
