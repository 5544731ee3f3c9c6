"""Picks out the amounts that a card or a page shows, and which of them is its price, before any anchor exists."""

import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from decimal import Decimal
from enum import IntEnum
from functools import cache
from itertools import takewhile
from typing import Any, NamedTuple

from scrapegate.anchors import Match
from scrapegate.anchors.base import captures
from scrapegate.config.yaml_tree import read_yaml
from scrapegate.drafting.fields.sampling import Sample, own_text
from scrapegate.page.document import Scope
from scrapegate.page.markup import Element
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.regions import why_outside
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.source.extending import PRESETS
from scrapegate.values.numerals import NUMBER, RANGE_WORD
from scrapegate.values.parsing import parse_value
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import clean
from scrapegate.values.value import ParseContext

MONEY = ValueSpec.model_validate({"type": "money"})
# An amount in a longer text is prose.
_LONGEST_LINE = 70
_LINE_DEPTH = 4
_RANGE = re.compile(rf"\0 ?(?:{RANGE_WORD}) ?\0")
# A bare number, or one beside what may be any currency's code. It is an amount if its markup calls it a price.
_UNMARKED = re.compile(rf"(?:[A-Z]{{3}} ?)?{NUMBER.pattern}(?: ?[A-Z]{{3}})?")
_OTHER_MONEY = re.compile(r"salary|wage|\bpay\b|revenue|budget|funding", re.IGNORECASE)
_FORMER = re.compile(
    r"(?<![bgs])old|was|compare|original|before|regular|list|rrp|msrp|uvp|statt", re.IGNORECASE
)
_CARD = name_matcher((r"\b(?:card|tile|grid|teaser)(?: wrapper| item)?$",))
# `Was £20 Now £15` has two parts, and each has an amount after its words.
_BEFORE_A_WORD = re.compile(r"(?<=\d) (?=[^\W\d]{3,}:? \W?\d)")
_LEADING_WORDS = re.compile(r"^(?:[^\W\d]{2,}[ :.]+)+(?=[^\w ] ?\d|\d.*\D$)")


class Rank(IntEnum):
    """How likely an amount is to be what a buyer pays, by the words and names around it."""

    NO_PRICE = 0
    # A `price` inside an `old-price` is none, but the only one inside a `price-and-shipping` is.
    IN_ANOTHER_BOX = 1
    SECOND_BEST = 2
    BEST = 3


class Amount(NamedTuple):
    text: str
    element: Element
    rank: Rank
    is_in_a_range: bool
    is_struck: bool
    is_former: bool

    def number(self, locale: str | None) -> Decimal | None:
        with suppress(ValueError):
            return Decimal(parse_value(self.text, MONEY, ParseContext(locale)).text)
        return None


@cache
def _preset() -> Any:
    """The preset's regexes for amounts and for the names around them."""
    return read_yaml(PRESETS / "product.yaml").plain()


def _amounts_in(text: str) -> list[str]:
    """The preset's regex gives up on an amount with a stray mark before it, as in `— $5` or `Â£5`. Padding helps."""
    if _UNMARKED.fullmatch(text):
        return [text]
    for padded in (text, f"...... {text}"):
        found = captures(_preset()["x-amount"], padded, Match(padded))
        if texts := [str(each.raw) for each in found if not each.skipped]:
            return texts
    return []


def _is_named(kind: str, elements: Iterable[Element]) -> bool:
    return any(map(name_matcher((_preset()[f"x-{kind}"],)).covers, elements))


def amounts(scope: Scope | None, sample: Sample) -> list[Amount]:
    """A card's amounts, or those of a page's main content that are nearest to its heading."""
    if scope is None or (top := scope.element) is None:
        return []
    frame = sample.frame(scope)

    def nearest() -> list[Amount]:
        for box in frame[1:] or [top]:
            found = _amounts(box, scope, {top, *frame})
            if inside := [each for each in found if not why_outside(each.element, frame)]:
                return inside
        return []

    return scope.once(Amount, nearest)


def _amounts(top: Element, scope: Scope, frame: set[Element]) -> Iterator[Amount]:
    document = scope.document
    for element in top.iter():
        if element.tag in NOT_TEXT or element.tag == "option" or not re.search(r"\d", own_text(element)):
            continue
        text_filter = TextFilter(document.styles)
        if is_struck := text_filter.excludes(element) == "struck out":
            text_filter = TextFilter(document.styles, struck=True)
        if text_filter.excludes(element) or not text_filter.text(element).strip():
            continue
        around = [element, *takewhile(lambda each: each not in frame, element.iterancestors())][:_LINE_DEPTH]
        # The words of a heading, as in `Pull Over`, say nothing of the amount after it.
        boxes = takewhile(lambda each: next(each.iterdescendants("h2", "h3", "h4"), None) is None, around[1:])
        texts = (clean(text_filter.text(each)) for each in (element, *boxes))
        lines = list(takewhile(lambda text: len(text) <= _LONGEST_LINE, texts))
        # The sign and the cents may have elements of their own.
        whole = [at for at, line in enumerate(lines) if _amounts_in(line) == [line]]
        # In a long text, each piece between line breaks and other tags stands by itself.
        pieces = map(clean, [element.text or "", *(child.tail or "" for child in element)])
        for each in [lines[max(whole, default=0) :]] if lines else ([piece] for piece in pieces):
            if len(each[0]) <= _LONGEST_LINE and not _OTHER_MONEY.search(
                f"{_classes(around[:1])} {each[-1]}"
            ):
                yield from _described(each, around[: len(lines) or 1], is_struck)


def _described(lines: list[str], around: list[Element], is_struck: bool) -> Iterator[Amount]:
    """The amounts of the first line. Each later line and element holds the one before."""
    # A card's price is often inside its link, and inside boxes that are named for the card.
    named = [each for each in around if each.tag != "a" and not _CARD.covers(each)]
    if _UNMARKED.fullmatch(lines[0]) and not _is_named("price-names", around):
        return
    if not _is_named("not-the-price", named):
        rank = Rank.SECOND_BEST if _is_named("second-best", named) else Rank.BEST
    elif _is_named("price-names", named[:1]) and not _is_named("not-the-price", named[:1]):
        rank = Rank.IN_ANOTHER_BOX
    else:
        rank = Rank.NO_PRICE
    is_in_a_range = any(map(_has_a_range, lines[:3]))
    for part in _BEFORE_A_WORD.split(lines[0]):
        is_former = is_struck or bool(_FORMER.search(f"{_classes(named[:2])} {part}"))
        for text in _amounts_in(_LEADING_WORDS.sub("", part)):
            is_plain = not is_struck and all(text in _amounts_in(line) for line in lines[:2])
            yield Amount(
                text, around[0], rank if is_plain else Rank.NO_PRICE, is_in_a_range, is_struck, is_former
            )


def _classes(elements: Iterable[Element]) -> str:
    return " ".join(each.get("class", "") for each in elements)


def _has_a_range(line: str) -> bool:
    for text in _amounts_in(line):
        line = line.replace(text, "\0", 1)
    return bool(_RANGE.search(line))


def possible_prices(shown: Sequence[Amount], locale: str | None) -> list[Decimal]:
    """Each number that may be the price, in the page's order. The ends of a range are not."""
    best = max((each.rank for each in shown), default=Rank.NO_PRICE)
    possible = [each for each in shown if best and each.rank is best]
    if any(each.is_in_a_range for each in possible):
        return []
    numbers = (each.number(locale) for each in possible)
    return list(dict.fromkeys(number for number in numbers if number and number > 0))


def prices(possible: Sequence[list[Decimal]]) -> list[Decimal | None]:
    """Each record's price, from the numbers that it may be.

    Where most records show one, a record with two is on sale. Where most show more, the first is the price.
    """
    usually_one = 2 * sum(len(each) == 1 for each in possible) >= sum(map(bool, possible))
    return [
        (min(each) if len(each) < 3 and 5 * min(each) > max(each) else None)
        if each and usually_one
        else next(iter(each), None)
        for each in possible
    ]
