"""Polite HTTP. Every answer goes into the archive before anything reads it."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from resources.http.session import Session

__all__ = ["Session"]


def __getattr__(name: str) -> object:
    """Commands that only judge saved pages use this package too, and should not wait for aiohttp to load."""
    if name != "Session":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from resources.http.session import Session

    return Session
