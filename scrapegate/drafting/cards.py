"""Finds a page's runs of similar elements, any of which may be the cards of its main list."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import islice, takewhile
from os.path import commonprefix

from scrapegate.drafting.card_links import CardLinks, OwnLink
from scrapegate.drafting.card_names import marks_of
from scrapegate.drafting.outline import HEADINGS, Content, Outline, Region
from scrapegate.page.markup import Element

# An item with no wrapper begins with one of these, and goes on in the siblings after it.
OPENING = ("dt", *HEADINGS[1:])
_NO_CARD = frozenset(["body", "dd", "th", "thead", "tbody", "b", "i", "em", "strong", "label", "button", "form", "select", "code", "pre"])
_ELEMENTS_COMPARED, _SIBLINGS_READ = 60, 10
_WEIGHT_OF_REGION = {Region.CONTENT: 1, Region.MENU: 0.8, Region.STRIP: 0.3, Region.OUTSIDE: 0.05}


@dataclass
class Cards:
    content: dict[Element, Content]
    links: dict[Element, OwnLink]
    region: Region

    def __len__(self) -> int:
        return len(self.content)

    def share_with(self, count: str) -> float:
        """The share of the cards in which that count of `Content` is not zero."""
        return sum(bool(getattr(each, count)) for each in self.content.values()) / len(self)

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
    def is_of_groups(self) -> bool:
        """Whether these are tiles of categories, brands or authors."""
        groups = sum(link.leads_to_a_group for link in self.links.values())
        return not self.is_priced and 2 * groups > len(self)

    @cached_property
    def score(self) -> float:
        """More cards score higher, but by far less than cards that have more of what items have."""
        texts = sum(min(each.texts, 4) + min(each.characters, 200) / 100 for each in self.content.values())
        richness = (
            (texts + 3 * len(self.links)) / len(self)
            + 6 * self.share_with("prices")
            + 2 * self.share_with("titles")
            + 2 * self.share_with("images")
            + 2 * self.share_with("dates")
        )
        weight = _WEIGHT_OF_REGION[self.region] * (0.3 if self.is_of_groups else 1)
        return float(weight * richness**2 * len(self) ** 0.6)


def find_cards(outline: Outline, links: CardLinks) -> Iterator[Cards]:
    for run in _runs(outline):
        content = {each: _content(each, outline) for each in run}
        content = {each: held for each, held in content.items() if held.characters or held.images}
        if len(content) < 2 or _is_in_a_data_table(run[0]):
            continue
        own, shapes = links.own(list(content)), {each: _shape(each) for each in content}
        # Products may be outnumbered by the category tiles among them.
        priced = [each for each, held in content.items() if held.prices]
        for core in [list(content), priced] if 1 < len(priced) < len(content) else [list(content)]:
            alike = _alike(core, shapes)
            if core is priced:
                alike = _without_tiles(alike, priced, own)
            if len(alike) > 1:
                yield Cards(
                    {each: content[each] for each in alike},
                    {each: own[each] for each in alike if each in own},
                    outline.region[run[0]],
                )


def _runs(outline: Outline) -> Iterator[list[Element]]:
    """Elements of one depth, tag and region that share a name, or else have parents of one run."""
    run_of: dict[Element | None, int] = {}
    for level in outline.levels:
        marks = {each: marks_of(each) for each in level}
        common = Counter((each.tag, mark) for each in level for mark in marks[each])
        runs: dict[object, list[Element]] = {}
        for each in level:
            name = max(marks[each], key=lambda mark: (common[each.tag, mark], mark), default="")
            kin = name if common[each.tag, name] > 1 else run_of.get(each.getparent())
            runs.setdefault((each.tag, kin, outline.region[each]), []).append(each)
        run_of = {each: number for number, run in enumerate(runs.values()) for each in run}
        yield from (run for run in runs.values() if len(run) > 1 and run[0].tag not in _NO_CARD)


def parts_of(card: Element) -> list[Element]:
    """The card, or a heading and the siblings that belong to it."""
    if card.tag not in OPENING or not _opens_an_item(card):
        return [card]
    following = takewhile(lambda each: each.tag not in OPENING, card.itersiblings())
    return [card, *islice(following, _SIBLINGS_READ)]


def _content(card: Element, outline: Outline) -> Content:
    content = Content()
    for each in parts_of(card):
        content.add(outline.content.get(each) or Content())
    return content


def _opens_an_item(heading: Element) -> bool:
    """Whether another heading of its kind stands near it, under the same parent."""
    near = (islice(heading.itersiblings(preceding=side), _SIBLINGS_READ) for side in (False, True))
    return any(each.tag == heading.tag for siblings in near for each in siblings)


def _is_in_a_data_table(card: Element) -> bool:
    table = next(card.iterancestors("table"), None)
    return table is not None and any(
        table.find(path) is not None for path in ("thead", "tr/th", "tbody/tr/th")
    )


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


def _without_tiles(cards: list[Element], priced: list[Element], own: dict[Element, OwnLink]) -> list[Element]:
    """A card with no price stays if it leads where the priced ones do, as one that is sold out does."""
    folder = commonprefix([own[each].url for each in priced if each in own]).rpartition("/")[0] + "/"
    with_price = set(priced)
    return [
        each
        for each in cards
        if each in with_price
        or folder == "/"
        or (each in own and own[each].url.startswith(folder) and not own[each].leads_to_a_group)
    ]
