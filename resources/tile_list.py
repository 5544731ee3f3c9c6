"""Stores the list of the tiles that a source has discovered."""

from contextlib import suppress

from scrapegate.resources.store.ledger import readable_ledgers
from scrapegate.resources.store.objects import DamagedObject, Store, segment
from scrapegate.source.discovery import FoundTile, TileList


def tile_list_folder(source: str) -> str:
    return f"discovered/{segment(source)}"


def tile_list_key(source: str) -> str:
    return f"{tile_list_folder(source)}/tiles.json.zst"


def load_tile_list(store: Store, source: str) -> TileList:
    """One that is missing or damaged is made up from the tiles that have run, so that each keeps its name."""
    with suppress(DamagedObject):
        if stored := store.load(tile_list_key(source), TileList):
            return stored
    return TileList(_archived_tiles(store, source))


def save_tile_list(store: Store, source: str, tiles: TileList) -> None:
    """The caller holds the lock of the tile `DISCOVERY`."""
    store.commit(tile_list_key(source), tiles)


def _archived_tiles(store: Store, source: str) -> dict[str, FoundTile]:
    """Each attempt's plan has its tile's values."""
    from scrapegate.crawl.stored_plan import plan_of
    from scrapegate.resources.archive import Archive

    archive, ledgers, found = Archive(store, source), readable_ledgers(store, source)[0], {}
    for name in archive.tiles():
        days = archive.days(name)
        with suppress(DamagedObject):
            if url := plan_of(archive.attempts(name, days[-1])[-1].plan).values.get("url"):
                entries = ledgers[name].days if name in ledgers else {}
                is_retired = bool(entries and entries[max(entries)].retirement)
                found[name] = FoundTile(str(url), min([*days, *entries]), days[-1], retired=is_retired)
    return found
