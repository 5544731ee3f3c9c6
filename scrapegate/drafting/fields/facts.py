"""Drafts an anchor, and a field's name, for each fact that a card or a page states."""

import re
from collections.abc import Iterator
from itertools import islice, takewhile
from string import ascii_letters
from typing import NamedTuple

from scrapegate.drafting.field_names import field_name
from scrapegate.drafting.fields.sampling import own_text
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import HEADINGS, Element
from scrapegate.page.markup.regions import is_around_content, why_outside
from scrapegate.page.markup.visible import NOT_TEXT, TextFilter
from scrapegate.repair.suggest.captions import labelled
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.naming import stable_part, words_of
from scrapegate.repair.suggest.options import number_word_options
from scrapegate.repair.suggest.trials import AnchorDraft

# Where schema.org data and meta tags state a fact, by its ordinary name.
_SCHEMA_PATHS = {
    "low_price": "Product.offers[@type=AggregateOffer].lowPrice",
    "high_price": "Product.offers[@type=AggregateOffer].highPrice",
    "category": "Product.category",
    "rating": "*.aggregateRating.ratingValue",
    "review_count": "*.aggregateRating.reviewCount|ratingCount",
    "date": "CreativeWork.datePublished",
    "author": "CreativeWork.author",
    "total_time": "Recipe.totalTime",
    "yields": "Recipe.recipeYield",
    "start_date": "Event.startDate",
    "end_date": "Event.endDate",
    "location": "Event.location",
}
_META_TAGS = {"date": "article:published_time", "author": "author", "image": "og:image"}
# The words that pages have for a field. Of a page's many named elements, only these are looked at.
_WORDS = {
    "sku": "sku|product code|item code|item number|item no|article number|artikelnummer",
    "brand": "brand|vendor|manufacturer|maker",
    "availability": "availability|stock|stock status",
    "category": "category|categories|posted in",
    "tags": "tags|tag|tagged as",
    "date": "date|published|posted|posted on|pubdate",
    "author": "author|byline|authors",
    "company": "company|employer",
    "location": "location",
    "salary": "salary",
    "rating": "rating",
    "description": "description|desc|summary|excerpt|teaser|short description",
}
USUAL_NAMES = {*_SCHEMA_PATHS, *_META_TAGS, *_WORDS, "stock"}
_NAMES = {word: name for name, words in _WORDS.items() for word in words.split("|")}
# Words of a class that say where an element is or how it looks, and not what it holds.
_FILLERS = frozenset(
    "card item product products post entry article listing result list loop woocommerce job js meta metadata info "  # noqa: SIM905
    "content body header footer wrap wrapper inner box link value label field details detail main style caption "
    "light muted small large heading media section container subtitle with letter spacing".split()
)
_COUNT_IN_STOCK = r"(\d+) (?:in stock|available|left)"
# Where the text is for an item that is only a term or a heading.
_AFTER = {"dt": "following-sibling::dd[1]"} | dict.fromkeys(
    ("h2", "h3", "h4"), "following-sibling::*[1][self::p]"
)
_CONTROLS = ("button", "select", "label", "svg", "nav")
_NOT_A_FACT = {
    "btn",
    "button",
    "cart",
    "price",
    "amount",
    "money",
    "currency",
    "more",
    "icon",
    "share",
    "hidden",
}


class Fact(NamedTuple):
    name: str
    # Ways to read it, of which the first that reads the sample best is taken.
    anchors: list[AnchorDraft]
    type: str = ""


def facts(scope: Scope, frame: list[Element]) -> Iterator[Fact]:
    """The surest first. `frame` is a page's heading and the elements around it."""
    if isinstance(scope, Document):
        for name, path in _SCHEMA_PATHS.items():
            yield Fact(name, [{"jsonld": path}, {"microdata": path}], "money" if "price" in name else "")
        yield from (Fact(name, [{"meta": tag}]) for name, tag in _META_TAGS.items())
    near = {"near": "heading"} if isinstance(scope, Document) else {}
    yield Fact("date", [{"css": "time::attr(datetime)"} | near, {"css": "time"} | near])
    yield from _labelled(scope, frame)
    counts = [{"css": css, "match": _COUNT_IN_STOCK} | near for css in (".stock", ".availability")]
    yield Fact("stock", counts, "integer")
    for classes in scope.select('[class*="star"]::attr(class), [class*="rating"]::attr(class)')[:5]:
        for options in number_word_options(classes):
            stars = f'[class^="{classes.rstrip(ascii_letters)[:-1]}"]::attr(class)'
            yield Fact("rating", [{"css": stars} | options | near], "integer")
    yield from _named(scope, near)
    if isinstance(scope, Document):
        yield Fact("description", [{"meta": "og:description"}, {"meta": "description"}])
    else:
        after = _AFTER.get("" if scope.element is None else str(scope.element.tag))
        yield Fact("description", [{"xpath": after} if after else {"css": "p:not([class])"}])
        yield Fact("image", [{"css": "img::attr(data-src)"}, {"css": "img::attr(src)"}], "url")


def _labelled(scope: Scope, frame: list[Element]) -> Iterator[Fact]:
    text = scope.text
    for label, value, is_marked in labelled(scope):
        # A table of specifications may stand far from the heading.
        is_tabled = value.element.tag in ("td", "dd")
        is_outside = frame and (
            is_around_content(value.element) if is_tabled else why_outside(value.element, frame)
        )
        # Bold words with no colon are as often an ingredient or a person.
        has_colon = re.search(rf"{re.escape(label)} ?[:：]", text) if is_marked else None
        if is_marked and (is_tabled or has_colon) and not is_outside:
            name = _NAMES.get(label.casefold().rstrip(".")) or field_name(label, ())
            yield Fact(name, [{"label": label}, *([{"label": label, "near": "heading"}] if frame else [])])


def _named(scope: Scope, near: AnchorDraft) -> Iterator[Fact]:
    """Elements that have words of their own, by their classes or those of the boxes just around them."""
    top, text_filter, seen = scope.element, TextFilter(scope.document.styles), set()
    for element in () if top is None else top.iter():
        if element.tag in NOT_TEXT or own_text(element).strip()[-1:] in ("", ":"):
            continue
        for box in islice(takewhile(lambda each: each is not top, (element, *element.iterancestors())), 3):
            if box.tag in _CONTROLS or (name := _name_of(box)) == "":
                break
            if name is None:
                continue
            is_wanted = (name in _WORDS or not near) and not _has_several_facts(box)
            if is_wanted and (name, box.get("class")) not in seen and (text := text_filter.text(box).strip()):
                seen.add((name, box.get("class")))
                selectors = islice(CssDrafter(scope, name, text).of(box), 3)
                yield Fact(
                    name,
                    [{"css": css} | near for css in selectors if not css.isalpha() and "+" not in css],
                )
            break


def _has_several_facts(box: Element) -> bool:
    """Whether it has several labels, or a heading and other text."""
    text = "".join(box.itertext()).strip()
    headings = ("".join(each.itertext()).strip() for each in box.iterdescendants(*HEADINGS))
    return text.count(": ") > 1 or any(heading not in ("", text) for heading in headings)


def _name_of(element: Element) -> str | None:
    """None if its names say nothing, and an empty string if they say that it is no fact."""
    classes = [element.get("itemprop", ""), *element.get("class", "").split()]
    names = [
        words_of(stable_part(name).partition("--")[0])
        for name in classes
        if not name.startswith(("is-", "has-"))
    ]
    if any(_NOT_A_FACT.intersection(words) for words in names):
        return ""
    phrases = [" ".join(word for word in words if word not in _FILLERS) for words in names]
    usual = (_NAMES.get(phrase) or _NAMES.get(phrase.rpartition(" ")[2]) for phrase in phrases)
    return next(filter(None, usual), None) or next(
        (field_name(each, ()) for each in phrases if len(each) > 2), None
    )
