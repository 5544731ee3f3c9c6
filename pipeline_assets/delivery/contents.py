"""What a published file says of itself, so that an update need not read the tiles that have not changed."""

import hashlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

from msgspec import Struct

from scrapegate.resources.published.columns import FieldUses
from scrapegate.resources.store.ledger import Ledger
from scrapegate.resources.store.objects import Store, digest
from scrapegate.source.definition import Source

_PARALLEL_S3_REQUESTS = 32


class Contents(Struct):
    # What the file was built from: the `settings_digest` and the `ledger_digests`.
    settings: str = ""
    ledgers: dict[str, str] = {}
    # By tile, its ledger with only the first and the last day.
    outlines: dict[str, Ledger] = {}
    # By tile and batch, the stored tables in `records`. Then a digest of its columns, its kind and its size.
    records: dict[str, dict[str, FieldUses]] = {}
    columns: str = ""
    overlap: bool = False
    rows: int = 0


def settings_digest(source: Source) -> str:
    """A digest of all in the source file that the published file depends on."""
    fields = [(name, info.type) for name, info in source.field_info.items()]
    tiles = [(tile, source.tile_list.first_day(tile, ())) for tile in source.tiles]
    return digest(fields, tiles, source.overlap)


def ledger_digests(store: Store, keys: Sequence[str]) -> dict[str, str]:
    """By key, a digest of each ledger's stored bytes. It shows which tiles have changed, with no decoding."""

    def digest_of(key: str) -> str:
        return hashlib.sha256(store.get(key) or b"").hexdigest()[:20]

    if store.folder:
        return {key: digest_of(key) for key in keys}
    with ThreadPoolExecutor(_PARALLEL_S3_REQUESTS) as pool:
        return dict(zip(keys, pool.map(digest_of, keys), strict=True))
