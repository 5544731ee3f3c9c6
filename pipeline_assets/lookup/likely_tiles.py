"""Uses the published file as an index, so that `explain` need not read every tile of a large source."""

from contextlib import suppress
from datetime import date
from typing import NamedTuple

import duckdb
import msgspec

from scrapegate.pipeline_assets.delivery.contents import Contents, ledger_digests
from scrapegate.pipeline_assets.lookup.finder import RowSearch
from scrapegate.pipeline_assets.stored.tile import all_tiles
from scrapegate.resources.project import Project
from scrapegate.resources.published.database import attached, literal_list
from scrapegate.resources.published.file import contents_in
from scrapegate.resources.store.ledger import ledger_key, ledger_keys
from scrapegate.source.definition import Source
from scrapegate.sql.text import literal


class LikelyTiles(NamedTuple):
    # Those that have published the key on some day.
    published: list[str]
    # Those that may have it in a row that is held or rejected.
    unpublished: list[str]
    # Those that have changed since the file was built, so that it cannot speak for them.
    unindexed: list[str]


def likely_tiles(
    project: Project, source: Source, searches: list[RowSearch], day: date | None
) -> LikelyTiles:
    """If the file is missing or damaged, every tile is `unindexed`."""
    matches = " OR ".join(f"{each.column} IN {literal_list(each.texts)}" for each in searches)
    field = next(name for name in (*source.key, *source.fields) if name in source.fields)
    published_query = f"""
        SELECT tile FROM changes WHERE {matches}
        UNION SELECT tile FROM evidence WHERE field = {literal(field)} AND ({matches})
    """
    # `quarantine` has only each tile's newest day, so for an earlier day any rejected row could be the one.
    has_rejected_rows = "quarantined + blocked + failed > 0" if day else "false"
    unpublished_query = f"""
        SELECT tile FROM quarantine WHERE {matches}
        UNION SELECT tile FROM manifest WHERE rows IS NOT NULL AND day <= DATE '{day or date.max}'
        GROUP BY tile HAVING arg_max(verdict NOT IN ('published', 'warned') OR {has_rejected_rows}, day)
    """
    with (
        suppress(FileNotFoundError, duckdb.Error),
        attached(project.published_file(source.name)) as connection,
    ):
        published, unpublished = (
            sorted(tile for (tile,) in connection.execute(query).fetchall())
            for query in (published_query, unpublished_query)
        )
        indexed = msgspec.json.decode(contents_in(connection) or "{}", type=Contents).ledgers
        stored = ledger_digests(project.store, ledger_keys(project.store, source.name))
        changed = {key for key, digest in stored.items() if indexed.get(key) != digest}
        unindexed = [tile for tile in source.tiles if ledger_key(source.name, tile) in changed]
        return LikelyTiles(published, unpublished, unindexed)
    return LikelyTiles([], [], list(all_tiles(project.store, source.name)))
