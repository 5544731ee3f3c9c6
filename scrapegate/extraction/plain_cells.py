"""Finds the plain cells of a column, and converts those of each shape together."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterator, Sequence
from decimal import Decimal
from itertools import islice
from typing import Any, NamedTuple, TypeVar

import msgspec

from scrapegate.anchors import Match
from scrapegate.anchors.base import captures
from scrapegate.config.credentials import MASK_START
from scrapegate.config.patterns import SlowPattern
from scrapegate.extraction.candidates import tidied
from scrapegate.extraction.deciding import MAX_RAW_LENGTH
from scrapegate.extraction.results import FieldResult
from scrapegate.values.parsing import misfit
from scrapegate.values.plain import plain_form
from scrapegate.values.spec import ValueSpec
from scrapegate.values.text import are_clean, clean, has_blanks, is_blank

T = TypeVar("T")

# Given a shape and the positions and texts of its cells: one such text and its result, if that is found.
FindExample = Callable[[Hashable, list[int], list[str]], tuple[str, FieldResult] | None]


class PlainCells(NamedTuple):
    """Cells whose results differ from the example's only in these parts."""

    example: FieldResult
    rows: list[int]
    texts: list[str]
    hashes: list[str]
    raws: list[str]


def plain_cells(
    spec: ValueSpec, pattern: str | None, timezone: str, rows: list[int], values: list[Any], find: FindExample
) -> Iterator[PlainCells]:
    """`values` are what one anchor finds in these rows, and are of one type. `pattern` is its `match`."""
    is_number = type(values[0]) is int or isinstance(values[0], Decimal)
    if not (plain := plain_form(spec, timezone, of_numbers=is_number)):
        return
    if spec.is_list:
        if type(values[0]) is not list or pattern or spec.shape:
            return
        raws, texts = _lists(values, spec)
    elif is_number:
        raws = texts = list(map(str, values))
    elif type(values[0]) is str:
        raws, texts = _texts(values, spec)
    else:
        return
    if pattern:
        texts = _texts(_captured(pattern, raws), spec)[1]
    shapes = plain.shapes(texts)
    if pattern:  # a JSON number stays one if all of it is matched
        shapes = [
            shape and (shape, text == raw) for shape, text, raw in zip(shapes, texts, raws, strict=True)
        ]
    if max(map(len, raws)) > MAX_RAW_LENGTH:
        raws = [raw[:MAX_RAW_LENGTH] for raw in raws]
    for shape, members in grouped(shapes).items():
        own_rows, own_texts = picked(rows, members), picked(texts, members)
        if shape and (example := find(shape, own_rows, own_texts)):
            text, result = example
            converted = plain.convert(own_texts, text, result.text or "", result.unit)
            yield _fitting(PlainCells(result, own_rows, *converted, picked(raws, members)), spec)


def _texts(written: list[str], spec: ValueSpec) -> tuple[list[str], list[str]]:
    """Each text as the evidence has it, and as its shape is taken. The second is empty if it is not plain."""
    kind = spec.element_type
    raws = written if are_clean(written) else list(map(tidied, written))
    cleaned = raws if raws is written or are_clean(raws) else list(map(clean, raws))

    def is_odd(text: str) -> bool:
        return MASK_START in text or "\ufffd" in text

    texts = cleaned if kind.is_prose else written
    if is_odd(" ".join(cleaned)) or has_blanks(raws) or max(map(len, cleaned), default=0) > kind.max_length:
        texts = [
            "" if is_odd(each) or is_blank(raw) or len(each) > kind.max_length else text
            for text, raw, each in zip(texts, raws, cleaned, strict=True)
        ]
    return raws, texts


def _lists(lists: list[list[object]], spec: ValueSpec) -> tuple[list[str], list[str]]:
    elements = [element if type(element) is str else "" for each in lists for element in each]
    all_raws, all_texts = map(iter, _texts(elements, spec))
    raws, texts = [], []
    for each in lists:
        own = list(islice(all_texts, len(each)))
        raws.append(" | ".join(islice(all_raws, len(each))))
        texts.append(
            msgspec.json.encode(own if spec.ordered else sorted(set(own))).decode()
            if own and all(own)
            else ""
        )
    return raws, texts


def _captured(pattern: str, raws: list[str]) -> list[str]:
    """Empty unless the pattern gives just one value, with no unit, from a text short enough to be its evidence."""
    nothing = Match("")
    try:
        found = [captures(pattern, raw, nothing) if 0 < len(raw) <= MAX_RAW_LENGTH else [] for raw in raws]
    except SlowPattern:
        return [""] * len(raws)
    return [
        str(each[0].raw) if len(each) == 1 and not (each[0].unit or each[0].skipped) else "" for each in found
    ]


def _fitting(cells: PlainCells, spec: ValueSpec) -> PlainCells:
    """Values of one shape sort as their texts do, so `min` and `max` need only the two ends."""
    texts = cells.texts
    if (
        all(texts)
        and not spec.shape
        and not ((spec.min or spec.max) and (misfit(min(texts), spec) or misfit(max(texts), spec)))
    ):
        return cells
    kept = [at for at, text in enumerate(texts) if text and not misfit(text, spec)]
    return PlainCells(
        cells.example,
        picked(cells.rows, kept),
        picked(texts, kept),
        picked(cells.hashes, kept),
        picked(cells.raws, kept),
    )


def grouped(names: Sequence[Hashable]) -> dict[Hashable, Sequence[int]]:
    """The positions of each name."""
    if names and names.count(names[0]) == len(names):
        return {names[0]: range(len(names))}
    groups = defaultdict[Hashable, Any](list)
    for at, name in enumerate(names):
        groups[name].append(at)
    return groups


def picked(values: list[T], positions: Sequence[int]) -> list[T]:
    """`positions` ascend, so as many as there are values are all of them."""
    return values if len(positions) == len(values) else [values[at] for at in positions]
