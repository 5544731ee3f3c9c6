"""The visible text that a language model is sent, and what counts as a quotation of it."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import regex
from msgspec.structs import replace

from scrapegate.page.markup import Element
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.text import clean

_BREAK = "\u2029"
# Chinese, Japanese and Thai have no spaces, so any of their letters may begin or end a word.
_LETTER = r"[[\w\p{N}]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Hangul}ー]]"
# The places at which a quotation can neither begin nor end, with ␟ for the place.
_INSIDE_A_TOKEN = regex.compile(
    rf"""
      {_LETTER} (?: ␟ | ␟[-‐‑] | [-‐‑]␟ ) {_LETTER}                # a word, AB-12
    | \d (?: ␟[.,'’:٫٬] | [.,'’:٫٬]␟ ) \p{{N}}                     # 24.50, 1,024, 10:30
    | (?<![\w.,]) \d{{1,3}} (?:\ \d{{3}})* ␟\ \d{{3}} (?!\d)       # 1 024
    | (?<![\w.,]) \d{{1,3}} (?:\ \d{{3}})* \ ␟\d{{3}} (?!\d)
    | (?<!\w) [.,]␟ \d                                             # .50
    | (?: [-‐‑–] | −\ ? ) (?: ␟\p{{Sc}}?\ ? | \p{{Sc}}\ ?␟ ) \d    # -12.50, -£12.50
    | [A-Z]␟ \$ | \d␟ \p{{Sc}}\d | \d\p{{Sc}} ␟\d                  # CA$5, 24€50
    """,
    regex.VERBOSE | regex.V1,
)
# Labels and values in neighbouring elements, which only a style sheet keeps apart.
_RUN_TOGETHER = regex.compile(r"\p{Ll}[\p{Lu}\d]|\d\p{Lu}\p{Ll}")
_REACH = 24


class Passage(NamedTuple):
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

    @property
    def text(self) -> str:
        return self.whole[self.start : self.end]

    @property
    def is_cut(self) -> bool:
        return self.end - self.start < len(self.whole)

    def occurrences(self, answer: str) -> Iterator[re.Match[str]]:
        """Where the text that was sent has the answer as whole words and numbers. Only whitespace may differ."""
        if len(answer) > 2 * (self.end - self.start):
            return
        # A prompt has a space after each `<` and `[` that could begin a tag.
        pattern = r"\s".join(map(re.escape, re.sub(r"([<\[]) ", r"\1", answer).split()))
        pattern = re.sub(r"(<|\\\[)", r"\1 ?", pattern)
        for found in re.compile(pattern).finditer(self.whole, self.start, self.end):
            if not any(map(self._splits_a_token, found.span())):
                yield found

    def _splits_a_token(self, at: int) -> bool:
        before, after = self.whole[max(0, at - _REACH) : at], self.whole[at : at + _REACH]
        return _INSIDE_A_TOKEN.search(f"{before}␟{after}") is not None


def _lines(element: Element, text_filter: TextFilter) -> list[str]:
    if text_filter.styles is None:
        text = _BREAK.join(element.itertext())
    else:
        parts: list[str] = []
        replace(text_filter, gap=_BREAK).write(element, parts)
        text = "".join(
            f" {part}" if _RUN_TOGETHER.match(before[-1:] + part[:2]) and before else part
            for before, part in zip(["", *parts], parts, strict=False)
        )
    return [line for each in text.split(_BREAK) if (line := clean(each))]
