"""Whether a value that many pages share is the site's, as in a sidebar, or each page's own."""

import re
from collections.abc import Iterator, Sequence

from scrapegate.anchors import Match
from scrapegate.anchors.heading import headings, is_named_in
from scrapegate.extraction.candidates import text_of
from scrapegate.extraction.sides import matches_for, normalise
from scrapegate.page.document import Document
from scrapegate.page.markup import Element
from scrapegate.page.markup.regions import is_around_content, why_outside
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.source.fields import FieldSpec
from scrapegate.values.numerals import normal
from scrapegate.values.text import clean
from scrapegate.wording import quoted


def site_wide_place(spec: FieldSpec, number: str, pages: Sequence[Document]) -> str:
    """Where the number stands, if that is outside the main content on most of these pages, which all give it."""
    readings = [list(_matches_of(number, spec, page)) for page in pages]
    # Embedded data that names another thing on each page is about that page.
    names = [{name for match in matches for name in _names_around(match)} for matches in readings]
    if any(each != names[0] for each in names):
        return ""
    places = list(map(_place, readings, pages, own_landmarks(pages)))
    outside = list(filter(None, places))
    return outside[0] if 2 * len(outside) > len(pages) else ""


def own_landmarks(pages: Sequence[Document]) -> list[list[Element]]:
    """For each of several pages of one site, the elements with which its own content begins."""
    everywhere = set.intersection(*({text for _, text in _lines(page)} for page in pages))
    return [_landmarks(page, everywhere) for page in pages]


def _matches_of(number: str, spec: FieldSpec, page: Document) -> Iterator[Match]:
    """Every match of the number, by any anchor. One may be in a sidebar while another is the page's own."""
    for anchor, parsing in (*spec.ladder[0], *spec.ladder[1]):
        for match in matches_for(spec, anchor, page):
            value = None if match.skipped else normalise(match, anchor, parsing or spec, page).value
            if value and normal(value.text) == normal(number):
                yield match


def _place(matches: list[Match], page: Document, landmarks: list[Element]) -> str:
    """An empty string if any of the matches is the page's own."""
    if not landmarks:
        return ""
    frame = {each for landmark in landmarks for each in (landmark, *landmark.iterancestors())}
    places = []
    for match in matches:
        element = match.element
        if match.holder and (element is None or element.tag == "script"):
            places.append(_other_subject(match, page, landmarks))
        elif element is None:
            places += [why_outside(each, frame) for each in _showing(text_of(match.raw), page)]
        elif element.tag == "script" or (element.tag == "meta" and not match.holder):
            return ""  # the page states it of itself
        else:
            places.append(why_outside(element, frame))
    return places[0] if places and all(places) else ""


def _lines(page: Document) -> Iterator[tuple[Element, str]]:
    for element in () if page.root is None else page.root.iter():
        if element.tag not in NOT_TEXT:
            if text := clean(element.text or ""):
                yield element, text
            if text := clean(element.tail or ""):
                yield element, text


def _landmarks(page: Document, everywhere: set[str]) -> list[Element]:
    """The heading, unless all pages have the same. Then the first line of the content that they do not all have."""
    text_filter = TextFilter(page.styles)
    if own := [each for each in headings(page) if clean(text_filter.text(each)) not in everywhere]:
        return own
    for element, text in _lines(page):
        is_linked = element.tag == "a" or next(element.iterancestors("a"), None) is not None
        if not (
            text in everywhere or is_linked or text_filter.excludes(element) or is_around_content(element)
        ):
            return [element]
    return headings(page)


def _names_around(match: Match, keys: Sequence[str] = ("name", "sku", "url")) -> Iterator[str]:
    """What embedded data calls the objects that hold the match, from the inside out."""
    holder = match.holder
    while holder:
        yield from (str(name) for key in keys if (name := holder.get(key)) is not None)
        holder = holder.parent


def _other_subject(match: Match, page: Document, landmarks: list[Element]) -> str:
    """For embedded data: the thing that has the value, if it has a name and is not what the page is about."""
    names = list(_names_around(match, ["name"]))
    shown = [clean(TextFilter(page.styles).text(each)) for each in landmarks]
    if not names or any(is_named_in(a, b) or is_named_in(b, a) for a in names for b in shown):
        return ""
    return f"in the structured data of {quoted(names[-1])}"


def _showing(text: str, page: Document) -> list[Element]:
    """The innermost elements that show the text, for an anchor such as `pattern` that gives no element."""
    text_filter, whole = TextFilter(page.styles), re.compile(rf"(?<![\d.,]){re.escape(text)}(?![.,]?\d)")
    found, pending = [], [] if page.root is None else [page.root]
    while pending:
        element = pending.pop()
        inner = [
            child
            for child in element
            if child.tag not in NOT_TEXT and whole.search(clean(text_filter.text(child)))
        ]
        pending += inner
        if not inner and element is not page.root:
            found.append(element)
    return found
