"""The kinds of anchor. A new one is a subclass of `Anchor` in one of these modules."""

from scrapegate.anchors import data, elements, python, schema, text
from scrapegate.anchors.base import KINDS, Anchor, Anchors, Match

__all__ = ["KINDS", "Anchor", "Anchors", "Match", "data", "elements", "python", "schema", "text"]
