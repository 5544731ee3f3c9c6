"""The values that stand beside labels. A value ends where the next label begins."""

import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice

from msgspec import Struct

from scrapegate.markup import Element
from scrapegate.markup.tables import Table, caption_key, is_header_row, table_of
from scrapegate.markup.visible import BLOCKS, NOT_TEXT, Sight

MAX_REPEATS = 1000
_LONGEST_LABEL = 80
_COLON = re.compile(r":(?!//)(?:(?<!\d:)|(?!\d))|：")  # not that of 10:30 or https://
_SEPARATOR = re.compile(r"[|•·;]|,\s|\.\s|\s[/–—-]\s|\n")
_PADDING = " \t\r\n\xa0:："
# What lies round a value: the label's colon or dash, a closing separator, or a separator and the next pair.
_TRIMMINGS = re.compile(r"^\s*(?:[:：]|[–—-]\s)|(?<![\s|•·;,])[\s|•·;,]+$|[|•·][^|•·:]{1,40}:\s.*", re.DOTALL)
_EMPHASES = frozenset(("b", "strong", "label", "dt", "h1", "h2", "h3", "h4", "h5", "h6"))
_LABEL_CLASS = re.compile(r"label|key|name|title|term|head", re.IGNORECASE)
_CONTROLS = ("a", "button", "option", "nav")


class Place(Struct, gc=False):
    """A text node: an element's text, or the tail that follows it."""

    element: Element
    is_tail: bool
    text: str


class Labelled(Struct, gc=False):
    text: str
    element: Element
    problem: str = ""


class Labels:
    """One pass over an element's texts, for all the labels that a source asks for."""

    def __init__(self, top: Element) -> None:
        self._top = top
        self._whole: dict[str, list[Place]] = {}
        self._with_colon: list[Place] = []
        for element in top.iter():
            if (text := element.text) and not text.isspace() and element.tag not in NOT_TEXT:
                self._add(Place(element, False, text))
            if (text := element.tail) and not text.isspace() and element is not top:
                self._add(Place(element, True, text))

    def _add(self, place: Place) -> None:
        text = place.text.strip()
        if len(text) <= _LONGEST_LABEL:
            self._whole.setdefault(caption_key(text), []).append(place)
        if ":" in text or "：" in text:
            self._with_colon.append(place)

    def values(self, label: str, sight: Sight) -> list[Labelled]:
        if len(self._whole.get(caption_key(label), ())) > MAX_REPEATS:
            return [Labelled(label, self._top, f"the label stands over {MAX_REPEATS:,} times; use `items:`")]
        return list(self._values(label, sight))

    def _values(self, label: str, sight: Sight) -> Iterator[Labelled]:
        key, beginnings, inline = _spellings(label)
        plain = Sight(sight.styles, hidden=sight.hidden)
        marked = set()
        for beginning in beginnings:
            for place in self._whole.get(beginning, ()):
                element = None if place.is_tail else self._label_element(place.element, key, plain)
                if element is not None:
                    marked.add(place.element)
                    yield from _beside(element, self._top, sight, plain)
        for place in self._with_colon:
            if place.is_tail or place.element not in marked:
                for found in inline.finditer(place.text):
                    if _starts_a_label(place.text[max(found.start() - 200, 0) : found.start()]):
                        yield _after_colon(place, found.end(), sight, plain)

    def _label_element(self, element: Element, key: str, plain: Sight) -> Element | None:
        """The element that holds the whole label and nothing else."""
        for _ in range(4):
            text = plain.text(element)
            written = caption_key(text) if len(text) < 1000 else "\0"
            if written == key:
                in_a_control = (
                    element.tag in _CONTROLS or next(element.iterancestors(*_CONTROLS[1:]), None) is not None
                )
                in_a_cell = next(element.iterancestors("th", "td", "dt"), None) is not None
                return element if in_a_cell or not in_a_control or _COLON.search(text) else None
            parent = element.getparent()
            if not written or not key.startswith(written) or parent is None or element is self._top:
                break
            element = parent
        return None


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
    *earlier, value = _COLON.split(last)
    words = value.split()
    return bool(earlier and words) and last[-1].isspace() and (len(words) == 1 or not words[-1].istitle())


def _after_colon(place: Place, start: int, sight: Sight, plain: Sight) -> Labelled:
    """`Price: $7.63`, where nothing but its colon marks the next label."""
    parent = place.element.getparent() if place.is_tail else place.element
    assert parent is not None
    following = place.element.itersiblings() if place.is_tail else iter(parent)
    text, closed = _run(place.text[start:], following, parent, None, sight, plain)
    if not text.strip() and not closed and not place.is_tail and not plain.excludes(parent):
        text = _run(parent.tail, parent.itersiblings(), parent, parent, sight, plain)[0]
    colon = _COLON.search(text)
    if not colon:
        return Labelled(text.rstrip(" \n\t|•·;,"), parent)
    head = text[: colon.start()]
    if separators := list(_SEPARATOR.finditer(head.strip())):
        return Labelled(head.strip()[: separators[-1].start()], parent)
    words = head.split()
    capitals = [index for index, word in enumerate(words) if index and word[0].isupper() and word.isalpha()]
    if len(words) == 2 or len(capitals) == 1:
        return Labelled(" ".join(words[: capitals[0] if capitals else 1]), parent)
    if words and words[0][-1].isdigit() and all(word.istitle() for word in words[1:]):
        return Labelled(words[0], parent)
    return Labelled(text, parent, "nothing marks where the value ends and the next label begins")


def _beside(label: Element, top: Element, sight: Sight, plain: Sight) -> Iterator[Labelled]:
    """The value of a label that has an element to itself."""
    written = label
    while label.tag not in ("dt", "th", "td") and _stands_alone(label, plain):
        parent = label.getparent()
        if parent is None or parent is top:
            return
        label = parent
    parent = label.getparent()
    if parent is None or label is top:
        return
    if label.tag == "dt":
        for sibling in label.itersiblings("dt", "dd"):
            if sibling.tag == "dt":
                break
            yield Labelled(sight.text(sibling), sibling)
    elif label.tag in ("th", "td"):
        cell = _cell_under(label, parent, plain) if _heads_a_column(parent) else _cell_after(label, plain)
        if cell is not None:
            yield Labelled(sight.text(cell), cell)
    elif label.tag != "li" or _ends_in_colon(plain.text(label)):
        if (neighbour := _value_box(label, plain)) is not None:
            if not _holds_a_label(neighbour, label, written, plain):
                yield Labelled(sight.text(neighbour), neighbour)
        elif not _is_mid_sentence(label, parent, plain):
            text = _run(label.tail, label.itersiblings(), parent, written, sight, plain)[0]
            yield Labelled(_TRIMMINGS.sub("", text), parent)


def _cell_after(label: Element, plain: Sight) -> Element | None:
    for cell in label.itersiblings("td", "th"):
        text = plain.text(cell).strip()
        if text != ":":
            return None if cell.tag == "th" or _ends_in_colon(text) else cell
    return None


def _cell_under(label: Element, row: Element, plain: Sight) -> Element | None:
    """A header labels a value only in a table of one record."""
    table = table_of(row)
    rows = [] if table is None else list(islice(table.iter("tr"), 3))
    if table is None or len(rows) != 2 or rows[0] is not row or rows[1].find("th") is not None:
        return None
    grid = Table(table, plain)
    columns = [column for column, cell in enumerate(grid.grid[row]) if cell is label]
    return (
        next(iter(grid.cells(grid.rows[-1], columns)), None) if len(grid.rows) == len(columns) + 1 else None
    )


def _value_box(label: Element, plain: Sight) -> Element | None:
    """The next element, where that is the whole value: a block, or a cell of the same kind as the label."""
    before = label
    for element in label.itersiblings():
        if (before.tail or "").strip(_PADDING) or element.tag == "br":
            break
        if not _is_icon(element, plain) and plain.text(element).strip() != ":":
            return element if element.tag in BLOCKS or element.tag == label.tag else None
        before = element
    return None


def _is_icon(element: Element, plain: Sight) -> bool:
    is_picture = element.tag in ("i", "svg", "img") or "icon" in element.get("class", "")
    return is_picture and not plain.text(element).strip()


def _is_mid_sentence(label: Element, parent: Element, plain: Sight) -> bool:
    """After other words, and with no colon, a word is a label only in a line of labels like it."""
    previous = label.getprevious()
    before = parent.text if previous is None else previous.tail
    if not (before or "").strip() or _COLON.search(plain.text(label) + (label.tail or "").lstrip()[:1]):
        return False
    return bool((parent.text or "").strip()) or parent[0].tag != label.tag


def _stands_alone(element: Element, plain: Sight) -> bool:
    """Whether its parent holds nothing else, not even an empty place for a value."""
    parent = element.getparent()
    if parent is None or (parent.text or "").strip() or (element.tail or "").strip(_PADDING):
        return False
    if not all(
        _is_icon(sibling, plain) and not (sibling.tail or "").strip() for sibling in element.itersiblings()
    ):
        return False
    return not any(plain.text(sibling).strip() for sibling in element.itersiblings(preceding=True))


def _heads_a_column(row: Element) -> bool:
    cells = list(row.iterchildren("td", "th"))
    if is_header_row(row):
        return True
    # A first row of bold cells, above others.
    first = row.getprevious() is None and row.getnext() is not None
    return first and all(next(cell.iter("b", "strong"), None) is not None for cell in cells)


def _ends_in_colon(text: str) -> bool:
    return text.rstrip().endswith((":", "："))


def _is_label(element: Element, like: Element | None, plain: Sight, after_a_value: bool = False) -> bool:
    text = plain.text(element).strip()
    if not text or len(text) > _LONGEST_LABEL:
        return False
    if _ends_in_colon(text) or (element.tail or "").lstrip().startswith((":", "：")):
        return True
    if like is None or element.tag != like.tag or element.get("class") != like.get("class"):
        return False
    if not after_a_value and _ends_in_colon(plain.text(like)):
        return False  # <b>Price:</b> <b>$5</b>
    return like.tag in _EMPHASES or bool(_LABEL_CLASS.search(like.get("class", "")))


def _holds_a_label(neighbour: Element, label: Element, written: Element, plain: Sight) -> bool:
    """Whether what follows a label is the next label, or the next pair, and so no value."""
    if _is_label(neighbour, label, plain):
        return True
    first = next((element for element in neighbour.iter() if (element.text or "").strip()), None)
    if first is not None and _is_label(first, written, plain):
        return True
    if neighbour.tag != label.tag or neighbour.get("class") != label.get("class"):
        return False
    paired = (
        label is not written
        and first is not None
        and first.tag == written.tag
        and first.getnext() is not None
    )
    return paired or bool(_COLON.search(plain.text(neighbour)[:_LONGEST_LABEL]))


def _run(
    text: str | None,
    following: Iterator[Element],
    parent: Element,
    like: Element | None,
    sight: Sight,
    plain: Sight,
) -> tuple[str, bool]:
    """The rest of the line, and whether a break or a label ended it before its parent did."""
    seen = not sight.excludes(parent)
    parts = [text] if text and seen else []
    started = bool((text or "").strip(_PADDING))
    for element in following:
        if like is None and parts and _COLON.search(parts[-1]):
            return "".join(parts), True  # it holds the next label, which the caller cuts off
        if element.tag == "br" and not started:
            # The value may stand on the next line, unless that line is another pair.
            if _COLON.search(element.tail or ""):
                return "", True
        elif _is_label(element, like, plain, started) or (element.tag in BLOCKS and started):
            return "".join(parts), True
        elif element.tag not in NOT_TEXT:
            inner = plain.text(element)
            if (
                len(inner) > 1
                and _COLON.search(inner[:_LONGEST_LABEL])
                and (started or element.tag in BLOCKS)
            ):
                return "".join(parts), True
            sight.write(element, parts)
            started = started or bool(inner.strip(" :"))
            if element.tag in BLOCKS:
                return "".join(parts), True
        if element.tail and seen:
            parts.append(element.tail)
        started = started or bool((element.tail or "").strip())
    return "".join(parts), False
