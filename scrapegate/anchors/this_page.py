"""How well a schema.org thing's URL and name fit the page that it is on."""

import re
import weakref
from datetime import UTC, date, datetime
from functools import cached_property, lru_cache
from typing import NamedTuple, cast
from urllib.parse import parse_qsl, unquote, urlsplit

from lxml import etree

from scrapegate.page.document import Document
from scrapegate.page.markup import Element
from scrapegate.page.markup.headings import could_name_a_subject
from scrapegate.page.markup.jsonld import listed
from scrapegate.page.markup.names import NameMatcher, name_matcher
from scrapegate.page.markup.regions import is_around_content
from scrapegate.page.markup.schema import Thing, as_text
from scrapegate.page.markup.subtypes import with_subtypes
from scrapegate.page.markup.visible import TextFilter, plain_text
from scrapegate.values.numerals import NUMBER, normal, readings
from scrapegate.values.text import clean

# How well a URL fits the page's, from worst to best. Each parameter that the two share adds one to `THIS_PAGE`.
OTHER_VARIANT, OTHER_PAGE, UNKNOWN, CANONICAL, THIS_PAGE = range(-2, 3)

_TRACKING = re.compile(r"utm_.*|ref|gclid|fbclid|srsltid")
_NAMES_A_VARIANT = re.compile(r"variant|variation|sku|pid|size|colou?r|attribute", re.IGNORECASE)
_FRAME = r"^(?:site )?(?:footer|header)$"
_NOT_CONTENT = name_matcher((_FRAME,))
_ABOUT_OTHERS = name_matcher((_FRAME, r"^(?:a|nav|aside)$|^(?:side ?bar|related|featured|best ?sell)"))
_HAVING = etree.XPath("//text()[contains(., $digits)]/parent::*[not(self::script or self::style)]")
_MAX_SEARCHED = 50
_SOON_DAYS = 365


class _Address(NamedTuple):
    host: str
    path: str
    # The query's parameters, and the fragment under the name `#`.
    parameters: dict[str, str]


def _address(url: str) -> _Address:
    try:
        parts = urlsplit(url)
    except ValueError:
        return _Address("", url, {})
    pairs = parse_qsl(parts.query) + [("#", parts.fragment)] * bool(parts.fragment)
    return _Address(
        parts.netloc.lower().removeprefix("www."),
        unquote(parts.path).rstrip("/"),
        {name: value for name, value in pairs if not _TRACKING.fullmatch(name)},
    )


@lru_cache(maxsize=1024)
def words_in(text: str) -> tuple[str, ...]:
    return tuple(re.findall(r"\w+", plain_text(text[:1000]).casefold()))


def name_of(thing: Thing) -> tuple[str, ...]:
    return words_in(thing.text("title" if "jobposting" in thing.types and "title" in thing else "name"))


def is_a(thing: Thing, *types: str) -> bool:
    return not thing.types.isdisjoint(with_subtypes(*types))


class ThisPage:
    """What a page says of itself, to compare with what its things say of themselves."""

    def __init__(self, document: Document) -> None:
        # The document's cache holds this, and its tree must be freed without the cycle collector.
        self._document: Document = weakref.proxy(document)
        self._fits: dict[str, int] = {}
        self._contents: dict[NameMatcher, str] = {}
        self._numbers: dict[str, bool] = {}
        self.has_parameters = "?" in document.page.url or "#" in document.page.url
        self._h1 = document.tagged("h1")[:100]
        # Most things have one of these as their name, and then the page's styles need not be read.
        self._plain_headings = {words_in(each.text or "") for each in self._h1 if not len(each)} - {()}

    @cached_property
    def _addresses(self) -> list[_Address]:
        """The page's URL, then its canonical one."""
        links = self._document.tagged("link")
        canonical = [link.get("href", "") for link in links if link.get("rel") == "canonical"][:2]
        return [
            _address(url)
            for url in (self._document.page.url, *map(self._document.absolute, canonical))
            if url
        ]

    @cached_property
    def headings(self) -> set[tuple[str, ...]]:
        text_filter = TextFilter(self._document.styles)
        return {words_in(text_filter.text(each)) for each in self._h1} - {()}

    @cached_property
    def caption(self) -> str:
        """The words of the headings and the title."""
        root = self._document.root
        title = "" if root is None else root.findtext("head/title") or ""
        return " ".join(word for words in (*self.headings, words_in(title)) for word in words)[:5000]

    def fit(self, thing: Thing) -> int:
        """How well the thing's `url` fits the page's. Its `@id` or `sku` can only count in its favour."""
        if "url" in thing:
            urls = [as_text(url) for url in listed(thing["url"])]
            fit = max(map(self._fit, urls), default=UNKNOWN)
        else:
            written = thing.text("@id").partition("#")[0]
            fit = max(self._fit(written), UNKNOWN) if "/" in written else UNKNOWN
        if self.has_parameters and (sku := thing.text("sku")):
            named = self._addresses[0].parameters.items()
            if any(value == sku and _NAMES_A_VARIANT.search(name) for name, value in named):
                return max(fit, THIS_PAGE + 1)
        return fit

    def _fit(self, url: str) -> int:
        if url not in self._fits:
            self._fits[url] = (
                self._compare(_address(self._document.absolute(url))) if url.strip() else UNKNOWN
            )
        return self._fits[url]

    def _compare(self, theirs: _Address) -> int:
        if not (own := self._addresses):
            return UNKNOWN
        if all(theirs.path != each.path for each in own) or theirs.host not in (
            "",
            *(each.host for each in own),
        ):
            return OTHER_PAGE
        ours = own[-1].parameters | own[0].parameters
        shared = ours.keys() & theirs.parameters.keys()
        if different := {name for name in shared if ours[name] != theirs.parameters[name]}:
            if any(map(_NAMES_A_VARIANT.search, different)):
                return OTHER_VARIANT
            return UNKNOWN if different == {"#"} else OTHER_PAGE
        if theirs.parameters.keys() - shared - {"#"}:
            return UNKNOWN
        return THIS_PAGE + len(shared) if shared or theirs.path == own[0].path else CANONICAL

    def is_headed(self, thing: Thing) -> bool:
        return name_of(thing) in self._plain_headings or name_of(thing) in self.headings

    def claims(self, thing: Thing) -> int:
        """One each for having the page's heading and its URL, less one for having another page's URL."""
        fit = self.fit(thing)
        return self.is_headed(thing) + (fit > UNKNOWN) - (fit < UNKNOWN)

    def resembles(self, thing: Thing) -> bool:
        """Whether the page's heading and title have two thirds of the words in its name."""
        name = name_of(thing)
        return 3 * sum(word in self.caption for word in name) >= 2 * len(name)

    def is_about_something_else(self, thing: Thing) -> bool:
        """Whether it has a name that is unlike the page's heading, and does not extend it as a variant's does."""
        name = set(name_of(thing))
        if not name or not self.headings or self.fit(thing) > UNKNOWN or self.resembles(thing):
            return False
        return not any(name.issuperset(heading) for heading in self.headings)

    @cached_property
    def has_own_heading(self) -> bool:
        """Whether an `h1` is about this page, and not about the site."""
        text_filter = TextFilter(self._document.styles)
        return any(
            (text := clean(text_filter.text(each)))
            and could_name_a_subject(each, text)
            and not is_around_content(each)
            for each in self._h1
        )

    @property
    def is_home(self) -> bool:
        return any(each.host and not each.path and not each.parameters for each in self._addresses[:1])

    def shows(self, text: str, *, as_its_own: bool = False) -> bool:
        """Whether the words are visible outside the header and footer. `as_its_own` leaves out links and sidebars."""
        unwanted, root = _ABOUT_OTHERS if as_its_own else _NOT_CONTENT, self._document.root
        if unwanted not in self._contents:
            shown = "" if root is None else TextFilter(self._document.styles, unwanted=unwanted).text(root)
            self._contents[unwanted] = " ".join(re.findall(r"\w+", shown.casefold()))
        return " ".join(words_in(text)) in self._contents[unwanted]

    def shows_number(self, number: str) -> bool:
        """Whether it is visible and not struck out, in any locale's spelling."""
        root = self._document.root
        # Few pages have many amounts that are out of date, and each takes a search of the page.
        if number not in self._numbers and root is not None and len(self._numbers) < _MAX_SEARCHED:
            text_filter = TextFilter(self._document.styles)
            having = cast(list[Element], _HAVING(root, digits=number.partition(".")[0][-3:]))
            texts = (clean(text_filter.text(each)) for each in having[:_MAX_SEARCHED])
            tokens = (token for text in texts for token in NUMBER.findall(text))
            self._numbers[number] = any(normal(number) in readings(token) for token in tokens)
        return self._numbers.get(number, False)

    def is_between(self, start: str, end: str) -> bool:
        """Whether the page was fetched from one ISO date to another, give or take a day for time zones."""
        today = (self._document.page.fetched_at or datetime.now(UTC)).date()
        first, last = _days_until(start, today), _days_until(end, today)
        # An unchanged page must be read again while such a date draws near.
        self._document.timed |= any(days is not None and -1 <= days < _SOON_DAYS for days in (first, last))
        return (first or 0) <= 1 and (last or 0) >= -1


def _days_until(written: str, today: date) -> int | None:
    try:
        day = date.fromisoformat(written[:10])
    except ValueError:
        return None
    # Shop software writes the start of 1970, or of the year 1, for no date.
    return (day - today).days if day.year > 1970 else None
