"""Judges whether a list is what its page is about, or only stands beside an article or a product."""

from enum import IntEnum
from itertools import dropwhile, takewhile
from statistics import median_low

from scrapegate.anchors.heading import headings, stated_names
from scrapegate.drafting.card_names import marks_of
from scrapegate.drafting.cards import OPENING, Cards
from scrapegate.drafting.outline import Outline, Region
from scrapegate.page.document import Document
from scrapegate.page.markup import Element

# An item that has neither a price nor a page, and is longer than this, is a section of an article.
_LONGEST_ENTRY = 500
_NEVER = float("inf")


class Prominence(IntEnum):
    NONE = 0
    POSSIBLE = 1
    MAIN = 2


def prominence(page: Document, outline: Outline, cards: Cards) -> Prominence:
    if cards.region is Region.FRAME or not (limits := _limits(cards)):
        return Prominence.NONE
    fewest, least_share, sure_share = limits
    # One long card among short ones does not make them much of the page.
    usual = median_low(each.characters for each in cards.content.values())
    share = min(cards.characters, 2 * usual * len(cards)) / max(1, outline.characters_around(cards.first))
    lead = _lead(page, outline, cards)
    is_paged = (cards.is_linked or cards.is_priced) and _is_paged(outline, cards)
    is_under_heading = bool(lead) and _is_brief(lead, outline)
    # Some shops mark up a whole category as one product.
    fills_the_page = share > 0.3 if is_paged else is_under_heading and share > 0.6 and len(cards) > 8
    if says_it_is_a_product(page) or _has_a_price(lead, outline):
        if not (fills_the_page and cards.is_linked and cards.region is Region.CONTENT):
            return Prominence.NONE
    elif sure_share == _NEVER and not cards.is_linked and "article" in _stated_kinds(page):
        return Prominence.NONE
    if cards.region is Region.SIDE:
        fewest, least_share, sure_share = 6, 0.6, _NEVER
    elif cards.region is Region.STRIP:
        least_share, sure_share = max(least_share, 0.4), 0.8
    elif is_paged:
        fewest, share = 2 if cards.is_priced else min(fewest, 3), share * 3
    elif cards.is_linked and cards.has_parts and is_under_heading:
        share *= 3
    if len(cards) < fewest or share < least_share:
        return Prominence.NONE
    return Prominence.MAIN if share >= sure_share and not cards.is_of_categories else Prominence.POSSIBLE


def _limits(cards: Cards) -> tuple[int, float, float] | None:
    """The fewest cards, and the least share of the page's text, for a list of this kind; and a convincing share.

    The less the cards have of what items have, the more of the page they must be.
    """
    first = cards.first
    has_parts = cards.has_parts
    if (
        cards.region is Region.MENU
        and cards.is_linked
        and not cards.share_with("titles") + cards.share_with("images")
    ):
        return None
    if cards.region is Region.SIDE and not (
        cards.is_linked and cards.share_with("titles") + cards.is_priced > 0.7
    ):
        return None
    if cards.is_priced and has_parts and cards.is_linked:
        # A category may have a long text for search engines.
        return 2, 0.02 if len(cards) >= 6 else 0.1, 0.2
    if cards.is_priced and has_parts:
        return 3, 0.3, 0.5
    if cards.region is Region.MENU:
        return None
    if cards.is_linked and has_parts:
        return 3, 0.35, 0.5
    if cards.is_linked:
        # The labels of a menu are few and short.
        return 5 if cards.characters > 15 * len(cards) else 15, 0.5, _NEVER
    if not has_parts or first.tag == "p" or cards.characters > _LONGEST_ENTRY * len(cards):
        return None
    if first.tag == "dt" or cards.share_with("dates") > 0.7 or (first.tag not in OPENING and marks_of(first)):
        return 4, 0.5, 0.7
    return 6, 0.7, _NEVER


def _is_paged(outline: Outline, cards: Cards) -> bool:
    """Whether there is a pager or a control for sorting, in a box that holds little but the cards."""
    in_cards = sum(each.paging for each in cards.content.values())
    boxes = (outline.content[each] for each in cards.first.iterancestors())
    box = next((each for each in boxes if each.paging > in_cards), None)
    return box is not None and box.characters < 2 * cards.characters + 300


def _lead(page: Document, outline: Outline, cards: Cards) -> list[Element]:
    """The content's elements from the page's heading to the first card. Empty if the cards come first."""
    assert page.root is not None
    heading, holders = headings(page)[:1], set(cards.first.iterancestors())
    before = takewhile(lambda each: each is not cards.first, page.root.iter())
    between = dropwhile(lambda each: each not in heading, before)
    return [each for each in between if outline.region.get(each) is Region.CONTENT and each not in holders]


def _is_brief(lead: list[Element], outline: Outline) -> bool:
    inside = set(lead)
    return sum(outline.content[each].characters for each in lead if each.getparent() not in inside) < 300


def _has_a_price(lead: list[Element], outline: Outline) -> bool:
    """Whether an amount stands by itself, and not in a banner's sentence or in a tile that links elsewhere."""
    amounts = (
        each for each in lead if outline.content[each].prices and outline.content[each].characters < 16
    )
    return any(next(each.iterancestors("a"), None) is None and each.tag != "a" for each in amounts)


def says_it_is_a_product(page: Document) -> bool:
    return bool(stated_names(page) or {"product", "product.item", "og:product"} & _stated_kinds(page))


def _stated_kinds(page: Document) -> set[str]:
    return page.once(_stated_kinds, lambda: set(page.select('meta[property="og:type"]::attr(content)')))
