"""Brings a source's list of tiles up to date with the site's menu."""

from collections.abc import Collection, Mapping
from datetime import date

from msgspec.structs import replace

from scrapegate.crawl.captures import FetchOutcome
from scrapegate.crawl.menu import Link, Menu, fetch_pages
from scrapegate.source.discovery import FoundTile, TileList
from scrapegate.source.tile_links import name_tiles, plain_name, without_visit
from scrapegate.source.tiles import MAX_TILES
from scrapegate.wording import counted, listed

# More new tiles than this, and than twice the known ones, suggest that `links` has begun to match products or filters.
_MOST_NEW_TILES = 100
_PROBLEMS_KEPT = 5


async def updated_list(known: TileList, menu: Menu, day: date) -> TileList:
    """The list after reading `menu` on `day`. No tile ever leaves it, and a name stays with its page.

    A tile vanishes only if the pages that led to it were read. The page of a tile that has lost its link is asked
    for if a new link may stand for the same items.
    """
    await menu.read()
    leaves, problems = dict(menu.leaves), list(menu.problems)
    live = {name: tile for name, tile in known.tiles.items() if not tile.retired}
    names = {tile.address: name for name, tile in (known.tiles | live).items()}
    if too_many := _too_many(len(leaves.keys() - names), len(live), menu.discover.max_tiles):
        leaves = {address: link for address, link in leaves.items() if address in names}
        problems.append(too_many)
    # A list that was made up from the archive does not say which pages led to its tiles.
    can_tell = menu.leaves and not too_many and (known.day or not menu.unread)
    missing = {
        name: tile
        for name, tile in (live.items() if can_tell else ())
        if tile.address not in leaves and menu.unread.isdisjoint([*tile.parents, tile.address])
    }
    for name, address in (await _present_addresses(menu, missing, leaves.keys() - names)).items():
        tile, old = missing[name], missing[name].address
        if address in leaves and address not in names and plain_name(address) == plain_name(old):
            names[address] = name
            del missing[name]
        elif address == old and (parents := [each for each in tile.parents if each in menu.leaves]):
            # The page above it has lost its links. As a new tile, that page would list the same items again.
            if parents[0] not in names:
                leaves.pop(parents[0], None)
            if menu.empty_level is not None and menu.empty_level <= len(tile.parents):
                del missing[name]
                problems.append(_level_is_empty(menu, menu.empty_level))
    names |= name_tiles(leaves.keys() - names, known.tiles)
    tiles = known.tiles | {
        names[address]: _seen(known.tiles.get(names[address]), address, link, day)
        for address, link in leaves.items()
    }
    tiles |= {name: replace(tile, vanished_on=tile.vanished_on or day) for name, tile in missing.items()}
    return TileList(tiles, day, _shortened(list(dict.fromkeys(problems))))


def with_earlier(known: TileList, earlier: TileList) -> TileList:
    """Adds what a discovery found on a day before the list's own. A tile that only it found has vanished since."""
    tiles = dict(known.tiles)
    for name, found in earlier.tiles.items():
        tile = tiles.get(name) or replace(found, vanished_on=known.day)
        tiles[name] = replace(tile, first_day=min(tile.first_day, found.first_day))
    return replace(known, tiles=tiles)


async def _present_addresses(
    menu: Menu, missing: Mapping[str, FoundTile], new: Collection[str]
) -> dict[str, str]:
    """Where the `missing` tiles that still answer are now. Only those that a new link may replace are asked."""
    namesakes = set(map(plain_name, new))
    doubtful = {
        name: tile.url
        for name, tile in missing.items()
        if plain_name(tile.address) in namesakes or any(map(menu.leaves.get, tile.parents))
    }
    captures = await fetch_pages(menu.prober, doubtful.values())
    return {
        name: menu.address(without_visit(capture.url))
        for name, capture in zip(doubtful, captures, strict=True)
        if capture.outcome is not FetchOutcome.GONE
    }


def _seen(tile: FoundTile | None, address: str, link: Link, day: date) -> FoundTile:
    return FoundTile(link.url, address, min(tile.first_day, day) if tile else day, day, link.parents)


def _too_many(new: int, known: int, max_tiles: int | None) -> str:
    found = f"There are links to {counted(new, 'new tile')} beside the {known:,} known, and none was added"
    if new and new + known > MAX_TILES:
        return f"{found}: a source may have {MAX_TILES:,}. Narrow `links`, or use several sources."
    if new and max_tiles and new + known > max_tiles:
        return f"{found}: `max_tiles` is {max_tiles:,}. Raise it, or narrow `links`."
    if known and not max_tiles and new > max(_MOST_NEW_TILES, 2 * known):
        return f"{found}. Narrow `links`, or let them in with a `max_tiles` of {new + known} or more."
    return ""


def _level_is_empty(menu: Menu, level: int) -> str:
    pages = [link.url for link in menu.leaves.values() if len(link.parents) == level - 1]
    return (
        f"`{menu.discover.links[level]}` no longer finds a link on {listed(pages, 2)}, though the tiles that it "
        "found there still answer. Correct it, or remove it if the site has lost that level."
    )


def _shortened(problems: list[str]) -> tuple[str, ...]:
    more = len(problems) - _PROBLEMS_KEPT
    return (*problems[:_PROBLEMS_KEPT], *([f"And {counted(more, 'more problem')}."] if more > 0 else []))
