"""Counts the records that have come to share a value with their neighbour on the listing."""

from math import sqrt
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from checks.day import mask_of
from checks.pairing import Pairing
from checks.symptoms import Indices, Mask

# Values that converge by themselves meet those this many rows away too.
FURTHER = (2, 3)


class Meetings(NamedTuple):
    """The records whose value has become that of an earlier row, and how many have ceased to have it."""

    met: Mask
    parted: int
    compared: int

    @property
    def share(self) -> float:
        return (int(self.met.sum()) - self.parted) / max(1, self.compared)

    @property
    def both_ways(self) -> int:
        return min(int(self.met.sum()), self.parted)


def new_repeats(pairing: Pairing) -> tuple[Mask, float, int]:
    """Which records newly repeat the one before them, how many more do than chance explains, and of how many."""
    then, now = pairing.columns()
    near, *further = (_meetings(then, now, pairing.last, gap) for gap in (1, *FURTHER))
    far = min(further, key=lambda each: abs(near.share - each.share))
    growth, chance = (near.share - far.share) * near.compared, sqrt(near.both_ways + far.both_ways)
    return near.met, growth - max(-chance, min(chance, growth)), near.compared


def _meetings(then: pa.ChunkedArray, now: pa.ChunkedArray, last: Indices, gap: int) -> Meetings:
    """Only records that stood `gap` rows apart last time too are compared, so a new order changes nothing."""
    was, is_now = (pc.equal(each[gap:], each[: max(0, len(last) - gap)]) for each in (then, now))
    compared = mask_of(pc.and_(was.is_valid(), is_now.is_valid())) & (last[gap:] - last[:-gap] == gap)
    before, today = mask_of(was) & compared, mask_of(is_now) & compared
    met = np.zeros(len(last), bool)
    met[gap:] = today & ~before
    return Meetings(met, int((before & ~today).sum()), int(compared.sum()))
