"""A page as a flat list of its texts and their places, named in ways that survive the site's next build."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from scrapegate.page.document import Document
from scrapegate.page.files.document import TableDocument
from scrapegate.page.jsonpath import JsonNode
from scrapegate.page.markup import Element
from scrapegate.page.markup.styles import Styles, Visibility
from scrapegate.repair.diff.noise import is_noisy, masked
from scrapegate.repair.suggest.embedded import embedded_json
from scrapegate.repair.suggest.naming import stable_part
from scrapegate.values.text import clean

PagePart = Literal["data", "markup"]

_UNSEEN = frozenset(("script", "style", "svg", "noscript"))
_NAMING = re.compile(r"itemprop|name|property|rel|data-(?:test|qa|cy|e2e)[a-z-]*")
_CONTENT_ATTRIBUTE = re.compile(
    r"href|src|alt|title|content|value|datetime|lang|disabled|data-(?!v-|react)[\w-]+"
)
_VISIBILITY_SUFFIXES = {Visibility.HIDDEN: ":hidden", Visibility.STRUCK: ":struck"}
_IDENTIFYING = ("@type", "sku", "id", "key", "name", "label")


class OutlineEntry(NamedTuple):
    part: PagePart
    # The nearest named ancestor, or the script that holds the data.
    within: str
    # The element with its attribute, or the path.
    name: str
    # Empty for a named element with no text of its own.
    text: str


def outline(document: Document) -> list[OutlineEntry]:
    if isinstance(document, TableDocument):  # its cells are compared as fields
        return [
            OutlineEntry("data", table.sheet, table.column_name(column), name)
            for table in document.tables
            for column, name in enumerate(table.names)
            if name
        ]
    if (root := document.root) is None:
        return list(_data("", document.json))
    entries = [
        entry
        for piece in embedded_json(root)
        for entry in _data(masked(piece.name) or piece.kind, piece.value)
    ]
    return entries + list(_markup(root, document.styles))


def _data(within: str, top: object) -> Iterator[OutlineEntry]:
    """The entries of a JSON value. Array members go by type or id, so that an insertion is one change."""
    pending = [(_identity(top, _IDENTIFYING[:1]), top)]
    while pending:
        path, value = pending.pop()
        if isinstance(value, list):
            pending += [(path + (_identity(each, _IDENTIFYING) or "[]"), each) for each in reversed(value)]
        elif isinstance(value, dict):
            members = ((masked(str(key)), each) for key, each in reversed(value.items()))
            pending += [
                (f"{path[-300:]}.{key}", each)
                for key, each in members
                if not is_noisy(key) and key != "@context"
            ]
        else:
            text = clean(value) if isinstance(value, str) else str(value).lower().replace("none", "null")
            yield OutlineEntry("data", within, path.lstrip(".") or "$", masked(text) or '""')


def _identity(value: object, keys: tuple[str, ...]) -> str:
    for key in keys:
        if isinstance(mark := JsonNode(value).get(key), str | int):
            return f"[{masked(clean(str(mark)))[:40]}]"
    return ""


def _markup(root: Element, styles: Styles | None) -> Iterator[OutlineEntry]:
    pending = [(root, "", "")]
    while pending:
        element, within, caption = pending.pop()
        tag = str(element.tag)
        if styles and (tag in _UNSEEN or (tag == "link" and element.get("rel") not in ("canonical", "next"))):
            continue
        if is_noisy(element.get("name", "")):
            continue
        marks = _marks(element) + (_VISIBILITY_SUFFIXES.get(styles.own(element), "") if styles else "")
        name = tag + marks + (f"({caption})" if caption else "")
        text = clean(" ".join([element.text or "", *(child.tail or "" for child in element)]))
        if text or marks:
            yield OutlineEntry("markup", within, name, masked(text))
        for attribute, written in element.items():
            is_content = styles is None or _CONTENT_ATTRIBUTE.fullmatch(attribute)
            if is_content and not (
                is_noisy(attribute) or _NAMING.fullmatch(attribute) or written[:2] in ('{"', "[{")
            ):
                yield OutlineEntry("markup", within, f"{name} @{attribute}", masked(clean(written)) or '""')
        inside = (
            name if (marks or caption or styles is None) and tag not in ("html", "head", "body") else within
        )
        pending += [(child, inside, _caption(child)) for child in reversed(element)]


def _marks(element: Element) -> str:
    marks = ""
    for attribute, written in element.items():
        if attribute in ("id", "class"):
            sign = "#" if attribute == "id" else "."
            marks += "".join(sign + name for name in sorted(set(map(stable_part, written.split()))) if name)
        elif _NAMING.fullmatch(attribute):
            marks += f"[{attribute}={masked(clean(written))[:40]}]"
    return marks


def _caption(element: Element) -> str:
    """A cell's label, which is part of its name so that two values that swap places are two changes."""
    before = element.getprevious() if element.tag in ("td", "dd") else None
    if before is None or before.tag not in ("th", "dt", "td"):
        return ""
    row = element.getparent()
    label = before if element.tag == "dd" or row is None else row[0]
    return masked(clean("".join(label.itertext())[:200]))[:30]
