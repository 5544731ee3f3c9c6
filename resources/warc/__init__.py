"""WARC files: other crawlers' pages in, and the archive out."""

from resources.warc.exporting import Start, export_warc
from resources.warc.importing import ImportedDay, TilesFor, import_warc

__all__ = ["ImportedDay", "Start", "TilesFor", "export_warc", "import_warc"]
