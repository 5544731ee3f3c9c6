"""`Pairs`: today's values of one field beside earlier ones. Value changes and patterns are functions of these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.structs.arrays import Mask, Numbers, mask_of, numbers_of, present


@dataclass
class Pairs:
    """For each tracked record of a `Pairing`, an earlier value and today's. Null stands for no value."""

    old: pa.ChunkedArray
    old_unit: pa.ChunkedArray
    new: pa.ChunkedArray
    new_unit: pa.ChunkedArray
    # For what else is known of the records, such as their other fields.
    pairing: Pairing
    numeric: bool
    # Multiplies the factor that counts as a rise or a fall, since small moves add up over a gap.
    slack: float

    @cached_property
    def had(self) -> Mask:
        return present(self.old)

    @cached_property
    def has(self) -> Mask:
        return present(self.new)

    @cached_property
    def differ(self) -> Mask:
        """Which records have both values, and different ones."""
        return self.had & self.has & mask_of(pc.not_equal(self.old, self.new))

    @cached_property
    def old_numbers(self) -> Numbers:
        return numbers_of(self.old)

    @cached_property
    def new_numbers(self) -> Numbers:
        return numbers_of(self.new)

    @cached_property
    def ratio(self) -> Numbers:
        """New over old. NaN where either is absent, or the old one is zero."""
        with np.errstate(all="ignore"):
            return np.where(self.old_numbers == 0, np.nan, self.new_numbers / self.old_numbers)

    @cached_property
    def copies(self) -> list[Mask]:
        """Which records now have the old value of the row above them, and which that of the row below."""
        if not self.differ.any():
            return [self.differ, self.differ]
        return [self.differ & mask_of(pc.equal(self.new, each)) for each in self.pairing.neighbours]

    def where(self, test: Callable[[str, str], bool], may_pass: Mask = True) -> Mask:
        """Which pairs of different texts pass `test`, which takes the old text and the new."""
        passed = self.differ & may_pass
        if passed.any():
            passed[passed] = list(
                map(test, *(each.filter(passed).to_numpy() for each in (self.old, self.new)))
            )
        return passed
