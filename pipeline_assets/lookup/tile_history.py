"""Explains a key in one tile: its published row, any newer row that is not published, and its changes."""

from datetime import date

from scrapegate.checks.judging.reasons import reasons
from scrapegate.checks.structs.verdict import CheckState
from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.delivery.tables import change_tables
from scrapegate.pipeline_assets.health.manifest import describe_checks
from scrapegate.pipeline_assets.health.state import day_state
from scrapegate.pipeline_assets.lookup.explanation import Explanation, RecordState, StoredRow
from scrapegate.pipeline_assets.lookup.finder import FoundEvent, RecordFinder, RowSearch
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.resources.published.reader import StoredTable
from scrapegate.table.causes import Cause


class TileHistory:
    """A tile as it stood on the day `until`."""

    def __init__(self, finder: RecordFinder, tile: TileStore, until: date) -> None:
        self._finder, self._tile = finder, tile
        # Newest first.
        self._days = {
            day: tile.ledger.days[day] for day in sorted(tile.ledger.days, reverse=True) if day <= until
        }
        self._publications = {day: each.publication for day, each in self._days.items() if each.publication}
        self._published_day = next(iter(self._publications), None)
        self._judged_day = next((day for day, each in self._days.items() if each.verdict_ref), None)

        # The rows of the newest published day, the earlier records that it carries, and newer, unpublished rows.
        self._published = self._carried = self._newer = None
        self._accumulates = False
        if day := self._published_day:
            publication = self._publications[day]
            self._accumulates = publication.accumulates
            self._published = StoredTable(tile.tables, day, publication.verdict_ref.table)
            if publication.carried:
                self._carried = StoredTable(tile.tables, day, publication.carried)
        if (day := self._judged_day) and (verdict := self._days[day].verdict_ref):
            judged = StoredTable(tile.tables, day, verdict.table)
            self._newer = judged if judged != self._published else None

    @property
    def current_tables(self) -> list[StoredTable]:
        """The tables with every key that the tile has now, published or not."""
        return [each for each in (self._published, self._carried, self._newer) if each]

    def explain(self, search: RowSearch) -> list[Explanation]:
        """An explanation for each key that `search` matches. If the tile has none now, removed keys count."""
        published, carried, newer = found = [
            self._finder.rows(table, search) for table in (self._published, self._carried, self._newer)
        ]
        keys = dict.fromkeys(each.key for each in published + carried + newer)
        keys = keys or dict.fromkeys(each.key for each in self._events(search))
        if search.column == "url" and any(keys):
            return [each for key in keys if key for each in self.explain(RowSearch("key", [key]))]
        return [
            self._explain(key, *([each.row for each in rows if each.key == key] for rows in found))
            for key in keys
        ]

    def _explain(
        self, key: str | None, published: list[StoredRow], carried: list[StoredRow], newer: list[StoredRow]
    ) -> Explanation:
        """The three lists are the key's rows in each of the `current_tables`."""
        explanation = self._begin(key)
        if key is not None:
            self._add_changes(explanation, key)
        records = [row for row in published if row.status == RowStatus.RECORD]
        rejected = [row for row in published if row.status != RowStatus.RECORD]
        if self._accumulates:
            records += carried
        if records:
            explanation.state, explanation.published, explanation.removed = (
                RecordState.PUBLISHED,
                records[0],
                None,
            )
        else:
            if carried and not rejected:
                rejected = self._keyless_rows_at(carried[0], self._published)
            if rejected:
                is_filtered = rejected[0].status == RowStatus.FILTERED
                explanation.state = RecordState.FILTERED if is_filtered else RecordState.REJECTED
            elif not carried:
                explanation.state = RecordState.UNPUBLISHED if newer else RecordState.REMOVED
            last_seen = carried[0] if carried else explanation.removed
            if key is not None and last_seen:
                explanation.published = self._last_record(key, last_seen.day)
        if not newer and (known := records or carried):
            newer = self._keyless_rows_at(known[0], self._newer)
        explanation.unpublished = [row for row in rejected + newer if row.status != RowStatus.DUPLICATE]
        return explanation

    def _begin(self, key: str | None) -> Explanation:
        """An explanation with only what is true of the whole tile."""
        day = self._judged_day or next(iter(self._publications))
        tile, entry = self._tile, self._days[day]
        explanation = Explanation(
            tile.ledger.source,
            tile.name,
            key,
            RecordState.UNSEEN,
            day,
            day_state(entry),
            self._published_day,
        )
        if self._newer and entry.verdict_ref:
            verdict = tile.verdict(day, entry.verdict_ref)
            explanation.failed = describe_checks(verdict, reasons(verdict, CheckState.FAILED))
        return explanation

    def _keyless_rows_at(self, known: StoredRow, table: StoredTable | None) -> list[StoredRow]:
        """The rows with no key at the detail page of `known`. Such a page was refused, or has lost its key."""
        if known.url == known.listing_url:
            return []
        return [row for key, row in self._finder.rows(table, RowSearch("url", [known.url])) if key is None]

    def _last_record(self, key: str, until: date) -> StoredRow | None:
        for day, publication in self._publications.items():
            if day <= until:
                table = StoredTable(self._tile.tables, day, publication.verdict_ref.table)
                for _, row in self._finder.rows(table, RowSearch("key", [key])):
                    if row.status == RowStatus.RECORD:
                        return row
        return None

    def _events(self, search: RowSearch) -> list[FoundEvent]:
        """Newest first."""
        tables = [each for day in self._publications for each in reversed(change_tables(self._tile, day))]
        return self._finder.events(tables, search)

    def _add_changes(self, explanation: Explanation, key: str) -> None:
        """Goes back through the key's events, as far as the day on which the site last added it."""
        for _, kind, field, event in self._events(RowSearch("key", [key])):
            if kind == "changed":
                later = explanation.changes.setdefault(field, [])
                if not later or (later[-1].cause == Cause.REPARSE and event.cause != Cause.REPARSE):
                    later.append(event)
            elif kind == "removed":
                # A re-parse removes a key from each day in turn. If the site removed it too, that event is shown.
                if explanation.removed is None or explanation.removed.cause == Cause.REPARSE:
                    explanation.removed = event
            elif event.cause != Cause.REPARSE:
                explanation.added = event
                return
