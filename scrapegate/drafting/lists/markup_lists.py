"""Finds the main list of an HTML page, and drafts `listing.items` and `listing.detail_links` for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from scrapegate.drafting.draft import Draft
from scrapegate.drafting.lists.card_links import CardLinks
from scrapegate.drafting.lists.card_selectors import select_cards
from scrapegate.drafting.lists.cards import Cards, find_cards, parts_of
from scrapegate.drafting.lists.layout import PageLayout
from scrapegate.drafting.lists.main_list import Prominence, prominence
from scrapegate.page.document import Document
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.naming import letters_and_digits

_LISTS_DRAFTED = 3


@dataclass
class ListDraft(Draft):
    # The number of items on this page.
    count: int = 0
    # False if the page may well be about something else.
    is_sure: bool = False


def find_lists(page: Document, examples: Sequence[ExampleValue]) -> list[ListDraft]:
    """The page's lists, the likeliest main list first. An article or a product's page has none.

    A list that shows the examples comes first, wherever on the page it is.
    """
    if page.root is None or page.styles is None:
        return []
    layout = PageLayout(page.root, page.styles)
    links = CardLinks(page, layout)
    wanted = [plain for example in examples for text in example.texts if (plain := letters_and_digits(text))]
    ranked = []
    for cards in find_cards(layout, links):
        shown, rank = _count_shown(wanted, cards), prominence(page, layout, cards)
        if wanted and shown == len(wanted) and (cards.is_linked or cards.is_priced):
            rank = Prominence.MAIN
        if rank:
            ranked.append((shown, rank, cards))
    drafts: list[ListDraft] = []
    taken: list[Cards] = []
    for _, rank, cards in sorted(ranked, key=lambda each: -each[0]):
        if len(drafts) < _LISTS_DRAFTED and not any(
            cards.holds(other) or other.holds(cards) for other in taken
        ):
            taken.append(cards)
            drafts.append(_draft(page, layout, links, cards, rank))
    return drafts


def _count_shown(wanted: list[str], cards: Cards) -> int:
    """A card may shorten a name, and keep the whole of it in a `title` or an `alt`."""
    if not wanted:
        return 0
    inside = (each for card in cards.content for part in parts_of(card) for each in part.iter())
    texts = (text for each in inside for text in (each.get("title"), each.get("alt"), each.text, each.tail))
    plain = letters_and_digits("".join(filter(None, texts)))
    return sum(text in plain for text in wanted)


def _draft(page: Document, layout: PageLayout, links: CardLinks, cards: Cards, rank: Prominence) -> ListDraft:
    selector = select_cards(page, layout, list(cards.content))
    listing = {"items": selector.css}
    draft = ListDraft({"listing": listing}, count=len(cards), is_sure=rank is Prominence.MAIN)
    draft.comments["listing", "items"] = f"{len(cards)} on the first page"
    own = {card: link for card, link in cards.links.items() if links.is_on_site(link)}
    own = {each: own[card] for card, each in zip(cards.content, selector.cards, strict=True) if card in own}
    if len(own) >= 0.7 * len(cards) and (link := links.selector(own)):
        listing["detail_links"] = link
        draft.comments["listing", "detail_links"] = "in each item, the link to its own page"
        if elsewhere := len(cards.links) - len(own):
            draft.doubts.append(f"`listing.detail_links` leads to other sites for {elsewhere} of the items.")
    if cards.is_of_categories:
        draft.doubts.append("The items look like categories. For what is in one, give that category's URL.")
    elif not draft.is_sure:
        draft.doubts.append(
            f"The {len(cards)} items may not be the list that you want. To choose another, give one of its "
            "values with --example FIELD=VALUE."
        )
    if selector.others:
        draft.doubts.append(f"`listing.items` also finds {selector.others} elements that may not be items.")
    return draft
