"""All our use of dlt: a connection to a warehouse, and loads into a staging table.

dlt's own `merge` will not do for the final table. It cannot retype or drop a column, has no type for a list or an
interval, and would not change the receipts in the same transaction.
"""

import re
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from pathlib import Path
from typing import Any

import dlt
import pyarrow as pa
from dlt.common.configuration.container import Container
from dlt.common.configuration.providers import ConfigProvider, DictionaryProvider
from dlt.common.configuration.specs.pluggable_run_context import PluggableRunContext
from dlt.common.destination import Destination
from dlt.common.exceptions import MissingDependencyException
from dlt.common.runtime.run_context import RunContext
from dlt.common.runtime.telemetry import stop_telemetry
from dlt.destinations.exceptions import DatabaseException, DatabaseUndefinedRelation
from dlt.destinations.impl.postgres.configuration import PostgresCredentials

from scrapegate.errors import UsageError
from scrapegate.resources.store.objects import digest
from scrapegate.resources.warehouse.credentials import Credentials
from scrapegate.resources.warehouse.dialects import DIALECTS, Dialect, dlt_column

_SETTINGS = {
    "runtime": {"dlthub_telemetry": False, "log_level": "CRITICAL"},
    "providers": {"enable_airflow_secrets": False},
    "enable_runtime_trace": False,
    "restore_from_destination": False,
    # The files are deleted within minutes.
    "data_writer": {"disable_compression": True},
    "load": {"raise_on_max_retries": 1},
}
# By default, PostgreSQL waits for a lock for ever, and for hours for a machine that has gone.
_POSTGRES_PARAMETERS = {
    "options": "-clock_timeout=60s -cidle_in_transaction_session_timeout=10min",
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "keepalives_count": 3,
}
# dlt's names, by PostgreSQL's. dlt would silently ignore any other, even `sslmode`.
_POSTGRES_NAMES = {"dbname": "database", "user": "username"} | {
    name: name for name in ("host", "port", "database", "username", "password", "connect_timeout")
}


class _OwnContext(RunContext):
    """Reads neither the environment nor `.dlt/`, so nothing there can turn telemetry on or alter a load."""

    @property
    def data_dir(self) -> str:
        return self._init_run_dir

    def initial_providers(self) -> list[ConfigProvider]:
        provider = DictionaryProvider()
        for name, value in _SETTINGS.items():
            provider.set_value(name, value, "")
        return [provider]


class Warehouse:
    """An open connection to one dataset."""

    def __init__(self, destination: Any, client: Any, folder: Path) -> None:
        self._destination, self._client, self._folder = destination, client.sql_client, folder
        self._capabilities, self._job_client = client.capabilities, client
        self.dialect = DIALECTS.get(destination.destination_name, Dialect)(
            lambda column: client.type_mapper.to_destination_type({"name": "c", **column}, {"name": "t"})
        )

    def execute(self, statement: str, *parameters: object) -> Sequence[Sequence[Any]]:
        """Each parameter has a `%s` in `statement`."""
        return self._client.execute_sql(statement, *parameters) or ()

    def transaction(self) -> AbstractContextManager[object]:
        return self._client.begin_transaction()  # type: ignore[no-any-return]

    def table(self, name: str) -> str:
        """The table's name in SQL."""
        return str(self._client.make_qualified_table_name(self.shortened(name)))

    def column_name(self, name: str) -> str:
        """What the warehouse calls the column."""
        name = self.shortened(name)
        return name if self.dialect.keeps_case else str(self._capabilities.casefold_identifier(name))

    def quoted(self, name: str) -> str:
        return str(self._capabilities.escape_identifier(name))

    def shortened(self, name: str) -> str:
        """A name that is too long ends in a digest, so that it stays distinct."""
        most = self._capabilities.max_column_identifier_length
        if len(name.encode()) <= most:
            return name
        return f"{name.encode()[: most - 7].decode(errors='ignore')}_{digest(name)[:6]}"

    def columns_of(self, table: str) -> list[str]:
        """Empty if there is no such table."""
        query = f"SELECT * FROM {table} WHERE 1 = 0"
        with suppress(DatabaseUndefinedRelation), self._client.execute_query(query) as cursor:
            return [each[0] for each in cursor.description]
        return []

    def create_dataset(self) -> None:
        """With dlt's own tables. Another source may be making them at the same moment."""
        for create in (self._job_client.initialize_storage, self._job_client.update_stored_schema):
            try:
                create()
            except DatabaseException:
                create()

    @contextmanager
    def staging(self, table: str, rows: pa.RecordBatchReader, sql_types: Sequence[str]) -> Iterator[str]:
        """Loads `rows` that are meant for `table` into a table beside it, and yields that one's name in SQL.

        It is in the same dataset, since a warehouse's user is often not allowed to create another.
        """
        name = f"scrapegate_staging_{digest(self.table(table))}"
        columns: Any = dict(zip(rows.schema.names, map(dlt_column, sql_types), strict=True))
        file_format: Any = self.dialect.file_format
        # A delivery that was killed has left it.
        self._drop_staging(name)
        try:
            pipeline = dlt.pipeline(
                name, str(self._folder), destination=self._destination, dataset_name=self._client.dataset_name
            )
            try:
                resource = dlt.resource((batch for batch in rows), name=f"_{name}", columns=columns)
                pipeline.run(resource, loader_file_format=file_format)
            finally:
                pipeline.deactivate()
            yield self.table(f"_{name}")
        # Not `finally`: Ctrl-C leaves the transaction open, and in some warehouses a DROP would commit it.
        except Exception:
            with suppress(Exception):
                self._drop_staging(name)
            raise
        self._drop_staging(name)

    def _drop_staging(self, name: str) -> None:
        """Also removes dlt's record of the table, or dlt would not create it again."""
        self._client.drop_tables(f"_{name}")
        with suppress(DatabaseUndefinedRelation):
            self.execute(f"DELETE FROM {self.table('_dlt_version')} WHERE schema_name = %s", name)


def _postgres(given: Credentials) -> PostgresCredentials:
    """dlt demands a host and a password, where PostgreSQL's own client can use a socket, `.pgpass` or a certificate."""
    parameters: dict[str, Any] = {}
    if isinstance(given, dict):
        parameters = {name: each for name, each in given.items() if name not in _POSTGRES_NAMES}
        given = {_POSTGRES_NAMES[name]: each for name, each in given.items() if name in _POSTGRES_NAMES}
    elif re.search(r"://[^:/]*:[^@]*@.*@", given):
        # The rest of the password would be looked up as a host.
        raise UsageError("The URL has a second @. In a password, write it as %40.")
    try:
        credentials = PostgresCredentials(given)
    except ValueError:
        raise UsageError(
            "The credentials are no URL like postgresql://host:5432/database, with any login before the host."
        ) from None
    parameters = _POSTGRES_PARAMETERS | parameters | (credentials.query or {})
    # SQLAlchemy's URLs name a driver too.
    credentials.update({"drivername": "postgresql", "query": parameters})
    credentials.resolve()
    return credentials


@contextmanager
def connect(name: str, credentials: Credentials, dataset: str, folder: Path) -> Iterator[Warehouse]:
    """`name` is that of dlt's destination. dlt keeps its working files in `folder`."""
    # It may have been started by a program that embeds us. dlt starts it again when that gets its context back.
    stop_telemetry()
    with Container().injectable_context(PluggableRunContext(_OwnContext(str(folder)))):
        try:
            destination: Any = Destination.from_reference(
                name,
                credentials=_postgres(credentials) if name == "postgres" else credentials,
                enable_dataset_name_normalization=False,
            )
            # dlt stores only a schema that has been saved.
            schema = dlt.Schema.from_stored_schema(dlt.Schema("scrapegate").to_dict())
            client = destination.client(schema, destination.spec()._bind_dataset_name(dataset))
        except (MissingDependencyException, ModuleNotFoundError):
            raise UsageError(f"Its driver is missing: pip install 'dlt[{name}]'") from None
        with client:
            yield Warehouse(destination, client, folder)
