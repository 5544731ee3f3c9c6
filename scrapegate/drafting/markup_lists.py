"""Finds the main list of an HTML page, and drafts `listing.items` and `listing.detail_links` for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from scrapegate.drafting.card_links import CardLinks
from scrapegate.drafting.card_selectors import select_cards
from scrapegate.drafting.cards import Cards, find_cards
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.outline import Outline, Region
from scrapegate.page.document import Document
from scrapegate.repair.suggest.examples import ExampleValue


@dataclass
class ListDraft(Draft):
    count: int = 0
    # False if the page may well be about something else.
    is_sure: bool = False


def find_lists(page: Document, examples: Sequence[ExampleValue]) -> list[ListDraft]:
    """The page's lists, the likeliest main list first. An article or a product's page has none."""
    if page.root is None or page.styles is None:
        return []
    outline = Outline(page.root, page.styles)
    links = CardLinks(page, outline)
    found = sorted(find_cards(outline, links), key=lambda cards: -cards.score)
    return [_draft(page, outline, links, cards) for cards in found[:1] if cards.region < Region.STRIP]


def _draft(page: Document, outline: Outline, links: CardLinks, cards: Cards) -> ListDraft:
    listing = {"items": select_cards(page, outline, list(cards.content)).css}
    own = {card: link for card, link in cards.links.items() if links.is_on_site(link)}
    if len(own) >= 0.7 * len(cards) and (selector := links.selector(own)):
        listing["detail_links"] = selector
    return ListDraft({"listing": listing}, count=len(cards), is_sure=True)
