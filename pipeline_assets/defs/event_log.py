"""Dagster's SQLite event log, with the same files and rows at a fraction of the cost.

A tile's day has seventeen events. For each, Dagster opens the run's file and the index, looks at their schema,
compiles its statements and commits several times. It has no setting for any of that.
"""

import os
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import dagster as dg
import sqlalchemy as sql
from dagster._core.definitions.asset_checks.asset_check_evaluation import AssetCheckEvaluationPlanned
from dagster._core.events import ASSET_CHECK_EVENTS, ASSET_EVENTS, EVENT_TYPE_TO_PIPELINE_RUN_STATUS
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.schema import (
    AssetCheckExecutionsTable,
    AssetKeyTable,
    SqlEventLogStorageTable,
)
from filelock import FileLock
from sqlalchemy.dialects import sqlite

_INDEX = "index"
_OPEN_SHARDS = 16
_BUSY_TIMEOUT_SECONDS = 60
_BATCH_SECONDS, _BATCH_EVENTS = 0.5, 500
# Other processes act on these. A plain line of the log has the type None, and may be the last before a crash.
_URGENT = {
    None,
    *EVENT_TYPE_TO_PIPELINE_RUN_STATUS,
    dg.DagsterEventType.STEP_SUCCESS,
    dg.DagsterEventType.STEP_FAILURE,
}
_INDEXED = {*ASSET_EVENTS, *ASSET_CHECK_EVENTS, *EVENT_TYPE_TO_PIPELINE_RUN_STATUS}
_INSERT = SqlEventLogStorageTable.insert()
_LAST_ID = sql.select(sql.func.max(SqlEventLogStorageTable.c.id))
_UPDATE_ASSET = AssetKeyTable.update().where(AssetKeyTable.c.asset_key == sql.bindparam("of"))
_NEW_CHECK = sqlite.insert(AssetCheckExecutionsTable)
_PUT_CHECK = _NEW_CHECK.on_conflict_do_update(
    ["asset_key", "check_name", "run_id", "partition"],
    set_={each.name: each for each in _NEW_CHECK.excluded if each.name not in ("id", "create_timestamp")},
)
_SCHEMA = sql.text("SELECT sql FROM sqlite_master WHERE sql NOT NULL AND name NOT LIKE 'sqlite_%'")
_VERSION = sql.text("SELECT version_num FROM alembic_version")


class _Entry(NamedTuple):
    event: dg.EventLogEntry
    row: dict[str, Any]


def pooled_engine(path: Path | str) -> sql.Engine:
    engine = sql.create_engine(
        f"sqlite:///{path}", connect_args={"timeout": _BUSY_TIMEOUT_SECONDS}, max_overflow=-1
    )
    # The files are in WAL mode, where this is safe from corruption and spares a disk flush for each commit.
    sql.event.listen(engine, "connect", lambda opened, _: opened.execute("PRAGMA synchronous = NORMAL"))
    return engine


class PooledEventLog(SqliteEventLogStorage):
    """Events wait until their run has an urgent one or their file is queried, or for half a second at most.

    If the process is killed in between, the sensor in `sync` reports their days from the store.
    """

    def __init__(self, base_dir: str) -> None:
        self._engines: dict[str, sql.Engine] = {}
        # By shard, which is a run's id or `_INDEX`. After an error they go on waiting.
        self._waiting: dict[str, list[_Entry]] = {}
        self._timer: threading.Timer | None = None
        self._lock = threading.RLock()
        super().__init__(base_dir)

    def store_event(self, event: dg.EventLogEntry) -> None:
        if _is_unpartitioned_check(event):
            super().store_event(event)
            return
        entry, kind = _Entry(event, self._event_to_row(event)), event.dagster_event_type
        with self._lock:
            for shard in [event.run_id, _INDEX] if kind in _INDEXED else [event.run_id]:
                self._waiting.setdefault(shard, []).append(entry)
            if not self._timer:
                self._timer = threading.Timer(_BATCH_SECONDS, self._flush_all)
                self._timer.daemon = False
                self._timer.start()
            if kind in _URGENT or len(self._waiting[event.run_id]) >= _BATCH_EVENTS:
                self._flush(event.run_id)
                self._flush(_INDEX)

    def _flush_all(self) -> None:
        with self._lock:
            self._timer = None
            for shard in sorted(self._waiting, key=lambda each: each == _INDEX):
                # A run meets the error at its next urgent event.
                with suppress(sql.exc.SQLAlchemyError, OSError):
                    self._flush(shard)

    def _flush(self, shard: str) -> None:
        if not (entries := self._waiting.get(shard)):
            return
        with self._engine(shard).begin() as connection:
            connection.execute(_INSERT, [each.row for each in entries])
            if shard == _INDEX:
                self._index(connection, entries)
        del self._waiting[shard]
        # A run's page follows its log by watching this file, but an open connection writes only to the `-wal`.
        os.utime(self.path_for_shard(shard))

    def _index(self, index: sql.Connection, entries: Sequence[_Entry]) -> None:
        """Brings the tables of assets and checks up to date with the events that have just been inserted."""
        # Nobody else can write until the commit, so the ids follow each other.
        by_id = dict(enumerate(entries, index.execute(_LAST_ID).scalar_one() - len(entries) + 1))
        of_assets = {
            id: event for id, (event, _) in by_id.items() if event.dagster_event_type in ASSET_EVENTS
        }
        self._store_asset_event_tags(index, list(of_assets.values()), list(of_assets))
        # An asset's row keeps only its last event of each kind.
        last = {(by_id[id].row["asset_key"], event.dagster_event_type): id for id, event in of_assets.items()}
        for id in sorted(last.values()):
            event, row = by_id[id]
            if values := self._get_asset_entry_values(event, id, has_asset_key_index_cols=True):
                of_asset = {"of": row["asset_key"], **values}
                if not index.execute(_UPDATE_ASSET, of_asset).rowcount:
                    self._store_asset_event(index, event, id)
        if checks := [row for id, each in by_id.items() for row in _check_rows(id, each)]:
            index.execute(_PUT_CHECK, checks)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sql.Connection]:
        with self._lock:
            self._flush(shard)
            with self._engine(shard).begin() as connection:
                yield connection

    def _engine(self, shard: str) -> sql.Engine:
        engine = self._engines.pop(shard, None) or self._open(shard)
        # Taken out and put back, so that the least recently used comes first.
        self._engines[shard] = engine
        if len(self._engines) > _OPEN_SHARDS:
            self._engines.pop(next(iter(self._engines))).dispose()
        return engine

    def _open(self, shard: str) -> sql.Engine:
        """A run's new file gets the tables of the index. Dagster would load all its migrations twice for that."""
        engine = pooled_engine(self.path_for_shard(shard))
        if shard != _INDEX:
            with FileLock(Path(self._base_dir, ".opening")), engine.begin() as new:
                if not new.scalar(_SCHEMA):
                    with self._engine(_INDEX).begin() as index:
                        schema, version = index.scalars(_SCHEMA).all(), index.scalar(_VERSION)
                    for statement in ("PRAGMA journal_mode = WAL", "BEGIN", *schema):
                        new.exec_driver_sql(statement)
                    new.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (version,))
        return engine

    def has_table(self, table_name: str) -> bool:
        return table_name in self._tables

    @cached_property
    def _tables(self) -> list[str]:
        with self._lock:
            return sql.inspect(self._engine(_INDEX)).get_table_names()

    def dispose(self) -> None:
        with self._lock:
            if self._timer:
                self._timer.cancel()
            self._flush_all()
            while self._engines:
                self._engines.popitem()[1].dispose()
        super().dispose()

    def wipe(self) -> None:
        self.dispose()
        super().wipe()


def _is_unpartitioned_check(event: dg.EventLogEntry) -> bool:
    """Only a user's own definitions have those, and the unique index that `_PUT_CHECK` needs ignores their rows."""
    data = event.dagster_event and event.dagster_event.event_specific_data
    if isinstance(data, AssetCheckEvaluationPlanned):
        return not data.partitions_subset
    return isinstance(data, dg.AssetCheckEvaluation) and data.partition is None


def _check_rows(id: int, entry: _Entry) -> list[dict[str, Any]]:
    """The event's rows in the table of checks' results, where a result replaces its plan."""
    event, inner = entry.event, entry.event.get_dagster_event()
    data = inner.event_specific_data
    if isinstance(data, dg.AssetCheckEvaluation):
        status, text = "SUCCEEDED" if data.passed else "FAILED", entry.row["event"]
        partitions, target = [data.partition], data.target_materialization_data
    elif isinstance(data, AssetCheckEvaluationPlanned) and data.partitions_subset:
        # Dagster would repeat all of the run's partitions in the row of each, and never reads them there.
        short = inner._replace(
            event_specific_data=AssetCheckEvaluationPlanned(
                asset_key=data.asset_key, check_name=data.check_name
            )
        )
        status, text = "PLANNED", dg.serialize_value(event._replace(dagster_event=short))
        partitions, target = list(data.partitions_subset.get_partition_keys()), None
    else:
        return []
    row = {
        "asset_key": data.asset_key.to_string(),
        "check_name": data.check_name,
        "run_id": event.run_id,
        "execution_status": status,
        "evaluation_event": text,
        "evaluation_event_timestamp": entry.row["timestamp"],
        "evaluation_event_storage_id": id,
        "materialization_event_storage_id": target and target.storage_id,
    }
    return [row | {"partition": each} for each in partitions]
