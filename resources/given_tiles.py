"""Which tile another scraper's rows are for. A source with no `listing` or `tiles` has those that were given."""

import re
from datetime import date

from msgspec.structs import replace

from scrapegate.errors import UsageError
from scrapegate.resources.archive import Archive
from scrapegate.resources.store.ledger import readable_ledgers
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source
from scrapegate.source.discovery import FoundTile, TileList
from scrapegate.source.tiles import DEFAULT_TILE, check_tile_name
from scrapegate.wording import command, listed

# Shorter words that differ by one letter are seldom slips: `uk` and `us`, `hats` and `cats`.
_LETTERS_TO_MISS_ONE, _LETTERS_TO_CHANGE_ONE = 4, 5
_NUMBER = re.compile(r"(?:(?<![^\W_])-)?\d+")


def given_tiles(store: Store, source: str) -> TileList:
    """The archive names a tile whose ledger is lost, or whose first run was killed."""
    ledgers, archive, tiles = readable_ledgers(store, source)[0], Archive(store, source), {}
    for name in sorted({*ledgers, *archive.tiles(other_than=ledgers)}):
        entries = ledgers[name].days if name in ledgers else {}
        if days := sorted(entries) or archive.days(name):
            is_retired = name in ledgers and ledgers[name].ends_retired
            tiles[name] = FoundTile("", "", days[0], days[-1], retired=is_retired)
    return TileList(tiles)


def tile_for_rows(source: Source, given: str | None, option: str) -> str:
    """The `given` tile, or else the one that is certain. `option` is how the caller would name one.

    A new tile has no history by which to hold a bad day, so a name that may be a slip is refused.
    """
    names = listed(list(source.tiles), 20) or "none yet"
    if given is None:
        if source.takes_any_tile and (DEFAULT_TILE in source.tiles or not source.tiles):
            return DEFAULT_TILE
        if len(source.tiles) == 1 and not source.takes_any_tile:
            return next(iter(source.tiles))
        raise UsageError(
            f"Say which tile of {source.name} the rows are for, with {option}. Its tiles are: {names}."
        )
    if given in source.tiles or (source.takes_any_tile and given in source.tile_list.tiles):
        return given
    is_first = source.takes_any_tile and not source.tile_list.tiles
    meant = None if is_first else next((each for each in source.tiles if _is_slip(given, each)), None)
    unknown = f"{source.name} has no tile {given!r}. {f'Did you mean {meant}? ' if meant else ''}"
    if not source.takes_any_tile:
        step = (
            f"{command('run', source.name)} finds new ones"
            if source.discover
            else f"Add a new one to `tiles` in {source.path.name}"
        )
        raise UsageError(f"{unknown}Its tiles are: {names}. {step}.")
    if meant:
        raise UsageError(
            f"{unknown}If it is a new tile, give it a less similar name, "
            f"or list all the tiles under `tiles` in {source.path.name}."
        )
    try:
        check_tile_name(given)
    except ValueError as error:
        raise UsageError(f"{option}: {error}") from None
    return given


def with_tile(source: Source, tile: str, today: date) -> Source:
    """The source for a run that gives `tile` rows, which may be its first."""
    if not source.takes_any_tile:
        return source
    tiles = source.tile_list.tiles
    found = replace(tiles[tile], retired=False) if tile in tiles else FoundTile("", "", today, today)
    return source.with_tiles(TileList(tiles | {tile: found}))


def _is_slip(given: str, known: str) -> bool:
    """Whether they differ only in case and punctuation, or by one letter too few, too many, wrong or swapped."""
    words, known_words = (re.findall(r"[^\W_]+", each.casefold()) for each in (given, known))
    if "".join(words) == "".join(known_words):
        # 1_12, 11_2 and 1_-12 are three cells of a grid.
        return _NUMBER.findall(given) == _NUMBER.findall(known)
    if len(words) != len(known_words):
        return False
    changed = [pair for pair in zip(words, known_words, strict=True) if pair[0] != pair[1]]
    return len(changed) == 1 and _is_misspelt(*changed[0])


def _is_misspelt(one: str, other: str) -> bool:
    length = max(len(one), len(other))
    while one and other and one[0] == other[0]:
        one, other = one[1:], other[1:]
    while one and other and one[-1] == other[-1]:
        one, other = one[:-1], other[:-1]
    if not (one + other).isalpha():
        return False
    if len(one) == len(other) == 1:
        return length >= _LETTERS_TO_CHANGE_ONE
    is_swap = len(one) == 2 and one == other[::-1]
    return length >= _LETTERS_TO_MISS_ONE and (is_swap or len(one + other) == 1)
