"""Decides which value change each tracked record shows today, and whether an earlier change has been undone."""

from functools import reduce
from operator import or_

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from scrapegate.checks.measures.measure import for_type
from scrapegate.checks.measures.pairing import Pairing
from scrapegate.checks.measures.pairs import Pairs
from scrapegate.checks.measures.value_changes import EXTREME, VALUE_CHANGES
from scrapegate.checks.structs.arrays import Mask, logs, mask_of, positions

# A number may have returned if the logarithm of its ratio to the trusted value is within this.
NEAR = 0.15

# A value change's code is the position of its name here. Zero stands for none.
_CODES = {name: code for code, name in enumerate(dict.fromkeys(["", *(each.name for each in VALUE_CHANGES)]))}
NAMES = pa.chunked_array([list(_CODES)])
Codes = NDArray[np.int8]


def is_one_of(codes: Codes, *names: str) -> Mask:
    return reduce(or_, (codes == _CODES[name] for name in names))


class Classification:
    """Each array has an element for each tracked record of the pairing."""

    def __init__(self, pairing: Pairing, slack: float) -> None:
        self._pairing, self._slack = pairing, slack
        self._measures = for_type(VALUE_CHANGES, pairing.type)
        self._today = pairing.today("text"), pairing.today("unit")
        # Today's values beside the last published ones.
        self.vs_published = self._beside(pairing.published("text"), pairing.published("unit"))
        # Today's values beside the ones that they are judged against, which are published or trusted.
        self.vs_reference = self.vs_published
        # The measure that each record shows now, and the one that it showed on the last published day.
        self.now = self._first_fitting(self.vs_published)
        self.now[~pairing.paired[pairing.tracked] & ~is_one_of(self.now, EXTREME.name)] = 0
        self.before: Codes = np.zeros_like(self.now)
        # The records whose measure `now` began today, and those whose measure `before` ended today.
        self.begun: Mask = self.now != 0
        self.ended: Mask = np.zeros(len(self.now), bool)
        # The records that are back at their trusted value.
        self.returned: Mask = self.ended
        # How many records have a trusted value, but were last published without one.
        self.only_trusted = 0
        if (has_trusted := pairing.trusted_positions >= 0).any():
            self._use_trusted_values(has_trusted)

    def _beside(self, old: pa.ChunkedArray, old_unit: pa.ChunkedArray) -> Pairs:
        return Pairs(old, old_unit, *self._today, self._pairing, self._pairing.type.is_number, self._slack)

    def _first_fitting(self, pairs: Pairs) -> Codes:
        """The first measure that fits each pair."""
        codes = np.zeros(len(pairs.old), np.int8)
        for measure in reversed(self._measures):
            codes[measure.test(pairs)] = _CODES[measure.name]
        return codes

    def _use_trusted_values(self, has_trusted: Mask) -> None:
        pairing, published, by_published = self._pairing, self.vs_published, self.now
        trusted = self._beside(pairing.trusted("trusted"), pairing.trusted("trusted_unit"))
        by_trusted, suspect = self._first_fitting(trusted), mask_of(pairing.trusted("suspect"))
        # A value that is found again is compared with the one from before it was lost.
        suspect |= trusted.had & ~published.had & published.has
        self.before = positions(pairing.trusted("measure"), NAMES).clip(0).astype(np.int8)
        self.returned = has_trusted & (by_trusted == 0)
        if trusted.numeric:
            self.returned = self._returned_numbers(trusted, suspect)
            by_trusted[self.returned] = 0

        # A published value that is suspect is never the reference for the next one.
        moved_on = self.begun & ~self.returned & ~suspect
        self.now = np.select([self.returned | suspect, moved_on], [by_trusted, by_published], self.before)
        self.begun = moved_on | (suspect & (self.now != self.before))
        self.ended = self.returned | (suspect & self.begun)
        use_published = pa.array(moved_on | ~has_trusted)
        self.vs_reference = self._beside(
            pc.if_else(use_published, published.old, trusted.old),
            pc.if_else(use_published, published.old_unit, trusted.old_unit),
        )
        self.only_trusted = int((trusted.had & ~pairing.had[pairing.tracked]).sum())

    def _returned_numbers(self, trusted: Pairs, suspect: Mask) -> Mask:
        """A number has returned if it has come most of the way back, whatever small changes it had meanwhile."""
        # The distance from the trusted value, today and on the last published day.
        now = np.abs(logs(trusted.ratio))
        then = np.abs(logs(trusted.ratio) - logs(self.vs_published.ratio))
        back = (now <= then / 2) & (now < NEAR)
        # During a mute the small changes can add up to more than the fault, so any large step to nearby counts.
        baseline, field = self._pairing.day.baseline, self._pairing.field
        if any(baseline.series(field, each.name).excused for each in self._measures):
            back |= self.begun & (now < 2 * NEAR)
        return np.where(suspect | np.isnan(then), self.returned, back | (self.returned & (now == 0)))
