"""`Pairs`: today's values of one field beside earlier ones. Value changes and patterns are functions of these."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.structs.arrays import Mask, Numbers, Texts, numbers_of, present


@dataclass
class Pairs:
    """For each tracked record of a `Pairing`, an earlier value and today's. None stands for no value."""

    old: Texts
    old_unit: Texts
    new: Texts
    new_unit: Texts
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
        return self.had & self.has & (self.old != self.new)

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
        return [self.differ & (self.new == each) for each in self.pairing.neighbours]

    def where(self, test: Callable[[str, str], object]) -> Mask:
        """Which pairs of different texts pass `test`, which takes the old text and the new."""
        pairs = zip(self.old, self.new, strict=True)
        return np.array([bool(old and new and old != new and test(old, new)) for old, new in pairs], bool)
