"""Finds the total that a listing states, and checks it against the items on the pages that were fetched."""

import re
from collections.abc import Iterator
from enum import IntEnum
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from scrapegate.anchors import Anchors
from scrapegate.config.patterns import escaped
from scrapegate.crawl.endings import TOLERANCE
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.paging.api_paging import values_around
from scrapegate.drafting.paging.next_links import names_of
from scrapegate.drafting.paging.page_sample import PageSample
from scrapegate.extraction.totals import read_total
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.naming import words_of

_NUMBER = re.compile(r"(?<![A-Za-z\d,.$£€])\d+(?:[,.'’\s]\d{3})*(?![,.]?\d|\s?[%€])")
_ENGLISH = re.compile(
    r"\b(?:of|total|(?:result|product|item|record|job|post|book)s?|entries)\b", re.IGNORECASE
)
# Stems, which also match the singular.
_NOUN = re.compile(
    r"r[eé]sult|risultat|ergebnis|treffer|produ[cki]?t|prodott|item|arti[ckg]|artícul|record|entr[yi]|eintr|match|hits?\b|row"
    r"|listing|job|post|book|offer|wynik|výsled|tuote|tulos|varer|ürün|товар|продук|результат|件|个|個|개",
    re.IGNORECASE,
)
_LABEL = re.compile(
    rf"(?:total[\w ]*|(?:all |search )?(?:{_NOUN.pattern})\w*(?: found)?) ?[:(] ?", re.IGNORECASE
)
_RANGE = re.compile(r"(?<![\d.,/-])1\s?(?:[-–—~〜]|\s\w{1,7}\s)\s?(\d+)\b")
_COUNT_NAME = re.compile(
    r"(?:result|product|item|record|search)s? (?:count|total|number)|total (?:result|product|item|count)"
)
_NAMES_A_NUMBER = re.compile(r"result|count|total|amount|number", re.IGNORECASE)
_OTHER_NAME = re.compile(r"cart|basket|\bbag\b|wishlist|compare|rating|widget (?:layered|product categ)")
_PAGE_SIZE = re.compile(r"\b(?:per|pro|par|por|/) ?(?:page|seite|p[aá]gina)", re.IGNORECASE)
_CONTROLS = frozenset({"a", "label", "option", "button", "script", "style", "template", "title"})
_TOTAL_KEY = re.compile(
    r"(?:^|\b)(?:total(?: (?:count|items|results?|records|hits|elements|entries|rows|products|size|value))*"
    r"|count|(?:num|nb|number)(?: of)? (?:found|hits|results|items|matched|records)|found|hits|records total)$"
)
_OTHER_KEY = re.compile(
    r"facet|filter|aggregat|cart|review|rating|shards|price|pages? (?:count|total)$|pages total"
)
_FACET = "self::li//a | .//input[@type='checkbox']"
_MAX_TEXT = 120
_ANCHORS: TypeAdapter[Anchors] = TypeAdapter(Anchors)


class Clarity(IntEnum):
    """What the wording around a number shows it to be."""

    NUMBER = 0  # `57 teapots`
    COUNT = 1  # `57 products`, which may be those of the whole shop
    TOTAL = 2  # `1-12 of 57`, on a page of 12 items


class StatedTotal(NamedTuple):
    value: int
    # The anchors that may read it, the most stable first.
    anchors: list[dict[str, Any]]
    text: str
    clarity: Clarity


def stated_totals(sample: PageSample) -> list[StatedTotal]:
    """The numbers on the first page that could be its total, the clearest first."""
    page, size = sample.first, len(sample.items(sample.first))
    if page.kind == "html":
        found = _in_html(page, sample.item_elements(page), size)
    else:
        found = _in_json(page) if page.kind == "json" else _in_feed(page)
    return sorted((each for each in found if each.value >= size / 2), key=lambda each: -each.clarity)


def draft_total(sample: PageSample, stated: list[StatedTotal]) -> Draft:
    """A total is written if it is the count of the items, or just above it. Else only the clearest wording will do."""
    count, is_paged = sample.count, len(sample.pages) > 1
    # On a single page, a number may equal the count by chance.
    equal = [each for each in stated if each.value == count and sample.last and (each.clarity or is_paged)]
    if anchor := next(filter(None, (_anchor(sample, each) for each in equal)), None):
        return _draft(anchor, f"{count:,} today, which matches the pages")
    if not (total := next((each for each in stated if each.clarity and each.value > count), None)):
        return Draft()
    says, anchor = f"The listing says {total.text!r}", _anchor(sample, total)
    # A run only warns of so few missing items.
    if anchor and sample.last and total.value - count <= TOLERANCE * total.value:
        return _draft(anchor, f"{total.value:,} today, but the pages have {count:,}")
    if anchor and total.clarity is Clarity.TOTAL and is_paged:
        draft = _draft(anchor, f"{total.value:,} today")
        if not sample.last:
            doubt = f"{says}. That is `listing.total`, but the last page was not reached to check it."
            return draft | Draft(doubts=[doubt])
        if count % 100 == 0:
            doubt = (
                f"{says}, but its pages end after {count:,} items. Use smaller tiles, or add `listing.split`."
            )
            return draft | Draft(doubts=[doubt], why_held="The site caps its results.")
    found = f"the count came to {count:,}" if sample.last else "that could not be checked"
    return Draft(doubts=[f"{says}, but {found}. If that is the listing's total, add `listing.total`."])


def _draft(anchor: dict[str, Any], comment: str) -> Draft:
    return Draft({"listing": {"total": [anchor]}}, {("listing", "total"): comment})


def _anchor(sample: PageSample, total: StatedTotal) -> dict[str, Any] | None:
    """The first anchor that reads the total on the first page, and no other number on any."""
    for anchor in total.anchors:
        values = (_read(page, anchor) for page in sample.pages.values())
        if next(values) == total.value and set(values) <= {total.value, None}:
            return anchor
    return None


def _read(page: Document, anchor: dict[str, Any]) -> int | None:
    try:
        anchors = _ANCHORS.validate_python([anchor])
    except ValueError:
        return None
    return read_total(page, anchors)[0]


def _in_json(page: Document) -> Iterator[StatedTotal]:
    values = [(" ".join(words_of(path)), path, value) for path, value in values_around(page.json)]
    # A bare `count` may be that of this page.
    for words, path, value in sorted(values, key=lambda each: ("total" not in each[0], len(each[0]))):
        if (
            re.fullmatch(r"\d{1,15}", str(value))
            and _TOTAL_KEY.search(words)
            and not _OTHER_KEY.search(words)
        ):
            yield StatedTotal(int(str(value)), [{"json": path}], f"{path}: {value}", Clarity.TOTAL)


def _in_feed(page: Document) -> Iterator[StatedTotal]:
    path = '//*[local-name()="totalResults"]'
    if value := _read(page, {"xpath": path}):
        yield StatedTotal(value, [{"xpath": path}], f"totalResults: {value}", Clarity.TOTAL)


def _in_html(page: Document, items: set[Element], size: int) -> Iterator[StatedTotal]:
    for element, text in _short_texts(page, items).items():
        yield from _in_line(page, element, text, size)
    for anchor in ({"jsonld": "ItemList.numberOfItems"}, {"microdata": "ItemList.numberOfItems"}):
        if value := _read(page, anchor):
            # Many sites count only the page's own items here.
            clarity = Clarity.COUNT if value > size else Clarity.NUMBER
            yield StatedTotal(value, [anchor], f"numberOfItems: {value}", clarity)


def _in_line(page: Document, element: Element, text: str, size: int) -> Iterator[StatedTotal]:
    numbers = list(_NUMBER.finditer(text))
    ranges = list(_RANGE.finditer(text))
    for found in numbers:
        before, after, value = text[: found.start()], text[found.end() :], _value(found[0])
        # Of `1 to 20`, neither number is a total, though the list may have just 20 items.
        if any(each.start() <= found.start() < each.end() for each in ranges):
            continue
        if any(each[1] == str(size) for each in ranges) and value == max(_value(n[0]) for n in numbers):
            clarity = Clarity.TOTAL
        elif _NOUN.match(after.lstrip("+ ")) or _LABEL.fullmatch(before) or _is_named_a_count(element):
            clarity = Clarity.COUNT
        elif re.match(r" [^\W\d]{3}", after):
            clarity = Clarity.NUMBER
        else:
            continue
        matches = _regexes(before, found[0], after)
        selectors = list(islice(CssDrafter(page, "result count total", found[0]).of(element), 8))
        named = [each for each in selectors if _NAMES_A_NUMBER.search(each) and " " not in each]
        # Words say more than a selector such as `.smallText`, and outlive it.
        anchors = [{"css": each, "match": match} for match in matches for each in named]
        anchors += [{"pattern": match} for match in matches[:1] if not match.endswith("$")]
        anchors += [{"css": each, "match": match} for match in matches for each in selectors]
        anchors += [{"pattern": match} for match in matches if not match.endswith("$")]
        yield StatedTotal(value, anchors, text, clarity)


def _regexes(before: str, written: str, after: str) -> list[str]:
    """A noun, or the last place, still finds the number once `1-12 of 57 results` has become `all 8 results`."""
    is_english = _ENGLISH.search(before + after) and re.fullmatch(r"[\d,]+", written)
    apostrophe = re.sub(r"[^'’]", "", written)[:1]
    number = r"([\d,]+)" if is_english else rf"(\d+(?:[,.{apostrophe}\s]\d{{3}})*)"
    label = re.search(r"[^\W\d]+\W{0,3}$", before)
    gap, word = re.findall(r"^(\+? ?)([^\W\d]*)", after)[0]
    if noun := _NOUN.match(word):
        word = f"{word}?" if word == f"{noun[0]}s" else noun[0]
    by_word = [f"{number}{escaped(gap)}{word}"] if word else []
    by_place = [] if re.search(r"\d", after) else [rf"{number}\D*$"]
    by_label = [escaped(label[0]) + number] if label else []
    by_opening = [re.sub(r"\d+", r"\\S+", escaped(before)) + number] if label else []
    return (by_word + by_place if noun else by_place + by_word) + by_label + by_opening


def _short_texts(page: Document, items: set[Element]) -> dict[Element, str]:
    """Each line of text with a number, outside the items, the cart, and controls such as a facet's link."""
    lines: dict[Element, str] = {}
    for node in page.query("//text()[translate(., '0123456789', '') != .]"):
        element = node.getparent().getparent() if node.is_tail else node.getparent()
        around = [] if element is None else [element, *element.iterancestors()]
        if items.intersection(around) or any(each.tag in _CONTROLS for each in around):
            continue
        # The classes of `body` tell of the whole site.
        if _OTHER_NAME.search(names_of(*around[:-2][:4])):
            continue
        # A number that has an element to itself is read with the words around it.
        for each in around[:3]:
            text = Scope(page, each).text
            if len(text) > _MAX_TEXT or Scope(page, each).query(_FACET):
                break
            if re.search(r"[^\W\d]", text) or (text and _is_named_a_count(each)):
                if _RANGE.search(text) or not _PAGE_SIZE.search(text):
                    lines[each] = text
                break
    return lines


def _is_named_a_count(element: Element) -> bool:
    return bool(_COUNT_NAME.search(names_of(element)))


def _value(text: str) -> int:
    return int(re.sub(r"\D", "", text))
