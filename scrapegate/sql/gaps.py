"""Finds the missing input that leaves an expression without a value.

SQL does not: `CASE`, `concat` and `greatest` turn a NULL into a value that looks right.
"""

from collections.abc import Collection

from scrapegate.sql.syntax import Node, children, columns_in, walk

# DuckDB reads IS [NOT] TRUE and IS [NOT] FALSE as the last two.
_NULL_TESTS = (
    "OPERATOR_IS_NULL",
    "OPERATOR_IS_NOT_NULL",
    "COMPARE_DISTINCT_FROM",
    "COMPARE_NOT_DISTINCT_FROM",
)


def unhandled(tree: Node, missing: Collection[str]) -> str | None:
    """The first of the `missing` columns that `tree` neither tests with IS nor replaces with coalesce."""
    tested = {name for node in walk(tree) if node["type"] in _NULL_TESTS for name in columns_in(node)}
    return _gap(tree, set(missing) - tested)


def _gap(node: Node, missing: set[str]) -> str | None:
    if "column" in node:
        return node["column"] if node["column"] in missing else None
    gaps = [_gap(child, missing) for child in children(node)]
    if node["type"] == "OPERATOR_COALESCE" and None in gaps:
        return None
    return next(filter(None, gaps), None)
