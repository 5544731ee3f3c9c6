"""The page's heading: the element that names what the page is about, whether or not it is an `h1`."""

import re
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import islice
from typing import Literal

from msgspec.structs import replace
from pydantic import Field

from scrapegate.anchors.base import Anchor, Match
from scrapegate.anchors.data import MetaAnchor, meta_tags
from scrapegate.anchors.elements import named, read_element
from scrapegate.anchors.schema import JsonLdAnchor, MicrodataAnchor
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import Element
from scrapegate.page.markup.headings import could_name_a_subject, says_not_found
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.regions import (
    begins_a_product_s_box,
    boxes_around,
    is_around_content,
    is_buy_box_of,
)
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.links import host_name
from scrapegate.values.text import clean, words_of

_SEPARATOR = re.compile(r"\s*[|»•·]\s+|\s(?:[-–—/~@]|::?)\s|\|")
_SUBJECTS = [JsonLdAnchor.model_validate({"jsonld": path}) for path in ("Product.name", "JobPosting.title")]
_TRAITS = [
    JsonLdAnchor.model_validate({"jsonld": "Product.brand|manufacturer|color"}),
    MicrodataAnchor.model_validate({"microdata": "Product.brand|manufacturer|color"}),
    MetaAnchor.model_validate({"meta": ["product:brand", "og:brand", "product:color"]}),
]
_A_TRAIT = name_matcher(
    (r"^(?:(?:product|pdp|selected) )?(?:brand|vendor|manufacturer|designer|colou?r)(?: name| title)?$",)
)
_SUBHEADINGS = ("h2", "h3", "h4")
_LINES = ("h5", "b", "strong", "font", "span", "div", "p", "td")
_OF_A_PRODUCT = name_matcher(
    (r"\b(?:product|item)s? ?(?:single |details? |page )?(?:name|title|heading)|^page heading$",)
)
_OF_OTHERS = name_matcher(
    (r"^(?:a|option|button)$|related|recommend|similar|carousel|product ?card|mini ?cart",)
)
_A_SHOP = re.compile(r"(?:[^\W\d]+\W+){1,2}(?:shop|store)", re.IGNORECASE)
_SECTION = re.compile(
    r"descri|details|informa|options|review|price|quantity|order|cart|basket", re.IGNORECASE
)
# More elements of one kind than this are the headings of a list.
_MAX_COMPARED, _MAX_UNCONFIRMED = 100, 10


class HeadingAnchor(Anchor):
    kind = "heading"
    kind_tier = 2
    target: Literal[True] = Field(alias="heading")

    @cached_property
    def name(self) -> str:
        return self.kind

    def find(self, scope: Scope) -> Iterator[Match]:
        found = headings(scope) if isinstance(scope, Document) else scope.query("h1")
        matches = [read_element(element, self.text_filter(scope)) for element in found]
        # Of several `h1` that nothing tells apart, as in a menu, none need be the subject's.
        if len(names := {words_of(str(match.raw)) for match in matches}) != 1:
            return
        may_be_a_trait = (name := names.pop()).count(" ") < 3 and name not in stated_names(scope)
        if may_be_a_trait and (any(map(_A_TRAIT.covers, found)) or name in stated_traits(scope)):
            matches = [replace(match, skipped="a brand or a colour") for match in matches]
        yield from matches


def headings(document: Document) -> list[Element]:
    """The page's heading. There are several if it is repeated, or if nothing tells several `h1` apart."""

    def find() -> list[Element]:
        found = _Search(document).headings() if document.styles else []
        return [] if any(says_not_found("".join(each.itertext())) for each in found) else found

    return document.once(HeadingAnchor, find)


def stated_names(scope: Scope) -> set[str]:
    """The subject's name in the JSON-LD, unless there are several subjects."""

    def find() -> set[str]:
        found = (match for anchor in _SUBJECTS for match in anchor.find(scope) if not match.skipped)
        names = {words_of(match.raw) for match in found if isinstance(match.raw, str)}
        return names if len(names) == 1 else set()

    return scope.once(stated_names, find)


def stated_traits(scope: Scope) -> set[str]:
    """The subject's brand and colour in the page's data. Either may be set as a heading, or beside the name."""
    found = [match for anchor in _TRAITS for match in anchor.find(scope) if not match.skipped]
    return {
        words_of(str(_TRAITS[0].value_in(each).raw if isinstance(each.raw, dict) else each.raw))
        for each in found
    }


def is_named_in(name: str, title: str) -> bool:
    """Whether a title, such as `Buy Kettle online | Hob Shop`, has the name other than as the site's after it."""
    wanted, parts = words_of(name), [words_of(part) for part in _SEPARATOR.split(title)]
    if len(parts) > 1 and wanted == parts[-1] != max(parts, key=len):
        return False
    return bool(wanted) and f" {wanted} " in f" {' '.join(parts)} "


def _is_much_of(words: str, title: str) -> bool:
    """A few words of a long title, or a short part in its middle, may be a colour, a brand or a category."""
    parts = [words_of(part) for part in _SEPARATOR.split(title)]
    share, whole = len(words) / max(1, *map(len, parts)), " ".join(parts)
    if words in parts:
        is_prominent = words in (parts[0], parts[-1]) or words.count(" ") > 1
    else:
        is_prominent = 3 * whole.find(words) <= len(whole)
    return is_prominent and share >= (0.3 if words.count(" ") > 2 else 0.6) and is_named_in(words, title)


class _Search:
    def __init__(self, document: Document) -> None:
        assert document.root is not None
        self._document, self._root, self._filter = document, document.root, TextFilter(document.styles)
        host = (host_name(document.page.url) or "").removeprefix("www.")
        names = (*self._meta("og:site_name"), host, host.partition(".")[0])
        self._names = stated_names(document)
        self._site = {words_of(name).replace(" ", "") for name in names}

    def headings(self) -> list[Element]:
        first = self._usable(self._document.tagged("h1"))
        first = {each: text for each, text in first.items() if not _A_SHOP.fullmatch(text) or self._names}
        stated = {each: text for each, text in first.items() if self._is_stated(text)}
        if best := {each: text for each, text in stated.items() if not is_around_content(each)}:
            return _longest(best)
        in_content = [each for each in islice(first, _MAX_UNCONFIRMED) if not is_around_content(each)]
        # An `h1` that no title confirms may be a banner, such as `Shop`, above the real heading.
        if others := self._stated_elsewhere(has_h1=bool(in_content)):
            return others
        if stated:
            return _longest(stated)
        if in_content:
            return list(filter(_is_of_a_product, in_content)) or in_content
        if found := self._named_as_a_product_s() or self._over_a_buy_box():
            return found
        has_subheading = next(self._root.iter("h2"), None) is not None
        return [] if has_subheading else list(first)

    def _meta(self, name: str) -> list[str]:
        return [clean(tag.get("content", "")) for tag in meta_tags(self._document).get(name, ())]

    @cached_property
    def _titles(self) -> list[str]:
        titles = [clean(title.text or "") for title in self._document.tagged("title")[:1]]
        return self._meta("og:title")[:1] + titles

    def _is_stated(self, text: str) -> bool:
        words = f" {words_of(text)} "
        if words.strip() in self._names or any(is_named_in(text, title) for title in self._titles):
            return True
        return any(f" {name} " in words for name in (*self._leads, *self._names) if name)

    @cached_property
    def _leads(self) -> set[str]:
        """The first part of each title that has several. A title of one part may be the whole site's."""
        split = map(_SEPARATOR.split, self._titles)
        leads = (words_of(parts[0]) for parts in split if len(parts) > 1)
        return {lead for lead in leads if lead.replace(" ", "") not in self._site}

    def _usable(self, elements: Iterable[Element]) -> dict[Element, str]:
        """With their texts, those that are visible and are not the site's logo or name."""
        return {
            each: text
            for each in islice(elements, _MAX_COMPARED)
            if (text := clean(self._filter.text(each)))
            and words_of(text).replace(" ", "") not in self._site
            and could_name_a_subject(each, text)
        }

    def _in_content(self, elements: Iterator[Element]) -> dict[Element, str]:
        """For elements other than `h1`, which are also used for other products and for parts of the site."""
        return {
            each: text
            for each, text in self._usable(elements).items()
            if not any(_OF_OTHERS.covers(box) for box in boxes_around(each))
            and not is_around_content(each)
            and not any(self._leads_away(link) for link in each.iter("a"))
        }

    def _leads_away(self, link: Element) -> bool:
        href = link.get("href", "#")
        return not href.startswith("#") and self._document.absolute(href) != self._document.page.url

    def _stated_elsewhere(self, has_h1: bool) -> list[Element]:
        """The element whose text is the subject's name in the JSON-LD, or is much of a title."""
        # A title of one part may be the site's name, which any line of the page may repeat.
        divided = [title for title in self._titles if _SEPARATOR.search(title)]
        subheadings = ((each, "".join(each.itertext())) for each in self._root.iter(*_SUBHEADINGS))
        found = self._repeating(subheadings, divided if has_h1 else self._titles)
        if not (found or has_h1):
            lines = ((each, text) for each in self._root.iter(*_LINES) if (text := each.text))
            found = self._repeating(lines, self._titles)
            found = {
                each: text
                for each, text in found.items()
                if words_of(text) in self._names
                or any(_is_much_of(words_of(text), title) for title in divided)
                or (not _A_SHOP.fullmatch(text) and begins_a_product_s_box(each))
            }
        sure = {each: text for each, text in found.items() if words_of(text) in self._names}
        if not (
            found := sure or {each: text for each, text in found.items() if _is_of_a_product(each)} or found
        ):
            return []
        first = _longest(found)[0]
        return [first] if all(words_of(text) in words_of(found[first]) for text in found.values()) else []

    def _repeating(self, texts: Iterator[tuple[Element, str]], titles: list[str]) -> dict[Element, str]:
        if not (titles or self._names):
            return {}
        known = " ".join((*map(words_of, titles), *self._names))
        return self._in_content(
            each
            for each, text in texts
            if 0 < len(text.strip()) <= 2 * len(known)
            and (words := words_of(text)) in known
            and (words in self._names or any(_is_much_of(words, title) for title in titles))
        )

    def _named_as_a_product_s(self) -> list[Element]:
        """The element with a name such as `product-title`, if only one has."""
        # A wrapper, such as `product-title-box`, may hold more than the name.
        inner = (next(each.iter("h1", "h2"), each) for each in named(self._document, _OF_A_PRODUCT))
        found = self._in_content(inner)
        return list(found) if len(set(found.values())) == 1 else []

    def _over_a_buy_box(self) -> list[Element]:
        """The subheading that begins a buy box, if the page has just one."""
        found = [
            each
            for each, text in self._in_content(self._root.iter(*_SUBHEADINGS)).items()
            if not _SECTION.search(text) and any(is_buy_box_of(box, each) for box in boxes_around(each)[1:3])
        ]
        return found if len(found) == 1 else []


def _is_of_a_product(element: Element) -> bool:
    names = " ".join(each.get(key, "") for each in element.iter() for key in ("class", "id")).lower()
    return element.get("itemprop") == "name" or "product" in names


def _longest(found: dict[Element, str]) -> list[Element]:
    longest = words_of(max(found.values(), key=len))
    return [each for each, text in found.items() if words_of(text) == longest]
