"""Reads one field of many rows at once, with the results that `read_field` would give for each."""

from collections.abc import Hashable, Iterator, Sequence
from functools import partial
from itertools import count
from operator import attrgetter
from typing import Any
from weakref import finalize

from scrapegate.config.credentials import MASK_START
from scrapegate.extraction.cells import ABSENT, FileCells, Inputs, JsonCells
from scrapegate.extraction.plain_cells import PlainCells, grouped, picked, plain_cells
from scrapegate.extraction.results import FieldColumn, FieldResult, Status
from scrapegate.source.fields import FieldSpec

# With any of these options, a cell's text is not what is parsed, or the first value found may not decide.
_OPTIONS = attrgetter(
    "map", "parser", "strip_html", "path", "scope", "near", "not_named", "in_context", "cross_check"
)
_EXAMPLES_TRIED = 3
_MOST_REMEMBERED, _LONGEST_REMEMBERED = 2_000, 200

# By the `id` of a field's spec, results that hold for any response. An API's pages repeat cells and shapes.
_remembered: dict[int, dict[Hashable, Any]] = {}


def read_column(spec: FieldSpec, cells: JsonCells | FileCells) -> FieldColumn:
    """Plain cells are converted together. Each distinct other cell goes through `read_field`."""
    inputs = cells.inputs(spec) if len(cells) and not cells.document.problem else None
    if inputs is None:
        return FieldColumn.of([cells.read(spec, row) for row in range(len(cells))])
    return _ColumnReader(spec, cells, inputs).read()


class _ColumnReader:
    """Rows have the same key if they have the same inputs. Only one row of each key is read."""

    def __init__(self, spec: FieldSpec, cells: JsonCells | FileCells, inputs: Inputs) -> None:
        self._spec, self._cells, self._found, self._document = spec, cells, inputs.found, cells.document
        self._stated = list(map(_keys, inputs.stated.values()))
        self._keys = _zipped([*map(_keys, inputs.found), *self._stated])
        self._setting = (self._document.locale, self._document.timezone, *inputs.stated)
        self._results: dict[int, FieldResult] = {}
        self._memory: dict[Hashable, Any] = {}
        if self._document.kind == "json" and not spec.element_type.is_link:
            if id(spec) not in _remembered:
                finalize(spec, _remembered.pop, id(spec), None)
            self._memory = _remembered.setdefault(id(spec), {})

    def read(self) -> FieldColumn:
        keys, order, column = self._keys, list[int](), FieldColumn([], [], [], [], [])
        distinct = sorted(dict(zip(keys, count())).values())
        forms: dict[FieldResult, int] = {}
        for plain in self._plain_cells(distinct):
            order += plain.rows
            column.texts += plain.texts
            column.hashes += plain.hashes
            column.raws += plain.raws
            column.form_of += [forms.setdefault(plain.example.form, len(forms))] * len(plain.rows)
        column.forms += forms
        if len(order) < len(distinct):
            others = sorted(set(distinct).difference(order))
            order += others
            column = FieldColumn.stack([column, FieldColumn.of(list(map(self._result, others)))])
        if column.raws == column.texts:
            column.raws = column.texts
        if len(order) == len(keys) and order == distinct:
            return column
        places = dict(zip(map(keys.__getitem__, order), count()))
        return column.take(list(map(places.__getitem__, keys)))

    def _plain_cells(self, rows: list[int]) -> Iterator[PlainCells]:
        """Each row is tried under the first anchor that has a cell for it."""
        spec, document = self._spec, self._document
        if spec.title or all(spec.ladder) or any(any(_OPTIONS(anchor)) for anchor in spec.anchors):
            return
        if spec.element_type.is_link and MASK_START in document.base_url:
            return
        for rung, (anchor, parsing) in enumerate(spec.ladder[0] or spec.ladder[1]):
            if rung:
                rows = [row for row in rows if self._found[rung - 1][row] in (None, ABSENT)]
            values, kinds = self._cells.as_found(anchor, picked(self._found[rung], rows), rows)
            contexts = _zipped([kinds, *(picked(column, rows) for column in self._stated)])
            for context, members in grouped(contexts).items():
                own = picked(rows, members), picked(values, members)
                find = partial(self._example, (self._setting, rung, context))
                yield from plain_cells(parsing or spec, anchor.match, document.timezone, *own, find)

    def _example(
        self, context: Hashable, shape: Hashable, rows: list[int], texts: list[str]
    ) -> tuple[str, FieldResult] | None:
        example: tuple[str, FieldResult] | None = self._memory.get((context, shape))
        if example:
            return example
        for row, text in zip(rows[:_EXAMPLES_TRIED], texts, strict=False):
            if (result := self._result(row)).status is Status.FOUND:
                self._remember((context, shape), (text, result))
                return text, result
        return None

    def _result(self, row: int) -> FieldResult:
        name = (self._setting, self._keys[row])
        if known := self._memory.get(name) or self._results.get(row):
            return known
        result = self._results[row] = self._cells.read(self._spec, row)
        may_be_timed = self._document.timed and result.status is Status.FOUND
        if result.is_reusable and not may_be_timed and len(str(self._keys[row])) <= _LONGEST_REMEMBERED:
            self._remember(name, result)
        return result

    def _remember(self, name: Hashable, known: object) -> None:
        if len(self._memory) >= _MOST_REMEMBERED:
            self._memory.clear()
        self._memory[name] = known


def _keys(cells: list[Any]) -> list[Hashable]:
    """Equal only for cells that are written alike, unlike 1, 1.0 and true."""
    if {str, int, type(None)}.issuperset(map(type, cells)):
        return cells
    try:
        return list(zip(map(type, cells), map(str, cells), strict=True))
    except RecursionError:
        return [object() for _ in cells]


def _zipped(columns: list[list[Any]]) -> Sequence[Hashable]:
    return columns[0] if len(columns) == 1 else list(zip(*columns, strict=True))
