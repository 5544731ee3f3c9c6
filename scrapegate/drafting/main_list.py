"""Judges whether a list is what its page is about, or only stands beside an article or a product."""

from enum import IntEnum
from itertools import dropwhile, takewhile
from statistics import median_low

from scrapegate.anchors.heading import headings, stated_names
from scrapegate.drafting.card_names import marks_of
from scrapegate.drafting.cards import OPENING, Cards
from scrapegate.drafting.outline import Outline, Region
from scrapegate.page.document import Document

# An item that has neither a price nor a page, and is longer than this, is a section of an article.
_LONGEST_ENTRY = 500


class Prominence(IntEnum):
    NONE = 0
    POSSIBLE = 1
    MAIN = 2


def prominence(page: Document, outline: Outline, cards: Cards) -> Prominence:
    if cards.region is Region.OUTSIDE:
        return Prominence.NONE
    # One long card among short ones does not make them much of the page.
    usual = median_low(each.characters for each in cards.content.values())
    share = min(cards.characters, 2 * usual * len(cards)) / max(1, outline.main_characters)
    is_paged = (cards.is_linked or cards.is_priced) and _is_paged(outline, cards)
    if not (is_paged and cards.is_linked and share > 0.3) and _is_about_one_product(page, outline, cards):
        return Prominence.NONE
    if not (limits := _limits(cards)):
        return Prominence.NONE
    fewest, least_share, sure_share = limits
    if is_paged:
        fewest, share = 2, share * 3
    if cards.region is Region.STRIP:
        least_share, sure_share = max(least_share, 0.4), 0.8
    if len(cards) < fewest or share < least_share:
        return Prominence.NONE
    return Prominence.MAIN if share >= sure_share and not cards.is_of_categories else Prominence.POSSIBLE


def _limits(cards: Cards) -> tuple[int, float, float] | None:
    """The fewest cards, and the least share of the page's text, for a list of this kind; and a convincing share.

    The less the cards have of what items have, the more of the page they must be.
    """
    first = next(iter(cards.content))
    has_parts = cards.has_parts
    if cards.is_priced and has_parts and cards.is_linked:
        # A category may have a long text for search engines.
        return 2, 0.02 if len(cards) >= 8 else 0.15, 0.2
    if cards.is_priced and has_parts:
        return 3, 0.3, 0.5
    if cards.region is Region.MENU:
        return None
    if cards.is_linked and has_parts:
        return 3, 0.35, 0.5
    if cards.is_linked:
        # The labels of a menu are few and short.
        return 5 if cards.characters > 15 * len(cards) else 15, 0.5, 2
    if not has_parts or first.tag == "p" or cards.characters > _LONGEST_ENTRY * len(cards):
        return None
    if first.tag == "dt" or cards.share_with("dates") > 0.7 or (first.tag not in OPENING and marks_of(first)):
        return 4, 0.5, 0.7
    return 6, 0.7, 2


def _is_paged(outline: Outline, cards: Cards) -> bool:
    """Whether there is a pager or a control for sorting, in a box that holds little but the cards."""
    in_cards = sum(each.paging for each in cards.content.values())
    boxes = (outline.content[each] for each in next(iter(cards.content)).iterancestors())
    box = next((each for each in boxes if each.paging > in_cards), None)
    return box is not None and box.characters < 2 * cards.characters + 300


def _is_about_one_product(page: Document, outline: Outline, cards: Cards) -> bool:
    """Whether the page says so, or has a price of its own between its heading and the cards."""
    assert page.root is not None
    kinds = page.select('meta[property="og:type"]::attr(content)')
    if stated_names(page) or not {"product", "product.item", "og:product"}.isdisjoint(kinds):
        # Some shops mark up a whole category as one product.
        return len(cards) < 8 or 2 * cards.characters < outline.main_characters
    first, heading = next(iter(cards.content)), headings(page)[:1]
    before = takewhile(lambda each: each is not first, page.root.iter())
    holders = set(first.iterancestors())
    return any(
        (content := outline.content.get(each))
        and content.prices
        and content.characters < 25
        and each not in holders
        and outline.region[each] is Region.CONTENT
        for each in dropwhile(lambda each: each not in heading, before)
    )
