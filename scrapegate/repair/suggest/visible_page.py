"""The values in a page's markup and address: elements' texts, their attributes, and parts of the URL."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import partial
from itertools import islice

from scrapegate.anchors import Match
from scrapegate.anchors.columns import grid_of
from scrapegate.page.document import Scope
from scrapegate.page.files.document import Row
from scrapegate.page.markup import Element
from scrapegate.page.markup.tables import table_of
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.naming import embeds, letters_and_digits
from scrapegate.repair.suggest.page_values import PageValue
from scrapegate.repair.suggest.trials import AnchorDraft
from scrapegate.values.text import clean

_ATTRIBUTE = re.compile(r"content|value|datetime|href|src|alt|title|aria-label|class|data-[a-z_-]+")
_CAPTION = re.compile(r"[^\W\d_][^\d:：|]{1,39}")
_COLON_LABEL = re.compile(r"(?:^|[|•·,.;]\s|\d\s)([^\W\d_][^\d:：|•·,.;]{1,39})[:：]")
# A text that much longer than the value is prose that happens to mention it.
_SURROUNDING_LENGTH = 160


def visible_values(
    scope: Scope, drafter: CssDrafter, value: str, text_filter: TextFilter
) -> Iterator[PageValue]:
    if isinstance(scope, Row):
        for column, header in enumerate(scope.table.names):
            cell, typed = scope.table.value(scope.index, column)
            if header and isinstance(cell, str | int | Decimal):
                yield PageValue(Match(cell, typed=typed), header, partial(_for_column, header))
    if (top := scope.element) is not None:
        is_xml = text_filter.styles is None
        for element in _short_elements(top, len(value) + _SURROUNDING_LENGTH):
            names = f"{element.tag!s} {' '.join(text[:80] for text in element.attrib.values())}"
            text = (element.text or "") if element.tag == "title" else text_filter.text(element)
            if text := clean(text):
                drafts = partial(_for_text, element, text, scope, drafter, value)
                yield PageValue(Match(text, element, None if is_xml else False), names, drafts, not is_xml)
        for element in top.iter():
            for name, text in element.items():
                if (is_xml or _ATTRIBUTE.fullmatch(name)) and not text.startswith(("{", "[")):
                    drafts = partial(_for_attribute, element, name, drafter)
                    yield PageValue(Match(text, element, None), f"{name} {element.get('class', '')}", drafts)
    yield from _in_url(scope.link or scope.document.page.url)


def _short_elements(top: Element, limit: int) -> list[Element]:
    """Those with some text, but no more than `limit` characters of it. Inner ones come first."""
    lengths: dict[Element, int] = {}
    for element in reversed(list(top.iter())):
        if element.tag == "title" or element.tag not in NOT_TEXT:
            inner = sum(lengths.get(child, 0) + len((child.tail or "").strip()) for child in element)
            lengths[element] = len((element.text or "").strip()) + inner
    return sorted((each for each in reversed(lengths) if 0 < lengths[each] <= limit), key=lengths.__getitem__)


def _for_column(header: str) -> list[list[AnchorDraft]]:
    return [[{"column": header}]]


def _for_attribute(element: Element, name: str, drafter: CssDrafter) -> list[Iterator[AnchorDraft]]:
    return [({"css": f"{css}::attr({name})"} for css in drafter.of(element, name))]


def _for_text(
    element: Element, text: str, scope: Scope, drafter: CssDrafter, value: str
) -> list[Iterator[AnchorDraft]]:
    def general(captions: Iterator[str]) -> Iterator[str]:
        """Drops captions that belong to this page alone: its heading, or one that holds the value."""
        headings = scope.once("headings", lambda: set(map(letters_and_digits, scope.document.select("h1"))))
        return (
            each for each in captions if letters_and_digits(each) not in headings and not embeds(each, value)
        )

    return [
        ({"css": css} for css in drafter.of(element)),
        ({"column": header} for header in general(_headers(element, scope))),
        ({"label": label} for label in general(_labels(element, text, scope))),
    ]


def _headers(cell: Element, scope: Scope) -> Iterator[str]:
    row = cell.getparent()
    if cell.tag not in ("td", "th") or row is None or (table := table_of(row)) is None:
        return
    grid = grid_of(table, scope)
    cells = grid.grid.get(row, [])
    for above in grid.rows[:3] if cell in cells else ():
        if above is row:
            break
        for header in grid.cells(above, [cells.index(cell)]):
            text = clean(" ".join(header.itertext()))
            # Under a first row of plain cells, the next one is data.
            if text and len(text) <= 60 and (header.tag == "th" or _CAPTION.fullmatch(text)):
                yield re.sub(r"\d[\d.,/-]*", "*", text)
                if header.tag == "td":
                    return


def _labels(element: Element, text: str, scope: Scope) -> Iterator[str]:
    """Possible labels: the text before a colon, at the element's start, or just before the element."""
    yield from (label.strip() for label in _COLON_LABEL.findall(text))
    before = [element[0]] if len(element) and not (element.text or "").strip() else []
    texts = ["".join(each.itertext()) for each in before]
    for place in (element, *islice(element.iterancestors(), 2)):
        if place is scope.element or (parent := place.getparent()) is None:
            break
        for sibling in islice(place.itersiblings(preceding=True), 3):
            texts += [sibling.tail or "", "" if sibling.tag == "a" else "".join(sibling.itertext())]
        texts.append(parent.text or "")
    captions = [caption for each in texts if len(each) < 500 and (caption := clean(each).rstrip(" :："))]
    yield from (each for each in captions[:2] if _CAPTION.fullmatch(each) and len(each.split()) <= 4)


def _in_url(url: str) -> Iterator[PageValue]:
    end = r"(?:\.\w+)?/?(?:[?#]|$)"
    folders = re.findall(r"(?<!/)/([a-z]+)(?=/)", url)
    patterns = [rf"[?&]{name}=([^&#]+)" for name in re.findall(r"[?&](\w+)=", url)]
    patterns += [rf"/([^/?#.]+){end}", rf"[/_-](\d+){end}", rf"[_-]([^/?#._-]+){end}"]
    patterns += [rf"/{name}/([^/?#]+)" for name in folders] + [r"_(\d+)/", r"^(.+)$"]
    for pattern in patterns:
        if found := re.search(pattern, url):
            yield PageValue(Match(found[1], typed=None), f"url {pattern}", partial(_for_url, pattern))


def _for_url(pattern: str) -> list[list[AnchorDraft]]:
    return [[{"url": pattern}]]
