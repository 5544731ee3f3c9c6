"""The visible text that a language model is sent, and where it has an answer as whole words and numbers."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import regex

from scrapegate.page.markup import Element
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.values.text import clean

_BREAK = "\u2029"
# Stands between neighbouring elements, which a style sheet may keep apart. It is sent as a space.
_SEAM = "\ufdd0"
# These scripts have no spaces, or none before an ending, so any of their letters may begin or end a word.
_LETTER = r"[\w--[\p{Han}\p{Hiragana}\p{Katakana}\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}ー]]"
# A seam is kept between two words or amounts, but not within a number, nor between it and its currency sign.
_NO_SEAM = regex.compile(
    rf"""
    (?= {_SEAM} )
    (?: (?<= {_LETTER} ) (?<!\d) {_SEAM} (?= {_LETTER} | \p{{Sc}} )          # Weight|800, SALE|$5
      | (?<= \d ) {_SEAM} (?= (?!\d) {_LETTER} )                             # £5|each
      | (?<= \p{{Sc}} {_SEAM}? [\d.,{_SEAM}]{{1,20}} ) {_SEAM} (?= \p{{Sc}} ) # £30|£24
      | (?<= \d [ {_SEAM}]? \p{{Sc}} ) {_SEAM} (?= \d )                      # 30€|24€
    ) (*SKIP)(*FAIL) | {_SEAM}
    """,
    regex.VERBOSE | regex.V1,
)
# The places at which a quotation can neither begin nor end, with ␟ for the place.
_TOKENS = (
    rf"[{_LETTER}\p{{N}}] ␟ [{_LETTER}\p{{N}}]",
    rf"{_LETTER} ␟ [-‐‑@]{_LETTER}",  # AB-12
    rf"{_LETTER}[-‐‑@] ␟ {_LETTER}",
    r"\w ␟ \.\p{Ll}",  # example.com
    r"\w\. ␟ \p{Ll}",
    r"\d ␟ [.,'’:٫٬]\p{N}",  # 24.50, 1,024, 10:30
    r"\d[.,'’:٫٬千万萬亿億천만억] ␟ \p{N}",
    r"\d ␟ \s[.,]\d\d(?!\d)",  # 24 .50
    r"(?<![\w.,])\d{1,3}(?:\ \d{3}){0,5} ␟ \ \d{3}(?!\d)",  # 1 024
    r"(?<![\w.,])\d{1,3}(?:\ \d{3}){0,5}\  ␟ \d{3}(?!\d)",
    r"(?<!\w)[.,] ␟ \d",  # .50
    r"\d ␟ \ \d/\d(?![\d/])",  # 1 1/2
    r"\d\ ?(?:lbs?|ft) ␟ \ \d+\ ?(?:oz|in)\b",  # 5 lb 3 oz
    r"\d\ ?(?:lbs?|ft)\  ␟ \d+\ ?(?:oz|in)\b",
    r"\w ␟ \+(?!\w)",  # S20+
    r"(?:[-‐‑–]|−\ ?) ␟ \p{Sc}?\ ?\d",  # -12.50, -£12.50
    r"(?:[-‐‑–]|−\ ?)\p{Sc}\ ? ␟ \d",
    r"[A-Z] ␟ \$",  # CA$5
    r"\d ␟ \p{Sc}\d",  # 24€50
    r"\d\p{Sc} ␟ \d",
    r"\p{Sc}\ ?[\d,]{0,15}\d ␟ \ \d\d(?:\n|\Z)",  # $24 50
)
_INSIDE_A_TOKEN = regex.compile(
    "|".join(f"(?<={each.replace('␟', ')(?=')})" for each in _TOKENS), regex.VERBOSE | regex.V1
)
_UNSEEN_TAGS = NOT_TEXT | {"audio", "canvas", "desc", "metadata", "noembed", "noframes", "video"}
_OFF_THE_PAGE = re.compile(r"(?<![\w-])(?:left|top|text-indent) *: *-\d{4}", re.IGNORECASE)
# On an element with others in it, these are more often a trick of layout, or the start of an animation.
_NOT_DRAWN = re.compile(r"(?<![\w-])(?:opacity|font-size) *: *0(?:\.0+)?(?![\d.])", re.IGNORECASE)
_CONTEXT_LENGTH = 60
# For one answer. A page that repeats itself may have a long one in thousands of places.
_MAX_CHARACTERS_COMPARED = 1_000_000


class Quotation(NamedTuple):
    """A piece of the page's text, and what stands round it on its lines."""

    before: str
    text: str
    after: str


@dataclass(frozen=True)
class Passage:
    """A text with a line for each block. The part from `start` to `end` is sent."""

    whole: str
    start: int
    end: int

    @classmethod
    def of(cls, elements: Sequence[Element], text_filter: TextFilter, max_characters: int) -> "Passage":
        """Of a longer text, one stretch is sent. It begins a little before the heading, and so after the menus."""
        # No quotation reaches over a blank line.
        whole = "\n\n".join("\n".join(lines) for each in elements if (lines := _lines(each, text_filter)))
        if len(whole) <= max_characters:
            return cls(whole, 0, len(whole))
        headings = (line for each in elements for h1 in each.iter("h1") for line in _lines(h1, text_filter))
        heading = whole.find(f"\n{next(headings, _BREAK)}\n")
        start = max(0, min(heading - max_characters // 10, len(whole) - max_characters))
        return cls(whole, start, start + max_characters)

    @cached_property
    def text(self) -> str:
        return self.whole[self.start : self.end].replace(_SEAM, " ")

    @property
    def is_cut(self) -> bool:
        return self.end - self.start < len(self.whole)

    @cached_property
    def _without_spaces(self) -> tuple[str, list[int]]:
        """The text that is sent, and the place of each of its characters in the whole."""
        places = [at for at, each in enumerate(self.text, self.start) if each not in " \n"]
        return "".join(self.text.split()), places

    def occurrences(self, answer: str) -> Iterator[Quotation]:
        """Where the text that was sent has the answer. Only whitespace may differ, and not within a word."""
        (letters, places), whole = self._without_spaces, self.whole
        wanted, at = "".join(answer.split()), -1
        for _ in range(_MAX_CHARACTERS_COMPARED // len(wanted) if wanted else 0):
            if (at := letters.find(wanted, at + 1)) < 0:
                return
            start, end = places[at], places[at + len(wanted) - 1] + 1
            if _INSIDE_A_TOKEN.match(whole, start) or _INSIDE_A_TOKEN.match(whole, end):
                continue
            text = whole[start:end].replace(_SEAM, "")
            if "\n\n" not in text and _words(answer) in (_words(text), _words(whole[start:end])):
                before = whole[max(0, start - _CONTEXT_LENGTH) : start].rpartition("\n")[2]
                after = whole[end : end + _CONTEXT_LENGTH].partition("\n")[0]
                yield Quotation(before.replace(_SEAM, " "), text, after.replace(_SEAM, " "))


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text)


class _DrawnText(TextFilter, frozen=True):
    """Leaves out more than other anchors do, since a model reads all of a page and not one chosen element."""

    def skips(self, element: Element, visibility: Visibility) -> bool:
        if element.tag in _UNSEEN_TAGS or super().skips(element, visibility):
            return True
        style = element.get("style")
        return bool(
            style and (_OFF_THE_PAGE.search(style) or (not len(element) and _NOT_DRAWN.search(style)))
        )


def _lines(element: Element, text_filter: TextFilter) -> list[str]:
    parts: list[str] = []
    if text_filter.styles is None:
        parts.append(_BREAK.join(element.itertext()))
    elif element.tag not in _UNSEEN_TAGS:
        _DrawnText(text_filter.styles, text_filter.struck, gap=_BREAK).write(element, parts)
    blocks = _NO_SEAM.sub("", _SEAM.join(parts)).split(_BREAK)
    return [line for each in blocks if (line := clean(each))]
