"""An expression of a source file, checked against the types of its inputs and ready to run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, NamedTuple

from scrapegate.sql.sandbox import DataError, SqlError, fetch, fetch_over
from scrapegate.sql.syntax import ONE_ROW, SAME_ROWS, Node, children, columns_in, function_of, to_sql, walk
from scrapegate.sql.text import SQL_TYPES, cast, identifier
from scrapegate.sql.units import Unit, UnitKind, unit_kind, unit_of
from scrapegate.values.types import FieldType

# How many digits a decimal input may have before its point, and after it. DuckDB has room for 38.
WHOLE_DIGITS = MOST_PLACES = 19

# DuckDB's refusals that would puzzle a user, by a word in them.
_REFUSALS = {
    "volatile": f"it has a function such as random(), which is not the same in every run. {SAME_ROWS}",
    "aggregates": f"it cannot have an aggregate. {ONE_ROW} For a list, there are list_sum, list_max and so on.",
    "UNNEST": "it cannot have unnest, since it must give one value for each record. Use a list function.",
}


class SqlColumn(NamedTuple):
    """What a name in an expression stands for: a field's value, its status, or its currency, unit or zone."""

    field: str
    type: FieldType
    part: Literal["value", "status", "unit"] = "value"
    # All the texts that it can be, if they are known.
    choices: tuple[str, ...] = ()


class Failed:
    """In place of the value of a row on which DuckDB raised an error."""


@dataclass(frozen=True, eq=False)
class Expression:
    tree: Node
    # Those that it uses, by name.
    columns: Mapping[str, SqlColumn]

    @classmethod
    def over(cls, tree: Node, columns: Mapping[str, SqlColumn]) -> "Expression":
        return cls(tree, {name: columns[name] for name in columns_in(tree)})

    @cached_property
    def sql(self) -> str:
        return to_sql(self.tree)

    @cached_property
    def fields(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(column.field for column in self.columns.values()))

    @cached_property
    def operands(self) -> "list[Expression]":
        """The conditions that this one joins with AND or OR, or denies with NOT. Any other expression has none."""
        is_logical = self.tree["class"] == "CONJUNCTION" or self.tree["type"] == "OPERATOR_NOT"
        return [self.over(each, self.columns) for each in children(self.tree)] if is_logical else []

    @cached_property
    def units_looked_at(self) -> set[UnitKind]:
        """The kinds of unit whose column it uses beside the amount, as a conversion does."""
        fields = {each.field for each in self.columns.values() if each.part == "unit"}
        return {unit_kind(self.columns[name].type) for name in fields & self.columns.keys()}

    @cached_property
    def _functions(self) -> set[str]:
        return {function_of(node) for node in walk(self.tree)}

    def calls(self, *functions: str) -> bool:
        """Whether it has any of these functions or operators."""
        return not self._functions.isdisjoint(functions)

    def sql_type(self) -> str:
        """Raises `SqlError` if the expression does not suit the types of its inputs."""
        try:
            [(_, sql_type, *_)] = fetch(f"DESCRIBE SELECT TRY([{self.sql}]) FROM {self._nulls()}")
        except SqlError as error:
            known = next((text for word, text in _REFUSALS.items() if word in str(error)), None)
            types = ", ".join(f"{name} is {column.type.name}" for name, column in self.columns.items())
            raise SqlError(
                known or f"DuckDB refuses it: {str(error).rstrip('.!')}. Correct it{types and f' ({types})'}."
            ) from None
        return str(sql_type).removesuffix("[]")

    def unit(self, units: Mapping[str, str]) -> Unit:
        """The unit of the result, given each field's. Raises `Ambiguous` if they do not go together."""
        known: dict[str, Unit] = {
            name: {unit_kind(column.type): (unit, 1)}
            for name, column in self.columns.items()
            if column.type.element.has_unit and (unit := units.get(name))
        }
        return unit_of(self.tree, known)

    def run(self, rows: Sequence[Sequence[str | None]], scales: Sequence[int]) -> list[Any]:
        """The value of each row, or `Failed`. A row has the canonical text of each of `columns`.

        `scales` has each column's number of decimal places, which all these rows share.
        """
        texts = list(zip(*rows, strict=True)) or [(None,) * len(rows)]
        arrays = [f"${at + 1}::VARCHAR::JSON::VARCHAR[]" for at in range(len(texts))]
        # The value is in a list, so that a NULL differs from the NULL that TRY makes of an error.
        query = f"SELECT TRY([{self.sql}]) FROM {self._inputs(arrays, scales)}"
        try:
            found = fetch_over(query, texts)
        except SqlError as error:
            if isinstance(error, DataError) and (half := len(rows) // 2):
                return self.run(rows[:half], scales) + self.run(rows[half:], scales)
            return [Failed] * len(rows)
        return [Failed if boxed is None else boxed[0] for (boxed,) in found]

    def value_of_nulls(self) -> Any:
        """Its value if every input is NULL. Raises `SqlError` if it fails."""
        return fetch(f"SELECT {self.sql} FROM {self._nulls()}")[0][0]

    def _nulls(self) -> str:
        return self._inputs(["[NULL::VARCHAR]"] * (len(self.columns) or 1), [2] * len(self.columns))

    def _inputs(self, arrays: Sequence[str], scales: Sequence[int]) -> str:
        """A table of the typed `columns`, given the SQL for an array of each one's texts."""
        texts = ", ".join(f"unnest({array}) AS c{at}" for at, array in enumerate(arrays))
        inputs = ", ".join(
            f"{cast(f'c{at}', column.type, _sql_type(column.type, scale))} AS {identifier(name)}"
            for at, ((name, column), scale) in enumerate(zip(self.columns.items(), scales, strict=True))
        )
        return f"(SELECT {inputs or 1} FROM (SELECT {texts}))"


def _sql_type(kind: FieldType, scale: int) -> str:
    return SQL_TYPES.get(kind.element.storage, f"DECIMAL({WHOLE_DIGITS + scale}, {scale})")
