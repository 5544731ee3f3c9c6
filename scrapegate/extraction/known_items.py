"""Lets a re-parse of many days read a card or table row once, since most are written the same on the next day."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from operator import attrgetter

from lxml import etree

from scrapegate.anchors import Anchor
from scrapegate.anchors.columns import ColumnAnchor, grid_of
from scrapegate.anchors.elements import CssAnchor
from scrapegate.extraction.results import FieldResult
from scrapegate.page.document import Document, Scope
from scrapegate.page.markup import Element
from scrapegate.page.markup.queries import QUOTED, is_xpath
from scrapegate.page.markup.tables import table_of
from scrapegate.source.fields import FieldSpec

Fields = dict[str, FieldResult]
# An item's results, and where the elements that they were read from stand among its own.
_Known = tuple[Fields, list[int]]

# With any of these options, an anchor may look beyond its item.
_OPTIONS = attrgetter(
    "parser", "scope", "near", "not_named", "in_context", "cross_check", "unit_from", "currency_from"
)
# The parts of a selector that look only inside an item, unless that is a cell, though they have one of these signs.
_INWARD = re.compile(rf"{QUOTED.pattern}|~=|::text|::attr\(|:not\(|(?<![\w.#-])t[dh]:nth-[\w-]+\(\d+\)")
_OUTWARD_SIGN = re.compile("[:+~]")


class KnownItems:
    """The items of one source's last day."""

    def __init__(self) -> None:
        self.today: dict[bytes, _Known] = {}
        self.yesterday: dict[bytes, _Known] = {}

    @contextmanager
    def next_day(self) -> Iterator[None]:
        self.today, self.yesterday = {}, self.today
        token = _in_use.set(self)
        try:
            yield
        finally:
            _in_use.reset(token)


_in_use: ContextVar[KnownItems | None] = ContextVar("known_items", default=None)


def read_each(
    document: Document, scopes: list[Scope], specs: Iterable[FieldSpec], read: Callable[[Scope], Fields]
) -> Iterator[Fields]:
    """`read` of each item. Within `KnownItems.next_day`, one that is written as it was yesterday is not read again."""
    known, specs = _in_use.get(), list(specs)
    if not (known and all(map(_looks_only_inside, specs)) and (styles := document.styles)):
        yield from map(read, scopes)
        return
    for scope, name in zip(scopes, _names(document, scopes, specs), strict=True):
        if name is None or scope.element is None:
            yield read(scope)
        elif found := known.yesterday.get(name):
            fields, places = known.today[name] = found
            document.matched += map(list(scope.element.iter()).__getitem__, places)
            yield dict(fields)
        else:
            before, fields = len(document.matched), read(scope)
            is_reusable = all(each.is_reusable for each in fields.values())
            if not (document.timed or styles.depends_on_place) and is_reusable:
                own = {element: place for place, element in enumerate(scope.element.iter())}
                known.today[name] = dict(fields), [own[each] for each in document.matched[before:]]
            yield fields


def _looks_only_inside(spec: FieldSpec) -> bool:
    return not (spec.title or spec.ladder[0]) and all(map(_stays_inside, spec.anchors))


def _stays_inside(anchor: Anchor) -> bool:
    if any(_OPTIONS(anchor)):
        return False
    if type(anchor) is CssAnchor:
        return not (is_xpath(anchor.target) or _OUTWARD_SIGN.search(_INWARD.sub("", anchor.target)))
    return type(anchor) is ColumnAnchor


def _names(document: Document, scopes: list[Scope], specs: list[FieldSpec]) -> Iterator[bytes | None]:
    """For each item, its markup with all else that its results depend on. None if that cannot be told."""
    styles, page = document.styles, document.page
    assert styles
    headers = [each.header for spec in specs for each in spec.anchors if isinstance(each, ColumnAnchor)]
    has_links = any(spec.element_type.is_link for spec in specs)
    links = has_links and (document.base_url, document.encoding, page.legacy_links)
    css = _digest(styles.css.encode())
    settings: dict[Element, bytes] = {}
    for scope in scopes:
        item = scope.element
        if item is None or item.tag in ("td", "th") or (parent := item.getparent()) is None:
            yield None
            continue
        table = table_of(item) if headers and item.tag == "tr" else None
        grid = None if table is None else grid_of(table, scope)
        if parent not in settings:
            columns = grid and (grid.headers(), list(map(grid.columns, headers)))
            above = [each.tag for each in item.iterancestors()], styles.inherited(parent)
            settings[parent] = _digest(repr((document.locale, links, css, above, columns)).encode())
        # With a span or a hidden cell, other rows decide which column a cell is in.
        is_plain = grid is None or grid.grid.get(item) == list(item)
        yield _digest(settings[parent] + etree.tostring(item, with_tail=False)) if is_plain else None


def _digest(data: bytes) -> bytes:
    return hashlib.sha256(data).digest()
