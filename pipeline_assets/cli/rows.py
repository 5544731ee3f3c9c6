"""`run --rows`: looks the file over, so that a wrong one is refused before anything is stored."""

import sys
from pathlib import Path

from scrapegate.crawl.given_rows import GivenRows
from scrapegate.errors import UnreadablePage, UsageError
from scrapegate.extraction.given_fields import GivenFields
from scrapegate.extraction.given_file import MAX_GIVEN_BYTES, GivenFile, open_given
from scrapegate.page.response import Page
from scrapegate.pipeline_assets.cli.output import warn
from scrapegate.resources import clock
from scrapegate.resources.given_tiles import tile_for_rows, with_tile
from scrapegate.resources.project import Project
from scrapegate.resources.store.ledger import load_ledger
from scrapegate.source.definition import Source
from scrapegate.source.tiles import DEFAULT_TILE
from scrapegate.wording import listed


def given_rows(
    project: Project, source: Source, argument: str, tile: str | None, incomplete: str
) -> tuple[Source, str, GivenRows]:
    """The source, the tile of it that the rows are for, and the file. `argument` is its path, or `-` for stdin."""
    rows = GivenRows("stdin" if argument == "-" else Path(argument).name, _read(argument), incomplete)
    try:
        file = open_given(source, Page(rows.body, rows.url))
    except UnreadablePage as error:
        raise UsageError(f"{rows.name} cannot be read: {error}. Nothing was stored.") from None
    tile = _tile(source, file, rows.name, tile)
    if file.columns:
        _check_columns(
            source, file, is_new=not load_ledger(project.store, source.name, tile).published_until()
        )
    if source.takes_any_tile and tile not in source.tiles:
        others = f" Its other tiles are: {listed(list(source.tiles), 10)}." if source.tile_list.tiles else ""
        warn(f"{source.name} has a new tile, {tile}.{others}")
    return with_tile(source, tile, clock.today(source.timezone)), tile, rows


def _read(argument: str) -> bytes:
    if argument == "-":
        return sys.stdin.buffer.read(MAX_GIVEN_BYTES + 1)
    try:
        with Path(argument).expanduser().open("rb") as file:
            return file.read(MAX_GIVEN_BYTES + 1)
    except OSError as error:
        raise UsageError(f"--rows takes one file, and {argument} cannot be read: {error.strerror}.") from None


def _tile(source: Source, file: GivenFile, name: str, given: str | None) -> str:
    """Unless the source has only one tile, a column `_tile`, as an export has, names the one that the rows are of."""
    may_be_new = source.takes_any_tile and not given and DEFAULT_TILE not in source.tile_list.tiles
    named = sorted(file.tiles) if len(source.tiles) > 1 or (may_be_new and len(file.tiles) == 1) else []
    if len(named) > 1 or (named and given not in (None, named[0])):
        raise UsageError(
            f"The column _tile of {name} names {listed(named, 10)}, and a run takes the rows of one tile"
            f"{f', here {given}' if given else ''}. Give each tile a file of its own."
        )
    return tile_for_rows(source, given or next(iter(named), None), "--tile")


def _check_columns(source: Source, file: GivenFile, is_new: bool) -> None:
    """Before a tile has published, a column that every record needs and none has is a mistake in the source file.

    After that it is the scraper's bad day, which is archived and held.
    """
    fields = GivenFields(source, file)
    problems = {
        name: f"The field {name} is missing: {why}. Name its column with `anchors: [{{column: NAME}}]`."
        for name, why in fields.lacking.items()
    }
    if "_url" in source.key and not fields.url_columns:
        problems["_url"] = "The key _url is missing: the file has no column 'url' or '_url'."
    if is_new and any(name in source.key or source.fields[name].required for name in problems):
        raise UsageError("\n".join([*problems.values(), "Nothing was stored."]))
    for problem in problems.values():
        warn(problem)
