"""What goes into `published/<source>.duckdb`. The file is derived from the ledgers, and can be deleted."""

from collections.abc import Callable, Iterator, Mapping
from datetime import date
from functools import partial

import duckdb
import pyarrow as pa

from pipeline_assets.manifest import expected_days, manifest_row
from pipeline_assets.stages.changes import CHANGES
from resources.ledger import Day, Ledger, load_ledgers
from resources.locks import local_lock
from resources.project import Project
from resources.published import file, sql
from resources.published.records import deliver, publications_of, published_rows, source_rows
from resources.store import Store, digest
from resources.tables import Tables
from scrapegate.results import Status
from scrapegate.rows import schema, with_fate
from scrapegate.source.model import Source
from scrapegate.summary import SET_ASIDE, Fate

# Raise this when a table's columns change, so that older files are built afresh.
LAYOUT = 1

Batches = dict[str, Callable[[], pa.Table]]

_TEXT, _COUNT, _DAY = pa.string(), pa.int64(), pa.date32()
_RATES = [*Status, "tier_1", "tier_2", "tier_3", "tier_4", "disagreement"]


def _list_of(**members: pa.DataType) -> pa.DataType:
    return pa.list_(pa.struct(members))


MANIFEST = pa.schema(
    {"source": _TEXT, "tile": _TEXT, "day": _DAY, "verdict": _TEXT, "crawled": pa.bool_()}
    | dict.fromkeys(["rows", "published_rows", "expected_rows", "expected_low", "expected_high"], _COUNT)
    | {"warming_up": pa.bool_(), "baseline_day": _DAY, "baseline_days": _COUNT}
    | dict.fromkeys(["completeness", "ending", "ending_reason"], _TEXT)
    | dict.fromkeys(
        ["stated_total", "found", *map(str, Fate), "repeats", "requests", "oldest_copy_seconds"], _COUNT
    )
    | {
        "listing_pages": _list_of(url=_TEXT, expected=_COUNT, seen=_COUNT),
        "quarantine_reasons": _list_of(reason=_TEXT, rows=_COUNT),
        "fields": _list_of(field=_TEXT, rows=_COUNT, **dict.fromkeys(map(str, _RATES), pa.float64())),
        "checks": _list_of(check=_TEXT, state=_TEXT, reason=_TEXT),
        "enrolled_templates": pa.list_(_TEXT),
        "waiting_templates": _list_of(template=_TEXT, rows=_COUNT, examples=pa.list_(_TEXT)),
        "mutes": _list_of(check=_TEXT, field=_TEXT, reason=_TEXT, until=_DAY),
        "decisions": pa.list_(_TEXT),
        "attempt": _TEXT,
        "error": _TEXT,
    }
)


def refresh(project: Project, source: Source, connect: file.Connect = file.connect_directly) -> bool:
    """Brings the source's file up to date with its ledgers, and says whether there was anything to do."""
    path, store = project.published_file(source.name), project.store
    with local_lock(project, f"published|{source.name}"):
        ledgers = load_ledgers(store, source.name)
        stamp = f"{LAYOUT}:{digest(ledgers, list(source.tiles), source.overlap)}"
        built_from = file.stamp_of(path)
        if built_from == stamp:
            return False
        with file.rebuilt(path, stamp, built_from.startswith(f"{LAYOUT}:"), connect) as connection:
            _fill(connection, store, source, ledgers)
        return True


def _fill(
    connection: duckdb.DuckDBPyConnection, store: Store, source: Source, ledgers: Mapping[str, Ledger]
) -> None:
    publications = publications_of(source, ledgers)
    delivery = deliver(source, source_rows(store, source, publications))
    connection.register("delivery", delivery.rows.combine_chunks())
    connection.execute(f"CREATE OR REPLACE TABLE records AS {sql.typed(delivery, 'delivery')}").unregister(
        "delivery"
    )
    del delivery

    tables = {tile: Tables(store, source.name, tile) for tile in ledgers}
    evidence: Batches = {
        digest(tile, each.judgement.table, each.carried): partial(
            published_rows, tables[tile], day, each, None
        )
        for tile, (day, each) in publications.items()
    }
    quarantine: Batches = {}
    for tile in source.tiles:
        days = ledgers[tile].days if tile in ledgers else {}
        day = max((day for day in days if days[day].judgement), default=None)
        if day and (judgement := days[day].judgement) and judgement.set_aside:
            quarantine[digest(tile, judgement.table)] = partial(
                _set_aside, tables[tile], day, judgement.table
            )
    changes: Batches = {
        f"{tile}|{id}": partial(tables[tile].read, day, id)
        for tile, ledger in ledgers.items()
        for day, entry in ledger.days.items()
        for id in change_tables(entry)
    }
    manifest: Batches = {
        f"{tile}|{day}|{_version(entry)}": partial(_manifest, store, source.name, tile, day, entry)
        for tile, day, entry in expected_days(source, ledgers)
    }
    stored = schema(list(source.fields)).empty_table()
    file.sync(connection, "evidence", evidence, sql.evidence, stored)
    file.sync(connection, "quarantine", quarantine, sql.quarantine, stored)
    file.sync(connection, "changes", changes, _as_loaded, CHANGES.empty_table())
    file.sync(connection, "manifest", manifest, _as_loaded, MANIFEST.empty_table())


def change_tables(entry: Day) -> Iterator[str]:
    if entry.publication and entry.publication.changes:
        yield entry.publication.changes
    yield from entry.corrections


def _version(entry: Day | None) -> str:
    if entry is None:
        return ""
    judgement, publication = entry.judgement, entry.publication
    return f"{judgement and judgement.id}|{publication and publication.judgement.id}|{entry.error}"


def _as_loaded(columns: list[str], table: str) -> str:
    return f"FROM {table}"


def _set_aside(tables: Tables, day: date, id: str) -> pa.Table:
    return with_fate(tables.read(day, id, ("status", "text", "raw", "note")), *SET_ASIDE)


def _manifest(store: Store, source: str, tile: str, day: date, entry: Day | None) -> pa.Table:
    return pa.Table.from_pylist([manifest_row(store, source, tile, day, entry)], MANIFEST)
