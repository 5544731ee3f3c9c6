"""Stores the list of the tiles that a source has discovered."""

from contextlib import suppress

from scrapegate.resources.store.ledger import readable_ledgers
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.source.definition import Source
from scrapegate.source.discovery import FoundTile, TileList
from scrapegate.source.tile_links import address_of


def tile_list_folder(source: str) -> str:
    return f"discovered/{segment(source)}"


def tile_list_key(source: str) -> str:
    return f"{tile_list_folder(source)}/tiles.json.zst"


def load_tile_list(store: Store, source: Source) -> TileList:
    """One that is missing or damaged is made up from the tiles that have run, so that each keeps its name."""
    with suppress(DamagedObject):
        if stored := store.load(tile_list_key(source.name), TileList):
            return stored
    assert source.discover
    return TileList(_archived_tiles(store, source.name, source.discover.url))


def save_tile_list(store: Store, source: str, tiles: TileList) -> None:
    """The caller holds the lock of the tile `DISCOVERY`."""
    store.commit(tile_list_key(source), tiles)


def _archived_tiles(store: Store, source: str, start: str) -> dict[str, FoundTile]:
    """Each attempt's plan has its tile's values."""
    from scrapegate.crawl.stored_plan import plan_of
    from scrapegate.resources.archive import Archive

    archive, ledgers, found = Archive(store, source), readable_ledgers(store, source)[0], {}
    for name in archive.tiles():
        days = archive.days(name)
        with suppress(DamagedObject):
            url = str(plan_of(archive.attempts(name, days[-1])[-1].plan).values.get("url"))
            if url.startswith(("http://", "https://")):
                entries = ledgers[name].days if name in ledgers else {}
                is_retired = name in ledgers and ledgers[name].ends_retired
                found[name] = FoundTile(
                    url, address_of(url, start), min([*days, *entries]), days[-1], retired=is_retired
                )
    return found
