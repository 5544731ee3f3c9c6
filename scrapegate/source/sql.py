"""Checks a source's `sql`, `where` and `rules` against its fields, and infers the types of derived fields."""

import re
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cached_property
from graphlib import CycleError, TopologicalSorter

from scrapegate.config.mistakes import Mistake
from scrapegate.source.fields import FieldSpec
from scrapegate.sql.constants import check_constants
from scrapegate.sql.expressions import Expression, SqlColumn
from scrapegate.sql.sandbox import SqlError
from scrapegate.sql.syntax import Node, columns_in, columns_in_result, parse
from scrapegate.sql.units import currency_of
from scrapegate.values.types import FieldType, field_type
from scrapegate.values.value import Ambiguous

# The `reason` of a filtered row, and of one that `where` cannot decide.
WHERE, UNDECIDED_WHERE = "where", "where_undecided"
# The columns that say where a record is from, with their types.
ORIGIN = {"_url": "url", "_day": "date", "_tile": "text"}

_STATUSES = ("found", "missing", "ambiguous", "malformed", "blocked")
# A rule's name is the `reason` of the rows that break it, so it cannot be one of ours.
_RULE_NAME = re.compile(r"\w[\w -]{0,99}")
_OUR_REASONS = (
    WHERE, UNDECIDED_WHERE, "key", "required_field", "key_conflict", "duplicate", "wrong_item", "unreadable_page",
    "new_template", "damaged", "no_items", "footer",
)  # fmt: skip
# The field type for each of DuckDB's.
_TYPES = {
    'VARCHAR|"?NULL"?': "text",
    "BOOLEAN": "boolean",
    r"U?(TINY|SMALL|BIG|HUGE)INT|U?INTEGER": "integer",
    r"DECIMAL.*|DOUBLE|FLOAT": "decimal",
    "DATE": "date",
    "TIMESTAMP.*": "datetime",
    "INTERVAL": "duration",
}


class SourceSql:
    """All the SQL of a source. It can be run only if there are no `mistakes`."""

    def __init__(self, fields: Mapping[str, FieldSpec], where: str | None, rules: Mapping[str, str]) -> None:
        self.mistakes: list[Mistake] = []
        # The source's fields, in which each derived one has its type.
        self.fields = dict(fields)
        # Each comes after those that it uses.
        self.derived: dict[str, Expression] = {}
        self.where: Expression | None = None
        self.rules: dict[str, Expression] = {}

        self._derive_fields()
        if self.mistakes:
            return  # The conditions may use a field whose type is not known.
        if where is not None:
            with self._checking("where"):
                self.where = self._condition(where)
        for name, text in rules.items():
            with self._checking("rules", name):
                if name in _OUR_REASONS or not _RULE_NAME.fullmatch(name):
                    raise SqlError("a rule's name must be a word of your own, such as below_list. Rename it.")
                self.rules[name] = self._condition(text)

    @property
    def is_empty(self) -> bool:
        return not (self.derived or self.where or self.rules)

    @cached_property
    def origin(self) -> set[str]:
        """Those of the columns in `ORIGIN` that any expression uses."""
        expressions = [*self.derived.values(), *self.rules.values(), *filter(None, [self.where])]
        return {name for each in expressions for name in each.fields if name not in self.fields}

    @cached_property
    def followers(self) -> set[str]:
        """The derived fields that the checks judge only through their inputs.

        One that reads a text is not among them, since a text can look plausible while what is read from it is not.
        """
        return {
            name
            for name, expression in self.derived.items()
            if not self.fields[name].checks.model_fields_set
            and not any(
                expression.columns[each].part == "value" and expression.columns[each].type.is_textual
                for each in columns_in_result(expression.tree)
            )
        }

    @contextmanager
    def _checking(self, *location: str) -> Iterator[None]:
        try:
            yield
        except SqlError as error:
            self.mistakes.append(Mistake(location, str(error)))
        except RecursionError:
            self.mistakes.append(
                Mistake(location, "it is nested too deeply. Split it into several derived fields.")
            )

    def _columns(self) -> dict[str, SqlColumn]:
        """As in `records`. A derived field whose type is still unknown may turn out to have a unit."""
        columns = {name: SqlColumn(name, field_type(kind)) for name, kind in ORIGIN.items()}
        text = field_type("text")
        for name, spec in self.fields.items():
            columns[name] = SqlColumn(
                name, spec.field_type, choices=() if spec.is_list else tuple(spec.values or ())
            )
            columns.setdefault(f"{name}_status", SqlColumn(name, text, "status", _STATUSES))
            if suffix := "unit" if _lacks_type(spec) else spec.element_type.unit_suffix:
                columns.setdefault(f"{name}_{suffix}", SqlColumn(name, text, "unit"))
        return columns

    def _expression(self, text: str) -> tuple[Expression, str]:
        """With DuckDB's type for its result."""
        columns = self._columns()
        expression = Expression.over(parse(text, columns), columns)
        sql_type = expression.sql_type()
        check_constants(expression)
        return expression, sql_type

    def _derive_fields(self) -> None:
        columns, trees = self._columns(), dict[str, Node]()
        for name, spec in self.fields.items():
            if spec.sql is not None:
                with self._checking("fields", name, "sql"):
                    trees[name] = parse(spec.sql, columns)
        uses = {name: [columns[each].field for each in columns_in(tree)] for name, tree in trees.items()}
        try:
            order = list(TopologicalSorter(uses).static_order())
        except CycleError as error:
            circle = error.args[1][::-1]
            message = f"it needs its own value ({' uses '.join(circle)}). Use another field's name."
            self.mistakes.append(Mistake(("fields", circle[0], "sql"), message))
            return
        for name in order:
            if name in trees and (text := self.fields[name].sql) and not self.mistakes:
                with self._checking("fields", name, "sql"):
                    self.derived[name], sql_type = self._expression(text)
                    self.fields[name] = _with_type(self.fields[name], _type_of(self.derived[name], sql_type))

    def _condition(self, text: str) -> Expression:
        expression, sql_type = self._expression(text)
        if sql_type != "BOOLEAN":
            raise SqlError(f"it gives {sql_type}, and must be true or false. Compare it, as in `price < 40`.")
        return expression


def _lacks_type(spec: FieldSpec) -> bool:
    return spec.sql is not None and "type" not in spec.model_fields_set


def _type_of(expression: Expression, sql_type: str) -> FieldType:
    element = sql_type.removesuffix("[]")
    name = next((name for pattern, name in _TYPES.items() if re.fullmatch(pattern, element)), None)
    if name is None or element.endswith("]"):
        raise SqlError(f"it gives {sql_type}, which no field can hold. Cast it, as in `(...)::VARCHAR`.")
    if name == "decimal":
        with suppress(Ambiguous):  # Every row will say so.
            unit = expression.unit(dict.fromkeys(expression.columns, "any"))
            name = "money" if currency_of(unit) else "quantity" if unit else name
    return field_type(name if element == sql_type else f"list[{name}]")


def _with_type(spec: FieldSpec, result: FieldType) -> FieldSpec:
    """Text is parsed as the field's type, and anything can be text. Other values must be of the field's kind."""
    if _lacks_type(spec):
        return spec.model_copy(update={"type": result.element.name, "is_list": result.is_list})
    given, wanted = result.element, spec.element_type
    fits = (
        given is wanted
        or given.is_prose
        or wanted.is_prose
        or wanted.is_categorical
        or (given.is_temporal and wanted.is_temporal)
        or (given.is_number and (wanted.is_number or spec.unit or spec.date_format))
    )
    if not fits or result.is_list != spec.is_list:
        raise SqlError(f"it gives {result.name}, but the type is {spec.type_name}. Change one of them.")
    return spec
