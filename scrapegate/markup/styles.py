"""Whether an element is hidden or struck out: by its tag, attributes, utility classes or the page's styles."""

import re
from enum import IntEnum
from functools import lru_cache

from scrapegate.markup import Element


class Look(IntEnum):
    PLAIN = 0
    OFFSCREEN = 1  # for screen readers only
    STRUCK = 2
    HIDDEN = 3


_TAGS = dict.fromkeys(("del", "s", "strike"), Look.STRUCK) | dict.fromkeys(
    ("template", "noscript"), Look.HIDDEN
)
_CLASSES = dict.fromkeys(
    ("sr-only", "visually-hidden", "visuallyhidden", "screen-reader-text"), Look.OFFSCREEN
) | dict.fromkeys(("hidden", "hide", "d-none", "is-hidden", "invisible", "ng-hide"), Look.HIDDEN)
_STRUCK_CLASS = re.compile(
    r"line-?through|strike-?(?:through|out)|(?:^|[\s_-])(?:strike|struck)(?:$|\s)", re.I
)
_SHOWN_WHEN_WIDE = re.compile(
    r"\b(?:d-(?:sm|md|lg|x+l)-(?!none)|(?:sm|md|lg|2?xl):(?:block|flex|grid|inline|table))"
)
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_RULE_MARKS = (("line-through", Look.STRUCK), ("display:none", Look.HIDDEN), ("display: none", Look.HIDDEN))
_LONE_CLASS = re.compile(r"\s*\.([\w-]+)\s*")


@lru_cache(maxsize=16384)
def _look_of_classes(classes: str) -> Look:
    look = max((_CLASSES.get(name, Look.PLAIN) for name in classes.split()), default=Look.PLAIN)
    if look is Look.HIDDEN and _SHOWN_WHEN_WIDE.search(classes):
        look = Look.PLAIN
    return max(look, Look.STRUCK) if _STRUCK_CLASS.search(classes) else look


class Styles:
    """The looks of one page's elements. Of its `<style>` rules, only those for a lone class count."""

    def __init__(self, root: Element) -> None:
        self._css = "".join(
            [style.text or "" for style in root.iter("style") if style.get("media") != "print"]
        )
        self._rules: dict[str, tuple[Look, int]] = {}
        self._inherited: dict[Element, Look] = {}
        for mark, look in _RULE_MARKS if self._css else ():
            position = self._css.find(mark)
            while position >= 0:
                self._note_rule(position, look)
                position = self._css.find(mark, position + 1)

    def _note_rule(self, position: int, look: Look) -> None:
        start = max(position - 2000, 0)
        before = self._css[start:position].rpartition("{")[0].rpartition("}")[2]
        for selector in before.rpartition("*/")[2].split(","):
            if lone := _LONE_CLASS.fullmatch(selector):
                self._rules[lone[1]] = look, position

    def _ruled(self, name: str) -> Look:
        """A class's look, unless its rule is conditional or another rule may undo it, as for a tab."""
        look, position = self._rules[name]
        if position >= 0:
            css = self._css
            conditional = css.count("{", 0, position) - css.count("}", 0, position) > 1
            undone = look is Look.HIDDEN and len(re.findall(rf"\.{name}(?![\w-])", css)) > 1
            look = Look.PLAIN if conditional or undone else look
            self._rules[name] = look, -1
        return look

    def own(self, element: Element) -> Look:
        tag = element.tag
        look = _TAGS.get(tag, Look.PLAIN)  # type: ignore[arg-type]
        for name, value in element.items():
            if name == "class":
                look = max(look, _look_of_classes(value))
                if self._rules:
                    look = max([look, *(self._ruled(word) for word in value.split() if word in self._rules)])
            elif name == "style":
                if _HIDING.search(value):
                    look = Look.HIDDEN
                elif "line-through" in value.lower():
                    look = max(look, Look.STRUCK)
            # React streams finished content in as <div hidden id="S:1">, and a script moves it into view.
            elif name == "hidden" and value != "until-found" and not element.get("id", "").startswith("S:"):
                look = Look.HIDDEN
        # A hidden body is a page that waits for its scripts.
        return Look.PLAIN if look and tag in ("html", "body") else look

    def inherited(self, element: Element) -> Look:
        """The strongest look of the element and its ancestors."""
        unknown = []
        node: Element | None = element
        while node is not None and node not in self._inherited:
            unknown.append(node)
            node = node.getparent()
        look = Look.PLAIN if node is None else self._inherited[node]
        for node in reversed(unknown):
            if own := self.own(node):
                look = max(look, own)
            self._inherited[node] = look
        return look
