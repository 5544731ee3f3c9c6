"""An expression as the tree that DuckDB's own parser makes of it, and the trees that a source file may not have."""

import json
import re
from collections.abc import Collection, Iterator
from copy import deepcopy
from typing import Any

from scrapegate.config.did_you_mean import choose_from
from scrapegate.sql.sandbox import AS_DECIMAL, AS_SIZE, SqlError, fetch
from scrapegate.sql.text import identifier, literal

# A node of `json_serialize_sql`. Its `class` says which other keys it has.
Node = dict[str, Any]

ONE_ROW = "It sees one record at a time, so use only that record's fields."
SAME_ROWS = "A re-parse must give the same rows, so use only the record's fields, or _day for the date."

_REFUSED = {
    "SUBQUERY": "a subquery",
    "WINDOW": "a window function",
    "STAR": "`*` or COLUMNS",
    "PARAMETER": "a parameter",
    "POSITIONAL_REFERENCE": "a column's position",
}
# These read the clock, the machine or the session. DuckDB itself refuses volatile functions, such as `random`.
_OUTSIDE_THE_ROW = re.compile(
    r"(?:get_)?current_\w+|now|today|ago|localtime(?:stamp)?|transaction_timestamp|txid_current"
    r"|getenv|getvariable|version|in_search_path|(?:session_)?user|pg_\w+|json_serialize_plan"
)
_ARITHMETIC = ("+", "-", "*", "/", "//")
# The arguments that say how large a function's result is.
_SIZES = dict.fromkeys(("repeat", "lpad", "rpad", "list_resize", "array_resize", "bitstring"), slice(1, 2))
_SIZES |= dict.fromkeys(("range", "generate_series"), slice(2))
_SHARING_A_TYPE = ("CASE_EXPR", "OPERATOR_COALESCE", "COMPARE_IN", "if", "greatest", "least", "list_value")


def parse(text: str, columns: Collection[str]) -> Node:
    """The tree of one expression over `columns`. Each use of one has its exact name under the key `column`.

    Raises `SqlError`, with the fix, for any other text.
    """
    parsed = _serialized(text)
    if parsed["error"]:
        raise SqlError(f"it is not SQL: {parsed['error_message']}. {_syntax_hint(text, columns)}")
    query = parsed["statements"][0]["node"]
    tree, *others = query.get("select_list") or [{}]
    bare = _serialized("1")["statements"][0]["node"] | {"select_list": [tree]}
    if others or query != bare or tree.get("alias") or len(parsed["statements"]) > 1:
        raise SqlError("it must be one expression, such as `price < 40`, with no SELECT, FROM, AS or comma.")
    _resolve(tree, {name.lower(): name for name in columns}, frozenset())
    return dict(tree)


def to_sql(tree: Node) -> str:
    """The tree as text, with decimal arithmetic throughout and a bound on sizes."""
    statement, tree = _serialized("1"), deepcopy(tree)
    _make_exact(tree)
    for node in list(walk(tree)):
        for size in children(node)[_SIZES.get(function_of(node), slice(0))]:
            _wrap(size, AS_SIZE)
    statement["statements"][0]["node"]["select_list"] = [tree]
    [(query,)] = fetch(f"SELECT json_deserialize_sql({literal(json.dumps(statement))})")
    return str(query).removeprefix("SELECT ")


def children(node: Node) -> list[Node]:
    """The expressions directly below `node`, in the order in which they are written."""
    return list(_nodes_in(list(node.values())))


def walk(node: Node) -> Iterator[Node]:
    yield node
    for child in children(node):
        yield from walk(child)


def columns_in(node: Node) -> tuple[str, ...]:
    return tuple(dict.fromkeys(each["column"] for each in walk(node) if "column" in each))


def columns_in_result(node: Node) -> set[str]:
    """Without those that only choose a branch of CASE."""
    if "column" in node:
        return {node["column"]}
    branches = [each["then_expr"] for each in node.get("case_checks", ())]
    return set().union(
        *map(columns_in_result, [*branches, node["else_expr"]] if branches else children(node))
    )


def function_of(node: Node) -> str:
    """The name of a function or an operator such as `+`. It is empty for any other node."""
    return str(node.get("function_name", "")).lower()


def _nodes_in(value: object) -> Iterator[Node]:
    if isinstance(value, dict) and "class" in value:
        yield value
    elif isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _nodes_in(each)


def _serialized(expression: str) -> Node:
    [(tree,)] = fetch(f"SELECT json_serialize_sql({literal(f'SELECT {expression}')})")
    return dict(json.loads(tree))


def _expression(text: str) -> Node:
    return dict(_serialized(text)["statements"][0]["node"]["select_list"][0])


def _syntax_hint(text: str, columns: Collection[str]) -> str:
    for name in columns:
        if name in text and identifier(name) not in text:
            parsed = _serialized(f"1 + {name} + 1")
            if parsed["error"] or not re.fullmatch(r"[^\W\d]\w*", name):
                return f"Write the field {name} in double quotes, as {identifier(name)}."
    return "Write one expression, such as `price < 40`, with no SELECT."


def _resolve(node: Node, columns: dict[str, str], variables: frozenset[str]) -> None:
    """Marks the uses of `columns`, which are by their names in lower case. `variables` are those of lambdas."""
    if node.get("subquery_type") == "ANY":
        raise SqlError(f"it cannot have a subquery or ANY. {ONE_ROW} For a list, write `'sale' IN tags`.")
    if refused := _REFUSED.get(node["class"]):
        raise SqlError(f"it cannot have {refused}. {ONE_ROW}")
    below, function = children(node), function_of(node)
    if node["class"] == "COLUMN_REF" and (name := node["column_names"][0]).lower() not in variables:
        node["column"] = _column(name, columns)
    elif node["class"] == "LAMBDA" and node.get("syntax_type") == "LAMBDA_KEYWORD":
        variables |= {name.lower() for each in walk(node["lhs"]) for name in each.get("column_names", ())}
    elif node["class"] == "LAMBDA" and node["lhs"].get("column_names", [""])[0].lower() not in {"", *columns}:
        raise SqlError("DuckDB has no `x -> ...`. Write `lambda x: ...`.")
    elif _OUTSIDE_THE_ROW.fullmatch(function) or (function == "age" and len(below) < 2):
        raise SqlError(f"{function}() is not the same in every run. {SAME_ROWS}")
    elif function and node.get("schema", "").lower() in columns:
        # `name.lower()` is `lower(name)`.
        call = _expression(f"{identifier(function)}({identifier(node.pop('schema'))})")
        node.update(call, arguments=[*call["arguments"], *node.get("arguments", ())])
        below = children(node)
    for child in below:
        _resolve(child, columns, variables)


def _column(name: str, columns: dict[str, str]) -> str:
    if name.lower() in columns:
        return columns[name.lower()]
    if _OUTSIDE_THE_ROW.fullmatch(name.lower()):
        raise SqlError(f"{name} is not the same in every run. {SAME_ROWS}")
    raise SqlError(
        f"{name!r} is no field. {choose_from(name, columns.values())} "
        "Text goes in 'single quotes', and a name with odd characters in \"double quotes\"."
    )


def _divides(node: Node) -> bool:
    function = function_of(node)
    return function in ("/", "//") or (function in _ARITHMETIC and any(map(_divides, children(node))))


def _make_exact(node: Node, within_arithmetic: bool = False) -> None:
    """Puts `AS_DECIMAL` round each whole calculation that divides, so that 10 / 3 * 3 is still 10.

    Calculations that must share a type get it too. Of a DECIMAL(38, 0) and a DECIMAL(19, 2), DuckDB drops the cents.
    """
    divides, function = _divides(node) and not within_arithmetic, function_of(node)
    shares_a_type = node["type"] in _SHARING_A_TYPE or function in _SHARING_A_TYPE
    for child in children(node):
        _make_exact(child, function in _ARITHMETIC)
        if shares_a_type and child["class"] in ("FUNCTION", "CAST") and function_of(child) != AS_DECIMAL:
            _wrap(child, AS_DECIMAL)
    if divides:
        _wrap(node, AS_DECIMAL)


def _wrap(node: Node, macro: str) -> None:
    call = _expression(f"{macro}(0)")
    call["arguments"][0]["expression"] = dict(node)
    node.clear()
    node.update(call)
