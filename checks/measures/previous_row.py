"""Counts the measure `repeated`: records whose value has become that of the previous row on the listing."""

from math import sqrt
from statistics import fmean
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.structs.arrays import Indices, Mask, mask_of

# Values that are equal by chance are as often equal at these distances, which therefore serve as a control.
CONTROL_GAPS = (2, 3)
STANDARD_ERRORS = 4


class PreviousRowMatches(NamedTuple):
    # The records whose value equals that of the previous row today, and did not on the last published day.
    new: Mask
    # How many more of the `compared` records match than on that day, less the growth at the control distances.
    growth: float
    compared: int
    # How much growth could be chance.
    chance: int


def previous_row_matches(pairing: Pairing) -> PreviousRowMatches:
    columns = pairing.columns()
    has_both = mask_of(pc.and_(*(each.is_valid() for each in columns)))
    (then, now, compared), *controls = (
        _equal_at_distance(columns, has_both, pairing.last_positions, gap) for gap in (1, *CONTROL_GAPS)
    )
    control_then = fmean(each.sum() * compared / max(1, size) for each, _, size in controls)
    control_now = fmean(each.sum() * compared / max(1, size) for _, each, size in controls)
    growth = float((now.sum() - then.sum()) - (control_now - control_then))
    # Chance is never zero, even if no two values have been equal so far.
    chance = STANDARD_ERRORS * sqrt(max(1, then.sum(), control_then, control_now))
    return PreviousRowMatches(now & ~then, growth, compared, round(chance))


def _equal_at_distance(
    columns: tuple[pa.ChunkedArray, pa.ChunkedArray], has_both: Mask, last: Indices, gap: int
) -> tuple[Mask, Mask, int]:
    """Which records had the value of the row `gap` rows up, which have it now, and how many were compared.

    Two rows are compared only if they were as far apart on the last published day, so a new sort order adds nothing.
    """
    then, now = (pc.equal(each[gap:], each[: max(0, len(last) - gap)]) for each in columns)
    compared = has_both[gap:] & has_both[:-gap] & (last[gap:] - last[:-gap] == gap)
    equal = np.zeros((2, len(last)), bool)
    equal[:, gap:] = mask_of(then) & compared, mask_of(now) & compared
    return equal[0], equal[1], int(compared.sum())
