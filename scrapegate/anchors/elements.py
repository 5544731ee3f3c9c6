"""Tier 2: anchors on what an element means, and on the page's URL."""

from collections.abc import Iterable, Iterator
from typing import ClassVar

from lxml import etree
from msgspec.structs import replace
from pydantic import Field, ValidationInfo, field_validator

from scrapegate.anchors.base import Anchor, Match, Regex, captures, refuse_if_brittle
from scrapegate.page.document import Scope
from scrapegate.page.markup import Element
from scrapegate.page.markup.names import NameIndex, NameMatcher, name_matcher
from scrapegate.page.markup.queries import compile_selector
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter, refuse_nesting


def read_element(element: Element, text_filter: TextFilter) -> Match:
    """The element's visible text. If it has none, the match is skipped and says why."""
    if text_filter.styles is None:
        return Match(text_filter.text(element), element, typed=None)
    if element.tag in NOT_TEXT:  # chosen by name, so it is wanted
        return Match(element.text, element)
    text = text_filter.text(element)
    if text and not text.isspace():
        return Match(text, element)
    unseen = "".join(element.itertext())
    return Match(unseen, element, skipped=text_filter.excludes(element) or "hidden or struck out")


def named(scope: Scope, matcher: NameMatcher) -> list[Element]:
    """The scope's elements with a naming attribute that fits, in the page's order."""
    top = scope.element
    return [] if top is None else scope.once(NameIndex, lambda: NameIndex(top)).fitting(matcher)


class CssAnchor(Anchor):
    kind = "css"
    kind_tier = 2
    finds_items = True
    is_xpath: ClassVar[bool] = False
    target: str = Field(alias="css")

    @classmethod
    def advice_on(cls, written: dict[str, object]) -> str:
        if advice := super().advice_on(written):
            return advice
        if name := written.get("attr") or written.get("attribute"):
            selector = (
                f"{written[cls.kind]}/@{name}" if cls.is_xpath else f"{written[cls.kind]}::attr({name})"
            )
            return f"an attribute is part of the selector. Write {{{cls.kind}: '{selector}'}}."
        return ""

    @field_validator("target")
    @classmethod
    def _is_selector(cls, given: str, info: ValidationInfo) -> str:
        compile_selector(given, xpath=cls.is_xpath)
        return refuse_if_brittle(given, info)

    def find(self, scope: Scope) -> Iterator[Match]:
        if not (selected := scope.query(self.target, self.is_xpath)):
            return
        refuse_nesting(selected)
        if self.target in ("title", "//title"):  # the page's, and not an icon's
            selected = [each for each in selected if next(each.iterancestors("svg"), None) is None]
        text_filter = self.text_filter(scope)
        for found in selected:
            if isinstance(found, etree._Element):
                yield read_element(found, text_filter)
            elif not isinstance(found, etree._ElementUnicodeResult) or (parent := found.getparent()) is None:
                yield Match(str(found))
            elif found.is_attribute:
                # Attributes are never visible, so one on a hidden element still counts.
                reason = text_filter.excludes(parent)
                yield Match(str(found), parent, typed=None, skipped="" if reason == "hidden" else reason)
            else:
                holder = parent.getparent() if found.is_tail else parent
                reason = "" if holder is None else text_filter.excludes(holder)
                yield Match(str(found), holder, typed=False if text_filter.styles else None, skipped=reason)


class XPathAnchor(CssAnchor):
    kind = "xpath"
    is_xpath = True
    target: str = Field(alias="xpath")


class NamedAnchor(Anchor):
    """The outermost elements with a class, id or similar name that the regex finds. See `NameMatcher`."""

    kind = "named"
    kind_tier = 2
    target: Regex = Field(alias="named")

    def find(self, scope: Scope) -> list[Match]:
        return self.read(self.elements(scope), scope)

    def elements(self, scope: Scope) -> list[Element]:
        return scope.once((NamedAnchor, self.target), lambda: self._outermost(scope))

    def read(self, elements: list[Element], scope: Scope) -> list[Match]:
        text_filter = self.text_filter(scope)
        # Presets use this anchor on any site, and a page's `lang` often does not match its number format.
        return [replace(read_element(element, text_filter), typed=None) for element in elements]

    def _outermost(self, scope: Scope) -> list[Element]:
        every = named(scope, name_matcher((self.target,)))
        # A wrapper of the whole article, such as `has-price`, is named for something inside it.
        found = dict.fromkeys(element for element in every if next(element.iter("h1"), element) is element)
        return [element for element in found if found.keys().isdisjoint(element.iterancestors())]


class UrlAnchor(Anchor):
    """A regex on the page's URL, or on the link of a listing's item."""

    kind = "url"
    kind_tier = 2
    target: Regex = Field(alias="url")

    def find(self, scope: Scope) -> Iterable[Match]:
        url = scope.link or scope.document.page.url
        return captures(self.target, url, Match(url, typed=None)) if url else ()
