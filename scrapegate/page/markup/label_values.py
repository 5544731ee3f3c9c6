"""Finds the value that stands beside a label. The value ends where the next label begins.

`text_filter` gives the text that the anchor reads. `plain` gives the ordinary visible text, for the layout.
"""

import re
from collections.abc import Iterator
from itertools import islice

from msgspec import Struct

from scrapegate.page.markup import Element
from scrapegate.page.markup.tables import HtmlTable, is_header_row, table_of
from scrapegate.page.markup.visible import BLOCKS, NOT_TEXT, TextFilter

LONGEST_LABEL = 80
COLON = re.compile(r":(?!//)(?:(?<!\d:)|(?!\d))|：")  # not that of 10:30 or https://
# A comma, stop or dash may lie inside a value, so after one the label must plainly be the rest.
_THEN_A_LABEL = re.compile(
    r"(.+)(?:[|•·;\n][^|•·;\n]{1,60}|(?:,|(?<=\w\w)\.|\s[/–—-])\s\w+(?: [a-z]+){0,4})", re.DOTALL
)
_OF_A_TITLE = re.compile(r"\s*(?:\w+ )?(?:title|titel|titre|t[ií]tulo|titolo)\s*[:：]", re.IGNORECASE)
# In a title's line, a colon begins a subtitle unless it has a usual label before it or a number after it.
_ANOTHER_PAIR = re.compile(
    r"""[|•·;] | :\s*[$£€¥]?\d[\d.,/-]*\s*$ | :.*:
      | \s(?:by|aut[hoe]\w+|artist|editor|director|publisher|vendor|format|binding|edition|language|genre|category
            |isbn\S*|sku|ref|price|date|year|status|company|employer|department|location|salary)\s*:""",
    re.IGNORECASE | re.VERBOSE | re.DOTALL,
)
PADDING = " \t\r\n\xa0:："
# What lies around a value: the label's colon or dash, a closing separator, or a separator and the next pair.
_TRIMMINGS = re.compile(r"^\s*(?:[:：]|[–—-]\s)|(?<![\s|•·;,])[\s|•·;,]+$|[|•·][^|•·:]{1,40}:\s.*", re.DOTALL)
# The last character of one element and the first of the next, where the two are one number or range.
_JOINT = re.compile(r"[\d$£€¥.,]\n[\d$£€¥.,–-]")
_EMPHASES = frozenset(("b", "strong", "label", "dt", "h1", "h2", "h3", "h4", "h5", "h6"))
_LABEL_CLASS = re.compile(r"label|key|name|title|term|head", re.IGNORECASE)


class TextNode(Struct, gc=False):
    """A text node: an element's text, or the tail that follows it."""

    element: Element
    is_tail: bool
    text: str

    @property
    def parent(self) -> Element:
        parent = self.element.getparent() if self.is_tail else self.element
        assert parent is not None
        return parent

    def following(self) -> Iterator[Element]:
        return self.element.itersiblings() if self.is_tail else iter(self.element)


class LabelValue(Struct, gc=False):
    text: str
    element: Element
    problem: str = ""


def after_colon(place: TextNode, start: int, text_filter: TextFilter, plain: TextFilter) -> LabelValue:
    """The value in running text such as `Price: $7.63`, where only a colon marks the next label."""
    parent = place.parent
    text, closed = _rest_of_line(place.text[start:], place.following(), parent, None, text_filter, plain)
    may_go_on = not place.is_tail or parent.tag not in BLOCKS  # as in `<b><br>Size:</b> L`
    if not text.strip() and not closed and may_go_on and not plain.excludes(parent):
        text = _rest_of_line(parent.tail, parent.itersiblings(), parent, parent, text_filter, plain)[0]
    colon = COLON.search(text)
    is_a_title = (closed or parent.tag == "li") and _OF_A_TITLE.fullmatch(place.text, 0, start)
    if not colon or (is_a_title and not _ANOTHER_PAIR.search(text)):
        return LabelValue(text.rstrip(" \n\t|•·;,"), parent)
    head = text[: colon.start()]
    if pair := _THEN_A_LABEL.fullmatch(head.strip()):
        return LabelValue(pair[1], parent)
    words = head.split()
    capitals = [index for index, word in enumerate(words) if index and word[0].isupper() and word.isalpha()]
    if len(words) == 2 or len(capitals) == 1:
        return LabelValue(" ".join(words[: capitals[0] if capitals else 1]).strip("|•·;,"), parent)
    if words and words[0][-1].isdigit() and all(word.istitle() for word in words[1:]):
        return LabelValue(words[0], parent)
    return LabelValue(text, parent, "nothing marks where the value ends and the next label begins")


def beside(label: Element, top: Element, text_filter: TextFilter, plain: TextFilter) -> Iterator[LabelValue]:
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
            yield LabelValue(text_filter.text(sibling), sibling)
    elif label.tag in ("th", "td"):
        cell = _cell_under(label, parent, plain) if _heads_a_column(parent) else _cell_after(label, plain)
        if cell is not None:
            yield LabelValue(re.sub(r"^\s*[:：]\s", "", text_filter.text(cell)), cell)
    elif label.tag != "li" or _ends_in_colon(plain.text(label)):
        if (neighbour := _value_box(label, plain)) is not None:
            if not _holds_a_label(neighbour, label, written, plain):
                yield LabelValue(text_filter.text(neighbour), neighbour)
        elif not _is_mid_sentence(label, parent, plain):
            text = _rest_of_line(label.tail, label.itersiblings(), parent, written, text_filter, plain)[0]
            yield LabelValue(_TRIMMINGS.sub("", text), parent)


def _cell_after(label: Element, plain: TextFilter) -> Element | None:
    for cell in label.itersiblings("td", "th"):
        text = plain.text(cell).strip()
        if text != ":" and not _is_out_of_line(cell, plain) and (text or not _is_a_spacer(cell)):
            return None if cell.tag == "th" or _ends_in_colon(text) else cell
    return None


def _is_a_spacer(cell: Element) -> bool:
    """Whether a blank cell is the middle one of three, in a column that the rows around it leave blank too."""
    row = cell.getparent()
    if row is None or len(row) != 3 or row[1] is not cell:
        return False
    around = [*islice(row.itersiblings(preceding=True), 5), *islice(row.itersiblings(), 5)]
    others = ["".join(each[1].itertext()).strip() for each in around if len(each) == 3]
    return bool(others) and not any(others)


def _is_out_of_line(cell: Element, plain: TextFilter) -> bool:
    """Whether the next cell is shown in this one's place."""
    return bool(plain.styles and not plain.hidden and plain.styles.takes_no_room(cell))


def _cell_under(label: Element, row: Element, plain: TextFilter) -> Element | None:
    """The cell under a header. A header is a label only in a table with one row of data."""
    table = table_of(row)
    rows = [] if table is None else list(islice(table.iter("tr"), 3))
    if table is None or len(rows) != 2 or rows[0] is not row or rows[1].find("th") is not None:
        return None
    grid = HtmlTable(table, plain)
    columns = [column for column, cell in enumerate(grid.grid.get(row, ())) if cell is label]
    return (
        next(iter(grid.cells(grid.rows[-1], columns)), None) if len(grid.rows) == len(columns) + 1 else None
    )


def _value_box(label: Element, plain: TextFilter) -> Element | None:
    """The next element, where that is the whole value: a block, or a cell of the same kind as the label."""
    before = label
    for element in label.itersiblings():
        if (before.tail or "").strip(PADDING) or element.tag == "br":
            break
        if not _is_icon(element, plain) and plain.text(element).strip() != ":":
            is_cell = element.tag == label.tag or not _ends_in_colon(plain.text(label) + (label.tail or ""))
            return element if element.tag in BLOCKS or (is_cell and not _goes_on(element, plain)) else None
        before = element
    return None


def _goes_on(box: Element, plain: TextFilter) -> bool:
    """Whether the value goes on past this element, as in `$80` then `99`, `- $90` or `, Blue`."""
    if tail := (box.tail or "").strip(PADDING + "|•·"):
        return not COLON.search(tail)
    following = box.getnext()
    if following is None:
        return False
    if box.tag == "a" == following.tag or (len(box) and not plain.text(box).strip()):
        return True
    return bool(_JOINT.search(f"{plain.text(box).strip()[-1:]}\n{plain.text(following).strip()[:1]}"))


def _is_icon(element: Element, plain: TextFilter) -> bool:
    is_picture = element.tag in ("i", "svg", "img") or "icon" in element.get("class", "")
    return is_picture and not plain.text(element).strip()


def _is_mid_sentence(label: Element, parent: Element, plain: TextFilter) -> bool:
    """Whether the label follows other words with no colon, and is not one in a line of similar labels."""
    previous = label.getprevious()
    before = parent.text if previous is None else previous.tail
    if not (before or "").strip() or COLON.search(plain.text(label) + (label.tail or "").lstrip()[:1]):
        return False
    return bool((parent.text or "").strip()) or parent[0].tag != label.tag


def _stands_alone(element: Element, plain: TextFilter) -> bool:
    """Whether its parent holds nothing else, not even an empty place for a value."""
    parent = element.getparent()
    if parent is None or (parent.text or "").strip() or (element.tail or "").strip(PADDING):
        return False
    if not all(
        _is_icon(sibling, plain) and not (sibling.tail or "").strip() for sibling in element.itersiblings()
    ):
        return False
    return not any(plain.text(sibling).strip() for sibling in element.itersiblings(preceding=True))


def _heads_a_column(row: Element) -> bool:
    if is_header_row(row):
        return True
    # A first row of bold cells, above others.
    below = row.getnext()
    if row.getprevious() is not None or below is None:
        return False
    is_bold = all(next(cell.iter("b", "strong"), None) is not None for cell in row.iterchildren("td", "th"))
    return is_bold and below.find("td//b") is None


def _ends_in_colon(text: str) -> bool:
    return text.rstrip().endswith((":", "："))


def is_caption_element(element: Element) -> bool:
    """Whether the element is of a kind that labels have: a header, a row's first cell, bold, or named as one."""
    if element.tag in ("h1", "h2", "h3", "a"):
        return False  # a record's own name
    is_header = element.tag == "th" or (element.tag == "td" and element.getprevious() is None)
    return is_header or element.tag in _EMPHASES or bool(_LABEL_CLASS.search(element.get("class", "")))


def _is_label(element: Element, like: Element | None, plain: TextFilter, after_a_value: bool = False) -> bool:
    text = plain.text(element).strip()
    if not text or len(text) > LONGEST_LABEL:
        return False
    if _ends_in_colon(text) or (element.tail or "").lstrip().startswith((":", "：")):
        return True
    if like is None or element.tag != like.tag or element.get("class") != like.get("class"):
        return False
    if not after_a_value and _ends_in_colon(plain.text(like)):
        return False  # <b>Price:</b> <b>$5</b>
    return like.tag in _EMPHASES or bool(_LABEL_CLASS.search(like.get("class", "")))


def _holds_a_label(neighbour: Element, label: Element, written: Element, plain: TextFilter) -> bool:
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
    return paired or bool(COLON.search(plain.text(neighbour)[:LONGEST_LABEL]))


def _rest_of_line(
    text: str | None,
    following: Iterator[Element],
    parent: Element,
    like: Element | None,
    text_filter: TextFilter,
    plain: TextFilter,
) -> tuple[str, bool]:
    """The rest of the line, and whether a break or a label ended it before its parent did."""
    seen = not text_filter.excludes(parent)
    parts = [text] if text and seen else []
    started = bool((text or "").strip(PADDING))
    for element in following:
        if like is None and parts and COLON.search(parts[-1]):
            return "".join(parts), True  # it holds the next label, which the caller cuts off
        if element.tag == "br" and not started:
            # The value may stand on the next line, unless that line is another pair.
            if COLON.search(element.tail or ""):
                return "", True
        elif _is_label(element, like, plain, started) or (element.tag in BLOCKS and started):
            return "".join(parts), True
        elif element.tag not in NOT_TEXT:
            inner = plain.text(element)
            if COLON.search(inner) and element.tag not in BLOCKS and element.find("br") is not None:
                # A `font` that was never closed holds the rest of this line, and then the next pairs.
                rest = _rest_of_line(element.text, iter(element), element, like, text_filter, plain)[0]
                if not COLON.search(rest) and not (started and not (element.text or "").strip()):
                    return "".join([*parts, rest]), True
            if len(inner) > 1 and COLON.search(inner[:LONGEST_LABEL]) and (started or element.tag in BLOCKS):
                return "".join(parts), True
            text_filter.write(element, parts)
            started = started or bool(inner.strip(" :"))
            if element.tag in BLOCKS:
                return "".join(parts), True
        if element.tail and seen:
            parts.append(element.tail)
        started = started or bool((element.tail or "").strip())
    return "".join(parts), False
