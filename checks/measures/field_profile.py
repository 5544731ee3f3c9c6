"""What one field's values are like today, and what its history keeps of that."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from msgspec.structs import replace

from scrapegate.checks.measures.garbled_text import GARBLED, MARKUP
from scrapegate.checks.structs.arrays import Indices, Mask, Numbers, counts_of, mask_of, numbers_of
from scrapegate.checks.structs.assessment import Waivers
from scrapegate.checks.structs.baseline import MeasureHistory
from scrapegate.checks.structs.check_input import CheckInput

# Fewer numbers than this have no meaningful range.
LEAST_NUMBERS = 5
MAX_UNITS = 50
# The extent narrows by this factor a day at most, so that after a day of few rows the others are not extreme.
NARROWING = 1.05


class FieldProfile:
    def __init__(self, day: CheckInput, field: str, is_new: Mask) -> None:
        """`is_new` says which records have no earlier value of the field."""
        self.day, self.field, self.type, self.is_new = day, field, day.type_of(field), is_new
        self.is_first_day = field not in day.baseline.histories
        self.history = day.baseline.histories.get(field, MeasureHistory())
        self.figures, self.texts = day.field_figures[field], day.records[f"{field}.text"]
        # Which records have text that no site means to show. Markup does not count on the first day, since a field
        # may be meant to have it.
        pattern = GARBLED if self.is_first_day else f"{GARBLED}|{MARKUP}"
        self.is_unreadable: Mask = self.type.is_textual and mask_of(
            pc.match_substring_regex(self.texts, pattern)
        )

    def part(self, name: str) -> pa.ChunkedArray:
        """One of the field's columns, such as `status`, for the records and the quarantined rows."""
        return self.day.read[f"{self.field}.{name}"]

    @property
    def units(self) -> pa.ChunkedArray:
        return self.day.records[f"{self.field}.unit"]

    @cached_property
    def numbers(self) -> Numbers:
        return numbers_of(self.texts)

    def added_to(self, history: MeasureHistory, waivers: Waivers, suspects: Indices) -> MeasureHistory:
        """`history` with today's usual tier, currencies and range. The records at `suspects` are left out."""
        accepted, excused = (any(id.partition(" ")[2] == self.field for id in ids) for ids in waivers)
        if excused:
            return history
        if tiers := self.figures.tiers:
            tier = max(tiers, key=tiers.__getitem__)
            history = replace(history, tier=tier if accepted else min(tier, history.tier or tier))
        # Only an acceptance adds a currency, so that a stray one does not become usual.
        if self.type.is_price and (accepted or not history.units):
            history = replace(history, units=tuple(sorted(counts_of(self.units))[:MAX_UNITS]))
        numbers = np.delete(self.numbers, suspects) if self.type.is_number else np.empty(0)
        numbers = numbers[np.isfinite(numbers) & (numbers > 0)]
        if len(numbers) < LEAST_NUMBERS:
            return history
        percentiles = np.quantile(numbers, [0.01, 0.1, 0.9, 0.99])
        least, low, high, most = (float(f"{each:.5g}") for each in percentiles)
        if history.extent:
            least, most = min(least, history.extent[0] * NARROWING), max(most, history.extent[1] / NARROWING)
        return replace(history, usual_range=(low, high), extent=(least, most))
