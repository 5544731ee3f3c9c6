"""The rows of a JSON response or of a file, from which the cells that decide a field are taken a column at a time."""

from collections.abc import Hashable, Iterable, Iterator, Sequence
from itertools import count, repeat
from typing import Any, NamedTuple, cast

from msgspec.structs import replace

from scrapegate.anchors import Anchor
from scrapegate.anchors.columns import ColumnAnchor
from scrapegate.anchors.data import JsonAnchor
from scrapegate.anchors.elements import UrlAnchor
from scrapegate.anchors.python import PythonAnchor
from scrapegate.extraction.deciding import read_field
from scrapegate.extraction.results import FieldResult
from scrapegate.page.document import Document, Scope
from scrapegate.page.files.document import Row, TableDocument
from scrapegate.page.files.table import Table
from scrapegate.page.jsonpath import JsonNode, compile_path, follow
from scrapegate.page.markup.schema import Thing
from scrapegate.source.fields import FieldSpec
from scrapegate.values.minor_units import DIGIT_KEYS

# The cell of a row that lacks the key or the column.
ABSENT = ()
# Numbers for the objects that hold items, of which no two are the same in a process.
_HOLDER_NUMBERS = count()


class Inputs(NamedTuple):
    """All that a field's result depends on, as columns."""

    # What each of its anchors finds.
    found: list[list[Any]]
    # Whatever may give its unit or decimal places, by a name for where that stands.
    stated: dict[object, list[Any]]


class JsonCells:
    """The items of one response. `links` are those of their detail pages."""

    def __init__(
        self, document: Document, nodes: list[JsonNode], links: Sequence[str | None] | None = None
    ) -> None:
        self.document, self._nodes, self._links = document, nodes, links
        self._values = [node.value for node in nodes]
        self._types = set(map(type, self._values))
        self._parents = {id(node.parent): node.parent for node in nodes}

    def __len__(self) -> int:
        return len(self._nodes)

    def read(self, spec: FieldSpec, row: int) -> FieldResult:
        scope = Scope(self.document, self._nodes[row])
        scope.link = self._links[row] if self._links else None
        return read_field(scope, spec)

    def inputs(self, spec: FieldSpec) -> Inputs | None:
        """None if the field may depend on more than some values in each item and the objects around it."""
        if Thing in self._types or not all(
            type(each) in (JsonAnchor, ColumnAnchor)
            and each.scope in (None, "parent", "page")
            and not (each.parser or each.path)
            for each in with_units(spec.anchors)
        ):
            return None
        keys = spec.element_type.unit_keys
        if any((parsing or spec).minor_units for side in spec.ladder for _, parsing in side):
            keys += DIGIT_KEYS
        stated: dict[object, list[Any]] = {}
        found = [self._column(anchor, keys, stated) for anchor in spec.anchors]
        stated |= {at: self._column(anchor, (), {}) for at, anchor in enumerate(_unit_anchors(spec))}
        around = {name: _stated(parent, keys) for name, parent in self._parents.items()}
        if any(around.values()):
            stated["around"] = [around[id(node.parent)] for node in self._nodes]
        return Inputs(found, stated)

    def _column(self, anchor: Anchor, keys: tuple[str, ...], stated: dict[object, list[Any]]) -> list[Any]:
        """What the anchor finds in each item. What the objects on the way have under `keys` is added to `stated`."""
        values: list[Any] = self._values
        if anchor.scope:  # it finds the same for all the items in one object
            numbers = dict(zip(self._parents, _HOLDER_NUMBERS, strict=False))
            return [numbers[id(node.parent)] for node in self._nodes]
        if isinstance(anchor, ColumnAnchor):
            is_exact = self._types == {dict} and all(anchor.target[0] in each for each in values)
            steps = [anchor.target if is_exact else ()]
        else:
            steps = [step.keys for step in compile_path(cast(JsonAnchor, anchor).target)]
        for depth, step in enumerate(steps):
            types = set(map(type, values)) if depth else self._types
            if len(step) != 1 or not types <= {dict, tuple, type(None)}:
                return self._followed(anchor, keys, stated)
            objects = values if types == {dict} else [each or {} for each in values]
            for key in set(keys).intersection(set().union(*objects)) if keys else ():
                stated[anchor.name, depth, key] = list(map(dict.get, objects, repeat(key)))
            values = list(map(dict.get, objects, repeat(step[0]), repeat(ABSENT)))
        return values

    def _followed(self, anchor: Anchor, keys: tuple[str, ...], stated: dict[object, list[Any]]) -> list[Any]:
        if isinstance(anchor, ColumnAnchor):
            found = [list(anchor.in_object(node)) for node in self._nodes]
        else:
            found = [follow(node, cast(JsonAnchor, anchor).target) for node in self._nodes]
        if keys:
            stated[anchor.name] = [[_stated(node.parent, keys) for node in nodes] for nodes in found]
        values = ([node.value for node in nodes] for nodes in found)
        return [
            each[0] if len(each) == 1 and not isinstance(each[0], list) else each or ABSENT for each in values
        ]

    def as_found(self, anchor: Anchor, cells: list[Any], rows: list[int]) -> tuple[list[Any], list[Hashable]]:
        """These rows' cells as the anchor gives them, and their kinds. Only those of one kind are read alike."""
        return cells, list(map(type, cells))


def _stated(holder: JsonNode | None, keys: tuple[str, ...]) -> str:
    """The single values that an object and those around it have under these keys."""
    if not (holder and keys):
        return ""
    own = [(key, value) for key in keys if not isinstance(value := holder.get(key), dict | list | None)]
    above = _stated(holder.parent, keys)
    return f"{own}{above}" if own or above else ""


class FileCells:
    """Some rows of a file's table. `links` are those of their detail pages."""

    def __init__(
        self,
        document: TableDocument,
        table: Table,
        indexes: Sequence[int],
        links: Sequence[str | None] | None = None,
    ) -> None:
        self.document, self._table, self._indexes, self._links = document, table, indexes, links
        self._rows = [table.rows[index] for index in indexes]

    def __len__(self) -> int:
        return len(self._rows)

    def read(self, spec: FieldSpec, row: int) -> FieldResult:
        """Its `element` is the column alone, so that rows can share a result."""
        table = self._table
        scope: Scope = Row(self.document, table, self._indexes[row])
        scope.link = self._links[row] if self._links else None
        result = read_field(scope, spec)
        found = (table.columns(each.header) for each in column_anchors(spec) if each.name == result.anchor)
        return replace(result, element=next((table.column_name(each[0]) for each in found if each), None))

    def inputs(self, spec: FieldSpec) -> Inputs | None:
        """None if the field may depend on more than some cells of each row."""
        if any(isinstance(each, PythonAnchor | UrlAnchor) for each in with_units(spec.anchors)):
            return None
        return Inputs(
            list(map(self._column, spec.anchors)), dict(enumerate(map(self._column, _unit_anchors(spec))))
        )

    def _column(self, anchor: Anchor) -> list[Any]:
        columns = self._table.columns(anchor.header) if isinstance(anchor, ColumnAnchor) else []
        if len(columns) == 1:
            return [row[columns[0]] for row in self._rows]
        return [tuple(row[column] for column in columns) for row in self._rows]

    def as_found(self, anchor: Anchor, cells: list[Any], rows: list[int]) -> tuple[list[Any], list[Hashable]]:
        """A workbook's date is given as a text, say. A cell that is in doubt is given as None."""
        if not isinstance(anchor, ColumnAnchor) or len(columns := self._table.columns(anchor.header)) != 1:
            return [None] * len(cells), [None] * len(cells)
        indexes = [self._indexes[row] for row in rows]
        values = anchor.unaltered(self._table.values(cells, indexes, columns[0]))
        # Whether a cell is written for machines shows in its shape, but not in that of a matched part.
        typed = [anchor.match and self._table.value(index, columns[0])[1] for index in indexes]
        return values, list(zip(map(type, cells), map(type, values), typed, strict=True))


def _unit_anchors(spec: FieldSpec) -> list[Anchor]:
    return [each for anchor in spec.anchors for each in with_units([anchor]) if each is not anchor]


def column_anchors(spec: FieldSpec) -> list[ColumnAnchor]:
    return [each for each in with_units(spec.anchors) if isinstance(each, ColumnAnchor)]


def with_units(anchors: Iterable[Anchor]) -> Iterator[Anchor]:
    for anchor in anchors:
        yield anchor
        yield from with_units((*(anchor.currency_from or ()), *(anchor.unit_from or ())))
