"""The rows of a JSON response or of a file, from which the cells that decide a field are taken a column at a time."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import Any, NamedTuple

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
        anchors = list(with_units(spec.anchors))
        if Thing in self._types or not all(
            type(each) in (JsonAnchor, ColumnAnchor) and not (each.scope or each.path or each.parser)
            for each in anchors
        ):
            return None
        keys = spec.element_type.unit_keys
        if any((parsing or spec).minor_units for side in spec.ladder for _, parsing in side):
            keys += DIGIT_KEYS
        stated: dict[object, list[Any]] = {}
        found = [self._column(anchor, keys, stated) for anchor in spec.anchors]
        for at, anchor in enumerate(anchors):
            if all(anchor is not own for own in spec.anchors):
                stated[at] = self._column(anchor, (), {})
        around = {name: _stated(parent, keys) for name, parent in self._parents.items()}
        if any(around.values()):
            stated["around"] = [around[id(node.parent)] for node in self._nodes]
        return Inputs(found, stated)

    def _column(self, anchor: Anchor, keys: tuple[str, ...], stated: dict[object, list[Any]]) -> list[Any]:
        """What the anchor finds in each item. What the objects on the way have under `keys` is added to `stated`."""
        values: list[Any] = self._values
        types = self._types
        if isinstance(anchor, JsonAnchor):
            steps = [step.keys for step in compile_path(anchor.target)]
        else:
            assert isinstance(anchor, ColumnAnchor)
            is_exact = types == {dict} and all(map(dict.__contains__, values, repeat(anchor.target[0])))
            steps = [anchor.target if is_exact else ()]
        for depth, step in enumerate(steps):
            types = set(map(type, values)) if depth else types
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
            found = [follow(node, anchor.__dict__["target"]) for node in self._nodes]
        if keys:
            stated[anchor.name] = [[_stated(node.parent, keys) for node in nodes] for nodes in found]
        values = ([node.value for node in nodes] for nodes in found)
        return [
            each[0] if len(each) == 1 and not isinstance(each[0], list) else each or ABSENT for each in values
        ]

    def as_found(self, anchor: Anchor, cells: list[Any], rows: Sequence[int]) -> list[Any]:
        return cells


def _stated(holder: JsonNode | None, keys: tuple[str, ...]) -> str:
    """What an object and those around it have under these keys."""
    levels = []
    while holder and keys:
        levels.append([holder.get(key) for key in keys])
        holder = holder.parent
    return repr(levels) if any(each is not None for level in levels for each in level) else ""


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
        scope, table = Row(self.document, self._table, self._indexes[row]), self._table
        scope.link = self._links[row] if self._links else None
        result, place = read_field(scope, spec), None
        for anchor in column_anchors(spec):
            if anchor.name == result.anchor and (columns := table.columns(anchor.header)):
                place = table.column_name(columns[0])
        return replace(result, element=place)

    def inputs(self, spec: FieldSpec) -> Inputs | None:
        """None if the field may depend on more than some cells of each row."""
        anchors = list(with_units(spec.anchors))
        if any(isinstance(each, PythonAnchor | UrlAnchor) for each in anchors):
            return None
        units = [anchor for anchor in anchors if all(anchor is not own for own in spec.anchors)]
        return Inputs(list(map(self._column, spec.anchors)), dict(enumerate(map(self._column, units))))

    def _column(self, anchor: Anchor) -> list[Any]:
        columns = self._table.columns(anchor.header) if isinstance(anchor, ColumnAnchor) else []
        if len(columns) == 1:
            return [row[columns[0]] for row in self._rows]
        return [tuple(row[column] for column in columns) for row in self._rows]

    def as_found(self, anchor: Anchor, cells: list[Any], rows: Sequence[int]) -> list[Any]:
        """These rows' cells as the anchor finds them: a workbook's date as a text, say. None for any in doubt."""
        if not isinstance(anchor, ColumnAnchor) or len(columns := self._table.columns(anchor.header)) != 1:
            return [None] * len(cells)
        return anchor.unaltered(self._table.values(cells, [self._indexes[row] for row in rows], columns[0]))


def column_anchors(spec: FieldSpec) -> list[ColumnAnchor]:
    return [each for each in with_units(spec.anchors) if isinstance(each, ColumnAnchor)]


def with_units(anchors: Iterable[Anchor]) -> Iterator[Anchor]:
    for anchor in anchors:
        yield anchor
        yield from with_units((*(anchor.currency_from or ()), *(anchor.unit_from or ())))
