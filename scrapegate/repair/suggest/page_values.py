"""A text or JSON value in a page, with the anchors that might read it."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

from scrapegate.anchors import Match
from scrapegate.repair.suggest.trials import AnchorDraft


class PageValue(NamedTuple):
    match: Match
    # The names around it, such as its path or its classes.
    names: str
    # One series for each kind of anchor, with the most stable of each first.
    drafts: Callable[[], Iterable[Iterable[AnchorDraft]]]
    # Whether it is visible text, which a `pattern` can read too.
    visible: bool = False
    # For a label's value: whether nothing but its place shows the label to be one.
    is_unmarked: bool = False
