"""Builds the table of a day, a batch of rows and a column at a time, and decides which rows are records."""

from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, date
from itertools import chain, groupby
from typing import cast

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.crawl.summary import RowStatus
from scrapegate.extraction.conditions import run_sql
from scrapegate.extraction.results import FieldColumn, FieldResult, FieldResults, ItemColumns, Status
from scrapegate.source.definition import Source
from scrapegate.source.sql import UNDECIDED_WHERE
from scrapegate.source.url_key import URL_KEY
from scrapegate.table.arrays import Arrays
from scrapegate.table.duplicates import Duplicates
from scrapegate.table.joined import BATCH_ROWS, PageRows
from scrapegate.table.rows import ROW_COLUMNS, RowDecision, key_of, schema

# A detail page's results take several times the memory of a row in columns.
_BATCH_PAGES = 2_000
_RECORD = RowDecision(RowStatus.RECORD)
_DECISION_COLUMNS = ("_fate", "_reason", "_detail")


def assemble(source: Source, tile: str, day: date, pages: Iterable[PageRows]) -> tuple[pa.Table, Duplicates]:
    layout, arrays = schema(list(source.fields)), Arrays()
    batches, begins_item = [], bytearray()
    for batch in _in_batches(pages):
        batches.append(pa.Table.from_pydict(_columns(source, tile, day, batch, arrays), layout))
        for rows in batch:
            begins_item += (b"\1" * rows.new_items).ljust(len(rows.urls), b"\0")
    table = pa.concat_tables(batches or [layout.empty_table()])
    duplicates = Duplicates(table, np.cumsum(np.frombuffer(begins_item, bool), dtype=np.int64) - 1)
    return _with_decisions(table, dict(sorted(duplicates.decisions()))), duplicates


def _in_batches(pages: Iterable[PageRows]) -> Iterator[list[PageRows]]:
    batch, size = [], 0
    for rows in pages:
        batch.append(rows)
        if (size := size + len(rows.urls)) >= BATCH_ROWS or len(batch) >= _BATCH_PAGES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch


def _columns(
    source: Source, tile: str, day: date, pages: list[PageRows], arrays: Arrays
) -> dict[str, pa.Array]:
    fields, places = _stacked(source, pages)
    urls = list(chain.from_iterable(each.urls for each in pages))
    if URL_KEY in source.key:
        fields[URL_KEY] = FieldColumn.of([key for each in pages for key in each.url_keys])
    decisions, needs_page = _decide(source, fields, urls, day, tile)

    origins = [(each.page, each.template) for each in pages]
    origin_of, start = np.repeat(np.arange(len(pages)), [len(each.urls) for each in pages]), 0
    for rows in pages:
        for at, decision in rows.rejected.items():
            decisions[start + at] = decision
        if rows.loss:
            for at in needs_page.intersection(range(start, start + len(rows.urls))):
                decisions[at], origin_of[at] = rows.loss[0], len(origins)
            origins.append((rows.loss[1], rows.template))
        start += len(rows.urls)

    keys = [fields[name].texts for name in source.key]
    by_row: dict[str, Sequence[object]] = {
        "_key": keys[0] if len(keys) == 1 else list(map(key_of, zip(*keys, strict=True))),
        "_url": urls,
        "_listing_url": list(chain.from_iterable(each.listing_urls for each in pages)),
        **{name: [each[at] for each in decisions] for at, name in enumerate(_DECISION_COLUMNS)},
    }
    by_origin: dict[str, list[object]] = {
        "_tile": [tile],
        "_day": [day],
        "_sha256": [page.body and page.body.sha256 for page, _ in origins],
        "_fetched_at": [page.fetched_at.astimezone(UTC).replace(tzinfo=None) for page, _ in origins],
        "_template": [template for _, template in origins],
    }
    columns = {name: arrays.of(values, ROW_COLUMNS[name]) for name, values in by_row.items()}
    columns |= {
        name: arrays.of(each, ROW_COLUMNS[name], pa.array(origin_of)) for name, each in by_origin.items()
    }
    placed = arrays.of(places, pa.string())
    for name, info in source.field_info.items():
        columns |= {f"{name}.{part}": array for part, array in arrays.parts(fields[name], placed)}
        columns[f"{name}.type"] = arrays.repeat(info.type, len(urls), pa.string())
        columns[f"{name}.definition"] = arrays.repeat(info.definition, len(urls), pa.string())
    return columns


def _stacked(source: Source, pages: list[PageRows]) -> tuple[dict[str, FieldColumn], list[str | None]]:
    """Every field of the pages' rows, and the place of each whose results do not yet say it."""
    parts: list[ItemColumns] = []
    for are_joined, group in groupby((each.records for each in pages), lambda each: isinstance(each, list)):
        if are_joined:
            records = list(chain.from_iterable(cast(Iterable[list[FieldResults]], group)))
            columns = {name: FieldColumn.of([each[name] for each in records]) for name in source.fields}
            parts.append(ItemColumns(len(records), columns))
        else:
            parts += cast(Iterable[ItemColumns], group)
    fields = {}
    for name, spec in source.fields.items():
        unread = FieldResult(Status.MISSING, type=spec.type_name)
        fields[name] = FieldColumn.stack(
            each.fields.get(name) or FieldColumn.repeat(unread, len(each)) for each in parts
        )
    places: Iterable[Sequence[str | None]] = (each.places or [None] * len(each) for each in parts)
    return fields, list(chain.from_iterable(places))


def _decide(
    source: Source, fields: dict[str, FieldColumn], urls: list[str], day: date, tile: str
) -> tuple[list[RowDecision], set[int]]:
    """Derives fields, and gives each row's status by its values, and the rows that lack a value which is needed."""
    exclusions = run_sql(source, fields, urls, day, tile)
    decisions, needs_page = [_RECORD] * len(urls), set()
    for at, exclusion in exclusions.items():
        decisions[at] = RowDecision(RowStatus(exclusion.status), *exclusion)
        if exclusion.reason == UNDECIDED_WHERE:
            needs_page.add(at)
    # Backwards, so that a row's reason is the first field that it lacks.
    for name in reversed([*source.key, *(name for name, spec in source.fields.items() if spec.required)]):
        column, is_key = fields[name], name in source.key
        lacks = [_lacks(name, is_key, form) for form in column.forms]
        for at, form in enumerate(column.form_of) if any(lacks) else ():
            # A row that is not wanted needs only its key.
            if (decision := lacks[form]) and (
                is_key or not (at in exclusions and exclusions[at].is_filtered)
            ):
                decisions[at] = decision
                needs_page.add(at)
    return decisions, needs_page


def _lacks(name: str, is_key: bool, result: FieldResult) -> RowDecision | None:
    if result.status is Status.FOUND:
        return None
    reason, role = ("key", "key") if is_key else ("required_field", "required field")
    why = f": {result.note.rstrip('.')}" if result.note else ""
    return RowDecision(RowStatus.QUARANTINED, reason, f"The {role} {name} is {result.status}{why}.")


def _with_decisions(table: pa.Table, decisions: dict[int, RowDecision]) -> pa.Table:
    """`decisions` are by position, in order."""
    is_changed = np.zeros(len(table), bool)
    is_changed[list(decisions)] = True
    for name, values in zip(_DECISION_COLUMNS, zip(*decisions.values(), strict=True), strict=False):
        column = pc.replace_with_mask(table[name].combine_chunks(), is_changed, pa.array(values, pa.string()))
        table = table.set_column(table.schema.get_field_index(name), name, column)
    return table
