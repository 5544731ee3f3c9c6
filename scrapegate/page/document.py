"""A parsed page (`Document`), and the parts of it that anchors search (`Scope`)."""

from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import cached_property, reduce
from typing import Any, Literal, TypeVar, cast, get_args
from urllib.parse import urljoin

from lxml import etree
from w3lib.encoding import html_encoding

from scrapegate.errors import UnreadablePage
from scrapegate.page.jsonpath import JsonNode, follow
from scrapegate.page.markup import Element
from scrapegate.page.markup.body import BodyFormat, charset_header, parse
from scrapegate.page.markup.queries import REASON, query
from scrapegate.page.markup.schema import SchemaGraph
from scrapegate.page.markup.styles import Styles
from scrapegate.page.markup.visible import TextFilter
from scrapegate.page.response import Page
from scrapegate.values.links import resolve
from scrapegate.values.text import clean

T = TypeVar("T")

# The tags that nearly every reading looks for. One walk of the page finds them all.
CommonTag = Literal["base", "h1", "link", "meta", "script", "style", "title"]
_COMMON_TAGS = get_args(CommonTag)
_XML_BASES = etree.XPath("ancestor-or-self::*/@xml:base", smart_strings=False)


class Scope:
    """The whole page or one item in it, as an element or a JSON value. A `python:` hook is given one."""

    def __init__(self, document: "Document | None", place: Element | JsonNode) -> None:
        self._document = document
        self._cache: dict[object, Any] = {}
        self.element = place if isinstance(place, etree._Element) else None
        self.data = place if isinstance(place, JsonNode) else None
        # The kinds of anchor that are known to have nothing to read here, as most pages have no microdata.
        self.lacks: tuple[str, ...] = ()
        # For an item: its detail page, the elements that are or hold items, and the scopes that items share.
        self.link: str | None = None
        # For one of a detail page's schema.org things: the data in which its references are looked up.
        self.graph: SchemaGraph | None = None
        self.occupied: set[Element] = set()
        self.regions: dict[Element, Scope] = {}

    @property
    def document(self) -> "Document":
        # A document does not hold itself, so that its tree is freed without the cycle collector.
        return self._document or self  # type: ignore[return-value]

    @property
    def node(self) -> Any:
        """The lxml element, or the JSON value."""
        return self.element if self.data is None else self.data.value

    @property
    def text(self) -> str:
        """The visible text, with whitespace collapsed."""
        return "" if self.element is None else clean(TextFilter(self.document.styles).text(self.element))

    def once(self, key: object, make: Callable[[], T]) -> T:
        """The result of `make`, cached under `key`, for work that several anchors share."""
        if key not in self._cache:
            self._cache[key] = make()
        made: T = self._cache[key]
        return made

    def tagged(self, tag: CommonTag) -> Sequence[Element]:
        """The elements with this tag, in the page's order."""
        return [] if self.element is None else list(self.element.iter(tag))

    def query(self, selector: str, xpath: bool = False) -> list[Any]:
        """The elements, attributes and text nodes that a selector finds, visible or not."""
        if self.element is None:
            return []
        if selector in _COMMON_TAGS and not xpath:
            return list(self.tagged(cast(CommonTag, selector)))
        return query(self.element, selector, self.document.kind == "xml", xpath)

    def select(self, selector: str) -> list[str]:
        """The visible texts or attributes that a selector finds, without blank ones. In JSON, a path's values."""
        return [text for text, _ in self._texts(selector, links=False)]

    def links(self, selector: str) -> list[str]:
        """Absolute URLs: each element's `href`, or that of the links inside it, or the text selected."""
        urls = (self.absolute(href, element) for href, element in self._texts(selector, links=True))
        return [url for url in urls if url]

    def absolute(self, href: str, element: Element | None = None) -> str:
        """The link, as written in that element, as an absolute URL. An empty string if it is not a URL."""
        try:
            document = self.document
            return document.resolve(document.base_url_of(element), href.strip())
        except ValueError:
            return ""

    def json_values(self, path: str) -> list[object]:
        """The values at a path. An array there gives its elements."""
        return [] if self.data is None else [node.value for node in follow(self.data, path)]

    def _texts(self, selector: str, links: bool) -> list[tuple[str, Element | None]]:
        """Each text, with the element that it came from if that is XML."""
        try:
            found = self.json_values(REASON.sub("", selector)) if self.data else self.query(selector)
        except (ValueError, etree.XPathError):  # a JSON path on a page of markup, or the reverse
            return []
        kind = self.document.kind
        texts: list[tuple[object, Element | None]] = []
        for one in found:
            if not isinstance(one, etree._Element):
                texts.append((one, one.getparent() if kind == "xml" and hasattr(one, "getparent") else None))
            elif links and (href := one.get("href")):
                texts.append((href, one))
            elif links and kind == "html":
                texts += [(a.get("href"), None) for a in one.iter("a")]
            else:
                texts.append((TextFilter(self.document.styles).text(one), one))
        tidy = str.strip if links else clean
        return [
            (text, element)
            for value, element in texts
            if value is not None and not isinstance(value, dict | list) and (text := tidy(str(value)))
        ]


class Document(Scope):
    """The scope of a whole page. A page that cannot be parsed has a `problem` and no content."""

    def __init__(
        self, page: Page, locale: str | None = None, timezone: str = "UTC", encoding: str | None = None
    ) -> None:
        self.page = page
        self._given_encoding = encoding
        self.timezone = timezone
        self.kind: BodyFormat = "html"
        self.problem = ""
        content: object = None
        try:
            self.kind, content = self._parse()
        except UnreadablePage as error:
            self.problem = str(error)
        super().__init__(None, content if isinstance(content, Element) else JsonNode(content))
        self.locale = locale or (None if self.element is None else _language(self.element))
        self.locale_is_guessed = not locale
        # The elements that visible values were read from, for the page's fingerprint.
        self.matched: list[Element] = []
        # Whether a value was counted from the fetch time.
        self.timed = False
        # By anchor, the note of a regex that ran out of time. It is not tried again on the page's other items.
        self.stalled: dict[str, str] = {}

    def _parse(self) -> tuple[BodyFormat, object]:
        return parse(self.page, self._given_encoding)

    @property
    def root(self) -> Element | None:
        return self.element

    @property
    def json(self) -> object:
        return None if self.data is None else self.data.value

    def tagged(self, tag: CommonTag) -> Sequence[Element]:
        return self._by_tag.get(tag, ())

    @cached_property
    def _by_tag(self) -> dict[object, list[Element]]:
        found: dict[object, list[Element]] = defaultdict(list)
        for element in () if self.element is None else self.element.iter(*_COMMON_TAGS):
            found[element.tag].append(element)
        return found

    @cached_property
    def styles(self) -> Styles | None:
        if self.kind != "html" or self.element is None:
            return None
        return Styles(self.element, self.tagged("style"))

    @cached_property
    def encoding(self) -> str:
        """The Python codec that the page was decoded with."""
        return html_encoding(charset_header(self.page, self._given_encoding), self.page.body)

    @cached_property
    def is_misencoded(self) -> bool:
        """Whether decoding had to replace bytes."""
        try:
            self.page.body.decode(self.encoding)
        except (UnicodeError, LookupError):
            return True
        return False

    @cached_property
    def base_url(self) -> str:
        """The page's URL, or the first `<base href>` of an HTML page."""
        for base in self.tagged("base") if self.kind == "html" else ():
            href = base.get("href")
            if href is not None and next(base.iterancestors("template", "svg"), None) is None:
                return self._rebased(self.page.url, href)
        return self.page.url

    def base_url_of(self, element: Element | None) -> str:
        """What links in the element count from. In XML, each `xml:base` around it builds on the one before."""
        if self.kind != "xml" or element is None or not self._has_xml_base:
            return self.base_url
        return reduce(self._rebased, _XML_BASES(element), self.base_url)

    @cached_property
    def _has_xml_base(self) -> bool:
        return bool(self.query("boolean(//@xml:base)") == ["true"])

    def _rebased(self, url: str, base: str) -> str:
        """A base that no link could count from is ignored, as browsers do."""
        try:
            rebased = self.resolve(url, base.strip())
        except ValueError:
            return url
        return url if rebased.lower().startswith(("data:", "javascript:")) else rebased

    def resolve(self, base: str, link: str) -> str:
        """The URL that a browser would open for a link on this page. It may raise ValueError if there is none."""
        if self.page.legacy_links:
            return urljoin(base, link)
        return resolve(base, link, "utf-8" if link.isascii() or self.kind != "html" else self.encoding)


def _language(root: Element) -> str | None:
    """The page's `lang`, or else its Content-Language meta tag."""
    if lang := root.get("lang") or root.get("xml:lang"):
        return lang
    for tag in root.iterfind("head/meta[@http-equiv]"):
        if tag.get("http-equiv", "").lower() == "content-language":
            return tag.get("content")
    return None
