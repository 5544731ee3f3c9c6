"""Dagster's own SQLite files, opened once. This overrides private members, which is one reason why it is pinned."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage
from dagster._core.storage.sqlite_storage import DagsterSqliteStorage
from dagster._serdes import ConfigurableClassData
from sqlalchemy import Connection

from scrapegate.pipeline_assets.defs.databases import EVENTS, RUNS, SCHEDULES, SHARED
from scrapegate.pipeline_assets.defs.event_log import PooledEventLog, pooled_engine


class PooledRuns(SqliteRunStorage):
    """With one engine, where Dagster makes one for each statement and so compiles each statement again."""

    def __init__(self, path: Path) -> None:
        super().__init__(f"sqlite:///{path}")
        self._engine = pooled_engine(path)

    @contextmanager
    def connect(self) -> Iterator[Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()


class PooledStorage(DagsterSqliteStorage):
    def __init__(self, base_dir: str, inst_data: ConfigurableClassData | None = None) -> None:
        home = Path(base_dir).absolute()
        self.base_dir, self._inst_data = base_dir, inst_data
        # That creates the files, but takes as long when they are there: it loads every migration, for each file.
        if not all((home / name).exists() for name in SHARED):
            super().__init__(base_dir, inst_data)
        self._run_storage = PooledRuns(home / RUNS)
        self._event_log_storage = PooledEventLog(str((home / EVENTS).parent))
        self._schedule_storage = SqliteScheduleStorage(f"sqlite:///{home / SCHEDULES}")

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "PooledStorage":
        return cls.from_local(inst_data=inst_data, **config_value)
