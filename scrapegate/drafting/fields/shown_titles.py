"""Picks out what a card or a page calls its subject, before any anchor exists."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from scrapegate.anchors.heading import is_named_in
from scrapegate.drafting.fields.sampling import FieldDraft, Sample, is_constant
from scrapegate.extraction.results import Agreement
from scrapegate.extraction.titles import is_cut_from
from scrapegate.page.document import Scope
from scrapegate.page.markup import HEADINGS, Element
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.visible import TextFilter
from scrapegate.values.text import clean, folded, words_of

_TITLE = name_matcher(
    (r"^(?!.*(?:brand|vendor|author|categ|company|user|sub)).*\b(?:title|name|headline)\b",)
)
# A price has no words. A book may be called 1984.
_WORDS = re.compile(r"[^\W\d]{2}|^\d{4}$")


def card_titles(cards: Sequence[Scope | None]) -> list[str | None]:
    """The titles from the kind of place, such as a heading or the card's link, that differs on the most cards."""
    places = [list(_places(card)) if card else [] for card in cards]
    columns = [[each[at] if each else None for each in places] for at in range(max(map(len, places)))]
    count = sum(map(bool, places))
    # Colours of one product may share a name, but a brand is on more cards still.
    for share in (0.7, 0.3):
        for column in columns:
            if len(set(filter(None, column))) > share * count and not is_constant(column):
                return [
                    _uncut(text, card) if card and text else None
                    for card, text in zip(cards, column, strict=True)
                ]
    return [None] * len(cards)


def _places(card: Scope) -> Iterator[str | None]:
    assert card.element is not None
    text_filter = TextFilter(card.document.styles)

    def texts(elements: Sequence[Element]) -> Iterator[str]:
        found = (clean(text_filter.text(each)) for each in elements)
        return (text for text in found if _WORDS.search(text))

    def innermost(elements: Sequence[Element]) -> list[Element]:
        return [each for each in elements if not any(inner in elements for inner in each.iterdescendants())]

    links = list(card.element.iter("a"))
    own = [each for each in links if card.link and card.absolute(each.get("href", "")) == card.link] or links
    titles = innermost([each for each in card.element.iter() if each.tag in HEADINGS or _TITLE.covers(each)])
    linked = [inner for each in titles for inner in each.iter("a") if inner in own]
    yield next(texts(linked), None)
    yield next(texts(titles), None)
    yield next(texts(titles[1:]), None)
    yield next(texts([each for each in own if len(each) < 2]), None)
    yield next(texts(list(card.element.iter("b", "strong"))), None)
    yield next(iter(card.select("img::attr(alt)")), None)
    yield next(texts([each for each in card.element.iter() if not len(each)]), None)


def _uncut(title: str, card: Scope) -> str:
    """A card that shortens its title often has all of it in an attribute."""
    wholes = [*card.select("::attr(title)"), *card.select("img::attr(alt)")]
    return next((whole for whole in wholes if is_cut_from(title, whole)), title)


def page_titles(sample: Sample, preset: FieldDraft, on_cards: Sequence[str | None]) -> list[str | None]:
    """Each page's title: one that its data or its card confirms, or else the first that differs from page to page."""
    read = preset.read(sample.pages)
    confirmed = [each.text if each.agreement is Agreement.AGREE else None for each in read]
    heading, in_tab = (
        FieldDraft(preset.name, {}, [anchor]).texts(sample.pages)
        for anchor in ({"heading": True}, {"css": "title"})
    )
    first_lines = [_first_line(record.page, sample) for record in sample.records]
    columns = [
        confirmed,
        # A meta tag is written for search engines, so it comes after what the page shows.
        [None if (each.anchor or "").startswith("meta") else each.text for each in read],
        heading,
        [
            line if line and title and line in title and 3 * len(line) > len(title) else None
            for line, title in zip(first_lines, in_tab, strict=True)
        ],
        _own_subheadings(sample),
        [each.text for each in read],
        first_lines,
    ]
    # The site's name, or a category's, is on several pages.
    varied = [each for each in columns if len({*each} - {None}) > 0.6 * sum(map(bool, each))]
    titles: list[str | None] = []
    for at, (record, card) in enumerate(zip(sample.records, on_cards, strict=True)):
        texts = [text for each in varied if (text := each[at])]
        if card and record.page:
            same = [text for text in texts if folded(text) == folded(card)]
            alike = [text for text in texts if {*words_of(card).split()} & {*words_of(text).split()}]
            shown = [card] if card in record.page.text else []
            # The heading may add a code or a badge, which the card and the `title` lack.
            titled = [text for text in (*alike, *shown) if is_named_in(text, in_tab[at] or "")]
            texts = same or titled or alike or shown or texts
        titles.append((None if is_constant(confirmed) else confirmed[at]) or next(iter(texts), None))
    return titles


def _first_line(page: Scope | None, sample: Sample) -> str | None:
    lines = [clean(" ".join(each.itertext())) for each in sample.frame(page)[:1]] if page else []
    return next(filter(_WORDS.search, lines), None)


def _own_subheadings(sample: Sample) -> list[str | None]:
    """Each page's first heading that no other page has. One with a link names another item."""
    selector = "(//h1 | //h2 | //h3 | //h4)[not(.//a or ancestor::a)]"
    headings = [
        dict.fromkeys(record.page.select(selector) if record.page else ()) for record in sample.records
    ]
    counts = Counter(text for texts in headings for text in texts)
    return [
        next((text for text in texts if counts[text] == 1 and _WORDS.search(text)), None)
        for texts in headings
    ]
