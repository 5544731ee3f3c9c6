"""The values in a page's markup and address: elements' texts, their attributes, and parts of the URL."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from decimal import Decimal
from functools import partial

from scrapegate.anchors import Match
from scrapegate.anchors.columns import grid_of
from scrapegate.anchors.heading import headings
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import Row
from scrapegate.page.markup import Element
from scrapegate.page.markup.tables import table_of
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.repair.suggest.captions import is_caption, labelled
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.page_values import PageValue
from scrapegate.repair.suggest.trials import AnchorDraft
from scrapegate.values.text import clean

_ATTRIBUTE = re.compile(r"content|value|datetime|href|src|alt|title|aria-label|class|data-[a-z_-]+")
# A text that much longer than the value is prose that happens to mention it.
_SURROUNDING_LENGTH = 160
# How many elements a selector without names may match, of which a regex can pick one, or one's line.
_ALIKE, _ALIKE_WITH_LINES = 12, 100


def labelled_values(scope: Scope, drafter: CssDrafter) -> Iterator[PageValue]:
    repeats = Counter(each.label for each in labelled(scope))
    for label, value, is_marked in labelled(scope):
        drafts = partial(_for_label, label, value.element, drafter, repeats[label] > 1)
        if not value.problem:
            yield PageValue(Match(value.text, value.element), label, drafts, True, not is_marked)


def visible_values(
    scope: Scope, drafter: CssDrafter, value: str, text_filter: TextFilter
) -> Iterator[PageValue]:
    if isinstance(scope, Row):
        for column, header in enumerate(scope.table.names):
            cell, typed = scope.table.value(scope.index, column)
            if header and isinstance(cell, str | int | Decimal):
                yield PageValue(Match(cell, typed=typed), header, partial(_only, {"column": header}))
    if (top := scope.element) is not None:
        is_xml = text_filter.styles is None
        for element in _short_elements(top, len(value) + _SURROUNDING_LENGTH):
            names = f"{element.tag!s} {' '.join(text[:80] for text in element.attrib.values())}"
            text = (element.text or "") if element.tag == "title" else text_filter.text(element)
            if text := clean(text):
                drafts = partial(_for_text, element, scope, drafter)
                yield PageValue(Match(text, element, None if is_xml else False), names, drafts, not is_xml)
        for element in top.iter():
            for line in () if is_xml else _lines(element):
                drafts = partial(_for_line, element, drafter)
                yield PageValue(Match(line, element), element.get("class", ""), drafts, True)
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


def _lines(element: Element) -> list[str]:
    """The texts between an element's children, such as the lines of a cell or a heading beside its badge."""
    texts = (element.text, *(child.tail for child in element)) if len(element) else ()
    return [text for text in texts if text and not text.isspace()]


def _only(anchor: AnchorDraft) -> list[list[AnchorDraft]]:
    return [[anchor]]


def _for_label(
    label: str, element: Element, drafter: CssDrafter, is_repeated: bool
) -> list[list[AnchorDraft]]:
    """A label that other items on the page have too is sought in a block around this one."""
    blocks = drafter.around(element) if is_repeated else []
    return [[{"label": label}, *({"label": label, "scope": css} for css in blocks)]]


def _for_line(element: Element, drafter: CssDrafter) -> list[Iterable[AnchorDraft]]:
    return [
        ({"css": f"{css}::text"} for css in each)
        for each in (drafter.of(element), drafter.by_looks(element, _ALIKE_WITH_LINES))
    ]


def _for_attribute(element: Element, name: str, drafter: CssDrafter) -> list[Iterable[AnchorDraft]]:
    return [({"css": f"{css}::attr({name})"} for css in drafter.of(element, name))]


def _for_text(element: Element, scope: Scope, drafter: CssDrafter) -> list[Iterable[AnchorDraft]]:
    is_heading = isinstance(scope, Document) and element.tag != "h1" and element in headings(scope)
    return [
        ({"css": css} for css in drafter.of(element)),
        ({"column": header} for header in _headers(element, scope)),
        [{"heading": True}] if is_heading else [],
        ({"css": css} for css in drafter.by_looks(element, _ALIKE)),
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
            if text and len(text) <= 60 and (header.tag == "th" or is_caption(text)):
                yield re.sub(r"\d[\d.,/-]*", "*", text)
                if header.tag == "td":
                    return


def _in_url(url: str) -> Iterator[PageValue]:
    end = r"(?:\.\w+)?/?(?:[?#]|$)"
    folders = re.findall(r"(?<!/)/([a-z]+)(?=/)", url)
    patterns = [rf"[?&]{name}=([^&#]+)" for name in re.findall(r"[?&](\w+)=", url)]
    patterns += [rf"/([^/?#.]+){end}", rf"[/_-](\d+){end}", rf"[_-]([^/?#._-]+){end}"]
    patterns += [rf"/{name}/([^/?#]+)" for name in folders] + [r"_(\d+)/", r"^(.+)$"]
    for pattern in patterns:
        if found := re.search(pattern, url):
            yield PageValue(Match(found[1], typed=None), f"url {pattern}", partial(_only, {"url": pattern}))
