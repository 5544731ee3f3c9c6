"""Reads a schema.org path from one of a detail page's items, as `Product.offers.price` is read from one offer."""

from functools import partial

from scrapegate.anchors.schema_reading import SchemaPath, SchemaReader
from scrapegate.anchors.this_page import is_a
from scrapegate.page.document import Scope
from scrapegate.page.jsonpath import JsonNode, PathStep
from scrapegate.page.markup.schema import SchemaGraph, Thing, thing_of


def from_item(scope: Scope, path: SchemaPath) -> tuple[SchemaReader, SchemaPath] | None:
    """A reader of the item alone, and the rest of a path that starts at the item or passes through it.

    None for any other path, so that an item never gets a value of its product or of its neighbours.
    """
    graph, item = scope.graph, scope.data
    if not (graph and item and path.types and isinstance(item.value, Thing)):
        return None
    thing = graph.resolved(item.value)
    taken = 0 if thing.types & path.types else None
    holder = item.parent
    while holder:
        if graph.resolved(thing_of(holder)).types & path.types:
            key = (from_item, id(holder.value), path.steps)
            passed = scope.document.once(key, partial(_things_passed, graph, holder, path.steps))
            taken = passed.get(id(thing), taken)
        holder = holder.parent
    if taken is None:
        return None
    reader = SchemaReader(graph, None, JsonNode(thing, item.parent))
    return reader, path._replace(steps=path.steps[taken:], is_open=False)


def _things_passed(graph: SchemaGraph, start: JsonNode, steps: tuple[PathStep, ...]) -> dict[int, int]:
    """By the `id` of each thing on a path, the number of steps that lead to it."""
    passed: dict[int, int] = {}
    for taken in range(1, len(steps) + 1):
        for node in graph.follow([start], steps[:taken]):
            if isinstance(node.value, Thing):
                listed = graph.below(node, "offers") if is_a(node.value, "AggregateOffer") else []
                passed |= {id(each.value): taken for each in (node, *listed)}
    return passed
