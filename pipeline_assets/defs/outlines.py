"""What Dagster knows of each source between two reloads. Everything else is read from the source file by each run."""

import os
from collections.abc import Sequence
from contextlib import suppress
from datetime import date

import dagster as dg
import msgspec

# Private. It hands what the code location loaded to the process of each of its runs.
from dagster._core.definitions.definitions_load_context import DefinitionsLoadContext, DefinitionsLoadType
from msgspec.structs import replace

from scrapegate.errors import ScrapegateError
from scrapegate.pipeline_assets.defs.names import Names
from scrapegate.pipeline_assets.defs.partitions import first_day, partitions_for
from scrapegate.resources.project import Project
from scrapegate.resources.store.objects import digest
from scrapegate.source.definition import Source


class Outline(msgspec.Struct, frozen=True):
    name: str
    # Empty if the source's file has never loaded, or if it `discovers` them.
    tiles: tuple[str, ...] = ()
    start: date = date.min
    timezone: str = "UTC"
    schedule: str | None = None
    description: str = ""
    # Why the file did not load.
    error: str = ""
    # Whether runs add tiles, found on the site or given with rows. Such dynamic partitions need no reload.
    discovers: bool = False
    delivers: bool = False

    @property
    def has_loaded(self) -> bool:
        return bool(self.tiles) or self.discovers

    def partitions(self, names: Names) -> dg.MultiPartitionsDefinition:
        tiles = (
            dg.DynamicPartitionsDefinition(name=names.tile_partitions(self.name))
            if self.discovers
            else dg.StaticPartitionsDefinition(list(self.tiles))
        )
        return partitions_for(tiles, self.start, self.timezone)

    def tiles_in(self, instance: dg.DagsterInstance, names: Names) -> Sequence[str]:
        """The tiles that have a partition, in the order by which Dagster reads a range."""
        return (
            instance.get_dynamic_partitions(names.tile_partitions(self.name))
            if self.discovers
            else self.tiles
        )


def outline_of(source: Source, start: date) -> Outline:
    # With nothing to crawl, a schedule only says when another scraper's rows are due.
    schedule = source.schedule if source.listing else None
    return Outline(
        source.name,
        () if source.has_stored_tiles else tuple(source.tiles),
        start,
        source.timezone,
        schedule,
        source.description,
        discovers=source.has_stored_tiles,
        delivers=bool(source.deliver),
    )


def load_outlines(project: Project) -> list[Outline]:
    """In a run's process, these are the outlines that the run was planned with, whatever the files say by now."""
    context, key = DefinitionsLoadContext.get(), f"scrapegate/{digest(str(project.home))}"
    handed = (
        context.reconstruction_metadata if context.load_type is DefinitionsLoadType.RECONSTRUCTION else {}
    )
    encoded = handed.get(key) or _read_outlines(project).decode()
    context.add_to_pending_reconstruction_metadata(key, encoded)
    return msgspec.json.decode(encoded, type=list[Outline])


def _read_outlines(project: Project) -> bytes:
    """A file that does not load keeps its last outline, so that its schedule and the jobs that use it stay."""
    sources, broken = project.sources()
    path, last = project.home / "data" / "ui" / "outlines.json", {}
    with suppress(OSError, msgspec.DecodeError):
        last = {each.name: each for each in msgspec.json.decode(path.read_bytes(), type=list[Outline])}
    try:
        outlines = [outline_of(each, first_day(project, each)) for each in sources]
    except ScrapegateError:
        # A store that is down must not take the code location with it. Runs and sensors will report it.
        starts = {name: each.start for name, each in last.items() if each.has_loaded}
        outlines = [
            outline_of(each, first_day(project, each, starts.get(each.name, date.max))) for each in sources
        ]
    outlines += [replace(last.get(name, Outline(name)), error=str(error)) for name, error in broken.items()]
    encoded = msgspec.json.encode(outlines)
    # The project's folder may be read-only where the definitions are loaded.
    with suppress(OSError):
        # Several of Dagster's processes load the definitions at once.
        draft = project.local("ui") / f".outlines.{os.getpid()}"
        draft.write_bytes(encoded)
        draft.replace(path)
    return encoded
