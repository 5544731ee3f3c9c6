"""Keeps a source's table in its warehouse equal to `records`, and records when that fails."""

import shutil
from contextlib import nullcontext
from dataclasses import dataclass, field
from importlib.util import find_spec

from scrapegate.config.credentials import without_credentials
from scrapegate.errors import ScrapegateError, UsageError
from scrapegate.pipeline_assets.delivery.published_file import attach_if_current
from scrapegate.pipeline_assets.delivery.tables import SourceTables
from scrapegate.pipeline_assets.stored.renames import refuse_unfinished_rename, renames_of
from scrapegate.resources import clock
from scrapegate.resources.locks.project_locks import delivery_lock, local_lock
from scrapegate.resources.project import Project
from scrapegate.resources.published.reader import open_reader
from scrapegate.resources.store.objects import Store, segment
from scrapegate.resources.warehouse.credentials import Credentials, credentials_of, masked
from scrapegate.resources.warehouse.failure import FailedDelivery, failure_key, record_start
from scrapegate.resources.warehouse.table import Sent, WarehouseTable
from scrapegate.source.definition import Source
from scrapegate.source.deliver import Deliver
from scrapegate.wording import counted, one_line, truncated

_LONGEST_ERROR = 600


@dataclass(frozen=True)
class Delivery:
    """How one delivery ended."""

    source: str
    # With its dataset.
    table: str
    sent: Sent = field(default_factory=lambda: Sent({}))
    error: str = ""

    @property
    def rows(self) -> int:
        return sum(self.sent.tiles.values())

    @property
    def sentence(self) -> str:
        """For one that succeeded."""
        tiles, foreign = self.sent.tiles, self.sent.foreign_rows
        sent = f"delivered {counted(self.rows, 'row')} of {counted(len(tiles), 'tile')} to {self.table}."
        left = (
            f" Left alone: {counted(foreign, 'row')} that this project has not published." if foreign else ""
        )
        return f"{self.source}: {sent if tiles else f'{self.table} is up to date.'}{left}"


def deliver(project: Project, source: Source, everything: bool = False) -> Delivery:
    """Sends whatever the warehouse lacks, whichever run published it. A failure is stored and returned."""
    settings, store, key = source.deliver, project.store, failure_key(source.name)
    assert settings
    table = f"{settings.dataset}.{settings.table_for(source.name)}"
    credentials: Credentials = ""
    with delivery_lock(project, source.name):
        refuse_unfinished_rename(store, source.name)
        record_start(store, source.name, today := clock.today(source.timezone))
        try:
            credentials = credentials_of(settings, project.home)
            sent = _send(project, source, settings, credentials, everything)
        except Exception as error:
            cause = without_credentials(masked(_root_cause(error), credentials))
            sentence = f"Could not deliver to {table} in {settings.destination}: {one_line(cause).strip()}"
            failure = FailedDelivery(today, truncated(sentence, _LONGEST_ERROR))
            store.commit(key, failure)
            return Delivery(source.name, table, error=failure.error)
        store.delete(key)
    return Delivery(source.name, table, sent)


def _send(
    project: Project, source: Source, settings: Deliver, credentials: Credentials, everything: bool
) -> Sent:
    if not find_spec("dlt"):
        raise UsageError("`deliver` needs an extra: pip install 'scrapegate[deliver]'")
    from scrapegate.resources.warehouse.connection import connect

    folder = project.local("delivering") / segment(source.name)
    # A delivery that was killed has left its files.
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    # A DuckDB file has one writer, so the sources that share one take turns.
    turn = (
        local_lock(project, f"warehouse {credentials}") if settings.destination == "duckdb" else nullcontext()
    )
    try:
        with (
            turn,
            open_reader() as reader,
            connect(settings.destination, credentials, settings.dataset, folder) as warehouse,
        ):
            tables = SourceTables.open(project.store, source)
            has_file = attach_if_current(reader, project, source)
            records = "FROM published.records" if has_file else tables.records().select(reader)
            table = WarehouseTable(warehouse, settings.table_for(source.name), reader.connection, records)
            return table.update(
                source.name, _former_names(project.store, source.name), _known_tiles(tables), everything
            )
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _known_tiles(tables: SourceTables) -> set[str]:
    """Those that have been published or retired, and the names that they had before."""
    ledgers = [each for each in tables.ledgers.values() if each.published_until() or each.is_retired()]
    return {each.tile for each in ledgers} | {each.moved_from[0] for each in ledgers if each.moved_from}


def _former_names(store: Store, source: str) -> set[str]:
    names = {source}
    while earlier := {each.old for each in renames_of(store, *names) if each.new in names} - names:
        names |= earlier
    return names - {source}


def _root_cause(error: BaseException) -> str:
    """dlt wraps the driver's message in paragraphs about pipelines and packages that no longer exist."""
    while not isinstance(error, ScrapegateError) and error.__cause__:
        error = error.__cause__
    return str(getattr(error, "failed_message", None) or error) or type(error).__name__
