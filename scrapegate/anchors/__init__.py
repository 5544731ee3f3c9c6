"""The kinds of anchor.

To add one, subclass `Anchor` in one of these modules, with a `kind`, a `kind_tier`, a `target` and `find`.
"""

from scrapegate.anchors import columns, data, elements, heading, model, python, schema, text
from scrapegate.anchors.base import KINDS, Anchor, Anchors, Match

__all__ = [
    "KINDS",
    "Anchor",
    "Anchors",
    "Match",
    "columns",
    "data",
    "elements",
    "heading",
    "model",
    "python",
    "schema",
    "text",
]
