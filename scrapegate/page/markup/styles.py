"""Whether an element is hidden or struck out: by its tag, attributes, classes or the page's styles."""

import re
from collections.abc import Iterable
from enum import IntEnum
from functools import lru_cache
from typing import NamedTuple

from lxml import etree

from scrapegate.page.markup import Element
from scrapegate.page.markup.queries import query


class Visibility(IntEnum):
    PLAIN = 0
    OFFSCREEN = 1  # for screen readers only
    STRUCK = 2
    HIDDEN = 3


# A selector, what it does, and its position in the page's styles.
_Rule = tuple[str, Visibility, int]

_TAGS = dict.fromkeys(("del", "s", "strike"), Visibility.STRUCK) | dict.fromkeys(
    ("template", "noscript"), Visibility.HIDDEN
)
_HIDING_CLASSES = frozenset(("hidden", "hide", "d-none", "is-hidden", "invisible", "ng-hide"))
_OFFSCREEN_CLASS = re.compile(r"(?<!not-)\bsr-?only|visually-?hidden|screen-?reader|offscreen", re.I)
_STRUCK_CLASS = re.compile(
    r"line-?through|strike-?(?:through|out)|(?:^|[\s_-])(?:strike|struck)(?:$|\s)", re.I
)
_SHOWN_WHEN_WIDE = re.compile(
    r"\b(?:d-(?:sm|md|lg|x+l)-(?!none)|(?:sm|md|lg|2?xl):(?:block|flex|grid|inline|table))"
)
_HIDING = re.compile(r"(?<![\w-])(?:display\s*:\s*none|visibility\s*:\s*hidden)", re.I)
_ONLY_INVISIBLE = re.compile(r"\binvisible\b|visibility\s*:\s*hidden", re.I)
_NOT_DISPLAYED = re.compile(r"display\s*:\s*none", re.I)
_ONLY_WHEN_NARROW = re.compile(r"(?<!\S)(?:d-(?:sm|md|lg|xl)-none|(?:sm|md|lg|xl):hidden|visible-xs)(?!\S)")
# The end of a selector that picks cells by their place or an attribute.
_CELL = re.compile(r"(?<![\w.#-])(t[dh])(?::(?:first|last|nth)-[\w-]+(?:\([^()]*\))?|\[[^][]*\])$")
_MAX_RULES_PER_CLASS = 50
_MAX_KNOWN_STYLES, _MAX_KNOWN_RULES = 100, 2000
_DECLARATIONS = (
    ("line-through", Visibility.STRUCK),
    ("display:none", Visibility.HIDDEN),
    ("display: none", Visibility.HIDDEN),
)


@lru_cache(maxsize=16384)
def _visibility_of_classes(classes: str) -> Visibility:
    if not _HIDING_CLASSES.isdisjoint(classes.split()) and not _SHOWN_WHEN_WIDE.search(classes):
        return Visibility.HIDDEN
    if _STRUCK_CLASS.search(classes):
        return Visibility.STRUCK
    return Visibility.OFFSCREEN if _OFFSCREEN_CLASS.search(classes) else Visibility.PLAIN


def _is_in_force(sheet: Element) -> bool:
    return sheet.get("media") != "print" and next(sheet.iterancestors("noscript", "template"), None) is None


class _Rules(NamedTuple):
    """A rule is evaluated only when an element of its class or tag is read, which most never are."""

    by_class: dict[str, list[_Rule]]
    by_class_of_a_cell: dict[str, list[_Rule]]
    by_tag: dict[object, list[_Rule]]


def _index_rules(css: str) -> _Rules:
    rules = _Rules({}, {}, {})
    for mark, visibility in _DECLARATIONS:
        position = -1
        while (position := css.find(mark, position + 1)) >= 0:
            for selector in _selectors_at(css, position):
                rule = (selector, visibility, position)
                context, dot, name = selector.rpartition(".")
                if cell := _CELL.search(selector, len(context)):
                    rules.by_tag.setdefault(cell[1], []).append(rule)
                # What hides an element in some context is mostly a menu or a tab, which a script opens.
                elif dot and context and visibility is Visibility.HIDDEN:
                    rules.by_class_of_a_cell.setdefault(name, []).append(rule)
                elif dot:
                    rules.by_class.setdefault(name, []).append(rule)
    return rules


# A site's pages have the same styles. They are known by their hash, so that their text is not kept.
_KNOWN_RULES: dict[int, _Rules] = {}


def _rules_of(css: str) -> _Rules:
    if (rules := _KNOWN_RULES.get(key := hash(css))) is None:
        rules = _index_rules(css)
        if len(_KNOWN_RULES) >= _MAX_KNOWN_STYLES:
            _KNOWN_RULES.clear()
        if sum(len(each) for index in rules for each in index.values()) <= _MAX_KNOWN_RULES:
            _KNOWN_RULES[key] = rules
    return rules


def _selectors_at(css: str, position: int) -> list[str]:
    opening = css.rfind("{", max(position - 2000, 0), position)
    start, end = max(opening - 1000, 0), max(opening, 0)
    before = css[max(start, css.rfind("}", start, end) + 1) : end]
    return [selector.strip() for selector in before.rpartition("*/")[2].split(",")]


class Styles:
    """The visibility of one page's elements. `<style>` rules count if their selector ends in a class or a cell."""

    def __init__(self, root: Element, sheets: Iterable[Element]) -> None:
        self._root = root
        self.css = "".join([sheet.text or "" for sheet in sheets if _is_in_force(sheet)])
        self._rules, self._cell_rules, self._rules_by_tag = _rules_of(self.css)
        self._applied: dict[tuple[str, int], frozenset[object] | None] = {}
        self._inherited: dict[Element, Visibility] = {}

    @property
    def depends_on_place(self) -> bool:
        """Whether any element so far has met a rule that needs more than its class to apply."""
        return any(each is not None for each in self._applied.values())

    def _visibility_by_rules(self, element: Element, rules: list[_Rule]) -> Visibility:
        visibilities = [Visibility.PLAIN]
        for selector, visibility, position in rules[:_MAX_RULES_PER_CLASS]:
            if (selector, position) not in self._applied:
                self._applied[selector, position] = self._elements_under_rule(selector, visibility, position)
            elements = self._applied[selector, position]
            if elements is None or element in elements:
                visibilities.append(visibility)
        return max(visibilities)

    def _elements_under_rule(
        self, selector: str, visibility: Visibility, position: int
    ) -> frozenset[object] | None:
        """The elements that a rule applies to, or None for all of its class."""
        css = self.css
        conditional = css.count("{", 0, position) - css.count("}", 0, position) > 1
        name = re.escape(selector[selector.rfind(".") :])
        is_for_cells = bool(_CELL.search(selector))
        undone = (
            visibility is Visibility.HIDDEN
            and not is_for_cells
            and len(re.findall(rf"{name}(?![\w-])", css)) > 1
        )
        if conditional or undone:
            return frozenset()
        try:
            return (
                None
                if selector.rfind(".") == 0 and not is_for_cells
                else frozenset(query(self._root, selector))
            )
        except (ValueError, etree.XPathError):  # CSS that cssselect does not know
            return frozenset()

    def own(self, element: Element) -> Visibility:
        """The element's visibility, without regard to its ancestors."""
        tag = element.tag
        visibility = _TAGS.get(tag, Visibility.PLAIN)  # type: ignore[arg-type]
        if tag == "dialog" and element.get("open") is None:
            return Visibility.HIDDEN
        if tag in self._rules_by_tag:
            visibility = self._visibility_by_rules(element, self._rules_by_tag[tag])
        for name, value in element.items():
            if name == "class":
                visibility = max(visibility, _visibility_of_classes(value))
                for word in self._rules.keys() & value.split() if self._rules else ():
                    visibility = max(visibility, self._visibility_by_rules(element, self._rules[word]))
                for word in self._cell_rules.keys() & value.split() if tag in ("td", "th") else ():
                    visibility = max(visibility, self._visibility_by_rules(element, self._cell_rules[word]))
            elif name == "style":
                if _HIDING.search(value):
                    visibility = Visibility.HIDDEN
                elif "line-through" in value.lower():
                    visibility = max(visibility, Visibility.STRUCK)
            # React streams finished content in as <div hidden id="S:1">, and a script moves it into view.
            elif name == "hidden" and value != "until-found" and not element.get("id", "").startswith("S:"):
                visibility = Visibility.HIDDEN
        # A hidden body is a page that waits for its scripts.
        return Visibility.PLAIN if visibility and tag in ("html", "body") else visibility

    def takes_no_room(self, element: Element) -> bool:
        """Whether a wide window closes up round the element, as for `display: none` but not `visibility: hidden`."""
        if not element.keys() and element.tag not in self._rules_by_tag:
            return False
        classes, style = element.get("class", ""), element.get("style", "")
        if self.own(element) is not Visibility.HIDDEN:
            return bool(
                classes and _ONLY_WHEN_NARROW.search(classes) and not _SHOWN_WHEN_WIDE.search(classes)
            )
        return bool(_NOT_DISPLAYED.search(style) or not _ONLY_INVISIBLE.search(f"{classes} {style}"))

    def inherited(self, element: Element) -> Visibility:
        """The least visible state among the element and its ancestors."""
        unknown = []
        node: Element | None = element
        while node is not None and node not in self._inherited:
            unknown.append(node)
            node = node.getparent()
        visibility = Visibility.PLAIN if node is None else self._inherited[node]
        for node in reversed(unknown):
            if own := self.own(node):
                visibility = max(visibility, own)
            self._inherited[node] = visibility
        return visibility
