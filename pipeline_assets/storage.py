"""A project's default Dagster instance: Dagster's own SQLite files, with their connections kept open.

Users' dagster.yaml files name `Instance` in this module, so neither can be renamed without a step in `defs.instance`.
"""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any

import dagster as dg
from dagster._core.instance import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection, Engine, create_engine, event

_OPEN_SHARDS = 16
_BUSY_TIMEOUT_SECONDS = 60


class PooledEventLog(SqliteEventLogStorage):
    """Dagster's event log, with one engine for each file where Dagster makes one for each statement.

    This overrides private members, which is one reason why Dagster is pinned. Dagster has no setting for it, and
    without it a run of 100 small tiles takes nearly twice the CPU time: each of a tile's seventeen events then
    compiles its statements again, and reopens and checkpoints the file.
    """

    def __init__(self, base_dir: str) -> None:
        self._engines: dict[str, Engine] = {}
        super().__init__(base_dir)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        with self._db_lock:
            # Taken out and put back, so that the least recently used comes first.
            engine = self._engines.pop(shard) if shard in self._engines else self._open(shard)
            self._engines[shard] = engine
            if len(self._engines) > _OPEN_SHARDS:
                self._engines.pop(next(iter(self._engines))).dispose()
            with engine.begin() as connection:
                yield connection

    def _open(self, shard: str) -> Engine:
        engine = create_engine(
            self.conn_string_for_shard(shard), connect_args={"timeout": _BUSY_TIMEOUT_SECONDS}
        )
        # The files are in WAL mode, where this is safe from corruption and spares a disk flush for each event.
        event.listen(
            engine, "connect", lambda connection, _: connection.execute("PRAGMA synchronous = NORMAL")
        )
        if shard not in self._initialized_dbs:
            self._initdb(engine)
            self._initialized_dbs.add(shard)
        return engine

    def store_event(self, event: dg.EventLogEntry) -> None:
        super().store_event(event)
        # A run's page follows its log by watching this file, but an open connection writes only to the `-wal`.
        os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        while self._engines:
            self._engines.popitem()[1].dispose()
        super().dispose()

    def wipe(self) -> None:
        self.dispose()
        super().wipe()


class PooledStorage(DagsterSqliteStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        super().__init__(base_dir, inst_data)
        self._event_log_storage = PooledEventLog(self._event_log_storage._base_dir)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "PooledStorage":
        return cls.from_local(inst_data=inst_data, **config_value)


class Instance(dg.DagsterInstance):
    """Chosen in `dagster.yaml`, which then needs no absolute path and can move with the project."""

    @staticmethod
    def config_defaults(base_dir: str) -> Mapping[str, ConfigurableClassData | None]:
        defaults = InstanceRef.config_defaults(base_dir)
        assert defaults["storage"]
        storage = ConfigurableClassData(__name__, PooledStorage.__name__, defaults["storage"].config_yaml)
        return {**defaults, "storage": storage}

    @classmethod
    def config_schema(cls) -> dict[str, Any]:
        return {}
