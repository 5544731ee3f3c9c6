"""Drafts CSS selectors for an element, using no position, generated name or text that belongs to one page."""

import re
from collections.abc import Iterator
from functools import partial
from itertools import islice, takewhile

from scrapegate.page.document import Scope
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.naming import NAMING_ATTRIBUTE, STATE_CLASS, affinity, embeds, stable_part

_DESCRIBING = re.compile(r"name|rel|property|role|slot|data-[a-z-]+")
_SEMANTIC_TAGS = ("h1", "time", "address", "title", "main", "article", "figcaption", "caption")
_ANCESTORS = 4
# A larger block around the heading is the page's frame.
_SUBJECT_ELEMENTS = 100


def _size(element: Element) -> int:
    return sum(1 for _ in islice(element.iter(), _SUBJECT_ELEMENTS + 1))


class CssDrafter:
    """Drafts selectors for one field, given the value that the field has in this scope."""

    def __init__(self, scope: Scope, field: str, value: str) -> None:
        self._scope, self._field, self._value = scope, field, value
        self._is_xml = scope.document.kind == "xml"

    def of(self, element: Element, attribute: str = "") -> Iterator[str]:
        """Selectors for the element, the most stable first. Some may match others too: the caller tries each."""
        tag, (strong, weak) = self._tag(element), self._marks(element)
        if attribute.startswith("data-") and re.fullmatch(r"[a-z-]+", attribute):
            strong.append(f"[{attribute}]")
        if tag == "h1" or self._is_xml:
            strong.insert(0, tag)
        yield from strong
        ancestors = list(self._ancestors(element))
        named = [(each, marks) for each in ancestors if (marks := self._all_marks(each))]
        # A page may show other items with the same classes, but not in the block that has its heading.
        blocks = ((each, marks) for each, marks in named if each.find(".//h1") is not None)
        subject = next((marks[0] for each, marks in blocks if _size(each) <= _SUBJECT_ELEMENTS), None)
        yield from (f"{subject} {own}" for own in weak[:2] if subject)
        yield from weak
        if tag in _SEMANTIC_TAGS or self._scope is not self._scope.document:
            yield tag
        owns = [*strong[:1], *weak[:2], tag]
        for ancestor, marks in named[:_ANCESTORS]:
            for above in marks[:2]:
                yield from (f"{above} {own}" for own in owns)
                if ancestor is element.getparent():
                    yield f"{above} > {tag}"
        yield from self._beside(element, "")
        for parent in ancestors[:1]:
            yield from self._beside(parent, f" > {owns[0]}")
            if self._is_xml or parent.tag in _SEMANTIC_TAGS or parent.tag in ("h2", "h3", "h4"):
                yield f"{self._tag(parent)} > {owns[0]}"

    def around(self, element: Element) -> list[str]:
        """A selector for each named element around this one. The outermost is first, as a row may move."""
        marks = (self._all_marks(each) for each in (element, *self._ancestors(element)))
        return [each[0] for each in marks if each][::-1]

    def by_looks(self, element: Element, most: int) -> Iterator[str]:
        """Selectors for an element with no name, by tags and styling, that match no more than `most` elements."""
        if self._all_marks(element) or element.tag == "html":
            return
        own = self._styled(element)
        for selector in (
            *(f"{self._styled(each)} > {own}" for each in islice(self._ancestors(element), 1)),
            own,
        ):
            if self._scope.once(("count", selector), partial(self._count, selector)) <= most:
                yield selector

    def _count(self, selector: str) -> int:
        return len(self._scope.query(selector))

    def _styled(self, element: Element) -> str:
        styles = ((name, element.get(name, "")) for name in ("size", "color", "align"))
        return self._tag(element) + "".join(
            f'[{name}="{text}"]' for name, text in styles if re.fullmatch(r"[\w#+-]+", text)
        )

    def _beside(self, element: Element, rest: str) -> Iterator[str]:
        """Selectors that go by the heading or icon just before the element."""
        if (before := element.getprevious()) is not None and element is not self._scope.element:
            marks = self._all_marks(before)[:2]
            if not marks and before.tag == "h1":
                marks = ["h1"]
            for mark in marks:
                yield f"{mark} + {self._tag(element)}{rest}"

    def _ancestors(self, element: Element) -> Iterator[Element]:
        top = self._scope.element
        inside = takewhile(lambda each: each is not top and each.tag != "body", element.iterancestors())
        return iter(()) if element is top else islice(inside, 30)

    def _tag(self, element: Element) -> str:
        tag = re.sub(r"^\{(\w+)\}", r"\1|", str(element.tag))
        return tag if re.fullmatch(r"[\w|-]+", tag) else "*"

    def _all_marks(self, element: Element) -> list[str]:
        strong, weak = self._marks(element)
        return strong + weak

    def _marks(self, element: Element) -> tuple[list[str], list[str]]:
        """The element's simple selectors: those that name one element, and those that others may share."""
        strong, weak = [], []
        for attribute, text in element.items():
            if attribute == "class":
                parts = [
                    (name, stable_part(name)) for name in text.split() if not STATE_CLASS.fullmatch(name)
                ]
                weak += [
                    f".{name}" if part == name else f'[class*="{part}"]'
                    for name, part in parts
                    if part and not embeds(name, self._value)
                ]
            elif attribute == "href":
                parts_of_link = [*self._folders(text), *re.findall(r"[?&]([a-z_]{4,30}=)", text)[:2]]
                weak += [f'a[href*="{part}"]' for part in parts_of_link if element.tag == "a"]
            elif not text or len(text) > 50 or stable_part(text) != text or embeds(text, self._value):
                continue
            elif attribute == "id":
                strong.append(f"#{text}")
            elif NAMING_ATTRIBUTE.fullmatch(attribute):
                strong.insert(0, f'[{attribute}="{text}"]')
            elif _DESCRIBING.fullmatch(attribute) and (attribute == "rel" or affinity(self._field, text)):
                weak.append(f'[{attribute}="{text}"]')
        weak.sort(key=lambda mark: (-affinity(self._field, mark), mark.startswith("a[")))
        return strong, weak

    def _folders(self, href: str) -> list[str]:
        """`/category/` and `/category/books/`, of a link to one category."""
        path = re.sub(r"^(?:\w+:)?//[^/]*|[?#].*", "", href).rstrip("/")
        names = [name for name in path.split("/")[:-1] if name.strip(".")]
        plain = list(takewhile(lambda name: stable_part(name) and not embeds(name, self._value), names))
        return [f"/{'/'.join(plain[:count])}/" for count in (1, 2) if count <= len(plain) and "/" in path]
