"""The `column` anchor: a cell of an HTML table, a CSV file or a workbook, or a key of a JSON object."""

from collections.abc import Iterable, Iterator
from functools import cached_property

from pydantic import Field

from scrapegate.anchors.base import Anchor, Match, Names
from scrapegate.anchors.elements import read_element
from scrapegate.page.document import Scope
from scrapegate.page.files.document import Row, TableDocument
from scrapegate.page.files.table import BadCell, Table
from scrapegate.page.jsonpath import JsonNode, elements
from scrapegate.page.markup import Element
from scrapegate.page.markup.tables import Header, HtmlTable, caption_key, table_of
from scrapegate.page.markup.visible import TextFilter

_OTHER_HEADERS = "the table's headers, none of them this one"


def grid_of(table: Element, scope: Scope) -> HtmlTable:
    """The table as a grid, built once for each page."""
    document = scope.document
    return document.once(table, lambda: HtmlTable(table, TextFilter(document.styles, hidden=True)))


class ColumnAnchor(Anchor):
    """In a table row, the cell under a header. Elsewhere, every cell under it."""

    kind = "column"
    kind_tier = 2
    how_to_write = (
        "Write the header, like {column: Cases}. `listing.items: {table: HEADER}` chooses the table."
    )
    target: Names = Field(alias="column")
    # Whether spaces, hyphens and underscores are ignored, where no header is exactly this one.
    loose: bool = False

    @cached_property
    def header(self) -> Header:
        return Header(self.target, self.loose)

    def find(self, scope: Scope) -> Iterable[Match]:
        if isinstance(scope, Row):
            return self._in_file(scope.table, scope.index)
        if isinstance(scope, TableDocument):
            tables = (table for table in scope.tables if table.columns(self.header))
            return (
                each for table in tables for at in range(len(table.rows)) for each in self._in_file(table, at)
            )
        if scope.data is not None:
            return map(Match.of_schema if scope.graph else _json_match, self.in_object(scope.data))
        return () if scope.element is None else self._in_markup(scope.element, scope)

    def _in_file(self, table: Table, index: int) -> list[Match]:
        if not (columns := table.columns(self.header)):
            return [Match(" | ".join(filter(None, table.names)), skipped=_OTHER_HEADERS)]
        matches = []
        for column in columns:
            value, typed = table.value(index, column)
            if isinstance(value, BadCell):
                matches.append(Match(value.text, problem=value.problem))
            elif isinstance(value, list):
                matches += map(_json_match, elements([JsonNode(value)]))
            else:
                matches.append(Match(value, typed=typed))
        return matches

    def unaltered(self, values: list[object]) -> list[object]:
        """A file's values, with None for each that `find` may not give as it is."""
        return values

    def in_object(self, node: JsonNode) -> Iterable[JsonNode]:
        if not isinstance(members := node.value, dict):
            return ()
        keys = [name for name in self.target if name in members] or [
            key for key in members if self.header.matches(caption_key(key[:500]))
        ]
        return elements(JsonNode(members[key], node) for key in keys)

    def _in_markup(self, element: Element, scope: Scope) -> Iterator[Match]:
        own = table_of(element) if element.tag == "tr" else None
        for table in element.iter("table") if own is None else [own]:
            grid = grid_of(table, scope)
            header, columns = grid.columns(self.header)
            if grid.problem:
                yield Match("", table, problem=grid.problem)
            elif columns:
                for row in grid.data_rows(header) if own is None else [element]:
                    yield from (
                        read_element(cell, self.text_filter(scope)) for cell in grid.cells(row, columns)
                    )
            elif own is not None:
                yield Match(" | ".join(grid.headers()), table, skipped=_OTHER_HEADERS)


def _json_match(node: JsonNode) -> Match:
    """A string may be a page's own text that a scraper has passed on, so it is not taken for machine data."""
    return Match(node.value, typed=None if isinstance(node.value, str) else True, holder=node.parent)
