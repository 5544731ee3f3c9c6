"""Reads one field of many rows at once, with the results that `read_field` would give for each."""

from collections.abc import Hashable, Sequence
from decimal import Decimal
from itertools import count
from typing import Any
from weakref import finalize

from msgspec.structs import replace

from scrapegate.config.credentials import MASK_START
from scrapegate.extraction.candidates import tidied
from scrapegate.extraction.cells import ABSENT, FileCells, Inputs, JsonCells
from scrapegate.extraction.deciding import MAX_RAW_LENGTH
from scrapegate.extraction.results import FieldColumn, FieldResult, Status
from scrapegate.source.fields import FieldSpec
from scrapegate.values.parsing import misfit
from scrapegate.values.plain import converter
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import clean, has_blanks, is_blank

_EMPTY = (None, ABSENT, "")
_OWN_KEYS = {str, int, type(None)}
_MOST_REMEMBERED = 2_000

# By the `id` of a field's spec, results that hold for any response. An API's pages repeat cells and shapes.
_remembered: dict[int, dict[Hashable, FieldResult]] = {}


def read_column(spec: FieldSpec, cells: JsonCells | FileCells) -> FieldColumn:
    """Plain cells are converted together. Each distinct other cell goes through `read_field`."""
    inputs = cells.inputs(spec) if len(cells) and not cells.document.problem else None
    if inputs is None:
        return FieldColumn.of([cells.read(spec, row) for row in range(len(cells))])
    contexts = _keys(*inputs.stated.values()) if inputs.stated else None
    keys = (
        _keys(*inputs.found) if contexts is None else list(zip(_keys(*inputs.found), contexts, strict=True))
    )
    row_of = dict(zip(keys, count()))
    column = _Distinct(spec, cells, inputs, row_of, contexts).read()
    if len(row_of) == len(keys):
        return column
    return column.take(list(map(dict(zip(row_of, count())).__getitem__, keys)))


def _keys(*columns: list[Any]) -> Sequence[Hashable]:
    """Equal only for rows whose cells are written alike, unlike 1, 1.0 and true."""
    if len(columns) > 1:
        return list(zip(*map(_keys, columns), strict=True))
    if _OWN_KEYS.issuperset(map(type, columns[0])):
        return columns[0]
    try:
        return [cell if type(cell) in _OWN_KEYS else (repr(cell),) for cell in columns[0]]
    except RecursionError:
        return [object() for _ in columns[0]]


class _Distinct:
    """The distinct rows of a field's column."""

    def __init__(
        self,
        spec: FieldSpec,
        cells: JsonCells | FileCells,
        inputs: Inputs,
        row_of: dict[Hashable, int],
        contexts: Sequence[Hashable] | None,
    ) -> None:
        self._spec, self._cells, self._inputs, self._contexts = spec, cells, inputs, contexts
        self._keys, self._rows = list(row_of), list(row_of.values())
        document = cells.document
        self._setting = (document.locale, document.timezone, *inputs.stated)
        self._is_portable = isinstance(cells, JsonCells) and document.kind == "json"
        self._memory = _memory_of(spec) if self._is_portable else {}
        self._results: dict[int, FieldResult] = {}
        self.spec: ValueSpec = spec
        self.timezone = document.timezone

    def read(self) -> FieldColumn:
        spec = self._spec
        convert = converter(spec) if _takes_cells_as_they_are(spec) else None
        if not convert or (spec.element_type.is_link and MASK_START in self._cells.document.base_url):
            return FieldColumn.of(list(map(self._result, range(len(self._rows)))))
        raws = self._prepare()
        self._forms: list[FieldResult] = []
        self._form_of: list[Any] = []
        texts, hashes = convert(self)
        if spec.shape or spec.min or spec.max:
            texts = ["" if not text or misfit(text, spec) else text for text in texts]
        if max(map(len, raws)) > MAX_RAW_LENGTH:
            raws = [raw[:MAX_RAW_LENGTH] for raw in raws]
        column = FieldColumn(texts, hashes, texts if raws == texts else raws, self._forms, self._form_of)  # type: ignore[arg-type]
        if not all(texts) or None in column.form_of:
            others = [
                at
                for at, (text, form) in enumerate(zip(texts, column.form_of, strict=True))
                if not text or form is None
            ]
            column.put(others, FieldColumn.of(list(map(self._result, others))))
        return column

    def _prepare(self) -> list[str]:
        """Sets out each row's deciding cell, and returns its raw text."""
        rows, spec = self._rows, self._spec
        found: list[Any] = []
        kinds: list[Hashable] = []
        for rung, (anchor, column) in enumerate(zip(spec.anchors, self._inputs.found, strict=True)):
            own = column if len(rows) == len(column) else list(map(column.__getitem__, rows))
            seen = self._cells.as_found(anchor, own, rows)
            if not rung:
                found, kinds, empty = seen, list(map(type, own)), own
                continue
            found, empty = list(found), list(empty)
            for at, cell in enumerate(empty):
                if cell in _EMPTY:
                    found[at], kinds[at], empty[at] = seen[at], (rung, type(own[at])), own[at]
        self._kinds = (
            kinds
            if self._contexts is None
            else list(zip(kinds, map(self._contexts.__getitem__, rows), strict=True))
        )
        self.written = _written(found)
        raws, self.cleaned = _cleaned(self.written, spec.element_type.max_length)
        if raws is not self.written:
            self.written = [raw and text for text, raw in zip(self.written, raws, strict=True)]
        return raws

    def examples(self, shapes: Sequence[Hashable]) -> list[FieldResult | None]:
        kinds = self._kinds
        is_uniform = kinds.count(kinds[0]) == len(kinds)
        names = (
            shapes
            if is_uniform
            else [shape and (shape, kind) for shape, kind in zip(shapes, kinds, strict=True)]
        )
        found: dict[Hashable, FieldResult] = {}
        for name, at in dict(zip(names, count())).items():
            if name and (example := self._example(shapes[at], kinds[at], at)):
                found[name] = example
        self._forms = [replace(each, text=None, hash=None, raw=None) for each in found.values()]
        self._form_of = list(map(dict(zip(found, count())).get, names))
        return list(map(found.get, names))

    def _example(self, shape: Hashable, kind: Hashable, at: int) -> FieldResult | None:
        name = (self._setting, shape, kind)
        example = self._memory.get(name) or self._result(at)
        if example.status is not Status.FOUND:
            return None
        self._remember(name, example)
        return example

    def _result(self, at: int) -> FieldResult:
        name = (self._setting, self._keys[at])
        result = self._memory.get(name) or self._results.get(at)
        if result is None:
            result = self._results[at] = self._cells.read(self._spec, self._rows[at])
            self._remember(name, result)
        return result

    def _remember(self, name: Hashable, result: FieldResult) -> None:
        """Not what may depend on the page's URL, fetch time or encoding, nor a long text."""
        if result.status is Status.FOUND:
            raw = result.raw or ""
            if (
                self._spec.element_type.is_link
                or self._cells.document.timed
                or len(raw) > 100
                or "\ufffd" in raw
            ):
                return
        elif result.status is not Status.MISSING:
            return
        if len(self._memory) >= _MOST_REMEMBERED:
            self._memory.clear()
        self._memory[name] = result


def _memory_of(spec: FieldSpec) -> dict[Hashable, FieldResult]:
    if id(spec) not in _remembered:
        finalize(spec, _remembered.pop, id(spec), None)
    return _remembered.setdefault(id(spec), {})


def _takes_cells_as_they_are(spec: FieldSpec) -> bool:
    """Whether the first anchor that finds a value decides, and nothing changes its text before it is parsed."""
    return not (spec.title or all(spec.ladder)) and not any(
        each.match
        or each.map
        or each.parser
        or each.strip_html
        or each.path
        or each.scope
        or each.near
        or each.not_named
        or each.in_context
        or each.cross_check
        or each.date_format
        for each in spec.anchors
    )


def _written(cells: list[Any]) -> list[str]:
    """Texts, and numbers that are spelt as plain decimals. Any other cell is an empty text."""
    if set(map(type, cells)) == {str}:
        return cells
    return [
        cell
        if type(cell) is str
        else text
        if cell
        and isinstance(cell, _NUMBERS)
        and len(text := str(cell)) < 38
        and "E" not in text
        and text[-1] <= "9"
        else ""
        for cell in cells
    ]


_NUMBERS = (int, Decimal)


def _cleaned(written: list[str], max_length: int) -> tuple[list[str], list[str]]:
    """Each text as the evidence has it, and as its type is given it. Both are empty if it is not plain."""
    raws = texts = written
    joined = " ".join(filter(None, written))
    if clean(joined) != joined:
        raws = texts = list(map(tidied, written))
        joined = " ".join(filter(None, raws))
        if clean(joined) != joined:
            texts = list(map(clean, raws))
    if MASK_START in joined or "\ufffd" in joined or has_blanks(raws) or max(map(len, texts)) > max_length:
        texts = [
            "" if MASK_START in raw or "\ufffd" in raw or is_blank(raw) or len(text) > max_length else text
            for raw, text in zip(raws, texts, strict=True)
        ]
        raws = [text and raw for raw, text in zip(raws, texts, strict=True)]
    return raws, texts
