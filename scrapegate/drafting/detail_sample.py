"""Chooses the few detail pages that a draft learns from, and fetches them."""

from collections.abc import Iterator, Sequence
from urllib.parse import unquote, urlsplit

from scrapegate.crawl.captures import Capture
from scrapegate.crawl.endings import TOLERANCE
from scrapegate.crawl.listed_items import ListedItem
from scrapegate.drafting.fields.sampling import telling_cards
from scrapegate.drafting.site import MAX_REQUESTS, Site, may_pass
from scrapegate.page.document import Document, Scope
from scrapegate.repair.suggest.naming import letters_and_digits

DETAIL_PAGES = 8
# A page that is down takes long to give up on, and its site needs no more requests.
_MAX_DOWN = 2


def sample_details(
    site: Site, items: list[ListedItem], cards: list[Scope], wanted: Sequence[str]
) -> tuple[dict[str, Document], list[Capture]]:
    """The pages by link, and the lost ones. It goes on until it has seen each `wanted` text.

    One lost page may be chance, so it triples the sample.
    """
    pages: dict[str, Document] = {}
    lost: list[Capture] = []
    unseen = _not_in(cards, wanted)
    for tried, link in enumerate(dict.fromkeys(filter(None, _links(items, cards, wanted))), 1):
        if page := site.get(link):
            pages[link], unseen = page, _not_in([page], unseen)
        elif (capture := site.capture(link)).reason != "budget":
            lost.append(capture)
        has_enough = tried >= DETAIL_PAGES * (3 if lost else 1) and not unseen
        down = sum(map(may_pass, lost))
        if has_enough or down > _MAX_DOWN or (cards and len(lost) - down > 1):
            break
    return pages, lost


def _links(items: list[ListedItem], cards: list[Scope], wanted: Sequence[str]) -> Iterator[str]:
    """First those of the examples, then a spread over the listing, then those at its top, where people look."""
    links = [each.link or "" for each in cards or items]
    if not links:
        return
    if wanted:
        texts = [each.text for each in cards] or [""] * len(links)
        places = [letters_and_digits(text + unquote(link)) for text, link in zip(texts, links, strict=True)]
        for each in wanted:
            yield next((link for link, text in zip(links, places, strict=True) if each in text), "")
    # Links to other hosts are never followed, so it takes no sample to know that there are too many.
    host = urlsplit(items[0].listing.url).netloc
    foreign = [link for link in links if link and urlsplit(link).netloc != host]
    yield from foreign[:2] if len(foreign) > TOLERANCE * len(links) else ()
    spread = [at * (len(links) - 1) // (DETAIL_PAGES - 1) for at in range(DETAIL_PAGES)]
    yield from (links[at] for at in (telling_cards(cards, DETAIL_PAGES) if cards else spread))
    yield from links[:MAX_REQUESTS]


def _not_in(scopes: Sequence[Scope], wanted: Sequence[str]) -> list[str]:
    texts = (f"{each.text} {' '.join(each.select('script::text'))}" for each in scopes if wanted)
    text = letters_and_digits(" ".join(texts))
    return [each for each in wanted if each not in text]
