"""`items:`, which says where a response holds many records."""

import re
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator, ValidationInfo

from scrapegate.anchors.base import KINDS, Anchor, Names, to_anchor
from scrapegate.anchors.elements import CssAnchor
from scrapegate.anchors.selector_checks import check_selector
from scrapegate.config.section import Section

_ROW = re.compile(r"\btr\b|row|table|tbody", re.IGNORECASE)
_MARKUP_ONLY = re.compile(r"^(?:[#/]|\.[a-zA-Z/]|(?:a|article|div|li|section|span|ul)\b)|[>#]")


class TableRows(Section):
    """The data rows of every table that has this header, or any of these."""

    table: Names
    # The sheets of a workbook that are read, hidden or not. By default, all the visible ones.
    sheet: Names | None = None


def _validate(given: object, info: ValidationInfo) -> str | TableRows | Anchor:
    if isinstance(given, str):
        return check_selector(given)
    if isinstance(given, dict) and isinstance(given.get("table"), dict):
        raise ValueError("`table` takes one of the table's headers. Write it like {table: Health board}.")
    if isinstance(given, TableRows) or (isinstance(given, dict) and "table" in given):
        return TableRows.model_validate(given)
    kinds = [kind for kind, anchor_class in KINDS.items() if anchor_class.finds_items]
    if isinstance(given, Anchor) or (isinstance(given, dict) and any(kind in given for kind in kinds)):
        return to_anchor(given, info)
    raise ValueError(
        f"{given!r} finds no items. Write a selector, a JSON path, {{table: HEADER}}, "
        f"or an anchor of one of these kinds: {', '.join(kinds)}."
    )


def may_have_columns(items: "Items | None") -> bool:
    """Whether these items could be table rows or JSON objects. A bare word may be a tag or a key."""
    if isinstance(items, CssAnchor) and not items.path:
        return bool(_ROW.search(items.target))
    if isinstance(items, str):
        return bool(_ROW.search(items)) or not _MARKUP_ONLY.search(items)
    return items is not None


def in_no_item(field: str) -> str:
    """The advice for a field that none of the `detail_items` has."""
    return (
        f"None of the `detail_items` has {field}. If it stands elsewhere on the page, give it `scope: page`, "
        "or if it is on the listing, `from: listing`."
    )


def _dump(items: str | Section) -> Any:
    return items if isinstance(items, str) else items.model_dump(mode="json", exclude_none=True)


Items = Annotated[str | TableRows | Anchor, PlainValidator(_validate), PlainSerializer(_dump)]
