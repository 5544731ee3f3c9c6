"""The measures of changes that are ordinary one by one, and a fault when many keys make the same one.

Each function takes `Pairs`, the positions `at` of those that have changed, and today's values of all records.
It says which pairs make up the pattern. The table is at the end.
"""

from collections.abc import Callable
from dataclasses import dataclass
from math import sqrt
from typing import ClassVar

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.measures.measure import Measure, any_type, choices, numbers, other_numbers, prices
from scrapegate.checks.measures.pairs import Pairs
from scrapegate.checks.measures.value_changes import TENTH, fell, is_discount
from scrapegate.checks.structs.arrays import Indices, Mask, codes_of
from scrapegate.values.types import FieldType

# Two factors are the same within this, which leaves room for rounding.
TOLERANCE = 0.002
# A pattern is made of at least this many different old values. One value that gives way to another is a rename.
VARIETY = 3


@dataclass(frozen=True, eq=False, kw_only=True)
class Pattern(Measure):
    """With a slow floor, it is looked for among the changes of the last weeks. Otherwise, among today's."""

    is_pattern: ClassVar[bool] = True
    # None for `repeated`, which also looks at the records that have not changed. See `previous_row`.
    find: Callable[[Pairs, Indices, pa.ChunkedArray], Mask] | None
    # Whether the wrong values come from neighbouring rows.
    from_neighbours: bool = False


def _only(pairs: Pairs, at: Indices) -> Mask:
    mask = np.zeros(len(pairs.old), bool)
    mask[at] = True
    return mask


def _varied(pairs: Pairs, at: Indices) -> Mask:
    return _only(pairs, at if at.size and len(pairs.old.take(at).unique()) >= VARIETY else at[:0])


def same_value(pairs: Pairs, at: Indices, column: pa.ChunkedArray) -> Mask:
    """Different values became one, such as a placeholder. A value that many other records have does not count."""
    at = at[pairs.had[at] & pairs.has[at]]
    if len(at) < VARIETY:
        return _only(pairs, at[:0])
    news, values = codes_of(pairs.new.take(at))
    # For each new value, how many records took it. One that is not a placeholder gets a count of zero.
    counts = np.bincount(news)
    if counts.max() >= VARIETY:
        olds, _ = codes_of(pairs.old.take(at))
        in_all = np.bincount(pc.index_in(column, values).drop_null().to_numpy(), minlength=len(values))
        variety = np.bincount(pc.unique(news * len(at) + olds).to_numpy() // len(at))
        counts[(variety < VARIETY) | (2 * counts <= in_all)] = 0
    at = at[news == counts.argmax()] if counts.max() >= VARIETY else at[:0]
    # Prices that all fall to one are a sale, and prices that were much alike have moved together.
    if (
        pairs.numeric
        and at.size
        and (pairs.ratio[at].max() < 1 or pairs.ratio[at].max() < 1.5 * pairs.ratio[at].min())
    ):
        return _only(pairs, at[:0])
    return _only(pairs, at)


def _commonest_factor(pairs: Pairs, at: Indices) -> Indices:
    logs = np.log(pairs.ratio[at])
    order = np.argsort(logs, kind="stable")
    ends = np.searchsorted(logs[order], logs[order] + TOLERANCE, side="right")
    start = int(np.argmax(ends - np.arange(len(at)))) if at.size else 0
    return at[order[start : ends[start]]] if at.size else at


def _moved(pairs: Pairs, at: Indices, factor: float) -> Indices:
    ratio = pairs.ratio[at]
    return at[np.isfinite(ratio) & (ratio > 0) & ((ratio >= factor) | (ratio <= 1 / factor))]


def same_factor(pairs: Pairs, at: Indices, _: pa.ChunkedArray) -> Mask:
    """Numbers moved by one factor, as when a tax is added or left off. A round discount is a sale, and is left out."""
    at = _moved(pairs, at, 1.05)
    at = at[~is_discount(pairs.ratio[at], 5, TOLERANCE)]
    alike = _commonest_factor(pairs, at)
    # Among many changes, a few are alike by chance.
    return _varied(pairs, alike if len(alike) > 1 + 0.75 * sqrt(len(at)) else at[:0])


def all_moved(pairs: Pairs, at: Indices, _: pa.ChunkedArray) -> Mask:
    """Numbers moved by one percentage, however small.

    The amounts must vary: on similar values, the same few pennies would look like one percentage too.
    """
    at = _commonest_factor(pairs, _moved(pairs, at, 1.015))
    steps = np.abs(pairs.new_numbers[at] - pairs.old_numbers[at]).round(6)
    return _only(pairs, at if len(np.unique(steps)) >= VARIETY else at[:0])


def shifted(pairs: Pairs, at: Indices, _: pa.ChunkedArray) -> Mask:
    """Values that moved a row up or down. Chance matches come from both sides alike, so those cancel out."""
    above, below = pairs.copies
    fewer, more = sorted((at[(above & ~below)[at]], at[(below & ~above)[at]]), key=len)
    return _only(pairs, more[len(fewer) + round(2 * sqrt(len(fewer))) :])


def discounted(pairs: Pairs, at: Indices, _: pa.ChunkedArray) -> Mask:
    """All cuts of a tenth or more. Together they can be too many, even if each kind of cut passes."""
    return _only(pairs, at[fell(TENTH)(pairs)[at]])


def levelled(pairs: Pairs, at: Indices, column: pa.ChunkedArray) -> Mask:
    """All records now have one value, as when everything is suddenly in stock.

    It does not count if they all had one value before, too.
    """
    at = at[pairs.had[at] & pairs.has[at]]
    shared = len(at) == len(column) - column.null_count and len(pairs.old.take(at).unique()) == 1
    return _only(pairs, at if at.size and not shared and pc.count_distinct(column).as_py() == 1 else at[:0])


def emptied(pairs: Pairs, at: Indices, column: pa.ChunkedArray) -> Mask:
    """The field lost the last values that it had."""
    return _only(pairs, at if column.null_count == len(column) else at[:0])


def changed(pairs: Pairs, at: Indices, _: pa.ChunkedArray) -> Mask:
    return _only(pairs, at[pairs.had[at] & pairs.has[at]])


def _prices_and_texts(kind: FieldType) -> bool:
    return kind.is_price or kind.is_textual


def _numbers_and_texts(kind: FieldType) -> bool:
    return kind.is_number or kind.is_textual


# The columns are name, types, floor and slow floor.
# fmt: off
PATTERNS = (
    Pattern("discounted", prices, 0.30, least=5, history=3, setting="max_price_cuts", find=discounted),
    Pattern("same_value", _prices_and_texts, 0.07, 0.05, least=4, history=2, suspect=True, find=same_value),
    Pattern("same_factor", prices, 0.14, 0.05, find=same_factor),
    Pattern("same_factor", other_numbers, 0.25, 0.06, least=5, history=7, find=same_factor),
    Pattern("shifted", _numbers_and_texts, 0.07, 0.05, history=1, from_neighbours=True, find=shifted),
    Pattern("all_moved", numbers, 0.60, least=5, find=all_moved),
    Pattern("levelled", choices, 0.05, least=5, history=3, find=levelled),
    Pattern("emptied", any_type, 0.05, least=5, history=3, check="null_rates", setting="max_null_rise", find=emptied),
    # It has no floor unless `max_changed` gives it one.
    Pattern("changed", any_type, history=1, find=changed),
    Pattern("repeated", _numbers_and_texts, 0.07, 0.05, least=4, history=1, from_neighbours=True, find=None),
)
# fmt: on
