"""Finds the links that may lead to a listing's next page, in HTML or a feed, and drafts selectors for them."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple
from urllib.parse import urlsplit

from scrapegate.drafting.paging.page_numbers import named_number, without_numbers
from scrapegate.page.document import Document
from scrapegate.page.markup import Element
from scrapegate.repair.suggest.naming import stable_part, words_of
from scrapegate.source.page_links import likely_next_link, without_fragment
from scrapegate.source.placeholders import disarm

_MORE = (
    r"(?:load|show|view|see) more|more (?:results|products|items|posts)"
    r"|mehr (?:laden|anzeigen)|(?:voir|charger|afficher) plus|(?:ver|cargar|mostrar) más"
)
_NEXT_WORDS = re.compile(
    rf"""\b(?:next|older|{_MORE}|^more$|weiter\b|nächste|ältere|vor$|suivant|siguiente|próxim|seguinte|successiv"""
    r"|avanti|volgende|nästa|næste|neste|seuraava|następn|dalej|další|ďalš|következő|următo|sonraki|επόμεν|след"
    r"|далее|впер[её]д|наступн|التالي|הבא|berikutnya|selanjutnya)|次|下一?[页頁]|다음|ถัดไป",
    re.IGNORECASE,
)
_OTHER_WAY = re.compile(
    r"\b(?:prev|newer|back\b|first|last|zurück|vorherig|précédent|anterior)", re.IGNORECASE
)
_ARROW = re.compile(r"[>›»→⟩❯▶►⟶]{1,2}")
_NEXT_NAME = re.compile(r"\b(?:next|older|forward|load ?more|(?:arrow|chevron|angle|caret) right)")
_PAGER_NAME = re.compile(r"\bpag(?:er\b|inat|ing\b|e ?(?:nav|num|links?\b|item\b)|es\b)|load ?more")
_WIDGET_NAME = re.compile(r"carousel|slide|slick|swiper|\bowl|gallery|calendar|post navigation")
_CURRENT = re.compile(r"current|active|selected", re.IGNORECASE)
_URL_ATTRIBUTE = re.compile(r"hx-get|data-[a-z-]*(?:url|href|link|next)[a-z-]*")
_URL = re.compile(r'[^\s{"/?]*[/?][^\s{"]*')
_LABELS = ("aria-label", "title")
_MAX_LABEL = 40


class PagerLink(NamedTuple):
    element: Element
    attribute: str
    url: str
    text: str

    @property
    def number(self) -> int | None:
        return int(self.text) if re.fullmatch(r"\d{1,6}", self.text) else None


def links_of(page: Document, items: set[Element]) -> list[PagerLink]:
    """The live links to the site's other pages, outside the items. A button's URL may be in a data attribute."""
    host, links = urlsplit(page.page.url).netloc, []
    for element in page.query("//*[@href or @hx-get or @*[starts-with(name(), 'data-')]]"):
        for attribute, written in element.items():
            if attribute != "href" and not (_URL_ATTRIBUTE.fullmatch(attribute) and _URL.fullmatch(written)):
                continue
            url = disarm(without_fragment(page.absolute(written, element)))
            if urlsplit(url).netloc != host or url in (page.page.url, page.base_url):
                continue
            if items.isdisjoint((element, *element.iterancestors())) and not _is_disabled(element):
                links.append(PagerLink(element, attribute, url, _text(element)))
    return links


def next_links(page: Document, number: int, links: list[PagerLink]) -> list[str]:
    """The URLs that may follow the page of this number, the likeliest first."""
    here, likely = named_number(page.page.url), likely_next_link(page)
    earlier = {link.url for link in links if link.number and link.number <= number}
    scores: Counter[str] = Counter()
    for link in links:
        there = named_number(link.url)
        if link.url not in earlier and not (here and (not there or there.value <= here.value)):
            scores[link.url] += _score(link, page.page.url, number) + bool(there and link.url == likely)
    return [url for url, score in scores.most_common() if score]


def _score(link: PagerLink, here: str, number: int) -> int:
    """A number or a word counts for more than a class, since `Older posts` often has the class `previous`."""
    element, is_numbered = link.element, bool(named_number(link.url))
    around = names_of(element, *_above(element, 4))
    is_paging = is_numbered or bool(_PAGER_NAME.search(around))
    if not (is_numbered or (not _WIDGET_NAME.search(around) and (is_paging or _extends(link.url, here)))):
        return 0
    if link.number is not None:
        return 3 * (is_paging and link.number == number + 1)
    inside = list(islice(element.iter("*"), 5))
    labels = [link.text, *(each.get(name, "") for each in inside for name in (*_LABELS, "alt"))]
    # Outside a pager, `Next day delivery` is likelier than a long name for the next page.
    labels = [label for label in labels if len(words_of(label)) <= (6 if is_paging else 2)]
    if any(map(_NEXT_WORDS.search, labels)):
        return 3
    if any(map(_OTHER_WAY.search, labels)) or "last" in names_of(element).split():
        return 0
    if _says_next(names_of(*inside, *_above(element, 1))) or _says_next(link.attribute):
        return 2
    return bool(_ARROW.fullmatch(link.text))


def _extends(url: str, here: str) -> bool:
    """Whether the URL is this one with a query or a number added. The next post or category has a name instead."""
    path, own = (
        re.sub(r"(?:index)?\.\w+$", "", without_numbers(urlsplit(each).path)) for each in (url, here)
    )
    stem = re.sub(r"(?:/p)?\W*$", "", own)
    return path.startswith(stem) and path.removeprefix(stem).strip("/_-") in ("", "p")


def _says_next(name: str) -> bool:
    return bool(_NEXT_NAME.search(" ".join(words_of(name))))


def first_page_links(links: list[PagerLink]) -> list[str]:
    """The URLs of the links that read `1`, among links to numbered pages."""
    pagers = {each for link in links if named_number(link.url) for each in _above(link.element, 2)}
    return [link.url for link in links if link.text == "1" and pagers.intersection(_above(link.element, 2))]


def has_script_pager(page: Document, items: set[Element]) -> bool:
    """Whether the page has a control for more items that is not a link."""
    for element in page.query("button, a:not([href]), a[href^='#'], a[href^='javascript:']"):
        around = names_of(element, *_above(element, 3))
        if (
            _is_disabled(element)
            or _WIDGET_NAME.search(around)
            or items.intersection(element.iterancestors())
        ):
            continue
        if re.search(r"load ?more|infinite", f"{around} {_text(element).lower()}"):
            return True
        if _PAGER_NAME.search(around) and (_text(element) == "2" or _NEXT_WORDS.search(_text(element))):
            return True
    return False


def selectors_for(page: Document, links: list[PagerLink]) -> list[str]:
    """Selectors that may find these links on any page, the most stable first. The caller tries each."""
    if page.kind == "xml":
        return ['//*[local-name()="link"][@rel="next"]/@href']
    # A site keeps its visible links in better repair than those in its head.
    links = sorted(links, key=lambda link: (link.element.tag == "link", link.attribute != "href"))
    by_meaning = [each for link in links if link.number is None for each in _by_meaning(link)]
    by_place = [each for link in links if link.number for each in _after_current(link.element)]
    return list(dict.fromkeys(by_meaning + by_place))


def _by_meaning(link: PagerLink) -> Iterator[str]:
    element, tag = link.element, str(link.element.tag)
    end = "" if link.attribute == "href" else f"::attr({link.attribute})"
    own = [f'{tag}[rel~="next"]'] if "next" in element.get("rel", "").split() else []
    own += [tag + mark for mark in _marks(element) if _says_next(mark)]
    for parent in _above(element, 2):
        own += [f"{mark} {tag}" for mark in _marks(parent) if _says_next(mark)]
    own += [f'{tag}[{name}="{element.get(name)}"]' for name in _LABELS if _is_quotable(element.get(name, ""))]
    if end:
        own += [tag + mark for mark in _marks(element)] + [f"{tag}[{link.attribute}]"]
    pagers = _pagers(element)
    if _is_quotable(link.text):
        # Words and arrows may turn up in other links any day.
        named = [pager for pager in pagers[:1] if _PAGER_NAME.search(" ".join(words_of(pager)))]
        own += [f'{pager}{tag}:contains("{link.text}")' for pager in (*named, "")]
    for inner in islice(element.iterdescendants("*"), 4):
        own += [f"{tag}:has({mark})" for mark in _marks(inner) if _says_next(mark)]
        own += [f'{tag}:has([alt="{alt}"])' for alt in [inner.get("alt", "")] if _is_quotable(alt)]
    # Dawn, Shopify's own theme, calls its next link `pagination__item--prev`.
    own += [tag + mark for mark in _marks(element)]
    own += [f"{mark} > {tag}" for parent in _above(element, 1) for mark in _marks(parent)]
    for selector in own:
        narrower = [f"{selector}:not(.disabled)", f":not(.disabled) > {selector}"]
        yield from (each + end for each in (selector, *(pager + selector for pager in pagers), *narrower))
    if _is_quotable(link.text) and not end:
        yield f'//a[normalize-space()="{link.text}"]'


def _after_current(element: Element) -> Iterator[str]:
    """Selectors for the number that follows the one that is marked as this page."""
    pagers = _pagers(element)
    for entry, inside in ((element, ""), *((parent, " a") for parent in _above(element, 1))):
        if (before := entry.getprevious()) is None or not _text(before).endswith("1"):
            continue
        marks = [*_current_marks(before)]
        marks += [
            f"{before.tag!s}:has({mark})"
            for inner in before.iterdescendants("*")
            for mark in _current_marks(inner)
        ]
        marks += [str(before.tag)] if before.tag != entry.tag else []
        yield from (f"{pager}{mark} + {entry.tag!s}{inside}" for mark in marks for pager in (*pagers, ""))


def _pagers(element: Element) -> list[str]:
    """The openings of selectors for what is around the element, with those of its list entry last."""
    parents = sorted(_above(element, 4), key=lambda each: each.tag in ("li", "span"))
    return [f"{mark} " for parent in parents for mark in _marks(parent)][:4]


def _current_marks(element: Element) -> list[str]:
    classes = [f".{name}" for name in element.get("class", "").split() if _CURRENT.search(name)]
    return ['[aria-current="page"]'] * (element.get("aria-current") == "page") + classes


def _marks(element: Element) -> list[str]:
    names = [("#", element.get("id", "")), *((".", name) for name in element.get("class", "").split())]
    marks = [sign + name for sign, name in names if name and stable_part(name) == name]
    return marks + [
        f'[data-testid="{name}"]' for name in [element.get("data-testid", "")] if _is_quotable(name)
    ]


def _is_quotable(text: str) -> bool:
    return 0 < len(text) <= _MAX_LABEL and not re.search(r'[\d"\\]', text)


def _is_disabled(element: Element) -> bool:
    return any(
        each.get("disabled") is not None
        or each.get("aria-disabled") == "true"
        or re.search(r"disabled(?!:)", each.get("class", ""))
        for each in (element, *_above(element, 1))
    )


def _above(element: Element, count: int) -> list[Element]:
    return [each for each in islice(element.iterancestors(), count) if each.tag not in ("body", "html")]


def names_of(*elements: Element) -> str:
    """The words of the elements' classes, ids and the like, in lower case."""
    names = (each.get(name, "") for each in elements for name in ("class", "id", "rel", "data-testid"))
    labels = (each.get("aria-label", "") for each in elements if each.tag == "nav")
    return " ".join(words_of(" ".join((*names, *labels))))


def _text(element: Element) -> str:
    """With the text for screen readers, except the word before a page's number."""
    text = " ".join("".join(islice(element.itertext(), 20)).split())
    return re.sub(r"^(?:Page|Seite|Página|Pagina) ?(?=\d+$)", "", text, flags=re.IGNORECASE)
