"""Tiers 3 and 4: anchors on the words of a page."""

from collections.abc import Iterable, Iterator

from pydantic import Field, field_validator

from scrapegate.anchors.base import Anchor, Match, Names, Regex, captures
from scrapegate.page.document import Scope
from scrapegate.page.markup.labels import Labels
from scrapegate.page.markup.tables import caption_key
from scrapegate.values.text import clean


class LabelAnchor(Anchor):
    """The value that stands beside one of these labels."""

    kind = "label"
    kind_tier = 3
    target: Names = Field(alias="label")
    same_line: bool = False

    @field_validator("target")
    @classmethod
    def _has_words(cls, given: tuple[str, ...]) -> tuple[str, ...]:
        if not all(map(caption_key, given)):
            raise ValueError("a label needs words. Write it as the page shows it, like Price.")
        return given

    def find(self, scope: Scope) -> Iterator[Match]:
        if (element := scope.element) is None or scope.document.kind != "html":
            return
        labels = scope.once(Labels, lambda: Labels(element))
        for label in filter(labels.may_have, self.target):
            for value in labels.values(label, self.text_filter(scope), self.same_line):
                yield Match(value.text, value.element, problem=value.problem)


class PatternAnchor(Anchor):
    """A regex on the visible text, with its whitespace collapsed."""

    kind = "pattern"
    kind_tier = 4
    target: Regex = Field(alias="pattern")

    def find(self, scope: Scope) -> Iterable[Match]:
        if scope.element is None:
            return ()
        text = self.text_of(scope)
        return captures(self.target, text, Match(text))

    def text_of(self, scope: Scope) -> str:
        """The text that the regex is run on."""
        if (element := scope.element) is None:
            return ""
        text_filter = self.text_filter(scope)
        return scope.once((PatternAnchor, text_filter), lambda: clean(text_filter.text(element)))
