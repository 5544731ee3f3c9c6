"""Finds a page's runs of similar elements, any of which may be the cards of its main list."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from statistics import median_low

from scrapegate.drafting.lists.card_links import OwnLink, own_links
from scrapegate.drafting.lists.card_names import marks_of
from scrapegate.drafting.lists.layout import Content, PageLayout, Region
from scrapegate.page.markup import HEADINGS, Element

# An item with no wrapper begins with one of these, and goes on in the siblings after it.
OPENING = ("dt", *HEADINGS[1:])
_NO_CARD = ("ul", "ol", "dd", "th", "thead", "tbody", "b", "i", "em", "strong", "label", "button", "select")
_ELEMENTS_COMPARED, _SIBLINGS_READ, _MAX_LISTS = 60, 10, 40
_WEIGHT_OF_REGION = dict(zip(Region, (1, 0.8, 0.3, 0.1, 0.05), strict=True))


@dataclass
class Cards:
    layout: PageLayout
    content: dict[Element, Content]
    links: dict[Element, OwnLink]
    region: Region

    def __len__(self) -> int:
        return len(self.content)

    @property
    def first(self) -> Element:
        return next(iter(self.content))

    def share_with(self, count: str) -> float:
        """The share of the cards in which that count of `Content` is not zero."""
        return sum(bool(getattr(each, count)) for each in self.content.values()) / len(self)

    @cached_property
    def distinct(self) -> int:
        """The number of items. A card's picture and its text may be two elements with one link."""
        return len(self) - len(self.links) + len({link.url for link in self.links.values()})

    @cached_property
    def characters(self) -> int:
        return sum(each.characters for each in self.content.values())

    @property
    def is_priced(self) -> bool:
        return self.share_with("prices") >= 0.5

    @property
    def is_linked(self) -> bool:
        return len(self.links) >= 0.7 * len(self)

    @property
    def has_parts(self) -> bool:
        """Whether most cards are more than one piece of text."""
        return median_low(each.texts + each.images for each in self.content.values()) > 1

    @property
    def is_of_categories(self) -> bool:
        categories = sum(link.is_to_a_category for link in self.links.values())
        return not self.is_priced and 2 * categories >= len(self)

    @cached_property
    def holders(self) -> set[Element]:
        return {each for card in self.content for each in card.iterancestors()}

    def overlap(self, other: "Cards") -> bool:
        """Whether a card of either is one of the other's, or is inside one."""
        around = (self.holders | self.content.keys(), other.holders)
        return not (around[0].isdisjoint(other.content) and around[1].isdisjoint(self.content))

    def rows_of(self, other: "Cards") -> set[Element]:
        """Those of these that only wrap the other cards, several at a time, as rows and sections do."""
        # The lines of a card's price may be most of its text too.
        are_items = other.has_parts and (other.is_linked or (other.is_priced and not self.is_linked))
        rows = other.holders.intersection(self.content) if are_items else set()
        characters = sum(self.content[each].characters for each in rows)
        return rows if other.distinct >= 1.5 * len(rows) and other.characters > 0.75 * characters else set()

    def only_wrap(self, others: list["Cards"]) -> bool:
        rows = set().union(*map(self.rows_of, others))
        return 2 * sum(self.content[each].characters for each in rows) > self.characters

    @cached_property
    def score(self) -> float:
        """One more card always adds to the score, but by far less than cards that have more of what items have."""
        total = sum(_richness(held, card in self.links) ** 3 for card, held in self.content.items())
        weight = _WEIGHT_OF_REGION[self.region] * (0.3 if self.is_of_categories else 1)
        return float(weight * (total * self.distinct / len(self)) ** 0.6)


def _richness(card: Content, has_link: bool) -> float:
    text = min(card.texts, 4) + min(card.characters, 200) / 100
    return (
        text
        + 6 * bool(card.prices)
        + 3 * has_link
        + 2 * sum(map(bool, (card.titles, card.images, card.dates)))
    )


def find_cards(layout: PageLayout) -> list[Cards]:
    """The best first, without the rows and sections that wrap the cards."""
    found = [cards for run in _runs(layout) for cards in _cards_in(run, layout)]
    best = sorted(found, key=lambda cards: -cards.score)[:_MAX_LISTS]
    return [cards for cards in best if not cards.only_wrap(best)]


def _cards_in(run: list[Element], layout: PageLayout) -> Iterator[Cards]:
    content = {each: held for each in run if (held := _content(each, layout)).characters or held.images}
    if len(content) < 2 or _is_data_or_code(run[0]):
        return
    own, shapes = own_links(layout, list(content)), {each: _shape(each) for each in content}
    priced = [each for each, held in content.items() if held.prices]
    choices = [_for_sale(priced, shapes, own)] if len(priced) > 1 else []
    alike = _alike(list(content), shapes)
    # These may be articles of which a few name a price, or category tiles with a few products among them.
    if not choices or (2 if own else 3) * sum(bool(content[each].prices) for each in alike) < len(alike):
        choices.append(alike)
    for cards in (_without_copies(each, own) for each in choices):
        if len(cards) > 1:
            linked = {each: own[each] for each in cards if each in own}
            # A card may have a name of its own, such as `featured`.
            region = median_low(layout.region[each] for each in cards)
            yield Cards(layout, {each: content[each] for each in cards}, linked, region)


def _runs(layout: PageLayout) -> Iterator[list[Element]]:
    """Elements of one depth, tag and region that share a name, or whose parents and children are alike."""
    run_of: dict[Element | None, int] = {}
    for level in layout.levels:
        common = Counter((each.tag, mark) for each in level for mark in marks_of(each))
        by_name: dict[object, list[Element]] = {}
        by_children: dict[object, list[Element]] = {}
        for each in level:
            parent = each.getparent()
            place = (each.tag, layout.region[parent], layout.box.get(parent))
            count, name = max(((common[each.tag, mark], mark) for mark in marks_of(each)), default=(0, ""))
            by_name.setdefault((place, name if count > 1 else run_of.get(parent)), []).append(each)
            if children := tuple((child.tag, marks_of(child)) for child in each):
                by_children.setdefault((place, run_of.get(parent), children), []).append(each)
        run_of = {each: number for number, run in enumerate(by_name.values()) for each in run}
        mixed = (run for run in by_children.values() if len({run_of[each] for each in run}) > 1)
        yield from (run for run in (*by_name.values(), *mixed) if len(run) > 1 and run[0].tag not in _NO_CARD)


def parts_of(card: Element) -> list[Element]:
    """The card, or a heading and the siblings that belong to it."""
    if card.tag not in OPENING or not _opens_an_item(card):
        return [card]
    following = takewhile(lambda each: each.tag not in OPENING, card.itersiblings())
    return [card, *islice(following, _SIBLINGS_READ)]


def _content(card: Element, layout: PageLayout) -> Content:
    content = Content()
    for each in parts_of(card):
        content.add(layout.content.get(each) or Content())
    return content


def _opens_an_item(heading: Element) -> bool:
    """Whether another heading of its kind stands near it, under the same parent."""
    near = (islice(heading.itersiblings(preceding=side), _SIBLINGS_READ) for side in (False, True))
    return any(each.tag == heading.tag for siblings in near for each in siblings)


def _is_data_or_code(card: Element) -> bool:
    """A table with a header is read by its columns."""
    box = next(card.iterancestors("table", "pre"), None)
    headers = ("thead", "tr/th", "tbody/tr/th")
    return box is not None and (box.tag == "pre" or any(box.find(path) is not None for path in headers))


def _shape(card: Element) -> frozenset[str]:
    inside = islice((each for part in parts_of(card) for each in part.iter()), 1, _ELEMENTS_COMPARED)
    return frozenset(part for each in inside for part in (str(each.tag), *marks_of(each)[:1]))


def _alike(core: list[Element], shapes: dict[Element, frozenset[str]]) -> list[Element]:
    """The elements that have at least half of the parts that most of `core` have, if those are alike."""
    counts = Counter(part for each in core for part in shapes[each])
    usual = {part for part, count in counts.items() if 2 * count > len(core)}
    # The sections of a layout have a few parts in common too, but most of their parts are their own.
    if sum(counts[part] for part in usual) < 0.6 * counts.total():
        return []
    return [each for each, shape in shapes.items() if 2 * len(shape & usual) >= len(usual)]


def _for_sale(
    priced: list[Element], shapes: dict[Element, frozenset[str]], own: dict[Element, OwnLink]
) -> list[Element]:
    """The priced cards and their like, without the tiles among them.

    Where a card leads tells more than its looks: one may be sold out and have no price, or be shown large.
    """
    alike, with_price = set(_alike(priced, shapes)), set(priced)
    paths = [own[each].url.split("/")[:-1] for each in priced if each in own and each in alike]
    steps = list(takewhile(lambda step: len(set(step)) == 1, zip(*paths, strict=False)))
    folder, is_the_whole_site = "".join(f"{step[0]}/" for step in steps), len(steps) <= 3

    # A page builder makes all its rows alike. With no links to go by, the list is the priced rows of one box.
    boxes = Counter(each.getparent() for each in priced)
    if not own.keys() & with_price and sum(each.getparent() in boxes for each in alike) < 0.7 * len(alike):
        box = max(boxes, key=boxes.__getitem__)
        return [each for each in priced if each.getparent() is box]

    def is_for_sale(card: Element) -> bool:
        if (link := own.get(card)) is None or (card in alike and card in with_price):
            return card in alike
        is_like = card in alike or (card in with_price and not is_the_whole_site)
        return is_like and link.url.startswith(folder) and not link.is_to_a_category

    return list(filter(is_for_sale, shapes))


def _without_copies(cards: list[Element], own: dict[Element, OwnLink]) -> list[Element]:
    """Leaves out a box that repeats a larger or earlier one's items, as a copy for small screens does."""
    boxes: dict[Element | None, list[str]] = {}
    for each in filter(own.__contains__, cards):
        boxes.setdefault(each.getparent(), []).append(own[each].url)
    seen: set[str] = set()
    copies = set()
    for box, urls in sorted(boxes.items(), key=lambda each: -len(each[1])):
        if seen.issuperset(urls):
            copies.add(box)
        seen.update(urls)
    return [each for each in cards if each.getparent() not in copies]
