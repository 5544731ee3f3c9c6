"""WARC files: other crawlers' pages in, and the archive out."""

from resources.warc.exporting import export_warc
from resources.warc.importing import ImportedDay, TilesFor, import_warc

__all__ = ["ImportedDay", "TilesFor", "export_warc", "import_warc"]
