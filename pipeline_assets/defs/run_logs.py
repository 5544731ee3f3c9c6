"""Dagster takes Python's logging to belong to one run. This lets runs in several threads share it."""

import threading

import dagster as dg
from dagster._core.log_manager import DagsterLogHandler

from scrapegate.resources.threads import is_in_job, works_for

_begin_capture = dg.DagsterLogManager.begin_python_log_capture


def share_between_threads(instance: dg.DagsterInstance) -> None:
    # Dagster would configure logging afresh for each run, which deadlocks with another thread that is logging.
    handlers = instance.get_yaml_python_handlers()
    instance.get_yaml_python_handlers = lambda: handlers  # type: ignore[method-assign]
    dg.DagsterLogManager.begin_python_log_capture = _capture_own_lines  # type: ignore[method-assign,assignment]


def _capture_own_lines(log: dg.DagsterLogManager) -> None:
    """A line for `get_dagster_logger()` or a managed logger would go to whichever run had begun to listen first."""
    if is_in_job():
        handler, owner = log._dagster_handler, threading.current_thread()
        handler.filter = lambda record: (  # type: ignore[method-assign]
            (record.name == log.name or works_for(owner)) and DagsterLogHandler.filter(handler, record)
        )
    _begin_capture(log)
