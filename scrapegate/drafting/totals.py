"""Finds the total that a listing states, and checks it against the items on the pages that were fetched."""

import re
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

from pydantic import TypeAdapter

from scrapegate.anchors import Anchors
from scrapegate.drafting.api_paging import values_around
from scrapegate.drafting.draft import Draft
from scrapegate.drafting.page_sample import PageSample
from scrapegate.extraction.totals import read_total
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.css_drafts import CssDrafter
from scrapegate.repair.suggest.naming import words_of

_NUMBER = r"\d+(?:[,.\s]\d{3})*"
_SWISS_NUMBER = r"\d+(?:[,.'’\s]\d{3})*"
# Stems, which also match the singular.
_NOUN = re.compile(
    r"r[eé]sult|risultat|ergebnis|treffer|produ[ckit]|prodott|item|arti[ckg]|artícul|record|entr[yi]|eintr|match|hits?\b|row"
    r"|listing|job|post|book|offer|wynik|výsled|tuote|tulos|varer|ürün|товар|результат|件|个|個|개",
    re.IGNORECASE,
)
_RANGE = re.compile(r"(?<![\d.,/-])1\s?(?:[-–—~〜]|\s\w{1,7}\s)\s?(\d+)\b")
_COUNT_NAME = re.compile(
    r"(?:result|product|item|record|search)s? (?:count|total|number)|total (?:result|product|item|count)"
)
_OTHER_NAME = re.compile(r"cart|basket|\bbag\b|wishlist|compare|rating|widget (?:layered|product categ)")
_PAGE_SIZE = re.compile(r"\b(?:per|pro|par|por|/) ?(?:page|seite|p[aá]gina)", re.IGNORECASE)
_CONTROLS = frozenset({"a", "label", "option", "button", "script", "style", "template", "head"})
_TOTAL_KEY = re.compile(
    r"(?:^|\b)(?:total(?: (?:count|items|results?|records|hits|elements|entries|rows|products|size|value))*"
    r"|count|(?:num|nb|number)(?: of)? (?:found|hits|results|items|matched|records)|found|hits|records total)$"
)
_OTHER_KEY = re.compile(
    r"facet|filter|aggregat|cart|review|rating|shards|price|pages? (?:count|total)$|pages total"
)
_MAX_TEXT = 120
_ANCHORS: TypeAdapter[Anchors] = TypeAdapter(Anchors)


class StatedTotal(NamedTuple):
    value: int
    # The anchors that may read it, the most stable first.
    anchors: list[dict[str, Any]]
    text: str
    # 2 if its wording can only mean the listing's total, 1 if it is a count of items, and 0 for any other number.
    clarity: int


def stated_totals(sample: PageSample) -> list[StatedTotal]:
    """The numbers on the first page that could be its total, the clearest first."""
    page, size = sample.first, len(sample.items(sample.first))
    found = _in_json(page) if page.kind == "json" else _in_markup(page, sample.item_elements(page), size)
    return sorted((each for each in found if each.value >= size / 2), key=lambda each: -each.clarity)


def draft_total(sample: PageSample, stated: list[StatedTotal]) -> Draft:
    """A total is written if it equals the count of the items. Short of that, only the clearest wording will do."""
    count, is_paged = sample.count, len(sample.pages) > 1
    for total in stated:
        # On a single page, a number may equal the count by chance, or be the size of a page.
        if (
            sample.last
            and total.value == count
            and (total.clarity or is_paged)
            and (anchor := _anchor(sample, total))
        ):
            return _draft(anchor, f"{count:,} today, which matches the pages")
    for total in stated:
        if (
            not total.clarity
            or total.value == count
            or (total.value < count and (total.clarity < 2 or not sample.last))
        ):
            continue
        says = f"The listing says {total.text!r}"
        is_capped = total.value > count and count % 100 == 0
        if (
            total.clarity == 2
            and is_paged
            and (is_capped or not sample.last)
            and (anchor := _anchor(sample, total))
        ):
            doubt = (
                f"{says}, but its pages end after {count:,} items, so a run will be held. "
                "Use smaller tiles, or add `listing.split`."
                if sample.last
                else f"{says}. That is `listing.total`, but the last page was not reached to check it."
            )
            return _draft(anchor, f"{total.value:,} today") | Draft(doubts=[doubt])
        found = f"{count:,} items were counted" if sample.last else "that could not be checked"
        return Draft(doubts=[f"{says}, but {found}. If that is the listing's total, add `listing.total`."])
    return Draft()


def _draft(anchor: dict[str, Any], comment: str) -> Draft:
    return Draft({"listing": {"total": [anchor]}}, {("listing", "total"): comment})


def _anchor(sample: PageSample, total: StatedTotal) -> dict[str, Any] | None:
    """The first anchor that reads the total on the first page, and no other number on any."""
    for written in total.anchors:
        try:
            anchors = _ANCHORS.validate_python([written])
        except ValueError:
            continue
        if read_total(sample.first, anchors)[0] == total.value and all(
            read_total(page, anchors)[0] in (total.value, None) for page in sample.pages.values()
        ):
            return written
    return None


def _in_json(page: Document) -> Iterator[StatedTotal]:
    values = [(" ".join(words_of(path)), path, value) for path, value in values_around(page.json)]
    # A bare `count` may be that of this page.
    for words, path, value in sorted(values, key=lambda each: ("total" not in each[0], len(each[0]))):
        if (
            re.fullmatch(r"\d{1,15}", str(value))
            and _TOTAL_KEY.search(words)
            and not _OTHER_KEY.search(words)
        ):
            yield StatedTotal(int(str(value)), [{"json": path}], f"{path}: {value}", 2)


def _in_markup(page: Document, items: set[Element], size: int) -> Iterator[StatedTotal]:
    if page.kind == "xml":
        path = '//*[local-name()="totalResults"]'
        for text in filter(str.isdecimal, page.select(path)):
            yield StatedTotal(int(text), [{"xpath": path}], f"totalResults: {text}", 2)
        return
    number = _SWISS_NUMBER if (page.locale or "").upper().endswith("CH") else _NUMBER
    for element, text in _short_texts(page, items):
        is_range = any(int(end) == size for end in _RANGE.findall(text))
        is_named = bool(_COUNT_NAME.search(_names(element)))
        numbers = list(re.finditer(rf"(?<![\w,.$£€]){number}(?![,.]?\d|\s?[%€])", text, re.ASCII))
        largest = max(numbers, key=lambda each: (_value(each[0]), each.start()), default=None)
        for found in numbers:
            # Of `1 to 20`, neither number is a total, though the list may have just 20 items.
            in_range = any(each.start() <= found.start() < each.end() for each in _RANGE.finditer(text))
            if in_range or not (matches := _regexes(text, found, number, found is numbers[-1])):
                continue
            has_noun = bool(_NOUN.match(text[found.end() :].lstrip("+ ")))
            is_labelled = bool(
                re.search(rf"(?:total|{_NOUN.pattern})[\w ]{{0,12}}[:(] ?$", text[: found.start()], re.I)
            )
            clarity = 2 if is_range and found is largest else int(has_noun or is_named or is_labelled)
            if clarity or re.match(r" [^\W\d]{3}", text[found.end() :]):
                selectors = list(islice(CssDrafter(page, "result count total", found[0]).of(element), 8))
                anchors = [{"css": each, "match": match} for match in matches for each in selectors]
                anchors += [{"pattern": match} for match in matches if not match.endswith("$")]
                yield StatedTotal(_value(found[0]), anchors, text, clarity)
    for anchor in ({"jsonld": "ItemList.numberOfItems"}, {"microdata": "ItemList.numberOfItems"}):
        if value := read_total(page, _ANCHORS.validate_python([anchor]))[0]:
            yield StatedTotal(value, [anchor], f"numberOfItems: {value}", int(value > size))


def _regexes(text: str, found: re.Match[str], number: str, is_last: bool) -> list[str]:
    """A noun, or the last place, still finds the number once `1-12 of 57 results` has become `all 8 results`."""
    before = re.search(r"[^\W\d]+\W{0,3}$", text[: found.start()])
    gap, word = re.findall(r"^(\+? ?)([^\W\d]*)", text[found.end() :])[0]
    noun = _NOUN.match(word)
    by_word = [f"({number}){_escape(gap)}{noun[0] if noun else word}"] if word else []
    by_place = [rf"({number})\D*$"] if is_last else []
    by_label = [f"{_escape(before[0])}({number})"] if before else []
    return (by_word + by_place if noun else by_place + by_word) + by_label


def _short_texts(page: Document, items: set[Element]) -> Iterator[tuple[Element, str]]:
    """Each line of text with a number, outside the items, the cart, and controls such as a facet's link."""
    lines: dict[Element, str] = {}
    for node in page.query("//text()[translate(., '0123456789', '') != .]"):
        element = node.getparent().getparent() if node.is_tail else node.getparent()
        around = [] if element is None else [element, *element.iterancestors()]
        if not around or items.intersection(around) or any(each.tag in _CONTROLS for each in around):
            continue
        if _OTHER_NAME.search(_names(*around[:-2][:4])):
            continue
        # A number that has an element to itself is read with the words around it.
        for each in around[:3]:
            if len(text := Scope(page, each).text) > _MAX_TEXT:
                break
            if re.search(r"[^\W\d]", text) or _COUNT_NAME.search(_names(each)):
                is_facet = (each.tag == "li" and each.find(".//a") is not None) or each.find(
                    ".//input[@type='checkbox']"
                ) is not None
                if not is_facet and (_RANGE.search(text) or not _PAGE_SIZE.search(text)):
                    lines[each] = text
                break
    yield from lines.items()


def _names(*elements: Element) -> str:
    return " ".join(words_of(" ".join(each.get(name, "") for each in elements for name in ("class", "id"))))


def _value(text: str) -> int:
    return int(re.sub(r"\D", "", text))


def _escape(text: str) -> str:
    return re.escape(text).replace("\\ ", " ")
