"""Finds the text constants that no record can suit. A rule with one would never be broken, and never say so."""

from contextlib import suppress

from scrapegate.config.did_you_mean import choose_from
from scrapegate.sql.expressions import Expression
from scrapegate.sql.sandbox import SqlError
from scrapegate.sql.syntax import Node, children, walk

_EQUALITIES = ("EQUAL", "NOTEQUAL", "IN", "NOT_IN", "DISTINCT_FROM", "NOT_DISTINCT_FROM")


def check_constants(expression: Expression) -> None:
    """Raises `SqlError` for a text that is no date, no regular expression, no value of an enum, and so on."""
    for node in walk(expression.tree):
        arguments = [each for each in children(node) if each["class"] != "TYPE"]
        texts = [each["literal"]["text"] for each in arguments if _is_text(each)]
        others = [each for each in arguments if each["class"] != "CONSTANT"]
        if texts and node["class"] != "CASE":
            _check_use(expression, node, others)
        if (
            node["type"].removeprefix("COMPARE_") in _EQUALITIES
            and len(others) == 1
            and "column" in others[0]
        ):
            _check_choices(expression, others[0]["column"], texts)


def _is_text(node: Node) -> bool:
    return bool(node.get("literal", {}).get("kind") == "STRING")


def _check_use(expression: Expression, node: Node, others: list[Node]) -> None:
    """Where every other argument is NULL, only a constant can be the cause of an error."""
    part = Expression.over(node, expression.columns)
    try:
        part.value_of_nulls()
    except SqlError as error:
        if all(_is_null(Expression.over(each, expression.columns)) for each in others):
            raise SqlError(f"the text in {part.sql} does not suit its place: {error}. Correct it.") from None


def _is_null(expression: Expression) -> bool:
    with suppress(SqlError):
        return expression.value_of_nulls() is None
    return False


def _check_choices(expression: Expression, name: str, texts: list[str]) -> None:
    choices = expression.columns[name].choices
    for text in texts:
        if choices and text not in choices:
            raise SqlError(f"{name} is never {text!r}. {choose_from(text, choices)}")
