"""`Step`: a Dagster step that is at work on one source."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import dagster as dg

from scrapegate.crawl.given_rows import GivenRows
from scrapegate.errors import UsageError
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.defs.resource import ScrapegateResource
from scrapegate.pipeline_assets.health.tile import TileHealth
from scrapegate.pipeline_assets.stages.progress import Progress
from scrapegate.resources.project import Project
from scrapegate.source.definition import Source

_LOG_EVERY_SECONDS = 15


@dataclass(frozen=True)
class Terminal:
    """A command that has launched a run in its own process: the source as it read it, and how it shows the run."""

    source: Source | None = None
    progress: Progress | None = None
    on_result: Callable[[TileHealth], None] = lambda health: None
    on_warning: Callable[[str], None] = lambda sentence: None
    on_delivery: Callable[[str], None] = lambda sentence: None
    # The file of `--rows`.
    rows: GivenRows | None = None


@dataclass(frozen=True)
class Step:
    context: dg.OpExecutionContext
    names: Names
    project: Project
    source: Source
    terminal: Terminal = Terminal()

    def asset_key(self, asset: str) -> dg.AssetKey:
        return self.names.asset_key(self.source.name, asset)

    def progress(self) -> Progress:
        """The command's progress bars, or else a line in the run's log now and then for each thing that takes long."""
        due: dict[str, float] = {}

        def to_log(doing: str, done: int, total: int) -> None:
            now = time.monotonic()
            if now > due.setdefault(doing, now + _LOG_EVERY_SECONDS):
                due[doing] = now + _LOG_EVERY_SECONDS
                self.context.log.info(f"{doing}: {done:,} of {total:,}")

        return self.terminal.progress or to_log


@contextmanager
def plain_failures() -> Iterator[None]:
    """The UI then leads with our own sentence, and not with a traceback."""
    try:
        yield
    except UsageError as error:
        raise dg.Failure(str(error)) from error


def project_of(context: dg.OpExecutionContext, names: Names) -> Project:
    resource: ScrapegateResource = getattr(context.resources, names.resource_key)
    return resource.project
