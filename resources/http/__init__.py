"""Polite HTTP. Every answer goes into the archive before anything reads it."""

from resources.http.session import Session

__all__ = ["Session"]
