"""Every response that a source has had, kept for good. docs/archive.md describes the stored format."""

from resources.archive.archive import Archive
from resources.archive.pruning import Pruned
from resources.archive.records import Attempt, Response
from resources.archive.verifying import Damage
from resources.archive.writer import AttemptWriter

__all__ = ["Archive", "Attempt", "AttemptWriter", "Damage", "Pruned", "Response"]
