"""A tile's last published values, which `suggest` looks for in archived pages."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from scrapegate.crawl.summary import SOUND
from scrapegate.extraction.results import Status
from scrapegate.pipeline_assets.stored.tile import TileStore
from scrapegate.repair.suggest.matching import PublishedRecord, PublishedRecords
from scrapegate.source.definition import Source
from scrapegate.source.url_key import URL_KEY, url_key
from scrapegate.values.value import Value, value_of

_DAYS_BACK = 30


class LastValues(NamedTuple):
    day: date
    # The id of the attempt whose pages gave the values.
    attempt: str
    records: PublishedRecords


def last_values(source: Source, tile: TileStore, fields: list[str], day: date) -> LastValues | None:
    """The newest published day before `day` with values for the most `fields`. None if no day has any.

    `day` itself is tried last, since its values may be the broken ones.
    """
    published = {each: entry.publication for each, entry in tile.ledger.days.items() if entry.publication}
    days = sorted(
        (each for each in published if each <= day), key=lambda each: (each != day, each), reverse=True
    )
    best, most = None, 0
    for each in days[:_DAYS_BACK]:
        carried, verdict = published[each].carried, published[each].verdict_ref
        records = [
            record for id in (carried, verdict.table) if id for record in _records(source, tile, each, id)
        ]
        count = sum(any(record.values.get(name) for record in records) for name in fields)
        if count > most:
            best, most = (
                LastValues(each, verdict.rows_ref.attempt, PublishedRecords(records, source.key)),
                count,
            )
        if most == len(fields):
            break
    return best


def _records(source: Source, tile: TileStore, day: date, id: str) -> Iterator[PublishedRecord]:
    """The records of one stored table. A value is left out if its field has had its type changed since."""
    types = {name: spec.type_name for name, spec in source.fields.items()}
    table = tile.tables.read(day, id, ("status", "text", "unit", "hash", "type"))
    columns = ["_url", "_fate", *(name for name in table.column_names if "." in name)]
    for row in (row for batch in table.select(columns).to_batches(5000) for row in batch.to_pylist()):
        values: dict[str, Value | None] = {}
        for name, type_name in types.items():
            status = row[f"{name}.status"] if row.get(f"{name}.type") == type_name else None
            if status == Status.FOUND:
                values[name] = Value(row[f"{name}.text"], row[f"{name}.unit"], row[f"{name}.hash"])
            elif status == Status.MISSING:
                values[name] = None
        if URL_KEY in source.key:
            values[URL_KEY] = value_of(url_key(row["_url"]))
        if row["_fate"] in SOUND:
            yield PublishedRecord(row["_url"], values)
