"""Finds the link from a card to the item's own page, among its links to the cart, categories and authors."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import islice, takewhile
from typing import NamedTuple
from urllib.parse import unquote

from scrapegate.drafting.lists.card_names import marks_of, tag_of
from scrapegate.drafting.lists.layout import Content, PageLayout
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import HEADINGS, Element
from scrapegate.source.page_links import page_links, without_fragment
from scrapegate.values.links import host_name

NO_PAGE = re.compile(
    r"add[-_]?to[-_]?(?:cart|basket|wish|compare)|[/=](?:cart|basket|wishlist|compare|login)(?:[/?&.]|$)"
    r"|quick[-_]?(?:view|shop)|[?&@]action=\w*(?:add|buy|compare)|\.(?:jpe?g|png|webp|gif|avif|svg)(?:$|[?@])",
    re.IGNORECASE,
)
_CONTROL = re.compile(r"cart|wish|compare|quick|share|swatch|comment|review|button|btn", re.IGNORECASE)
_CATEGORY = r"categor(?:y|ies|ie|ia)|kategorie|cat|tags?|collections"
_GROUPING = rf"{_CATEGORY}|authors?|vendors?|brands?|manufacturers?|compan(?:y|ies)|users?"
_NAMES_A_GROUP = re.compile(rf"(?<![a-z])(?:{_GROUPING})(?![a-z])", re.IGNORECASE)
_LAST_STEP = r"[/=][^/]+(?:/|/index\.\w+)?$"
_OF_PRODUCTS = r"/produ\w*[-_](?:[ck]ategor|tag)\w*/|/[ck]ategor\w*[-_]produ\w*/"
_URL_OF_A_GROUP = re.compile(rf"[/?&](?:{_GROUPING}){_LAST_STEP}|{_OF_PRODUCTS}")
_URL_OF_A_CATEGORY = re.compile(rf"[/?&](?:{_CATEGORY}){_LAST_STEP}|{_OF_PRODUCTS}")
_TITLE = re.compile(r"title|name|heading|headline|bookmark", re.IGNORECASE)
_LINKS_READ, _TEXTS_COMPARED, _CARDS_TRIED = 30, 100, 500


class OwnLink(NamedTuple):
    url: str
    card: Scope
    # The card's links to it, the likeliest to be on every card first.
    anchors: list[Element]

    @property
    def is_to_a_category(self) -> bool:
        return bool(_URL_OF_A_CATEGORY.search(self.url))

    @property
    def is_on_site(self) -> bool:
        urls = (self.card.document.page.url, self.url)
        return len({(host_name(url) or "").removeprefix("www.") for url in urls}) == 1


def own_links(layout: PageLayout, cards: Sequence[Element]) -> dict[Element, OwnLink]:
    """Each card's own link, on any site. Cards that have none are left out."""
    links = {card: _links(layout, card) for card in cards}
    # An item may be listed again, in the same words or in others. A link that more cards have is not an item's.
    distinct = {
        (url, "".join(islice(card.itertext(), _TEXTS_COMPARED))) for card in cards for url in links[card]
    }
    shared, own = Counter(url for url, _ in distinct), {}
    for card, found in links.items():
        if urls := [url for url in found if shared[url] <= 2 and shared[url] < max(2, len(cards))]:
            url = max(urls, key=lambda url: sum(sorted(found[url].values())[-2:]) - shared[url])
            anchors = sorted(found[url], key=lambda each: -found[url][each])
            own[card] = OwnLink(url, Scope(layout.page, card), anchors)
    return own


def select_link(links: Sequence[OwnLink]) -> str | None:
    """The selector whose first link in a card is most often the card's own. None if it often is not."""
    drafts = dict.fromkeys(each for link in links[:5] for each in _drafts(link))

    def wrong(selector: str) -> int:
        return sum(page_links(link.card, selector)[:1] != [link.url] for link in links[:_CARDS_TRIED])

    best = next((each for each in drafts if not wrong(each)), None) or min(drafts, key=wrong)
    return best if wrong(best) <= 0.2 * len(links[:_CARDS_TRIED]) else None


def _links(layout: PageLayout, card: Element) -> dict[str, dict[Element, float]]:
    """The card's links to pages by URL, each with its weight."""
    page, found = layout.page, defaultdict[str, dict[Element, float]](dict)
    for anchor in islice(card.iter("a"), _LINKS_READ):
        if anchor in layout.content and not _is_in_a_sentence(anchor):
            href = anchor.get("href", "")
            if url := page.once((_page_url, href), partial(_page_url, page, href)):
                found[url][anchor] = _weight(layout.content[anchor], anchor, card, url)
    return found


def _page_url(page: Document, href: str) -> str:
    url = without_fragment(page.absolute(href))
    is_page = url.startswith(("http://", "https://")) and not NO_PAGE.search(unquote(href))
    return url if is_page and url not in (page.page.url, page.base_url) else ""


def _weight(content: Content, anchor: Element, card: Element, url: str) -> float:
    near = [anchor, *_around(anchor, card)[:2]]
    names = " ".join(f"{each.get('class', '')} {each.get('rel', '')}" for each in near if each is not card)
    is_title = content.titles or any(each.tag in HEADINGS for each in near) or _TITLE.search(names)
    return (
        1
        + min(content.characters, 40) / 20
        + 3 * bool(is_title)
        + 2 * bool(content.images)
        - 3 * bool(_NAMES_A_GROUP.search(names))
        - 2 * bool(_URL_OF_A_GROUP.search(url))
        - bool(_CONTROL.search(anchor.get("class", "")))
    )


def _is_in_a_sentence(anchor: Element) -> bool:
    previous, parent = anchor.getprevious(), anchor.getparent()
    before = previous.tail if previous is not None else None if parent is None else parent.text
    return len((before or "").split()) > 1 and bool(re.search(r"[\w.]", anchor.tail or ""))


def _around(anchor: Element, card: Element) -> list[Element]:
    """The link's ancestors inside the card, the nearest first."""
    return [] if anchor is card else list(takewhile(lambda each: each is not card, anchor.iterancestors()))


def _drafts(link: OwnLink) -> Iterator[str]:
    """A plain `a` comes late, since on other pages a badge or a button may come before the link."""
    card = link.card.element
    assert card is not None
    for anchor in link.anchors[:3]:
        if anchor is card:
            yield "a"
        around = _around(anchor, card)[:3]
        headings = [each for each in around if each.tag in HEADINGS]
        yield from (f"{tag_of(each)} a" for each in headings)
        yield from (f"a{mark}" for mark in marks_of(anchor)[:3])
        yield from (f"{mark} a" for each in around for mark in marks_of(each)[:2])
        yield from (f"a:has({tag})" for tag in HEADINGS if anchor.find(f".//{tag}") is not None)
    yield from ("a", "a:has(img)")
    for anchor in link.anchors[:3]:
        yield from (f'a[href*="{folder}"]' for folder in re.findall(r"[a-z-]+/", anchor.get("href", "")))
        yield from (f"{tag_of(each)} > a" for each in (*_around(anchor, card)[:1], card))
