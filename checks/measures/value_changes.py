"""The measures that compare each value with its key's trusted value. The table is at the end.

Each function takes `Pairs`, and says which of them show one kind of change.
"""

import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import ClassVar

import numpy as np
import pyarrow.compute as pc

from scrapegate.checks.measures.garbled_text import GARBLED, MARKUP
from scrapegate.checks.measures.measure import (
    Measure,
    any_type,
    choices,
    numbers,
    other_numbers,
    prices,
    texts,
)
from scrapegate.checks.measures.pairing import is_extreme
from scrapegate.checks.measures.pairs import Pairs
from scrapegate.checks.structs.arrays import Mask, Numbers, mask_of, numbers_of, present
from scrapegate.table.columnar import MANY_ROWS, differs
from scrapegate.values.currencies import currency_named
from scrapegate.values.types import FieldType, Storage

# The factor of a move by a tenth, with room for rounding.
TENTH = 1.09

_UNREADABLE = re.compile(GARBLED), re.compile(MARKUP)
# For RE2, in which `\w` is only ASCII, and `$` does not match before a last line break.
_MAY_BE_UNREADABLE = rf"{GARBLED}|{MARKUP}|\$\{{|\n"
_SHARED_SIGN = re.compile(r"[$£¥]|\bkr\b")
_NOT_ASCII = re.compile(r"[^\x00-\x7f]")
_WORD = re.compile(r"\w+")

ChangeTest = Callable[[Pairs], Mask]


@dataclass(frozen=True, eq=False, kw_only=True)
class ValueChange(Measure):
    is_value_change: ClassVar[bool] = True
    test: ChangeTest


def lost(pairs: Pairs) -> Mask:
    return pairs.had & ~pairs.has


def appeared(pairs: Pairs) -> Mask:
    return ~pairs.had & pairs.has


def extreme(pairs: Pairs) -> Mask:
    """A number with no earlier value is compared with the range of the other keys' numbers."""
    extent = pairs.pairing.extent
    return ~pairs.had & (is_extreme(pairs.new_numbers, extent) if extent else False)


def changed(pairs: Pairs) -> Mask:
    return pairs.differ


def zeroed(pairs: Pairs) -> Mask:
    return pairs.ratio == 0


def left_zero(pairs: Pairs) -> Mask:
    return (pairs.old_numbers == 0) & (np.abs(pairs.new_numbers) > 0)


def negated(pairs: Pairs) -> Mask:
    return pairs.ratio < 0


def rose(factor: float) -> ChangeTest:
    return lambda pairs: pairs.ratio >= factor * pairs.slack


def fell(factor: float) -> ChangeTest:
    return lambda pairs: (pairs.ratio > 0) & (pairs.ratio <= 1 / (factor * pairs.slack))


def moved(factor: float) -> ChangeTest:
    return lambda pairs: rose(factor)(pairs) | fell(factor)(pairs)


def count_leapt(pairs: Pairs) -> Mask:
    """An eightfold move to or from 100 or more. A count of one or two may well become fifty."""
    return moved(8)(pairs) & (np.maximum(np.abs(pairs.old_numbers), np.abs(pairs.new_numbers)) >= 100)


def is_discount(ratio: Numbers, step: int, rounding: Numbers | float) -> Mask:
    """Whether a cut takes off a multiple of `step` percent, and no more than shops commonly do."""
    steps = (1 - ratio) * 100 / step
    return (ratio < 1) & (ratio > 0.14) & (np.abs(steps - np.round(steps)) * step / 100 <= rounding)


def on_sale(pairs: Pairs) -> Mask:
    """A cut by a whole percentage, while another field of the record still shows the old price."""
    cut = fell(TENTH)(pairs) & is_discount(pairs.ratio, 1, 0.002)
    shown = [numbers_of(each) for each in pairs.pairing.siblings] if cut.any() else []
    rounding = np.abs(pairs.old_numbers) * 1e-6
    return cut & np.any([np.abs(each - pairs.old_numbers) <= rounding for each in shown], axis=0)


def round_cut(pairs: Pairs) -> Mask:
    return fell(TENTH)(pairs) & is_discount(pairs.ratio, 5, 0.002)


def other_unit(pairs: Pairs) -> Mask:
    """The currency or unit is another one. Merely losing it does not count."""
    had = pairs.has & present(pairs.old_unit) & mask_of(differs(pairs.old_unit, pairs.new_unit))
    other = had & present(pairs.new_unit)
    if (bare := np.flatnonzero(had & ~other)).size:
        # A bare `$` names no currency, but it is certainly not the euro.
        raws, units = (each.take(bare).to_pylist() for each in (pairs.pairing.today("raw"), pairs.old_unit))
        for index, raw, unit in zip(bare, raws, units, strict=True):
            sign = _SHARED_SIGN.search(raw or "")
            currency = currency_named(sign[0], None) if sign else None
            other[index] = currency is not None and not currency.allows(unit)
    return np.asarray(other)


def garbled(pairs: Pairs) -> Mask:
    """The text has gained mojibake or markup, or has lost its accented letters."""

    def test(old: str, new: str) -> bool:
        if any(pattern.search(new) and not pattern.search(old) for pattern in _UNREADABLE):
            return True
        return not old.isascii() and new in (_NOT_ASCII.sub(to, old) for to in ("?", "??", ""))

    if len(pairs.new) < MANY_ROWS:
        return pairs.where(test)
    lost_accents = pc.and_not(pc.string_is_ascii(pairs.new), pc.string_is_ascii(pairs.old))
    return pairs.where(
        test, mask_of(pc.or_(lost_accents, pc.match_substring_regex(pairs.new, _MAY_BE_UNREADABLE)))
    )


def truncated(pairs: Pairs) -> Mask:
    """Ends in an ellipsis or inside a word. Dropping whole words is what editors do."""

    def test(old: str, new: str) -> bool:
        kept = new.rstrip(".… ")
        if len(kept) >= len(old.rstrip(".… ")) or not old.startswith(kept):
            return False
        return new.endswith(("...", "…")) or old[len(kept)].isalnum()

    return pairs.where(test)


def rewritten(pairs: Pairs) -> Mask:
    """Shares no more than half of its words with the old text, whatever their case and order."""

    def test(old: str, new: str) -> bool:
        before, after = set(_WORD.findall(old.casefold())), set(_WORD.findall(new.casefold()))
        return before != after and 2 * len(before & after) <= len(before | after)

    return pairs.where(test)


def swapped(pairs: Pairs) -> Mask:
    """The value is what another field of the record had."""
    same = [mask_of(pc.equal(pairs.new, each)) for each in pairs.pairing.old_siblings]
    return pairs.differ & np.any(same, axis=0)


def copied(pairs: Pairs) -> Mask:
    """The value is what the row above or below had."""
    return np.asarray(pairs.copies[0] | pairs.copies[1])


def backdated(pairs: Pairs) -> Mask:
    return pairs.differ & mask_of(pc.less(pairs.new, pairs.old))


def _with_unit(kind: FieldType) -> bool:
    return kind.has_unit


def _integers(kind: FieldType) -> bool:
    return kind.storage is Storage.INTEGER and not kind.is_price


def _decimals(kind: FieldType) -> bool:
    return kind.storage is Storage.DECIMAL and not kind.is_price


def _prose(kind: FieldType) -> bool:
    return kind.is_prose


def _times(kind: FieldType) -> bool:
    return kind.is_temporal


def _dates(kind: FieldType) -> bool:
    return kind.storage is Storage.DATE


_suspect = partial(ValueChange, suspect=True, setting="max_suspect")

# A value counts for the first measure that fits it. The columns are name, types, floor and slow floor.
# fmt: off
VALUE_CHANGES = (
    LOST := _suspect("lost", any_type, 0.08, 0.07, least=4, check="null_rates", setting="max_null_rise", test=lost),
    EXTREME := _suspect("extreme", prices, 0.04, 0.04, test=extreme),
    _suspect("extreme", other_numbers, 0.10, 0.06, history=7, test=extreme),
    ValueChange("appeared", any_type, test=appeared),
    ValueChange("appeared", numbers, test=left_zero),
    _suspect("unit", _with_unit, 0.02, 0.02, least=2, test=other_unit),

    _suspect("zeroed", prices, 0.03, 0.03, test=zeroed),
    _suspect("negated", prices, 0.03, 0.03, test=negated),
    SCALE := _suspect("scale", prices, 0.02, 0.02, least=2, test=moved(20)),
    SALE := ValueChange("sale", prices, test=on_sale),
    _suspect("doubled", prices, 0.08, 0.06, test=rose(2.2)),
    _suspect("halved", prices, 0.08, 0.06, test=fell(2.2)),
    ValueChange("raised", prices, 0.14, 0.07, least=5, history=3, test=rose(TENTH)),
    ROUND_CUT := ValueChange("round_cut", prices, test=round_cut),
    ValueChange("cut", prices, 0.30, 0.07, least=5, history=3, setting="max_price_cuts", test=fell(TENTH)),

    _suspect("leapt", _decimals, 0.06, 0.06, history=3, test=moved(8)),
    _suspect("leapt", _integers, 0.06, 0.06, history=3, test=count_leapt),
    ValueChange("zeroed", other_numbers, 0.20, 0.07, history=5, test=zeroed),
    ValueChange("moved", other_numbers, 0.40, 0.07, least=5, history=7, only_if_new=True, test=moved(TENTH)),
    COPIED := ValueChange("copied", numbers, test=copied),

    _suspect("garbled", texts, 0.02, 0.02, least=2, test=garbled),
    _suspect("truncated", _prose, 0.05, 0.05, least=4, test=truncated),
    _suspect("swapped", _prose, 0.05, 0.05, least=4, history=1, test=swapped),
    ValueChange("rewritten", texts, 0.25, least=5, history=3, test=rewritten),

    ValueChange("switched", choices, 0.50, least=5, history=5, test=changed),
    ValueChange("backdated", _times, 0.30, least=5, history=5, test=backdated),
    ValueChange("postponed", _dates, 0.30, least=5, history=5, only_if_new=True, test=changed),
)
# fmt: on
