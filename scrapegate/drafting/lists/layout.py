"""What each element of a page holds, and in which region of the page it stands."""

import re
from dataclasses import dataclass
from enum import IntEnum
from functools import lru_cache
from itertools import islice

import regex

from scrapegate.drafting.start import is_home_page
from scrapegate.page.document import Document
from scrapegate.page.markup import HEADINGS, Element
from scrapegate.page.markup.regions import OTHER_PRODUCTS
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.visible import NOT_TEXT
from scrapegate.repair.suggest.naming import words_of

# The `head` is read, since the parser leaves a `main` there if the page has no `body` tag.
_NOT_READ = NOT_TEXT | {"svg", "option"}
_CURRENCY = (
    r"(?:\p{Sc}|[đ円元원]|\b(?:kr|zł|Kč|Ft|lei|Rs|Rp|руб|грн|CHF|USD|EUR|GBP|AUD|CAD|SEK|NOK|DKK|PLN)\b)"
)
_AMOUNT = regex.compile(rf"{_CURRENCY}\.?\s?\d|\d(?:,-)?\s?{_CURRENCY}")
_DATE = re.compile(r"\b\d{4}-\d\d-\d\d|\b\d\d?[./]\d\d?[./]\d{4}|\b\d\d?\b[^\d]{1,12}\b(?:19|20)\d\d\b")
# Names that tell of an item's own subject or of the layout around a box, and not of what the box is.
_NO_REGION = re.compile(r"(?:product_(?:cat|tag)|category|tag)-|(?:.*[-_])?(?:has|with|without|no)[-_]")
_NAMED = {
    "frame": r"^(?:(?:site|page|main|top|global) )?(?:header|nav|navbar|navigation)$|footer|mega ?(?:menu|nav)"
    r"|\b(?:masthead|breadcrumbs?|contentinfo|sub ?menu|dropdown|(?:mini|header|side) ?cart|shopping cart)\b",
    "side": r"\b(?:aside|side ?bar|complementary|widget area|drawer|modal|popup|off ?canvas|cookies?|toc"
    r"|related|up ?sells?|cross ?sells?|recommend\w*|recently|similar|comments?|commentlist|review list)\b"
    r"|^(?:col|column) (?:left|right)$|^(?:left|right) (?:col|column)$|^secondary$",
    "menu": r"\b(?:menu|nav|filters?|facets?|refine\w*|range|tags|tagcloud|social|share|tabs|tablist|swatch\w*)\b",
    "strip": r"\b(?:carousel|slider|swiper|slick|owl|featured|best ?sellers?|popular|trending)\b",
    "paging": r"^(?!.*\b(?:swiper|splide|slider|carousel|reviews?|comments?)\b)"
    r".*\b(?:pagina\w+|pager|paging|page numbers|load more|orderby|sort ?by|sorter|result count)\b",
    "price": r"price|\b(?:preis|prix|precio|prezzo|prijs|money)\b",
    "title": r"\b(?:title|name|heading|headline)$",
}
_KINDS = {kind: re.compile(pattern) for kind, pattern in _NAMED.items()}


class Region(IntEnum):
    """From the likeliest place for a page's main list to the least likely."""

    CONTENT = 0
    # Named like a menu or a filter. So are a restaurant's menu and some wrappers of a filtered grid.
    MENU = 1
    # A carousel, or a few featured items.
    STRIP = 2
    # Named like a sidebar, comments or related items. So is the main column of some layouts.
    SIDE = 3
    # The site's header, navigation and footer.
    FRAME = 4


@dataclass(slots=True)
class Content:
    """Counts of what is visible in an element."""

    characters: int = 0
    texts: int = 0
    links: int = 0
    images: int = 0
    titles: int = 0
    prices: int = 0
    dates: int = 0
    # Pagers and controls for sorting.
    paging: int = 0
    # `h1` and `main`.
    landmarks: int = 0

    def add(self, other: "Content") -> None:
        for count in self.__slots__:
            setattr(self, count, getattr(self, count) + getattr(other, count))


@lru_cache(maxsize=16384)
def _kinds_of_name(name: str) -> frozenset[str]:
    words = "" if _NO_REGION.match(name) else " ".join(words_of(name[:200]))
    return frozenset(kind for kind, pattern in _KINDS.items() if pattern.search(words))


def _kinds(element: Element) -> frozenset[str]:
    """What the element's tag, classes, id and role say that it is."""
    names = (element.get(each, "") for each in ("class", "id", "role", "itemprop"))
    return frozenset().union(*map(_kinds_of_name, " ".join((str(element.tag), *names)).split()))


class PageLayout:
    """The visible elements of a page. Building it takes time in proportion to their number."""

    def __init__(self, page: Document) -> None:
        self.page, root, styles = page, page.root, page.styles
        assert root is not None and styles is not None
        # The elements at each depth, in the page's order.
        self.levels: list[list[Element]] = []
        level = [root]
        while level:
            self.levels.append(level)
            children = (child for parent in level for child in parent if child.tag not in _NOT_READ)
            level = [child for child in children if styles.own(child) is not Visibility.HIDDEN]
        kinds = {element: _kinds(element) for level in self.levels for element in level}
        self.content: dict[Element, Content] = {}
        for element in reversed(kinds):
            self.content[element] = self._measure(element, kinds[element])
        self.whole = self.content[root]
        # A small shop shows all that it has on its home page, in sections such as `Best sellers`.
        self._has_strips = bool(self.whole.paging) or not is_home_page(page.page.url)
        self.region: dict[Element | None, Region] = {None: Region.CONTENT, root: Region.CONTENT}
        # The boxes that begin a region which is no part of the content's text.
        self._apart: set[Element] = set()
        # The strip, sidebar or part of the frame that an element is in.
        self.box: dict[Element | None, Element | None] = {}
        for element in islice(kinds, 1, None):
            around = self.region[element.getparent()]
            own = self._own_region(element, kinds[element])
            self.region[element] = region = max(around, own)
            self.box[element] = (
                element if own >= Region.STRIP and own > around else self.box.get(element.getparent())
            )
            if region not in (around, Region.STRIP):
                self._apart.add(element)

    def characters_around(self, card: Element) -> int:
        """The length of the content that the card is part of: `main` or the page, less its frame and menus."""
        holders = list(card.iterancestors())
        top = next((each for each in holders if each.tag == "main"), holders[-1])
        apart = self._apart.difference(holders)
        outermost = (
            each for each in apart if top in (above := set(each.iterancestors())) and not above & apart
        )
        return self.content[top].characters - sum(self.content[each].characters for each in outermost)

    def _measure(self, element: Element, kinds: frozenset[str]) -> Content:
        tag = element.tag
        own = Content(
            links=tag == "a" and "href" in element.attrib,
            images=tag == "img",
            titles=tag in HEADINGS or "title" in kinds,
            dates=tag == "time",
            paging="paging" in kinds or (tag == "a" and element.get("rel") == "next"),
            landmarks=tag in ("h1", "main"),
        )
        for text in (element.text, *(child.tail for child in element)):
            if text and (text := " ".join(text.split())):
                own.characters += len(text)
                own.texts += 1
                own.dates += len(text) < 60 and bool(_DATE.search(text))
        for child in element:
            if inner := self.content.get(child):
                own.add(inner)
        # A sign and its number are often in elements of their own.
        if not own.prices and 0 < own.characters < 40 and own.texts < 5:
            text = " ".join(_start(element, 4).split())
            own.prices = any(map(str.isdigit, text)) and ("price" in kinds or bool(_AMOUNT.search(text)))
        return own

    def _own_region(self, box: Element, kinds: frozenset[str]) -> Region:
        content = self.content[box]
        # The content's wrappers may be named for what stands beside it, as in `sticky-footer` or `sidebar-left`.
        is_wrapper = content.landmarks or content.characters > 0.9 * self.whole.characters
        if is_wrapper and box.tag not in ("header", "footer", "nav"):
            return Region.CONTENT
        if "frame" in kinds:
            return Region.FRAME
        if content.paging and max(content.prices, content.titles) > 2 and content.images > 2:
            return Region.CONTENT
        if "side" in kinds:
            return Region.SIDE
        is_strip = ("strip" in kinds and max(content.images, content.titles) > 2) or (
            content.links > 1 and len(box) > 1 and OTHER_PRODUCTS.match(_caption(box[0], self.content))
        )
        if is_strip and self._has_strips:
            return Region.STRIP
        return Region.MENU if "menu" in kinds or "paging" in kinds else Region.CONTENT


def _start(element: Element, elements: int) -> str:
    parts = (f"{each.text or ''} {'' if each is element else each.tail or ''}" for each in element.iter())
    return " ".join(islice(parts, 2 * elements))


def _caption(element: Element, content: dict[Element, Content]) -> str:
    """The element's text, if it is a heading with little else."""
    own = content.get(element)
    return _start(element, 4).strip() if own and own.titles and own.characters < 80 else ""
