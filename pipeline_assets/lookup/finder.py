"""`RecordFinder`, through which `explain`, `diff` and `fixture add` find a record or an archived page."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Literal, NamedTuple

from scrapegate.crawl.captures import Capture
from scrapegate.errors import UsageError
from scrapegate.page.response import ROWS_SCHEME, Page
from scrapegate.pipeline_assets.lookup.explanation import ChangeEvent, FieldEvidence, StoredRow
from scrapegate.pipeline_assets.lookup.keys import key_spellings
from scrapegate.pipeline_assets.stored.tile import TileStore, all_tiles
from scrapegate.resources.archive import Archive, Attempt
from scrapegate.resources.archive.replay import page_of
from scrapegate.resources.published.queries import CHANGES
from scrapegate.resources.published.reader import BATCH, StoredTable, StoreReader, open_reader
from scrapegate.resources.store.objects import Store
from scrapegate.source.definition import Source
from scrapegate.wording import command

_NEAR_MATCHES, _EXAMPLE_KEYS = 5, 3
_NO_TIME = datetime.min.replace(tzinfo=UTC)
# The stored names of what `StoredRow` and `FieldEvidence` hold, in their order.
_ROW_COLUMNS = [name for name in StoredRow.__struct_encode_fields__ if name != "fields"]
_FIELD_PARTS = ["text" if name == "value" else name for name in FieldEvidence.__struct_fields__]


class RowSearch(NamedTuple):
    """Matches the rows whose key, or whose URL, is one of `texts`."""

    column: Literal["key", "url"]
    texts: list[str]


class FoundRow(NamedTuple):
    # None if the key could not be read.
    key: str | None
    row: StoredRow


class FoundEvent(NamedTuple):
    key: str
    # `added`, `removed` or `changed`. Only `changed` has a field.
    kind: str
    field: str
    event: ChangeEvent


class FoundPage(NamedTuple):
    page: Page
    # The key as it is stored, if the page was found by a key.
    key: str | None = None


class RecordFinder:
    """Searches one source's stored tables with SQL, and its archive."""

    def __init__(self, store: Store, source: Source, reader: StoreReader) -> None:
        self.store, self.source, self._reader = store, source, reader
        self._archive = Archive(store, source.name)

    @cached_property
    def tiles(self) -> dict[str, TileStore]:
        return all_tiles(self.store, self.source.name)

    def searches(self, words: Sequence[str]) -> list[RowSearch]:
        """What to try, in order, for a key that somebody typed: its spellings, and then a page's URL."""
        spellings = key_spellings(self.source, words)
        searches = [RowSearch("key", spellings)]
        if "://" in spellings[0]:
            searches.append(RowSearch("url", spellings[:1]))
        return searches

    def tables_with(self, tables: Sequence[StoredTable], search: RowSearch) -> list[StoredTable]:
        """Those of the tables of rows that have a match. Only one column is read."""
        if not tables:
            return []
        query = (
            f"SELECT DISTINCT {BATCH} FROM {self._reader.read_parquet(tables)} WHERE _{search.column} IN ?"
        )
        batches = {batch for (batch,) in self._reader.fetch(query, search.texts)}
        return [each for each in tables if each.batch in batches]

    def rows(self, table: StoredTable | None, search: RowSearch) -> list[FoundRow]:
        """The matching rows of one table, with each field's evidence."""
        if table is None:
            return []
        [scan] = self._reader.scan_rows([table])
        row_columns = [f"_{name}" for name in _ROW_COLUMNS]
        field_rows = [
            f"row({', '.join(scan.column(field, part) for part in _FIELD_PARTS)})" for field in scan.fields
        ]
        query = f"""
            SELECT _key, row({", ".join(row_columns)}), {", ".join(field_rows)}
            {scan.from_clause} WHERE _{search.column} IN ?
        """
        found = []
        for key, columns, *evidence in self._reader.fetch(query, search.texts):
            row = StoredRow(*columns)
            row.fetched_at = row.fetched_at.replace(tzinfo=UTC)
            for name, parts in zip(scan.fields, evidence, strict=True):
                # A row that was carried from a day without some field has no status for it.
                if (field := FieldEvidence(*parts)).status:
                    row.fields[name] = field
            found.append(FoundRow(key, row))
        return found

    def events(self, tables: Sequence[StoredTable], search: RowSearch) -> list[FoundEvent]:
        """The matching events of some tables of changes, newest first. `tables` come in that order too."""
        if not tables:
            return []
        query = f"""
            SELECT key, event, field, day, run_at, cause, old_value, old_unit, old_status
            FROM {self._reader.read_parquet(tables, CHANGES)} WHERE {search.column} IN ?
        """
        found = [
            FoundEvent(key, kind, field, ChangeEvent(day, run_at and run_at.replace(tzinfo=UTC), *rest))
            for key, kind, field, day, run_at, *rest in self._reader.fetch(query, search.texts)
        ]
        return sorted(found, key=lambda each: (each.event.day, each.event.run_at or _NO_TIME), reverse=True)

    def near_matches(self, tables: Sequence[StoredTable], typed: str) -> list[str]:
        """Keys like `typed`, best first: another letter case, then keys that contain it, then likely typos."""
        query = f"""
            SELECT key FROM (
                SELECT _key AS key, lower(_key) AS known, lower($1) AS typed FROM {self._reader.read_parquet(tables)}
            )
            WHERE contains(known, typed) OR jaro_winkler_similarity(known, typed, 0.8) > 0
            GROUP BY key, known, typed
            ORDER BY known = typed DESC, contains(known, typed) DESC, jaro_winkler_similarity(known, typed) DESC, key
            LIMIT {_NEAR_MATCHES}
        """
        return [key for (key,) in self._reader.fetch(query, typed)]

    def example_keys(self, tables: Sequence[StoredTable]) -> list[str] | None:
        """The first few keys, or None if the tables have no rows at all."""
        files = self._reader.read_parquet(tables) if tables else None
        if not files or not self._reader.fetch(f"SELECT 1 FROM {files} LIMIT 1"):
            return None
        query = f"SELECT _key FROM {files} WHERE _key IS NOT NULL LIMIT {_EXAMPLE_KEYS}"
        return [key for (key,) in self._reader.fetch(query)]

    def page_of_record(self, typed: str, tile: str | None, day: date | None) -> FoundPage | None:
        """The archived page of the record that `typed` names, even if the record was quarantined.

        With no `tile` every tile is searched, and with no `day` the newest day that has the record is taken.
        """
        searches = self.searches([typed])
        tiles = [each for name, each in sorted(self.tiles.items(), reverse=True) if tile in (None, name)]
        days = [day] if day else sorted({each for tile in tiles for each in tile.ledger.days}, reverse=True)
        for each_day in days:
            attempts = {
                StoredTable(tile.tables, each_day, entry.rows_ref.id): entry.rows_ref.attempt
                for tile in tiles
                if (entry := tile.ledger.days.get(each_day)) and entry.rows_ref
            }
            for search in searches:
                for table in self.tables_with(list(attempts), search):
                    key, row = self.rows(table, search)[0]
                    if row.listing_url.startswith(ROWS_SCHEME):
                        raise UsageError(
                            f"{typed!r} came from --rows on {each_day}, so it has no archived page. "
                            f"{command('explain', self.source.name, typed)} shows its values and their changes."
                        )
                    attempt = find_attempt(self._archive, table.tables.tile, each_day, attempts[table])
                    for capture in self._captures([attempt] if attempt else []):
                        if capture.body and capture.body.sha256 == row.sha256:
                            return FoundPage(page_of(capture, self._archive.body), key)
        return None

    def page_at_url(self, url: str, tile: str | None, day: date | None) -> FoundPage | None:
        """The newest archived page that was requested at `url` or ended there, a listing too."""
        days = [
            (each, name)
            for name in ([tile] if tile else self._archive.tiles())
            for each in self._archive.days(name)
            if day in (None, each)
        ]
        attempts = (
            attempt
            for each, name in sorted(days, reverse=True)
            for attempt in reversed(self._archive.attempts(name, each))
        )
        for capture in self._captures(attempts):
            if capture.body and url in (capture.url, capture.request.url):
                return FoundPage(page_of(capture, self._archive.body))
        return None

    def _captures(self, attempts: Iterable[Attempt]) -> Iterator[Capture]:
        return (entry.capture for each in attempts for entry in self._archive.entries(each) if entry.capture)


@contextmanager
def open_finder(store: Store, source: Source) -> Iterator[RecordFinder]:
    with open_reader() as reader:
        yield RecordFinder(store, source, reader)


def find_attempt(archive: Archive, tile: str, day: date, id: str) -> Attempt | None:
    """None if the attempt has been pruned."""
    return next((each for each in archive.attempts(tile, day) if each.id == id), None)
