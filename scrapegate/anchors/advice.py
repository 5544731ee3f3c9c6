"""How to write the anchors that people often write another way."""

from collections.abc import Mapping

_IN_AN_ATTRIBUTE = "For JSON in an attribute, write {css: '[data-item]::attr(data-item)', path: price}."
_NOT_A_MAPPING = {
    "json": f"Write a path, like {{json: data.price}}. {_IN_AN_ATTRIBUTE}",
    "python": "Write the file and the function, like {python: 'hooks.py:read_price'}.",
    "meta": "Write the tag's name or property, like {meta: 'og:title'}.",
    "column": "Write the header, like {column: Cases}. `listing.items: {table: HEADER}` chooses the table.",
}


def misspelling(kind: str, anchor: Mapping[str, object]) -> str:
    """What is wrong and how to write it, or an empty string."""
    target = anchor[kind]
    if kind == "state":
        if isinstance(target, dict) and not {"css", "xpath", "attr", "attribute"}.isdisjoint(target):
            return f"`state` reads a script. {_IN_AN_ATTRIBUTE}"
    elif isinstance(target, dict):
        fix = _NOT_A_MAPPING.get(kind, f"Write options beside it, like {{{kind}: ..., match: ...}}.")
        return f"`{kind}` takes a text, not a mapping. {fix}"
    if kind in ("css", "xpath") and (name := anchor.get("attr") or anchor.get("attribute")):
        ending = f"::attr({name})" if kind == "css" else f"/@{name}"
        return f"an attribute is part of the selector. Write {{{kind}: '{target}{ending}'}}."
    return ""
