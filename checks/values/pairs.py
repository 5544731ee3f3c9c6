"""Sets each key's value of a field beside the one that was last published."""

from collections import Counter
from dataclasses import dataclass
from functools import cached_property
from math import isfinite

import pyarrow as pa
import pyarrow.compute as pc

from checks.day import Day
from checks.values.symptoms import NUMBERS, TEXTS, Change, changed_unit

# Past this many changes to a field, an even sample of them is examined.
SAMPLE = 5000


@dataclass(frozen=True)
class Pairs:
    """`changes` are all that changed among `size` pairs, or a sample in which each stands for `weight`."""

    size: int
    changes: list[Change]
    weight: float


class Comparison:
    """Today's records whose keys were also published last time, row by row beside those."""

    def __init__(self, day: Day) -> None:
        self._day = day
        self._positions = day.last_positions.drop_null()
        self._carried = pc.indices_nonzero(day.last_positions.is_valid().combine_chunks())
        # Values are compared only with values from the same definition.
        self.fields = [
            name for name in day.extraction.fields if day.history(name).spreads and self._has(name)
        ]

    def _has(self, field: str) -> bool:
        return self._day.last_records is not None and f"{field}.hash" in self._day.last_records.column_names

    def _new(self, column: str, at: pa.Array | None = None) -> pa.ChunkedArray:
        return self._day.records[column].take(self._carried if at is None else self._carried.take(at))

    def _old(self, column: str, at: pa.Array | None = None) -> pa.ChunkedArray:
        assert self._day.last_records is not None
        return self._day.last_records[column].take(
            self._positions if at is None else self._positions.take(at)
        )

    @cached_property
    def _differs(self) -> dict[str, pa.ChunkedArray]:
        """By field. Null where either day has no value."""
        differs = {
            name: pc.not_equal(self._new(f"{name}.hash"), self._old(f"{name}.hash")) for name in self.fields
        }
        if self._day.extraction.incremental:
            # Its records date from many days, and so perhaps from earlier definitions.
            for name, each in differs.items():
                same = pc.equal(self._old(f"{name}.definition"), self._day.extraction.fields[name].definition)
                differs[name] = pc.if_else(same, each, None)
        return differs

    def edited(self) -> int:
        """How many of the records changed in any field."""
        masks = [each.fill_null(False) for each in self._differs.values()]
        while len(masks) > 1:
            masks.append(pc.or_(masks.pop(), masks.pop()))
        return int(pc.sum(masks[0], min_count=0).as_py()) if masks else 0

    def pairs(self, field: str) -> Pairs:
        if field not in self.fields:
            return Pairs(0, [], 1)
        differs = self._differs[field]
        size, at = len(differs) - differs.null_count, pc.indices_nonzero(differs.combine_chunks())
        if not len(at):
            return Pairs(size, [], 1)
        weight = max(1.0, len(at) / SAMPLE)
        if weight > 1:
            at = at.take([int(i * weight) for i in range(SAMPLE)])
        return Pairs(size, self._changes(field, at), weight)

    def _changes(self, field: str, at: pa.Array) -> list[Change]:
        kind = self._day.extraction.fields[field].type
        text, unit = f"{field}.text", f"{field}.unit"
        columns = [self._new("_url", at), self._old(text, at), self._new(text, at), self._old(unit, at)]
        columns += [self._new(unit, at), self._new(f"{field}.raw", at)]
        changes = [Change(*row) for row in zip(*(column.to_pylist() for column in columns), strict=True)]
        if len(changes) > 2:
            self._trace_fields(field, at, changes)
            self._trace_keys(field, changes)
        if kind not in NUMBERS:
            return changes
        for change in changes:
            old, new = float(change.old), float(change.new)
            change.ratio = new / old if old and isfinite(old) and isfinite(new) else None
        # An equal amount that merely gained or lost its unit has not changed.
        return [each for each in changes if float(each.old) != float(each.new) or changed_unit(each)]

    def _trace_fields(self, field: str, at: pa.Array, changes: list[Change]) -> None:
        """A price may well become the former list price, so numbers count only if they trade places."""
        fields = self._day.extraction.fields
        for other in self.fields:
            if (
                other != field
                and fields[other].type == fields[field].type
                and fields[field].type != "boolean"
            ):
                olds, news = (side(f"{other}.text", at).to_pylist() for side in (self._old, self._new))
                for change, old, new in zip(changes, olds, news, strict=True):
                    if change.new == old and (new == change.old or fields[field].type in TEXTS):
                        change.from_other_field = True

    def _trace_keys(self, field: str, changes: list[Change]) -> None:
        """Only for a field whose values are mostly their key's own, as names are and brands are not."""
        last = self._day.history(field).spreads[-1]
        if last.get("distinct", 0) < 0.6 * last["values"]:
            return
        alike = Counter(new for _, new in {(change.old, change.new) for change in changes})
        given_up = {change.old for change in changes}
        for change in changes:
            change.alike, change.from_other_key = alike[change.new], change.new in given_up
