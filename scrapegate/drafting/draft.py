"""A draft: part of a source file, with its comments and what is uncertain about it."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from scrapegate.page.document import Document

# Fetches a URL politely, and at most once. None if the page did not arrive.
GetPage = Callable[[str], Document | None]


@dataclass
class Draft:
    # As the file would have them, such as `{"listing": {"items": ".card"}}`.
    settings: dict[str, Any] = field(default_factory=dict)
    # A few words for the file, by the path of their setting, such as `("listing", "items")`.
    comments: dict[tuple[str, ...], str] = field(default_factory=dict)
    # Sentences that tell the user what to check. They are printed, and stand in the file too.
    doubts: list[str] = field(default_factory=list)
    # Settings that the file has only as comments, by their paths.
    left_out: dict[tuple[str, ...], Any] = field(default_factory=dict)
    # A fault that was seen far down the listing, where the trial may not reach.
    why_held: str = ""

    def __or__(self, other: "Draft") -> "Draft":
        """Both drafts. The settings under `listing` and `fields` are merged, and otherwise `other` wins."""
        shared = {"listing", "fields"} & self.settings.keys() & other.settings.keys()
        merged = {name: self.settings[name] | other.settings[name] for name in shared}
        return Draft(
            self.settings | other.settings | merged,
            self.comments | other.comments,
            self.doubts + other.doubts,
            self.left_out | other.left_out,
            self.why_held or other.why_held,
        )

    def without(self, name: str, why: str) -> "Draft":
        """A copy in which this setting of the listing is commented out."""
        listing, path = dict(self.settings["listing"]), ("listing", name)
        if name not in listing:
            return self
        left_out = Draft(comments={path: why}, left_out={path: listing.pop(name)})
        return replace(self, settings=self.settings | {"listing": listing}) | left_out
