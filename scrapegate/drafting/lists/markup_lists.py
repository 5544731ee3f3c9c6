"""Finds the main list of an HTML page, and drafts `listing.items` and `listing.detail_links` for it."""

from collections.abc import Sequence
from dataclasses import dataclass

from scrapegate.crawl.endings import TOLERANCE
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.lists.card_links import select_link
from scrapegate.drafting.lists.card_selectors import select_cards
from scrapegate.drafting.lists.cards import Cards, find_cards, parts_of
from scrapegate.drafting.lists.layout import PageLayout
from scrapegate.drafting.lists.main_list import Prominence, prominence
from scrapegate.page.document import Document, Scope
from scrapegate.repair.suggest.examples import ExampleValue
from scrapegate.repair.suggest.naming import letters_and_digits
from scrapegate.source.page_links import page_links

_LISTS_DRAFTED = 3


@dataclass
class ListDraft(Draft):
    # The number of items on this page.
    count: int = 0
    # False if the page may well be about something else.
    is_sure: bool = False
    # None for a list of data.
    cards: Cards | None = None


def find_lists(page: Document, examples: Sequence[ExampleValue]) -> list[ListDraft]:
    """The page's lists, the likeliest main list first. An article or a product's page has none.

    A list that shows the examples comes first, wherever on the page it is.
    """
    if page.root is None or page.styles is None:
        return []
    wanted = [plain for example in examples for text in example.texts if (plain := letters_and_digits(text))]
    ranked = []
    for cards in find_cards(PageLayout(page)):
        shown, rank = _count_shown(wanted, cards), prominence(cards)
        if wanted and shown == len(wanted) and (cards.is_linked or cards.is_priced):
            rank = Prominence.MAIN
        if rank:
            ranked.append((shown, rank, cards))
    taken: list[tuple[Cards, bool]] = []
    for _, rank, cards in sorted(ranked, key=lambda each: -each[0]):
        if not any(cards.overlap(other) for other, _ in taken):
            taken.append((cards, rank is Prominence.MAIN))
    return [_draft([cards], is_sure) for cards, is_sure in taken[:_LISTS_DRAFTED]]


def for_all_pages(found: ListDraft, further: Sequence[Document]) -> ListDraft | None:
    """The list with new selectors, if its own miss a card or a link of these pages, as when classes differ."""
    if not (first := found.cards):
        return None
    listing = found.settings["listing"]
    pages = (page for page in further if page.kind == "html" and not page.problem)
    lists = list(filter(None, (_same_list(first, page, listing["items"]) for page in pages)))
    if all(_reads_all(listing, each) for each in lists):
        return None
    return _draft([first, *lists], found.is_sure)


def _same_list(first: Cards, page: Document, items: str) -> Cards | None:
    """The page's cards that stand where the first page's do, and include all that `items` finds."""

    def place(cards: Cards) -> list[object]:
        return [cards.region, cards.first.tag, *(each.tag for each in cards.first.iterancestors())]

    layout = PageLayout(page)
    known = [{each, *each.iterancestors()} for each in page.query(items) if each in layout.content]
    alike = (each for each in find_cards(layout) if place(each) == place(first))
    return next((each for each in alike if not any(map(each.content.keys().isdisjoint, known))), None)


def _reads_all(listing: dict[str, str], cards: Cards) -> bool:
    if len(cards.layout.page.query(listing["items"])) < len(cards):
        return False
    if not (selector := listing.get("detail_links")):
        return True
    return sum(page_links(link.card, selector)[:1] == [link.url] for link in cards.links.values()) == len(
        cards
    )


def _count_shown(wanted: list[str], cards: Cards) -> int:
    """A card may shorten a name, and keep the whole of it in a `title` or an `alt`."""
    if not wanted:
        return 0
    inside = (each for card in cards.content for part in parts_of(card) for each in part.iter())
    texts = (text for each in inside for text in (each.get("title"), each.get("alt"), each.text, each.tail))
    plain = letters_and_digits("".join(filter(None, texts)))
    return sum(text in plain for text in wanted)


def _draft(lists: list[Cards], is_sure: bool) -> ListDraft:
    """`lists` has the cards of each page, from the first."""
    first, cards = lists[0], [card for each in lists for card in each.content]
    selector = select_cards([each.layout for each in lists], cards)
    listing = {"items": selector.css}
    draft = ListDraft({"listing": listing}, count=first.distinct, is_sure=is_sure, cards=first)
    draft.comments["listing", "items"] = f"{len(first)} on the first page"
    inner = dict(zip(cards, selector.cards, strict=True))
    links = [
        link._replace(card=Scope(each.layout.page, inner[card]))
        for each in lists
        for card, link in each.links.items()
    ]
    on_site = [link for link in links if link.is_on_site]
    # The link would be the key, so products that have none would be lost. A banner that repeats counts once.
    unlinked = {"".join(card.itertext()) for each in lists for card in each.content.keys() - each.links}
    would_lose = first.is_priced and len(unlinked) > max(1, TOLERANCE * len(cards))
    if len(on_site) >= 0.7 * len(cards) and not would_lose and (link := select_link(on_site)):
        listing["detail_links"] = link
        draft.comments["listing", "detail_links"] = "in each item, the link to its own page"
        if elsewhere := len(links) - len(on_site):
            draft.doubts.append(f"`listing.detail_links` leads to other sites for {elsewhere} of the items.")
    if first.is_of_categories:
        draft.doubts.append("The items look like categories. For what is in one, give that category's URL.")
    elif not is_sure:
        draft.doubts.append(
            f"The {len(first)} items may not be the list that you want. To choose another, give one of its "
            "values with --example FIELD=VALUE."
        )
    # A copy of a card is the same item to a run.
    urls = {link.url for link in on_site if "detail_links" in listing}
    if others := sum(urls.isdisjoint(page_links(each, "a")) for each in selector.others):
        draft.doubts.append(f"`listing.items` also finds {others} elements that may not be items.")
    return draft
