"""The options that choose where an anchor looks: `scope`, `near`, `not_named` and `in_context`."""

import re
from bisect import bisect_left
from collections.abc import Callable
from functools import partial
from itertools import islice, pairwise, takewhile

from lxml import etree

from scrapegate.anchors import Anchor, Match
from scrapegate.anchors.base import BLANK, HEADING, HIDDEN, UNMATCHED, WHOLE_PAGE, captures
from scrapegate.anchors.heading import headings
from scrapegate.page.document import Scope
from scrapegate.page.markup import Element
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.regions import CARD_DEPTH, why_outside
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.visible import TextFilter, describe
from scrapegate.values.numerals import NUMBER
from scrapegate.values.text import clean
from scrapegate.wording import quoted

Finder = Callable[[Anchor, Scope], list[Match]]

NO_LANDMARK = "the page lacks what `near` names"
# Of equally near matches, this many are placed in or outside the main content.
_MAX_PLACED = 50
_CAPTIONS = ("span", "b", "strong", "em", "small", "font", "label", "td", "th", "dt")
_CAPTION_LENGTH = 40
_ENDS_IN_A_NUMBER = re.compile(r"\d\W{0,3}$")
_RATE = re.compile(r"(?:/|per ).{1,20}")


def find_in_scope(anchor: Anchor, scope: Scope, find: Finder) -> list[Match]:
    """Runs `find` in the part of the page that the anchor's `scope` names."""
    document = scope.document
    if anchor.scope in (None, "item"):
        return find(anchor, scope)
    if anchor.scope == "page" or (anchor.scope == "parent" and scope is document):
        return _shared(anchor, document, find)
    if anchor.scope == "parent":
        return _in_parent(anchor, scope, find) if scope.data is None else _in_holder(anchor, scope, find)
    assert anchor.scope is not None
    if scope.element is None:
        return []
    regions = _selected(document, anchor.scope)
    around = next((element for element in scope.element.iterancestors() if element in regions), None)
    if around is not None:
        return _shared(anchor, _region(scope, around), find)
    within = _selected(scope, anchor.scope)
    outermost = [
        element for element in within if not any(above in within for above in element.iterancestors())
    ]
    return [match for element in outermost for match in find(anchor, Scope(document, element))]


def _selected(scope: Scope, selector: str) -> dict[Element, None]:
    return scope.once(
        ("selected", selector),
        lambda: dict.fromkeys(found for found in scope.query(selector) if isinstance(found, etree._Element)),
    )


def _region(item: Scope, element: Element) -> Scope:
    return item.regions.setdefault(element, Scope(item.document, element))


def _shared(anchor: Anchor, region: Scope, find: Finder) -> list[Match]:
    """The matches in a region, found once for all the items in it."""
    return region.once(("matches", id(anchor)), lambda: find(anchor, region))


def _in_holder(anchor: Anchor, item: Scope, find: Finder) -> list[Match]:
    """The matches in the nearest enclosing JSON object that has any.

    The whole response is searched only if it holds the item directly.
    """
    direct = holder = item.data and item.data.parent
    while holder and (holder.parent or holder is direct):
        if matches := find(anchor, Scope(item.document, holder)):
            return matches
        holder = holder.parent
    return []


def _in_parent(anchor: Anchor, item: Scope, find: Finder) -> list[Match]:
    """The matches in the nearest ancestor that has any. Of several headings, the last before the item counts."""
    if item.element is None:  # a file's row
        return []
    branch = item.element
    for ancestor in item.element.iterancestors():
        region = _region(item, ancestor)
        shared = region.once(
            ("headings", id(anchor)), partial(_Headings, anchor, region, item.occupied, find)
        )
        if matches := shared.over(branch):
            return matches
        branch = ancestor
    return []


class _Headings:
    """An element's matches, grouped by the child that holds them. Children that hold items are left out."""

    def __init__(self, anchor: Anchor, region: Scope, with_items: set[Element], find: Finder) -> None:
        assert region.element is not None
        self._order = {child: index for index, child in enumerate(region.element)}
        occupied = {index for child, index in self._order.items() if child in with_items}
        self._last_item = max(occupied, default=-1)
        self._matches: dict[int, list[Match]] = {}
        for match in find(anchor, region):
            place = self._place(match.element)
            if not match.skipped and place not in occupied:
                self._matches.setdefault(place, []).append(match)
        self._places = sorted(self._matches)

    def _place(self, element: Element | None) -> int:
        while element is not None and element not in self._order:
            element = element.getparent()
        return -1 if element is None else self._order[element]

    def over(self, branch: Element) -> list[Match]:
        """The matches that apply to the items in the child `branch`."""
        if before := bisect_left(self._places, self._order[branch]):
            return self._matches[self._places[before - 1]]
        # A caption may follow its items, but a heading with items after it is theirs.
        if self._places and self._places[0] > self._last_item:
            return [match for place in self._places for match in self._matches[place]]
        return []


def is_shown(match: Match) -> bool:
    """Whether the match competes for nearest. Struck-out and ruled-out ones do, or else a distant one would win."""
    return match.skipped not in (BLANK, HIDDEN, UNMATCHED)


def by_distance(elements: list[Element], anchor: Anchor, scope: Scope) -> list[list[Element]]:
    """The elements in groups that are equally near to the anchor's landmark, the nearest first."""
    if not elements or not (steps := _landmark(anchor, scope)[1]):
        return [elements]
    groups: dict[int, list[Element]] = {}
    for element in elements:
        groups.setdefault(_distance(element, steps) or 0, []).append(element)
    return [groups[distance] for distance in sorted(groups)]


def _landmark(anchor: Anchor, scope: Scope) -> tuple[str | None, dict[Element, int]]:
    """The anchor's `near`, and its steps. An item, or a region that `scope` has chosen, needs no heading."""
    if not (near := anchor.near) or (near == HEADING and scope is not scope.document):
        return None, {}
    return near, scope.once(("near", near), lambda: _steps_from(near, scope))


def narrow(matches: list[Match], anchor: Anchor, scope: Scope) -> None:
    """Skips the matches that `not_named` rules out, and those that are not the nearest to the `near` element."""
    near, steps = _landmark(anchor, scope)
    if near and not steps:
        for match in matches:
            match.skipped = match.skipped or NO_LANDMARK
        return
    shown = [(match, match.element) for match in matches if match.element is not None and is_shown(match)]
    if steps:
        distances = [_distance(element, steps) for _, element in shown]
        nearest = min((distance for distance in distances if distance is not None), default=-1)
        for (match, _), distance in zip(shown, distances, strict=True):
            if distance != nearest:
                match.skipped = match.skipped or f"not the nearest to {near}"
        _skip_cards([match for match, _ in shown if not match.skipped], steps)
    for match, element in shown:
        if not match.skipped and anchor.not_named:
            # Ancestors that also hold the `near` element are the page's frame, so their names do not count.
            around = takewhile(lambda each: each not in steps, (element, *element.iterancestors()))
            if (named := next(filter(name_matcher(anchor.not_named).covers, around), None)) is not None:
                match.skipped = f"in {describe(named)}, which not_named rules out"
    if near in (HEADING, WHOLE_PAGE):
        left = [pair for pair in shown if not pair[0].skipped]
        for match, element in left[:_MAX_PLACED]:
            match.skipped = why_outside(element, steps)
        if all(match.skipped for match, _ in left[:_MAX_PLACED]):
            for match, _ in left[_MAX_PLACED:]:
                match.skipped = "after many that are outside the main content"


def skip_by_context(matches: list[Match], anchor: Anchor, scope: Scope) -> None:
    """Skips what `match` no longer finds once the words beside the element are added, as in `Save <b>$5</b>`."""
    text_filter = TextFilter(scope.document.styles)
    for match in matches:
        if match.skipped or match.element is None or not anchor.match:
            continue
        rate = _RATE.match(clean(match.element.tail or ""))
        caption = _caption(match.element, text_filter)
        # A bare number matches only by itself.
        if (caption or rate) and not NUMBER.fullmatch(str(match.raw)):
            line = f"{caption} {match.original} {rate[0] if rate else ''}".strip()
            if not any(
                each.raw == match.raw and not each.skipped for each in captures(anchor.match, line, match)
            ):
                match.skipped = f"it stands in {quoted(line)}"


def _caption(element: Element, text_filter: TextFilter) -> str:
    """The words just before the element, unless they end in a number of their own."""
    parent, previous = element.getparent(), element.getprevious()
    if parent is None:
        return ""
    words = clean((parent.text if previous is None else previous.tail) or "")
    if not words and previous is not None and previous.tag in _CAPTIONS:
        words = clean(text_filter.text(previous))
    return "" if _ENDS_IN_A_NUMBER.search(words) else words[-_CAPTION_LENGTH:].rstrip(" -–")


def _skip_cards(matches: list[Match], frame: dict[Element, int]) -> None:
    """Skips matches in a row of similar boxes that link to different pages, such as related products."""
    inside: dict[Element, list[Match]] = {}
    for match in matches if len(matches) > 1 else ():
        assert match.element is not None
        for box in islice(
            takewhile(lambda each: each not in frame, match.element.iterancestors()), CARD_DEPTH
        ):
            inside.setdefault(box, []).append(match)
    alike: dict[object, list[Element]] = {}
    for box in inside:
        alike.setdefault((box.getparent(), box.tag, *box.get("class", "").split()[:1]), []).append(box)
    for boxes in alike.values():
        links = {box: link for box in boxes if len(boxes) > 1 and (link := _first_link(box))}
        # Columns of a layout are alike too, but one of them holds far more than the other.
        sizes = sorted(sum(1 for _ in box.iter()) for box in links)
        if len(set(links.values())) > 1 and any(b <= a * 1.5 for a, b in pairwise(sizes)):
            for match in (match for box in links for match in inside[box]):
                match.skipped = "in one of a row of linked cards"


def _first_link(box: Element) -> str:
    """The page that the box links to, or an empty string, as for the selected one in a row of variants."""
    link = next((href for each in box.iter("a") if (href := each.get("href"))), "")
    return "" if link.startswith("javascript:") else link.partition("#")[0].partition("?")[0]


def _steps_from(selector: str, scope: Scope) -> dict[Element, int]:
    """For each visible element that the selector finds, its ancestors and how many steps above it they are."""
    steps: dict[Element, int] = {}
    styles = scope.document.styles
    for landmark in headings(scope.document) if selector == HEADING else _selected(scope, selector):
        if styles is None or styles.inherited(landmark) is not Visibility.HIDDEN:
            for step, element in enumerate((landmark, *landmark.iterancestors())):
                steps[element] = min(step, steps.get(element, step))
    return steps


def _distance(element: Element | None, steps: dict[Element, int]) -> int | None:
    while element is not None and element not in steps:
        element = element.getparent()
    return None if element is None else steps[element]
