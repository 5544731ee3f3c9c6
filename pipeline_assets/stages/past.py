"""Loads what a day is judged against, and finds out what an edit of the source file does to it."""

import dataclasses
from collections.abc import Iterator
from contextlib import suppress
from datetime import date

import pyarrow as pa
from msgspec.structs import replace

from scrapegate.checks.analysis.edits import Edit, rebased, rekeyed, under_key, without_fields
from scrapegate.checks.backtest.replay import relearned
from scrapegate.checks.judging.judge import judge
from scrapegate.checks.measures.growth import STRETCH_DAYS
from scrapegate.checks.structs.check_input import Past
from scrapegate.checks.structs.verdict import Outcome, Signature
from scrapegate.crawl.summary import RowStatus
from scrapegate.pipeline_assets.stages.context import TileContext
from scrapegate.pipeline_assets.stages.extract import (
    DayRows,
    earlier_runs,
    is_damaged,
    rows_until,
    stored_rows,
)
from scrapegate.pipeline_assets.stored.decisions import edit_version
from scrapegate.resources.store.day_entry import Publication
from scrapegate.resources.store.objects import DamagedObject
from scrapegate.table.rows import VALUE_PARTS, before_filter, with_parts, with_status
from scrapegate.table.summary import Extraction

PublishedDay = tuple[date, Publication]


def past_and_edit(tile: TileContext, day_rows: DayRows) -> tuple[Past, Edit | None]:
    """What the day is compared with, and what the source file as it is now does to published rows."""
    extraction, ledger, day = day_rows.extraction, tile.ledger, day_rows.extraction.day
    current, previous = ledger.days[day].publication, ledger.published_before(day)
    same_pages = current is not None and current.attempt == extraction.attempt
    other_run = (day, current) if current and not same_pages else None

    past, edit = Past(), None
    # On a tile's first day, a second run is judged against the first.
    if reference := previous or other_run:
        past = _load(tile, *reference)
        # A day with no records cannot show what an edit does.
        with_records: PublishedDay | None = reference
        while with_records and not with_records[1].verdict_ref.rows_before_filter:
            with_records = ledger.published_before(with_records[0])
        edit = _edit(tile, with_records, extraction) if with_records else None
        past = rekeyed(past, extraction.key, edit and edit.reread)
        if edit and edit.reread is not None and with_records == reference:
            past = rebased(past, edit.reread, _values(day_rows), bool(edit.accepted))
        elif with_records and _acceptance(tile, with_records, extraction):
            past = without_fields(past, _edited_fields(tile, with_records, extraction))
    elif same_pages and not extraction.incremental:
        past = _after_first_run(tile, day, extraction.attempt)
    if held := ledger.held_before(day):
        # A verdict that was lost is made again in its turn, and this one after it.
        with suppress(DamagedObject):
            holding = tile.verdict(*held).holding
            past = dataclasses.replace(past, holding=holding)

    # If this very day is published, its rows are the ones that an edit would replace.
    if current and same_pages:
        edit = None
        if current.verdict_ref.rows_ref != day_rows.rows_ref:
            today = with_status(with_parts(day_rows.rows, ()), RowStatus.RECORD)
            published = under_key(tile.records(day, current.verdict_ref, VALUE_PARTS), extraction.key, today)
            edit = Edit(day, published, None, _acceptance(tile, (day, current), extraction))
    elif previous and other_run and other_run[1].verdict_ref.rows:
        edit = _edit(tile, other_run, extraction)
    return past, edit


def _after_first_run(tile: TileContext, day: date, published: str) -> Past:
    """The past that a tile's first day had before the attempt `published` replaced its first run that passed."""
    with suppress(DamagedObject):
        for first in earlier_runs(tile, day, published):
            judged = judge(tile.source, first.extraction, first.rows, Past(), tile.decisions)
            if judged.verdict.outcome is not Outcome.HELD:
                return judged.after(Past())
    return Past()


def _edit(tile: TileContext, published: PublishedDay, today: Extraction) -> Edit | None:
    """What today's source file reads from a publication's pages. None if it is unedited, or the pages are gone."""
    day, publication = published
    if not _edited_fields(tile, published, today) or (reread := _reread(tile, day, publication)) is None:
        return None
    records = tile.records(day, publication.verdict_ref, VALUE_PARTS)
    records = under_key(records, today.key, with_status(reread, RowStatus.RECORD))
    return Edit(day, records, reread, _acceptance(tile, published, today))


def _acceptance(tile: TileContext, published: PublishedDay, today: Extraction) -> Signature | None:
    edit = tile.decisions.edit
    if edit is None or edit.version != edit_version(today.definition):
        return None
    covered = _extraction(tile, published).definition in edit.replaces
    return Signature(edit.who, edit.when, edit.why) if covered else None


def _extraction(tile: TileContext, published: PublishedDay) -> Extraction:
    return tile.extraction(published[0], published[1].verdict_ref.rows_ref)


def _load(tile: TileContext, day: date, publication: Publication) -> Past:
    tables, verdict_ref = tile.tables, publication.verdict_ref
    past = Past(
        tile.verdict(day, verdict_ref).baseline,
        tile.before_filter(day, verdict_ref, VALUE_PARTS),
        tables.read(day, publication.carried, VALUE_PARTS) if publication.carried else None,
        tables.read(day, verdict_ref.id) if verdict_ref.trusted else None,
    )
    return past if past.baseline.activity else _from_format_1(tile, day, past)


def _from_format_1(tile: TileContext, last: date, past: Past) -> Past:
    """Fills in the history of the measures, which a baseline of format 1 lacks, from the last published days."""

    def stored() -> Iterator[tuple[Extraction, pa.Table]]:
        published = [
            (day, entry.publication) for day, entry in sorted(tile.ledger.days.items()) if day <= last
        ]
        for day, publication in [each for each in published if each[1]][-STRETCH_DAYS:]:
            assert publication
            with suppress(DamagedObject):
                day_rows = stored_rows(tile, day, publication.verdict_ref.rows_ref)
                yield day_rows.extraction, day_rows.rows

    learnt = relearned(tile.source, stored())
    baseline = replace(past.baseline, histories=learnt.baseline.histories, activity=learnt.baseline.activity)
    return dataclasses.replace(past, baseline=baseline, trusted=learnt.trusted)


def _edited_fields(tile: TileContext, published: PublishedDay, today: Extraction) -> set[str]:
    """The fields whose definition has changed since a publication. An edit outside the fields counts for all.

    Only today's source file can read pages again, so rows that an older one read are judged as they are.
    """
    if today.definition != tile.source.definition:
        return set()
    then = _extraction(tile, published)
    edited = {name for name in then.fields | today.fields if then.fields.get(name) != today.fields.get(name)}
    elsewhere = then.key != today.key or then.definition not in ("", today.definition)
    return edited or (set(today.fields) if elsewhere else set())


def _reread(tile: TileContext, day: date, publication: Publication) -> pa.Table | None:
    """The records that today's source file reads from a publication's pages. None if those are gone."""
    with suppress(DamagedObject):
        attempts = tile.shared.archive.attempts(tile.name, day)
        again = rows_until(tile, day, attempts, publication.attempt)
        return None if is_damaged(again.extraction) else _values(again)
    return None


def _values(day_rows: DayRows) -> pa.Table:
    return before_filter(with_parts(day_rows.rows, VALUE_PARTS))
