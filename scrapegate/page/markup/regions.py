"""Tells a page's main content from what stands around it: the site's frame, sidebars, the cart and other products.

Many shops have no `main` or `aside`, and many put their buy box in one. So a region is judged by its names, by
what it holds, and by where it stands from a landmark of the main content, such as the heading.
"""

import re
from collections.abc import Container
from itertools import chain, islice, takewhile

import regex

from scrapegate.page.markup import Element
from scrapegate.page.markup.names import name_matcher
from scrapegate.page.markup.visible import NOT_TEXT, describe

# `has-sidebar` and `product-sidebar` are names of the main content.
_NOT_OF_CONTENT = r"^(?!.*\b(?:has|with|no|product|pdp|content)\b)"
_FRAME = name_matcher(
    (
        r"^(?:(?:site|page|main|top|global) ?)?(?:header$|footer|nav$|navbar$)",
        rf"{_NOT_OF_CONTENT}.*\b(?:top ?bar|masthead|announcement|breadcrumb)",
    )
)
_SIDEBAR = name_matcher(
    (
        rf"""(?x){_NOT_OF_CONTENT} (?: aside$ | .*\b(?: side\ ?(?:bar|box|menu)
        | (?:col|column)\ ?(?:left|right|one|two)$ | (?:left|right)\ ?(?:col|column|bar|menu)$ ) )""",
    )
)
_CART = name_matcher((r"^(?!.*\b(?:add|to|product|buy)\b).*(?:cart|basket|warenkorb|panier)\b",))
_SUBJECT = name_matcher((r"^(?:article|product|product (?:page|details?|view|info|main|single))$",))
OTHER_PRODUCTS = re.compile(
    r"(?:our |top )?(?:best ?sellers|specials|what'?s new|(?:related|similar|featured|popular|new) (?:products|items))"
    r"|you (?:may|might) also|customers (?:also|who)|recently viewed|top sellers|meilleures ventes|produits similaires"
    r"|ähnliche (?:produkte|artikel)|(?:productos|produtos) relacionados|(?:похожие|популярные) товары|хиты продаж"
    r"|sản phẩm (?:liên quan|nổi bật|bán chạy|cùng loại|tương tự|đã xem)|có thể bạn",
    re.IGNORECASE,
)
_BUYING = re.compile(
    r"(?:add|\bto|\bin)[\W_]*(?:to|my|den|de)?[\W_]*(?:cart|bag|basket|warenkorb|winkelwagen)|\bbuy|\bqty|quantity"
    r"|cart/add|kaufen|ajouter|acheter|añadir|agregar|comprar|aggiungi|acquista|koszyka|košíku|купить|в корзину"
    r"|sepete|\bmua\b|vào giỏ|カートに|加入购物车"
)
_QUANTITY = re.compile(r"^(?!.*hidden).*(?:\bqty|quantity)", re.IGNORECASE)
_CART_WORDS = re.compile(r"total|summe|check ?out|\d items?\b|(?:your|my) (?:cart|bag|basket)|cart:", re.I)
# What a buy box links to.
_NOT_A_PRODUCT = re.compile(
    r"^(?:#|javascript:|mailto:|tel:|\?)|\.(?:jpe?g|png|webp|gif|pdf)\b|review|rating|comment"
    r"|\b(?:brand|manufacturer|vendor|seller|mar[ckq]u?[ae]|hersteller|author|categor|tag|ship|versand|deliver)",
    re.IGNORECASE,
)
_NO_EXTRA = re.compile(r"compar|vergleich|wish|toggle|\b(?:vat|tax)\b", re.IGNORECASE)
_AMOUNT = regex.compile(r"\p{Sc} ?\d|\d ?[\p{Sc}đ円元원]|\d[.,]\d\d\b")

# How far above a price its card may begin, and how many characters a card has beside its links.
CARD_DEPTH = 8
_CARD_TEXT = 80
_EXTRA_DEPTH = 4
# A column with this many links is the site's navigation.
_MENU_LINKS = 4
# How much of a region is looked at.
_MAX_COLUMNS, _MAX_CONTROLS, _MAX_ELEMENTS, _CONTROL_TEXT = 12, 40, 500, 80


def why_outside(element: Element, frame: Container[Element]) -> str:
    """Where the element stands, if that is outside the main content. Otherwise an empty string.

    `frame` is the landmarks of the main content, with their ancestors.
    """
    branch = list(takewhile(lambda each: each not in frame, (element, *element.iterancestors())))
    if not branch or (shared := branch[-1].getparent()) is None:
        return ""
    top = branch[-1]
    own = next((child for child in shared if child in frame), None)
    precedes = own is not None and shared.index(top) < shared.index(own)
    is_in_content = _is_in_content(top)
    for box in branch:
        if OTHER_PRODUCTS.match(_text(box, 20)):
            return f"in {describe(box)}, which is about other products"
        if _is_site_s(box):
            return f"in {describe(box)}, beside the main content"
        if _CART.covers(box) and not sells(box) and (precedes or _CART_WORDS.search(_text(box))):
            return f"in {describe(box)}, the shopping cart"
        if not is_in_content and _has_rival(box, frame):
            return f"in {describe(box)}, beside another column with a heading and a price"
    if (extra := _extra_around(branch)) is not None:
        return f"in {describe(extra)}, an extra with a checkbox"
    if (card := _card_around(branch)) is not None:
        return f"in {describe(card)}, which links to another item"
    if own is not None and not is_in_content and _is_another_column(top, own, precedes):
        return f"in {describe(top)}, beside the main content"
    return ""


def is_around_content(element: Element) -> bool:
    """Whether the element is in a named part of the site's frame, or in a sidebar."""
    return any(map(_is_site_s, boxes_around(element)))


def is_buy_box_of(box: Element, heading: Element) -> bool:
    """Whether the box begins with the heading, soon shows an amount, and has a control for buying."""
    start = _text(box, 300)
    return start.startswith(_text(heading)) and bool(_AMOUNT.search(start)) and sells(box)


def begins_a_product_s_box(line: Element) -> bool:
    """Whether the line begins a box that has an amount and a control for buying, and nothing of another product."""
    box = next(filter(sells, boxes_around(line)[1:CARD_DEPTH]), None)
    if box is None or not (text := _text(box)).startswith(_text(line)):
        return False
    return bool(_AMOUNT.search(text)) and not (
        OTHER_PRODUCTS.search(text) or any(map(_is_an_item_s, box.iter("a")))
    )


def _is_an_item_s(link: Element) -> bool:
    return bool(link.get("href")) and not any(map(_NOT_A_PRODUCT.search, link.values()))


def _is_site_s(box: Element) -> bool:
    """The content may have a header or a column of its own, but sites put their sidebars inside `main` too."""
    if not ((is_frame := _FRAME.covers(box)) or _SIDEBAR.covers(box)):
        return False
    around = boxes_around(box)[1:]
    if any(map(_SUBJECT.covers, around)) or (is_frame and any(each.tag == "main" for each in around)):
        return False
    return not sells(box)


def boxes_around(element: Element) -> list[Element]:
    """The element and its ancestors, short of the body, whose names are about the whole page."""
    return [each for each in (element, *element.iterancestors()) if each.tag not in ("body", "html")]


def _text(box: Element, enough: int = 2000) -> str:
    """The start of the box's text, visible or not."""
    words: list[str] = []
    for each in islice(box.iter(), _MAX_ELEMENTS):
        own = "" if each.tag in NOT_TEXT else each.text or ""
        found = f"{own} {'' if each is box else each.tail or ''}".split()
        words += found
        if (enough := enough - sum(map(len, found))) <= 0:
            break
    return " ".join(words)


def sells(box: Element) -> bool:
    """Whether the box has a control that puts something in the cart."""
    return any(
        _BUYING.search(_purpose(control))
        for control in islice(box.iter("button", "input", "form", "a"), _MAX_CONTROLS)
    )


def _purpose(control: Element) -> str:
    words = " ".join([value[:_CONTROL_TEXT] for value in control.values()])
    return (words if control.tag == "form" else f"{words} {_text(control, _CONTROL_TEXT)}").lower()


def _card_around(branch: list[Element]) -> Element | None:
    """The small box in which a link to another page comes before the first element of `branch`, or wraps it."""
    for inner, box in zip([None, *branch], branch[:CARD_DEPTH], strict=False):
        before = takewhile(lambda child: child is not inner, box if inner is not None else ())  # noqa: B023
        links = [box] if box.tag == "a" else (link for child in before for link in child.iter("a"))
        if any(map(_is_an_item_s, links)):
            unlinked = len(_text(box)) - sum(
                len(_text(link)) for link in islice(box.iter("a"), _MAX_CONTROLS)
            )
            asks_how_many = any(
                _QUANTITY.search(" ".join(each.values())) for each in box.iter("input", "select")
            )
            return box if unlinked <= _CARD_TEXT and not asks_how_many else None
    return None


def _extra_around(branch: list[Element]) -> Element | None:
    """The small box that offers something more, such as an engraving, for a tick."""
    for box in branch[:_EXTRA_DEPTH]:
        ticks = [each for each in islice(box.iter("input"), _MAX_CONTROLS) if each.get("type") == "checkbox"]
        if ticks:
            words = " ".join((text := _text(box, 2 * _CARD_TEXT), *ticks[0].values()))
            return None if len(text) > _CARD_TEXT or _NO_EXTRA.search(words) or sells(box) else box
    return None


def _is_in_content(box: Element) -> bool:
    return any(each.tag == "main" or _SUBJECT.covers(each) for each in boxes_around(box)[1:])


def _has_rival(column: Element, frame: Container[Element]) -> bool:
    """Whether two columns each have a heading and an amount, as under an `h1` that is only the site's name."""

    def has_heading(box: Element) -> bool:
        first = next(box.iterdescendants("h2", "h3", "h4"), None)
        return first is not None and not _AMOUNT.search(_text(first))

    if not has_heading(column) or _is_in_content(column):
        return False
    others = islice(chain(column.itersiblings(preceding=True), column.itersiblings()), _MAX_COLUMNS)
    rivals = (each for each in others if each not in frame and has_heading(each))
    return any(_AMOUNT.search(_text(each)) for each in rivals) and not sells(column)


def _has_main(box: Element) -> bool:
    return next(box.iter("main"), None) is not None


def _is_another_column(column: Element, own: Element, precedes: bool) -> bool:
    """For two unnamed parts of a page's layout, of which `own` has the landmark: whether the other is the site's."""
    if sells(column) or _has_main(column):
        return False
    if _has_main(own):
        return True
    if precedes and len(re.findall(r"[^\W\d]{2,}", _text(column, 200))) > 1:
        return True
    if sells(own) or _AMOUNT.search(text := _text(own)):
        return True
    return len(text) > 200 and len(list(islice(column.iter("a"), _MENU_LINKS))) == _MENU_LINKS
