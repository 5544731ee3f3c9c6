"""Microdata in the shape of JSON-LD.

Importing extruct takes a quarter of a second, so import this module only for a page that has microdata.
"""

from typing import Any

from extruct.w3cmicrodata import MicrodataExtractor

from scrapegate.page.markup import Element
from scrapegate.page.markup.queries import query
from scrapegate.page.markup.schema import MicrodataValue
from scrapegate.page.markup.visible import TextFilter

# By the standard a link's value is its address, but sites mean its caption by these.
_CAPTIONS = ("name", "brand", "manufacturer", "author", "headline", "title", "price", "sku")
_ITEMS, _PROPERTIES = "descendant-or-self::*/@itemscope/..", "descendant::*/@itemprop/.."


class _Extractor(MicrodataExtractor):  # type: ignore[misc]
    """extruct's reading of the standard, in linear time, keeping the element behind each value."""

    def __init__(self, text_filter: TextFilter) -> None:
        super().__init__(strict=True)
        self._text_filter = text_filter
        self._properties: dict[Element, list[Element]] = {}

    def _build_itemids(self, document: Element) -> None:
        return None

    def get_docid(self, node: Element, itemids: None) -> Element:
        return node

    def _xp_item(self, top: Element) -> list[Element]:
        """The items in an element. Their properties are found on the way, in one search for them all."""
        items: dict[Element, list[Element]] = {item: [] for item in query(top, _ITEMS)}
        # For an element, the properties of the nearest item at or above it.
        nearest: dict[Element | None, list[Element]] = {top.getparent(): []}
        nearest.update(items.items())
        for element in query(top, _PROPERTIES):
            between, above = [], element.getparent()
            while above is not None and above not in nearest:
                between.append(above)
                above = above.getparent()
            nearest.update(dict.fromkeys(between, nearest[above]))
            nearest[above].append(element)
        self._properties |= items
        return list(items)

    def _xp_prop(self, item: Element) -> list[Element]:
        if item not in self._properties:  # An `itemref` has led outside a listing's item.
            self._xp_item(item)
        return self._properties[item]

    def _extract_textContent(self, node: Element) -> str:
        return ""  # `MicrodataValue` reads it on demand

    def _extract_property_value(self, node: Element, *args: Any, **options: Any) -> object:
        if node.get("itemscope") is None and (content := node.get("content")):
            return MicrodataValue(content, node, True, self._text_filter)  # sites put `content` on any tag
        if node.tag == "a" and node.get("itemscope") is None and node.get("itemprop") in _CAPTIONS:
            return MicrodataValue("", node, False, self._text_filter)
        try:
            value = super()._extract_property_value(node, *args, **options)
        except ValueError:  # a link that is no URL
            value = node.get("href") or node.get("src") or ""
        if not isinstance(value, str):
            return value
        typed = bool(value) and node.tag in ("meta", "link", "data", "meter", "time")
        return MicrodataValue(value, node, typed, self._text_filter)


def read_microdata(top: Element, base_url: str, text_filter: TextFilter) -> list[object]:
    return [_reshaped(item) for item in _Extractor(text_filter).extract_items(top, base_url)]


def _reshaped(item: Any) -> object:
    if not isinstance(item, dict):
        return item
    properties = {name: list(map(_reshaped, values)) for name, values in item.get("properties", {}).items()}
    return {f"@{key}": item[key] for key in ("type", "id", "value") if key in item} | properties
