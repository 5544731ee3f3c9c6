"""Which tiles' days a query can touch, read from its WHERE clauses, so that the others need not be loaded."""

import json
from collections.abc import Iterator
from datetime import date
from typing import Any

import duckdb
import pyarrow as pa

Node = dict[str, Any]
Days = set[tuple[str, date]]

# Expressions that give the same answer whenever they are asked.
_STEADY = {"BETWEEN", "CAST", "COMPARISON", "CONJUNCTION", "CONSTANT", "OPERATOR", "TYPE"}


def days_needed(
    connection: duckdb.DuckDBPyConnection, query: str, table: str, columns: tuple[str, str], days: Days
) -> Days:
    """`columns` name the tile and the day in `table`. Whatever is not understood needs all `days`."""
    nodes = list(_nodes(_parsed(connection, query)))
    uses = [node for node in nodes if node.get("table_name", "").casefold() == table]
    selects = [node for node in nodes if any(node.get("from_table") is use for use in uses)]
    # A table function can name a table in a string.
    if not uses or len(selects) < len(uses) or any(node.get("type") == "TABLE_FUNCTION" for node in nodes):
        return days
    tiles, dates = (
        pa.array([tile for tile, _ in days], pa.string()),
        pa.array([day for _, day in days], pa.date32()),
    )
    connection.register("_days", pa.table([tiles, dates], names=list(columns)))
    needed: Days = set()
    for select in selects:
        source = select["from_table"]
        alias = source.get("alias") or table
        tests = [each for each in _conjuncts(select.get("where_clause")) if _only_of(each, alias, columns)]
        if not tests or source.get("column_name_alias") or source.get("sample") or select.get("sample"):
            return days
        probe = _parsed(connection, "SELECT * FROM _days WHERE true AND true")
        node = probe["statements"][0]["node"]
        node["from_table"]["alias"] = alias
        node["where_clause"]["children"] += tests
        [(text,)] = connection.execute("SELECT json_deserialize_sql(?)", [json.dumps(probe)]).fetchall()
        needed.update(connection.execute(text).fetchall())
    return needed


def _parsed(connection: duckdb.DuckDBPyConnection, query: str) -> Node:
    tree: Node = json.loads(connection.execute("SELECT json_serialize_sql(?)", [query]).fetchall()[0][0])
    return tree


def _nodes(tree: object) -> Iterator[Node]:
    if isinstance(tree, dict):
        yield tree
        tree = list(tree.values())
    for each in tree if isinstance(tree, list) else ():
        yield from _nodes(each)


def _conjuncts(test: Node | None) -> list[Node]:
    if test is None:
        return []
    if test["type"] == "CONJUNCTION_AND":
        return [each for child in test["children"] for each in _conjuncts(child)]
    return [test]


def _only_of(test: Node, alias: str, columns: tuple[str, str]) -> bool:
    """Whether `test` depends on nothing but these columns of the table `alias`."""
    names = [[*table, column] for column in columns for table in ([], [alias.casefold()])]
    return all(
        [name.casefold() for name in node["column_names"]] in names
        if node["class"] == "COLUMN_REF"
        else node["class"] in _STEADY or node.get("is_operator", False)
        for node in _nodes(test)
        if "class" in node
    )
