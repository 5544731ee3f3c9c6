"""Writes the selector for a list's cards: the most readable one that finds all of them and nothing else."""

import re
from collections import ChainMap, Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from itertools import islice
from typing import NamedTuple

import regex

from scrapegate.drafting.lists.card_names import id_of, marks_of, meaning, tag_of
from scrapegate.drafting.lists.cards import OPENING
from scrapegate.drafting.lists.layout import Content, PageLayout
from scrapegate.page.document import Scope
from scrapegate.page.markup import HEADINGS, Element

# Parts that a card on another page may lack, as when its item is sold out.
_OPTIONAL = re.compile(
    r"price|amount|currency|bdi|cart|buy|button|btn|form|rating|star|review|badge|swatch", re.I
)
_LEVELS, _MARKS, _CARDS_COMPARED, _LONGEST_PATH = 12, 3, 200, 3


class CardSelector(NamedTuple):
    css: str
    # The cards that it finds, which may be inside those that were given.
    cards: Sequence[Element]
    others: Sequence[Scope]


def select_cards(layouts: Sequence[PageLayout], cards: Sequence[Element]) -> CardSelector:
    """Every draft finds all the cards. The first that finds nothing else is taken, or else the closest."""
    content = ChainMap(*(each.content for each in layouts))
    cards = _named_level(cards, content)
    wanted, owns = set(cards), _own(cards)

    @cache
    def others(css: str) -> list[Scope]:
        found = ((layout.page, each) for layout in layouts for each in layout.page.query(css))
        return [Scope(page, each) for page, each in found if each not in wanted and each in content]

    placed = list(_placed(cards, owns))
    exact = (css for css in placed if not others(css))
    best = next(exact, None) or min(placed, key=lambda css: len(others(css)))
    # A long path of bare tags reads badly, and breaks when the site adds a wrapper.
    bases = [owns[0]] * (best.count(">") > _LONGEST_PATH) + [best] * bool(others(best))
    narrowed = (
        base + each for base in bases for each in _conditions(cards, [one.node for one in others(base)])
    )
    best = next((css for css in narrowed if not others(css)), best)
    return CardSelector(best, cards, others(best))


def _named_level(cards: Sequence[Element], content: Mapping[Element, Content]) -> Sequence[Element]:
    """The cards, or what they only wrap if that is better named, as an `article.product` in a grid's cell is."""
    levels = [cards]
    while levels[-1][0].tag != "a":
        inner = [[child for child in each if child in content] for each in levels[-1]]
        if any(len(children) != 1 for children in inner) or len({each.tag for (each,) in inner}) > 1:
            break
        level = [each for (each,) in inner]
        if any(content[a].texts != content[b].texts for a, b in zip(cards, level, strict=True)):
            break
        levels.append(level)
    # A heading is followed by the rest of its item.
    levels = levels[: 1 if cards[0].tag in OPENING else None]
    return max(levels, key=lambda level: max(map(meaning, _shared(level)), default=-1))


def _shared(elements: Sequence[Element]) -> list[str]:
    """The marks that all the elements have, those that name an item first, and then the shortest."""
    counts = Counter(mark for each in elements for mark in (*id_of(each), *marks_of(each)))
    marks = [mark for mark, count in counts.items() if count == len(elements)]
    return sorted(marks, key=lambda mark: (-meaning(mark), mark.startswith("["), len(mark)))


def _own(cards: Sequence[Element]) -> list[str]:
    tag = tag_of(cards[0])
    # `li.product` leaves out the `div.product` of a quick view.
    named = [tag + mark if mark[0] in ".[" and tag != "div" else mark for mark in _shared(cards)[:_MARKS]]
    return [*named, tag]


def _placed(cards: Sequence[Element], owns: list[str]) -> Iterator[str]:
    """A name such as `.product` may stand alone. One such as `.item` needs that of a box around the cards."""
    yield from (own for own in owns if meaning(own) == 2)
    level, path = list(cards), ""
    for _ in range(_LEVELS):
        level = list(dict.fromkeys(parent for each in level if (parent := each.getparent()) is not None))
        tags = {tag_of(each) for each in level}
        if not level or "html" in tags:
            break
        names = [] if "body" in tags else _shared(level)[:_MARKS]
        tag = tags.pop() if len(tags) == 1 else "*"
        for box in (*names, *[tag] * (tag in ("main", "body", "dl", "ol", "article", "section", "table"))):
            # Searching below each of very many boxes takes quadratic time.
            if len(owns) > 1 and box != "body" and len(level) <= _CARDS_COMPARED:
                yield f"{box} {owns[0]}"
            yield from (f"{box} > {path}{own}" for own in owns[:2])
        path = f"{next(filter(meaning, names), tag)} > {path}"
    yield from owns


def _conditions(cards: Sequence[Element], others: list[Element]) -> Iterator[str]:
    """What tells the cards from the tiles among them: a name of the tiles, or a part of every card."""
    of_cards = {mark for each in cards for mark in marks_of(each)}
    of_others = Counter(mark for each in others for mark in marks_of(each) if mark not in of_cards)
    yield from (f":not({mark})" for mark, _ in of_others.most_common(_MARKS))
    parts = Counter(part for each in cards for part in _parts(each))
    elsewhere = Counter(part for each in others[:_CARDS_COMPARED] for part in _parts(each))
    in_all = [part for part, count in parts.items() if count == len(cards) and not _OPTIONAL.search(part)]
    in_all.sort(key=lambda part: (elsewhere[part], -meaning(part), part not in HEADINGS))
    yield from (f":has({part})" for part in in_all[:_MARKS])
    # A page builder's rows differ only in their text.
    if all(each.find(".//a") is None for each in cards):
        signs = (set(regex.findall(r"\p{Sc}", "".join(each.itertext()))) for each in cards)
        yield from (f':contains("{sign}")' for sign in sorted(set.intersection(*signs)))


def _parts(card: Element) -> list[str]:
    inside = islice(card.iterdescendants(), 100)
    parts = [part for each in inside for part in (*marks_of(each), tag_of(each))]
    children = [(f"> {tag_of(child)}", child) for child in card]
    paths = [f"{path} > {tag_of(each)}" for path, child in children for each in child]
    return list(dict.fromkeys([*parts, *(path for path, _ in children), *paths]))
