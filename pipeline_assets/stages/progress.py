"""How long work reports its progress."""

from collections.abc import Callable

# Called with what is being done, how much of it is done, and how much is known to be coming.
Progress = Callable[[str, int, int], None]
# What a run reports as it begins, and each time that one of its tiles has ended.
TILES = "Tiles"


def no_progress(doing: str, done: int, total: int) -> None:
    """For callers that nobody watches."""
