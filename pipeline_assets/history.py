"""A tile's stored days, for whatever looks back over them without running anything."""

from collections.abc import Iterator

import pyarrow as pa

from resources.ledger import load_ledger
from resources.project import Project
from resources.tables import Tables
from scrapegate.source.model import Source
from scrapegate.summary import Extraction


def stored_days(project: Project, source: Source, tile: str) -> Iterator[tuple[Extraction, pa.Table]]:
    """Each day's rows as they were last read, oldest first, whether or not they were published."""
    tables = Tables(project.store, source.name, tile)
    for day, entry in sorted(load_ledger(project.store, source.name, tile).days.items()):
        if entry.records:
            yield tables.load(day, entry.records.id, Extraction), tables.read(day, entry.records.id)
