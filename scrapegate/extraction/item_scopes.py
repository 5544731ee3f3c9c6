"""The items of a response that holds many: cards, table rows, or elements of JSON or XML."""

from collections.abc import Iterable

from lxml import etree

from scrapegate.anchors import Anchor
from scrapegate.anchors.columns import ColumnAnchor, grid_of
from scrapegate.anchors.elements import CssAnchor
from scrapegate.anchors.schema import SchemaAnchor
from scrapegate.anchors.schema_reading import ONE_OF_MANY, OUT_OF_PLACE, UNCHOSEN
from scrapegate.anchors.this_page import is_a
from scrapegate.errors import UnreadablePage
from scrapegate.extraction.candidates import find_raw
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import TableDocument, refuse_in_place_of_a_file
from scrapegate.page.jsonpath import JsonNode, elements, follow
from scrapegate.page.markup import Element
from scrapegate.page.markup.limits import check_item_count
from scrapegate.page.markup.queries import REASON
from scrapegate.page.markup.schema import Thing
from scrapegate.page.markup.styles import Visibility
from scrapegate.page.markup.tables import Header, is_header_row, table_of
from scrapegate.source.fields import FieldSpec
from scrapegate.source.items import Items, TableRows


def find_items(
    document: Document, items: Items, fields: Iterable[FieldSpec] = (), *, is_detail: bool = False
) -> list[Scope]:
    """A scope for each item, in the page's order. Raises `UnreadablePage` if the items cannot be read.

    A table row is left out if it holds the header that a `column` anchor of the `fields` names. A detail page
    has a subject, so there the schema.org data of other things, such as related products, is left out too.
    """
    if document.problem:
        raise UnreadablePage(document.problem)
    if isinstance(document, TableDocument):
        return document.rows()
    scopes = [Scope(document, place) for place in find_places(document, items, is_detail)]
    if headers := [each.header for spec in fields for each in spec.anchors if isinstance(each, ColumnAnchor)]:
        scopes = [scope for scope in scopes if not _heads_a_table(scope, headers)]
    occupied: set[Element] = set()
    regions: dict[Element, Scope] = {}
    graph = (
        items.graph(document) if is_detail and isinstance(items, SchemaAnchor) and not items.path else None
    )
    for scope in scopes:
        scope.occupied, scope.regions, scope.graph = occupied, regions, graph
        element = scope.element
        while element is not None and element not in occupied:
            occupied.add(element)
            element = element.getparent()
    return scopes


def find_places(document: Document, items: Items, is_detail: bool = False) -> list[Element] | list[JsonNode]:
    """The element or JSON value of each item of a page that is no file. Raises `UnreadablePage`."""
    try:
        places = _places(document, items, is_detail)
    except (ValueError, etree.XPathError) as error:
        raise UnreadablePage(
            f"`{'detail_items' if is_detail else 'items'}` does not suit this {document.kind.upper()} response: {error}"
        ) from error
    check_item_count(len(places))
    return places


def _heads_a_table(item: Scope, headers: list[Header]) -> bool:
    if (row := item.element) is None or row.tag != "tr" or (table := table_of(row)) is None:
        return False
    grid = grid_of(table, item)
    return any(row in grid.rows[: grid.columns(names)[0] + 1] for names in headers)


def _places(document: Document, items: Items, is_detail: bool) -> list[Element] | list[JsonNode]:
    if isinstance(items, TableRows):
        return _rows(document, Header(items.table))
    if isinstance(items, str) and document.data is not None:
        return [node for node in follow(document.data, REASON.sub("", items)) if node.value is not None]
    if isinstance(items, str):
        return _elements(document, document.query(items), hidden=False)
    if isinstance(items, CssAnchor) and not items.path:
        return _elements(document, document.query(items.target, items.is_xpath), bool(items.hidden))
    if is_detail:
        return _variants(_values(document, items, UNCHOSEN))
    return _values(document, items, UNCHOSEN, ONE_OF_MANY, OUT_OF_PLACE)


def _elements(document: Document, found: list[object], hidden: bool) -> list[Element]:
    elements = [element for element in found if isinstance(element, etree._Element)]
    check_item_count(len(elements))
    if (styles := document.styles) is None:
        return elements
    return [
        element
        for element in elements
        if not is_header_row(element) and (hidden or styles.inherited(element) is not Visibility.HIDDEN)
    ]


def _rows(document: Document, headers: Header) -> list[Element]:
    if document.root is not None:
        check_item_count(sum(1 for _ in document.root.iter("tr")))
    rows: list[Element] = []
    has_header = False
    for table in document.query("table"):
        grid = grid_of(table, document)
        if grid.problem:
            raise UnreadablePage(grid.problem)
        header, columns = grid.columns(headers)
        if columns:
            rows += grid.data_rows(header)
            has_header = True
    if not has_header:
        refuse_in_place_of_a_file(document)
    styles = document.styles
    return [row for row in rows if not styles or styles.inherited(row) is not Visibility.HIDDEN]


def _values(document: Document, anchor: Anchor, *despite: str) -> list[JsonNode]:
    """`despite` has the reasons to skip a field's value that do not apply to these items."""
    matches = find_raw(anchor, document)
    problem = next((match.problem for match in matches if match.problem), "")
    wanted = [match for match in matches if match.skipped in ("", *despite)]
    nodes = [
        JsonNode(match.raw, match.holder) for match in wanted if not match.problem and match.raw is not None
    ]
    if problem and (not nodes or anchor.path):
        raise UnreadablePage(f"the items cannot be read: {problem}")
    return nodes


def _variants(nodes: list[JsonNode]) -> list[JsonNode]:
    """An AggregateOffer stands for the offers that it lists. Beside products, a group's offers only repeat theirs."""

    def is_of(node: JsonNode, kind: str) -> bool:
        return isinstance(node.value, Thing) and is_a(node.value, kind)

    if any(is_of(node, "Product") for node in nodes):
        return [node for node in nodes if not is_of(node, "Offer")]
    return elements(
        JsonNode(offers, node) if is_of(node, "AggregateOffer") and (offers := node.get("offers")) else node
        for node in nodes
    )
