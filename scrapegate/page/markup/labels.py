"""Finds where a label stands on a page."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache

from lxml import etree
from msgspec.structs import astuple

from scrapegate.page.markup import Element
from scrapegate.page.markup.label_values import (
    COLON,
    LONGEST_LABEL,
    PADDING,
    LabelValue,
    TextNode,
    after_colon,
    beside,
    is_caption_element,
)
from scrapegate.page.markup.tables import caption_key
from scrapegate.page.markup.visible import BLOCKS, NOT_TEXT, TextFilter
from scrapegate.values.text import clean

MAX_REPEATS = 1000
_SEPARATOR = re.compile(r"[|•·;]|,\s|\.\s|\s[/–—-]\s|\n")
# `No. of pages`, whose stop ends no sentence.
_ABBREVIATED = re.compile(r"\s*\w{1,4}\. [\w .]{1,30}")
_CONTROLS = ("a", "button", "option", "nav")


class Labels:
    """An index of an element's texts, built once for all the labels that a source asks for."""

    def __init__(self, top: Element) -> None:
        self._top = top
        self._whole: dict[str, list[TextNode]] = {}
        self._with_colon: list[TextNode] = []
        for place in _texts(top):
            if len(text := place.text.strip()) <= LONGEST_LABEL:
                self._whole.setdefault(caption_key(text), []).append(place)
            if ":" in text or "：" in text:
                self._with_colon.append(place)
        self._colon_text = " ".join([place.text for place in self._with_colon]).casefold()

    def may_have(self, label: str) -> bool:
        """A quick test, which most labels of a preset's long lists fail."""
        beginnings = _spellings(label)[1]
        return beginnings[-1] in self._colon_text or not self._whole.keys().isdisjoint(beginnings)

    def names(self) -> dict[str, bool]:
        """Each text that may be a label, and whether a colon or its element marks it as one."""
        found = [
            (text, is_caption_element(element) or bool(COLON.match((element.tail or "").lstrip())))
            for places in self._whole.values()
            for element, is_tail, own in map(astuple, places)
            if not is_tail
            for text in ((own, "".join(element.itertext())) if 0 < len(element) < 3 else (own,))
        ]
        for place in self._with_colon:
            for before in COLON.split(place.text)[:-1]:
                if _ABBREVIATED.fullmatch(before):
                    found.append((before, True))
                words = _SEPARATOR.split(before.rstrip()[-200:])[-1].split()
                found += [(" ".join(words[-count:]), True) for count in range(1, min(len(words), 5) + 1)]
        names: dict[str, tuple[str, bool]] = {}
        for text, is_marked in found:
            if key := caption_key(text):
                name, was_marked = names.get(key, (clean(text).rstrip(" :："), False))
                names[key] = name, was_marked or is_marked
        return dict(names.values())

    def values(self, label: str, text_filter: TextFilter, same_line: bool = False) -> list[LabelValue]:
        """With `same_line`, a label that ends its line has no value."""
        if len(self._whole.get(caption_key(label), ())) > MAX_REPEATS:
            return [
                LabelValue(label, self._top, f"the label stands over {MAX_REPEATS:,} times; use `items:`")
            ]
        return list(self._values(label, text_filter, same_line))

    def _values(self, label: str, text_filter: TextFilter, same_line: bool) -> Iterator[LabelValue]:
        key, beginnings, inline = _spellings(label)
        plain = TextFilter(text_filter.styles, hidden=text_filter.hidden)
        marked = set()
        for beginning in beginnings:
            for place in self._whole.get(beginning, ()):
                element = None if place.is_tail else self._label_element(place.element, key, plain)
                if element is not None:
                    marked.add(place.element)
                    if not same_line or _line_goes_on("", (), element):
                        yield from beside(element, self._top, text_filter, plain)
        for place in self._with_colon if beginnings[-1] in self._colon_text else ():
            if place.is_tail or place.element not in marked:
                for found in inline.finditer(place.text):
                    if _starts_a_label(place.text[max(found.start() - 200, 0) : found.start()]) and (
                        not same_line
                        or _line_goes_on(place.text[found.end() :], place.following(), place.parent)
                    ):
                        yield after_colon(place, found.end(), text_filter, plain)

    def _label_element(self, element: Element, key: str, plain: TextFilter) -> Element | None:
        """The element that holds the whole label and nothing else."""
        for _ in range(4):
            text = plain.text(element)
            written = caption_key(text) if len(text) < 1000 else "\0"
            if written == key:
                in_a_control = (
                    element.tag in _CONTROLS or next(element.iterancestors(*_CONTROLS[1:]), None) is not None
                )
                in_a_cell = next(element.iterancestors("th", "td", "dt"), None) is not None
                return element if in_a_cell or not in_a_control or COLON.search(text) else None
            parent = element.getparent()
            if not written or not key.startswith(written) or parent is None or element is self._top:
                break
            element = parent
        return None


def _line_goes_on(text: str | None, following: Iterable[Element], parent: Element | None) -> bool:
    """Whether `text`, the elements after it, or what follows their parent has anything before the line ends."""
    if (text or "").strip(PADDING):
        return True
    for sibling in following:
        for event, element in etree.iterwalk(sibling, events=("start", "end")):
            if element.tag in BLOCKS:
                return False
            if ((element.text if event == "start" else element.tail) or "").strip(PADDING):
                return True
    if parent is None or parent.tag in BLOCKS:
        return False
    return _line_goes_on(parent.tail, parent.itersiblings(), parent.getparent())


def _texts(top: Element) -> list[TextNode]:
    """The texts that are not blank, in the page's order. XPath's `text()` takes twice as long."""
    texts: list[TextNode] = []
    unread = set(top.iter(*NOT_TEXT))
    # A tail waits for the element that follows all its owner's descendants, or None at the end.
    following: dict[Element | None, Element | None] = {top: None}
    waiting: dict[Element | None, list[TextNode]] = {}
    for element in top.iter():
        if element in waiting:
            texts += reversed(waiting.pop(element))
        if element not in unread and (text := element.text) and not text.isspace():
            texts.append(TextNode(element, False, text))
        if (text := element.tail) and not text.isspace() and element is not top:
            if not len(element):
                texts.append(TextNode(element, True, text))
                continue
            above: Element | None = element
            while above is not None and above not in following and above.getnext() is None:
                above = above.getparent()
            following[element] = following[above] if above is None or above in following else above.getnext()
            waiting.setdefault(following[element], []).append(TextNode(element, True, text))
    return texts + waiting.get(None, [])[::-1]


@lru_cache(maxsize=1024)
def _spellings(label: str) -> tuple[str, tuple[str, ...], re.Pattern[str]]:
    """A label's key, the keys that its first text node may have, and its form inside running text."""
    key = caption_key(label)
    words = key.split()
    beginnings = tuple(" ".join(words[:count]) for count in range(len(words), 0, -1))
    return key, beginnings, re.compile(r"\s+".join(map(re.escape, words)) + r"\s*[:：]", re.IGNORECASE)


def _starts_a_label(before: str) -> bool:
    """Whether `Price:` is a label after this text, and not the end of `List price:`."""
    last = _SEPARATOR.split(before)[-1]
    if not last.strip():
        return True
    *earlier, value = COLON.split(last)
    words = value.split()
    return bool(earlier and words) and last[-1].isspace() and (len(words) == 1 or not words[-1].istitle())
