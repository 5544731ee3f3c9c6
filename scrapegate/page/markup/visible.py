"""The text that a reader sees in an element."""

import html
import re
import unicodedata
from collections.abc import Sequence

from lxml import etree
from msgspec import Struct
from msgspec.structs import replace

from scrapegate.page.markup import Element
from scrapegate.page.markup.names import NameMatcher
from scrapegate.page.markup.styles import Styles, Visibility
from scrapegate.values.text import clean

BLOCKS = frozenset(
    "address article aside blockquote body br button caption dd details div dl dt fieldset figcaption figure "  # noqa: SIM905
    "footer form h1 h2 h3 h4 h5 h6 header hr li main nav ol option p pre section summary table tbody td "
    "tfoot th thead tr ul".split()
)
NOT_TEXT = frozenset(("script", "style", "template", "title", "iframe", "datalist", "rp", "rt"))

MAX_NESTED_MATCHES = 500

_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7}|#[xX][0-9a-fA-F]{1,6}|\w{2,31});")
_MARKUP = re.compile(r"</(?:p|div|span|li|b|i|em|strong|a|h\d|sup|td)>|<br\s*/?>", re.IGNORECASE)
# Only HTML's own tags count, so that `Vec<T>` and `<think>a</think>` stay as they are.
_TAG = re.compile(
    rf"{_MARKUP.pattern}|</(?:u|sub|small|mark|code|pre|font|blockquote)>|<(?:p|hr|li|img)(?: [^<>]*)?/?>",
    re.IGNORECASE,
)
_SUPERSCRIPTS = str.maketrans("0123456789", "⁰¹²³⁴⁵⁶⁷⁸⁹")
_CENTS_CLASS = re.compile(r"cents?\b|fraction|decimal|penn(?:y|ies)|pence|\bsup", re.IGNORECASE)


class TextFilter(Struct, frozen=True):
    """Which of a page's text an anchor sees: plain text, or only `struck` text, and perhaps `hidden` too."""

    # None for XML, which has no styles.
    styles: Styles | None
    struck: bool = False
    hidden: bool = False
    # Inner elements with such a name are left out of a text.
    unwanted: NameMatcher | None = None
    offscreen: bool = False
    # What stands around each block, and in place of struck-out text.
    gap: str = " "

    def excludes(self, element: Element) -> str:
        """Why the filter leaves out the element's own text, or an empty string."""
        visibility = self.styles.inherited(element) if self.styles else Visibility.PLAIN
        if visibility is Visibility.HIDDEN and not self.hidden:
            return "hidden"
        if self.struck != (visibility is Visibility.STRUCK):
            return "not struck out" if self.struck else "struck out"
        return ""

    def text(self, element: Element) -> str:
        """The element's text, with a space around each block. Whitespace is not yet collapsed."""
        if self.styles is None:
            return " ".join(element.itertext())
        if not len(element):
            return "" if self.excludes(element) else element.text or ""
        parts: list[str] = []
        self.write(element, parts)
        text = "".join(parts)
        # Text for screen readers mostly repeats or explains what is shown, so it counts only by itself.
        return text if text.strip() or self.offscreen else replace(self, offscreen=True).text(element)

    def write(self, top: Element, parts: list[str]) -> None:
        """Append the element's text, without its tail, to the text so far."""
        assert self.styles is not None
        visibility = self.styles.inherited(top)
        if (visibility is Visibility.HIDDEN and not self.hidden) or (
            visibility is Visibility.STRUCK and not self.struck
        ):
            return
        seen = [not self.struck or visibility is Visibility.STRUCK]
        walk = etree.iterwalk(top, events=("start", "end"))
        for event, element in walk:
            tag = element.tag
            if event == "end":
                if not seen.pop() or tag in BLOCKS:
                    parts.append(self.gap)
                if seen[-1] and element is not top and (tail := element.tail):
                    parts.append(_set_apart(element, tail, parts) if parts and tail[0].isdecimal() else tail)
                continue
            visibility = Visibility.PLAIN if element is top else self.styles.own(element)
            if element is not top and self.skips(element, visibility):
                walk.skip_subtree()
                seen.append(visibility is not Visibility.STRUCK)
                continue
            seen.append(seen[-1] or visibility is Visibility.STRUCK)
            if tag in BLOCKS or visibility is Visibility.STRUCK:
                parts.append(self.gap)
            if tag == "sup" and seen[-1] and (digits := "".join(element.itertext()).strip()).isdecimal():
                parts.append(digits.translate(_SUPERSCRIPTS))
                walk.skip_subtree()
            elif seen[-1] and (text := element.text):
                parts.append(_set_apart(element, text, parts) if parts and text[0].isdecimal() else text)

    def skips(self, element: Element, visibility: Visibility) -> bool:
        """Whether an inner element is left out, with all that it holds."""
        if (
            visibility
            and not {
                Visibility.OFFSCREEN: self.offscreen,
                Visibility.STRUCK: self.struck,
                Visibility.HIDDEN: self.hidden,
            }[visibility]
        ):
            return True
        if element.tag in NOT_TEXT or (element.tag == "option" and element.get("selected") is None):
            return True
        return self.unwanted is not None and self.unwanted.covers(element)


def _set_apart(element: Element, digits: str, before: list[str]) -> str:
    """Keeps `$24<small>99</small>` and `<b class=old>30</b><b class=new>24</b>` from becoming one number."""
    if not before[-1][-1:].isdecimal():
        return digits
    classes = element.get("class", "")
    if re.match(r"\d\d(?![\d.,])", digits) and (element.tag == "small" or _CENTS_CLASS.search(classes)):
        return digits[:2].translate(_SUPERSCRIPTS) + digits[2:]
    # Editors split a plain number over bare spans, and there it stays whole.
    in_a_price = any(unicodedata.category(sign) == "Sc" for sign in "".join(before[-2:])[-12:] + digits[:12])
    return f" {digits}" if classes or in_a_price or element.tag == "sup" else digits


def refuse_nesting(found: Sequence[object]) -> None:
    """Raises RecursionError for matches that lie hundreds deep in each other, whose texts take quadratic time."""
    if len(found) > MAX_NESTED_MATCHES:
        elements = [each for each in found if isinstance(each, etree._Element)]
        among = set(elements)
        if any(len(among.intersection(each.iterancestors())) > MAX_NESTED_MATCHES for each in elements[::50]):
            raise RecursionError


def describe(element: Element) -> str:
    """A short name for evidence, such as `span#price` or `p.stock.low`."""
    tag = str(element.tag)
    if identifier := element.get("id"):
        return f"{tag}#{identifier[:60]}"
    classes = element.get("class")
    return ".".join([tag, *classes[:60].split()]) if classes else tag


def plain_text(text: str) -> str:
    """Removes the HTML entities and tags that sites put in JSON-LD texts."""
    if "&" in text:
        text = _ENTITY.sub(lambda entity: html.unescape(f"&{entity[1]};"), text)
    return _rendered(text) if "<" in text and _MARKUP.search(text) else text


def stripped_html(text: str) -> str:
    """What a browser shows for a text that is HTML, or escaped HTML. In `<p>&lt;b&gt;</p>` the `<b>` is text."""
    if _TAG.search(text):
        return _rendered(text)
    return _rendered(markup) if _TAG.search(markup := html.unescape(text)) else plain_text(text)


def _rendered(markup: str) -> str:
    root = etree.HTML(f"<div>{clean(markup)}")
    return TextFilter(Styles(root, root.iter("style"))).text(root)


def is_footnote(link: Element) -> bool:
    return link.get("href", "").startswith("#") and bool(link.xpath("parent::sup|sup"))
