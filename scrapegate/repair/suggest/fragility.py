"""Judges from an anchor's form how likely it is to misread other pages: 0 for a name that says what it holds.

Each `STEP` is a class of its own: named for the field; named for something else; found by position or chance.
Smaller amounts order the anchors within a class.
"""

import re

from scrapegate.repair.suggest.naming import affinity
from scrapegate.repair.suggest.trials import AnchorDraft, FieldDefinition

STEP = 10
BY_CHANCE = 2 * STEP

_PLACES = ("jsonld", "microdata", "meta", "state", "json", "path", "css", "column", "url", "label")
# What each form adds, by the anchor's key and a regex on its value.
_FORMS = [
    (key, re.compile(form), cost)
    for key, form, cost in (
        ("url", "", STEP + 5),
        ("css", r"\[href", STEP + 1),
        ("css", r" \+ ", STEP),
        ("css", r"^(?!h1$|#[\w-]+$|\[itemprop|\[data-)", 1),  # related items have the same classes
        ("css", r"::", 1),
        ("css", r"::text|::attr\((?:title|alt|aria-label)\)", 1),
        ("css", r"(?:^| )title$", 4),  # other values and the site's name stand in it too
        ("heading", "", 2),
        ("pattern", "", 3),
        ("state", "", 1),
        ("meta", "", 1),  # written for other sites to show, so often shortened or branded
        # These describe the page or its media. Its subject, such as a Recipe or a Product, has another type.
        ("jsonld", r"^(?:Web\w+|\w*Article|BlogPosting|\w+Object|CreativeWork\w*)\.", 1),
    )
]
# Names that a price has only outside a sale, or only in one.
_USUAL_PRICE = re.compile(
    r"regular|base|normal|list|retail|market|msrp|rrp|compare|\bold|\bwas", re.IGNORECASE
)
_SALE_PRICE = re.compile(r"special|sale", re.IGNORECASE)
# The letters in a drafted regex that are no word of the page: escapes, classes, and a shape's own alternatives.
_SYNTAX = re.compile(r"\\[a-zA-Z]|(?<!\\)\[[^]]*\]|\|\w+|\(\?:and ")
_ENDS_UNNAMED = re.compile(
    r"(?:^| )(?!h\d|time|title|address)[a-z]+(?:\[(?:size|color|align)=.*\])?(?:::text)?$"
)


def _place(anchor: AnchorDraft) -> str:
    return " ".join(str(anchor[key]) for key in _PLACES if key in anchor)


def naming(field: FieldDefinition, anchor: AnchorDraft) -> int:
    """How well the place that the anchor reads is named for the field."""
    place = "heading" if "heading" in anchor else re.sub(r"\bh\d\b(?! \+)", "heading", _place(anchor))
    return affinity(field.name, place)


def fragility(field: FieldDefinition, anchor: AnchorDraft) -> int:
    written, kind = anchor.get("match") or anchor.get("pattern") or "", field.base.element_type
    is_bare = bool(_ENDS_UNNAMED.search(anchor.get("css", "")))
    # A currency sign says as much as the word would.
    words = " ".join(regex_words(anchor)) + (" price" if "$£" in written and not is_bare else "")
    cost = len(anchor) - 1  # one for each option
    cost += sum(added for key, form, added in _FORMS if key in anchor and form.search(str(anchor[key])))
    if not kind.is_link and re.search(r"::attr\((?:href|src)\)$", anchor.get("css", "")):
        cost += STEP + 5  # a link's parameter
    if written and kind.is_prose:
        cost += 2  # a text has no shape by which a wrong cut would show
    if kind.is_price:
        cost += 5 * bool(_USUAL_PRICE.search(_place(anchor))) + 2 * bool(_SALE_PRICE.search(_place(anchor)))
    if naming(field, anchor):
        return cost + 2 * is_bare
    if affinity(field.name, words):
        return cost + 3 + 3 * is_bare
    is_cut_by_position = bool(written) and not words and "label" not in anchor
    return cost + STEP + STEP * (is_bare or is_cut_by_position)


def regex_words(anchor: AnchorDraft) -> list[str]:
    """The words of the page that the anchor's regex is built on."""
    regex = anchor.get("match") or anchor.get("pattern") or ""
    return re.findall(r"[^\W\d_]{2,}", _SYNTAX.sub(" ", regex))
