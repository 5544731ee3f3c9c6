"""Lines up one field of today's records with each key's last published value, and with its trusted value."""

from functools import cached_property

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from scrapegate.checks.structs.arrays import (
    Indices,
    Mask,
    Numbers,
    among,
    counts_of,
    mask_of,
    numbers_of,
    positions,
    present,
    taken,
)
from scrapegate.checks.structs.baseline import MeasureHistory
from scrapegate.checks.structs.check_input import CheckInput
from scrapegate.table.columnar import differs
from scrapegate.table.rows import where

# A number is extreme if it lies beyond the field's range by this factor.
EXTREME_FACTOR = 5


def is_extreme(numbers: Numbers, extent: tuple[float, float]) -> Mask:
    return (numbers > extent[1] * EXTREME_FACTOR) | ((numbers > 0) & (numbers < extent[0] / EXTREME_FACTOR))


class Pairing:
    """Most values do not change, so texts are fetched only for the *tracked* records.

    A record is tracked if its value has changed, is new and extreme, or has a row in the trusted table.
    """

    def __init__(self, day: CheckInput, field: str) -> None:
        self.day, self.field, self.type = day, field, day.type_of(field)
        self.extent = day.baseline.histories.get(field, MeasureHistory()).extent
        records, known, type_name = day.records, day.past.known, self.type.name

        # For each record: the position of its last published value of this type or else -1, whether that
        # value was found, and whether today's is another.
        self.last_positions = np.full(len(records), -1)
        self.had, self.differs = np.zeros((2, len(records)), bool)
        if f"{field}.type" in known.schema.names and day.carried_over:
            last = day.last_positions
            if counts_of(types := known[f"{field}.type"])[type_name] < len(known):
                last = np.where(mask_of(among(types, type_name))[last], last, -1)
            before, today = taken(known, f"{field}.hash", last), records[f"{field}.hash"]
            self.last_positions, self.had = last, np.array(before.is_valid().to_numpy())
            if not before.equals(today):
                self.differs = mask_of(differs(before, today)) & (last >= 0)
        # The records whose key has been published before.
        self.paired: Mask = self.last_positions >= 0

        trusted, in_trusted = day.past.trusted_rows[field], np.full(len(records), -1)
        if len(trusted):
            trusted = where(trusted, among(trusted["type"], type_name))
            in_trusted = positions(records["_key"], trusted["_key"])
        self.trusted_rows = trusted
        # A key that is listed again is compared with the value that it had when it left.
        if (back := np.flatnonzero((in_trusted >= 0) & ~self.paired)).size:
            then, now = taken(trusted, "value", in_trusted[back]), taken(records, f"{field}.text", back)
            self.paired[back], self.had[back], self.differs[back] = (
                True,
                present(then),
                mask_of(differs(then, now)),
            )

        # For each tracked record: its position among the records, and among `trusted_rows` or else -1.
        self.tracked: Indices = np.flatnonzero(self.differs | (in_trusted >= 0) | self._extreme_new_values())
        self.trusted_positions: Indices = in_trusted[self.tracked]
        # A derived field is no evidence of what the page shows.
        self._sibling_fields = [
            name
            for name, info in day.extraction.fields.items()
            if name != field and info.type == type_name and name not in day.source.sql.derived
        ]

    def _extreme_new_values(self) -> Mask:
        if self.extent is None or self.paired.all() or not self.type.is_number:
            return False
        return ~self.paired & is_extreme(numbers_of(self.day.records[f"{self.field}.text"]), self.extent)

    def today(self, part: str, field: str | None = None) -> pa.ChunkedArray:
        """One part of the tracked records' values, such as `text` or `unit`."""
        return taken(self.day.records, f"{field or self.field}.{part}", self.tracked)

    def published(self, part: str, field: str | None = None) -> pa.ChunkedArray:
        """One part of the tracked records' last published values."""
        last = self.last_positions[self.tracked]
        texts = taken(self.day.past.known, f"{field or self.field}.{part}", last)
        if field is None and (back := (last < 0) & (self.trusted_positions >= 0)).any():
            texts = pc.if_else(back, self.trusted("value" if part == "text" else part), texts)
        return texts

    def trusted(self, column: str) -> pa.ChunkedArray:
        """One column of the trusted table, for the tracked records."""
        return taken(self.trusted_rows, column, self.trusted_positions)

    def columns(self) -> tuple[pa.ChunkedArray, pa.ChunkedArray]:
        """The last published value and today's value of every record, tracked or not."""
        column = f"{self.field}.text"
        return taken(self.day.past.known, column, self.last_positions), self.day.records[column]

    @cached_property
    def siblings(self) -> list[pa.ChunkedArray]:
        """Today's values of the other fields of this type."""
        return [self.today("text", name) for name in self._sibling_fields]

    @cached_property
    def old_siblings(self) -> list[pa.ChunkedArray]:
        """The last published values of the other fields of this type."""
        return [self.published("text", name) for name in self._sibling_fields]

    @cached_property
    def neighbours(self) -> list[pa.ChunkedArray]:
        """The last published values of the rows above the tracked records, and those of the rows below."""
        last = np.concatenate([[-1], self.last_positions, [-1]])
        return [
            taken(self.day.past.known, f"{self.field}.text", last[at])
            for at in (self.tracked, self.tracked + 2)
        ]
