"""A response's bytes as an HTML tree, an XML tree or a JSON value."""

import re
import threading
from contextlib import suppress
from typing import Literal

from lxml import etree
from lxml.html.defs import tags
from w3lib.encoding import html_encoding, html_to_unicode, http_content_type_encoding

from scrapegate.errors import UnreadablePage
from scrapegate.page.markup import Element
from scrapegate.page.markup.jsontext import parse_json
from scrapegate.page.markup.limits import check_json_size, check_markup_size
from scrapegate.page.markup.xmltext import with_valid_characters
from scrapegate.page.response import Page

BodyFormat = Literal["html", "xml", "json", "table"]

MAX_PAGE_BYTES = 50 * 2**20
MAX_DEPTH = 2048  # libxml2's, with `huge_tree`

_JSON_START = re.compile(rb"\s*(?:\{\s*[\"}]|\[\s*(?:[\[\]{\"\d-]|true|false|null))")
_XML_START = re.compile(rb"\s*<(?:\?xml|rss\b|feed\b|urlset\b|sitemapindex\b)")
_HTML_ROOT = re.compile(rb"<(?:!doctype\s+)?html[\s>]", re.IGNORECASE)
_FIRST_TAG = re.compile(rb"\s*<(?!html)([A-Za-z_][\w:.]*)[\s>]")
_XML_ENCODING = re.compile(rb"\s*<\?xml[^>]*encoding")
_SCRIPT_GUARD = re.compile(rb"\A\)\]\}',?")  # an API's guard against being run as a script
_BOM = b"\xef\xbb\xbf"


class _Parsers(threading.local):
    def __init__(self) -> None:
        self.html = etree.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True, remove_pis=True)
        self.xml = etree.XMLParser(
            encoding="utf-8",
            huge_tree=True,
            remove_comments=True,
            remove_pis=True,
            resolve_entities="internal",
        )


_parsers = _Parsers()


def parse(page: Page, encoding: str | None = None) -> tuple[BodyFormat, object]:
    """The page's format, with its root element or JSON value. Raises `UnreadablePage` unless all of it parses.

    `encoding` outranks whatever the page declares, except a byte order mark.
    """
    if len(page.body) > MAX_PAGE_BYTES:
        raise UnreadablePage(
            f"the page is too large: its size is {len(page.body):,} bytes, over the limit of 50 MiB"
        )
    body = as_utf8(page, encoding)
    if not body or body.isspace():
        raise UnreadablePage("the page is empty")
    body = body[guard.end() :] if (guard := _SCRIPT_GUARD.match(body)) else body
    head = body[:1024]
    kind = _format(head, page.content_type)
    check_json_size(body)
    if kind == "json":
        return kind, _json(body)
    check_markup_size(body)
    if kind == "xml":
        return kind, _xml(body)
    if "html" not in page.content_type.lower() and _has_a_foreign_root(head):
        with suppress(UnreadablePage):
            return "xml", _xml(body)
    return "html", _html(body)


def charset_header(page: Page, encoding: str | None) -> str:
    """The Content-Type to decode the page by. JSON and XML that declare nothing are UTF-8, by their standards."""
    if not encoding and not http_content_type_encoding(page.content_type):
        head = _SCRIPT_GUARD.sub(b"", page.body[:1024])
        if _format(head, page.content_type) != "html" and not _XML_ENCODING.match(head):
            encoding = "utf-8"
    return f"text/plain; charset={encoding}" if encoding else page.content_type


def _format(head: bytes, content_type: str) -> BodyFormat:
    """Servers mislabel all three formats, so the first bytes outrank the header."""
    media_type = content_type.partition(";")[0].strip().lower()
    if _JSON_START.match(head) or (media_type.endswith("json") and not head.lstrip().startswith(b"<")):
        return "json"
    declared_xml = media_type.endswith("xml") and "html" not in media_type
    return "xml" if (declared_xml or _XML_START.match(head)) and not _HTML_ROOT.search(head) else "html"


def _has_a_foreign_root(head: bytes) -> bool:
    """Whether the first tag, such as `<products>`, is no HTML tag. XML need not declare itself."""
    if not (root := _FIRST_TAG.match(head)):
        return False
    name = root[1].decode().lower()
    return name not in tags and name not in ("main", "picture", "template", "dialog", "search")


def as_utf8(page: Page, encoding: str | None) -> bytes:
    body, content_type = page.body, charset_header(page, encoding)
    # Decoding and encoding again would add two thirds to the parse of a large page.
    if html_encoding(content_type, body) == "utf-8":
        return body.removeprefix(_BOM)
    return html_to_unicode(content_type, body)[1].encode()


def _json(body: bytes) -> object:
    try:
        return parse_json(body)
    except ValueError as error:
        raise UnreadablePage(f"the page is not valid JSON: {error}") from error


def _html(body: bytes) -> Element:
    parser = _parsers.html
    root: Element | None = etree.fromstring(body, parser)
    # After a fatal error lxml returns what it has read so far, as if that were the page.
    for error in parser.error_log.filter_from_fatals():
        raise UnreadablePage(_explain("HTML", error.message))
    if root is None:
        raise UnreadablePage("the page is empty")
    root.extend(list(root.itersiblings()))  # whatever followed </html>
    # Minifiers leave out end tags, and libxml2 then puts each `dd` inside the one before it.
    for entry in list(root.iter("dd", "dt")):
        while len(entry) and entry[-1].tag in ("dd", "dt"):
            entry.addnext(entry[-1])
    return root


def _xml(body: bytes) -> Element:
    try:
        root = etree.fromstring(body.lstrip(), _parsers.xml)
    except etree.XMLSyntaxError:
        try:
            mended = with_valid_characters(body.decode(errors="replace").encode())
            root = etree.fromstring(mended.lstrip(), _parsers.xml)
        except etree.XMLSyntaxError as error:
            raise UnreadablePage(_explain("XML", str(error))) from error
    for title in root.iter("{http://www.w3.org/2005/Atom}title"):
        if title.get("type") == "html" and title.text:  # Atom's mark of a text that is escaped twice
            title.text = "".join(etree.fromstring(f"<p>{title.text}".encode(), _parsers.html).itertext())
    # Selectors then name elements as the file writes them: `loc`, `g:price`.
    for element in root.iter(etree.Element):
        namespace, _, name = str(element.tag).rpartition("}")
        if namespace:
            element.tag = f"{{{element.prefix}}}{name}" if element.prefix else name
    return root


def _explain(language: str, message: str) -> str:
    if "depth" in message:
        return f"the page is nested too deeply: its depth is over the limit of {MAX_DEPTH:,} elements"
    return f"the page is not valid {language}: {message}"
