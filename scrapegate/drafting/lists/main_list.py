"""Judges whether a list is what its page is about, or only stands beside an article or a product."""

from enum import IntEnum
from itertools import dropwhile, takewhile
from statistics import median_low
from typing import NamedTuple

from scrapegate.anchors.heading import headings, stated_names
from scrapegate.anchors.schema import JsonLdAnchor
from scrapegate.drafting.lists.card_names import marks_of, meaning
from scrapegate.drafting.lists.cards import OPENING, Cards
from scrapegate.drafting.lists.layout import PageLayout, Region
from scrapegate.page.document import Document
from scrapegate.page.markup import Element
from scrapegate.page.markup.regions import sells

# An item that has neither a price nor a page, and is longer than this, is a section of an article.
_LONGEST_ENTRY = 500
_RECIPE = JsonLdAnchor.model_validate({"jsonld": "Recipe.name"})
_NEVER = float("inf")


class Prominence(IntEnum):
    NONE = 0
    POSSIBLE = 1
    MAIN = 2


class _Bar(NamedTuple):
    """What a list must reach: a number of cards, and a share of the content's text."""

    cards: int
    share: float
    # The share that leaves no doubt.
    sure_share: float = _NEVER


def prominence(cards: Cards) -> Prominence:
    layout = cards.layout
    if (bar := _bar(cards)) is None:
        return Prominence.NONE
    # One long card among short ones does not make them much of the page.
    usual = median_low(each.characters for each in cards.content.values())
    share = min(cards.characters, 2 * usual * len(cards)) / max(1, layout.characters_around(cards.first))
    lead = _lead(cards)
    are_items = cards.region < Region.STRIP and (cards.is_linked or cards.is_priced)
    is_paged = are_items and _is_paged(cards)
    is_under_heading = are_items and cards.is_linked and cards.has_parts and _is_brief(lead, layout)
    # Some shops mark up a whole category as one product.
    fills_the_page = share > 0.3 if is_paged else is_under_heading and share > 0.6 and len(cards) > 8
    if not (fills_the_page and cards.is_linked) and _is_beside_a_product(layout, lead, share):
        return Prominence.NONE
    if is_paged or is_under_heading:
        share *= 3
    if len(cards) < bar.cards or share < bar.share:
        return Prominence.NONE
    return Prominence.MAIN if share >= bar.sure_share and not cards.is_of_categories else Prominence.POSSIBLE


def _bar(cards: Cards) -> _Bar | None:
    """The worse the cards' place, the more of the page they must be. None if no share would do."""
    bar = _bar_of_linked(cards) if cards.is_linked else _bar_of_unlinked(cards)
    is_titled = cards.share_with("titles") > 0.7
    match cards.region:
        case Region.CONTENT:
            return bar
        # A filter's links may have prices too.
        case Region.MENU if cards.is_priced and (
            is_titled or cards.share_with("images") or not cards.is_linked
        ):
            return bar
        case Region.STRIP if bar:
            return _Bar(bar.cards, max(bar.share, 0.4), 0.8)
        case Region.SIDE if cards.is_linked and (cards.is_priced or is_titled):
            return _Bar(6, 0.6)
    return None


def _bar_of_linked(cards: Cards) -> _Bar:
    if not cards.has_parts:
        # The labels of a menu are few and short.
        return _Bar(5 if cards.characters > 15 * len(cards) else 15, 0.5)
    if cards.is_priced:
        # A category may have a long text for search engines.
        return _Bar(2, 0.02 if len(cards) >= 6 else 0.1, 0.2)
    return _Bar(2 if cards.share_with("dates") == 1 else 3, 0.35, 0.5)


def _bar_of_unlinked(cards: Cards) -> _Bar | None:
    first = cards.first
    if not cards.has_parts:
        return None
    if cards.is_priced:
        return _Bar(3, 0.05 if len(cards) >= 6 else 0.3, 0.5)
    if first.tag == "p" or cards.characters > _LONGEST_ENTRY * len(cards):
        return None
    is_named = first.tag not in OPENING and any(map(meaning, marks_of(first)))
    if is_named or first.tag == "dt" or cards.share_with("dates") > 0.7:
        return _Bar(4, 0.5, 0.7)
    # These may as well be the steps or sections of an article.
    return None if "article" in _stated_kinds(cards.layout.page) else _Bar(5, 0.7)


def _is_paged(cards: Cards) -> bool:
    """Whether there is a pager or a control for sorting, in a box that holds little but the cards."""
    in_cards = sum(each.paging for each in cards.content.values())
    boxes = (cards.layout.content[each] for each in cards.first.iterancestors())
    box = next((each for each in boxes if each.paging > in_cards), None)
    return box is not None and box.characters < 2 * cards.characters + 300


def _lead(cards: Cards) -> list[Element]:
    """The content's elements from the page's heading to the first card. Empty if the cards come first."""
    layout, page = cards.layout, cards.layout.page
    assert page.root is not None
    heading, holders = headings(page)[:1], cards.holders
    before = takewhile(lambda each: each is not cards.first, page.root.iter())
    between = dropwhile(lambda each: each not in heading, before)
    return [each for each in between if layout.region.get(each) is Region.CONTENT and each not in holders]


def _is_brief(lead: list[Element], layout: PageLayout) -> bool:
    inside = set(lead)
    outermost = (layout.content[each] for each in lead if each.getparent() not in inside)
    return bool(lead) and sum(each.characters for each in outermost) < 300


def _is_beside_a_product(layout: PageLayout, lead: list[Element], share: float) -> bool:
    """Whether the page says that it is one product's or recipe's, or has a price of its own above the cards."""
    if says_it_is_a_product(layout.page) or len(_RECIPE.find(layout.page)) == 1:
        return True
    # Not an amount in a banner's sentence, or in a tile that links elsewhere.
    amounts = (each for each in lead if (held := layout.content[each]).prices and held.characters < 16)
    if all(each.tag == "a" or next(each.iterancestors("a"), None) is not None for each in amounts):
        return False
    return share < 0.5 or any(sells(each) for each in lead if each.tag in ("a", "button", "input", "form"))


def says_it_is_a_product(page: Document) -> bool:
    return bool(stated_names(page) or {"product", "product.item", "og:product"} & _stated_kinds(page))


def _stated_kinds(page: Document) -> set[str]:
    return page.once(_stated_kinds, lambda: set(page.select('meta[property="og:type"]::attr(content)')))
