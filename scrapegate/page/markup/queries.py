"""CSS and XPath, compiled once."""

import re
from functools import lru_cache
from typing import Any

from cssselect import GenericTranslator, HTMLTranslator, SelectorError, parse
from cssselect.parser import Attrib, Class, CombinedSelector, FunctionalPseudoElement, Hash, Selector, Tree
from lxml import etree

from scrapegate.page.markup import Element

QUOTED = re.compile(r""""[^"]*"|'[^']*'""")
REASON = re.compile(r"\s/\*\s+(\w.*?)\s*\*/\s*$", re.DOTALL)

_XPATH_SIGN = re.compile(
    r"^\s*(?:[(@]|\.\.?\s*$|[\w-]+\()|\[\s*(?:@|\d|[\w-]+\()|^[^\[]*(?<!\\)/|\]/|::(?!attr|text)\w+\["
)
_AXIS = re.compile(
    r"\s*(?:self|parent|child|(?:ancestor|descendant)(?:-or-self)?|(?:following|preceding)(?:-sibling)?)::"
)
_PREFIX = re.compile(r"([A-Za-z_][\w.-]*):(?=[A-Za-z_*])")
# A step such as `div[@id="a"]`, whose one condition cannot depend on the element's place among its siblings.
_UNPLACED_STEP = (
    rf"""(?:[\w-]+|\*)\[(?:@[\w-]+\s*(?:=\s*(?:{QUOTED.pattern}))?"""
    rf"""|(?:contains|starts-with|not)\((?:{QUOTED.pattern}|[^][()"'])*\))\](?!\s*\[)"""
)
_FROM_THE_TOP = re.compile(rf"{QUOTED.pattern}|((?:^|\|)[\s(]*)//(?=({_UNPLACED_STEP})?)")
_NAMESPACES = {"re": "http://exslt.org/regular-expressions", "xml": "http://www.w3.org/XML/1998/namespace"}


def is_xpath(selector: str) -> bool:
    return bool(_XPATH_SIGN.search(QUOTED.sub("''", REASON.sub("", selector))) or _AXIS.match(selector))


def query(element: Element, selector: str, xml: bool = False, xpath: bool = False) -> list[Any]:
    """The elements and strings that the selector finds in `element`. A string knows its `getparent()`."""
    found = compile_selector(selector, xml, xpath)(element)
    if isinstance(found, list):
        return found
    if isinstance(found, float):  # count() and the like
        return [f"{found:.15g}"] if found == found else []
    return [str(found).lower() if isinstance(found, bool) else found]


@lru_cache(maxsize=4096)
def compile_selector(selector: str, xml: bool = False, xpath: bool = False) -> etree.XPath:
    """Raises ValueError for a selector that is neither CSS nor XPath."""
    selector = REASON.sub("", selector)
    xpath = xpath or is_xpath(selector)
    try:
        if xpath:
            expression = _FROM_THE_TOP.sub(_from_the_element, selector)
        else:
            expression = " | ".join(_translate(part, xml) for part in parse(selector))
        prefixes = {prefix: prefix for prefix in _PREFIX.findall(QUOTED.sub("", expression))}
        return etree.XPath(expression, namespaces=prefixes | _NAMESPACES, regexp="re" in prefixes)
    except (SelectorError, etree.XPathError) as error:
        raise ValueError(f"{selector!r} is not valid {'XPath' if xpath else 'CSS'}: {error}.") from error


def _from_the_element(start: re.Match[str]) -> str:
    """Inside an item, `//h3` means the item's own headings and not those of the whole page."""
    if start[1] is None:
        return start[0]
    # The element, or for the root the document above it, so that `//html` and `//rss` still match.
    top = "(. | parent::node()[not(self::*)])[1]"
    # For `//` before a condition, libxml2 first lists every node and then searches the children of each.
    return f"{start[1]}{top}{'/descendant::' if start[2] else '//'}"


def _translate(selector: Selector, xml: bool) -> str:
    translator = GenericTranslator() if xml else HTMLTranslator()
    path = str(translator.xpath(selector.parsed_tree))
    attribute = _needed_attribute(selector.parsed_tree) if path.startswith("*[") else None
    # libxml2 walks the attribute axis twice as fast as it evaluates a predicate on every element.
    path = f"descendant-or-self::*/{attribute}/parent::{path}" if attribute else f"descendant-or-self::{path}"
    match selector.pseudo_element:
        case None:
            return path
        case "text":
            return f"{path}/text()"
        case FunctionalPseudoElement(name="attr", arguments=[argument]) if argument.value:
            name = argument.value if xml else argument.value.lower()
            if re.fullmatch(r"[A-Za-z_][\w.-]*", name):
                return f"{path}/@{name}"
            return f"{path}/@*[name() = {translator.xpath_literal(name)}]"
    raise SelectorError("the only pseudo-elements are ::text and ::attr(name)")


def _needed_attribute(tree: Tree) -> str | None:
    """An attribute that the selector's first element must have, as an XPath step."""
    while isinstance(tree, CombinedSelector):
        tree = tree.selector
    while not isinstance(tree, Class | Hash | Attrib):
        if (inner := getattr(tree, "selector", None)) is None:
            return None
        tree = inner
    literal = GenericTranslator.xpath_literal
    if isinstance(tree, Class):
        return f"@class[contains(., {literal(tree.class_name)})]"
    if isinstance(tree, Hash):
        return f"@id[. = {literal(tree.id)}]"
    if tree.operator == "!=" or tree.namespace or not re.fullmatch(r"[a-z][a-z0-9_-]*", tree.attrib):
        return None
    if tree.value is None or getattr(tree, "flag", None):
        return f"@{tree.attrib}"
    return f"@{tree.attrib}[contains(., {literal(tree.value.value or '')})]"
