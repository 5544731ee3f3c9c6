"""The Dagster resources: a project, and each of its published files."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, Self

import dagster as dg
import duckdb
from dagster_duckdb import DuckDBResource
from pydantic import Field

from scrapegate.errors import UsageError
from scrapegate.resources.project import Project
from scrapegate.sql.text import OFFLINE


class ScrapegateResource(dg.ConfigurableResource["ScrapegateResource"]):
    """A scrapegate project."""

    home: str = Field(description="The project's folder, which has sources/ in it.")

    @property
    def project(self) -> Project:
        return Project(Path(self.home))


class PublishedFileResource(DuckDBResource):
    """A source's published file, read-only. Each connection sees the file as it is when it is opened."""

    @classmethod
    def at(cls, path: Path) -> Self:
        return cls(database=str(path), connection_config={"access_mode": "READ_ONLY", **OFFLINE})

    def get_resource_definition(self) -> Any:
        """With no settings. Dagster copies every resource's into every job, and there is one for each source."""
        return dg.ResourceDefinition.hardcoded_resource(self)

    @contextmanager
    def get_connection(self) -> Iterator[duckdb.DuckDBPyConnection]:
        # DuckDBResource would try for 100 seconds.
        if not Path(self.database).exists():
            raise UsageError(
                f"There is no file {self.database}. Run the source first, or if it ran on another machine, "
                "build the file here with `scrapegate rebuild`."
            )
        with super().get_connection() as connection, closing(connection):
            yield connection


@contextmanager
def connect_to_draft(settings: dict[str, str]) -> Iterator[duckdb.DuckDBPyConnection]:
    """The connection through which a published file is built."""
    resource = DuckDBResource(database=":memory:", connection_config=settings)
    # The resource leaves its connection open after an exception.
    with resource.get_connection() as connection, closing(connection):
        yield connection
